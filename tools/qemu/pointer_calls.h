/* SPDX-License-Identifier: MIT */
/* A handler that follows a call or jump through a pointer may be its target, or an interrupt. Only
 * the handler's return shows which, and that is too late for the counts. So one is chosen, and an
 * incident is counted unless the return bears it out. */
#ifndef PP_QEMU_POINTER_CALLS_H
#define PP_QEMU_POINTER_CALLS_H

#include "blocks.h"

/* Whether `block` is taken to have called that handler. */
bool pointer_leads_to(const struct block *block, const struct function *handler);
/* `block` has called or jumped to `target`. */
void pointer_note_call(const struct block *block, struct function *target);
/* Of the functions that a return would end now, one that pointers lead to; or NULL. */
const struct function *pointer_callee(void);

/* An interrupt has struck after `block`, which goes on with `next`. */
void pointer_check_interrupt(const struct block *block, const struct block *next);
/* `block` returns to `next`, with no interrupt between. */
void pointer_check_return(const struct block *block, const struct block *next);
/* `entered` is taken for an interrupt at the return of `callee`, which may be NULL. */
void pointer_check_handler(const struct function *callee, const struct function *entered);

#endif

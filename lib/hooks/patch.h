/* SPDX-License-Identifier: MIT */
/* Rewriting the first bytes of a loaded file's functions, while no other thread runs them. */
#ifndef PP_PATCH_H
#define PP_PATCH_H

#include "lib/unwind/objects.h"
#include "lib/unwind/registers.h"
#include "plan/plan.h"

/* Never freed, since a signal handler may be reading the list of them. */
struct pp_stubs;

/* Each of these returns why it could not, or NULL. */
const char *pp_patch_functions(const struct pp_object *file, const struct pp_plan *plan,
                               struct pp_stubs **result);
/* For one that does nothing but return. */
const char *pp_patch_empty_function(uintptr_t entry, void (*replacement)(void));
/* Its file is gone. Takes NULL too. */
void pp_stubs_release(struct pp_stubs *stubs);
/* For pp_thunks_start. */
void pp_stubs_leave(struct pp_registers *registers);

#endif

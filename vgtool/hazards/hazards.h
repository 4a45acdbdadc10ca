/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counting what the running thread does that may take long one day, in each open iteration. */
#ifndef PP_HAZARDS_H
#define PP_HAZARDS_H

#include "names.h"
#include "vgtool/core/threads.h"

extern bool pp_watches_denormals;

void pp_hazards_start(void);
/* Before the first iteration, when the libraries are loaded. */
void pp_hazards_note_symbols(void);
/* The same addresses may now mean other code. */
void pp_hazards_forget_addresses(void);
/* In the child of a fork. */
void pp_hazards_forget(void);

/* Generated code calls these two. */
void pp_on_hazardous_call(const struct pp_hazard_name *hazard, UWord first_argument);
void pp_on_hazardous_instruction(const struct pp_hazard_name *hazard, Addr address);
void pp_hazards_before_syscall(UInt number, const UWord *arguments);

/* Gives an iteration what a worker met, which is a number by struct pp_place. */
void pp_hazards_add(const struct pp_map *met, const struct pp_iteration *iteration,
                    bool is_first_to_get_it);
void pp_hazards_merge(struct pp_map *into, const struct pp_map *met);

#endif

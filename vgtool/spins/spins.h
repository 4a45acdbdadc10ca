/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A spin-wait costs what it would if its first look had succeeded: the counters stand still from
 * the look that fails until the code is where success leads. If the loop is left before it has
 * gone round once, it was no wait, and what ran counts after all. */
#ifndef PP_SPINS_H
#define PP_SPINS_H

#include "vgtool/core/block.h"

/* For the instruction whose IMark is statement `index`, before anything else. True if a wait may
 * end there, and so all before it must be counted before pp_spins_add_mark(). */
bool pp_spins_examine(const IRSB *in, Int index);
void pp_spins_add_mark(struct pp_block *block, Addr address);
/* Before a conditional jump, once that is counted. */
void pp_spins_add_branch(struct pp_block *block, const IRStmt *exit);

/* To look for waits slows translating. So it begins only once something else could end one: a
 * thread, a process that shares memory, or a timer's signal. */
void pp_spins_before_syscall(UInt number, const UWord *arguments);

/* The running thread leaves generated code. */
void pp_spin_suspend(void);
/* It is about to run code that counts, or code with no marks. */
void pp_spin_end(void);
void pp_spin_on_signal(void);
void pp_spin_on_signal_return(void);

#endif

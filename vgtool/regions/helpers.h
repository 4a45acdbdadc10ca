/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What passes the running thread's control flow on to the engine. */
#ifndef PP_HELPERS_H
#define PP_HELPERS_H

#include "vgtool/core/core.h"

/* Generated code calls these; see engine/follow.h. */
void pp_on_call(struct pp_function *function, Addr resume, Addr sp, uint64_t raw);
void pp_on_indirect_call(Addr target, Addr resume, Addr sp, uint64_t raw);
void pp_on_jump(struct pp_function *function, Addr resume, Addr sp, uint64_t raw);
void pp_on_indirect_jump(Addr target, Addr resume, Addr sp, uint64_t raw);
void pp_on_return(Addr target, Addr sp, uint64_t raw);
void pp_on_missed_bypass(Addr resume, uint64_t price);

void pp_on_signal(void);
/* A signal's handler is known only once the core has set the registers up. */
void pp_enter_pending_handler(void);
void pp_on_signal_return(void);

/* After a stretch with no instrumentation. */
void pp_rebuild_shadow_stack(void);

#endif

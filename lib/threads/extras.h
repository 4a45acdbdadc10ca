/* SPDX-License-Identifier: MIT */
/* What the library adds to the recorder's account of an iteration. */
#ifndef PP_EXTRAS_H
#define PP_EXTRAS_H

#include "thread.h"

extern PP_HIDDEN const struct pp_recorder_hooks pp_extras_hooks;

/* Attaches them if need be. */
struct pp_extras *pp_thread_extras(struct pp_thread *thread, struct pp_iteration *iteration);

#endif

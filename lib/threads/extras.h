/* SPDX-License-Identifier: MIT */
/* What the library adds to the recorder's account of an iteration. */
#ifndef PP_EXTRAS_H
#define PP_EXTRAS_H

#include "thread.h"

extern PP_HIDDEN const struct pp_recorder_hooks pp_extras_hooks;

/* Attaches them if need be. */
struct pp_extras *pp_thread_extras(struct pp_thread *thread, struct pp_iteration *iteration);
/* Gives the open iterations what the kernel has done since the last call. Safe in a signal handler.
 */
void pp_extras_gather(struct pp_thread *thread);
/* Then, at the begin of iteration `number`: gives `row` the same since its last. */
void pp_extras_explain_interval(const struct pp_thread *thread, struct pp_row *row,
                                uint64_t number);
/* Attaches it if need be; NULL, and counted, if the thread has none left. */
struct pp_sample_tree *pp_extras_samples(struct pp_thread *thread, struct pp_iteration *iteration);

#endif

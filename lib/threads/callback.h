/* SPDX-License-Identifier: MIT */
/* The program's peak callback. */
#ifndef PP_CALLBACK_H
#define PP_CALLBACK_H

#include "peakprof.h"

void pp_callback_set(peakprof_peak_callback callback, void *context);
void pp_callback_run(const char *region, const char *thread, uint64_t cost, uint64_t iteration);

#endif

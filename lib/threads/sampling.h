/* SPDX-License-Identifier: MIT */
/* PEAKPROF_SAMPLE_HZ: the signal that takes a sample. Callers hold the lock. */
#ifndef PP_SAMPLING_H
#define PP_SAMPLING_H

#include <stdint.h>

/* Reads the setting and takes a signal; the rate in use, or 0. */
uint32_t pp_sampling_start(void);

#endif

/* SPDX-License-Identifier: MIT */
/* The kernel's clocks, past a program or a preloaded library that simulates time. */
#ifndef PP_REAL_CLOCK_H
#define PP_REAL_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Until this has run, each read is a system call. */
void pp_real_clock_start(void);
uint64_t pp_real_clock_ns(clockid_t clock);

#endif

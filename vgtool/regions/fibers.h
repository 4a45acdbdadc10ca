/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An iteration that was begun in a fiber counts only while that fiber runs. */
#ifndef PP_TOOL_FIBERS_H
#define PP_TOOL_FIBERS_H

#include "vgtool/core/threads.h"

/* The driver's, for the running thread. */
void *pp_fiber_suspend_iterations(uint32_t boundary);
void pp_fiber_resume_iterations(uint32_t boundary, void *parked);
void pp_fiber_lose_iterations(void *parked);
void pp_fiber_uncover_iterations(uint32_t boundary);

/* Before the running thread begins an iteration of `region`. */
void pp_fiber_cover_iterations(uint32_t region);

#endif

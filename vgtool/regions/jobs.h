/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Jobs on the running thread. Each visit has a track, and the job's tree is made of them all. */
#ifndef PP_TOOL_JOBS_H
#define PP_TOOL_JOBS_H

#include "iterations.h"

/* `frame` and `caller` are as for an iteration. Returns the handle, or 0. */
uint64_t pp_tool_job_begin(struct pp_recorder *recorder, uint32_t region, uint32_t frame,
                           uint32_t caller);
void pp_tool_job_enter(struct pp_recorder *recorder, uint64_t handle, uint32_t frame);
void pp_tool_job_leave(struct pp_recorder *recorder, uint64_t handle);
struct pp_ending pp_tool_job_end(struct pp_recorder *recorder, uint64_t handle, uint32_t frame);

#endif

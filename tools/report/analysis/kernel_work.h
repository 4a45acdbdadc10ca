/* SPDX-License-Identifier: MIT */
/* What the kernel may have done for an iteration. Valgrind counts none of it. */
#ifndef REPORT_KERNEL_WORK_H
#define REPORT_KERNEL_WORK_H

#include "tools/report/model/model.h"

/* Of a peak whose cost is time: the most that its samples leave for the kernel. */
uint64_t possible_kernel_ns(const struct peak *peak);
/* A new array of the names of the system calls that an iteration of a counted region may have
 * made. `peak` is NULL if it was not kept whole. */
GPtrArray *possible_system_calls(const struct region *region, const struct peak *peak);

#endif

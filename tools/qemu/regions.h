/* SPDX-License-Identifier: MIT */
/* Iterations, of marked regions and of functions. */
#ifndef PP_QEMU_REGIONS_H
#define PP_QEMU_REGIONS_H

#include "tasks.h"

/* The run ends when a region has had `iteration_limit`, unless that is 0. */
void regions_start(uint64_t iteration_limit);
/* From inside a marker. */
void region_begin(uint32_t region);
void region_end(uint32_t region, bool cancels);
/* A handler is over, and must leave no pause and no marked iteration open. */
void regions_leave_handler(void);

#endif

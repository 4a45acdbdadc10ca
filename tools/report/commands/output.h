/* SPDX-License-Identifier: MIT */
/* The files that commands write, and what they may replace. */
#ifndef REPORT_OUTPUT_H
#define REPORT_OUTPUT_H

#include <stdbool.h>

/* Keeps files that we open out of the place of a closed standard descriptor. It stays closed to
 * writes, and to the programs that we start. */
void reserve_standard_descriptors(void);
bool is_capture_file(const char *path);
/* Why no capture may be written to `path`, or NULL. */
const char *capture_obstacle(const char *path);

#endif

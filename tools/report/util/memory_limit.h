/* SPDX-License-Identifier: MIT */
/* How large a capture may be once it is read. A small file can describe a huge one. */
#ifndef REPORT_MEMORY_LIMIT_H
#define REPORT_MEMORY_LIMIT_H

#include "basics.h"

/* 2 GiB, or less under `ulimit -v` or `-d`. */
uint64_t memory_limit(void);
/* Sets `error` and gives false. */
bool refuse_as_too_large(GError **error);

#endif

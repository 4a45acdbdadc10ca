/* SPDX-License-Identifier: MIT */
/* How large a capture may be once it is read. A small file can describe a huge one. */
#ifndef REPORT_ALLOWANCE_H
#define REPORT_ALLOWANCE_H

#include "model.h"

/* 2 GiB, or less under `ulimit -v` or `-d`. */
uint64_t allowance_bytes(void);
/* Sets `error` and gives false. */
bool allowance_refuse(GError **error);

#endif

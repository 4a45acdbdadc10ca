/* SPDX-License-Identifier: MIT */
/* One line on a terminal that tells how far long work has come, and is erased at its end. */
#ifndef REPORT_PROGRESS_H
#define REPORT_PROGRESS_H

#include "basics.h"

/* `what` is safe text that lasts. Work that begins inside other work is one of that one's steps. */
void progress_begin(const char *what, guint steps);
/* Of the present step. Does nothing outside any work. */
void progress_at(uint64_t done, uint64_t total);
void progress_end(void);
/* Before anything else is printed meanwhile. */
void progress_erase(void);

#endif

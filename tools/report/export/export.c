/* SPDX-License-Identifier: MIT */
#include "export.h"

void export_remark(const char *text)
{
    fprintf(stderr, "peakprof-report: note: %s\n", text);
}

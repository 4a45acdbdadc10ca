/* SPDX-License-Identifier: MIT */
/* The source, with a peak's costs beside its lines. */
#ifndef REPORT_ANNOTATE_H
#define REPORT_ANNOTATE_H

#include <stdio.h>

#include "tools/report/model/model.h"

/* Without `all`, only the user's own files, and of a large program only the costliest lines. */
void print_annotated(FILE *out, const struct capture *capture, const struct region *region,
                     const struct peak *peak, bool all);

#endif

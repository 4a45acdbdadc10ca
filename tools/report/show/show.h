/* SPDX-License-Identifier: MIT */
/* The views of `show`. */
#ifndef REPORT_SHOW_H
#define REPORT_SHOW_H

#include <stdio.h>

#include "tools/report/model/model.h"

struct show_options {
    const struct region *region; /* NULL: all */
    const char *focus;           /* only the paths through this function, or NULL */
    unsigned peak;               /* the one to explain, from 1; with neither, the worst */
    unsigned miss;
};

void show_json(FILE *out, const struct capture *capture, const struct show_options *options);
void show_text(FILE *out, const struct capture *capture, const struct show_options *options);
void show_hazards(FILE *out, const struct capture *capture, const struct show_options *options);

#endif

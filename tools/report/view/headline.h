/* SPDX-License-Identifier: MIT */
/* The line to change, as the text report, the page and `check` tell it. */
#ifndef REPORT_HEADLINE_H
#define REPORT_HEADLINE_H

#include <stdio.h>

#include "tools/report/analysis/spikes.h"
#include "wording.h"

struct headline_row {
    const char *lead; /* this and the next are as in fmt.h */
    const char *text;
    bool is_source; /* and so is not to be wrapped */
};

/* A new array of struct headline_row; empty if the explanation names no change. `excess` is what
 * the shares are of, and `reference` what the subject is set against: "the excess", "in a typical
 * iteration". */
GArray *headline_rows(const struct explanation *explanation, const char *metric, const char *excess,
                      const char *reference);
void print_headline_rows(FILE *out, const char *indent, const GArray *rows);
/* Where samples were taken and blame nothing, why; else empty. */
const char *fmt_too_few_samples(const struct peak *peak, const struct explanation *explanation);
/* "synth.cpp:58 in Synth::log > fprintf"; where its excess is spread, of the function that holds
 * most. */
const char *fmt_spike(const struct region *region, const struct spike *spike);

#endif

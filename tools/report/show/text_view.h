/* SPDX-License-Identifier: MIT */
/* What the parts of the text report share. */
#ifndef REPORT_TEXT_VIEW_H
#define REPORT_TEXT_VIEW_H

#include "show.h"
#include "tools/report/view/terminal.h"

struct view {
    FILE *out;
    const struct capture *capture;
    const struct show_options *options;
    const char *metric;
    guint list_rows;
    const char **advice_on_lines; /* is given once, at the end */
    guint region_lines;           /* the most that one may take */
};

static inline const struct pp_figures *costs_of(const struct region *region)
{
    return &region->summary.metrics[0].figures;
}

static inline const char *fmt_cost(const struct view *view, uint64_t cost)
{
    return fmt_value(cost, view->metric);
}

/* show_region.c */
/* Its name and its count of iterations, then `remark`. */
void print_title(FILE *out, const struct region *region, const char *remark);
void print_region(const struct view *view, const struct region *region);
/* With a tilde, unless it is known exactly. */
const char *fmt_percentile(const struct view *view, const struct region *region,
                           unsigned per_mille);

/* show_peak.c */
/* Cost, iteration, thread and tags, in one sentence. */
void print_answer(const struct view *view, const struct region *region, const struct peak *peak,
                  const char *title);
/* Without what lies outside main() or a thread's function. */
const char *fmt_stack(const struct stack *stack, size_t limit);

#endif

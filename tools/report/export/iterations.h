/* SPDX-License-Identifier: MIT */
/* The single iterations that a capture knows: logged, or kept whole. */
#ifndef REPORT_ITERATIONS_H
#define REPORT_ITERATIONS_H

#include "export.h"

enum { MAX_TAG_COLUMNS = 128 };

/* struct peak: the chosen one, or else the region's peaks and then its other kept iterations. */
GPtrArray *part_peaks(const struct part *part);

/* Gives each tag's key a column, in order of appearance. */
struct tag_columns {
    guint count;
    char keys[MAX_TAG_COLUMNS][PP_TAG_MAX_LENGTH + 1];
    bool textual[MAX_TAG_COLUMNS]; /* some value is a string */
    uint64_t dropped;              /* values that found no column */
};

void tag_columns_add(struct tag_columns *columns, struct tags tags);
void tag_columns_add_log(struct tag_columns *columns, const struct region *region);
/* -1 if there is none. */
int tag_column(const struct tag_columns *columns, const char *key);
/* As in fmt.h. */
const char *fmt_dropped_tags(const struct tag_columns *columns);

#endif

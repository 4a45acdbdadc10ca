/* SPDX-License-Identifier: MIT */
/* What the HTML report's scripts read; page/types.d.ts describes it. */
#ifndef REPORT_PAGE_DATA_H
#define REPORT_PAGE_DATA_H

#include "tools/report/export/export.h"
#include "tools/report/view/json_writer.h"

struct page_data {
    const struct capture *capture;
    GArray *numbers; /* double: the columns, end to end */
    json_object *functions;
    GHashTable *function_indices;
    json_object *warnings;
};

/* page_data.c. Appends the report's columns to `numbers`. */
json_object *page_report(const struct selection *selection, GArray *numbers);

/* page_numbers.c */
GString *page_pack_numbers(const GArray *numbers);

/* page_columns.c */
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* Adds a column of zeros for each of the NULL-ended `keys`. They lie one after the other, and stay
 * in place until the next call. */
double *put_columns(struct page_data *page, json_object *object, const char *const *keys,
                    size_t length);
json_object *page_histogram(struct page_data *page, const struct summary *summary);
/* Each is NULL if there is nothing to show. */
json_object *page_log(struct page_data *page, const struct region *region);
/* `explanation` may be NULL; else it is of this tree, and supplies the typical costs. */
json_object *page_tree(struct page_data *page, const struct node *tree,
                       const struct explanation *explanation);

#endif

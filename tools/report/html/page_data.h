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
    json_object *sources; /* NULL without --source */
    GHashTable *source_indices;
};

/* page_data.c. Appends the report's columns to `numbers`. */
json_object *page_report(const struct selection *selection, GArray *numbers);

/* page_peaks.c. `runs` and `pair` are NULL with one capture. */
void page_put_peaks(struct page_data *page, json_object *object, const struct part *part,
                    const struct comparison *runs, const struct region_comparison *pair);
void put_stack(json_object *object, const struct stack *stack);
void put_wait_rows(json_object *object, const struct capture *capture, const struct peak *peak);
/* Unlike put_text(), keeps empty text, and shows unsafe bytes as the terminal does. */
void put_name(json_object *object, const char *key, const char *raw);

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
json_object *page_region_tree(struct page_data *page, const struct region *region);
/* With the typical costs. */
json_object *page_peak_tree(struct page_data *page, const struct explanation *explanation);
/* Its index in the report's functions. */
double page_function(struct page_data *page, const char *function);
/* Whole numbers pack far smaller, so only a small mean keeps its fraction. */
double page_rounded(double value);

/* page_source.c. Takes an array of struct annotated_file. NULL if none is the user's. */
json_object *page_annotation(struct page_data *page, GPtrArray *taken);

#endif

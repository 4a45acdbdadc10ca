/* SPDX-License-Identifier: MIT */
/* Total orders, so that no result depends on the order of its inputs. Like qsort's, they take
 * pointers to the elements. */
#ifndef REPORT_ORDER_H
#define REPORT_ORDER_H

#include "model.h"

int order_warnings(const void *first, const void *second);
int order_origins(const void *first, const void *second);
/* code.c. Of the nodes of a tree by site. */
int order_sites(const void *first, const void *second);
/* These two take the elements themselves. */
int order_locations(const struct location *a, const struct location *b);
int order_stacks(const struct stack *a, const struct stack *b);
int order_regions(const void *first, const void *second);
int order_variants(const void *first, const void *second);
int order_threads(const void *first, const void *second);
int order_peaks(const void *first, const void *second);
int order_busiest(const void *first, const void *second);
int order_misses(const void *first, const void *second);
int order_callers(const void *first, const void *second);
int order_candidates(const void *first, const void *second);
int order_logged(const void *first, const void *second, void *metric_count);

#endif

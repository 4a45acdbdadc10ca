/* SPDX-License-Identifier: MIT */
/* Finding the range of addresses that holds one. */
#ifndef REPORT_SPANS_H
#define REPORT_SPANS_H

#include <glib.h>
#include <stdint.h>

struct span {
    uint64_t start;
    uint64_t end;
    uint64_t reach; /* the furthest end so far */
    const void *item;
    int preference;
};

/* `order` goes by `start` first; NULL goes by that alone. */
void spans_sort(GArray *spans, GCompareFunc order);
/* The last span that holds the address, or NULL; and its item. */
const struct span *spans_holder(const GArray *spans, uint64_t address);
const void *spans_find(const GArray *spans, uint64_t address);

#endif

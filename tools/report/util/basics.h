/* SPDX-License-Identifier: MIT */
/* Errors, orders and loops, as all of the report writes them. */
#ifndef REPORT_BASICS_H
#define REPORT_BASICS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define REPORT_ERROR g_quark_from_static_string("peakprof-report")
/* Sets `error` and gives false. */
#define REFUSE(error, ...) (g_set_error(error, REPORT_ERROR, 0, __VA_ARGS__), false)

/* As a term of a comparison function; the next term decides if it is 0. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline int first_of(const int *terms, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (terms[i])
            return terms[i];
    return 0;
}

/* The first of such terms that is not 0. */
#define FIRST_OF(...) first_of((int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))

/* FOR_EACH (const struct region, region, capture->regions) walks a GPtrArray. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them */
#define FOR_EACH(type, item, array)                                                                \
    for (guint item##_index = 0, item##_go = 1; item##_go && item##_index < (array)->len;          \
         item##_index++)                                                                           \
        for (type *item = (item##_go = 0, (array)->pdata[item##_index]); !item##_go; item##_go = 1)

/* The same for the values of a GHashTable, which may be NULL; in no order, and with no `break`. */
#define FOR_EACH_VALUE(type, item, table)                                                          \
    for (struct table_walk item##_walk = table_walk_start(table); table_walk_next(&item##_walk);)  \
        for (type *item = item##_walk.value; item; item = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

struct table_walk {
    bool has_table;
    GHashTableIter at;
    void *value;
};

static inline struct table_walk table_walk_start(GHashTable *table)
{
    struct table_walk walk = {.has_table = table != NULL};
    if (table)
        g_hash_table_iter_init(&walk.at, table);
    return walk;
}

static inline bool table_walk_next(struct table_walk *walk)
{
    return walk->has_table && g_hash_table_iter_next(&walk->at, NULL, &walk->value);
}

/* a - b, or 0. */
static inline uint64_t less(uint64_t a, uint64_t b)
{
    return a - MIN(a, b);
}

/* Where `item` is, or belongs, in a sorted array. */
bool sorted_find(const GPtrArray *array, const void *item, GCompareFunc order, guint *index);
/* Rounds to the nearest count, within the range of one. */
uint64_t round_to_count(double value);

struct stat;
/* In ns since 1970. */
uint64_t time_of_change(const struct stat *status);

/* Hands out `cost` by weights that come to `weight` in all. */
struct sharing {
    uint64_t cost;
    uint64_t weight;
    uint64_t seen; /* this and the next start at 0 */
    uint64_t given;
};
/* Rounds the running sum, not each share, so that the shares add up exactly. */
uint64_t next_share(struct sharing *sharing, uint64_t weight);

#endif

/* SPDX-License-Identifier: MIT */
#include "basics.h"

#include <math.h>
#include <sys/stat.h>

bool sorted_find(const GPtrArray *array, const void *item, GCompareFunc order, guint *index)
{
    guint low = 0;
    for (guint high = array->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (order(&item, &array->pdata[middle]) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return low < array->len && order(&item, &array->pdata[low]) == 0;
}

uint64_t round_to_count(double value)
{
    return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)round(value) : 0;
}

uint64_t next_share(struct sharing *sharing, uint64_t weight)
{
    sharing->seen += weight;
    uint64_t due = sharing->cost;
    if (sharing->seen < sharing->weight)
        due =
            MIN(due, round_to_count((double)sharing->seen / (double)sharing->weight * (double)due));
    uint64_t share = less(due, sharing->given);
    sharing->given += share;
    return share;
}

uint64_t time_of_change(const struct stat *status)
{
    return (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
}

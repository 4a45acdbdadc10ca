/* SPDX-License-Identifier: MIT */
/* One iteration that walks PATHS different call paths, then many that walk a few: wide_tree PATHS
 */
#include <peakprof.h>

#include "../timing.h"

static void right(long paths);

/* NOLINTBEGIN(misc-no-recursion) */
static __attribute__((noinline)) void left(long paths)
{
    if (paths > 1) {
        left((paths - 1) / 2);
        right(paths / 2);
    }
    __asm__ volatile("");
}

static __attribute__((noinline)) void right(long paths)
{
    if (paths > 1) {
        right((paths - 1) / 2);
        left(paths / 2);
    }
    __asm__ volatile("");
}
/* NOLINTEND(misc-no-recursion) */

static void iterate(long paths)
{
    PEAKPROF_SCOPE("tree");
    left(paths);
}

int main(int count, char **arguments)
{
    double wide = 0;
    double narrow = 0;
    TIME_BATCH(wide, 1, iterate(count > 1 ? strtol(arguments[1], NULL, 10) : 10000));
    for (int batch = 0; batch < 20; batch++)
        TIME_BATCH(narrow, 2000, iterate(7));
    print("wide", wide);
    print("narrow", narrow);
    print("kb", peak_memory_kb());
    return 0;
}

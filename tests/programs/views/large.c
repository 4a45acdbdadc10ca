/* SPDX-License-Identifier: MIT */
/* large PATHS ITERATIONS: five iterations walk PATHS different call paths, and the rest a few. */
#include "../library/common.h"

static void right(long paths);

static NAMED void left(long paths)
{
    if (paths > 1)
        left(paths / 2);
    if (paths > 2)
        right((paths - 1) / 2);
    KEEP_FRAME();
}

static NAMED void right(long paths)
{
    if (paths > 2)
        right((paths - 1) / 2);
    if (paths > 1)
        left(paths / 2);
    KEEP_FRAME();
}

int main(int count, char **words)
{
    CHECK(count == 3);
    long paths = strtol(words[1], NULL, 10);
    long iterations = strtol(words[2], NULL, 10);
    unsigned long long noise = 1;
    for (long i = 0; i < iterations; i++) {
        noise = noise * 6364136223846793005ULL + 1442695040888963407ULL;
        long load = (long)(noise >> 56);
        PEAKPROF_BEGIN("step");
        peakprof_tag_int("load", load);
        peakprof_tag_string("mode", load % 2 ? "odd" : "even");
        spend(load);
        left(i % (iterations / 5) == iterations / 10 ? paths : 3);
        PEAKPROF_END("step");
    }
    return 0;
}

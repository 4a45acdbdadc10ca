/* SPDX-License-Identifier: MIT */
/* An audio host whose blocks have 16 or 512 frames. A word may name a fault to plant: `spike` is in
 * one short block, `overhead` is in all, and `nap` is a sleep in one short block. */
#include <peakprof.h>
#include <unistd.h>

#include "../hand_counted.h"

static volatile long turns;

SEPARATE void filter(long frames)
{
    turns = 50 * frames;
    __asm__ volatile(COUNT_DOWN : "+r"((long){turns}) : : "cc"); /* each frame */
}

SEPARATE void redesign(void)
{
    LOOP(4000); /* the fault */
}

SEPARATE void process(long block, long frames, const char *fault)
{
    filter(frames);
    if (fault[0] == 'o' || (fault[0] == 's' && block == 50))
        redesign();
    if (fault[0] == 'n' && block == 50)
        usleep(200000);
    if (fault[0] == 'n' && frames > 16 && block % 10 == 1)
        usleep(400000);
    NO_TAIL_CALL();
}

int main(int count, char **words)
{
    peakprof_region *region = peakprof_region_get("block");
    for (long block = 0; block < 60; block++) {
        long frames = block % 2 ? 512 : 16;
        if (count > 2)
            peakprof_region_set_budget(region, "instructions", 200 * frames);
        peakprof_region_begin(region);
        peakprof_tag_int("frames", frames);
        process(block, frames, words[1]);
        peakprof_region_end(region);
    }
    return 0;
}

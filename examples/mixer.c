/* SPDX-License-Identifier: MIT */
/* An audio callback with two kinds of spike, both inlined: it sorts its voices when they run out,
 * and now and then it logs. */
#include <peakprof.h>
#include <stdio.h>

enum { MAX_VOICES = 300, BLOCK = 64, BLOCKS = 1000 };

static float levels[MAX_VOICES];
static int voices;
static float output[BLOCK];
static char status[256];

static void drop_quiet_half(void)
{
    for (int i = 1; i < voices; i++) {
        float level = levels[i];
        int at = i;
        for (; at > 0 && levels[at - 1] < level; at--)
            levels[at] = levels[at - 1];
        levels[at] = level;
    }
    voices /= 2;
}

static void start_voice(float level)
{
    if (voices == MAX_VOICES)
        drop_quiet_half();
    levels[voices++] = level;
}

static void process(int block)
{
    if (block % 2 == 0)
        start_voice((float)block / BLOCKS);
    for (int i = 0; i < BLOCK; i++)
        output[i] = output[i] / 2 + levels[i % voices];
    if (block % 250 == 249)
        snprintf(status, sizeof(status), "level %f", (double)output[0]);
}

int main(void)
{
    peakprof_region *audio = peakprof_region_get("audio");
    for (int block = 0; block < BLOCKS; block++) {
        peakprof_region_begin(audio);
        peakprof_tag_int("voices", voices);
        process(block);
        peakprof_region_end(audio);
    }
    puts(status);
    return 0;
}

/* SPDX-License-Identifier: MIT */
/* Uses each argument as the name of a region and its thread, and as a tag's key and value. */
#include "../library/common.h"

/* Tests rename it with objcopy. */
NAMED void awkward_function(void)
{
    spend(1000);
    KEEP_FRAME();
}

static void *measure(void *text)
{
    peakprof_thread_register(text);
    peakprof_region *region = peakprof_region_get(text);
    peakprof_region_begin(region);
    peakprof_tag_string("text", text);
    peakprof_tag_int(text, -7);
    awkward_function();
    peakprof_region_end(region);
    return NULL;
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++)
        join(spawn(measure, (long)words[i]));
    return 0;
}

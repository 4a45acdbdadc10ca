/* SPDX-License-Identifier: MIT */
/* Runs the iterations listed on stdin, one to a line, with tabs between the fields: thread, region,
 * tag, turns in decode(), turns in filter(), ms asleep. A negative sleep kills the process. */
#include <peakprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

enum { THREAD, REGION, TAG, DECODE, FILTER, SLEEP, FIELDS };
enum { MAX_STEPS = 10000 };

static char *steps[MAX_STEPS][FIELDS];
static size_t step_count;

#ifdef MOVED
/* Gives every other function a new address, as an edit would. */
SEPARATE void newcomer(void)
{
    __asm__ volatile(".fill 333, 1, 0x90");
}
#endif

SEPARATE void decode(long turns)
{
    TURN(turns);
}

SEPARATE void filter(long turns)
{
    TURN(turns); /* the filter's loop */
}

SEPARATE void process(long decode_turns, long filter_turns)
{
    decode(decode_turns);
    filter(filter_turns);
    NO_TAIL_CALL();
}

SEPARATE void run_step(char *const *step)
{
    long decode_turns = strtol(step[DECODE], NULL, 10);
    long filter_turns = strtol(step[FILTER], NULL, 10);
    long sleep_ms = strtol(step[SLEEP], NULL, 10);
    if (sleep_ms < 0)
        raise(SIGKILL);
    peakprof_region *region = peakprof_region_get(step[REGION]);
    peakprof_tag_string("tag", step[TAG]);
    peakprof_region_begin(region);
    process(decode_turns, filter_turns);
    if (sleep_ms)
        usleep((useconds_t)sleep_ms * 1000);
    peakprof_region_end(region);
}

static void *run_thread(void *name)
{
    peakprof_thread_register(name);
    for (size_t i = 0; i < step_count; i++)
        if (strcmp(steps[i][THREAD], name) == 0)
            run_step(steps[i]);
    return NULL;
}

int main(void)
{
    static char *text;
    size_t size = 0;
    if (getdelim(&text, &size, '\0', stdin) <= 0)
        return 1;
    for (char *rest = text, *line; step_count < MAX_STEPS && (line = strsep(&rest, "\n"));) {
        for (size_t i = 0; i < FIELDS; i++)
            steps[step_count][i] = strsep(&line, "\t");
        step_count += steps[step_count][SLEEP] != NULL;
    }
    /* Binds usleep() outside any region. */
    usleep(0);
    for (size_t i = 0; i < step_count; i++) {
        size_t first = 0;
        while (strcmp(steps[first][THREAD], steps[i][THREAD]) != 0)
            first++;
        pthread_t thread;
        if (first == i && (pthread_create(&thread, NULL, run_thread, steps[i][THREAD]) != 0 ||
                           pthread_join(thread, NULL) != 0))
            return 1;
    }
    return 0;
}

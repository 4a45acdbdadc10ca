/* SPDX-License-Identifier: MIT */
/* faults SPIKE_AT FAULT: 20 iterations of "step", of which that one sleeps for 300 ms and the tenth
 * meets the fault. Where they coincide, most faults swallow the spike. */
#include <fcntl.h>
#include <peakprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static peakprof_region *step;
static peakprof_region *other;
static int is_spike;
static char text[20000];

static void work(void)
{
    if (is_spike)
        nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
}

static void measure(peakprof_region *region)
{
    peakprof_region_begin(region);
    work();
    peakprof_region_end(region);
}

static void *leave_open(void *unused)
{
    peakprof_region_begin(step);
    work();
    return unused;
}

static void *run_briefly(void *unused)
{
    peakprof_region_begin(step);
    peakprof_region_end(step);
    return unused;
}

static void on_thread(void *(*start)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, start, NULL);
    pthread_join(thread, NULL);
}

static void nest(int depth)
{
    peakprof_region_begin(step);
    peakprof_tag_string("key", memset(text, 'x', 250));
    if (depth)
        nest(depth - 1);
    else
        work();
    peakprof_region_end(step);
}

static volatile int turns;

/* Each path has a stack of its own. */
__attribute__((noinline)) static void branch(int depth, unsigned path)
{
    if (depth == 0)
        run_briefly(NULL);
    if (depth && path & 1) {
        branch(depth - 1, path / 2);
        turns++;
    } else if (depth) {
        branch(depth - 1, path / 2);
        turns = 0;
    }
}

static const char *fault;

static int is(const char *name)
{
    return strcmp(fault, name) == 0;
}

/* False if it is none of these. */
static int lose_iteration(void)
{
    if (is("no_begin")) {
        work();
        peakprof_region_end(step);
    } else if (is("wrong_order")) {
        peakprof_region_begin(other);
        leave_open(NULL);
        peakprof_region_end(other);
    } else if (is("null_region")) {
        measure(NULL);
    } else if (is("thread_ends")) {
        on_thread(leave_open);
    } else if (is("exits") || is("killed")) {
        leave_open(NULL);
        if (is("killed"))
            raise(SIGKILL);
        exit(0);
    } else if (is("too_deep")) {
        nest(300);
    } else if (is("long_name")) {
        measure(peakprof_region_get(memset(text, 'x', sizeof(text) - 1)));
    } else if (is("many_regions")) {
        for (int i = 0; i < 4096; i++) {
            snprintf(text, sizeof(text), "region%d", i);
            peakprof_region_get(text);
        }
        measure(peakprof_region_get("one too many"));
    } else {
        return 0;
    }
    return 1;
}

static void disturb(void)
{
    if (is("lone_resume")) {
        peakprof_resume();
    } else if (is("idle_budget")) {
        peakprof_region_set_budget(other, "ns", 1);
    } else if (is("unmeasured_budget")) {
        peakprof_region_set_budget(step, "model_cycles", 1);
    } else if (is("cancel")) {
        peakprof_region_begin(step);
        peakprof_region_cancel(step);
    } else if (is("long_tag")) {
        peakprof_tag_string("key", memset(text, 'x', 300));
    } else if (is("open_tags")) {
        nest(100);
    } else if (is("many_threads")) {
        for (int i = 0; i < 1100; i++)
            on_thread(run_briefly);
    } else if (is("deep_stack")) {
        branch(200, 0);
    } else if (is("many_stacks")) {
        for (unsigned path = 0; path < 70000; path++)
            branch(17, path);
    } else if (is("long_thread_name")) {
        peakprof_thread_register(memset(text, 'x', 100));
    } else if (is("failed_exec")) {
        execl("/", "/", NULL);
    } else if (is("empties_output")) {
        close(open("capture", O_WRONLY | O_TRUNC));
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    fault = argv[2];
    step = peakprof_region_get("step");
    other = peakprof_region_get("other");
    for (long i = 0; i < 20; i++) {
        is_spike = i == strtol(argv[1], NULL, 10);
        if (i == 10)
            disturb();
        if (i != 10 || !lose_iteration())
            measure(step);
    }
    return 0;
}

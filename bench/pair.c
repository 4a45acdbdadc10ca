/* SPDX-License-Identifier: MIT */
/* What a begin and an end cost natively: pair MODE [COUNT] */
#include <peakprof.h>
#include <pthread.h>
#include <string.h>
#include <x86intrin.h>

#include "timing.h"

enum { BATCHES = 600, PASSES = 10000 };

static peakprof_region *region;
static pthread_barrier_t barrier;

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static double quantile(uint64_t *values, size_t count, double share)
{
    qsort(values, count, sizeof(*values), ascending);
    return (double)values[(size_t)(share * (double)(count - 1))];
}

static double ns_per_tick(void)
{
    double started = now_ns();
    uint64_t ticks = __rdtsc();
    while (now_ns() < started + 2e7) {
    }
    return (now_ns() - started) / (double)(__rdtsc() - ticks);
}

static void time_pairs(void)
{
    double pair = 0;
    double bare = 0;
    double total = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        double began = now_ns();
        TIME_BATCH(pair, PASSES, peakprof_region_begin(region); peakprof_region_end(region));
        total += now_ns() - began;
        TIME_BATCH(bare, PASSES, __asm__ volatile("" : : "r"(__rdtsc()), "r"(__rdtsc())));
    }
    print("pair", pair);
    print("mean", total / BATCHES / PASSES);
    print("bare", bare);
}

static void suspend_once(void)
{
    peakprof_job job = peakprof_job_begin(region);
    peakprof_job_leave(job);
    peakprof_job_enter(job);
    peakprof_job_end(job);
}

static void time_jobs(void)
{
    peakprof_region *outer = peakprof_region_get("outer");
    double pair = 0;
    double nested = 0;
    double job = 0;
    double suspended = 0;
    for (int batch = 0; batch < BATCHES; batch++) {
        TIME_BATCH(pair, PASSES, peakprof_region_begin(region); peakprof_region_end(region));
        TIME_BATCH(job, PASSES, peakprof_job_end(peakprof_job_begin(region)));
        TIME_BATCH(suspended, PASSES, suspend_once());
        peakprof_region_begin(outer);
        TIME_BATCH(nested, PASSES, peakprof_region_begin(region); peakprof_region_end(region));
        peakprof_region_end(outer);
    }
    print("pair", pair);
    print("nested", nested);
    print("job", job);
    print("suspended", suspended);
}

/* An interrupt hits two bare reads as it hits a pair, so both tails are shown. */
static void time_tail(void)
{
    enum { SAMPLES = 2000000 };
    static uint64_t ticks[2][SAMPLES];
    memset(ticks, 1, sizeof(ticks));
    for (long i = -PASSES; i < SAMPLES; i++) {
        uint64_t first = __rdtsc();
        peakprof_region_begin(region);
        peakprof_region_end(region);
        uint64_t second = __rdtsc();
        __asm__ volatile("" : : "r"(__rdtsc()), "r"(__rdtsc()));
        ticks[1][i < 0 ? 0 : i] = __rdtsc() - second;
        ticks[0][i < 0 ? 0 : i] = second - first;
    }
    double scale = ns_per_tick();
    for (int bare = 0; bare < 2; bare++) {
        print(bare ? "bare_p9999" : "p9999", quantile(ticks[bare], SAMPLES, 0.9999) * scale);
        print(bare ? "bare_max" : "max", quantile(ticks[bare], SAMPLES, 1) * scale);
    }
}

static uint64_t peak_ticks[100000];
static size_t peak_count;

static __attribute__((noinline)) void set_peaks(int depth)
{
    enum { RISES = 200, STEP_NS = 100 };
    if (depth > 0) {
        set_peaks(depth - 1);
        __asm__ volatile("");
        return;
    }
    uint64_t worst = 0;
    for (int i = 0; i < RISES; i++) {
        peakprof_region_begin(region);
        peakprof_tag_int("rise", i);
        for (double until = now_ns() + i * STEP_NS; now_ns() < until;) {
        }
        uint64_t before = __rdtsc();
        uint64_t cost = peakprof_region_end(region);
        peak_ticks[peak_count] = __rdtsc() - before;
        peak_count += cost > worst && i > 0;
        worst = cost > worst ? cost : worst;
    }
}

static void time_peaks(void)
{
    /* Below main lie three frames of libc's, so this makes sixteen. */
    for (int round = 0; round < 200; round++) {
        peakprof_reset();
        set_peaks(11);
    }
    print("end", quantile(peak_ticks, peak_count, 0.5) * ns_per_tick());
}

/* The other thread does as much work in both cases, so that a shared core is no factor. */
static volatile int rival_measures;
static volatile int rival_stops;

static void *rival(void *unused)
{
    while (!rival_stops) {
        if (rival_measures) {
            peakprof_region_begin(region);
            peakprof_region_end(region);
        } else {
            __asm__ volatile("" : : "r"(__rdtsc()), "r"(__rdtsc()));
        }
    }
    return unused;
}

static void time_two_threads(void)
{
    static uint64_t times[2][BATCHES];
    pthread_t thread;
    pthread_create(&thread, NULL, rival, NULL);
    for (int batch = 0; batch < 2 * BATCHES; batch++) {
        double pair = 0;
        rival_measures = batch % 2;
        TIME_BATCH(pair, PASSES, peakprof_region_begin(region); peakprof_region_end(region));
        times[batch % 2][batch / 2] = (uint64_t)(pair * 1000);
    }
    rival_stops = 1;
    pthread_join(thread, NULL);
    /* Medians: the best batch would be one in which the rival was not running. */
    print("one", quantile(times[0], BATCHES, 0.5) / 1000);
    print("two", quantile(times[1], BATCHES, 0.5) / 1000);
}

static peakprof_region *regions[4096];
static long region_count;

static void *use_regions(void *best)
{
    peakprof_thread_register(NULL);
    pthread_barrier_wait(&barrier);
    for (int batch = 0; batch < 20; batch++)
        TIME_BATCH(*(double *)best, PASSES, {
            static _Thread_local long next;
            next = next + 1 < region_count ? next + 1 : 0;
            peakprof_region_begin(regions[next]);
            peakprof_region_end(regions[next]);
        });
    pthread_barrier_wait(&barrier);
    return NULL;
}

static void time_growth(long thread_count)
{
    static pthread_t threads[256];
    static double best[256];
    for (long i = 0; i < region_count; i++) {
        char name[32];
        snprintf(name, sizeof(name), "region %ld", i);
        regions[i] = peakprof_region_get(name);
    }
    pthread_barrier_init(&barrier, NULL, (unsigned)thread_count);
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, use_regions, &best[i]);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    print("pair", best[0]);
    print("kb", peak_memory_kb());
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "pairs";
    if (strcmp(mode, "growth") == 0 && count > 3) {
        region_count = strtol(arguments[2], NULL, 10);
        time_growth(strtol(arguments[3], NULL, 10));
        return 0;
    }
    region = peakprof_region_get("pair");
    if (strcmp(mode, "tail") == 0)
        time_tail();
    else if (strcmp(mode, "peaks") == 0)
        time_peaks();
    else if (strcmp(mode, "jobs") == 0)
        time_jobs();
    else if (strcmp(mode, "threads") == 0)
        time_two_threads();
    else
        time_pairs();
    return 0;
}

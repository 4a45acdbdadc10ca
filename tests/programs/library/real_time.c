/* SPDX-License-Identifier: MIT */
/* What the library takes from its host: system calls, allocations and memory. */
#include "common.h"
#include "seccomp.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static int warm;

#define FORBID_WHEN_WARM() (warm ? __builtin_trap() : (void)0)

void *malloc(size_t size)
{
    FORBID_WHEN_WARM();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    FORBID_WHEN_WARM();
    return __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    FORBID_WHEN_WARM();
    return __libc_realloc(block, size);
}

static int new_maxima;

static void count_maximum(const peakprof_peak *peak, void *context)
{
    (void)context;
    new_maxima += warm && peak->region[0] == 'o';
}

static NAMED void pass(long amount)
{
    peakprof_region *outer = peakprof_region_get("outer");
    peakprof_region_set_budget(outer, "ns", (uint64_t)amount);
    peakprof_region_begin(outer);
    peakprof_tag_int("amount", amount);
    peakprof_tag_string("state", "running");
    PEAKPROF_BEGIN("inner");
    spend(amount);
    PEAKPROF_END("inner");
    peakprof_pause();
    peakprof_resume();
    peakprof_region_begin(outer);
    peakprof_region_cancel(outer);
    peakprof_region_end(outer);
}

/* After the first pass, any system call kills the process. The lock would make one, too. */
static void sealed(void)
{
    static volatile int passes = 20000;
    peakprof_on_peak(count_maximum, NULL);
    for (int i = 0; i < passes; i++) {
        pass(i % 1000 == 999 ? i * 1000L : 10);
        if (!warm)
            CHECK(filter_calls(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS) == 0);
        warm = 1;
    }
    if (arguments[2])
        iterate("cold", 10);
    _exit(new_maxima > 0 ? 0 : 97);
}

static long kilobytes(const char *format)
{
    char line[128];
    long found = -1;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (fgets(line, sizeof(line), file))
        sscanf(line, format, &found);
    fclose(file);
    return found;
}

static long mapped_pages(void)
{
    long pages = -1;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%ld", &pages) == 1);
    fclose(file);
    return pages;
}

static void long_run(void)
{
    static volatile long marks[] = {100000, 100000000, 0};
    peakprof_region *step = peakprof_region_get("step");
    printf("%ld\n", mapped_pages() + kilobytes("Anonymous: %ld"));
    for (long i = 0, mark = 0; marks[mark]; mark++) {
        for (long last = marks[mark]; i < last; i++) {
            peakprof_region_begin(step);
            peakprof_region_end(step);
        }
        printf("%ld %ld\n", mapped_pages(), kilobytes("Anonymous: %ld"));
    }
}

static pthread_barrier_t barrier;

static void *use_ten_regions(void *unused)
{
    for (int i = 0; i < 10000; i++)
        iterate((char[]){(char)('0' + i % 10), '\0'}, i);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void footprint(void)
{
    pthread_t threads[4];
    long before = kilobytes("Rss: %ld");
    pthread_barrier_init(&barrier, NULL, COUNT(threads) + 1);
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = spawn(use_ten_regions, 0);
    pthread_barrier_wait(&barrier);
    printf("%ld\n", kilobytes("Rss: %ld") - before);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < COUNT(threads); i++)
        join(threads[i]);
}

RUN_SCENARIOS(SCENARIO(sealed), SCENARIO(long_run), SCENARIO(footprint))

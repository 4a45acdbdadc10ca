/* SPDX-License-Identifier: MIT */
/* Makes the API calls listed on stdin, one to a line with tabs between the words, and prints each
 * result as a line of JSON. Every call is checked for keeping errno. */
#include <inttypes.h>
#include <locale.h>
#include <stdbool.h>

#include "common.h"

#define SAY(...) (CHECK(errno == MARK), printf(__VA_ARGS__), errno = MARK)

enum { MARK = 4242 };

static char *rest;
static char *words[4];

static void *run(void *unused);

static bool is(const char *command)
{
    return strcmp(words[0], command) == 0;
}

static peakprof_region *region(void)
{
    return words[1] ? peakprof_region_get(words[1]) : NULL;
}

static long long number(int index)
{
    return strtoll(words[index], NULL, 10);
}

static void on_peak(const peakprof_peak *peak, void *context)
{
    printf("{\"region\": \"%s\", \"thread\": \"%s\", \"metric\": \"%s\", \"cost\": %" PRIu64
           ", \"iteration\": %" PRIu64 "}\n",
           peak->region, peak->thread, peak->metric, peak->cost, peak->iteration);
    spend((long)context);
    errno = EIO;
}

static void print_stats(void)
{
    peakprof_stats s = {.size = sizeof(s)};
    int status = peakprof_region_get_stats(region(), &s);
    SAY("{\"status\": %d, \"count\": %" PRIu64 ", \"min\": %" PRIu64 ", \"max\": %" PRIu64
        ", \"sum\": %" PRIu64 ", \"mean\": %.17g, \"stddev\": %.17g, \"over_budget\": %" PRIu64
        ", \"percentiles\": {\"50\": %" PRIu64 ", \"90\": %" PRIu64 ", \"99\": %" PRIu64
        ", \"99.9\": %" PRIu64 "}}\n",
        status, s.count, s.min, s.max, s.sum, s.mean, s.stddev, s.over_budget, s.p50, s.p90, s.p99,
        s.p999);
}

/* Each `path` below 2^depth is another call stack. */
static NAMED void descend(long long depth, long long path)
{
    if (depth == 0) {
        iterate(words[1], 1);
    } else if (path & 1) {
        descend(depth - 1, path >> 1);
        __asm__ volatile("nop");
    } else {
        descend(depth - 1, path >> 1);
        __asm__ volatile("nop; nop");
    }
}

/* "job VERB SLOT [REGION]" */
static void run_job_command(void)
{
    static peakprof_job jobs[64];
    peakprof_job *job = &jobs[number(2)];
    uint64_t cost;
    if (strcmp(words[1], "begin") == 0)
        *job = peakprof_job_begin(peakprof_region_get(words[3]));
    else if (strcmp(words[1], "enter") == 0)
        peakprof_job_enter(*job);
    else if (strcmp(words[1], "leave") == 0)
        peakprof_job_leave(*job);
    else if (strcmp(words[1], "cancel") == 0)
        peakprof_job_cancel(*job);
    else if (strcmp(words[1], "forge") == 0)
        *job = strtoull(words[3], NULL, 0);
    else
        cost = peakprof_job_end(*job), SAY("%" PRIu64 "\n", cost);
}

static void run_host_command(void)
{
    if (is("spend"))
        spend(number(1));
    else if (is("shift"))
        spent += number(1);
    else if (is("sleep"))
        usleep((useconds_t)number(1) * 1000);
    else if (is("descend"))
        descend(number(2), number(3));
    else if (is("thread"))
        join(spawn(run, 0));
    else if (is("locale"))
        CHECK(setlocale(LC_ALL, "") && *localeconv()->decimal_point == ',');
    else if (is("setenv"))
        setenv(words[1], words[2], 1);
    else if (is("shell"))
        CHECK(fflush(stdout) == 0 && system(words[1]) == 0);
    else if (is("raise"))
        fflush(stdout), signal((int)number(1), SIG_DFL), raise((int)number(1));
    else if (is("_exit"))
        fflush(stdout), _exit(0);
    else
        fail(words[0], __LINE__);
    errno = MARK;
}

/* Begins that never end. As lines of the script, their parsing would be charged to each of them. */
static void leak(peakprof_region *leaky, long long count)
{
    for (; count > 0; count--) {
        peakprof_region_begin(leaky);
        peakprof_tag_int("n", 1);
    }
}

static NAMED void run_command(void)
{
    uint64_t cost;
    int status;
    const char *name;
    if (is("begin"))
        peakprof_region_begin(region());
    else if (is("end"))
        cost = peakprof_region_end(region()), SAY("%" PRIu64 "\n", cost);
    else if (is("cancel"))
        peakprof_region_cancel(region());
    else if (is("job"))
        run_job_command();
    else if (is("leak"))
        leak(region(), number(2));
    else if (is("int"))
        peakprof_tag_int(words[1], number(2));
    else if (is("double"))
        peakprof_tag_double(words[1], strtod(words[2], NULL));
    else if (is("string"))
        peakprof_tag_string(words[1], words[2]),
            words[2] && memset(words[2], '#', strlen(words[2]));
    else if (is("pause"))
        peakprof_pause();
    else if (is("resume"))
        peakprof_resume();
    else if (is("budget"))
        status = peakprof_region_set_budget(region(), words[2], (uint64_t)number(3)),
        SAY("%d\n", status);
    else if (is("stats"))
        print_stats();
    else if (is("callback"))
        peakprof_on_peak(words[1] ? on_peak : NULL, words[1] ? (void *)(long)number(1) : NULL);
    else if (is("dump"))
        status = peakprof_dump(words[1]), SAY("%d\n", status);
    else if (is("reset"))
        peakprof_reset();
    else if (is("register"))
        peakprof_thread_register(words[1]);
    else if (is("unregister"))
        peakprof_thread_unregister();
    else if (is("names"))
        name = peakprof_backend_name(), SAY("[\"%s\", \"%s\"]\n", name, peakprof_metric_name());
    else
        run_host_command();
}

static void *run(void *unused)
{
    for (char *line; (line = strsep(&rest, "\n"));) {
        for (size_t i = 0; i < COUNT(words); i++) {
            words[i] = strsep(&line, "\t");
            if (words[i] && strcmp(words[i], "NULL") == 0)
                words[i] = NULL;
        }
        if (is("join"))
            break;
        errno = MARK;
        run_command();
        CHECK(errno == MARK);
    }
    return unused;
}

int main(void)
{
    static char *text;
    size_t size = 0;
    CHECK(getdelim(&text, &size, '\0', stdin) > 0);
    rest = text;
    run(NULL);
}

/* SPDX-License-Identifier: MIT */
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "counting.h"
#include "format/warning.h"
#include "lib/counters/papi_descriptors.h"
#include "lib/counters/papi_events.h"
#include "lib/counters/papi_library.h"
#include "lib/kernel/perf.h"
#include "lib/kernel/seccomp.h"
#include "lib/unwind/allocator.h"
#include "settings/settings.h"

/* While these are held, PAPI's descriptors get numbers above the floor. */
static size_t occupy_low_descriptors(int held[PP_DESCRIPTOR_FLOOR])
{
    size_t count = 0;
    if (!pp_descriptors_are_plenty())
        return 0;
    for (int fd = open("/", O_PATH | O_CLOEXEC); fd >= 0; fd = fcntl(held[0], F_DUPFD_CLOEXEC, 0)) {
        held[count++] = fd;
        if (fd >= PP_DESCRIPTOR_FLOOR - 1)
            break;
    }
    return count;
}

static void stop_thread(struct pp_counters *counters)
{
    if (!counters->running)
        return;
    for (unsigned i = 0; i < pp_papi_events.set_count; i++)
        pp_papi_destroy_set(&counters->event_sets[i]);
    pp_counter_close(&counters->task_clock);
    pp_papi.unregister_thread();
    counters->running = false;
}

/* On a hybrid processor PAPI's events count on one kind of core, and so does the timer in their
 * set. Our own is read before and after: if that gained on PAPI's for certain, they missed some
 * time. */
static PP_NOINLINE int read_timed(struct pp_counters *counters, unsigned index, long long *counts,
                                  uint32_t *failed)
{
    const struct pp_papi_set *set = &pp_papi_events.sets[index];
    uint64_t before = 0;
    uint64_t after = 0;
    if (!pp_counter_read(&counters->task_clock, &before, 1))
        return PAPI_ESYS;
    int status = pp_papi.read(counters->event_sets[index], counts);
    if (status != PAPI_OK || !pp_counter_read(&counters->task_clock, &after, 1))
        return status != PAPI_OK ? status : PAPI_ESYS;
    uint64_t counted = (uint64_t)counts[set->count];
    if ((int64_t)(before - counted - counters->uncounted_ns) > 0)
        for (unsigned i = 0; i < set->count; i++)
            *failed |= 1U << set->metrics[i];
    counters->uncounted_ns = after - counted;
    return PAPI_OK;
}

static int start_set(struct pp_counters *counters, unsigned index)
{
    int status = pp_papi_start_set(&pp_papi_events.sets[index], &counters->event_sets[index]);
    if (status != PAPI_OK || !pp_papi_events.sets[index].is_timed)
        return status;
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK};
    long long counts[PP_MAX_EVENTS + 1];
    uint32_t ignored = 0;
    return pp_counter_open(&counters->task_clock, &clock, NULL) == 0
               ? read_timed(counters, index, counts, &ignored)
               : PAPI_ESYS;
}

static int start_sets(struct pp_counters *counters)
{
    *counters = (struct pp_counters){0};
    for (unsigned i = 0; i < pp_papi_events.set_count; i++)
        counters->event_sets[i] = PAPI_NULL;
    struct pp_host_descriptors hosts;
    pp_papi_descriptors_before(&hosts);
    int status = pp_papi_enter_thread();
    counters->running = status == PAPI_OK;
    int held[PP_DESCRIPTOR_FLOOR];
    size_t count = occupy_low_descriptors(held);
    for (unsigned i = 0; i < pp_papi_events.set_count && status == PAPI_OK; i++)
        status = start_set(counters, i);
    while (count)
        close(held[--count]);
    pp_papi_descriptors_after(&hosts);
    if (status != PAPI_OK)
        stop_thread(counters);
    return status;
}

/* Why the calling thread must stay out of PAPI, or NULL. */
static const char *danger(void)
{
    int refusal = pp_seccomp_judge_perf();
    if (refusal)
        return pp_perf_refusal(refusal);
    return pp_is_inside_allocator() ? "the first peakprof call came from inside malloc, which PAPI "
                                      "needs to start; make one outside it first"
                                    : NULL;
}

static void start_thread(struct pp_counters *counters)
{
    *counters = (struct pp_counters){0};
    const char *reason = danger();
    int status = reason ? PAPI_OK : start_sets(counters);
    if (reason || status != PAPI_OK)
        pp_warn(PP_WARNING_COUNTER,
                "PAPI cannot start on a thread (%s); its iterations are counted as lost but for "
                "their time, and "
                "the other threads go on measuring %s.",
                reason ? reason : pp_papi_error_text(status), pp_session_primary_metric());
}

static PP_NOINLINE void recover(struct pp_counters *counters, int status)
{
    pp_host_lock();
    pp_warn(PP_WARNING_COUNTER,
            "PAPI could not read its counters (%s); the iterations then open are counted as lost "
            "but for their time, and %s is measured afresh.",
            pp_papi_error_text(status), pp_session_primary_metric());
    if (pp_backend_may_restart()) {
        stop_thread(counters);
        start_thread(counters);
    }
    pp_host_unlock();
}

/* The bits of any double from 1e-77 to 1e38, read as an integer, are past 3e18. */
static bool is_real(unsigned metric, long long bits)
{
    unsigned exponent = (uint64_t)bits >> 52 & 0x7ff;
    return pp_papi_events.real >> metric & 1 ||
           (pp_papi_events.untyped >> metric & 1 && exponent >= 0x300 && exponent < 0x480);
}

static void note_rounding(unsigned metric)
{
    static unsigned noted;
    if (__atomic_fetch_or(&noted, 1U << metric, __ATOMIC_RELAXED) >> metric & 1)
        return;
    pp_host_lock();
    pp_warn(PP_WARNING_DISTORTED,
            "%s grows by fractions, and each cost is rounded to a whole "
            "number; count it in a smaller unit.",
            pp_session.metrics[metric].name);
    pp_host_unlock();
}

/* Rounding each step, not the total, gives equal iterations equal costs. */
static long long whole_total(struct pp_counters *counters, unsigned metric, long long bits)
{
    double total;
    memcpy(&total, &bits, sizeof(total));
    double step = total - counters->last_real[metric];
    counters->last_real[metric] = total;
    if (!(step >= 0 && step < 0x1p62))
        return (long long)(counters->last[metric] - 1); /* a step back, which is a fault */
    uint64_t whole = (uint64_t)(2 * step + 1) / 2;
    if (__builtin_fabs((double)whole - step) > step / 100)
        note_rounding(metric);
    whole += counters->last[metric];
    return (long long)whole;
}

/* Other components hold a lock while they read, which a handler that jumps out would never free. */
static PP_NOINLINE int read_undisturbed(struct pp_counters *counters, unsigned index,
                                        long long *counts)
{
    sigset_t before;
    pp_block_signals(&before);
    int status = pp_papi.read(counters->event_sets[index], counts);
    const struct pp_papi_set *set = &pp_papi_events.sets[index];
    for (unsigned i = 0; i < set->count && status == PAPI_OK; i++)
        if (is_real(set->metrics[i], counts[i]) || counters->last_real[set->metrics[i]] != 0)
            counts[i] = whole_total(counters, set->metrics[i], counts[i]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

static PP_NOINLINE int read_carefully(struct pp_counters *counters, unsigned index,
                                      long long *counts, uint32_t *failed)
{
    const struct pp_papi_set *set = &pp_papi_events.sets[index];
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int status = set->is_timed ? read_timed(counters, index, counts, failed)
                 : set->component == PP_PERF_EVENT_COMPONENT
                     ? pp_papi.read(counters->event_sets[index], counts)
                     : read_undisturbed(counters, index, counts);
    pthread_setcancelstate(cancel_state, NULL);
    return status;
}

/* `in_one_set` is 0, or else the number of events, which then share a set that needs no care. */
PP_INLINE uint32_t read_sets(struct pp_counters *counters, uint64_t *totals, enum pp_edge edge,
                             unsigned in_one_set)
{
    unsigned events = in_one_set ? in_one_set : pp_papi_events.count;
    unsigned sets = in_one_set ? 1 : pp_papi_events.set_count;
    /* The clock goes inside, since its read is the cheaper one. */
    if (edge == PP_CLOSING)
        totals[events] = pp_clock_ns();
    uint32_t all_events = (1U << events) - 1;
    uint32_t failed = counters->running ? 0 : all_events;
    for (unsigned i = 0; i < sets && counters->running; i++) {
        const struct pp_papi_set *set = &pp_papi_events.sets[i];
        long long counts[PP_MAX_EVENTS + 1];
        int status = in_one_set || !set->needs_care ? pp_papi.read(counters->event_sets[i], counts)
                                                    : read_carefully(counters, i, counts, &failed);
        if (PP_UNLIKELY(status != PAPI_OK)) {
            recover(counters, status);
            failed = all_events;
            break;
        }
        for (unsigned k = 0; k < (in_one_set ? events : set->count); k++) {
            unsigned metric = in_one_set ? k : set->metrics[k];
            failed |= (uint32_t)(((uint64_t)counts[k] - counters->last[metric]) >> 63) << metric;
            totals[metric] = counters->last[metric] = (uint64_t)counts[k];
        }
    }
    if (PP_UNLIKELY(failed))
        memcpy(totals, counters->last, events * sizeof(*totals));
    if (edge == PP_OPENING)
        totals[events] = pp_clock_ns();
    return failed;
}

static uint32_t implausible(const uint64_t *values)
{
    return pp_counting_implausible(values, pp_papi_events.count, pp_papi_events.advancing);
}

#define DEFINE_PAIR(name, in_one_set, events)                                                      \
    PP_INLINE uint32_t read_##name(struct pp_counters *counters, uint64_t *totals,                 \
                                   enum pp_edge edge)                                              \
    {                                                                                              \
        return read_sets(counters, totals, edge, in_one_set);                                      \
    }                                                                                              \
    static uint32_t begin_##name(struct pp_thread *thread, uint32_t region, struct pp_call call,   \
                                 uintptr_t place)                                                  \
    {                                                                                              \
        return pp_counting_begin(thread, region, call, place, read_##name, events);                \
    }                                                                                              \
    static uint64_t end_##name(struct pp_thread *thread, uint32_t region, struct pp_call call,     \
                               uintptr_t place)                                                    \
    {                                                                                              \
        return pp_counting_end(thread, region, call, place, read_##name, events,                   \
                               pp_papi_events.advancing);                                          \
    }

/* The usual choices of events have code with no loops. */
DEFINE_PAIR(one, 1, 1)
DEFINE_PAIR(two, 2, 2)
DEFINE_PAIR(any, 0, pp_papi_events.count)

static void choose_pair(struct pp_backend *backend)
{
    const struct pp_papi_set *first = pp_papi_events.sets;
    unsigned events = pp_papi_events.set_count == 1 && !first->needs_care ? first->count : 0;
    backend->read = events == 1 ? read_one : events == 2 ? read_two : read_any;
    backend->begin = events == 1 ? begin_one : events == 2 ? begin_two : begin_any;
    backend->end = events == 1 ? end_one : events == 2 ? end_two : end_any;
}

struct loading {
    char *reason;
    bool done;
};

static void load_papi(void *argument)
{
    struct loading *loading = argument;
    const char *complaint = pp_papi_load();
    if (complaint) {
        pp_format(loading->reason, PP_REASON_SIZE, "PAPI did not load: %s", complaint);
        return;
    }
    int status = pp_papi_enter_thread();
    loading->done = status == PAPI_OK;
    if (!loading->done)
        pp_format(loading->reason, PP_REASON_SIZE, "PAPI did not start: %s",
                  pp_papi_error_text(status));
}

static bool start_papi(const char *events, char reason[PP_REASON_SIZE])
{
    struct loading loading = {reason, false};
    pp_host_without_lock(load_papi, &loading);
    if (!loading.done)
        return false;
    if (!events)
        return pp_papi_choose_default_events(reason);
    pp_papi_choose_events(events, reason);
    return pp_papi_events.count > 0;
}

const struct pp_backend *pp_papi_backend(bool insist, char reason[PP_REASON_SIZE])
{
    static struct pp_backend backend = {
        .name = "papi",
        .start_thread = start_thread,
        .stop_thread = stop_thread,
        .implausible = implausible,
    };
    int refusal = insist ? 0 : pp_perf_probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    const char *obstacle = refusal ? pp_perf_refusal(refusal) : danger();
    if (obstacle) {
        pp_format(reason, PP_REASON_SIZE, "%s", obstacle);
        return NULL;
    }
    struct pp_host_descriptors hosts;
    pp_papi_descriptors_before(&hosts);
    bool started = start_papi(pp_setting_text(PP_SETTING_EVENTS), reason);
    pp_papi_descriptors_after(&hosts);
    if (!started)
        return NULL;
    choose_pair(&backend);
    backend.foreign_code = (uintptr_t)pp_papi.read;
    pp_clock_start();
    pp_session_add_metric("ns");
    struct pp_counters counters;
    if (pp_papi_events.advancing && start_sets(&counters) == PAPI_OK) {
        pp_backend_calibrate(&backend, &counters, pp_papi_events.advancing);
        stop_thread(&counters);
    }
    return &backend;
}

/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "clock.h"
#include "host.h"
#include "message.h"
#include "papi_library.h"
#include "perf.h"
#include "session.h"
#include "settings.h"

enum {
    MAX_EVENTS = PP_MAX_METRICS - 1,
    /* No core counts this many cycles or instructions in a nanosecond. */
    MAX_COUNTS_PER_NS = 64,
    READ_ALLOWANCE_NS = 1000000,
    DESCRIPTOR_FLOOR = 256,
};

/* PAPI wants one event set for each component. */
struct set {
    int component;
    unsigned count;
    unsigned metrics[MAX_EVENTS];
};

static struct set sets[MAX_EVENTS];
static unsigned set_count;
static unsigned event_count;
/* By metric. Codes would not do: PAPI hands out new ones in the child of a fork. */
static struct pp_excerpt event_names[MAX_EVENTS];
static unsigned advancing_metrics; /* a mask of those that no instruction leaves unchanged */

static const struct {
    const char *metric;
    const char *event;
} aliases[] = {{"cycles", "PAPI_TOT_CYC"}, {"instructions", "PAPI_TOT_INS"}};

static bool always_advances(const char *metric)
{
    static const char *const names[] = {
        "cycles",          "instructions", "PAPI_REF_CYC",      "perf::TASK-CLOCK",
        "perf::CPU-CLOCK", "perf::CYCLES", "perf::INSTRUCTIONS"};
    for (size_t i = 0; i < PP_COUNT(names); i++)
        if (pp_is_word(pp_span_of(metric), names[i]))
            return true;
    return false;
}

static const char *error_text(int status)
{
    /* PAPI has no texts until it has started. */
    const char *text = pp_papi.strerror(status);
    return text                    ? text
           : status == PAPI_ENOMEM ? "Insufficient memory"
           : status == PAPI_EINVAL ? "its version differs from the one that peakprof was built for"
           : status == PAPI_ESYS   ? "a system call failed"
                                   : "an internal error";
}

static int probe(uint32_t type, uint64_t config)
{
    int fd = pp_perf_open(&(struct perf_event_attr){.type = type, .config = config, .disabled = 1});
    if (fd >= 0)
        pp_file_close(fd);
    return PP_MIN(fd, 0);
}

/* PAPI says "does not exist" whatever the cause, so the kernel is asked as well. */
static void explain(struct pp_span event, int status, char reason[PP_REASON_SIZE])
{
    bool hardware = pp_has_prefix(event, "PAPI_");
    int refusal = pp_has_prefix(event, "sde:::") ? 0
                  : hardware ? probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)
                             : probe(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    const PAPI_component_info_t *cpu = pp_papi.get_component_info(0);
    if (refusal)
        pp_format(reason, PP_REASON_SIZE, "%s", pp_perf_refusal(refusal));
    else if (cpu && cpu->disabled && cpu->disabled != PAPI_EDELAY_INIT)
        pp_format(reason, PP_REASON_SIZE,
                  "PAPI's perf_event component is off, as on a processor "
                  "newer than this PAPI: %s",
                  cpu->disabled_reason);
    else
        pp_format(reason, PP_REASON_SIZE, "%s%s", error_text(status),
                  status == PAPI_ECNFLCT || status == PAPI_ECOUNT
                      ? "; too few counters, and peakprof never multiplexes"
                      : "");
}

/* While these are held, PAPI's descriptors get high numbers. A daemon that closes them and opens
 * its own files then gives us EBADF, and not its data. */
static size_t occupy_low_descriptors(int held[DESCRIPTOR_FLOOR])
{
    struct rlimit limit;
    size_t count = 0;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < (rlim_t)4 * DESCRIPTOR_FLOOR)
        return 0;
    for (int fd = open("/", O_PATH | O_CLOEXEC); fd >= 0; fd = fcntl(held[0], F_DUPFD_CLOEXEC, 0)) {
        held[count++] = fd;
        if (fd >= DESCRIPTOR_FLOOR - 1)
            break;
    }
    return count;
}

static void destroy_set(int *handle)
{
    long long ignored[MAX_EVENTS];
    if (*handle == PAPI_NULL)
        return;
    pp_papi.stop(*handle, ignored);
    pp_papi.cleanup_eventset(*handle);
    pp_papi.destroy_eventset(handle);
    *handle = PAPI_NULL;
}

static int start_set(const struct set *set, int *handle)
{
    *handle = PAPI_NULL;
    int status = pp_papi.create_eventset(handle);
    for (unsigned i = 0; i < set->count && status == PAPI_OK; i++) {
        int code = 0;
        status = pp_papi.event_name_to_code(event_names[set->metrics[i]].text, &code);
        if (status == PAPI_OK)
            status = pp_papi.add_event(*handle, code);
    }
    if (status == PAPI_OK)
        status = pp_papi.start(*handle);
    if (status != PAPI_OK)
        destroy_set(handle);
    return status;
}

static void stop_thread(struct pp_counters *counters)
{
    if (!counters->running)
        return;
    for (unsigned i = 0; i < set_count; i++)
        destroy_set(&counters->event_sets[i]);
    pp_papi.unregister_thread();
    counters->running = false;
}

static int start_sets(struct pp_counters *counters)
{
    *counters = (struct pp_counters){0};
    for (unsigned i = 0; i < set_count; i++)
        counters->event_sets[i] = PAPI_NULL;
    int status = pp_papi_enter_thread();
    counters->running = status == PAPI_OK;
    int held[DESCRIPTOR_FLOOR];
    size_t count = occupy_low_descriptors(held);
    for (unsigned i = 0; i < set_count && status == PAPI_OK; i++)
        status = start_set(&sets[i], &counters->event_sets[i]);
    while (count)
        close(held[--count]);
    if (status != PAPI_OK)
        stop_thread(counters);
    return status;
}

static void start_thread(struct pp_counters *counters)
{
    int status = start_sets(counters);
    if (status != PAPI_OK)
        pp_warn("PAPI cannot start on a thread (%s); its iterations are dropped and counted, and "
                "the other threads go on measuring %s.",
                error_text(status), pp_session.description.metrics[0]);
}

static PP_NOINLINE void recover(struct pp_counters *counters, int status)
{
    pp_host_lock();
    pp_warn("PAPI could not read its counters (%s); the iterations then open are dropped and "
            "counted, and %s is measured afresh.",
            error_text(status), pp_session.description.metrics[0]);
    /* Restarting each time would put set-up into every iteration. */
    static unsigned restarts;
    if (restarts++ < 1000) {
        stop_thread(counters);
        start_thread(counters);
    }
    pp_host_unlock();
}

static bool read_counters(struct pp_counters *counters, uint64_t *totals, enum pp_edge edge)
{
    /* The clock goes inside, since its read is the cheaper one. */
    if (edge == PP_CLOSING)
        totals[event_count] = pp_clock_ns();
    bool sound = counters->running;
    /* PAPI calls read(), which would act on a pending cancellation. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    for (unsigned i = 0; i < set_count && counters->running; i++) {
        long long counts[MAX_EVENTS];
        int status = pp_papi.read(counters->event_sets[i], counts);
        if (PP_UNLIKELY(status != PAPI_OK)) {
            recover(counters, status);
            sound = false;
            break;
        }
        for (unsigned k = 0; k < sets[i].count; k++) {
            unsigned metric = sets[i].metrics[k];
            sound &= (int64_t)((uint64_t)counts[k] - counters->last[metric]) >= 0;
            counters->last[metric] = (uint64_t)counts[k];
        }
    }
    pthread_setcancelstate(cancel_state, NULL);
    for (unsigned i = 0; i < event_count; i++)
        totals[i] = counters->last[i];
    if (edge == PP_OPENING)
        totals[event_count] = pp_clock_ns();
    return sound;
}

static bool is_plausible(const uint64_t *values)
{
    for (unsigned i = 0; i < event_count; i++)
        if (advancing_metrics >> i & 1 &&
            (values[i] == 0 ||
             values[i] / MAX_COUNTS_PER_NS > values[event_count] + READ_ALLOWANCE_NS))
            return false;
    return true;
}

static int add_event(const char *name)
{
    int code = 0;
    int status = pp_papi.event_name_to_code(name, &code);
    if (status != PAPI_OK)
        return status;
    int component = pp_papi.get_event_component(code);
    struct set *set = sets;
    while (set < sets + set_count && set->component != component)
        set++;
    struct set trial = *set;
    trial.component = component;
    event_names[event_count] = pp_excerpt(pp_span_of(name));
    trial.metrics[trial.count++] = event_count;
    int handle;
    status = start_set(&trial, &handle);
    if (status != PAPI_OK)
        return status;
    destroy_set(&handle);
    *set = trial;
    set_count += set == sets + set_count;
    return PAPI_OK;
}

/* These count only in the kernel, and would read 0 without a word. */
static bool needs_kernel_domain(const char *name)
{
    return (strcasestr(name, "CONTEXT-SWITCHES") || strcasestr(name, "MIGRATIONS") ||
            pp_is_word(pp_span_of(name), "perf::CS")) &&
           !strcasestr(name, ":k=1");
}

static bool choose_event(struct pp_span typed, char reason[PP_REASON_SIZE])
{
    struct pp_excerpt text = pp_excerpt(typed);
    const char *event = text.text;
    const char *metric = text.text;
    for (size_t i = 0; i < PP_COUNT(aliases); i++) {
        if (pp_is_word(typed, aliases[i].metric) || pp_is_word(typed, aliases[i].event)) {
            event = aliases[i].event;
            metric = aliases[i].metric;
        }
    }
    if (pp_is_word(typed, "ns") && event_count == 0)
        pp_warn("PEAKPROF_EVENTS: ns cannot be primary beside events, so the first event is; the "
                "slowest iteration is kept as well.");
    if (pp_session_find_metric(pp_span_of(metric)) >= 0 || pp_is_word(typed, "ns"))
        return true;
    if (event_count == MAX_EVENTS || needs_kernel_domain(event)) {
        pp_format(reason, PP_REASON_SIZE, "%s",
                  event_count == MAX_EVENTS ? "past the limit of 11 events"
                                            : "it happens in the kernel and would always read 0; "
                                              "each peak's cause counts it already");
        return false;
    }
    int status = add_event(event);
    if (status != PAPI_OK) {
        explain(pp_span_of(event), status, reason);
        return false;
    }
    advancing_metrics |= (unsigned)always_advances(metric) << event_count++;
    pp_session_add_metric(metric);
    return true;
}

static void choose_events(const char *list)
{
    static char refusals[MAX_EVENTS][PP_REASON_SIZE + sizeof(struct pp_excerpt)];
    size_t refused = 0;
    char reason[PP_REASON_SIZE];
    for (struct pp_span rest = pp_span_of(list); rest.length;) {
        struct pp_span name = pp_split(&rest, ",; \t\n");
        if (name.length && !choose_event(name, reason) && refused < MAX_EVENTS)
            pp_format(refusals[refused++], sizeof(refusals[0]), "%s (%s)", pp_excerpt(name).text,
                      reason);
    }
    for (size_t i = 0; i < refused; i++)
        pp_warn("PAPI cannot count %s; the primary metric is %s.", refusals[i],
                event_count ? pp_session.description.metrics[0] : "ns");
    if (refused && event_count)
        pp_fall_back();
}

static bool choose_default_events(char reason[PP_REASON_SIZE])
{
    if (!choose_event(pp_span_of("cycles"), reason))
        return false;
    if (!choose_event(pp_span_of("instructions"), reason))
        pp_warn("PAPI cannot count instructions (%s); the primary metric is cycles.", reason);
    return true;
}

struct loading {
    const char *events;
    char *reason;
    bool done;
};

static void load_papi(void *argument)
{
    struct loading *loading = argument;
    const char *complaint = pp_papi_load(loading->events && strcasestr(loading->events, "sde:::"));
    if (complaint) {
        pp_format(loading->reason, PP_REASON_SIZE, "PAPI did not load: %s", complaint);
        return;
    }
    int status = pp_papi_enter_thread();
    loading->done = status == PAPI_OK;
    if (!loading->done)
        pp_format(loading->reason, PP_REASON_SIZE, "PAPI did not start: %s", error_text(status));
}

static bool start_papi(const char *events, char reason[PP_REASON_SIZE])
{
    struct loading loading = {events, reason, false};
    pp_host_without_lock(load_papi, &loading);
    if (!loading.done)
        return false;
    if (!events)
        return choose_default_events(reason);
    choose_events(events);
    pp_format(reason, PP_REASON_SIZE, "none of them is available");
    return event_count > 0;
}

const struct pp_backend *pp_papi_backend(bool insist, char reason[PP_REASON_SIZE])
{
    static const struct pp_backend backend = {
        .name = "papi",
        .runs_natively = true,
        .start_thread = start_thread,
        .stop_thread = stop_thread,
        .read = read_counters,
        .is_plausible = is_plausible,
    };
    int refusal = insist ? 0 : probe(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    if (refusal) {
        pp_format(reason, PP_REASON_SIZE, "%s", pp_perf_refusal(refusal));
        return NULL;
    }
    if (!start_papi(pp_setting_text("PEAKPROF_EVENTS"), reason))
        return NULL;
    pp_clock_start();
    pp_session_add_metric("ns");
    struct pp_counters counters;
    if (advancing_metrics && start_sets(&counters) == PAPI_OK) {
        pp_backend_calibrate(&backend, &counters, advancing_metrics);
        stop_thread(&counters);
    }
    return &backend;
}

/* SPDX-License-Identifier: MIT */
/* The API: each call goes to the library's own recorder, or to our Valgrind tool's. */
#include <errno.h>
#include <string.h>

#include "lib/threads/callback.h"
#include "lib/threads/measure_jobs.h"
#include "recorder/finish.h"
#include "startup.h"
#include "vg_backend.h"

/* A handle is a place in this array, so that checking one takes a single comparison. The odd
 * places are for PEAKPROF_BACKEND=off, which the header tests for. */
struct peakprof_region {
    char unused;
};
static _Alignas(2) peakprof_region handles[PP_NO_REGION + 1][2];

static PP_THREAD_LOCAL bool in_tool_callback;

PP_INLINE size_t index_of(const peakprof_region *region)
{
    return ((uintptr_t)region - (uintptr_t)handles) / sizeof(handles[0]);
}

static void report(enum pp_incident incident)
{
    if (pp_library_mode() == PP_MODE_TOOL)
        PP_VG_REQUEST(PP_REQUEST_INCIDENT, incident, 0, 0);
    else
        pp_incident(incident, NULL);
}

static bool is_handle(const peakprof_region *region)
{
    if (index_of(region) > PP_NO_REGION)
        report(PP_NULL_ARGUMENT);
    return index_of(region) <= PP_NO_REGION;
}

/* For a call that concerns the calling thread. Under our tool, makes the request; natively,
 * returns the entered thread. */
static struct pp_thread *dispatch(enum pp_request request, uintptr_t a, uintptr_t b, uintptr_t c)
{
    enum pp_mode mode = pp_library_mode();
    if (mode == PP_MODE_TOOL && in_tool_callback)
        report(PP_REENTERED);
    else if (mode == PP_MODE_TOOL)
        PP_VG_REQUEST(request, a, b, c);
    return mode == PP_MODE_NATIVE ? pp_thread_enter() : NULL;
}

static PP_NOINLINE peakprof_region *begin_fully(peakprof_region *region, struct pp_call call,
                                                uintptr_t place)
{
    int saved = errno;
    struct pp_thread *thread =
        is_handle(region) ? dispatch(PP_REQUEST_BEGIN, index_of(region), place, 0) : NULL;
    if (thread) {
        pp_measure_begin(thread, (uint32_t)index_of(region), call, place);
        pp_thread_leave(thread);
    }
    errno = saved;
    return region;
}

static void tell_of_peak(const struct pp_ending *ending)
{
    if (!ending->new_maximum)
        return;
    in_tool_callback = true;
    pp_callback_run(ending->region, ending->thread, ending->cost, ending->iteration);
    in_tool_callback = false;
}

static PP_NOINLINE uint64_t end_fully(peakprof_region *region, struct pp_call call, uintptr_t place)
{
    int saved = errno;
    struct pp_ending ending = {.size = sizeof(ending)};
    struct pp_thread *thread =
        is_handle(region) ? dispatch(PP_REQUEST_END, index_of(region), (uintptr_t)&ending, place)
                          : NULL;
    if (thread) {
        ending.cost = pp_measure_end(thread, (uint32_t)index_of(region), call, place);
        pp_thread_leave(thread);
    }
    tell_of_peak(&ending);
    errno = saved;
    return ending.cost;
}

/* `scope` is the address of its variable, or NULL. */
PP_INLINE uintptr_t place_of(const void *scope, uintptr_t sp)
{
    return scope ? (uintptr_t)scope | PP_SCOPE : sp;
}

static PP_NOINLINE uint64_t end_unusually(struct pp_thread *thread, peakprof_region *region,
                                          struct pp_call call, uintptr_t place, uint64_t ns)
{
    const struct pp_iteration *top = thread->recorder.top;
    uint64_t cost = ns - top->start[0];
    if (!top->parts || top->region != index_of(region) || pp_causes_pending(&thread->causes) ||
        !pp_iteration_ends_at(top, place) || !pp_recorder_end_with_parts(&thread->recorder, cost))
        cost = is_handle(region)
                   ? pp_measure_end_at(thread, (uint32_t)index_of(region), call, place, &ns)
                   : 0;
    pp_thread_leave(thread);
    return cost;
}

/* Still quick for one that is nested, or ends in another function than it began. */
static PP_NOINLINE uint64_t end_after_reading(struct pp_thread *thread, peakprof_region *region,
                                              struct pp_call call, const void *scope, uint64_t ns)
{
    const struct pp_iteration *top = thread->recorder.top;
    uint64_t cost = ns - top->start[0];
    uintptr_t place = place_of(scope, call.sp);
    if (PP_UNLIKELY(top->region != index_of(region) ||
                    !pp_measure_close_quickly(thread, &cost, 1, place)))
        return end_unusually(thread, region, call, place, ns);
    pp_thread_leave(thread);
    return cost;
}

PP_INLINE bool is_off(void)
{
    return PP_LOAD(pp_mode) == PP_MODE_OFF;
}

PP_INLINE bool enter_for(struct pp_thread *thread, const peakprof_region *region)
{
    return thread && index_of(region) < PP_NO_REGION && pp_thread_try_enter(thread);
}

static PP_NOINLINE peakprof_region *begin_after_reading(struct pp_thread *thread,
                                                        peakprof_region *region)
{
    struct pp_iteration *iteration = thread->recorder.top;
    if (pp_iteration_note_time(iteration, iteration->began))
        iteration->start[0] = pp_clock_quick_ns();
    pp_thread_leave(thread);
    return region;
}

/* Inlined, so that PP_THIS_CALL is the user's call. Each call that it makes gives `region` back, so
 * it saves no registers. */
PP_INLINE peakprof_region *begin(peakprof_region *region, const void *scope)
{
    struct pp_thread *thread = pp_quick_thread;
    if (PP_LIKELY(enter_for(thread, region))) {
        struct pp_row *row = pp_measure_quick_row(thread, (uint32_t)index_of(region));
        if (PP_LIKELY(row)) {
            struct pp_iteration *iteration = pp_measure_open_in(thread, (uint32_t)index_of(region),
                                                                row, place_of(scope, PP_THIS_SP()));
            uint64_t ns = iteration->began = iteration->start[0] = pp_clock_quick_ns();
            if (PP_UNLIKELY(!pp_row_note_begin_quickly(row, iteration->number, ns)))
                return begin_after_reading(thread, region);
            pp_thread_leave(thread);
            return region;
        }
        pp_thread_leave(thread);
    }
    if (enter_for(pp_counting_thread, region))
        return handles[pp_backend->begin(pp_counting_thread, (uint32_t)index_of(region),
                                         PP_THIS_CALL(), place_of(scope, PP_THIS_SP()))];
    return is_off() ? region : begin_fully(region, PP_THIS_CALL(), place_of(scope, PP_THIS_SP()));
}

PP_INLINE uint64_t end(peakprof_region *region, const void *scope)
{
    struct pp_thread *thread = pp_quick_thread;
    if (PP_UNLIKELY(!thread || !pp_thread_try_enter(thread))) {
        if (enter_for(pp_counting_thread, region))
            return pp_backend->end(pp_counting_thread, (uint32_t)index_of(region), PP_THIS_CALL(),
                                   place_of(scope, PP_THIS_SP()));
        return is_off() ? 0 : end_fully(region, PP_THIS_CALL(), place_of(scope, PP_THIS_SP()));
    }
    uint64_t ns = pp_clock_quick_ns();
    const struct pp_iteration *iteration = thread->recorder.top;
    uint64_t cost = ns - iteration->start[0];
    if (PP_UNLIKELY(iteration->region != index_of(region)) ||
        PP_UNLIKELY(iteration->place != place_of(scope, PP_THIS_SP())) ||
        PP_UNLIKELY(pp_causes_pending(&thread->causes)) ||
        PP_UNLIKELY(!pp_recorder_end_quickly(&thread->recorder, &cost, 1, false)))
        return end_after_reading(thread, region, PP_THIS_CALL(), scope, ns);
    pp_thread_leave(thread);
    return cost;
}

static peakprof_region *get(const char *name)
{
    size_t index = pp_library_mode() == PP_MODE_TOOL ? PP_VG_REQUEST(PP_REQUEST_REGION, name, 0, 0)
                                                     : pp_region_index(name);
    return &handles[index][is_off()];
}

static PP_NOINLINE peakprof_region *get_for(peakprof_region **site, const char *name)
{
    peakprof_region *region = get(name);
    if (site)
        PP_PUBLISH(*site, region);
    return region;
}

PP_INLINE peakprof_region *get_at(peakprof_region **site, const char *name)
{
    peakprof_region *region = PP_LIKELY(site) ? PP_ACQUIRE(*site) : NULL;
    return PP_LIKELY(region) ? region : get_for(site, name);
}

PP_ENTRY peakprof_region *peakprof_region_get(const char *name)
{
    return get(name);
}

PP_ENTRY void peakprof_region_begin(peakprof_region *region)
{
    begin(region, NULL);
}

PP_ENTRY uint64_t peakprof_region_end(peakprof_region *region)
{
    return end(region, NULL);
}

PP_ENTRY peakprof_region *peakprof_begin_named(peakprof_region **site, const char *name)
{
    return begin(get_at(site, name), NULL);
}

PP_ENTRY uint64_t peakprof_end_named(peakprof_region **site, const char *name)
{
    return end(get_at(site, name), NULL);
}

PP_ENTRY peakprof_region *peakprof_begin_scope(peakprof_region **site, const char *name,
                                               peakprof_region **scope)
{
    return begin(get_at(site, name), scope);
}

PP_ENTRY void peakprof_end_scope(peakprof_region **region)
{
    end(*region, region);
}

PP_ENTRY void peakprof_region_cancel(peakprof_region *region)
{
    struct pp_thread *thread =
        is_handle(region) ? dispatch(PP_REQUEST_CANCEL, index_of(region), 0, 0) : NULL;
    if (thread) {
        if (pp_recorder_match_at(&thread->recorder, (uint32_t)index_of(region), 0, false))
            pp_recorder_cancel(&thread->recorder, (uint32_t)index_of(region));
        pp_thread_leave(thread);
    }
}

static PP_NOINLINE peakprof_job begin_job_fully(peakprof_region *region, struct pp_call call)
{
    int saved = errno;
    peakprof_job job = 0;
    struct pp_thread *thread =
        is_handle(region) ? dispatch(PP_REQUEST_JOB_BEGIN, (uintptr_t)&job, index_of(region), 0)
                          : NULL;
    if (thread) {
        job = pp_measure_job_begin(thread, (uint32_t)index_of(region), call);
        pp_thread_leave(thread);
    }
    errno = saved;
    return job;
}

PP_ENTRY peakprof_job peakprof_job_begin(peakprof_region *region)
{
    struct pp_thread *thread = pp_quick_thread;
    if (PP_LIKELY(enter_for(thread, region))) {
        peakprof_job job = pp_measure_job_begin_quickly(thread, (uint32_t)index_of(region));
        pp_thread_leave(thread);
        if (PP_LIKELY(job))
            return job;
    }
    return is_off() ? 0 : begin_job_fully(region, PP_THIS_CALL());
}

static uint64_t arrival(void)
{
    return PP_ACQUIRE(pp_mode) == PP_MODE_NATIVE ? pp_job_arrival() : 0;
}

static void on_job(enum pp_request request, peakprof_job job, struct pp_call call)
{
    int saved = errno;
    uint64_t arrived = arrival();
    struct pp_thread *thread = job ? dispatch(request, (uintptr_t)&job, 0, 0) : NULL;
    if (thread) {
        if (request == PP_REQUEST_JOB_ENTER)
            pp_measure_job_enter(thread, job, arrived);
        else if (request == PP_REQUEST_JOB_LEAVE)
            pp_measure_job_leave(thread, job, call);
        else
            pp_job_cancel(&thread->recorder, job);
        pp_thread_leave(thread);
    }
    errno = saved;
}

PP_ENTRY void peakprof_job_enter(peakprof_job job)
{
    on_job(PP_REQUEST_JOB_ENTER, job, PP_THIS_CALL());
}

PP_ENTRY void peakprof_job_leave(peakprof_job job)
{
    on_job(PP_REQUEST_JOB_LEAVE, job, PP_THIS_CALL());
}

PP_ENTRY void peakprof_job_cancel(peakprof_job job)
{
    on_job(PP_REQUEST_JOB_CANCEL, job, PP_THIS_CALL());
}

static PP_NOINLINE uint64_t end_job_fully(peakprof_job job, struct pp_call call)
{
    int saved = errno;
    struct pp_ending ending = {.size = sizeof(ending)};
    uint64_t arrived = arrival();
    struct pp_thread *thread = dispatch(PP_REQUEST_JOB_END, (uintptr_t)&job, (uintptr_t)&ending, 0);
    if (thread) {
        uint64_t totals[PP_MAX_METRICS];
        pp_measure_read(thread, totals, PP_CLOSING);
        ending.cost = pp_measure_job_end(thread, job, call, totals, arrived);
        pp_thread_leave(thread);
    }
    tell_of_peak(&ending);
    errno = saved;
    return ending.cost;
}

static PP_NOINLINE uint64_t end_job_after_reading(struct pp_thread *thread, peakprof_job job,
                                                  struct pp_call call, uint64_t ns)
{
    int saved = errno;
    uint64_t totals[PP_MAX_METRICS] = {ns};
    uint64_t cost = job ? pp_measure_job_end(thread, job, call, totals, 0) : 0;
    pp_thread_leave(thread);
    errno = saved;
    return cost;
}

PP_ENTRY uint64_t peakprof_job_end(peakprof_job job)
{
    struct pp_thread *thread = pp_quick_thread;
    if (PP_UNLIKELY(!thread || !pp_thread_try_enter(thread)))
        return job ? end_job_fully(job, PP_THIS_CALL()) : 0;
    uint64_t ns = pp_clock_quick_ns();
    uint64_t cost = ns - thread->recorder.top->start[0];
    if (PP_UNLIKELY(pp_causes_pending(&thread->causes) ||
                    !pp_job_end_quickly(&thread->recorder, job, cost)))
        return end_job_after_reading(thread, job, PP_THIS_CALL(), ns);
    pp_thread_leave(thread);
    return cost;
}

static void on_thread(enum pp_request request, void (*action)(struct pp_thread *))
{
    int saved = errno;
    struct pp_thread *thread = dispatch(request, 0, 0, 0);
    if (thread) {
        action(thread);
        pp_thread_leave(thread);
    }
    errno = saved;
}

PP_ENTRY void peakprof_pause(void)
{
    on_thread(PP_REQUEST_PAUSE, pp_measure_pause);
}

PP_ENTRY void peakprof_resume(void)
{
    on_thread(PP_REQUEST_RESUME, pp_measure_resume);
}

static void tag(const char *key, enum pp_tag_type type, const void *value)
{
    struct pp_thread *thread = dispatch(PP_REQUEST_TAG, (uintptr_t)key, type, (uintptr_t)value);
    if (thread) {
        pp_recorder_tag(&thread->recorder, key, type, value);
        pp_thread_leave(thread);
    }
}

PP_ENTRY void peakprof_tag_int(const char *key, int64_t value)
{
    tag(key, PP_TAG_INT, &value);
}

PP_ENTRY void peakprof_tag_double(const char *key, double value)
{
    tag(key, PP_TAG_DOUBLE, &value);
}

PP_ENTRY void peakprof_tag_string(const char *key, const char *value)
{
    tag(key, PP_TAG_STRING, value);
}

PP_ENTRY void peakprof_thread_register(const char *name)
{
    int saved = errno;
    struct pp_thread *thread = dispatch(PP_REQUEST_REGISTER, (uintptr_t)name, 0, 0);
    if (thread) {
        pp_measure_register(thread, name);
        pp_thread_leave(thread);
    }
    errno = saved;
}

PP_ENTRY void peakprof_thread_unregister(void)
{
    if (pp_library_mode() == PP_MODE_NATIVE)
        pp_thread_end();
    else
        dispatch(PP_REQUEST_UNREGISTER, 0, 0, 0);
}

PP_ENTRY int peakprof_region_set_budget(peakprof_region *region, const char *metric, uint64_t limit)
{
    if (!is_handle(region) || index_of(region) == PP_NO_REGION)
        return -EINVAL;
    if (pp_library_mode() == PP_MODE_TOOL)
        return (int)PP_VG_REQUEST(PP_REQUEST_BUDGET, index_of(region), metric, &limit);
    return pp_region_set_budget(pp_region_at(index_of(region)), metric, limit);
}

PP_ENTRY int peakprof_region_get_stats(peakprof_region *region, peakprof_stats *stats)
{
    if (!is_handle(stats ? region : NULL) || !stats || stats->size < sizeof(stats->size))
        return -EINVAL;
    struct pp_stats found = {.size = sizeof(found)};
    if (pp_library_mode() == PP_MODE_TOOL)
        PP_VG_REQUEST(PP_REQUEST_STATS, index_of(region), &found, 0);
    else if (pp_region_at(index_of(region)))
        pp_rows_summarise(pp_region_at(index_of(region)), &found);
    peakprof_stats result = {
        .size = stats->size,
        .count = found.figures.count,
        .min = pp_figures_min(&found.figures),
        .max = found.figures.max,
        .sum = found.figures.sum,
        .mean = pp_figures_mean(&found.figures),
        .stddev = pp_figures_deviation(&found.figures),
        .p50 = found.percentiles[0],
        .p90 = found.percentiles[1],
        .p99 = found.percentiles[2],
        .p999 = found.percentiles[3],
        .over_budget = found.over_budget,
    };
    memcpy(stats, &result, PP_MIN(stats->size, sizeof(result)));
    return 0;
}

PP_ENTRY void peakprof_on_peak(peakprof_peak_callback callback, void *context)
{
    if (PP_ACQUIRE(pp_mode) == PP_MODE_NATIVE)
        pp_library_mode(); /* it notices a fork, whose lock may be taken */
    pp_callback_set(callback, context);
}

PP_ENTRY const char *peakprof_backend_name(void)
{
    enum pp_mode mode = pp_library_mode();
    return mode == PP_MODE_NATIVE ? pp_backend->name : mode == PP_MODE_TOOL ? "valgrind" : "off";
}

PP_ENTRY const char *peakprof_metric_name(void)
{
    return pp_library_mode() == PP_MODE_OFF ? "none" : pp_session_primary_metric();
}

PP_ENTRY int peakprof_dump(const char *path)
{
    if (!path) {
        report(PP_NULL_ARGUMENT);
        return -EINVAL;
    }
    enum pp_mode mode = pp_library_mode();
    if (mode == PP_MODE_TOOL)
        return (int)PP_VG_REQUEST(PP_REQUEST_DUMP, path, 0, 0);
    return mode == PP_MODE_NATIVE ? pp_session_dump(path) : 0;
}

PP_ENTRY void peakprof_reset(void)
{
    if (pp_library_mode() == PP_MODE_TOOL)
        PP_VG_REQUEST(PP_REQUEST_RESET, 0, 0, 0);
    else
        pp_session_reset();
}

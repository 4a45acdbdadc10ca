/* SPDX-License-Identifier: MIT */
#include "measure.h"

#include <string.h>

#include "settings/settings.h"

static uint32_t metric_count(void)
{
    return pp_session.description.metric_count;
}

void pp_measure_note_fault(struct pp_thread *thread)
{
    for (struct pp_iteration *open = thread->recorder.top; open > thread->recorder.open; open--)
        pp_thread_extras(thread, open)->faulty = true;
}

/* While paused, the counters stand still at `paused_at`. */
static void read_totals(struct pp_thread *thread, uint64_t *totals, enum pp_edge edge)
{
    if (thread->pauses)
        memcpy(totals, thread->paused_at, sizeof(thread->paused_at));
    else if (PP_UNLIKELY(!pp_backend->read(&thread->counters, totals, edge)))
        pp_measure_note_fault(thread);
}

static void gather_evidence(struct pp_thread *thread)
{
    struct pp_recorder *recorder = &thread->recorder;
    struct pp_evidence evidence;
    if (!pp_causes_take(&thread->causes, &evidence) || thread->pauses)
        return;
    for (struct pp_iteration *open = recorder->top; open > recorder->open; open--)
        pp_evidence_add(&pp_thread_extras(thread, open)->evidence, &evidence);
}

void pp_measure_pause(struct pp_thread *thread)
{
    if (!thread->pauses)
        read_totals(thread, thread->paused_at, PP_CLOSING);
    gather_evidence(thread);
    thread->read_last_by = NULL;
    thread->pauses++;
    pp_thread_update_quickness(thread);
}

void pp_measure_resume(struct pp_thread *thread)
{
    if (thread->pauses == 0) {
        pp_incident(PP_RESUME_WITHOUT_PAUSE, NULL);
        return;
    }
    gather_evidence(thread);
    if (--thread->pauses)
        return;
    pp_thread_update_quickness(thread);
    struct pp_recorder *recorder = &thread->recorder;
    uint64_t now[PP_MAX_METRICS];
    read_totals(thread, now, PP_OPENING);
    for (struct pp_iteration *open = recorder->top; open > recorder->open; open--)
        for (uint32_t i = 0; i < metric_count(); i++)
            open->start[i] += now[i] - thread->paused_at[i];
}

/* Keeps slow work of ours out of the iterations around it; returns whether to resume after. */
static bool pause_if_nested(struct pp_thread *thread)
{
    bool nested = pp_recorder_depth(&thread->recorder) > 0;
    if (nested)
        pp_measure_pause(thread);
    return nested;
}

void pp_measure_register(struct pp_thread *thread, const char *name)
{
    bool paused = pause_if_nested(thread);
    if (name)
        pp_recorder_rename(&thread->recorder, name);
    for (uint32_t region = 0; region < pp_region_count(); region++)
        pp_recorder_row(&thread->recorder, region);
    if (paused)
        pp_measure_resume(thread);
}

void pp_measure_begin(struct pp_thread *thread, uint32_t region, struct pp_call call)
{
    static uint64_t order;
    struct pp_recorder *recorder = &thread->recorder;
    bool paused =
        (!recorder->rows[region] || pp_session.split_by_caller) && pause_if_nested(thread);
    struct pp_row *row = pp_recorder_prepare(recorder, region);
    uint32_t caller = row && pp_session.split_by_caller ? pp_call_path_id(&thread->paths, call) : 0;
    if (paused)
        pp_measure_resume(thread);
    if (!row)
        return;
    gather_evidence(thread);
    struct pp_iteration *iteration = pp_recorder_open(recorder, region, row);
    iteration->caller = caller;
    if (pp_session.ns_metric < 0)
        iteration->began = __atomic_fetch_add(&order, 1, __ATOMIC_RELAXED);
    thread->read_last_by = thread->pauses ? NULL : iteration;
    read_totals(thread, iteration->start, PP_OPENING);
    if (pp_session.ns_metric >= 0)
        pp_recorder_note_time(iteration, thread->pauses ? pp_clock_ns()
                                                        : iteration->start[pp_session.ns_metric]);
}

static bool compute_values(const struct pp_thread *thread, const struct pp_iteration *iteration,
                           const uint64_t *totals, uint64_t *values)
{
    const struct pp_extras *extras = iteration->tree;
    bool sound = pp_measure_subtract(values, totals, iteration->start, metric_count()) &&
                 !(extras && extras->faulty);
    /* An iteration that lies within a pause has every right to be zero. */
    if (pp_backend->is_plausible && !(thread->pauses && values[0] == 0))
        sound &= pp_backend->is_plausible(values);
    pp_measure_discount_reads(values, metric_count());
    return sound;
}

static void keep_whole(struct pp_thread *thread, const uint64_t *values, struct pp_call call,
                       bool owns_dump)
{
    static const struct pp_extras no_extras;
    const struct pp_iteration *iteration = thread->recorder.top;
    const struct pp_extras *extras = iteration->tree ? iteration->tree : &no_extras;
    struct pp_detail detail = pp_recorder_detail(&thread->recorder, values);
    detail.stack = pp_call_path_id(&thread->paths, call);
    if (thread->causes.source != PP_CAUSES_NONE)
        detail.evidence = &extras->evidence;
    if (extras->samples) {
        detail.nodes = extras->samples->nodes;
        detail.node_count = extras->samples->count;
        detail.sampled = true;
    }
    if (owns_dump) {
        detail.dump = thread->counters.dump;
        thread->counters.dump = 0;
    }
    uint32_t unwanted = pp_peaks_offer(iteration->row, &detail);
    if (unwanted) {
        pp_host_lock();
        pp_backend->remove_dump(unwanted);
        pp_host_unlock();
    }
}

static void count_extras(struct pp_iteration *iteration, struct pp_call call)
{
    const struct pp_extras *extras = iteration->tree;
    struct pp_row *row = iteration->row;
    if (extras->samples)
        pp_sample_tree_finish(extras->samples, call.sp);
    if (iteration->number < pp_settings.warmup)
        return;
    row->record->off_cpu_ns += extras->evidence.preempted_ns + extras->evidence.blocked_ns;
    row->record->page_faults += extras->evidence.page_faults;
    if (extras->samples)
        pp_sample_tree_accumulate(extras->samples, row->samples);
}

uint64_t pp_measure_end_at(struct pp_thread *thread, uint32_t region, struct pp_call call,
                           const uint64_t *totals)
{
    struct pp_recorder *recorder = &thread->recorder;
    const struct pp_iteration *read_before_by = thread->read_last_by;
    thread->read_last_by = NULL;
    gather_evidence(thread);
    struct pp_iteration *iteration = pp_recorder_match(recorder, region);
    if (!iteration)
        return 0;
    uint64_t values[PP_MAX_METRICS] = {0};
    if (!compute_values(thread, iteration, totals, values)) {
        pp_incident(PP_COUNTER_FAULT, iteration->row->region);
        pp_recorder_close(recorder);
        return 0;
    }
    bool wanted = pp_recorder_wants(recorder, values);
    bool pausing = wanted && pp_recorder_depth(recorder) > 1;
    if (pausing && thread->pauses++ == 0)
        memcpy(thread->paused_at, totals, metric_count() * sizeof(*totals));
    if (iteration->tree)
        count_extras(iteration, call);
    /* The peak goes first, so that a maximum is never seen without it. */
    if (wanted)
        keep_whole(thread, values, call, read_before_by == iteration);
    bool new_maximum = pp_recorder_count(recorder, values);
    const char *name = iteration->row->region->name;
    uint64_t number = iteration->number;
    pp_recorder_close(recorder);
    if (new_maximum)
        pp_callback_run(name, recorder->name, values[0], number);
    if (pausing && pp_this_thread)
        pp_measure_resume(thread);
    else if (pausing) /* in a child that the callback forked */
        thread->pauses--;
    return values[0];
}

uint64_t pp_measure_end(struct pp_thread *thread, uint32_t region, struct pp_call call)
{
    uint64_t totals[PP_MAX_METRICS];
    read_totals(thread, totals, PP_CLOSING);
    return pp_measure_end_at(thread, region, call, totals);
}

/* SPDX-License-Identifier: MIT */
#include "measure.h"

#include <string.h>

#include "callback.h"
#include "extras.h"
#include "unsampled.h"

void pp_measure_spoil(struct pp_thread *thread, uint32_t metrics)
{
    PP_FOR_EACH_OPEN (open, &thread->recorder)
        pp_thread_extras(thread, open)->spoiled |= metrics;
}

/* While paused, the counters stand still at `paused_at`. */
void pp_measure_read(struct pp_thread *thread, uint64_t *totals, enum pp_edge edge)
{
    if (thread->pauses)
        memcpy(totals, thread->paused_at, sizeof(thread->paused_at));
    else
        pp_measure_note_faults(thread, pp_backend->read(&thread->counters, totals, edge));
}

void pp_measure_gather_evidence(struct pp_thread *thread)
{
    const struct pp_row *row = thread->recorder.top->row;
    if (thread->sampler)
        pp_sampler_check(thread->sampler, row && !thread->pauses ? row->region : NULL);
    pp_extras_gather(thread);
}

static void pause_counting(struct pp_thread *thread)
{
    if (!thread->pauses)
        pp_measure_read(thread, thread->paused_at, PP_CLOSING);
    pp_measure_gather_evidence(thread);
    thread->read_last_by = NULL;
    thread->pauses++;
    pp_thread_update_quickness(thread);
}

void pp_measure_resume_counting(struct pp_thread *thread)
{
    pp_measure_gather_evidence(thread);
    if (--thread->pauses)
        return;
    pp_thread_update_quickness(thread);
    uint64_t now[PP_MAX_METRICS];
    pp_measure_read(thread, now, PP_OPENING);
    PP_FOR_EACH_OPEN (open, &thread->recorder)
        for (uint32_t i = 0; i < pp_session.metric_count; i++)
            open->start[i] += now[i] - thread->paused_at[i];
}

void pp_measure_pause(struct pp_thread *thread)
{
    pause_counting(thread);
    thread->program_pauses++;
}

void pp_measure_resume(struct pp_thread *thread)
{
    if (thread->program_pauses == 0) {
        pp_incident(PP_RESUME_WITHOUT_PAUSE, NULL);
        return;
    }
    thread->program_pauses--;
    pp_measure_resume_counting(thread);
}

bool pp_measure_pause_if_nested(struct pp_thread *thread)
{
    bool nested = pp_recorder_is_inside(&thread->recorder);
    if (nested)
        pause_counting(thread);
    return nested;
}

void pp_measure_register(struct pp_thread *thread, const char *name)
{
    bool paused = pp_measure_pause_if_nested(thread);
    if (name)
        pp_recorder_rename(&thread->recorder, name);
    if (name && thread->record)
        PP_COPY(thread->record->name, name);
    for (uint32_t region = 0; region < pp_region_count(); region++)
        pp_recorder_row(&thread->recorder, region);
    if (paused)
        pp_measure_resume_counting(thread);
}

uint64_t pp_measure_next_in_order(void)
{
    static uint64_t order;
    return __atomic_fetch_add(&order, 1, __ATOMIC_RELAXED);
}

void pp_measure_begin(struct pp_thread *thread, uint32_t region, struct pp_call call,
                      uintptr_t place)
{
    struct pp_recorder *recorder = &thread->recorder;
    bool paused = (!recorder->rows[region] || pp_session.split_by_caller) &&
                  pp_measure_pause_if_nested(thread);
    struct pp_row *row = pp_recorder_prepare(recorder, region);
    uint32_t caller = row && pp_session.split_by_caller ? pp_call_path_id(&thread->paths, call) : 0;
    if (paused)
        pp_measure_resume_counting(thread);
    if (!row)
        return;
    pp_measure_gather_evidence(thread);
    pp_extras_explain_interval(thread, row, row->record->head.begun);
    struct pp_iteration *iteration = pp_recorder_begin(recorder, region, row);
    iteration->caller = caller;
    iteration->place = place;
    if (pp_session.ns_metric < 0)
        iteration->began = pp_measure_next_in_order();
    thread->read_last_by = thread->pauses ? NULL : iteration;
    pp_measure_read(thread, iteration->start, PP_OPENING);
    if (pp_session.ns_metric >= 0 &&
        pp_iteration_note_time(iteration, thread->pauses ? pp_clock_ns()
                                                         : iteration->start[pp_session.ns_metric]))
        pp_measure_read(thread, iteration->start, PP_OPENING);
}

static void compute_values(const struct pp_thread *thread, const struct pp_iteration *iteration,
                           const uint64_t *totals, uint64_t *values)
{
    const struct pp_extras *extras = iteration->attachment;
    uint32_t spoiled =
        pp_measure_subtract(values, totals, iteration->start, pp_session.metric_count) |
        (extras ? extras->spoiled : 0);
    /* An iteration that lies within a pause has every right to be zero. */
    if (pp_backend->implausible && !(thread->pauses && values[0] == 0))
        spoiled |= pp_backend->implausible(values);
    /* What reset the clock, as a suspend may, has hardly spared the counters. */
    if (pp_session.ns_metric >= 0 && values[pp_session.ns_metric] > PP_LONGEST_NS)
        spoiled = (1U << pp_session.metric_count) - 1;
    pp_measure_discount_reads(values, pp_session.metric_count);
    for (uint32_t i = 0; spoiled >> i; i++)
        if (spoiled >> i & 1)
            values[i] = PP_NO_VALUE;
}

void pp_measure_stop(struct pp_thread *thread, struct pp_iteration *iteration, struct pp_call call,
                     const uint64_t *totals, uint64_t *values)
{
    compute_values(thread, iteration, totals, values);
    struct pp_extras *extras = iteration->attachment;
    if (extras && pp_session.ns_metric >= 0)
        pp_evidence_limit(&extras->evidence, values[pp_session.ns_metric]);
    if (extras && extras->samples)
        pp_sample_tree_finish(extras->samples, call.sp);
    if (thread->sampler)
        pp_unsampled_finish(thread, iteration, values[0], call);
}

uint64_t pp_measure_record(struct pp_thread *thread, const uint64_t *values)
{
    struct pp_recorder *recorder = &thread->recorder;
    const char *name = recorder->top->row->region->name;
    uint64_t number = recorder->top->number;
    thread->ending.paused = false;
    bool new_maximum = pp_recorder_end(recorder, values, false);
    if (new_maximum)
        pp_callback_run(name, recorder->name, values[0], number);
    if (thread->ending.paused && pp_this_thread)
        pp_measure_resume_counting(thread);
    else if (thread->ending.paused) /* in a child that the callback forked */
        thread->pauses--;
    return values[0] == PP_NO_VALUE ? 0 : values[0];
}

uint64_t pp_measure_end_at(struct pp_thread *thread, uint32_t region, struct pp_call call,
                           uintptr_t place, const uint64_t *totals)
{
    struct pp_recorder *recorder = &thread->recorder;
    const struct pp_iteration *read_before_by = thread->read_last_by;
    thread->read_last_by = NULL;
    pp_measure_gather_evidence(thread);
    struct pp_iteration *iteration = pp_recorder_match_at(recorder, region, place, false);
    if (!iteration)
        return 0;
    uint64_t values[PP_MAX_METRICS];
    values[0] = 0;
    pp_measure_stop(thread, iteration, call, totals, values);
    thread->ending.call = call;
    thread->ending.totals = totals;
    thread->ending.owns_file = read_before_by == iteration;
    return pp_measure_record(thread, values);
}

uint64_t pp_measure_end(struct pp_thread *thread, uint32_t region, struct pp_call call,
                        uintptr_t place)
{
    uint64_t totals[PP_MAX_METRICS];
    pp_measure_read(thread, totals, PP_CLOSING);
    return pp_measure_end_at(thread, region, call, place, totals);
}

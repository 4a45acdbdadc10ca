/* SPDX-License-Identifier: MIT */
#include "extras.h"

#include <string.h>

struct pp_extras *pp_thread_extras(struct pp_thread *thread, struct pp_iteration *iteration)
{
    if (!iteration->attachment) {
        struct pp_extras *extras = thread->free_extras;
        thread->free_extras = extras->next_free;
        *extras = (struct pp_extras){0};
        iteration->attachment = extras;
    }
    return iteration->attachment;
}

void pp_extras_gather(struct pp_thread *thread)
{
    struct pp_evidence evidence;
    uint32_t ticks = thread->sampler ? pp_sampler_take_ticks(thread->sampler) : 0;
    bool happened = pp_causes_take(&thread->causes, &evidence);
    if (thread->pauses || !(happened || ticks))
        return;
    PP_FOR_EACH_OPEN (open, &thread->recorder) {
        struct pp_extras *extras = pp_thread_extras(thread, open);
        extras->ticks += ticks;
        if (happened)
            pp_evidence_add(&extras->evidence, &evidence);
    }
}

void pp_extras_explain_interval(const struct pp_thread *thread, struct pp_row *row, uint64_t number)
{
    struct pp_row_record *head = &row->record->head;
    row->in_interval = thread->causes.total;
    pp_evidence_add_times(&row->in_interval, &row->at_begin, -1);
    row->at_begin = thread->causes.total;
    row->events_seen = thread->causes.all_seen;
    row->explained = number;
    if (number >= row->first_interval && head->last_begin)
        pp_evidence_add(&head->in_intervals, &row->in_interval);
}

struct pp_sample_tree *pp_extras_samples(struct pp_thread *thread, struct pp_iteration *iteration)
{
    struct pp_extras *extras = pp_thread_extras(thread, iteration);
    if (!extras->samples && (extras->samples = thread->sampler->free_trees)) {
        thread->sampler->free_trees = extras->samples->next_free;
        pp_sample_tree_clear(extras->samples);
    }
    if (!extras->samples)
        pp_incident(PP_SAMPLE_DROPPED, iteration->row->region);
    return extras->samples;
}

static void describe(struct pp_recorder *recorder, struct pp_detail *detail)
{
    static const struct pp_extras no_extras;
    struct pp_thread *thread = pp_thread_of(recorder);
    const struct pp_iteration *iteration = recorder->top;
    /* Keeping it is slow, and none of the business of the iterations around it. */
    thread->ending.paused = iteration->outer != &recorder->outside;
    if (thread->ending.paused && thread->pauses++ == 0)
        memcpy(thread->paused_at, thread->ending.totals,
               pp_session.metric_count * sizeof(uint64_t));
    const struct pp_extras *extras = iteration->attachment ? iteration->attachment : &no_extras;
    detail->stack = pp_call_path_id(&thread->paths, thread->ending.call);
    detail->thread_id = recorder->serial & ~PP_THREAD_UNNAMED;
    if (pp_session.ns_metric >= 0)
        detail->ended = thread->ending.totals[pp_session.ns_metric];
    if (thread->causes.source != PP_CAUSES_NONE)
        detail->evidence = &extras->evidence;
    if (extras->samples) {
        detail->nodes = extras->samples->nodes;
        detail->node_count = extras->samples->count;
        detail->flags |= PP_PEAK_SAMPLED;
    }
    if (thread->ending.owns_file && pp_backend->take_file &&
        pp_backend->take_file(&thread->counters, thread->file))
        detail->file = thread->file;
}

static void count(struct pp_iteration *iteration)
{
    const struct pp_extras *extras = iteration->attachment;
    struct pp_row *row = iteration->row;
    row->record->head.off_cpu_ns += pp_evidence_off_cpu(&extras->evidence);
    row->record->head.blocked_ns += extras->evidence.blocked_ns;
    row->record->head.page_faults += extras->evidence.page_faults;
    if (extras->samples)
        pp_samples_add(row->samples, extras->samples->nodes, extras->samples->count, row->region);
}

static void release(struct pp_recorder *recorder, void *attachment)
{
    struct pp_thread *thread = pp_thread_of(recorder);
    struct pp_extras *extras = attachment;
    if (extras->samples && extras->samples != &thread->sampler->job_tree) {
        extras->samples->next_free = thread->sampler->free_trees;
        thread->sampler->free_trees = extras->samples;
    }
    extras->next_free = thread->free_extras;
    thread->free_extras = extras;
}

static void judge(struct pp_iteration *iteration, struct pp_detail *detail)
{
    detail->off_cpu_ns =
        pp_evidence_off_cpu(&((struct pp_extras *)iteration->attachment)->evidence);
}

const struct pp_recorder_hooks pp_extras_hooks = {describe, count, release, judge};

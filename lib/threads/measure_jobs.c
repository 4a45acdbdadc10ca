/* SPDX-License-Identifier: MIT */
#include "measure_jobs.h"

#include "extras.h"

static void graft_stored(struct pp_sample_tree *tree, const struct pp_blob *samples,
                         const struct pp_region *region)
{
    uint16_t targets[PP_SAMPLE_NODES];
    struct pp_blob_reader reader = {samples->first, 0};
    for (uint32_t i = 0; i < samples->size / sizeof(struct pp_path_node); i++) {
        struct pp_path_node node;
        pp_blob_take(&reader, &node, sizeof(node));
        pp_sample_tree_graft(tree, targets, i, &node, region);
    }
}

static struct pp_sample_tree *load_samples(struct pp_thread *thread,
                                           const struct pp_gathered *gathered,
                                           const struct pp_region *region)
{
    struct pp_sample_tree *tree = &thread->sampler->job_tree;
    pp_sample_tree_clear(tree);
    tree->nodes[0].function = PP_CODE_JOB;
    graft_stored(tree, &gathered->samples, region);
    return tree;
}

static void store_samples(struct pp_gathered *gathered, const struct pp_sample_tree *tree,
                          const struct pp_region *region)
{
    if (!pp_blob_write(&gathered->samples, tree->nodes, tree->count * sizeof(*tree->nodes)))
        pp_incident(PP_JOB_DETAIL_DROPPED, region);
}

static PP_NOINLINE void gather_samples(struct pp_gathered *into, struct pp_thread *thread,
                                       const struct pp_sample_tree *samples,
                                       const struct pp_region *region)
{
    uint16_t targets[PP_SAMPLE_NODES];
    struct pp_sample_tree *tree = load_samples(thread, into, region);
    for (uint32_t i = 0; i < samples->count; i++)
        pp_sample_tree_graft(tree, targets, i, &samples->nodes[i], region);
    store_samples(into, tree, region);
}

static void gather(struct pp_gathered *into, struct pp_recorder *recorder,
                   const struct pp_iteration *visit)
{
    const struct pp_extras *extras = visit->attachment;
    pp_evidence_add(&into->evidence, &extras->evidence);
    if (extras->samples)
        gather_samples(into, pp_thread_of(recorder), extras->samples, visit->row->region);
}

static void gather_note(struct pp_gathered *into, struct pp_recorder *recorder,
                        const struct pp_gathered *note, const struct pp_region *region)
{
    struct pp_thread *thread = pp_thread_of(recorder);
    pp_evidence_add(&into->evidence, &note->evidence);
    if (!note->samples.size || !thread->sampler)
        return;
    struct pp_sample_tree *tree = load_samples(thread, into, region);
    graft_stored(tree, &note->samples, region);
    store_samples(into, tree, region);
}

static const struct pp_job_hooks hooks = {gather, gather_note, NULL};

/* A pause stops a thread's clock, but not that of a job's other threads. */
static uint64_t time_of(const struct pp_thread *thread, const uint64_t *totals)
{
    if (pp_session.ns_metric < 0)
        return pp_measure_next_in_order();
    return thread->pauses ? pp_clock_ns() : totals[pp_session.ns_metric];
}

static uint64_t start_visit(struct pp_thread *thread, struct pp_iteration *visit)
{
    thread->read_last_by = NULL;
    pp_measure_read(thread, visit->start, PP_OPENING);
    return time_of(thread, visit->start);
}

uint64_t pp_measure_job_begin(struct pp_thread *thread, uint32_t region, struct pp_call call)
{
    struct pp_recorder *recorder = &thread->recorder;
    bool is_cold = !recorder->rows[region] || !recorder->abandon_job;
    bool paused = (is_cold || pp_session.split_by_caller) && pp_measure_pause_if_nested(thread);
    struct pp_row *row = pp_job_prepare(recorder, region, &hooks);
    uint32_t caller = row && pp_session.split_by_caller ? pp_call_path_id(&thread->paths, call) : 0;
    if (paused)
        pp_measure_resume_counting(thread);
    if (!row)
        return 0;
    /* A fresh slot's page fault is not the job's. */
    PP_STORE(recorder->spare_job->gathered.attachment, NULL);
    pp_measure_gather_evidence(thread);
    struct pp_iteration *visit = pp_job_begin(recorder, row, caller);
    pp_extras_explain_interval(thread, row, visit->number);
    if (pp_session.ns_metric < 0 || pp_job_note_time(visit, start_visit(thread, visit)))
        pp_job_note_begin(visit, start_visit(thread, visit));
    return visit->handle;
}

/* Another thread's job may be the first of its region here. */
static void warm_up(struct pp_thread *thread, const struct pp_job *job)
{
    bool paused = pp_measure_pause_if_nested(thread);
    pp_recorder_row(&thread->recorder, job->region->index);
    if (paused)
        pp_measure_resume_counting(thread);
}

void pp_measure_job_enter(struct pp_thread *thread, uint64_t handle, uint64_t arrived)
{
    struct pp_job *job = pp_job_hold(&thread->recorder, handle);
    if (!job)
        return;
    if (!thread->recorder.rows[job->region->index]) {
        if (!arrived && pp_session.ns_metric >= 0)
            arrived = pp_clock_ns();
        warm_up(thread, job);
    }
    pp_measure_gather_evidence(thread);
    struct pp_iteration *visit = pp_job_enter(&thread->recorder, job, handle);
    if (!visit)
        return;
    uint64_t now = start_visit(thread, visit);
    pp_job_note_entry(visit, arrived ? arrived : now, now);
}

void pp_measure_job_leave(struct pp_thread *thread, uint64_t handle, struct pp_call call)
{
    uint64_t totals[PP_MAX_METRICS];
    uint64_t values[PP_MAX_METRICS];
    pp_measure_read(thread, totals, PP_CLOSING);
    uint64_t now = time_of(thread, totals);
    thread->read_last_by = NULL;
    pp_measure_gather_evidence(thread);
    struct pp_iteration *visit = pp_job_visit_to_leave(&thread->recorder, handle);
    if (!visit)
        return;
    pp_measure_stop(thread, visit, call, totals, values);
    pp_job_leave(&thread->recorder, visit, values, now);
}

/* A tree shares out the whole of an elapsed time, so this keeps the suspensions from its functions.
 * Threads that were inside at once have more samples than the running time would hold. */
static uint64_t suspended_samples(struct pp_sampler *sampler, uint64_t samples, uint64_t running,
                                  uint64_t suspended)
{
    uint64_t period = sampler->period_ns;
    if (samples > 2 + running / period)
        period = PP_MAX(running / samples, 1U);
    uint64_t count = suspended ? (sampler->suspended_ns + suspended) / period : 0;
    sampler->suspended_ns += suspended - count * period;
    return count;
}

static struct pp_sample_tree *whole_tree(struct pp_thread *thread, const struct pp_job *job,
                                         uint64_t running, uint64_t suspended)
{
    struct pp_sample_tree *tree = load_samples(thread, &job->gathered, job->region);
    struct pp_path_node leaf = {
        .function = PP_CODE_SUSPENDED,
        .total = suspended_samples(thread->sampler, tree->nodes[0].total, running, suspended)};
    uint16_t target;
    if (leaf.total)
        pp_sample_tree_graft(tree, &target, 0, &leaf, job->region);
    return tree->nodes[0].total ? tree : NULL;
}

static void attach(struct pp_thread *thread, const struct pp_job *job, const uint64_t *values)
{
    int ns = pp_session.ns_metric;
    uint64_t suspended = thread->recorder.visits.suspended_ns;
    uint64_t running = ns < 0 ? 0 : values[ns] - suspended;
    struct pp_extras *extras = pp_thread_extras(thread, thread->recorder.top);
    extras->evidence = job->gathered.evidence;
    pp_evidence_limit(&extras->evidence, running);
    if (thread->sampler)
        extras->samples = whole_tree(thread, job, running, ns == 0 ? suspended : 0);
}

uint64_t pp_measure_job_end(struct pp_thread *thread, uint64_t handle, struct pp_call call,
                            const uint64_t *totals, uint64_t arrived)
{
    struct pp_recorder *recorder = &thread->recorder;
    uint64_t values[PP_MAX_METRICS] = {0};
    uint64_t now = arrived ? arrived : time_of(thread, totals);
    thread->read_last_by = NULL;
    pp_measure_gather_evidence(thread);
    struct pp_iteration *visit = pp_job_visit(recorder, handle);
    if (visit)
        pp_measure_stop(thread, visit, call, totals, values);
    struct pp_job *job = pp_job_close(recorder, handle, visit, values, now);
    if (!job)
        return 0;
    attach(thread, job, values);
    pp_job_free(recorder, job);
    thread->ending.call = call;
    thread->ending.totals = totals;
    thread->ending.owns_file = false;
    return pp_measure_record(thread, values);
}

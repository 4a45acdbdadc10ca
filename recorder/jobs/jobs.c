/* SPDX-License-Identifier: MIT */
#include "jobs.h"

static struct pp_pool slots;
static const struct pp_job_hooks *host;

static struct pp_job *take_slot(void)
{
    uint32_t slot = pp_pool_take(&slots);
    struct pp_job *job = slot ? pp_pool_item(&slots, slot) : NULL;
    if (job)
        job->slot = slot;
    return job;
}

void pp_job_give_back(const struct pp_job *job)
{
    pp_pool_give(&slots, job->slot, job->slot);
}

static void empty(struct pp_job *job)
{
    if (job->gathered.attachment)
        PP_LOAD(host)->discard(job->gathered.attachment);
    pp_gathered_clear(&job->gathered);
}

/* The oldest comes first. */
static uint32_t take_notes(struct pp_job *job)
{
    uint32_t oldest = 0;
    uint32_t slot = PP_LOAD(job->notes) ? __atomic_exchange_n(&job->notes, 0, __ATOMIC_ACQUIRE) : 0;
    while (slot) {
        struct pp_job *note = pp_pool_item(&slots, slot);
        slot = note->link.next;
        PP_STORE(note->link.next, oldest);
        oldest = note->slot;
    }
    return oldest;
}

/* With no recorder, they are thrown away. */
static void read_notes(struct pp_recorder *recorder, struct pp_job *job)
{
    for (uint32_t slot = take_notes(job); slot;) {
        struct pp_job *note = pp_pool_item(&slots, slot);
        slot = note->link.next;
        if (recorder)
            pp_gather_note(&job->gathered, recorder, &note->gathered, job->region);
        if (recorder && PP_LOAD(host)->gather_note)
            PP_LOAD(host)->gather_note(&job->gathered, recorder, &note->gathered, job->region);
        empty(note);
        pp_job_give_back(note);
    }
}

void pp_job_free(struct pp_recorder *recorder, struct pp_job *job)
{
    read_notes(NULL, job);
    empty(job);
    PP_STORE(job->state, (PP_LOAD(job->state) & -PP_JOB_GENERATION) + PP_JOB_GENERATION);
    if (recorder->spare_job)
        pp_job_give_back(job);
    else
        recorder->spare_job = job;
}

/* The last to let go of a job that has ended frees it. */
static void let_go(struct pp_recorder *recorder, struct pp_job *job, uint64_t flags)
{
    uint64_t state = __atomic_sub_fetch(&job->state, flags + 1, __ATOMIC_ACQ_REL);
    if (!(state & (PP_JOB_OPEN | PP_JOB_HOLDERS)))
        pp_job_free(recorder, job);
}

static void spoil(struct pp_job *job)
{
    __atomic_fetch_or(&job->state, PP_JOB_BROKEN, __ATOMIC_RELAXED);
}

static void abandon(struct pp_recorder *recorder, struct pp_job *job)
{
    spoil(job);
    let_go(recorder, job, 0);
}

static struct pp_row *prepare_row(struct pp_recorder *recorder, uint32_t region)
{
    recorder->abandon_job = abandon;
    if (pp_recorder_row(recorder, region))
        return pp_recorder_prepare(recorder, region);
    if (region != PP_NO_REGION)
        pp_incident(PP_NO_MEMORY, pp_region_at(region));
    return NULL;
}

struct pp_row *pp_job_prepare(struct pp_recorder *recorder, uint32_t region,
                              const struct pp_job_hooks *hooks)
{
    /* Further slots serve as notes, and as the threads' spare ones. */
    enum { FURTHER_SLOTS = 1024 };
    struct pp_row *row = prepare_row(recorder, region);
    if (!row || recorder->spare_job)
        return row;
    if (!PP_ACQUIRE(slots.items))
        PP_STORE(host, hooks);
    if (!pp_blobs_map() || !pp_pool_map(&slots, sizeof(struct pp_job), PP_MAX_JOBS + FURTHER_SLOTS))
        pp_incident(PP_NO_MEMORY, row->region);
    else if (!(recorder->spare_job = take_slot()))
        pp_incident(PP_TOO_MANY_JOBS, row->region);
    return recorder->spare_job ? row : NULL;
}

static void count_stale(uint64_t handle)
{
    if (handle)
        pp_incident(PP_STALE_JOB, NULL);
}

/* NULL unless it is open. What a child of a fork does to its parent's jobs is no misuse. */
static struct pp_job *hold(uint64_t handle)
{
    struct pp_job *job = PP_ACQUIRE(slots.items) && (uint32_t)handle - 1 < slots.capacity
                             ? pp_pool_item(&slots, (uint32_t)handle)
                             : NULL;
    uint64_t state = job ? PP_ACQUIRE(job->state) : 0;
    while (state & PP_JOB_OPEN && (state ^ handle) < PP_JOB_GENERATION) {
        if (PP_LOAD(job->process) != pp_session.description.process_id)
            return NULL;
        if (__atomic_compare_exchange_n(&job->state, &state, (state | PP_JOB_SHARED) + 1, true,
                                        __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
            return job;
    }
    count_stale(handle);
    return NULL;
}

static bool try_writing(struct pp_job *job)
{
    uint64_t state = PP_LOAD(job->state);
    while (!(state & PP_JOB_WRITING))
        if (__atomic_compare_exchange_n(&job->state, &state, state | PP_JOB_WRITING | PP_JOB_SHARED,
                                        true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return true;
    return false;
}

struct pp_iteration *pp_job_visit(struct pp_recorder *recorder, uint64_t handle)
{
    PP_FOR_EACH_OPEN (open, recorder)
        if (open->region == PP_VISIT && open->handle == handle)
            return open;
    return NULL;
}

struct pp_job *pp_job_hold(struct pp_recorder *recorder, uint64_t handle)
{
    struct pp_iteration *visit = pp_job_visit(recorder, handle);
    if (visit)
        visit->further_entries++;
    return visit ? NULL : hold(handle);
}

struct pp_iteration *pp_job_enter(struct pp_recorder *recorder, struct pp_job *job, uint64_t handle)
{
    struct pp_row *row = prepare_row(recorder, job->region->index);
    if (!row) {
        abandon(recorder, job);
        return NULL;
    }
    struct pp_iteration *visit = pp_job_push_visit(recorder, row, job, handle);
    visit->is_first_visit = false;
    /* For the peaks of regions inside it. */
    if (try_writing(job)) {
        visit->brought_tags = pp_gathered_push_tags(&job->gathered, &recorder->tags, job->region);
        __atomic_fetch_sub(&job->state, PP_JOB_WRITING, __ATOMIC_RELEASE);
    }
    return visit;
}

void pp_job_note_entry(struct pp_iteration *visit, uint64_t arrived, uint64_t now)
{
    visit->row->record->head.last_entry = visit->began = now;
    if (__atomic_fetch_add(&visit->job->inside, 1, __ATOMIC_RELAXED) == 0)
        __atomic_fetch_sub(&visit->job->running, arrived, __ATOMIC_RELAXED);
}

struct pp_iteration *pp_job_visit_to_leave(struct pp_recorder *recorder, uint64_t handle)
{
    struct pp_iteration *visit = pp_job_visit(recorder, handle);
    if (visit && visit->further_entries) {
        visit->further_entries--;
        return NULL;
    }
    struct pp_job *job = visit ? NULL : hold(handle);
    if (job) {
        if (!(PP_LOAD(job->state) & PP_JOB_BROKEN))
            pp_incident(PP_UNPAIRED_VISIT, job->region);
        abandon(recorder, job);
    }
    return visit;
}

static void leave_note(struct pp_job *job, struct pp_job *note)
{
    uint32_t newest = PP_LOAD(job->notes);
    do
        PP_STORE(note->link.next, newest);
    while (!__atomic_compare_exchange_n(&job->notes, &newest, note->slot, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED));
}

/* The job stays held. */
static void close_visit(struct pp_recorder *recorder, struct pp_iteration *visit)
{
    pp_recorder_lift(recorder, visit);
    visit->job = NULL;
    pp_recorder_close(recorder);
}

/* The job stays held; returns the flags to let go of with it. */
static uint64_t hand_in(struct pp_recorder *recorder, struct pp_iteration *visit,
                        const uint64_t *values, uint64_t now)
{
    struct pp_job *job = visit->job;
    if (__atomic_sub_fetch(&job->inside, 1, __ATOMIC_RELAXED) == 0)
        __atomic_fetch_add(&job->running, now, __ATOMIC_RELAXED);
    bool writes = try_writing(job);
    struct pp_job *target = writes ? job : take_slot();
    if (writes)
        read_notes(recorder, job);
    if (writes || target) {
        pp_gather_visit(&target->gathered, recorder, visit, values, now);
        if (visit->attachment)
            PP_LOAD(host)->gather(&target->gathered, recorder, visit);
        if (!writes)
            leave_note(job, target);
    } else {
        pp_incident(PP_TOO_MANY_JOBS, job->region);
        spoil(job);
    }
    close_visit(recorder, visit);
    return writes ? PP_JOB_WRITING : 0;
}

void pp_job_leave(struct pp_recorder *recorder, struct pp_iteration *visit, const uint64_t *values,
                  uint64_t now)
{
    struct pp_job *job = visit->job;
    let_go(recorder, job, hand_in(recorder, visit, values, now));
}

/* Ends a job that is held. Returns the row that is to count it, and leaves it to the caller; or
 * else lets go of it. */
static struct pp_row *shut(struct pp_recorder *recorder, struct pp_job *job, uint64_t flags,
                           bool needs_all_visits)
{
    uint64_t state = __atomic_fetch_and(&job->state, ~PP_JOB_OPEN, __ATOMIC_ACQ_REL);
    bool is_sound = state & PP_JOB_OPEN && !(state & PP_JOB_BROKEN);
    if (!(state & PP_JOB_OPEN))
        pp_incident(PP_STALE_JOB, job->region);
    if (is_sound && needs_all_visits && (state & PP_JOB_HOLDERS) > 1) {
        pp_incident(PP_JOB_ENDED_EARLY, job->region);
        is_sound = false;
    }
    struct pp_row *row = is_sound ? prepare_row(recorder, job->region->index) : NULL;
    if (row) {
        if (row->record->head.epoch != PP_LOAD(pp_session.epoch))
            pp_row_clear(row);
        row->record->head.jobs_ended++;
        return row;
    }
    if (state & PP_JOB_OPEN)
        __atomic_fetch_add(&job->region->record->jobs_dropped, 1, __ATOMIC_RELAXED);
    let_go(recorder, job, flags);
    return NULL;
}

/* Time that was paused is neither running nor suspended. Clocks are read a little before `inside`
 * changes, so `running` can be slightly off where visits overlap. */
static uint64_t split_time(const struct pp_job *job, uint64_t *ns, uint64_t now)
{
    uint64_t elapsed = now - job->began;
    if (*ns == PP_NO_VALUE || elapsed > PP_LONGEST_NS) {
        *ns = PP_NO_VALUE;
        return 0;
    }
    uint64_t occupied = (int64_t)job->running < 0 ? 0 : PP_MIN(job->running, elapsed);
    *ns = PP_MIN(*ns, occupied) + elapsed - occupied;
    return elapsed - occupied;
}

struct pp_job *pp_job_close(struct pp_recorder *recorder, uint64_t handle,
                            struct pp_iteration *visit, uint64_t *values, uint64_t now)
{
    struct pp_job *job = visit ? visit->job : hold(handle);
    if (!job)
        return NULL;
    if (visit && visit->further_entries) {
        pp_incident(PP_UNPAIRED_VISIT, job->region);
        spoil(job);
    }
    uint64_t flags = visit ? hand_in(recorder, visit, values, now) : 0;
    struct pp_row *row = shut(recorder, job, flags, true);
    if (!row)
        return NULL;
    read_notes(recorder, job);
    const struct pp_gathered *gathered = &job->gathered;
    for (uint32_t i = 0; i < pp_session.metric_count; i++)
        values[i] = gathered->values[i];
    recorder->visits = gathered->visits;
    if (pp_session.ns_metric >= 0) {
        recorder->visits.suspended_ns = split_time(job, &values[pp_session.ns_metric], now);
        if (values[pp_session.ns_metric] == PP_NO_VALUE)
            values[0] = PP_NO_VALUE;
    }
    pp_gathered_list_parts(gathered, &recorder->listed_parts);
    struct pp_iteration *whole = pp_job_push_visit(recorder, row, job, 0);
    whole->job = NULL;
    whole->began = job->began;
    whole->caller = job->caller;
    whole->has_limits = job->has_limits;
    if (job->has_limits)
        whole->limits = job->limits;
    whole->holder = &recorder->outside;
    recorder->tags.hidden = recorder->tags.used;
    pp_gathered_push_tags(gathered, &recorder->tags, job->region);
    return job;
}

void pp_job_cancel(struct pp_recorder *recorder, uint64_t handle)
{
    struct pp_iteration *visit = pp_job_visit(recorder, handle);
    struct pp_job *job = visit ? visit->job : hold(handle);
    if (visit)
        close_visit(recorder, visit);
    struct pp_row *row = job ? shut(recorder, job, 0, false) : NULL;
    if (row) {
        row->record->head.cancelled++;
        let_go(recorder, job, 0);
    }
}

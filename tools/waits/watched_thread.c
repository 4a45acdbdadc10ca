/* SPDX-License-Identifier: MIT */
#include "watched_thread.h"

#include <errno.h>

#include "cores.h"
#include "fault_sampler.h"
#include "holder.h"
#include "rival.h"
#include "system_call.h"

enum {
    US = 1000,
    MS = 1000 * US,
    WORTH_A_LOOK = 200 * US,
    WORTH_KEEPING = 500 * US, /* of an absence that got no look */
    JUST_NOW = 50 * US,
    SLIGHTLY = 4 * MS,
    HALF_A_TICK = 500 * US,
    ROWS_LAST = 100 * MS,
    SWITCH_RING = 8192,
};

struct switch_record {
    struct perf_event_header header;
    uint64_t time;
};

/* One stay off the CPU. Times are of CLOCK_MONOTONIC. */
struct absence {
    uint64_t since; /* 0 while there is none */
    bool is_preemption;
    bool is_estimate;
    uint64_t due;         /* when its iteration or interval is overdue; 0 until the first tick */
    unsigned weight;      /* how many like it its look stands for; 0 if it drew none */
    uint64_t last_look;   /* or 0 */
    uint64_t last_asleep; /* the last look that found it so */
    uint64_t woken_by;    /* the first that found it runnable; or 0 */
    uint64_t turns;       /* while it is polled */
    unsigned flags;
    bool goes_on;      /* with the call of the last wait */
    struct wait *wait; /* once a look has succeeded */
    GArray *regions;   /* then, struct region_state */
    struct holder_search holder;
    struct rival_search rival;
};

struct region_state {
    uint32_t id;
    bool is_open;
};

/* The last wait, while its system call may be going on. */
struct sequel {
    struct wait *wait; /* or NULL */
    struct system_call call;
    uint64_t transfers;
    uint64_t marks;
    uint64_t unseen_ns; /* asleep since, with no look */
};

struct watched_thread {
    struct target *target;
    guint record;
    struct task task;
    uint64_t found_at;
    uint64_t next_placing; /* a thread is pinned early, if at all */
    bool has_tried_perf;
    bool is_hidden;
    struct perf_ring switches;
    bool is_in_step; /* the ring tells where it is now */
    struct fault_sampler faults;
    struct absence absence;
    struct system_call call; /* at the last look */
    struct sequel sequel;
    uint64_t last_poll;
    GArray *rows; /* offsets in the view */
    guint rows_seen;
    uint64_t rows_read_at;
    /* While it runs: */
    uint64_t next_check;
    uint64_t kernel_ns;      /* at the last, */
    uint64_t kernel_read_at; /* on the process's clock; 0 if it was on time then */
    /* Since its time in the run queue was last read: */
    bool knows_queued;
    uint64_t queued_ns;
    uint64_t away_ns;
};

struct watched_thread *watched_thread_new(struct target *target, guint record, pid_t tid)
{
    struct watched_thread *thread = g_new0(struct watched_thread, 1);
    thread->target = target;
    thread->record = record;
    thread->task = task_of(target->map.pid, tid);
    thread->found_at = monotonic_ns();
    thread->rows = g_array_new(false, false, sizeof(size_t));
    return thread;
}

pid_t watched_thread_id(const struct watched_thread *thread)
{
    return thread->task.tid;
}

static unsigned pause_flag(const struct watched_thread *thread)
{
    const struct live_view *view = &thread->target->view;
    const struct pp_thread_record *record = LIVE_RECORD(view, view->threads, thread->record);
    return PP_LOAD(record->paused) ? PP_WAIT_IN_PAUSE : 0;
}

static void find_rows(struct watched_thread *thread, uint64_t now)
{
    const struct live_view *view = &thread->target->view;
    /* An ended thread's row may come to this one at any time. */
    if (!thread->rows->len || now - thread->rows_read_at > ROWS_LAST) {
        g_array_set_size(thread->rows, thread->rows_seen = 0);
        thread->rows_read_at = now;
    }
    for (; thread->rows_seen < view->rows->len; thread->rows_seen++) {
        const struct pp_row_record *row = LIVE_RECORD(view, view->rows, thread->rows_seen);
        if (PP_LOAD(row->threads) && row_thread(row) == thread->task.tid)
            g_array_append_val(thread->rows, g_array_index(view->rows, size_t, thread->rows_seen));
    }
}

/* When an open iteration, or else the interval since the last begin, gets unusually long. */
static uint64_t time_due(struct watched_thread *thread, uint64_t now)
{
    const struct live_view *view = &thread->target->view;
    find_rows(thread, now);
    uint64_t due = UINT64_MAX;
    const struct pp_row_record *latest = NULL;
    for (guint i = 0; i < thread->rows->len; i++) {
        const struct pp_row_record *row = LIVE_RECORD(view, thread->rows, i);
        if (row_is_open(row))
            due = MIN(due, row_open_since(row) + live_view_mean_ns(view, row) / 4 * 5);
        if (!latest || PP_LOAD(row->last_begin) > PP_LOAD(latest->last_begin))
            latest = row;
    }
    if (latest && due == UINT64_MAX)
        due = PP_LOAD(latest->last_begin) + live_view_last_interval(view, latest) / 4 * 5;
    return latest ? now + less(due + HALF_A_TICK, live_view_now(view)) : now;
}

static GArray *list_regions(const struct watched_thread *thread)
{
    GArray *regions = g_array_new(false, false, sizeof(struct region_state));
    for (guint i = 0; i < thread->rows->len; i++) {
        const struct pp_row_record *row = LIVE_RECORD(&thread->target->view, thread->rows, i);
        g_array_append_vals(regions, &(struct region_state){row->region, row_is_open(row)}, 1);
    }
    return regions;
}

/* Takes `wait`. */
static void enter(struct watched_thread *thread, struct wait *wait, uint64_t end)
{
    const struct absence *absence = &thread->absence;
    struct ledger *ledger = &thread->target->ledger;
    unsigned weight = end >= absence->due ? 1 : absence->weight;
    wait->flags |= absence->flags | (absence->is_estimate ? PP_WAIT_ESTIMATED : 0);
    for (guint i = 0; wait->at.stack && i < absence->regions->len; i++) {
        struct region_state region = g_array_index(absence->regions, struct region_state, i);
        ledger_count(ledger, wait, region.id, region.is_open && !(wait->flags & PP_WAIT_IN_PAUSE),
                     weight);
    }
    if (wait->kind == PP_WAIT_BLOCKED && absence->goes_on) {
        thread->sequel.wait->amount += wait->amount;
        thread->sequel.wait->flags |= wait->flags;
        wait_release(wait);
    } else {
        ledger_add(ledger, wait);
    }
}

static void read_queued(struct watched_thread *thread)
{
    struct schedule schedule = {0};
    thread->knows_queued = task_schedule(&thread->task, &schedule);
    thread->queued_ns = schedule.queued_ns;
    thread->away_ns = 0;
}

/* The least that the sleep which ends at `end` can have spent waiting for a core: what the kernel
 * has added since the last reading, less all other time off the CPU since then. */
static uint64_t time_queued(struct watched_thread *thread, uint64_t end)
{
    const struct absence *absence = &thread->absence;
    bool knew = thread->knows_queued;
    uint64_t explained = thread->queued_ns + thread->away_ns;
    read_queued(thread);
    /* The reading also holds the switches that are still in the ring. */
    if (perf_ring_unread(&thread->switches) > sizeof(struct switch_record)) {
        explained += monotonic_ns() - end;
        thread->knows_queued = false;
    }
    uint64_t queued = knew ? less(thread->queued_ns, explained) : 0;
    if (absence->woken_by)
        queued = MAX(queued, less(end, absence->woken_by));
    return MIN(queued, less(end, MAX(absence->since, absence->last_asleep)));
}

static void end_absence(struct watched_thread *thread, uint64_t end)
{
    struct absence *absence = &thread->absence;
    struct wait *wait = absence->wait;
    uint64_t length = less(end, absence->since);
    bool matters = absence->since && length >= WORTH_KEEPING &&
                   (!absence->due || absence->weight || end >= absence->due);
    uint64_t queued = 0;
    if (matters && absence->is_preemption)
        queued = length;
    else if (matters && thread->is_in_step)
        queued = time_queued(thread, end);
    if (!matters || absence->is_preemption)
        thread->away_ns += absence->since ? length : 0;
    struct wait *rest = NULL;
    if (queued >= WORTH_A_LOOK) {
        rest =
            wait_new(absence->is_preemption ? PP_WAIT_PREEMPTED : PP_WAIT_WOKEN, thread->task.tid);
        rest->amount = queued;
        rest->seen = live_view_time(&thread->target->view, end - queued / 2);
        rest->at = wait ? wait->at : rest->at;
    }
    rival_search_end(&absence->rival, rest);
    if (rest)
        enter(thread, rest, end);
    if (wait) {
        wait->amount = length - (queued >= WORTH_A_LOOK ? queued : 0) +
                       (absence->goes_on ? thread->sequel.unseen_ns : 0);
        thread->sequel.unseen_ns = 0;
        holder_search_end(&absence->holder, wait);
        enter(thread, wait, end);
    } else if (absence->since && !absence->is_preemption) {
        thread->sequel.unseen_ns += length - (queued >= WORTH_A_LOOK ? queued : 0);
    }
    g_clear_pointer(&absence->regions, g_array_unref);
    memset(absence, 0, sizeof(*absence));
}

/* Its end was not seen: it lies between the last look and `now`. */
static void give_up_absence(struct watched_thread *thread, uint64_t now)
{
    struct absence *absence = &thread->absence;
    uint64_t last = MAX(absence->since, absence->last_asleep);
    thread->is_in_step = thread->knows_queued = false;
    absence->is_estimate = true;
    end_absence(thread, last + MIN(less(now, last) / 2, HALF_A_TICK));
}

static void read_switches(struct watched_thread *thread)
{
    enum { SANE = 1000 * MS };
    struct absence *absence = &thread->absence;
    bool is_full = perf_ring_is_full(&thread->switches, sizeof(struct switch_record));
    /* No more than are there now, or a busy thread would keep us here. */
    size_t left = perf_ring_unread(&thread->switches) / sizeof(struct switch_record);
    uint64_t now = left ? monotonic_ns() : 0;
    for (const struct perf_event_header *header;
         left-- && (header = perf_ring_next(&thread->switches));) {
        uint64_t time = ((const struct switch_record *)(const void *)header)->time;
        bool is_switch = header->type == PERF_RECORD_SWITCH;
        /* In a time namespace, the ring keeps another clock. */
        if (is_switch && (time > now + SANE || time + SANE < thread->found_at)) {
            perf_ring_close(&thread->switches);
            is_full = true;
        } else if (!is_switch || header->misc & PERF_RECORD_MISC_SWITCH_OUT) {
            if (absence->since || !is_switch)
                give_up_absence(thread, is_switch ? time : now);
            absence->since = is_switch ? time : 0;
            absence->is_preemption = header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
            thread->is_in_step = is_switch;
        } else {
            thread->knows_queued &= thread->is_in_step;
            thread->is_in_step = true;
            end_absence(thread, time);
        }
    }
    if (is_full)
        give_up_absence(thread, now);
}

static bool stays_away(void *context)
{
    struct watched_thread *thread = context;
    if (thread->is_in_step)
        return !perf_ring_unread(&thread->switches);
    return task_sleeps_on(&thread->task, &thread->call, thread->absence.turns);
}

static enum task_state look_at_call(struct watched_thread *thread, struct system_call *call)
{
    enum task_state state = task_look(&thread->task, call);
    if (state == TASK_HIDDEN)
        target_note_refusal(thread->target, errno);
    thread->is_hidden = state == TASK_HIDDEN || state == TASK_GONE;
    return state;
}

/* It changes with every begin and end. */
static uint64_t count_marks(const struct watched_thread *thread)
{
    uint64_t marks = pause_flag(thread);
    for (guint i = 0; i < thread->rows->len; i++) {
        const struct pp_row_record *row = LIVE_RECORD(&thread->target->view, thread->rows, i);
        marks += PP_LOAD(row->begun) + PP_LOAD(row->closed);
    }
    return marks;
}

/* An fsync sleeps for the data, and then for the journal. That is one wait to its caller. */
static bool continues(struct sequel *last, const struct sequel *now)
{
    if (last->wait && now->transfers != UINT64_MAX && now->transfers == last->transfers &&
        now->marks == last->marks && now->wait->at.stack == last->wait->at.stack &&
        memcmp(&now->call, &last->call, sizeof(now->call)) == 0)
        return true;
    g_clear_pointer(&last->wait, wait_release);
    *last = *now;
    g_rc_box_acquire(last->wait);
    return false;
}

/* Everything is read before the thread is known to have stood still. */
static void describe_wait(struct watched_thread *thread)
{
    struct target *target = thread->target;
    struct absence *absence = &thread->absence;
    struct wait *wait = wait_new(PP_WAIT_BLOCKED, thread->task.tid);
    g_autoptr(GArray) regions = list_regions(thread);
    wait->seen = live_view_now(&target->view);
    wait->file = system_call_file(&target->map, wait->tid, &thread->call);
    struct sequel sequel = {wait, thread->call, UINT64_MAX, count_marks(thread), 0};
    if (system_call_may_sleep_again(&thread->call))
        sequel.transfers = task_transfers(&thread->task);
    holder_search_begin(&absence->holder, target, &thread->call);
    holder_search_look(&absence->holder, target, WORTH_A_LOOK);
    if (target_sight(target, &thread->call, stays_away, thread, &wait->at)) {
        absence->wait = wait;
        absence->goes_on = continues(&thread->sequel, &sequel);
        absence->regions = g_steal_pointer(&regions);
    } else {
        holder_search_end(&absence->holder, wait);
        wait_release(wait);
    }
}

/* The search reads every thread, so on a crowded machine only longer waits for a core get one. */
static void look_for_rival(struct watched_thread *thread, struct effort *effort, uint64_t now)
{
    enum { FREE_SEARCH = 100 * US, SEARCH_FOR_EACH_MS = 25 * US };
    struct absence *absence = &thread->absence;
    uint64_t ms = less(now, absence->is_preemption ? absence->since : absence->woken_by) / MS;
    if (effort->searched > FREE_SEARCH + ms * SEARCH_FOR_EACH_MS && !absence->rival.suspects)
        return;
    rival_search_look(&absence->rival, thread->target, &thread->task);
    effort->searched += monotonic_ns() - now;
}

static void look_at_sleeper(struct watched_thread *thread, uint64_t now)
{
    struct absence *absence = &thread->absence;
    if (absence->wait)
        holder_search_look(&absence->holder, thread->target, now - absence->last_look);
    else
        describe_wait(thread);
    absence->last_look = now;
}

/* A long absence gets ever fewer looks. */
static bool is_time_to_look(const struct absence *absence, uint64_t now)
{
    return !absence->last_look ||
           (now >= absence->due && now - absence->last_look >= (now - absence->since) / 16);
}

/* Waits between iterations are the first to go without. */
static unsigned draw(const struct watched_thread *thread, struct effort *effort)
{
    enum { PRECEDENCE = 16 };
    unsigned thinning = effort->thinning;
    for (guint i = 0; i < thread->rows->len; i++)
        if (row_is_open(LIVE_RECORD(&thread->target->view, thread->rows, i)))
            thinning = MAX(effort->thinning / PRECEDENCE, 1);
    effort->draws = effort->draws * 1664525 + 1013904223;
    return (effort->draws >> 16) % thinning ? 0 : thinning;
}

static void look_in_step(struct watched_thread *thread, struct effort *effort, uint64_t now)
{
    struct absence *absence = &thread->absence;
    if (less(now, absence->since) < WORTH_A_LOOK)
        return;
    if (!absence->due) {
        absence->due = time_due(thread, now) + (effort->thinning == MOST_THINNING ? SLIGHTLY : 0);
        absence->weight = draw(thread, effort);
        absence->flags = pause_flag(thread);
    }
    if ((!absence->weight && now < absence->due) || !is_time_to_look(absence, now))
        return;
    enum task_state state = TASK_RUNNABLE;
    if (!absence->is_preemption && !absence->woken_by)
        state = look_at_call(thread, &thread->call);
    if (!absence->last_look && !absence->is_preemption &&
        (!thread->knows_queued || thread->away_ns > WORTH_A_LOOK / 2)) {
        read_queued(thread);
        thread->knows_queued &= stays_away(thread);
    }
    if (!stays_away(thread))
        return;
    if (state == TASK_ASLEEP) {
        absence->last_asleep = now;
        look_at_sleeper(thread, now);
        return;
    }
    if (state == TASK_RUNNABLE && !absence->woken_by)
        absence->woken_by = monotonic_ns();
    if (state == TASK_RUNNABLE && now >= absence->due)
        look_for_rival(thread, effort, now);
    absence->last_look = now;
}

/* Ends the absence if the thread has run since. Returns whether it is asleep, and in which call. */
static bool poll_state(struct watched_thread *thread, uint64_t now)
{
    struct absence *absence = &thread->absence;
    struct schedule schedule = {0};
    struct system_call call = thread->call;
    bool stays = task_schedule(&thread->task, &schedule) && absence->since &&
                 schedule.turns == absence->turns && !is_time_to_look(absence, now);
    bool sleeps = stays || look_at_call(thread, &call) == TASK_ASLEEP;
    /* The ring has the exact end. */
    if (perf_ring_unread(&thread->switches))
        return false;
    if (absence->since && (!sleeps || schedule.turns != absence->turns ||
                           memcmp(&call, &thread->call, sizeof(call)) != 0))
        give_up_absence(thread, now);
    thread->call = call;
    if (sleeps && !absence->since)
        *absence = (struct absence){.since = now - MIN((now - thread->last_poll) / 2, HALF_A_TICK),
                                    .is_estimate = true,
                                    .turns = schedule.turns,
                                    .flags = pause_flag(thread)};
    absence->last_asleep = sleeps ? now : 0;
    thread->last_poll = now;
    return sleeps;
}

static void look_by_polling(struct watched_thread *thread, struct effort *effort, uint64_t now)
{
    struct absence *absence = &thread->absence;
    uint64_t due = absence->due ? absence->due : time_due(thread, now);
    /* One that idles between iterations is overdue for ever. */
    bool is_urgent = now >= due && (!absence->since || now - absence->since < ROWS_LAST);
    unsigned weight = is_urgent ? 1 : draw(thread, effort);
    if (!weight || !poll_state(thread, now))
        return;
    if (!absence->due) {
        absence->due = time_due(thread, now);
        absence->weight = weight;
    }
    if (is_time_to_look(absence, now))
        look_at_sleeper(thread, now);
}

static bool has_begun_since(const struct watched_thread *thread, uint64_t time)
{
    for (guint i = 0; i < thread->rows->len; i++) {
        const struct pp_row_record *row = LIVE_RECORD(&thread->target->view, thread->rows, i);
        if (row_open_since(row) > time)
            return true;
    }
    return false;
}

/* A long system call leaves the thread on the CPU, and shows only in its share of time. */
static void check_running(struct watched_thread *thread, const struct effort *effort, uint64_t now)
{
    enum { CHECK_EVERY = 3 * MS };
    if (now < thread->next_check)
        return;
    thread->next_check = now + CHECK_EVERY * (uint64_t)MIN(effort->thinning, 16);
    uint64_t before = thread->kernel_read_at;
    thread->kernel_read_at = 0;
    if (time_due(thread, now) > now || pause_flag(thread))
        return;
    struct task_status status = task_status(&thread->task);
    if (!status.state)
        return;
    if (status.state == 'S' && thread->is_in_step && !perf_ring_unread(&thread->switches))
        cores_end_spin(thread->task.tid, status.core);
    thread->kernel_read_at = live_view_now(&thread->target->view);
    if (before && status.kernel_ns > thread->kernel_ns && !has_begun_since(thread, before)) {
        struct wait *busy = wait_new(PP_WAIT_KERNEL, thread->task.tid);
        busy->seen = before;
        busy->amount = status.kernel_ns - thread->kernel_ns;
        ledger_add(&thread->target->ledger, busy);
    }
    thread->kernel_ns = status.kernel_ns;
}

static void start_perf(struct watched_thread *thread)
{
    thread->has_tried_perf = true;
    struct perf_event_attr switches = {.config = PERF_COUNT_SW_DUMMY,
                                       .context_switch = 1,
                                       .sample_id_all = 1,
                                       .sample_type = PERF_SAMPLE_TIME};
    if (!target_allows_perf(thread->target) ||
        !perf_ring_open(&thread->switches, switches, thread->task.tid, SWITCH_RING, false))
        return;
    read_queued(thread);
    fault_sampler_open(&thread->faults, thread->task.tid);
}

/* Most ticks find a thread asleep as before, with nothing to be done. */
static bool is_at_rest(const struct watched_thread *thread, uint64_t now)
{
    const struct absence *absence = &thread->absence;
    return thread->is_in_step && absence->due && !perf_ring_unread(&thread->switches) &&
           !absence->holder.kind &&
           (now < absence->due ? absence->last_look || !absence->weight
                               : !is_time_to_look(absence, MAX(now, absence->last_look)));
}

void watched_thread_tick(struct watched_thread *thread, struct effort *effort, uint64_t tick)
{
    struct absence *absence = &thread->absence;
    if (is_at_rest(thread, tick))
        return;
    uint64_t began = monotonic_ns();
    if (began >= thread->next_placing) {
        cores_avoid(thread->task.tid);
        thread->next_placing = began + MAX(began - thread->found_at, 2 * (uint64_t)MS) / 2;
    }
    /* A program may start threads without end. */
    if (!thread->has_tried_perf && (effort->thinning == 1 || began - thread->found_at > ROWS_LAST))
        start_perf(thread);
    read_switches(thread);
    uint64_t now = monotonic_ns();
    effort->displaced |=
        absence->is_preemption && absence->since < tick && tick - absence->since < JUST_NOW;
    if (!thread->is_hidden && !thread->is_in_step)
        look_by_polling(thread, effort, now);
    else if (!thread->is_hidden && absence->since)
        look_in_step(thread, effort, now);
    if (!absence->since)
        check_running(thread, effort, now);
    holder_search_collect(&absence->holder, thread->target);
    if (perf_ring_unread(&thread->faults.ring))
        fault_sampler_collect(&thread->faults, thread->target, thread->task.tid, pause_flag(thread),
                              MIN(effort->thinning, 8));
    /* What the first few ms of a delay cost counts too, as on a crowded machine they never cease.
     */
    if (!absence->due || now < absence->due + SLIGHTLY || !thread->is_in_step)
        effort->spent += monotonic_ns() - began;
}

void watched_thread_catch_up(struct watched_thread *thread)
{
    read_switches(thread);
    if (!thread->is_in_step && thread->absence.since && !poll_state(thread, monotonic_ns()))
        read_switches(thread);
    fault_sampler_collect(&thread->faults, thread->target, thread->task.tid, pause_flag(thread), 1);
}

void watched_thread_free(struct watched_thread *thread)
{
    watched_thread_catch_up(thread);
    give_up_absence(thread, monotonic_ns());
    perf_ring_close(&thread->switches);
    perf_ring_close(&thread->faults.ring);
    g_clear_pointer(&thread->sequel.wait, wait_release);
    task_close(&thread->task);
    g_array_unref(thread->rows);
    g_free(thread);
}

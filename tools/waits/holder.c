/* SPDX-License-Identifier: MIT */
#include "holder.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/ioctl.h>

#include "system_call.h"

enum { LOCK_PI2 = 13, CONTENDED = 2, SAMPLE_AFTER_NS = 50000, SAMPLED_BYTES = 30 * 1024 };

struct vote {
    pid_t tid;
    pid_t id;
    char *name;
    struct sighting at;
    uint64_t weight;
};

static unsigned operation_of(const struct system_call *call)
{
    return (unsigned)call->arguments[1] & (unsigned)FUTEX_CMD_MASK;
}

static bool inherits_priority(const struct system_call *call)
{
    return operation_of(call) == FUTEX_LOCK_PI || operation_of(call) == LOCK_PI2;
}

/* A condition, a semaphore or a lock inside libc also sleeps on a futex, so every field must be
 * what a contended glibc mutex has. */
static pid_t owner_of_mutex(const pthread_mutex_t *mutex, uint32_t expected)
{
    enum { ROBUST = 16, PRIORITY_CEILING = 64, KNOWN_BITS = 0x3f3, CEILING_MASK = 0x7ffff };
    int kind = mutex->__data.__kind;
    uint32_t word = (uint32_t)mutex->__data.__lock;
    pid_t owner = mutex->__data.__owner;
    bool is_contended = kind & ROBUST
                            ? word == ((uint32_t)owner | FUTEX_WAITERS)
                            : (kind & PRIORITY_CEILING ? word & CEILING_MASK : word) == CONTENDED;
    return word == expected && is_contended && !(kind & ~KNOWN_BITS) &&
                   mutex->__data.__nusers > 0 && mutex->__data.__nusers <= UINT16_MAX &&
                   mutex->__data.__count <= UINT16_MAX
               ? MAX(owner, 0)
               : 0;
}

/* 0 if there is none, or if it cannot be told. */
static pid_t holder_now(const struct target *target, const struct system_call *call, unsigned *kind)
{
    pthread_mutex_t mutex = {0};
    if (code_map_read(&target->map, call->arguments[0], &mutex, sizeof(mutex)) < sizeof(uint32_t))
        return 0;
    uint32_t word = (uint32_t)mutex.__data.__lock;
    uint32_t expected = (uint32_t)call->arguments[2];
    *kind = PP_WAIT_FOR_MUTEX;
    if (inherits_priority(call))
        return (pid_t)(word & FUTEX_TID_MASK);
    pid_t owner = owner_of_mutex(&mutex, expected);
    if (owner)
        return owner;
    /* pthread_join() waits for the kernel to clear the thread's id, in a futex that is shared. */
    *kind = PP_WAIT_FOR_THREAD;
    struct task joined = task_of(target->map.pid, (pid_t)(word & FUTEX_TID_MASK));
    bool joins = call->arguments[1] == (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME) ||
                 call->arguments[1] == FUTEX_WAIT;
    return joins && word == expected && word > CONTENDED && joined.tid != joined.pid &&
                   task_exists(&joined)
               ? joined.tid
               : 0;
}

void holder_search_begin(struct holder_search *search, const struct target *target,
                         const struct system_call *call)
{
    const char *name = system_call_name(call);
    unsigned kind;
    if (!name || (strcmp(name, "futex") != 0 && strcmp(name, "futex_time64") != 0) ||
        !(inherits_priority(call) || operation_of(call) == FUTEX_WAIT ||
          operation_of(call) == FUTEX_WAIT_BITSET) ||
        !holder_now(target, call, &kind))
        return;
    search->kind = kind;
    search->call = *call;
    search->votes = g_array_new(false, false, sizeof(struct vote));
}

/* A busy thread is at another instruction each time, so only its callers count. */
static bool is_same_place(GBytes *a, GBytes *b)
{
    gsize sizes[2] = {0, 0};
    const pp_code *first = a ? g_bytes_get_data(a, &sizes[0]) : NULL;
    const pp_code *second = b ? g_bytes_get_data(b, &sizes[1]) : NULL;
    return a == b || (first && second && sizes[0] == sizes[1] &&
                      memcmp(first + 1, second + 1, sizes[0] - sizeof(pp_code)) == 0);
}

/* Only if it is the holder still, or it may have been seen after it let go. */
static void vote(struct holder_search *search, const struct target *target, struct vote fresh)
{
    if (holder_now(target, &search->call, &(unsigned){0}) != fresh.tid)
        return;
    const struct vote *same_thread = NULL;
    for (guint i = 0; i < search->votes->len; i++) {
        struct vote *each = &g_array_index(search->votes, struct vote, i);
        same_thread = each->tid == fresh.tid ? each : same_thread;
        if (each == same_thread && is_same_place(each->at.stack, fresh.at.stack)) {
            each->weight += fresh.weight;
            return;
        }
    }
    struct task task = task_of(target->map.pid, fresh.tid);
    if (task_exists(&task))
        fresh.name = target_thread_name(target, fresh.tid, &fresh.id);
    else
        fresh.name = g_strdup_printf("tid %d, outside the process", (int)fresh.tid);
    g_array_append_val(search->votes, fresh);
}

struct sleeper {
    struct task task;
    struct schedule schedule;
    struct system_call call;
};

static bool sleeps_on(void *context)
{
    struct sleeper *sleeper = context;
    return task_sleeps_on(&sleeper->task, &sleeper->call, sleeper->schedule.turns);
}

static void ask_for_sample(struct holder_search *search, pid_t tid, uint64_t weight)
{
    struct perf_event_attr event = {
        .config = PERF_COUNT_SW_TASK_CLOCK, .sample_period = SAMPLE_AFTER_NS, .disabled = 1};
    if (!ask_for_stacks(&event, SAMPLED_BYTES) ||
        !perf_ring_open(&search->sampler, event, tid, 32 << 10, false))
        return;
    ioctl(search->sampler.fd, PERF_EVENT_IOC_REFRESH, 1);
    search->sampled = tid;
    search->sample_weight = weight;
}

void holder_search_look(struct holder_search *search, struct target *target, uint64_t weight)
{
    pid_t tid = search->kind ? holder_now(target, &search->call, &(unsigned){0}) : 0;
    if (!tid)
        return;
    struct sleeper sleeper = {.task = task_of(target->map.pid, tid)};
    task_schedule(&sleeper.task, &sleeper.schedule);
    enum task_state state = task_look(&sleeper.task, &sleeper.call);
    struct vote fresh = {.tid = tid};
    if (state == TASK_ASLEEP && target_sight(target, &sleeper.call, sleeps_on, &sleeper, &fresh.at))
        fresh.weight = weight;
    task_close(&sleeper.task);
    vote(search, target, fresh);
    if (state != TASK_RUNNABLE || search->sampled != tid)
        perf_ring_close(&search->sampler);
    if (search->sampler.page)
        search->sample_weight += weight;
    else if (state == TASK_RUNNABLE && target_allows_perf(target))
        ask_for_sample(search, tid, weight);
}

void holder_search_collect(struct holder_search *search, struct target *target)
{
    const struct perf_event_header *record = perf_ring_next(&search->sampler);
    if (!record || record->type != PERF_RECORD_SAMPLE)
        return;
    struct walk walk;
    walk_sample(&walk, &target->map, (const void *)(record + 1));
    perf_ring_close(&search->sampler);
    vote(search, target,
         (struct vote){.tid = search->sampled,
                       .at.stack = ledger_stack(&target->ledger, &walk),
                       .weight = search->sample_weight});
}

void holder_search_end(struct holder_search *search, struct wait *wait)
{
    if (!search->kind)
        return;
    struct vote *all = (struct vote *)search->votes->data;
    guint best = 0;
    for (guint i = 1; i < search->votes->len; i++)
        best = all[i].weight > all[best].weight ? i : best;
    wait->flags |= search->kind;
    if (search->votes->len) {
        wait->other_name = g_steal_pointer(&all[best].name);
        wait->other_id = all[best].id;
        wait->other = all[best].at;
    }
    for (guint i = 0; i < search->votes->len; i++)
        g_free(all[i].name);
    g_array_unref(search->votes);
    perf_ring_close(&search->sampler);
    memset(search, 0, sizeof(*search));
}

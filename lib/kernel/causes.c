/* SPDX-License-Identifier: MIT */
#include "causes.h"

#include <sched.h>
#include <sys/resource.h>

#include "clock.h"
#include "format/warning.h"
#include "real_clock.h"
#include "recorder/capture/session.h"
#include "settings/settings.h"

enum {
    SWITCH_PAGES = 4,
    FAULT_PAGES = 1,
    /* A header, then the time and the CPU, or the address. */
    SWITCH_RECORD = 24,
    FAULT_RECORD = 16,
    /* The oldest records may be overwritten while we read. */
    RING_MARGIN = 16,
    HUGE_PAGE = 2 << 20,
};

static const struct perf_event_mmap_page no_ring;

static int open_rings(struct pp_causes *causes)
{
    struct perf_event_attr switches = {.type = PERF_TYPE_SOFTWARE,
                                       .config = PERF_COUNT_SW_DUMMY,
                                       .context_switch = 1,
                                       .use_clockid = 1,
                                       .clockid = CLOCK_MONOTONIC,
                                       .sample_id_all = 1,
                                       .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU};
    struct perf_event_attr faults = {.type = PERF_TYPE_SOFTWARE,
                                     .config = PERF_COUNT_SW_PAGE_FAULTS,
                                     .sample_period = 1,
                                     .sample_type = PERF_SAMPLE_ADDR};
    *causes = (struct pp_causes){&no_ring, &no_ring, .source = PP_CAUSES_PERF};
    int error = pp_perf_map(pp_perf_open(&switches), SWITCH_PAGES, &causes->switches);
    if (!error)
        error = pp_perf_map(pp_perf_open(&faults), FAULT_PAGES, &causes->faults);
    if (error)
        pp_causes_stop(causes);
    else
        causes->time_away = pp_real_clock_ns(CLOCK_MONOTONIC) - causes->switches->time_running;
    return error;
}

static void note_refusal(int error)
{
    pp_note(PP_WARNING_NO_CAUSES,
            "the cause of peaks is unknown (%s); %s is still measured. PEAKPROF_CAUSES=rusage "
            "finds it with system calls at each begin and end.",
            pp_perf_refusal(error), pp_session_primary_metric());
}

enum pp_cause_source pp_causes_choose(void)
{
    static const enum pp_cause_source sources[] = {PP_CAUSES_PERF, PP_CAUSES_RUSAGE,
                                                   PP_CAUSES_NONE};
    enum pp_cause_source source = sources[pp_setting_choice(PP_SETTING_CAUSES)];
    struct pp_causes trial;
    int error = source == PP_CAUSES_PERF ? open_rings(&trial) : 0;
    if (error)
        note_refusal(error);
    else if (source == PP_CAUSES_PERF)
        pp_causes_stop(&trial);
    return error ? PP_CAUSES_NONE : source;
}

void pp_causes_start(struct pp_causes *causes, enum pp_cause_source source)
{
    *causes = (struct pp_causes){&no_ring, &no_ring, .source = source};
    int error = source == PP_CAUSES_PERF ? open_rings(causes) : 0;
    if (error)
        note_refusal(error);
}

void pp_causes_stop(struct pp_causes *causes)
{
    if (causes->switches != &no_ring)
        pp_perf_unmap(causes->switches, SWITCH_PAGES);
    if (causes->faults != &no_ring)
        pp_perf_unmap(causes->faults, FAULT_PAGES);
    pp_causes_start(causes, PP_CAUSES_NONE);
}

static uint64_t ring_word(const struct perf_event_mmap_page *ring, uint64_t at)
{
    const volatile uint64_t *data =
        (const volatile uint64_t *)((uintptr_t)ring + (uintptr_t)ring->data_offset);
    return data[(at & (ring->data_size - 1)) / 8];
}

static uint64_t oldest_readable(const struct perf_event_mmap_page *ring, uint64_t seen,
                                uint64_t head, uint64_t record)
{
    return head - PP_MIN(head - seen, (ring->data_size / record - RING_MARGIN) / 2 * 2 * record);
}

static void take_switches(struct pp_causes *causes, struct pp_evidence *evidence)
{
    const struct perf_event_mmap_page *ring = causes->switches;
    uint64_t head = PP_ACQUIRE(ring->data_head);
    if (head == causes->switches_seen)
        return;
    /* At each return to the CPU, the kernel notes how long the thread has been on it. */
    uint64_t time_on_cpu = 0;
    for (uint64_t before = 0; before != head; head = PP_ACQUIRE(ring->data_head)) {
        before = head;
        time_on_cpu = *(const volatile __u64 *)&ring->time_running;
    }
    uint64_t time_away = ring_word(ring, head - SWITCH_RECORD + 8) - time_on_cpu;
    uint64_t first = oldest_readable(ring, causes->switches_seen, head, SWITCH_RECORD);
    /* A thread that is running has come back from every switch, so the records pair up. */
    for (uint64_t out = first; out + SWITCH_RECORD < head; out += (uint64_t)2 * SWITCH_RECORD) {
        uint64_t in = out + SWITCH_RECORD;
        uint64_t away = ring_word(ring, in + 8) - ring_word(ring, out + 8);
        if (ring_word(ring, out) >> 32 & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) {
            evidence->preemptions++;
            evidence->preempted_ns += away;
        } else {
            evidence->blocks++;
            evidence->blocked_ns += away;
        }
        evidence->migrations += ring_word(ring, in + 16) != ring_word(ring, out + 16);
    }
    evidence->lost_switches = (uint32_t)((first - causes->switches_seen) / SWITCH_RECORD / 2);
    uint64_t unread = time_away - causes->time_away - evidence->preempted_ns - evidence->blocked_ns;
    if (evidence->lost_switches)
        evidence->lost_ns = (int64_t)unread < 0 ? 0 : unread;
    causes->time_away = time_away;
    causes->switches_seen = head;
}

static void take_faults(struct pp_causes *causes, struct pp_evidence *evidence)
{
    const struct perf_event_mmap_page *ring = causes->faults;
    uint64_t head = PP_ACQUIRE(ring->data_head);
    if (head == causes->faults_seen)
        return;
    evidence->page_faults = (uint32_t)((head - causes->faults_seen) / FAULT_RECORD);
    /* A walk through fresh memory that faults only every 2 MB is getting huge pages. */
    uint64_t at = oldest_readable(ring, causes->faults_seen, head, FAULT_RECORD) + 8;
    for (; at + FAULT_RECORD < head; at += FAULT_RECORD)
        evidence->huge_page_faults +=
            ring_word(ring, at + FAULT_RECORD) - ring_word(ring, at) == HUGE_PAGE;
    causes->faults_seen = head;
}

static void take_usage(struct pp_causes *causes, struct pp_evidence *evidence)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    struct pp_evidence now = {
        .blocked_ns = pp_clock_ns() - pp_real_clock_ns(CLOCK_THREAD_CPUTIME_ID),
        .preemptions = (uint32_t)usage.ru_nivcsw,
        .blocks = (uint32_t)usage.ru_nvcsw,
        .page_faults = (uint32_t)(usage.ru_minflt + usage.ru_majflt),
    };
    int cpu = sched_getcpu();
    evidence->preemptions = now.preemptions - causes->usage.preemptions;
    evidence->blocks = now.blocks - causes->usage.blocks;
    evidence->page_faults = now.page_faults - causes->usage.page_faults;
    evidence->migrations = cpu != causes->cpu;
    /* The time away is not split by kind, and a sleep is usually the longer one. */
    uint64_t away = (uint64_t)PP_MAX((int64_t)(now.blocked_ns - causes->usage.blocked_ns), 0);
    if (evidence->blocks)
        evidence->blocked_ns = away;
    else if (evidence->preemptions)
        evidence->preempted_ns = away;
    causes->usage = now;
    causes->cpu = cpu;
}

bool pp_causes_take(struct pp_causes *causes, struct pp_evidence *evidence)
{
    if (causes->source != PP_CAUSES_RUSAGE && !pp_causes_pending(causes))
        return false;
    *evidence = (struct pp_evidence){0};
    if (causes->source == PP_CAUSES_RUSAGE)
        take_usage(causes, evidence);
    take_switches(causes, evidence);
    take_faults(causes, evidence);
    causes->all_seen = causes->switches_seen + causes->faults_seen;
    pp_evidence_add(&causes->total, evidence);
    return true;
}

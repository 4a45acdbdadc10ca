/* SPDX-License-Identifier: MIT */
/* Whether a slow iteration is the code's fault or the machine's. */
#include <string.h>

#include "assemble.h"
#include "budgets.h"
#include "order.h"
#include "waits.h"

/* Generous prices, since a fault in a virtual machine costs several times one on bare metal. */
enum { FAULT_NS = 8000, HUGE_FAULT_NS = 200000 };

/* Sums over iterations; then, divided by their count, a usual one. */
struct usual {
    double count;
    double values[PP_MAX_METRICS];
    double off_cpu_ns;
    double blocked_ns;
    double suspended_ns;
    double running_ns; /* only of a usual one */
    double page_faults;
};

/* Switches whose records were lost may be of either kind. A wait that every iteration has does not
 * outweigh a preemption. */
static enum cause kind_of_absence(const struct pp_evidence *evidence, const struct usual *usual)
{
    uint64_t blocked = less(evidence->blocked_ns, round_to_count(usual->blocked_ns));
    if (evidence->preempted_ns > blocked + evidence->lost_ns)
        return CAUSE_PREEMPTED;
    return blocked >= evidence->preempted_ns + evidence->lost_ns ? CAUSE_BLOCKED : CAUSE_UNKNOWN;
}

static void leave_out(struct usual *usual, const struct peak *peak)
{
    usual->count--;
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        usual->values[i] -= peak->values[i] == PP_NO_VALUE ? usual->values[i] / (usual->count + 1)
                                                           : (double)peak->values[i];
    usual->off_cpu_ns -= (double)time_off_cpu(&peak->evidence);
    usual->blocked_ns -=
        (double)(peak->evidence.blocked_ns + waits_sum(peak->waits, PP_WAIT_WOKEN));
    usual->suspended_ns -= (double)peak->suspended_ns;
    usual->page_faults -= peak->evidence.page_faults;
}

static struct usual sum_of_all(const struct summary *summary)
{
    struct usual usual = {.count = (double)summary->metrics[0].figures.count,
                          .off_cpu_ns = (double)summary->off_cpu_ns,
                          .blocked_ns = (double)summary->blocked_ns,
                          .suspended_ns = (double)summary->suspended_ns,
                          .page_faults = (double)summary->page_faults};
    /* Where a counter failed, the metrics have different counts. */
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        usual.values[i] = pp_figures_mean(&summary->metrics[i].figures) * usual.count;
    return usual;
}

static struct usual mean_of(struct usual sums)
{
    struct usual mean = {.count = sums.count};
    if (sums.count < 1)
        return mean;
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        mean.values[i] = MAX(sums.values[i], 0) / sums.count;
    mean.off_cpu_ns = MAX(sums.off_cpu_ns, 0) / sums.count;
    mean.blocked_ns = MAX(sums.blocked_ns, 0) / sums.count;
    mean.suspended_ns = MAX(sums.suspended_ns, 0) / sums.count;
    mean.page_faults = MAX(sums.page_faults, 0) / sums.count;
    return mean;
}

static bool stalled(const struct capture *capture, const struct peak *peak,
                    const struct usual *usual)
{
    int cycles = capture_metric(capture, "cycles");
    int instructions = capture_metric(capture, "instructions");
    if (cycles < 0 || instructions < 0 || usual->values[instructions] <= 0 ||
        peak->values[cycles] == PP_NO_VALUE || peak->values[instructions] == PP_NO_VALUE)
        return false;
    double extra_cycles = (double)peak->values[cycles] - usual->values[cycles];
    double extra_work = (double)peak->values[instructions] - usual->values[instructions];
    double explained = extra_work * usual->values[cycles] / usual->values[instructions];
    return extra_cycles > 0 && explained < extra_cycles / 2;
}

/* A job with no excess is judged by most of its time. */
static bool was_suspended(const struct peak *peak, const struct usual *usual, int ns)
{
    double suspended = (double)peak->suspended_ns;
    double excess = (double)peak->values[ns] - usual->values[ns];
    double running = (double)peak->values[ns] - suspended;
    double extra_running = running - usual->running_ns;
    return suspended > 0 && (excess > 0 ? extra_running < excess / 2 : suspended > running);
}

static enum cause judge(const struct capture *capture, const struct peak *peak,
                        const struct usual *usual)
{
    int ns = capture_metric(capture, "ns");
    if (ns >= 0 && was_suspended(peak, usual, ns))
        return CAUSE_SUSPENDED;
    if (!peak->has_evidence || ns < 0)
        return CAUSE_UNKNOWN;
    const struct pp_evidence *evidence = &peak->evidence;
    double half_excess = ((double)peak->values[ns] - usual->values[ns]) / 2;
    double away = (double)time_off_cpu(evidence) - MIN(usual->off_cpu_ns, usual->values[ns]);
    enum cause absence = kind_of_absence(evidence, usual);
    if (half_excess > 0 && away >= half_excess)
        return absence;
    double faults = evidence->page_faults - usual->page_faults;
    double huge_faults = MIN(evidence->huge_page_faults, faults);
    if (half_excess > 0 && faults * FAULT_NS + huge_faults * HUGE_FAULT_NS >= half_excess)
        return CAUSE_PAGE_FAULTS;
    /* One rival gets about half of a core, so a line drawn at a half would decide by chance. */
    if (half_excess > 0 && away >= 2 * half_excess / 3)
        return absence;
    return stalled(capture, peak, usual) ? CAUSE_STALLED : CAUSE_WORK;
}

static void judge_intervals(const struct capture *capture, struct thread *thread)
{
    const struct summary *summary = &thread->summary;
    int ns = MAX(capture_metric(capture, "ns"), 0);
    struct usual sums = {
        .count =
            (double)less(summary->metrics[0].figures.count + summary->cancelled + summary->open, 1),
        .off_cpu_ns = (double)time_off_cpu(&summary->in_intervals),
        .blocked_ns = (double)summary->in_intervals.blocked_ns,
        .page_faults = summary->in_intervals.page_faults};
    FOR_EACH (const struct peak, interval, thread->intervals)
        leave_out(&sums, interval);
    struct usual usual = mean_of(sums);
    memset(usual.values, 0, sizeof(usual.values));
    usual.values[ns] = usual.count >= 1 ? (double)typical_interval(&thread, 1) : 0;
    FOR_EACH (struct peak, interval, thread->intervals) {
        peak_check_evidence(interval);
        interval->cause = judge(capture, interval, &usual);
    }
}

/* A short iteration may have missed its budget and still be below the mean of all. */
static struct usual scaled_to(struct usual usual, const struct peak *miss, bool leaves_out_peaks)
{
    const struct thread *thread = miss->thread;
    const struct pp_budget_figures *budgets = &thread->summary.metrics[miss->budget_metric].budgets;
    uint64_t sum = budgets->sum;
    uint64_t count = budgets->count;
    FOR_EACH (const struct peak, peak, thread->peaks) {
        if (leaves_out_peaks && peak->has_budget && peak->budget_metric == miss->budget_metric) {
            sum = less(sum, peak->budget);
            count = less(count, 1);
        }
    }
    double scale = sum && count ? (double)miss->budget * (double)count / (double)sum : 1;
    for (size_t i = 0; i < PP_MAX_METRICS; i++)
        usual.values[i] *= scale;
    usual.off_cpu_ns *= scale;
    usual.blocked_ns *= scale;
    usual.suspended_ns *= scale;
    usual.running_ns *= scale;
    usual.page_faults *= scale;
    return usual;
}

void judge_causes(const struct capture *capture, struct thread *thread)
{
    judge_intervals(capture, thread);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_extend(all, thread->peaks, NULL, NULL);
    g_ptr_array_extend(all, thread->kept, NULL, NULL);
    g_ptr_array_extend(all, thread->busiest, NULL, NULL);
    g_ptr_array_extend(all, thread->misses, NULL, NULL);
    if (thread->slowest)
        g_ptr_array_add(all, thread->slowest);

    /* Other peaks would skew a mean, so they stay out where enough iterations remain. */
    struct usual ordinary = sum_of_all(&thread->summary);
    FOR_EACH (const struct peak, peak, thread->peaks)
        leave_out(&ordinary, peak);
    guint index;
    if (thread->slowest && !sorted_find(thread->peaks, thread->slowest, order_peaks, &index))
        leave_out(&ordinary, thread->slowest);
    uint64_t median = summary_percentile(&thread->summary, 500);

    FOR_EACH (struct peak, peak, all) {
        struct usual sums = ordinary;
        if (ordinary.count < 1) {
            sums = sum_of_all(&thread->summary);
            if (!peak->warmup)
                leave_out(&sums, peak);
        }
        struct usual usual = mean_of(sums);
        usual.running_ns = usual.values[MAX(capture_metric(capture, "ns"), 0)] - usual.suspended_ns;
        if (peak_is_miss(peak) &&
            pp_budgets_vary(&thread->summary.metrics[peak->budget_metric].budgets))
            usual = scaled_to(usual, peak, ordinary.count >= 1);
        else if (capture_metric(capture, "ns") == 0 && usual.count >= 1)
            usual.values[0] = (double)median;
        peak->cause = judge(capture, peak, &usual);
    }
}

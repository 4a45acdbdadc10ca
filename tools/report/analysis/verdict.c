/* SPDX-License-Identifier: MIT */
/* Whether extra work explains a real peak. */
#include <math.h>

#include "kernel_work.h"
#include "tools/report/model/order.h"
#include "tools/report/util/intern.h"
#include "verdict.h"
#include "wait_places.h"

/* A thread with fewer has no usual iteration of its own, and borrows the region's. */
enum { ENOUGH_ITERATIONS = 8 };

static const double MOST = 0.5;
/* Unusual work runs with cold caches, and a long iteration meets more of the machine. So where the
 * work clearly stands out, a small share is enough. */
static const double CLEARLY_MORE_WORK = 1.5;
static const double SMALL_SHARE = 0.05;
/* Less than most, as a long system call meets more preemption. */
static const double KERNEL_SHARE = 0.25;

const struct thread *twin_thread(const struct region *region, const struct thread *thread)
{
    guint index;
    return sorted_find(region->threads, thread, order_threads, &index)
               ? region->threads->pdata[index]
               : NULL;
}

static const struct summary *peers(const struct region *region, const struct thread *thread)
{
    return thread && !region->jobs && thread->summary.metrics[0].figures.count >= ENOUGH_ITERATIONS
               ? &thread->summary
               : &region->summary;
}

static double ratio_to_others(const struct peak *peak, int metric)
{
    uint64_t value = peak->values[metric];
    return (double)value /
           MAX(mean_of_others(&peak->thread->summary.metrics[metric].figures, value), 1);
}

/* Cycles leave out the kernel's. Where they rank the peaks, the longest iteration may be a peak in
 * time alone, or far more of one in time. */
static int peak_metric(const struct capture *real, const struct peak *peak)
{
    int ns = MAX(capture_metric(real, "ns"), 0);
    return !g_ptr_array_find(peak->thread->peaks, peak, NULL) ||
                   (peak->slowest && ratio_to_others(peak, ns) > 2 * ratio_to_others(peak, 0))
               ? ns
               : 0;
}

static double time_on_cpu(const struct peak *peak, int ns)
{
    double away = (double)(time_off_cpu(&peak->evidence) + peak->suspended_ns);
    return MAX((double)peak->values[ns] - away, 0);
}

static bool may_be_in_kernel(const struct peak *peak, int ns, double excess)
{
    double on_cpu = time_on_cpu(peak, ns);
    /* With any other cause, all of the excess may have been on the CPU. */
    if (peak->cause == CAUSE_PREEMPTED || peak->cause == CAUSE_BLOCKED)
        on_cpu -= (double)peak->values[ns] - excess;
    if (ns == 0)
        on_cpu = MIN(on_cpu, (double)possible_kernel_ns(peak));
    return peak->cause != CAUSE_PAGE_FAULTS && on_cpu >= KERNEL_SHARE * excess;
}

static bool has_workers(const struct region *region)
{
    return node_find(region_tree(region), intern(WORKERS));
}

struct weighing weigh_peak(const struct comparison *comparison,
                           const struct region_comparison *region, const struct real_peak *peak)
{
    const struct thread *thread = peak->real->thread;
    const struct summary *real = peers(region->real, thread);
    const struct summary *work =
        peers(region->deterministic, twin_thread(region->deterministic, thread));
    int metric = peak_metric(comparison->real, peak->real);
    struct weighing weighing = {.metric = metric};
    if (real->metrics[0].figures.count < 2 || work->metrics[0].figures.count < 2)
        return weighing;

    uint64_t value = peak->real->values[metric];
    /* Only the primary metric has a histogram, and so a median. */
    double usual = metric ? mean_of_others(&real->metrics[metric].figures, value)
                          : (double)summary_percentile(real, 500);
    usual = MAX(usual, 1);
    uint64_t usual_work = summary_percentile(work, 500);
    weighing.real_ratio = (double)MAX(value, 1) / usual;
    weighing.work_ratio = pp_bucket(peak->deterministic) == pp_bucket(usual_work)
                              ? 1
                              : (double)peak->deterministic / (double)MAX(usual_work, 1);

    double excess = MAX((double)value - usual, 1);
    double explained = (weighing.work_ratio - 1) * usual;
    /* Where every iteration waits, the usual pace overprices work; unless it waits for workers. */
    if (metric == capture_metric(comparison->real, "ns") && !has_workers(region->deterministic))
        explained = MIN(explained, time_on_cpu(peak->real, metric));
    weighing.is_waiting =
        metric == capture_metric(comparison->real, "ns") && peak_chose_to_wait(peak->real, excess);
    weighing.may_be_in_kernel = metric == capture_metric(comparison->real, "ns") &&
                                may_be_in_kernel(peak->real, metric, excess);
    weighing.share = CLAMP(explained / excess, 0, 1);
    return weighing;
}

enum verdict verdict_of(const struct real_peak *peak, const struct weighing *weighing)
{
    if (weighing->real_ratio <= 0)
        return VERDICT_UNKNOWN;
    if (weighing->is_waiting && (weighing->share < MOST || !peak->paired))
        return VERDICT_WAITING;
    if (weighing->share < (weighing->work_ratio >= CLEARLY_MORE_WORK ? SMALL_SHARE : MOST))
        return VERDICT_MACHINE;
    /* An upper bound can clear the code, but never convict it. */
    return peak->paired ? VERDICT_CODE : VERDICT_UNKNOWN;
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"unknown", "code", "machine", "waiting"};
    return names[verdict];
}

double real_per_instruction(const struct comparison *comparison,
                            const struct region_comparison *region, const char *real_metric)
{
    int real = capture_metric(comparison->real, real_metric);
    int work = capture_metric(comparison->deterministic, "instructions");
    if (real < 0 || work < 0 || !region->deterministic->summary.metrics[work].figures.sum)
        return NAN;
    return pp_figures_mean(&region->real->summary.metrics[real].figures) /
           pp_figures_mean(&region->deterministic->summary.metrics[work].figures);
}

/* SPDX-License-Identifier: MIT */
#include "verdict_text.h"

#include <math.h>

#include "wait_text.h"

enum { LISTED_CALLS = 6 };

struct judged_peak judged_peak_new(const struct comparison *comparison,
                                   const struct region_comparison *region,
                                   const struct real_peak *peak)
{
    struct judged_peak subject = {comparison, region, peak, weigh_peak(comparison, region, peak),
                                  NULL};
    if (peak->twin && subject.weighing.work_ratio > 1 && work_is_weighed(peak))
        subject.explanation = explain_peak(region->deterministic, peak->twin, WITH_INLINED);
    if (subject.explanation && subject.explanation->change == CHANGE_NONE)
        g_clear_pointer(&subject.explanation, explanation_free);
    return subject;
}

bool work_is_of_note(const struct judged_peak *subject)
{
    return subject->explanation &&
           (subject->peak->verdict == VERDICT_CODE || subject->weighing.work_ratio >= 2);
}

const char *fmt_ratio(double ratio)
{
    if (ratio <= 0)
        return "";
    return ratio < 2 ? fmt("%.2fx", ratio) : fmt("%sx", fmt_number(ratio));
}

const char *fmt_real_cost(const struct judged_peak *subject)
{
    int metric = subject->weighing.metric;
    return fmt_amount(subject->peak->real->values[metric],
                      subject->comparison->real->metrics[metric]);
}

static const char *fmt_work(const struct judged_peak *subject)
{
    const struct real_peak *peak = subject->peak;
    double ratio = subject->weighing.work_ratio;
    const char *cost =
        fmt_amount(peak->deterministic, subject->comparison->deterministic->metrics[0]);
    if (ratio <= 1)
        return fmt("%s the usual work (%s%s)",
                   !peak->paired ? "at most"
                   : ratio < 0.9 ? "less than"
                                 : "only",
                   peak->paired ? "" : "up to ", cost);
    return fmt("%s%s the usual work (%s)", peak->paired ? "" : "at most ", fmt_ratio(ratio), cost);
}

const char *fmt_verdict(const struct judged_peak *subject)
{
    const struct real_peak *peak = subject->peak;
    const struct weighing *weighing = &subject->weighing;
    const char *text =
        fmt("iteration %" G_GUINT64_FORMAT " on %s took %s", peak->real->iteration,
            fmt_thread(subject->comparison->real, peak->real), fmt_real_cost(subject));
    if (weighing->real_ratio <= 0)
        return fmt("%s; a single iteration has nothing to stand out from", text);
    text = fmt("%s = %s the %s", text, fmt_ratio(weighing->real_ratio),
               weighing->metric ? "mean" : "median");
    if (region_is_in_doubt(subject->region->deterministic))
        return fmt("%s; its count under Valgrind is not exact, so there is no verdict", text);
    if (!work_is_weighed(peak) && subject->region->mixed)
        return fmt("%s; it cannot be paired with an iteration under Valgrind", text);
    if (!work_is_weighed(peak))
        return fmt("%s; the run under Valgrind has no record of it", text);
    text = fmt("%s, with %s", text, fmt_work(subject));
    if (peak->verdict == VERDICT_CODE || weighing->work_ratio <= 1)
        return text;
    return fmt("%s, which explains under %.0f%% of the delay", text,
               floor(100 * weighing->share) + 1);
}

static const char *advice_on_calls(const struct judged_peak *subject)
{
    const GPtrArray *calls = subject->peak->uncounted_calls;
    const char *lack = calls->len
                           ? fmt("The cause may be a system call, whose time in the kernel "
                                 "Valgrind cannot count: %s.",
                                 fmt_names(calls, LISTED_CALLS, 32))
                           : "The cause may be a system call, which the counted run could not see.";
    if (subject->comparison->real->sample_hz && !subject->weighing.metric)
        return fmt("%s Sampling did not settle that; `strace -T` times each call.", lack);
    return fmt("%s `PEAKPROF_SAMPLE_HZ=5000 peakprof-run --compare%s` finds a call that lasts "
               "some milliseconds, and `strace -T` a shorter one.",
               lack, subject->weighing.metric ? " --backend clock" : "");
}

const char *fmt_verdict_advice(const struct judged_peak *subject)
{
    const struct peak *real = subject->peak->real;
    if (subject->peak->uncounted_calls)
        return advice_on_calls(subject);
    if (subject->peak->verdict == VERDICT_WAITING)
        return advice_on_waits(subject->comparison->real);
    if (subject->peak->verdict == VERDICT_MACHINE) {
        if (real->cause == CAUSE_WORK || real->cause == CAUSE_STALLED)
            return "It stayed on the CPU and ran slowly. Look for cache misses and denormals, "
                   "which the code can still fix. Interrupts and a hypervisor look the same.";
        if (real->cause == CAUSE_PAGE_FAULTS)
            return "Touching and locking its memory beforehand avoids page faults.";
    } else if (subject->explanation && subject->explanation->first_call) {
        return "This is first-call cost. PEAKPROF_WARMUP=1 sets the first iteration apart.";
    } else if (!subject->peak->twin && subject->weighing.real_ratio > 0 &&
               !subject->region->mixed) {
        return fmt(
            "To see what it ran, use `peakprof-run --compare`, or repeat the counted run with "
            "PEAKPROF_KEEP=%s:%" G_GUINT64_FORMAT ".",
            fmt_within(subject->region->real->name, 200), real->iteration);
    }
    return NULL;
}

const char *fmt_verdict_reason(const struct judged_peak *subject)
{
    const struct real_peak *peak = subject->peak;
    if (peak->verdict == VERDICT_CODE)
        return subject->explanation
                   ? fmt_function(subject->explanation->changed->function, FUNCTION_COLUMNS)
                   : "";
    if (peak->verdict == VERDICT_WAITING && peak->real->cause != CAUSE_BLOCKED)
        return "in a system call";
    if (peak->uncounted_calls)
        return "maybe a system call";
    return peak->real->cause == CAUSE_WORK ? "on the CPU" : cause_name(peak->real->cause);
}

const char *fmt_verdict_cause(const struct judged_peak *subject)
{
    const struct peak *real = subject->peak->real;
    const char *cause = fmt_cause(subject->comparison->real, real);
    if (real->cause != CAUSE_WORK)
        return cause;
    /* "work" would contradict the verdict, and means only "on the CPU". */
    return subject->peak->verdict == VERDICT_CODE ? ""
           : g_str_has_prefix(cause, "work: ")    ? cause + sizeof("work: ") - 1
                                                  : cause;
}

/* SPDX-License-Identifier: MIT */
#include "wording.h"

#include <math.h>
#include <string.h>

static bool is_time(const char *metric)
{
    return strcmp(metric, "ns") == 0;
}

const char *fmt_value(uint64_t value, const char *metric)
{
    static const char *const units[] = {"us", "ms", "s"};
    if (!is_time(metric))
        return fmt_count(value);
    if (value < 1000)
        return fmt("%u ns", (unsigned)value);
    double scaled = (double)value / 1000;
    size_t unit = 0;
    for (; scaled >= 999.5 && unit + 1 < PP_COUNT(units); unit++)
        scaled /= 1000;
    return fmt("%.*f %s", scaled < 9.995 ? 2 : scaled < 99.95 ? 1 : 0, scaled, units[unit]);
}

const char *fmt_amount(uint64_t value, const char *metric)
{
    return is_time(metric) ? fmt_value(value, metric)
                           : fmt("%s %s", fmt_count(value), fmt_text(metric));
}

static const char *fmt_source(const struct capture *capture, const char *exactness)
{
    const char *metric = fmt_text(capture->metrics[0]);
    if (is_time(metric))
        return "elapsed time";
    if (strcmp(metric, "model_cycles") == 0)
        return fmt("%s (an estimate for %s)", metric,
                   capture->model[0] ? fmt_text(capture->model) : "the tool's model");
    if (!capture_is_deterministic(capture))
        return fmt("%s (counted by %s)", metric,
                   strcmp(capture->backend, "perf") == 0   ? "perf_event"
                   : strcmp(capture->backend, "papi") == 0 ? "PAPI"
                                                           : "the processor");
    if (capture->abilities & PP_FOREIGN_TOOL)
        return fmt("%s (counted by %s)", metric, fmt_text(capture->counter));
    return fmt("%s (%s)", metric, exactness);
}

const char *fmt_metric(const struct capture *capture)
{
    guint doubted = 0;
    FOR_EACH (const struct region, region, capture->regions)
        doubted += region_is_in_doubt(region);
    return fmt_source(capture,
                      doubted ? fmt("not exact in %s", fmt_plural(doubted, "region")) : "exact");
}

const char *fmt_region_metric(const struct capture *capture, const struct region *region)
{
    if (region->incidents[PP_INLINED_CALLS])
        return fmt_source(capture, "not exact: partial");
    return fmt_source(capture, region_is_in_doubt(region) ? "not exact" : "exact");
}

const char *fmt_tags(struct tags tags)
{
    g_autofree char *raw = tags_to_text(tags);
    return fmt_text(raw);
}

const char *fmt_file(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    return fmt_within(name, 40);
}

const char *fmt_line(const struct frame *frame)
{
    return fmt("%s:%" G_GUINT64_FORMAT, fmt_file(frame->file), frame->line);
}

const char *fmt_frame(const struct frame *frame)
{
    if (!frame->file)
        return fmt_function(frame->function, FUNCTION_COLUMNS);
    g_autofree char *file = g_path_get_basename(frame->file);
    return fmt("%s (%s:%" G_GUINT64_FORMAT ")", fmt_function(frame->function, FUNCTION_COLUMNS),
               fmt_within(file, FUNCTION_COLUMNS), frame->line);
}

const char *fmt_thread(const struct capture *capture, const struct peak *peak)
{
    const char *text = fmt("thread \"%s\"", fmt_text(peak->thread_name));
    if (peak->origin.rank >= 0)
        text = fmt("%s of rank %" G_GINT64_FORMAT, text, peak->origin.rank);
    if (capture->case_count > 1 && peak->test_case && *peak->test_case)
        text = fmt("%s of case \"%s\"", text, fmt_within(peak->test_case, 80));
    else if (capture->processes > 1)
        text = fmt("%s (pid %" G_GUINT64_FORMAT " on %s)", text, peak->origin.pid,
                   fmt_text(peak->origin.host));
    return text;
}

const char *fmt_thread_name(const char *name, int64_t rank)
{
    return rank < 0 ? fmt_text(name) : fmt("rank %" G_GINT64_FORMAT " %s", rank, fmt_text(name));
}

const char *fmt_iteration(const struct capture *capture, const struct peak *peak)
{
    return fmt("iteration %" G_GUINT64_FORMAT " on %s%s%s", peak->iteration,
               fmt_thread(capture, peak), peak->tags.size ? ", " : "", fmt_tags(peak->tags));
}

bool is_start_up_code(const struct frame *frame)
{
    return g_str_equal(frame->function, "start_thread") ||
           g_str_has_prefix(frame->function, "__libc_start_");
}

static void add_clause(GString *text, const char *clause)
{
    g_string_append_printf(text, "%s%s", text->len ? ", " : "", clause);
}

static void add_faults(GString *text, const struct pp_evidence *evidence)
{
    if (evidence->page_faults)
        add_clause(text, fmt_plural(evidence->page_faults, "page fault"));
    if (evidence->huge_page_faults)
        add_clause(text, fmt("%s of them for huge pages", fmt_count(evidence->huge_page_faults)));
}

static void add_preemptions(GString *text, const struct pp_evidence *evidence)
{
    if (evidence->preemptions)
        add_clause(text, fmt("%s off the CPU in %s", fmt_value(evidence->preempted_ns, "ns"),
                             fmt_plural(evidence->preemptions, "preemption")));
}

/* What bears out the cause comes first. */
static const char *fmt_evidence(const struct pp_evidence *evidence, enum cause cause)
{
    GString *text = g_string_new(NULL);
    bool left_cpu = evidence->blocks || evidence->preemptions || evidence->lost_switches;
    if (cause == CAUSE_PAGE_FAULTS)
        add_faults(text, evidence);
    if (cause == CAUSE_WORK && left_cpu)
        add_clause(text, "mostly on the CPU");
    if (cause == CAUSE_PREEMPTED)
        add_preemptions(text, evidence);
    if (evidence->blocks)
        add_clause(text, fmt("%s off the CPU in %s", fmt_value(evidence->blocked_ns, "ns"),
                             fmt_plural(evidence->blocks, "wait")));
    if (cause != CAUSE_PREEMPTED)
        add_preemptions(text, evidence);
    if (evidence->lost_ns)
        add_clause(text,
                   fmt("%s off the CPU in %s more switches, too many to tell waits from "
                       "preemptions",
                       fmt_value(evidence->lost_ns, "ns"), fmt_count(evidence->lost_switches)));
    else if (evidence->lost_switches) /* as format 1 has them */
        add_clause(
            text, fmt("with an estimate for %s more switches", fmt_count(evidence->lost_switches)));
    if (!left_cpu)
        add_clause(text, "on the CPU throughout");
    if (cause != CAUSE_PAGE_FAULTS)
        add_faults(text, evidence);
    if (evidence->migrations)
        add_clause(text, fmt("%s to another core", fmt_plural(evidence->migrations, "move")));
    return fmt_take(text);
}

const char *fmt_cause(const struct capture *capture, const struct peak *peak)
{
    if (peak->cause == CAUSE_NONE)
        return "";
    if (peak->cause == CAUSE_SUSPENDED)
        return fmt("suspended: %s with no thread inside, waiting for its turn or for an event",
                   fmt_value(peak->suspended_ns, "ns"));
    if (!peak->has_evidence)
        return "unknown: context switches and page faults were not recorded";
    const char *text =
        fmt("%s: %s", peak->cause == CAUSE_PAGE_FAULTS ? "page faults" : cause_name(peak->cause),
            fmt_evidence(&peak->evidence, peak->cause));
    double ipc = peak_ipc(capture, peak);
    return ipc > 0 ? fmt("%s, %.2f instructions per cycle", text, ipc) : text;
}

const char *fmt_job(const struct capture *capture, const struct peak *peak)
{
    int ns = capture_metric(capture, "ns");
    if (!peak->visit_count)
        return "";
    const char *visits = fmt_plural(peak->visit_count, "visit");
    if (ns < 0)
        return fmt("ran in %s", visits);
    return fmt("running %s in %s, suspended %s",
               fmt_value(peak->values[ns] - peak->suspended_ns, "ns"), visits,
               fmt_value(peak->suspended_ns, "ns"));
}

const char *fmt_part(const struct capture *capture, const struct region *region,
                     const struct peak *peak, const struct nested *part)
{
    const char *metric = capture->metrics[0];
    double typical = typical_part(capture, region, peak, part->region);
    return fmt(
        "%s: %s%s%s", fmt_within(part->region, FUNCTION_COLUMNS), fmt_value(part->cost, metric),
        part->count > 1 ? fmt(" in %s", fmt_plural(part->count, "iteration")) : "",
        isnan(typical) ? ""
                       : fmt(", against a typical %s", fmt_value(round_to_count(typical), metric)));
}

const char *fmt_tree_advice(const struct capture *capture)
{
    if (capture->abilities & PP_FOREIGN_TOOL)
        return fmt("%s gives peakprof none; start the program with `peakprof-run --tool` in its "
                   "place",
                   fmt_text(capture->counter));
    if (capture_is_deterministic(capture))
        return "no iteration with one was recorded";
    return capture->sample_hz
               ? "raise PEAKPROF_SAMPLE_HZ, or run with PEAKPROF_BACKEND=valgrind"
               : "run with PEAKPROF_BACKEND=valgrind, or natively with PEAKPROF_SAMPLE_HZ";
}

/* A library is named once for a run of offsets into it. */
static const char *without_library(const char *function, const char *previous)
{
    const char *offset = strstr(function, "+0x");
    bool same =
        offset && strncmp(function, previous, (size_t)(offset - function) + strlen("+0x")) == 0;
    return same ? offset : function;
}

const char *fmt_path(const struct explanation *explanation)
{
    enum { FIRST = 2, LAST = 3 };
    const GPtrArray *path = explanation->path;
    if (path->len == 0)
        return fmt_within(explanation->root->function, FUNCTION_COLUMNS);
    g_autoptr(GString) text = g_string_new(NULL);
    const char *previous = "";
    guint skipped = 0;
    for (guint i = 0; i < path->len; i++) {
        const struct contrast *step = path->pdata[i];
        if (path->len > FIRST + LAST + 1 && i >= FIRST && i + LAST < path->len &&
            step != explanation->changed) {
            skipped++;
            continue;
        }
        if (skipped)
            g_string_append_printf(text, " > (%u more)", skipped);
        g_string_append_printf(
            text, "%s%s", i ? " > " : "",
            fmt_function(without_library(step->function, previous), FUNCTION_COLUMNS));
        previous = step->function;
        skipped = 0;
    }
    return fmt("%s", text->str);
}

static const char *fmt_cost_of_call(const struct path_cost *cost, const char *metric)
{
    return fmt_value(round_to_count(cost->total / (cost->calls > 0 ? cost->calls : 1)), metric);
}

const char *fmt_rarity(uint64_t ran_in, uint64_t iterations)
{
    return fmt("runs in %s of %s", fmt_count(ran_in), fmt_plural(iterations, "iteration"));
}

const char *fmt_change(const struct explanation *explanation, const char *metric)
{
    const struct contrast *node = explanation->changed;
    const char *name = node == explanation->root ? fmt_within(node->function, FUNCTION_COLUMNS)
                                                 : fmt_function(node->function, FUNCTION_COLUMNS);
    switch (explanation->change) {
    case CHANGE_NEW:
        if (explanation->ran_in > 1)
            return fmt("%s %s", name, fmt_rarity(explanation->ran_in, explanation->iterations));
        if (explanation->ran_in)
            return fmt("%s is new on this path: it %s", name,
                       fmt_rarity(1, explanation->iterations));
        return explanation->sampled ? fmt("%s is new: no typical sample has it on this path", name)
                                    : fmt("%s is new on this path", name);
    case CHANGE_MORE_CALLS:
        return fmt("%s is called more often: %s call%s against %s", name,
                   fmt_number(node->subject.calls), node->subject.calls == 1 ? "" : "s",
                   fmt_number(node->reference.calls));
    case CHANGE_DEARER:
        if (explanation->sampled && node->reference.total <= 0)
            return fmt("%s costs %s, and had no sample", name,
                       fmt_cost_of_call(&node->subject, metric));
        return fmt(
            "%s is dearer%s: %s against %s", name,
            explanation->sampled || node == explanation->root || node->inlined ? ""
                                                                               : " for each call",
            fmt_cost_of_call(&node->subject, metric), fmt_cost_of_call(&node->reference, metric));
    default:
        return "";
    }
}

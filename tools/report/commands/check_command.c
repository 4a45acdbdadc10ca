/* SPDX-License-Identifier: MIT */
/* From the command line to the rules. */
#include <string.h>

#include "command.h"
#include "settings/quantity.h"
#include "tools/report/check/check_views.h"
#include "tools/report/model/cases.h"
#include "tools/report/model/merge.h"
#include "tools/report/util/intern.h"
#include "tools/report/view/hazard_text.h"
#include "tools/report/view/wording.h"

struct options {
    char *format;
    char *baseline;
    char *max_growth;
    char **statistics;
    char **budgets;
    char **regions;
    char **forbidden;
    char **allowed;
    gboolean allow_incomplete;
};

static const char *intern_span(struct pp_span span)
{
    return intern_field(span.start, span.length);
}

static bool read_statistics(struct rules *rules, char **lists)
{
    rules->on[STATISTIC_MAX] = !lists;
    for (; lists && *lists; lists++) {
        struct pp_span rest = pp_span_of(*lists);
        do {
            int statistic =
                command_choose("--on", intern_span(pp_split(&rest, ",")), statistic_names);
            if (statistic < 0)
                return false;
            rules->on[statistic] = true;
        } while (rest.length);
    }
    return true;
}

/* A limit may go without its region where only one could be meant. */
static const char *with_region(const struct capture *capture, const struct rules *rules,
                               const char *budget)
{
    if (strchr(budget, '=') || !g_ascii_isdigit(budget[0]))
        return budget;
    if (rules->regions->len == 1)
        return intern_format("%s=%s", (const char *)rules->regions->pdata[0], budget);
    guint count = 0;
    const char *name = NULL;
    FOR_EACH (const struct region, region, capture->regions) {
        count += region->name != name;
        name = region->name;
    }
    if (count == 1)
        return intern_format("%s=%s", name, budget);
    command_fail("--budget %s: it is ambiguous which region this is for, since %s has %u; write "
                 "REGION=%s",
                 budget, capture->path, count, budget);
    return NULL;
}

static bool refuse_metric(const struct capture *capture, const char *budget, const char *metric)
{
    g_autoptr(GString) measured = g_string_new(NULL);
    for (uint32_t i = 0; i < capture->metric_count; i++)
        g_string_append_printf(measured, "%s%s", i ? ", " : "", capture->metrics[i]);
    return !command_fail(
        "--budget %s: %s was not measured; %s has %s (%s backend)%s", budget,
        g_str_equal(metric, "ns") ? "time" : intern_format("\"%s\"", metric), capture->path,
        measured->str, capture->backend,
        capture_metric(capture, "ns") < 0 ? "" : ", and time is written in ns, us, ms or s");
}

static bool read_budget(struct rules *rules, const struct capture *capture, const char *typed)
{
    const char *text = with_region(capture, rules, typed);
    if (!text)
        return false;
    struct pp_budget parsed;
    const char *problem = pp_parse_budget(pp_span_of(text), &parsed);
    if (problem)
        return !command_fail("--budget %s: %s", typed, problem);
    if (parsed.tag.length)
        return !command_fail("--budget %s: a capture does not keep every iteration's tags; give "
                             "this budget to the run, as PEAKPROF_BUDGET",
                             typed);
    if (!parsed.metric.length && capture_metric(capture, "ns") == 0)
        return !command_fail("--budget %s: it is ambiguous without a unit, since %s measures time; "
                             "add ns, us or ms",
                             typed, capture->path);
    int metric = parsed.metric.length ? capture_metric(capture, intern_span(parsed.metric)) : 0;
    if (metric < 0)
        return refuse_metric(capture, typed, intern_span(parsed.metric));
    if (metric > 0 && rules->on[STATISTIC_P99])
        return !command_fail("--budget %s: p99 is known only for the primary metric, %s", typed,
                             capture->metrics[0]);
    if (rules->on[STATISTIC_INTERVAL] && metric != capture_metric(capture, "ns"))
        return !command_fail("--budget %s: an interval is a time, so it needs a native run and a "
                             "limit in ns, us, ms or s",
                             typed);
    struct budget budget = {intern_span(parsed.region), (uint32_t)metric, parsed.limit};
    g_array_append_val(rules->budgets, budget);
    return true;
}

/* Each option may be a list, as in PEAKPROF_BUDGET. */
static bool read_budgets(struct rules *rules, const struct capture *capture, char **lists)
{
    for (; lists && *lists; lists++) {
        struct pp_span rest = pp_trim(pp_span_of(*lists));
        do {
            if (!read_budget(rules, capture, intern_span(pp_next_budget(&rest))))
                return false;
        } while (rest.length);
    }
    return true;
}

static bool require_sight(const struct capture *capture, const char *word, bool of_calls,
                          bool of_denormals)
{
    bool sees = capture_sees(capture, PP_HAZARD_SYSCALL) &&
                (!of_calls || capture_sees(capture, PP_HAZARD_LOCK)) &&
                (!of_denormals || capture_sees(capture, PP_HAZARD_DENORMAL));
    return sees || !command_fail("--forbid %s: cannot judge by %s: %s", word, capture->path,
                                 fmt_unseen_hazards(capture, true));
}

static bool forbid(struct rules *rules, const struct capture *capture, const char *word)
{
    enum { ALL = PP_HAZARD_KINDS, NEW };
    const char *choices[NEW + 2] = {[ALL] = "all", [NEW] = "new"};
    memcpy(choices, hazard_kind_names, PP_HAZARD_KINDS * sizeof(*choices));
    int choice = command_choose("--forbid", word, choices);
    bool of_calls = choice != PP_HAZARD_SYSCALL && choice != PP_HAZARD_DENORMAL;
    if (choice < 0 || !require_sight(capture, word, of_calls, choice == PP_HAZARD_DENORMAL))
        return false;
    for (int kind = 0; kind < PP_HAZARD_KINDS; kind++)
        rules->forbids[kind] |= choice == kind || choice == ALL;
    if (choice != NEW)
        return true;
    rules->forbids_new = true;
    return rules->baseline ? require_sight(rules->baseline, word, true,
                                           capture_sees(capture, PP_HAZARD_DENORMAL))
                           : !command_fail("--forbid new needs --baseline FILE");
}

static bool read_forbidden(struct rules *rules, const struct capture *capture, char **lists)
{
    for (; lists && *lists; lists++) {
        struct pp_span rest = pp_span_of(*lists);
        do {
            if (!forbid(rules, capture, intern_span(pp_split(&rest, ",;"))))
                return false;
        } while (rest.length);
    }
    return true;
}

static bool read_rules(struct rules *rules, const struct options *options,
                       const struct capture *capture)
{
    const char *problem =
        options->max_growth ? pp_parse_percent(pp_span_of(options->max_growth), &rules->max_growth)
                            : NULL;
    if (problem)
        return !command_fail("--max-growth %s: %s", options->max_growth, problem);
    g_autoptr(GError) error = NULL;
    if (rules->baseline && !captures_are_comparable(rules->baseline, capture, &error))
        return !command_fail("cannot check against the baseline: %s", error->message);
    for (char **name = options->regions; name && *name; name++)
        g_ptr_array_add(rules->regions, (void *)intern(*name));
    rules->allowed = options->allowed;
    if (!read_statistics(rules, options->statistics) ||
        !read_forbidden(rules, capture, options->forbidden) ||
        !read_budgets(rules, capture, options->budgets))
        return false;
    return !rules->on[STATISTIC_INTERVAL] || rules->budgets->len || rules->baseline ||
           !command_fail("--on interval needs --budget or --baseline, as the run's own budgets are "
                         "for iterations");
}

/* Where nothing else fails, a run that was not measured as asked has no verdict. */
static bool refuse_if_not_as_asked(const struct check *check)
{
    guint count = 0;
    FOR_EACH (const struct finding, finding, check->findings)
        count += finding->test == TEST_AS_ASKED;
    if (!count || count < check->outcomes[OUTCOME_FAILED])
        return false;
    FOR_EACH (const struct finding, finding, check->findings)
        if (finding->test == TEST_AS_ASKED)
            command_fail("cannot judge %sby %s: %s",
                         finding->region ? fmt("\"%s\" ", finding->region) : "",
                         (finding->in_baseline ? check->rules->baseline : check->capture)->path,
                         finding->reason);
    return true;
}

static int report(const struct capture *capture, const struct rules *rules, int format)
{
    static void (*const views[])(FILE *, const struct check *) = {check_text, check_json,
                                                                  check_markdown, check_junit};
    struct check *check = check_new(capture, rules);
    int status = check->outcomes[OUTCOME_FAILED] ? EXIT_CHECK_FAILED : 0;
    if (refuse_if_not_as_asked(check))
        status = EXIT_BAD_INPUT;
    else if (status || check->outcomes[OUTCOME_PASSED])
        views[format](stdout, check);
    else if (rules->baseline)
        status = command_fail("nothing to check: no region ran in both %s and the baseline %s",
                              capture->path, rules->baseline->path);
    else
        status = command_fail("nothing to check: %s has no budget on what it measured; give "
                              "--budget REGION=LIMIT, --baseline FILE or --forbid KIND",
                              capture->path);
    check_free(check);
    return status;
}

/* The file is never guessed: the newest one could be the baseline itself. */
static bool has_one_operand(int argc, char **argv)
{
    for (int i = 1; argc > 2 && i < argc; i++)
        if (!g_file_test(argv[i], G_FILE_TEST_EXISTS))
            return !command_fail(
                "\"%s\" is no file; if it is the rest of a value, quote the whole, "
                "as in --budget 'step=250 us' or --max-growth '2 %%'",
                argv[i]);
    if (argc > 2)
        return !command_fail("check takes one capture; --baseline names the one to compare with, "
                             "and `peakprof-report merge` makes one of many");
    return argc == 2 ||
           !command_fail("name the capture to check; see `peakprof-report check --help`");
}

static bool pair_cases(struct capture *capture, struct capture *baseline)
{
    const struct capture *lump = capture_lost_cases(capture) ? capture : baseline;
    if (capture_lost_cases(lump))
        return !command_fail("cannot check against the baseline: %s had no room to keep its cases "
                             "apart; measure the suite in smaller parts",
                             lump->path);
    if (capture_lacks_cases(capture) && baseline->case_count > 1 && !capture_lacks_cases(baseline))
        return !command_fail("cannot check against the baseline, which has %u cases: %s does not "
                             "keep its cases apart; measure again, or in smaller parts",
                             baseline->case_count, capture->path);
    captures_pair_cases(capture, baseline);
    return true;
}

static int run(const struct options *options, int argc, char **argv)
{
    static const char *const formats[] = {"text", "json", "markdown", "junit", NULL};
    int format = command_choose("--format", options->format, formats);
    if (format < 0 || !has_one_operand(argc, argv))
        return EXIT_BAD_INPUT;
    if (options->max_growth && !options->baseline)
        return command_fail("--max-growth needs --baseline FILE");
    g_autoptr(Capture) capture = command_read_by_case(argv[1]);
    g_autoptr(Capture) baseline =
        capture && options->baseline ? command_read_baseline(options->baseline) : NULL;
    if (!capture || (options->baseline && !baseline))
        return EXIT_BAD_INPUT;
    if (baseline && !pair_cases(capture, baseline))
        return EXIT_BAD_INPUT;
    g_autoptr(GArray) budgets = g_array_new(false, false, sizeof(struct budget));
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    struct rules rules = {.baseline = baseline,
                          .budgets = budgets,
                          .regions = regions,
                          .allow_incomplete = options->allow_incomplete};
    return read_rules(&rules, options, capture) ? report(capture, &rules, format) : EXIT_BAD_INPUT;
}

int check_command(int argc, char **argv)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        {"baseline", 0, 0, G_OPTION_ARG_FILENAME, &options.baseline,
         "Fail where a region grew against this capture or text baseline", "FILE"},
        {"max-growth", 0, 0, G_OPTION_ARG_FILENAME, &options.max_growth,
         "The growth to allow, as in 2% (default 0%)", "PERCENT"},
        {"budget", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.budgets,
         "As in step=250us or step=40,000instructions; repeats", "REGION=LIMIT"},
        {"on", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.statistics,
         "What to judge: any of max (the default), p99, mean, interval", "LIST"},
        {"region", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.regions, "Only this region; repeats",
         "NAME"},
        {"forbid", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.forbidden,
         "Hazards that fail: allocation, lock, syscall, exception, denormal, all, new", "LIST"},
        {"allow", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.allowed,
         "Excuse the hazards with this function on their stack; repeats", "FUNCTION"},
        {"allow-incomplete", 0, 0, G_OPTION_ARG_NONE, &options.allow_incomplete,
         "Accept a process that died or still runs", NULL},
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &options.format,
         "text (the default), json, markdown or junit", "F"},
        G_OPTION_ENTRY_NULL};
    bool parsed = command_parse(&argc, &argv, "FILE",
                                "Exits 1 if a region's worst case is over a budget, or grew "
                                "against a baseline.\nBudgets that the run itself had count too.",
                                entries);
    int status = parsed ? run(&options, argc, argv) : EXIT_BAD_INPUT;
    g_free(options.format);
    g_free(options.baseline);
    g_free(options.max_growth);
    g_strfreev(options.statistics);
    g_strfreev(options.budgets);
    g_strfreev(options.regions);
    g_strfreev(options.forbidden);
    g_strfreev(options.allowed);
    return status;
}

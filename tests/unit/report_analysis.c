/* SPDX-License-Identifier: MIT */
/* Explanations, causes, the gate and the comparison, on runs whose answers are planted. */
#include "report_captures.h"

#include "tools/report/analysis/comparison.h"
#include "tools/report/gate/check.h"
#include "tools/report/gate/gaps.h"

/* A usual iteration costs 100: 10 of its own, 10 in OUTER, and 80 in OUTER's one call of INNER.
 * The worst costs 900, with these calls of `callee` in place of that one. */
static struct capture *run_with_peak(pp_code callee, uint64_t calls)
{
    GByteArray *file = run_new(true, 1, 100, 900);
    const struct pp_path_node path[] = {{.calls = 1, .total = 900},
                                        {OUTER, .calls = 1, .total = 890},
                                        {callee, .calls = calls, .total = 880, .parent = 1}};
    struct pp_peak_record *peak = peak_new(99, 900);
    file_add(file, ADD_ITEMS(peak, nodes, path, PP_COUNT(path)));
    struct pp_tree_node nodes[] = {
        {0}, {.function = OUTER}, {INNER, .parent = 1}, {callee, .parent = 1}};
    for (size_t i = 0; i < 3; i++)
        for (size_t k = 0; k < 99; k++)
            pp_figures_add(&nodes[i].per_call, 100 - 10 * i);
    pp_figures_add(&nodes[0].per_call, 900);
    pp_figures_add(&nodes[1].per_call, 890);
    for (size_t k = 0; k < calls; k++)
        pp_figures_add(&nodes[3].per_call, 880 / calls);
    struct pp_tree_record *page = record_new(PP_SECTION_TREE);
    page->region = REGION_ID;
    file_add(file, ADD_ITEMS(page, nodes, nodes, PP_COUNT(nodes)));
    return file_read(file);
}

static void a_peak_is_explained_by_what_changed(void **state)
{
    (void)state;
    static const struct {
        pp_code callee;
        uint64_t calls;
        enum change change;
        const char *function;
    } cases[] = {{OTHER, 1, CHANGE_NEW, "0x30"},
                 {INNER, 11, CHANGE_MORE_CALLS, "0x20"},
                 {INNER, 1, CHANGE_DEARER, "0x20"}};
    for (size_t i = 0; i < PP_COUNT(cases); i++) {
        g_autoptr(Capture) capture = run_with_peak(cases[i].callee, cases[i].calls);
        struct explanation *explanation =
            explain_peak(step_of(capture), worst_of(capture), REAL_FUNCTIONS);
        assert_int_equal(explanation->change, cases[i].change);
        assert_string_equal(explanation->changed->function, cases[i].function);
        assert_int_equal(explanation->path->len, 2);
        assert_true(explanation->share > 0.99);
        explanation_free(explanation);
    }
}

/* Its worst iteration takes 9 ms, against 1 ms. `evidence` may be NULL. */
static struct capture *native_run(const struct pp_evidence *evidence)
{
    GByteArray *file = run_new(false, 1, 1000000, 9000000);
    struct pp_peak_record *peak = peak_new(99, 9000000);
    file_add(file, ADD_ITEMS(peak, evidence, evidence, evidence ? 1 : 0));
    return file_read(file);
}

static void a_cause_needs_evidence_that_covers_the_excess(void **state)
{
    (void)state;
    static const struct {
        struct pp_evidence evidence;
        enum cause cause;
    } cases[] = {{{.blocked_ns = 7000000, .blocks = 1}, CAUSE_BLOCKED},
                 {{.preempted_ns = 7000000, .preemptions = 1}, CAUSE_PREEMPTED},
                 {{.blocked_ns = 9000, .lost_ns = 7000000, .lost_switches = 9}, CAUSE_UNKNOWN},
                 {{.blocked_ns = 7000000, .lost_ns = 9000, .lost_switches = 9}, CAUSE_BLOCKED},
                 {{.page_faults = 2000}, CAUSE_PAGE_FAULTS},
                 {{.blocked_ns = 100000, .blocks = 1, .page_faults = 3}, CAUSE_WORK}};
    for (size_t i = 0; i < PP_COUNT(cases); i++) {
        g_autoptr(Capture) capture = native_run(&cases[i].evidence);
        g_autoptr(Capture) copy = written_and_read(capture);
        assert_int_equal(worst_of(capture)->cause, cases[i].cause);
        assert_int_equal(worst_of(copy)->cause, cases[i].cause);
    }
    g_autoptr(Capture) blind = native_run(NULL);
    assert_int_equal(worst_of(blind)->cause, CAUSE_UNKNOWN);
}

enum { NO_FAILURE = -1 };

/* The test of the first failure. Growth may be 2%, and `region` may be NULL for no budget. */
static int failure(const struct capture *capture, const struct capture *baseline,
                   const char *region, uint64_t limit)
{
    g_autoptr(GArray) budgets = g_array_new(false, false, sizeof(struct budget));
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    if (region)
        g_array_append_vals(budgets, &(struct budget){intern(region), 0, limit}, 1);
    struct rules rules = {.baseline = baseline,
                          .max_growth = 20000,
                          .on[STATISTIC_MAX] = true,
                          .budgets = budgets,
                          .regions = regions};
    struct check *check = check_new(capture, &rules);
    assert_true(check->findings->len > 0);
    const struct finding *first = check->findings->pdata[0];
    int test = first->outcome == OUTCOME_FAILED ? (int)first->test : NO_FAILURE;
    check_free(check);
    return test;
}

static void the_gate_turns_exactly_at_its_limits(void **state)
{
    (void)state;
    g_autoptr(Capture) baseline = file_read(run_new(true, 1, 100, 1000));
    g_autoptr(Capture) at_limit = file_read(run_new(true, 1, 100, 1020));
    g_autoptr(Capture) beyond = file_read(run_new(true, 1, 100, 1021));
    assert_int_equal(failure(at_limit, baseline, NULL, 0), NO_FAILURE);
    assert_int_equal(failure(beyond, baseline, NULL, 0), TEST_GROWTH);
    assert_int_equal(failure(at_limit, NULL, "step", 1020), NO_FAILURE);
    assert_int_equal(failure(beyond, NULL, "step", 1020), TEST_BUDGET);
}

static void the_gate_fails_what_it_did_not_see(void **state)
{
    (void)state;
    g_autoptr(Capture) capture = file_read(run_new(true, 1, 100, 100));
    assert_int_equal(failure(capture, NULL, "absent", 1000), TEST_PRESENT);
    capture->state = RUN_DIED;
    assert_int_equal(failure(capture, NULL, "step", 1000), TEST_COMPLETE);
}

static enum verdict verdict_with(uint64_t work, uint32_t sees, const char *call,
                                 struct pp_evidence evidence)
{
    GByteArray *file = run_new(true, 2, 100, work);
    file_add(file, peak_new(99, work));
    if (call) {
        struct pp_hazard_record *hazard = record_new(PP_SECTION_HAZARD);
        hazard->region = REGION_ID;
        hazard->kind = PP_HAZARD_SYSCALL;
        hazard->count = hazard->iterations = 100;
        file_add(file, ADD_TEXT(hazard, name, call));
    }
    g_autoptr(Capture) exact = file_read(file);
    exact->abilities |= sees;
    g_autoptr(Capture) real = native_run(&evidence);
    struct comparison *comparison = comparison_new(real, exact, NULL);
    const struct region_comparison *region = comparison->regions->pdata[0];
    struct real_peak peak = g_array_index(region->real_peaks, struct real_peak, 0);
    assert_true(peak.paired && peak.deterministic == work);
    comparison_free(comparison);
    return peak.verdict;
}

static void only_extra_work_blames_the_code(void **state)
{
    (void)state;
    struct pp_evidence none = {0};
    assert_int_equal(verdict_with(900, PP_SEES_SYSTEM_CALLS, "read", none), VERDICT_CODE);
    assert_int_equal(verdict_with(100, PP_SEES_SYSTEM_CALLS, NULL, none), VERDICT_MACHINE);
}

static void a_system_call_takes_evidence_to_blame_the_machine(void **state)
{
    (void)state;
    static const struct {
        struct pp_evidence evidence;
        enum verdict verdict;
    } cases[] = {{{0}, VERDICT_UNKNOWN},
                 {{.preempted_ns = 4000000, .preemptions = 1}, VERDICT_UNKNOWN},
                 {{.preempted_ns = 7000000, .preemptions = 1}, VERDICT_MACHINE},
                 {{.page_faults = 4000}, VERDICT_MACHINE}};
    for (size_t i = 0; i < PP_COUNT(cases); i++) {
        assert_int_equal(verdict_with(100, PP_SEES_SYSTEM_CALLS, "read", cases[i].evidence),
                         cases[i].verdict);
        assert_int_equal(verdict_with(100, 0, NULL, cases[i].evidence), cases[i].verdict);
    }
}

static void every_incident_and_warning_means_something_to_the_gate(void **state)
{
    (void)state;
    for (unsigned kind = 0; kind < PP_INCIDENT_KINDS; kind++)
        if (gap_of_incident(kind) == GAP_UNLISTED || !pp_incident_text(kind))
            fail_msg("incident %u needs its lines in gaps.c and incident.c", kind);
    for (unsigned code = 0; code < PP_WARNING_CODES; code++)
        if (gap_of_warning(code) == GAP_UNLISTED)
            fail_msg("warning %u needs its line in gaps.c", code);
    assert_int_equal(gap_of_incident(PP_INCIDENT_KINDS), GAP_UNLISTED);
    assert_int_equal(gap_of_warning(PP_WARNING_CODES), GAP_UNLISTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_peak_is_explained_by_what_changed),
        cmocka_unit_test(a_cause_needs_evidence_that_covers_the_excess),
        cmocka_unit_test(the_gate_turns_exactly_at_its_limits),
        cmocka_unit_test(the_gate_fails_what_it_did_not_see),
        cmocka_unit_test(every_incident_and_warning_means_something_to_the_gate),
        cmocka_unit_test(only_extra_work_blames_the_code),
        cmocka_unit_test(a_system_call_takes_evidence_to_blame_the_machine),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

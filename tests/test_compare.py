# SPDX-License-Identifier: MIT
"""peakprof-report compare: whether the code or the machine made a real peak."""
import json
import random
import statistics

import pytest

import harness
import hosting
from plans import AWKWARD, AWKWARD_SHOWN, as_input, fits, steps, words

# Both stand far above what a busy machine adds to an ordinary iteration.
WORK = {"filter": 200_000_000, "tag": "heavy"}
SLEEP = {"sleep_ms": 500}


def compare(work, *files):
    return json.loads(work.report("compare", "--format=json", *files).stdout)


def by_iteration(comparison):
    return {peak["iteration"]: peak for peak in comparison["regions"][0]["real_peaks"]}


@pytest.mark.valgrind
def test_extra_work_is_code_and_a_sleep_is_waiting(record, work, probes):
    plan = steps(40, {11: WORK, 29: SLEEP})
    told = work.run(harness.RUN, "--compare", "--backend", "clock", "--", record.program,
                    stdin=as_input(plan)).stderr
    comparison = compare(work, "capture.valgrind", "capture")
    peaks = by_iteration(comparison)
    assert {i for i in peaks if peaks[i]["verdict"] != "machine"} - {29} == {11}
    assert peaks[29]["verdict"] == probes.verdict_on_sleep()
    assert peaks[11]["verdict"] == "code"
    assert peaks[11]["explanation"]["path"] == ["process", "filter"]
    usual = comparison["regions"][0]["deterministic"]["min"]
    assert peaks[11]["deterministic"] == usual + 2 * (WORK["filter"] - plan[0].filter)
    assert peaks[29]["cause"] == probes.cause("blocked") and peaks[29]["real"] >= 500e6
    assert probes.warnings_of(comparison) == []
    assert compare(work, "capture", "capture.valgrind") == comparison

    text = work.report("compare", "capture.valgrind", "capture").stdout
    assert text in told and fits(text)
    assert text.splitlines()[1].split()[0] in ("code:", "machine:", "waiting:", "unknown:")
    assert "code: iteration 11 " in words(text)
    assert f"{probes.verdict_on_sleep()}: iteration 29 " in words(text)
    assert "process > filter" in text
    line = harness.line_of("the filter's loop", "gate/plan.c")
    assert peaks[11]["explanation"]["line"]["line"] == line
    assert f"is at plan.c:{line}, in filter" in words(text) and f"{line} | TURN(turns);" in text


@pytest.mark.valgrind
@pytest.mark.parametrize("name", ["a:1,b", " a@b:2; ", ",a\\x2c", AWKWARD])
def test_real_peaks_are_kept_whatever_the_names(record, work, name):
    work.run(harness.RUN, "--compare", "--backend", "clock", "--", record.program, PEAKS=1,
             stdin=as_input(steps(9, {4: SLEEP}, region=name, thread=name)))
    exact = work.load("capture.valgrind")
    assert [each["iteration"] for each in harness.region(exact, name)["kept"]] == [4]
    assert exact["warnings"] == []


@pytest.mark.valgrind
def test_each_run_takes_only_its_own_settings(record, work):
    work.run(harness.RUN, "--compare", "--backend", "clock", "--", record.program,
             stdin=as_input(steps()), MODEL="cortex-m7", SAMPLE_HZ=100)
    comparison = compare(work, "capture.valgrind", "capture")
    assert comparison["deterministic"]["model"] == "cortex-m7"
    assert not [each for each in comparison["warnings"] if "no effect" in each]


@pytest.mark.quick
@pytest.mark.valgrind
def test_a_little_extra_work_does_not_explain_a_long_wait(record, work, probes):
    plan = steps(30, {7: {"filter": 15000, **SLEEP}})
    files = record("exact", plan), record("real", plan, "clock")
    assert by_iteration(compare(work, *files))[7]["verdict"] == probes.verdict_on_sleep()
    assert "which explains under 1% of the delay" in words(work.report("compare", *files).stdout)


@pytest.mark.valgrind
def test_without_logs_peaks_decide_what_they_can(record, work, probes):
    plan = steps(40, {11: WORK, 29: SLEEP})
    real = record("real", plan, "clock")
    comparison = compare(work, record("exact", steps(40, {11: WORK})), real)
    peaks = by_iteration(comparison)
    assert "correlation" not in comparison["regions"][0]
    assert peaks[11]["verdict"] == "code"
    assert peaks[29]["verdict"] == probes.verdict_on_sleep(under_valgrind_too=False)
    assert "deterministic" not in peaks[29]
    assert peaks[29]["deterministic_at_most"] == comparison["regions"][0]["deterministic"]["min"]


@pytest.mark.valgrind
def test_an_upper_bound_never_convicts_the_code(record, work):
    exact = record("exact", steps(30, {3: {"filter": 20_000_000}, 9: {"filter": 10_000_000}}),
                   PEAKS=1)
    real = record("real", steps(30, {9: {"filter": 10_000_000}}), "clock", PEAKS=30)
    peak = by_iteration(compare(work, exact, real))[9]
    assert peak["verdict"] == "unknown" and peak["deterministic_at_most"] == record.cost(exact)
    assert "PEAKPROF_KEEP=step:" in work.report("compare", exact, real).stdout


@pytest.mark.valgrind
def test_iterations_are_paired_within_their_thread(record, work, probes):
    plan = (steps(20, {5: WORK}, thread="audio") +
            steps(20, {5: SLEEP}, thread="video", decode=50000))
    comparison = compare(work, record("exact", plan, LOG=20),
                         record("real", plan[20:] + plan[:20], "clock", LOG=20))
    (region,) = comparison["regions"]
    verdicts = {peak["thread"]: peak["verdict"] for peak in region["real_peaks"]
                if peak["iteration"] == 5}
    assert verdicts == {"audio": "code", "video": probes.verdict_on_sleep()}
    assert region["pairs"] == 40


@pytest.mark.valgrind
@hosting.needs_sde
@pytest.mark.parametrize("seed", range(3))
def test_figures_match_the_scripted_costs(record, build, work, seed):
    """PAPI's software-defined counter stands in for time, so that both sides are known."""
    chance = random.Random(seed)
    turns = chance.sample(range(1000, 9000), 60)
    costs = [turn * 3 + chance.randrange(20000) for turn in turns]
    exact = record("exact", [steps(1, filter=turn)[0] for turn in turns], LOG=50)
    hosting.Host("papi", build, work).script("string tag usual", hosting.passes(*costs), LOG=40,
                                             OUTPUT="real", PEAKS=60)
    comparison = compare(work, exact, "real")
    (region,) = comparison["regions"]
    assert region["correlation"] == pytest.approx(statistics.correlation(turns[20:], costs[20:]))
    assert region["same_peak"] == (turns.index(max(turns)) == costs.index(max(costs)))
    assert region["real"]["mean"] == pytest.approx(statistics.mean(costs))
    overhead = region["deterministic"]["min"] - 2 * min(turns)
    peaks = by_iteration(comparison)
    assert [(peaks[i]["real"], peaks[i]["deterministic"] - overhead) for i in range(10, 60)] == \
        [(costs[i], 2 * turns[i]) for i in range(10, 60)]
    elapsed = harness.region(work.load("real"), "step")["metrics"]["ns"]["sum"]
    assert region["ns_per_instruction"] == pytest.approx(elapsed / (2 * sum(turns) + 60 * overhead))


@pytest.mark.valgrind
@hosting.needs_sde
def test_longest_iteration_is_judged_where_a_counter_ranks(record, build, work, probes):
    exact = record("exact", steps(20, {3: {"filter": 100000}}), LOG=20)
    hosting.Host("papi", build, work).script(
        "string tag usual", hosting.passes(*[100] * 3, 1000, *[100] * 8),
        "begin step; spend 90; sleep 300; end step", hosting.passes(*[100] * 7), OUTPUT="real")
    comparison = compare(work, exact, "real")
    peaks = by_iteration(comparison)
    assert comparison["regions"][0]["same_peak"] and peaks[3]["verdict"] == "code"
    verdict = probes.verdict_on_sleep(under_valgrind_too=False)
    assert peaks[12]["verdict"] == verdict and peaks[12]["ns"] >= 300e6
    text = words(work.report("compare", exact, "real").stdout)
    assert f"{verdict}: iteration 12 " in text


@pytest.mark.valgrind
@hosting.needs_sde
def test_longest_iteration_is_judged_by_time_where_its_count_hardly_stands_out(record, build, work,
                                                                               probes):
    exact = record("exact", steps(20, {12: {"sleep_ms": 1}}), LOG=20)
    hosting.Host("papi", build, work).script(
        "string tag usual", hosting.passes(*[100] * 12),
        "begin step; spend 130; sleep 300; end step", hosting.passes(*[100] * 7), OUTPUT="real")
    assert by_iteration(compare(work, exact, "real"))[12]["verdict"] == probes.verdict_on_sleep()


@pytest.mark.valgrind
@pytest.mark.skipif(harness.SANITIZE != "none", reason="a sanitizer has its own free()")
def test_work_in_the_kernel_is_not_blamed_on_the_machine(build, work):
    work.run(harness.RUN, "--compare", "--backend", "clock", "--",
             build("gate/kernel_work.c", "-Wl,-z,now"), PEAKS=30)
    peaks = by_iteration(compare(work, "capture.valgrind", "capture"))
    assert {(i % 3, peak["verdict"], *peak.get("uncounted_calls", [])) for i, peak in peaks.items()
            if peak["cause"] in ("work", "unknown") and peak["verdict"] != "code"} >= {
        (0, "machine"), (1, "unknown", "read"), (2, "unknown", "munmap")}
    assert not [i for i, peak in peaks.items()
                if i % 3 and (peak["cause"], peak["verdict"]) == ("work", "machine")]
    text = words(work.report("compare", "--region=step", "capture.valgrind", "capture").stdout)
    assert "The cause may be a system call" in text and "PEAKPROF_SAMPLE_HZ=" in text


@pytest.mark.valgrind
def test_equal_work_has_no_worst_iteration_to_share(record, work):
    (region,) = compare(work, record("exact", steps(20), LOG=20),
                        record("real", steps(20, {9: SLEEP}), "clock", LOG=20))["regions"]
    assert not region["same_peak"] and "correlation" not in region


@pytest.mark.valgrind
def test_runs_that_differed_are_warned_of(record, work, probes):
    exact = record("exact", steps(20) + steps(2, region="setup"), LOG=30)
    real = record("real", steps(25, {4: {"tag": "other"}, 23: SLEEP}), "clock", LOG=30)
    comparison = compare(work, exact, real)
    counts, tags, regions = probes.warnings_of(comparison)
    assert "25 iterations natively, and 20 under Valgrind" in counts
    assert 'iteration 4 has tag="other" natively, and tag="usual"' in tags
    assert '"setup" ran only under Valgrind' in regions
    assert by_iteration(comparison)[23]["verdict"] == "unknown"


@pytest.mark.valgrind
def test_processes_that_share_a_thread_name_are_not_paired(record, work, probes):
    heavy = steps(20, {5: {"filter": 10_000_000}})
    work.report("merge", "-o", "exact", record("a", heavy, LOG=40), record("b", steps(20), LOG=40))
    work.report("merge", "-o", "real", record("c", heavy, "clock", LOG=40),
                record("d", steps(20), "clock", LOG=40))
    comparison = compare(work, "exact", "real")
    assert comparison["regions"][0]["pairs"] == 0
    assert "cannot be paired" in probes.warnings_of(comparison)[0]
    text = work.report("compare", "exact", "real").stdout
    assert "PEAKPROF_LOG" not in text and "PEAKPROF_KEEP" not in text


@pytest.mark.valgrind
def test_names_stay_text(record, work):
    plan = [step for i in range(6) for step in steps(9, region=AWKWARD + "x" * 50 * i,
                                                     thread=AWKWARD, tag=AWKWARD)]
    files = record("exact", plan, LOG=9), record("real", plan, "clock", LOG=9)
    assert compare(work, *files)["regions"][0]["name"] == AWKWARD
    assert fits(work.report("compare", *files).stdout)
    assert work.report("compare", "--region", AWKWARD, *files).stdout.startswith(AWKWARD_SHOWN)


@pytest.mark.valgrind
def test_captures_with_no_region_in_common_are_refused(record, work):
    files = record("exact", steps(region="a")), record("real", steps(region="b"), "clock")
    assert "no region ran in both" in work.report("compare", *files, status=2).stderr


def test_two_captures_of_a_kind_are_refused(record, work, backend):
    path = record("capture", steps(), backend)
    assert "were both made" in work.report("compare", path, path, status=2).stderr
    assert "takes two captures" in work.report("compare", path, status=2).stderr


@pytest.mark.quick
def test_stored_captures_are_compared_without_valgrind(work):
    """Sanitizers cannot run Valgrind, so this is how they reach the comparison."""
    exact, real = (harness.SOURCE / "tests" / "golden" / f"v1-{name}.capture"
                   for name in ("valgrind", "clock"))
    regions = compare(work, exact, real)["regions"]
    assert regions and fits(work.report("compare", exact, real).stdout)
    for region in regions:
        peaks = harness.region(work.load(real), region["name"])["peaks"]
        assert [each["real"] for each in region["real_peaks"]] == [each["cost"] for each in peaks]
        assert region["deterministic"]["max"] == \
            harness.region(work.load(exact), region["name"])["max"]

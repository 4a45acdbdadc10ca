# SPDX-License-Identifier: MIT
"""The gate passes only what it saw."""
import json
import random

import pytest

import capture_file
import hosting
from harness import RUN, region
from plans import steps, words

BUDGET = "step=250ms"
# A name of programs/gate/faults.c, settings, and the words by which the gate must stop.
FAULTS = [
    ("no_begin", {}, "no begin"),
    ("wrong_order", {}, "wrong order"),
    ("null_region", {}, "NULL"),
    ("lone_resume", {}, "no pause"),
    ("thread_ends", {}, "its thread ended"),
    ("exits", {}, "still open"),
    ("killed", {}, "incomplete"),
    ("too_deep", {}, "depth limit"),
    ("long_name", {}, "16,384 bytes"),
    ("many_regions", {}, "4,096 regions"),
    ("idle_budget", {}, "other: no iteration"),
    ("unmeasured_budget", {}, '"model_cycles" was not measured'),
    ("none", {"BUDGET": "stpe=250ms"}, "stpe: no iteration"),
    ("none", {"BUDGET": "step=250sm"}, "sm"),
    ("none", {"BUDGET": "step=250"}, "without a unit"),
    ("none", {"BUDGET": "step:250ms"}, "expected REGION=LIMIT"),
    ("none", {"BUDGET": "step=9s," * 4096 + BUDGET}, "4,096 budgets"),
    ("none", {"BUDGET": "step=9s", "BUGDET": BUDGET}, "nearest is PEAKPROF_BUDGET"),
    ("none", {"MODEL": "cortex-m4"}, "PEAKPROF_MODEL"),
    ("none", {"EVENTS": "PAPI_TOT_INS"}, "PEAKPROF_EVENTS"),
    ("none", {"WARMUP": "some"}, "PEAKPROF_WARMUP"),
]
# These cost detail at most, or are the user's choice.
HARMLESS = [
    ("none", {}), ("cancel", {}), ("long_tag", {}), ("open_tags", {}), ("many_threads", {}),
    ("none", {"WARMUP": 1}), ("none", {"PEAKS": 1001}), ("none", {"LOG": 10**8}),
    ("none", {"SAMPLE_HZ": 20001}), ("none", {"KEEP": "step:99," * 1025}),
    ("none", {"VERSION_OF_MINE": 1}), ("deep_stack", {"CALLERS": 1}),
    ("many_stacks", {"CALLERS": 1}), ("long_thread_name", {}), ("failed_exec", {}),
    ("empties_output", {}), ("open_tags", {"LOG": 5, "SAMPLE_HZ": 1000}),
]


@pytest.fixture
def run(build, work):
    def run(spike, fault, **settings):
        return work.run(build("gate/faults.c"), spike, fault, status=None,
                        **{"BACKEND": "clock", "BUDGET": BUDGET, **settings})
    return run


def gate(work, *arguments):
    result = work.report("check", *arguments, status=None)
    return result.returncode, words(result.stdout + result.stderr)


@pytest.mark.parametrize("seed", range(len(FAULTS)))
def test_no_fault_lets_a_spike_pass(run, work, seed):
    chance = random.Random(seed)
    fault, settings, cause = FAULTS[seed]
    for spike in chance.choice([10, 10, chance.randrange(1, 10)]), -1:
        run(spike, fault, **settings)
        if chance.random() < 0.5:
            work.report("merge", "-o", "capture", "capture")
        forgiving = ["--allow-incomplete"] if fault != "killed" and chance.random() < 0.5 else []
        status, text = gate(work, *forgiving, "capture")
        assert status in (1, 2) and cause in text


@pytest.mark.parametrize("seed", range(len(HARMLESS)))
def test_lost_detail_leaves_the_verdict_alone(run, work, seed):
    fault, settings = HARMLESS[seed]
    for spike, status in (random.Random(seed).randrange(1, 20), 1), (-1, 0):
        run(spike, fault, **{"BUDGET": BUDGET if status else "step=99s", **settings})
        assert gate(work, "capture")[0] == status


@pytest.mark.quick
def test_loss_in_the_baseline_stops_it_too(run, work):
    run(-1, "wrong_order", OUTPUT="baseline")
    run(-1, "none", BUDGET=None)
    arguments = "--baseline=baseline", "--max-growth=1e12%", "--format=json", "--region=step"
    checks = json.loads(work.report("check", *arguments, "capture", status=1).stdout)["checks"]
    assert [(each["check"], each.get("in_baseline")) for each in checks] == \
        [("whole", True), ("growth", None)]


def test_death_of_one_process_excuses_no_other(run, work):
    for fault in "killed", "exits":
        run(-1, fault, OUTPUT=fault, BUDGET="step=99s")
    assert gate(work, "--allow-incomplete", "killed")[0] == 0
    work.report("merge", "-o", "both", "killed", "exits")
    assert gate(work, "--allow-incomplete", "both")[0] == 1
    run(-1, "killed", BUDGET="step=99s,stpe=1s")
    assert gate(work, "--allow-incomplete", "capture")[0] == 1


def test_budgeted_region_needs_only_one_process(record, work, backend):
    unit = "s" if backend == "clock" else "M instructions"
    for name in "ab":
        record(name, steps(3, region=name), backend, BUDGET=f"a=99{unit},b=99{unit}")
        assert gate(work, name)[0] == 1 and gate(work, "--region", name, name)[0] == 0
    work.report("merge", "-o", "both", "a", "b")
    assert gate(work, "both")[0] == 0 and work.load("both")["warnings"] == []


@pytest.mark.valgrind
def test_misspelt_model_is_refused(record, work):
    status, text = gate(work, "--budget=step=9M", record("capture", steps(3), MODEL="cortex_m4"))
    assert status == 2 and "cortex_m4" in text


@hosting.needs_sde
def test_counter_fault_stops_only_the_metric_that_it_hit(build, work):
    hosting.Host("papi", build, work).script(hosting.passes(5), "begin step; shift -3; end step")
    status, text = gate(work, "--budget=step=9", "capture")
    assert status == 1 and f"left 1 iteration without {hosting.COST}" in text
    assert gate(work, "--budget=step=99s", "capture")[0] == 0


def test_warning_of_a_later_release_stops_it(record, work):
    data = (work.folder / record("capture", steps(3), "clock")).read_bytes()
    assert gate(work, "--budget=step=99s", "capture")[0] == 0
    news = capture_file.record(capture_file.WARNING, 999, code=999, text=capture_file.text(b"news"))
    (work.folder / "later").write_bytes(data[:16] + news.packed() + data[16:])
    status, text = gate(work, "--budget=step=99s", "later")
    assert status == 1 and text.startswith("FAILED: 1 of 2 checks news")


@pytest.mark.parametrize("typed, limit", [
    ("16.666666666666668ms", 16666666), ("0.016666666666666666s", 16666666),
    ("1.6666666666666668e-05s", 16666), ("16666666.666666666ns", 16666666),
    ("16666666666666668e-9ns", 16666666)])
def test_computed_budget_is_rounded_down(record, work, typed, limit):
    record("capture", steps(1), "clock", BUDGET=f"step={typed}")
    assert region(work.load(), "step")["metrics"]["ns"]["budget"] == limit


def test_unknown_variable_is_named_once(build, work, backend):
    program = build("gate/faults.c")
    for command in ([program, -1, "none"], [RUN, "--backend", backend, "true"],
                    [RUN, "--backend", backend, "sh", "-c", f"{program} -1 none; " * 2]):
        messages = words(work.run(*command, status=None, BACKEND=backend, PEEKS=3).stderr)
        assert messages.count("PEAKPROF_PEEKS") == 1 and "nearest is PEAKPROF_PEAKS" in messages


def test_tags_of_open_iterations_name_their_own_limit(run, work):
    run(-1, "open_tags")
    (warning,) = work.load()["warnings"]
    assert "24 KiB" in warning

# SPDX-License-Identifier: MIT
"""Budgets that vary: each iteration is judged by its own, and the misses lead."""
import fractions
import json
import random

import pytest

import harness
from hosting import COST, everywhere, exactly, natively
from plans import words

SOURCE = harness.PROGRAMS / "deadlines" / "blocks.c"
FAULT, EACH_FRAME = (harness.line_of(mark, SOURCE) for mark in ("the fault", "each frame"))


def check(work, *options, status=1):
    return json.loads(work.report("check", "--format=json", *options, "capture",
                                  status=status).stdout)["checks"]


def block(frames, cost, kind="int"):
    return f"begin step; {kind} frames {frames}; spend {cost}; end step"


@exactly
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("by_tag", [False, True])
def test_misses_are_those_that_brute_force_finds(host, seed, by_tag):
    chance = random.Random(seed)
    blocks = [(chance.choice([16, 100, 512]), chance.randrange(1, 3000)) for _ in range(200)]
    host.script(*[("" if by_tag else f"budget step {COST} {5 * frames};") + block(frames, cost)
                  for frames, cost in blocks], BUDGET="step=5/frames" if by_tag else None)
    over = sorted((-fractions.Fraction(cost, 5 * frames), number)
                  for number, (frames, cost) in enumerate(blocks) if cost > 5 * frames)
    region = host.region()
    assert region["metrics"][COST]["over_budget"] == len(over)
    assert [(each["cost"], each["budget"]) for each in region["misses"]] == [
        (blocks[number][1], 5 * blocks[number][0]) for _, number in over[:5]]
    (finding,) = check(host.work)
    assert (finding["peak"]["iteration"], finding["over_budget"]) == (over[0][1], len(over))
    host.work.report("merge", "-o", "merged", "capture")
    assert host.region(path="merged") == region


@exactly
def test_budget_in_force_at_the_begin_counts(host):
    host.script(f"budget step {COST} 100; begin step; budget step {COST} 10; spend 50; end step",
                f"begin step; budget step {COST} 1000; spend 20; end step")
    assert [(each["iteration"], each["budget"]) for each in host.region()["misses"]] == [(1, 10)]


@exactly
def test_budget_for_each_unit_holds_on_any_thread_and_for_jobs(host):
    host.script("thread", block(2, 11), block(2, 10), "join",
                "job begin 0 step; int frames 3; job leave 0",
                "thread; job enter 0; spend 30; job end 0; join",
                block(0.5, 4, "double"), BUDGET="step=5/frames")
    assert [(each["cost"], each["budget"]) for each in host.region()["misses"]] == [
        (30, 15), (4, 2), (11, 10)]


@everywhere
@pytest.mark.parametrize("tag", ["int other 4", "string frames 16", "int frames 0"])
def test_iteration_without_the_tag_stops_the_gate(host, tag):
    host.script(block(16, 1), f"begin step; {tag}; end step",
                BUDGET="step=1s/frames" if host.backend == "clock" else "step=1e9/frames")
    assert "(1 time" in host.warning("lacks the tag")
    assert [(each["check"], each["result"]) for each in check(host.work)] == [
        ("whole", "failed"), ("budget", "passed")]


@exactly
def test_lack_of_the_tag_is_excused_only_by_a_budget_that_replaces_it(host):
    host.script(block(16, 1), "begin step; end step", BUDGET="step=5/frames")
    assert check(host.work, "--budget", "step=1000", status=0)
    for options in (["--budget", "step=100s"], ["--budget", "step=100s", "--on", "interval"]):
        assert [each["check"] for each in check(host.work, *options)
                if each["result"] == "failed"] == ["whole"]


@natively
@pytest.mark.parametrize("typed", [
    "step=0.5ms/frames", "step = 500 us / frames\r", "step=500US/frames"])
def test_budget_is_read_as_people_type_it(host, typed):
    host.script(block(3, 1), BUDGET=typed)
    region = host.region()
    assert region["metrics"]["ns"]["budget_for_each"] == {"tag": "frames", "budget": 500000}
    assert region["peaks"][0]["budget"] == 1500000


@exactly
def test_kept_budgets_show_the_tightest_and_not_the_costliest(host):
    host.script(block(16, 72), block(512, 1000), BUDGET="step=5/frames")
    assert host.region()["misses"] == []
    assert "kept; the tightest took 90%" in host.work.report("capture").stdout
    (finding,) = check(host.work, status=0)
    assert (finding["value"], finding["budget"]) == (72, 80)
    refusal = host.work.report("check", "--budget", "step=5/frames", "capture", status=2)
    assert "PEAKPROF_BUDGET" in refusal.stderr


@pytest.mark.valgrind
@pytest.mark.parametrize("how", ["call", "setting", "function"])
def test_every_view_leads_with_the_worst_miss(work, build, how):
    program = build(SOURCE)
    options = ["--function", "process"] if how == "function" else ["--backend", "valgrind"]
    name = "process" if how == "function" else "block"
    work.run(harness.RUN, *options, "-o", "capture", "--", program, "spike",
             *["set"] * (how == "call"),
             BUDGET={"setting": "block=200/frames", "function": "process=200/arg1"}.get(how))
    region = harness.region(work.load(), name)
    (miss,) = region["misses"]
    assert (miss["iteration"], miss["budget"]) == (50, 3200) and miss["cost"] < region["max"]
    assert miss["explanation"]["line"]["line"] == FAULT
    (usual,) = [each for each in miss["lines"] if each["line"] == EACH_FRAME]
    assert usual["typical"] == usual["self"]
    for command in ("show", "annotate"):
        first = words(work.report(command, "--region", name, "capture").stdout).split(" min ")[0]
        assert "worst miss" in first
        assert "its budget of 3,200 instructions, at iteration 50" in first
    costliest = work.report("--region", name, "--peak", "1", "capture").stdout
    assert "at iteration 1 " in words(costliest)
    (finding,) = check(work)
    assert (finding["value"], finding["budget"]) == (miss["cost"], 3200)
    assert finding["explanation"]["line"]["line"] == FAULT
    assert "redesign" in work.report("export", "--format=folded", "--region", name, "--miss", "1",
                                     "-o", "-", "capture").stdout


@pytest.mark.valgrind
def test_overhead_is_blamed_where_every_short_block_misses(work, build):
    work.run(harness.RUN, "--backend", "valgrind", "-o", "capture", "--", build(SOURCE), "overhead",
             BUDGET="block=200/frames")
    region = harness.region(work.load(), "block")
    assert region["metrics"]["instructions"]["over_budget"] == 30
    assert region["misses"][0]["explanation"]["line"]["line"] == FAULT
    assert "scaled to its size" in words(work.report("capture").stdout)


@pytest.mark.unsanitized
def test_short_block_that_slept_has_its_cause_and_its_wait(work, build, perf):
    work.run(harness.RUN, "--backend", "clock", "-o", "capture", "--", build(SOURCE), "nap",
             BUDGET="block=5ms/frames")
    capture = work.load()
    region = harness.region(capture, "block")
    miss = region["misses"][0]
    assert 50 not in [peak["iteration"] for peak in region["peaks"]]
    assert (miss["iteration"], miss["cause"]) == (50, "blocked")
    if capture.get("watched"):
        assert miss["waits"][0]["syscall"] == "clock_nanosleep"

# SPDX-License-Identifier: MIT
"""The C API, call by call."""
import math
import random
import statistics
import subprocess

import pytest

from harness import COMPILER, CXX_COMPILER, functions
from hosting import COST, VALGRIND, by_iteration, everywhere, exactly, on, passes


def check_figures(found, costs):
    ordered = sorted(costs)
    assert [found[key] for key in ("count", "min", "max", "sum")] == \
        [len(costs), ordered[0], ordered[-1], sum(costs)]
    assert found["mean"] == pytest.approx(statistics.fmean(costs))
    assert found["stddev"] == pytest.approx(statistics.pstdev(costs))
    for name, per_mille in {"50": 500, "90": 900, "99": 990, "99.9": 999}.items():
        exact = ordered[math.ceil(len(costs) * per_mille / 1000) - 1]
        assert found["percentiles"][name] == pytest.approx(exact, rel=0.01)


@pytest.mark.quick
@everywhere
@pytest.mark.parametrize("seed", range(3))
def test_figures_and_peaks_match_brute_force(host, seed):
    rng = random.Random(seed)
    warmup, keep, limit = rng.randrange(20), rng.randrange(1, 12), rng.randrange(500, 5000)
    amounts = [int(rng.lognormvariate(6, 2)) // 50 * 50 for _ in range(1200)]
    steps = [f"begin step; int n {n}; spend {amount}; end step" for n, amount in enumerate(amounts)]
    status, *costs, stats = host.script(f"budget step {host.metric} {limit}", *steps, "stats step",
                                        WARMUP=warmup, PEAKS=keep)
    assert status == 0 and (host.backend != "papi" or costs == amounts)
    step = host.region()
    check_figures(step, costs[warmup:])
    check_figures(stats, costs[warmup:])
    over = sum(cost > limit for cost in costs[warmup:])
    assert stats["over_budget"] == step["metrics"][host.metric]["over_budget"] == over
    worst = sorted(range(warmup, len(costs)), key=lambda n: -costs[n])[:keep]
    assert [(peak["iteration"], peak["cost"], peak["tags"]) for peak in step["peaks"]] == \
        [(n, costs[n], {"n": n}) for n in worst]


class Model:
    """A random walk through the API, and what the manual says of it."""

    def __init__(self, rng):
        self.steps, self.ended, self.begun, self.pauses = [], [], {}, 0
        self.open = [{"tags": {}, "cost": 0}]
        moves = [self.begin, self.begin, self.close, self.close, self.spend, self.tag, self.pause]
        for _ in range(1500):
            rng.choice(moves)(rng)
        while len(self.open) > 1:
            self.close(rng)

    def begin(self, rng):
        name = rng.choice("abc")
        self.begun[name] = self.begun.get(name, -1) + 1
        self.open.append({"name": name, "iteration": self.begun[name], "tags": {}, "cost": 0})
        self.steps.append(f"begin {name}")

    def close(self, rng):
        if len(self.open) > 1:
            tags = {key: value for each in self.open for key, value in each["tags"].items()}
            top, verb = self.open.pop(), rng.choice(["end"] * 5 + ["cancel"])
            self.steps.append(f"{verb} {top['name']}")
            self.ended += [{**top, "tags": tags}] * (verb == "end")

    def spend(self, rng):
        amount = rng.randrange(1000)
        self.steps.append(f"spend {amount}")
        for each in self.open:
            each["cost"] += 0 if self.pauses else amount

    def tag(self, rng):
        key = rng.choice("wxyz")
        kind, value = rng.choice([("int", rng.randrange(-2**63, 2**63)), ("double", rng.random()),
                                  ("string", "s" * rng.randrange(1, 9))])
        self.open[-1]["tags"][key] = value
        self.steps.append(f"{kind} {key} {value}")

    def pause(self, rng):
        resumes = self.pauses and rng.random() < 0.75
        self.pauses += -1 if resumes else 1
        self.steps.append("resume" if resumes else "pause")


@everywhere
@pytest.mark.parametrize("seed", range(3))
def test_nesting_recursion_pauses_cancels_and_tags_match_a_model(host, seed):
    model = Model(random.Random(seed))
    costs = host.script(*model.steps, PEAKS=1000)
    assert host.messages == []
    if host.backend == "papi":
        assert costs == [each["cost"] for each in model.ended]
    for name in "abc":
        peaks = host.region(name)["peaks"]
        assert {peak["iteration"]: (peak["cost"], peak["tags"]) for peak in peaks} == \
            {each["iteration"]: (cost, each["tags"]) for each, cost in zip(model.ended, costs)
             if each["name"] == name}


@everywhere
def test_pause_and_callback_stay_out_of_the_outer_region(host):
    def costs():
        *_, inner, _, outer = host.script(
            "callback 20000000; begin outer; pause; pause; resume; spend 20000000; resume",
            "begin step; spend 1000; end step; callback 0; end outer")
        assert inner <= outer
        return outer, *host.script(passes(20000000))
    # A busy machine only ever adds time, so the least of several runs is the program's own.
    outer, control = map(min, zip(*(costs() for _ in range(5 if host.backend == "clock" else 1))))
    assert outer < control / 2


@pytest.mark.quick
@everywhere
def test_callback_runs_at_each_new_maximum_of_a_thread(host):
    results = host.script("callback 0; register control", passes(5, 900, 900, 3, 90000, 70),
                          "callback NULL", passes(10000000), WARMUP=1)
    costs = [each for each in results if isinstance(each, int)]
    assert [each for each in results if isinstance(each, dict)] == [
        {"region": "step", "thread": "control", "metric": host.metric, "cost": cost, "iteration": n}
        for n, cost in enumerate(costs[:-1]) if n and cost > max(costs[1:n], default=-1)]


@everywhere
def test_threads_number_their_own_iterations_and_keep_their_own_tags(host):
    *costs, stats = host.script("int owner 1", passes(1), "thread; register worker", passes(1, 2),
                                "unregister; join; stats step")
    step = host.region()
    assert {each["name"]: each["count"] for each in step["threads"]} == {"main": 1, "worker": 2}
    assert {(peak["thread"], peak["iteration"]): peak["tags"] for peak in step["peaks"]} == \
        {("main", 0): {"owner": 1}, ("worker", 0): {}, ("worker", 1): {}}
    check_figures(stats, costs)


@everywhere
def test_warm_up_is_reported_apart(host):
    costs = host.script(passes(900000), "begin step; cancel step", passes(10, 10), WARMUP=2)
    step = host.region()
    assert (step["warmup"]["count"], step["warmup"]["max"]) == (1, costs[0])
    assert by_iteration(step["peaks"], "cost") == {2: costs[1], 3: costs[2]}


@exactly
def test_budget_follows_its_changes(host):
    results = host.script(passes(100, 101), f"budget step {COST} 200", passes(200, 201),
                          "budget step furlongs 1; stats step", BUDGET=f"step=100 {COST}")
    assert results[-2] == -2 and results[-1]["over_budget"] == 2


@pytest.mark.quick
@everywhere
def test_keep_holds_the_named_iterations_whatever_they_cost(host):
    costs = host.script(passes(*[1] * 1100), "thread; register control", passes(1, 1, 1), "join",
                        KEEP=" step:1,042, step@control:2;step:7,step:7,step:5000")
    named = {("main", 1042): costs[1042], ("main", 7): costs[7], ("control", 2): costs[1102]}
    assert named == {key: peak["cost"] for peak in host.region()["kept"]
                     if (key := (peak["thread"], peak["iteration"])) in named
                     or not peak.get("slowest")}
    assert "step:5000" in host.warning("PEAKPROF_KEEP")


@pytest.mark.quick
@everywhere
def test_log_holds_the_last_iterations(host):
    costs = host.script(*[f"begin step; int n {n}; end step" for n in range(1000)], LOG=300)
    host.work.report("export", "--format=csv", "-o", "log.csv", "capture")
    rows = [line.split(",") for line in (host.work.folder / "log.csv").read_text().splitlines()]
    assert [(int(row[2]), int(row[3]), int(row[-1])) for row in rows[1:]] == \
        [(n, costs[n], n) for n in range(700, 1000)]


@pytest.mark.quick
@everywhere
def test_callers_split_the_figures(host):
    host.script("descend step 1 0; descend step 3 0;" * 4, "descend step 3 0", CALLERS=1)
    assert {functions(each["stack"]).count("descend"): each["count"]
            for each in host.region()["callers"]} == {2: 4, 4: 5}


@pytest.mark.quick
@everywhere
def test_dump_and_reset_split_a_run(host):
    first, dumped, empty, second, stats = host.script(
        "int mode 3; thread; descend gone 0 0; join", passes(900000),
        "dump early; reset; stats step", passes(10), "stats step")
    assert dumped == 0 and by_iteration(host.region("step", "early")["peaks"], "cost") == {0: first}
    assert (empty["count"], stats["count"], stats["max"]) == (0, 1, second)
    assert host.counts() == {"step": 1}
    assert by_iteration(host.region()["peaks"], "tags") == {1: {"mode": 3}}


@everywhere
def test_names_say_what_is_in_use(host):
    assert host.script("names") == [[host.backend, host.metric]]


@everywhere
@pytest.mark.parametrize("misuse, text", [
    ("end other", "no begin"), ("cancel other", "no begin"), ("resume", "no pause"),
    ("begin other", "wrong order"), ("begin NULL; end NULL; cancel NULL", "NULL"),
    ("int NULL 1; string key NULL; budget step NULL 1; stats NULL; dump NULL", "NULL")])
def test_misuse_is_reported_once_and_harms_no_other_figure(host, misuse, text):
    host.script(f"begin step; {misuse}; spend 50; end step;" * 3)
    assert len(host.messages) == 1 and text in host.messages[0]
    assert host.warning(text) and host.counts() == {"step": 3}
    assert host.backend != "papi" or host.region()["sum"] == 150


@everywhere
def test_crossed_ends_leave_later_iterations_sound(host):
    host.script("begin a; begin b; end a; end b", passes(5, name="a"), passes(5, name="b"))
    assert host.counts() == {"a": 2, "b": 1} and host.warning("wrong order")


STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


@on("clock", VALGRIND)
@pytest.mark.parametrize("compiler, standard", [(COMPILER, "c99"), (CXX_COMPILER, "c++11")])
def test_every_form_of_call_keeps_its_callers_frame(host, compiler, standard):
    host.run(host.compile("library/macros.c", f"-std={standard}", *STRICT, compiler=compiler))
    assert host.counts() == {"handle": 1, "macro": 1, "scope": 2, "second scope": 2, "first": 1,
                             "second": 1}
    for name, caller in {"handle": "ends_last", "macro": "macro_ends_last",
                         "scope": "returns_early"}.items():
        innermost, outer, *_ = functions(host.region(name)["peaks"][0]["stack"])
        assert innermost.startswith(caller) and outer == "main"


@pytest.mark.parametrize("compiler", [COMPILER, CXX_COMPILER])
def test_disabled_calls_need_no_library_and_leave_no_trace(host, compiler):
    program = host.compile("library/macros.c", "-DPEAKPROF_DISABLE", *STRICT, link=None,
                           compiler=compiler)
    host.run(program)
    assert host.files("*") == ["live"]
    assert b"peakprof" not in subprocess.check_output(["nm", "-u", program])

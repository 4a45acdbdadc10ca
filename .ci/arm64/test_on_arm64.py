# SPDX-License-Identifier: MIT
"""What the suite's own tests cannot show on arm64, as they need libraries or x86's assembly."""
import pathlib

import pytest

import callgrind_oracle
import harness
from harness import RUN, region, walk

PROGRAM = pathlib.Path(__file__).with_name("steps.c")
BOUND = {"LD_BIND_NOW": "1"}
STEPS, SPIKE = 12, 7


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return harness.Compiler(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def work(tmp_path):
    return harness.Workspace(tmp_path)


def costs(found):
    return [peak["cost"] for peak in sorted(found["peaks"], key=lambda peak: peak["iteration"])]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_each_count_equals_callgrinds_but_for_a_constant(build, work, level):
    program = build(PROGRAM, level, "-lm")
    capture = work.measure(RUN, "--function", "step", "--", program, PEAKS=STEPS, env=BOUND)
    theirs = callgrind_oracle.cost_of_each_call(work, "step", program, env=BOUND)
    marked, called = region(capture, "marked"), region(capture, "step")
    print(f"\nworst: callgrind {max(theirs)}, --function {called['max']}, marked {marked['max']}")
    assert len(theirs) == STEPS and theirs.index(max(theirs)) == SPIKE
    assert costs(called) == theirs
    (constant,) = {ours - other for ours, other in zip(costs(marked), theirs)}
    assert 0 < constant < 12
    tags = called["peaks"][0]["tags"]
    assert sorted(tags.values()) == [-5, SPIKE, 2000]


def test_each_line_costs_what_callgrind_says(build, work):
    program = build(PROGRAM, "-O2", "-lm")
    peak = region(work.measure(program, BACKEND="valgrind", env=BOUND), "marked")["peaks"][0]
    theirs = callgrind_oracle.lines_of_call(work, "step", SPIKE, program)
    ours = {}
    for line in peak["lines"]:
        if line["function"] == "compare":
            ours[line["line"]] = ours.get(line["line"], 0) + line["self"]
    assert len(ours) >= 3 and ours == {number: theirs["steps.c", number] for number in ours}
    assert sum(line["self"] for line in peak["lines"]) == peak["cost"]


def test_model_prices_a_division_and_caches_are_simulated(build, work):
    program = build(PROGRAM, "-O2", "-lm")
    totals = []
    for price in 1, 101:
        (work.folder / "table.cut").write_text(f"Iop_DivF64 {price}\n")
        capture = work.measure(program, BACKEND="valgrind", MODEL="table.cut", CACHE=1, env=BOUND)
        peak = region(capture, "marked")["peaks"][0]
        assert capture["metric"] == "model_cycles" and peak["metrics"]["d1_misses"] > 0
        totals += [node["total"] for path, node in walk(peak["tree"]) if path[-1:] == ("divide",)]
    assert totals[1] - totals[0] == 100 * 2000


def test_what_valgrind_ignores_of_floats_is_told(build, work):
    capture = work.measure(build(PROGRAM, "-O2", "-lm"), "floats", BACKEND="valgrind", DENORMALS=1)
    for text in "flush-to-zero", "exception flags", "PEAKPROF_DENORMALS has no effect":
        assert any(text in warning for warning in capture["warnings"]), text

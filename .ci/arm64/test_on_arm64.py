# SPDX-License-Identifier: MIT
"""What the suite's own tests cannot show on arm64, as they need libraries or x86's assembly."""
import collections
import pathlib
import re

import pytest

import harness
from harness import RUN, region, walk
from on_arm64 import LAUNCHER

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


def lines_of(dump):
    """What each line of steps.c cost by itself."""
    found, file, is_call = collections.Counter(), "", False
    for line in dump.splitlines():
        if line[:3] in ("fl=", "fi=", "fe="):
            file = line
        elif line[:1].isdigit() and not is_call and file.endswith("steps.c"):
            found[int(line.split()[0])] += int(line.split()[1])
        is_call = line.startswith("calls=")
    return found


def test_counts_equal_callgrinds_but_for_a_constant_and_lines_exactly(build, work):
    program = build(PROGRAM, "-lm")
    capture = work.measure(RUN, "-o", "capture", "--function", "step", "--", program, PEAKS=STEPS,
                           env=BOUND)
    work.run(LAUNCHER, "-q", "--tool=callgrind", "--callgrind-out-file=calls", "--dump-line=yes",
             "--compress-strings=no", "--compress-pos=no", program, "dump", BACKEND="off",
             env=BOUND)
    dumps = [(work.folder / f"calls.{number + 2}").read_text() for number in range(STEPS)]
    theirs = [int(re.search(r"^totals: (\d+)", dump, re.M)[1]) for dump in dumps]
    assert theirs.index(max(theirs)) == SPIKE
    for name in "step", "marked":
        ours = costs(region(capture, name))
        differences = {other - mine for mine, other in zip(ours, theirs)}
        print(f"\n{name}: worst {max(ours)}, callgrind {max(theirs)}, differences {differences}")
        assert len(ours) == STEPS and len(differences) == 1 and abs(min(differences)) < 40
    peak = region(capture, "step")["peaks"][0]
    assert peak["tags"] == {"arg0": SPIKE, "arg1": 2000, "return": -5}
    lines = collections.Counter()
    for line in peak["lines"]:
        if line["function"] in ("compare", "divide"):
            lines[line["line"]] += line["self"]
    assert len(lines) >= 5 and lines == {number: lines_of(dumps[SPIKE])[number] for number in lines}


def test_each_kind_of_hazard_is_listed_at_its_line(build, work):
    capture = work.measure(build("hazards/kinds.cpp"), BACKEND="valgrind")
    for name, expected in {"allocate": {"malloc", "free"}, "lock": {"pthread_mutex_lock"},
                           "call_kernel": {"getppid", "clock_gettime"}, "recover": {"__cxa_throw"},
                           "do_no_harm": set()}.items():
        hazards = region(capture, name)["hazards"]
        assert {each["name"]: each["count"] for each in hazards} == dict.fromkeys(expected, 3)
        for each in hazards:
            own = next(frame for frame in each["stack"] if "kinds.cpp" in frame.get("file", ""))
            source = pathlib.Path(own["file"]).read_text().splitlines()
            assert source[own["line"] - 1].endswith(f"// {each['name']}")
    assert "aligned_alloc" in [each["name"] for each in region(capture, "delegate")["hazards"]]


def test_model_prices_a_division_and_caches_are_simulated(build, work):
    program = build(PROGRAM, "-lm")
    totals = []
    for price in 1, 101:
        (work.folder / "table.cut").write_text(f"{price} Iop_DivF64\n")
        capture = work.measure(program, BACKEND="valgrind", MODEL="table.cut", CACHE=1, env=BOUND)
        peak = region(capture, "marked")["peaks"][0]
        assert capture["metric"] == "model_cycles" and peak["metrics"]["d1_misses"] > 0
        totals += [node["total"] for path, node in walk(peak["tree"]) if path[-1:] == ("divide",)]
    assert totals[1] - totals[0] == 100 * 2000


def test_what_valgrind_ignores_of_floats_is_told(build, work):
    capture = work.measure(build(PROGRAM, "-lm"), "floats", BACKEND="valgrind", DENORMALS=1)
    for text in "flush-to-zero", "exception flags", "PEAKPROF_DENORMALS has no effect":
        assert any(text in warning for warning in capture["warnings"]), text


def test_wait_for_a_flag_costs_one_look_and_one_with_pauses_is_not_exact(build, work):
    capture = work.measure(build(PROGRAM, "-lm"), "wait", BACKEND="valgrind", THREADS="own")
    found = region(capture, "marked")
    assert found["count"] == 2 and found["min"] == found["max"] < 20
    assert "not_exact" not in found and region(capture, "pausing")["not_exact"] == ["polling"]

# SPDX-License-Identifier: MIT
"""Exact call trees: whose child each call is, and that no cost is lost."""
import statistics

import pytest

import harness
from harness import SOURCE, functions, region, walk

pytestmark = pytest.mark.valgrind

WORK = 1 + 2 * 1000 + 1


def trees(found):
    return [found["tree"]] + [peak["tree"] for peak in found["peaks"]]


def paths_to(tree, name):
    return {path[:-1] for path, _ in walk(tree) if path[-1:] == (name,)}


def node_at(tree, *path):
    return dict(walk(tree))[path]


@pytest.fixture(scope="module", params=["-O0", "-O2"])
def flows(request, build, tmp_path_factory):
    work = harness.Workspace(tmp_path_factory.mktemp("flows"))
    # Some of its functions are equal, and must not be merged.
    program = build("control_flow.c", request.param, "-Wl,-z,lazy", "-fno-ipa-icf", compiler="gcc")
    return work.measure(program, BACKEND="valgrind")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_dispatcher_charges_each_caller_for_its_own_callees(build, work, level):
    capture = work.measure(build(SOURCE / "examples/dispatcher.c", level), BACKEND="valgrind")
    found = region(capture, "round")
    assert found["peaks"][0]["iteration"] == 13
    callees = {"first2": [1, 2], "last2": [3, 4], "inner2": [2, 3], "outer2": [1, 4]}
    for tree in trees(found):
        unit = node_at(tree, "first2", "dispatcher", "do_1")
        for caller, numbers in callees.items():
            children = node_at(tree, caller, "dispatcher")["children"]
            assert sorted(child["function"] for child in children) == [f"do_{n}" for n in numbers]
            for child in children:
                share = child["total"] / child["calls"] / (unit["total"] / unit["calls"])
                assert share == pytest.approx(int(child["function"][-1]), rel=0.01)


def test_parents_worst_call_is_its_own(build, work):
    found = region(work.measure(build(SOURCE / "examples/dispatcher.c"), BACKEND="valgrind"),
                   "round")
    dispatcher = node_at(found["tree"], "outer2", "dispatcher")
    small, large = sorted(child["per_call"]["max"] for child in dispatcher["children"])
    per_call = dispatcher["per_call"]
    step = per_call["max"] - large
    assert dispatcher["calls"] == 40 and 0 < step < 10 and per_call["min"] == small + step
    assert per_call["stddev"] == pytest.approx(statistics.pstdev([small, large]))


@pytest.mark.quick
def test_self_costs_add_up(flows):
    for found in flows["regions"]:
        assert sum(node["self"] for _, node in walk(found["tree"])) == found["sum"]
        for peak in found["peaks"]:
            assert sum(node["self"] for _, node in walk(peak["tree"])) == peak["cost"]


@pytest.mark.quick
@pytest.mark.parametrize("name, parents", [
    ("tail", []), ("circle", []), ("cold", []), ("thread", []), ("deep", []),
    ("plt", [("calls_libc",)]),
    ("longjmp", [("catches_jump",)]),
    ("signal", [("raises",)]),
    ("signal and longjmp", [("leaves_handler",)]),
    ("fault", [("survives_fault",)]),
    ("fiber", [("scheduler", "first_slice"), ("scheduler", "second_slice")]),
    ("fiber on the stack", [("scheduler", "first_slice"), ("scheduler", "second_slice")]),
])
def test_next_function_lands_under_the_right_parent(flows, name, parents):
    for tree in trees(region(flows, name)):
        assert paths_to(tree, "next") == {(), *parents}


def test_tail_calls_nest(flows):
    tree = region(flows, "tail")["peaks"][0]["tree"]
    chain = ("indirect_tail_caller", "tail_caller", "work")
    totals = [node_at(tree, *chain[:length])["total"] for length in (1, 2, 3)]
    assert totals[2] >= WORK and totals == [totals[2] + 3, totals[2] + 1, totals[2]]


def test_circle_of_jumps_stays_shallow(flows):
    tree = region(flows, "circle")["peaks"][0]["tree"]
    assert node_at(tree, "circle", "ping", "pong")["calls"] == 2000
    assert node_at(tree, "circle")["total"] == 2 + 4 * 2000 + 1


def test_cold_part_belongs_to_its_function(flows):
    tree = region(flows, "cold")["peaks"][0]["tree"]
    assert paths_to(tree, "work") == {("has_cold_part",)}
    assert node_at(tree, "has_cold_part")["self"] == 7


def test_lazy_binding_is_one_call_beside_the_callee(flows):
    found = region(flows, "plt")
    assert found["peaks"][0]["iteration"] == 0
    calls = {child["function"]: child["calls"]
             for child in node_at(found["tree"], "calls_libc")["children"]}
    (resolver,) = [name for name in calls if name not in ("next", "getppid", "__getppid")]
    assert "runtime_resolve" in resolver or "ld-linux-aarch64" in resolver  # without its symbols
    assert sorted(calls.values()) == [1, 3, 3]


@pytest.mark.parametrize("name, under", [
    ("signal", "raises"), ("signal and longjmp", "leaves_handler"), ("fault", "survives_fault")])
def test_handler_runs_under_what_it_interrupted(flows, name, under):
    (path,) = paths_to(region(flows, name)["tree"], "work")
    assert path[0] == under and path[-1] == "handler"


@pytest.mark.parametrize("name", ["fiber", "fiber on the stack"])
def test_fiber_runs_under_whoever_resumed_it(flows, name):
    tree = region(flows, name)["tree"]
    ((*before, first),) = paths_to(tree, "work")
    ((*after, second),) = paths_to(tree, "after_yield")
    assert first == second == "fiber" and "first_slice" in before and "second_slice" in after


def test_deep_paths_fold(flows):
    tree = region(flows, "deep")["peaks"][0]["tree"]
    (path,) = paths_to(tree, "[folded]")
    assert len(path) == 512 and node_at(tree, *path, "[folded]")["self"] > WORK
    assert any("[folded]" in warning for warning in flows["warnings"])


def test_wide_tree_folds_with_no_cost_lost(build, work):
    program = build("control_flow.c", "-fno-ipa-icf", compiler="gcc")
    work.run(program, "wide", BACKEND="valgrind")
    work.report("export", "--format=folded", "--peak", "1", "-o", "paths", "capture")
    lines = (work.folder / "paths").read_text().splitlines()
    assert 262144 <= len(lines) < 2 * 262144 and any("[folded]" in line for line in lines)
    # 2^19 - 1 calls, of which each takes at least a test, a branch and a return.
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) > 3 * (2 ** 19 - 1)


def test_region_may_begin_and_end_in_helpers(flows):
    peak = region(flows, "unscoped")["peaks"][0]
    assert peak["tree"]["function"] == "main" and paths_to(peak["tree"], "work") == {()}
    assert functions(peak["stack"])[:2] == ["ends_frame", "main"]


def test_exception_unwinds_to_its_catch(build, work):
    capture = work.measure(build("synth.cpp", "-DMARKED"), BACKEND="valgrind")
    for tree in trees(region(capture, "exception")):
        assert paths_to(tree, "after") == {("catches",)}
        assert paths_to(tree, "tail_callee") == {()}


def test_first_call_cost_points_to_warmup(build, work):
    work.run(build("control_flow.c", "-Wl,-z,lazy"), BACKEND="valgrind")
    assert "PEAKPROF_WARMUP" in work.report("show", "--region", "plt", "capture").stdout

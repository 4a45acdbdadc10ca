# SPDX-License-Identifier: MIT
"""Instruction counts under our Valgrind tool, against hand counts and callgrind."""
import collections
import shutil

import pytest

import callgrind_oracle
from harness import BUILD, RUN, SOURCE, functions, region, walk

pytestmark = pytest.mark.valgrind

SQLITE = (SOURCE / "bench/workloads/sqlite_inserts.c", "-lsqlite3")
OPUS = (SOURCE / "bench/workloads/opus_frames.c", "-lopus", "-lm")
GAME = BUILD / "examples/game"
BUILDS = {
    "gcc -O2": dict(),
    "gcc -O0": dict(flags=["-O0"]),
    "static": dict(link="static"),
    "clang, lazy binding": dict(flags=["-Wl,-z,lazy", "-fno-unroll-loops"], compiler="clang"),
}


def loop(turns):
    return 1 + 2 * turns


@pytest.mark.quick
@pytest.mark.parametrize("how", BUILDS)
def test_costs_equal_a_hand_count(build, work, how):
    options = dict(BUILDS[how])
    program = build("exact.c", *options.pop("flags", []), **options)
    # A static library knows only where the tool will be installed.
    capture = work.measure(program, BACKEND="valgrind",
                           TOOL_DIR=BUILD / "vgtool" if how == "static" else None)
    assert (capture["backend"], capture["engine"]) == ("valgrind", "peakprof")
    assert capture["metric"] == "instructions" and capture["complete"]

    def cost(name):
        found = region(capture, name)
        assert found["min"] == found["max"], f"{name} varies"
        return found["max"]

    # What is left is the program's own code at each call: it moves the handle or a tag's two
    # arguments, and if optimised may test the handle and branch.
    call = {2} if how == "gcc -O0" else {1, 3}
    for name in ("empty", "empty macro", "empty scope"):
        assert region(capture, name)["max"] <= 4
    for name, turns in [("loop 1000", 1000), ("loop 123456", 123456), ("inner", 1000),
                        ("beside a rival", 5000000), ("rival", 7000), ("paused", 1000)]:
        assert cost(name) - loop(turns) in call, name
    assert 3 * min(call) <= cost("outer") - loop(1000) <= 3 * max(call)
    assert 2 + min(call) <= cost("tagged") - loop(1000) <= 4 + max(call)


def all_costs(capture, name):
    peaks = region(capture, name)["peaks"]
    return [peak["cost"] for peak in sorted(peaks, key=lambda peak: peak["iteration"])]


@pytest.mark.parametrize("source, name, function, count", [
    (SQLITE, "insert", "insert_row", 400), (OPUS, "encode", "opus_encode", 100)])
def test_every_iteration_equals_callgrinds(build, work, source, name, function, count):
    program = build(*source, "-Wl,-z,now")
    env = {"LD_BIND_NOW": "1"}
    ours = all_costs(work.measure(program, count, BACKEND="valgrind", PEAKS=count, env=env), name)
    theirs = callgrind_oracle.cost_of_each_call(work, function, program, count, env=env)
    assert len(ours) == len(theirs) == count
    for mine, other in zip(ours, theirs):
        # memcpy and malloc take paths that depend on addresses.
        assert abs(mine - other) <= 12 + other * 0.005
    assert ours.index(max(ours)) == theirs.index(max(theirs))


def test_costs_repeat_whatever_the_environment(build, work):
    runs = [
        all_costs(work.measure(build(*SQLITE), 300, BACKEND="valgrind", PEAKS=300, env=env),
                  "insert")
        for env in ({}, {}, {"PADDING": "x" * 3001})]
    assert runs[0] == runs[1] == runs[2]


@pytest.mark.parametrize("model", [None, "cortex-m7"])
def test_lazy_binding_costs_only_the_iteration_that_binds(build, work, model):
    program = build(*SQLITE, "-Wl,-z,lazy")
    lazy, bound = (
        all_costs(work.measure(program, 9, BACKEND="valgrind", PEAKS=9, MODEL=model,
                               env={"LD_BIND_NOW": now}), "insert") for now in ("", "1"))
    assert lazy[0] > bound[0] + 500 and lazy[1:] == bound[1:]


def test_self_costs_agree_with_callgrind(build, work):
    program = build(*SQLITE, "-Wl,-z,now")
    env = {"LD_BIND_NOW": "1"}
    ours = collections.Counter()
    capture = work.measure(program, 2000, BACKEND="valgrind", env=env)
    for _, node in walk(region(capture, "insert")["tree"]):
        ours[node["function"]] += node["self"]
    theirs, total = callgrind_oracle.self_costs(work, "insert_row", "libsqlite3", program, 2000,
                                                env=env)
    assert len(theirs) > 30 and sum(theirs.values()) > total / 3
    # We charge the PLT stub of a tail call to the function that jumped; callgrind does not.
    assert sum(ours[name] == theirs[name] for name in theirs) > len(theirs) * 0.9
    assert sum(abs(ours[name] - theirs[name]) for name in theirs) < total * 0.002
    assert sum(ours.values()) == pytest.approx(total, rel=0.005)


def test_real_example_blames_the_collector(work):
    frame = region(work.measure(GAME, 300, BACKEND="valgrind"), "frame")
    peak = frame["peaks"][0]
    assert peak["cost"] > 5 * frame["percentiles"]["50"]
    assert peak["tags"]["entities"] == 10000 + 3 * (peak["iteration"] + 1)
    assert functions(peak["stack"])[:2] == ["run_frame", "main"]


def test_restart_keeps_the_arguments(work):
    result = work.run(GAME, "7", BACKEND=" Valgrind ")
    assert "instructions" in result.stderr
    assert region(work.load(), "frame")["count"] == 7


@pytest.mark.parametrize("setting, cause", [
    ("VALGRIND", "Valgrind is missing"), ("TOOL_DIR", "PEAKPROF_TOOL_DIR")])
def test_impossible_restart_is_explained(work, setting, cause):
    result = work.run(GAME, 5, BACKEND="valgrind", **{setting: "/nowhere"})
    assert cause in result.stderr
    capture = work.load()
    assert capture["backend"] != "valgrind" and cause in " ".join(capture["warnings"])
    work.run(GAME, 5, BACKEND="valgrind", STRICT=1, status=2, **{setting: "/nowhere"})


def test_late_load_names_the_way_out(build, work):
    command = [build("late_loader.c", link=None), BUILD / "lib/libpeakprof.so",
               "peakprof_backend_name"]
    result = work.run(*command, BACKEND="valgrind")
    assert result.stdout.count("started") == 1 and "valgrind" not in result.stdout
    assert "peakprof-run --backend valgrind" in result.stderr
    assert "valgrind" in work.run(RUN, "--backend", "valgrind", "--", *command).stdout


def test_changed_valgrind_is_named(work):
    other = work.folder / "valgrind"
    other.write_text('#!/bin/sh\n[ "$1" = --version ] && echo valgrind-9.9.9 && exit\n'
                     f'exec {callgrind_oracle.valgrind()} "$@"\n')
    other.chmod(0o755)
    result = work.run(GAME, 5, BACKEND="valgrind", VALGRIND=other)
    assert "valgrind-9.9.9" in result.stderr and "rebuild peakprof" in result.stderr


@pytest.mark.parametrize("settings", [{}, {"MODEL": "ppc750"}, {"CACHE": 1}])
def test_generated_code_passes_vexs_own_checks(build, work, settings):
    for program in (build(*SQLITE, "-Wl,-z,lazy"), build(*OPUS)):
        capture = work.measure(RUN, "--tool", "-v", program, 3, **settings)
        assert capture["regions"][0]["count"] == 3


def test_avx512_is_explained(build, work):
    result = work.run(RUN, "--tool", build("avx512.c", link=None), status=-4)
    assert "AVX-512" in result.stderr


def test_memcheck_measures_nothing(work):
    result = work.run(shutil.which("valgrind"), "-q", "--error-exitcode=9", GAME, 3)
    assert "memcheck" in result.stderr and "nothing is measured" in result.stderr
    assert not (work.folder / "capture").exists()

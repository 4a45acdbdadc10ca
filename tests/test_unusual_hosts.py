# SPDX-License-Identifier: MIT
"""The library inside hosts that hold locks, lie, filter, reset and jump."""
import os
import subprocess

import pytest

from harness import BUILD, functions, region, walk
from hosting import COST, FORKING, everywhere, exactly, natively, passes

pytestmark = pytest.mark.unsanitized
UNKNOWN = "[unknown callers]"
# CI runs the stress test for a minute.
STRESS_MS = os.environ.get("STRESS_MS", 1500)


def scenario(host, *words, **settings):
    return host.run(host.build("unusual_hosts.c"), *words, **{"timeout": 60, **settings})


def real_functions(peak):
    return [frame["function"] for frame in peak["stack"]
            if not frame["function"].startswith("iterate")]


@pytest.mark.quick
def test_stack_is_taken_while_another_thread_holds_the_loaders_lock(host):
    scenario(host, "loader_lock_held")
    assert any("one_step" in functions(peak["stack"]) for peak in host.region()["peaks"])


@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-static"], ["-O2", "-static-pie"]])
def test_stacks_are_as_deep_as_libunwind_finds_them(host, flags):
    static = "static" in flags[-1]
    program = host.compile("library/walks.cpp", *flags, "-g0", "-DSTATIC" if static else "-lunwind",
                           link="static" if static else "shared")
    depths = dict(line.split() for line in host.run(program).splitlines())
    capture = host.work.load()
    stacks = {each["name"]: real_functions(each["peaks"][0]) for each in capture["regions"]}
    assert len(depths) == (0 if static else 4)
    assert stacks["realigned"][:3] == ["mark", "realigned", "main"]
    assert stacks["handler"][:2] == ["mark", "handle"] and "main" in stacks["handler"]
    assert stacks["fiber"][-1] == "in_fiber"
    assert [name for name, stack in stacks.items() if UNKNOWN in stack] in ([], ["lie"])
    assert "main" in stacks["callback"] and stacks["thread"][1] == "in_thread"
    for name, depth in depths.items():
        # Where libc has debug information, its inlined frames are listed too.
        assert int(depth) <= len(stacks[name]) <= int(depth) + 6, name


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the wrong table is x86-64 assembly")
def test_wrong_unwind_table_gives_a_short_stack_that_says_so(host, perf):
    program = host.compile("library/walks.cpp", "-lunwind")
    host.run(program, SAMPLE_HZ=10000, PEAKS=6)
    lie = host.region("lie")
    assert [real_functions(peak) for peak in lie["peaks"]] == [["under_lie", "lying", UNKNOWN]] * 6
    assert lie["tree"]["function"] == "under_lie"


def test_plugin_in_the_place_of_another_is_unwound_by_its_own_table(host, perf):
    plugins = [host.library("padded_plugin.c", f"-DPAD={pad}") for pad in (256, 512)]
    places = host.run(host.build("loader.c"), "sampled_in_turn", *plugins, SAMPLE_HZ=2000).split()
    if places[0] != places[1]:
        pytest.skip("the loader put the second plug-in elsewhere")
    trees = [peak["tree"] for peak in host.region()["peaks"]]
    assert [tree["function"] for tree in trees] == ["sampled_in_turn"] * 2
    for tree in trees:
        paths = [path for path, _ in walk(tree)]
        assert ("padded", "called_back") in paths and not any(UNKNOWN in path for path in paths)


def test_sample_in_a_new_file_while_the_lock_is_taken_gets_no_bare_address(host, perf):
    host.run(host.build("held_lock.c"), "step", host.library("padded_plugin.c"), SAMPLE_HZ=2000)
    tree = host.region()["peaks"][0]["tree"]
    paths = [path for path, _ in walk(tree)]
    assert tree["function"] == "step"
    assert (UNKNOWN, "called_back") in paths and ("padded", "called_back") in paths
    assert not [path for path in paths if path and path[-1].startswith("0x")]


@pytest.mark.quick
@everywhere
def test_first_call_may_come_from_inside_a_locked_allocator(host):
    host.run(host.build("locked_allocator.c"), timeout=60)
    assert host.counts()["take"] >= 100
    if host.backend == "papi":
        assert "inside malloc" in host.messages[0] and host.work.load()["metric"] == "ns"


@pytest.mark.valgrind
def test_preloaded_library_does_not_restart_the_launcher_of_valgrind(host):
    preload = {"LD_PRELOAD": str(BUILD / "lib" / "libpeakprof.so")}
    host.script("begin step; end step", env=preload, BACKEND="valgrind", timeout=60)
    assert host.messages == [] and host.work.load()["metric"] == "instructions"


def test_simulated_clock_does_not_stop_real_time(host):
    preload = {"LD_PRELOAD": str(host.library("stopped_clock.c"))}
    host.script("begin step; sleep 30; end step", env=preload, CAUSES="rusage", timeout=60)
    (peak,) = host.region()["peaks"]
    assert 30e6 <= peak["cost"] < 60e9 and peak["cause"] != "work"


@pytest.mark.parametrize("name, settings", [
    ("filter_from_the_start", {}), ("filter_against_children_too", {}), ("filter_added_later", {}),
    ("filter_from_the_start", {"SAMPLE_HZ": 1000}), ("filter_added_later", {"SAMPLE_HZ": 1000}),
    ("filter_from_the_start", {"BACKEND": "papi"})])
def test_filter_that_kills_for_perf_event_is_never_tripped(host, perf, name, settings):
    scenario(host, name, **{"BACKEND": "auto", **settings})
    assert host.counts()["step"] >= 1
    assert any("seccomp filter" in each for each in host.work.load()["warnings"])


def test_harmless_filter_keeps_causes_once_perf_event_may_be_tried(host, perf):
    scenario(host, "harmless_filter", TRY_PERF=1)
    assert host.region()["peaks"][0]["cause"] != "unknown"


def test_locked_memory_is_left_to_the_host(host):
    assert int(scenario(host, "memory_locked", OUTPUT="/dev/null", CAUSES="off")) < 100


@pytest.mark.parametrize("name", ["handlers_reset", "signal_taken"])
def test_sampling_finds_another_signal_when_it_loses_its_own(host, perf, name):
    scenario(host, name, SAMPLE_HZ=2000)
    assert "tree" in host.region("after") and "tree" not in host.region("during")
    assert 'region "during"' in host.warning("lacks samples")


def test_pending_sample_does_not_kill_the_next_program(host, perf):
    scenario(host, "exec_with_signals_blocked", SAMPLE_HZ=2000)
    assert host.counts() == {"before": 1, "during": 1}


@exactly
def test_plugin_that_shuts_papi_down_does_not_reach_ours(host):
    major, minor = subprocess.check_output(["pkg-config", "--modversion", "papi"],
                                           text=True).split(".")[:2]
    scenario(host, "plugin_shuts_papi_down", f"libpapi.so.{major}.{minor}",
             int(major) << 24 | int(minor) << 16)
    assert [peak["cost"] for peak in host.region()["peaks"]] == [1000, 9, 7]


@natively
@pytest.mark.parametrize("noticed_by", [[], ["a new thread"]])
def test_child_of_a_fork_without_handlers_gets_its_own_capture(host, noticed_by):
    scenario(host, "raw_fork", *noticed_by, env=FORKING)
    parent, child = host.files()
    assert host.counts(parent) == {"open": 1, "step": 2}
    if host.backend == "papi" and noticed_by:
        assert host.counts(child) == {"step": 1} and "measured first" in host.messages[0]
    else:
        assert host.counts(child) == {"step": 2}
    assert not any("misuse" in each for each in host.work.load(child)["warnings"])


@natively
@pytest.mark.prompt_signals
def test_thread_is_recorded_after_its_handlers_jump_out_of_calls(host):
    scenario(host, "jumps_then_steps", LOG=10)
    assert host.counts() == {"later": 100, "inner": 100}
    assert host.warning("jumped out")
    peaks = host.region("inner")["peaks"]
    assert len({peak["iteration"] for peak in peaks}) == 5
    if host.backend == "papi":
        assert [peak["cost"] for peak in peaks] == [100, 99, 98, 97, 96]


@exactly
def test_iteration_whose_counter_failed_keeps_its_other_metrics(host):
    triple = "sde:::test::triple"
    faults = {"LD_PRELOAD": str(host.library("papi_faults.c"))}
    host.script(passes(5), "begin step; spend 7; sleep 20; setenv FAULT read:1:99:-2; end step",
                "setenv FAULT none", passes(6), env=faults, EVENTS=f"{COST},{triple}")
    step = host.region()
    assert step["count"] == 2 and host.warning("counter fault")
    result = host.work.report("check", "--budget", "step=10ms", "capture", status=1)
    assert "over the budget" in result.stdout


@pytest.mark.parametrize("static", [False, True])
def test_stress_neither_hangs_nor_loses_an_iteration(host, perf, static):
    words = [] if static else [host.library("stopped_clock.c")]
    program = host.compile("library/stress.cpp", *["-static"] * static,
                           link="static" if static else "shared")
    made = int(host.run(program, 1 + static, STRESS_MS, *words, SAMPLE_HZ=2000, timeout=300))
    work = region(host.work.load(), "work")
    assert work["count"] == made > 0
    assert any(path and path[-1].startswith("descend") for path, _ in walk(work["tree"]))
    assert region(host.work.load(), "handler")["count"] > 0


@natively
def test_fork_that_waits_for_a_lock_of_libc_does_not_hold_ours(host):
    host.run(host.build("fork_under_libc_lock.c"), timeout=60)
    assert host.counts() == {"step": 1, "flushed": 1}

# SPDX-License-Identifier: MIT
"""Counts, causes and advice where the first answer would be a false one."""
import pathlib
import platform
import shutil
import subprocess

import pytest

import callgrind_oracle
import hosting
import machine
from harness import BUILD, RUN, SOURCE, region
from hosting import COST, exactly, passes

pytestmark = pytest.mark.unsanitized


def callgrind(*options):
    return [callgrind_oracle.valgrind(), "-q", "--tool=callgrind", *options]


@pytest.mark.valgrind
@pytest.mark.parametrize("options", [[], ["--trace-children=yes"]])
def test_stock_callgrind_counts_only_the_regions_thread(host, work, options):
    program = host.build("evidence.c"), "other_thread"
    apart = region(work.measure(*callgrind("--separate-threads=yes"), *program), "step")
    found = region(work.measure(*callgrind(*options), *program), "step")
    assert (found["count"], found["peaks"][0]["iteration"]) == (6, 4)
    assert found["max"] == apart["max"] < 1000000


@pytest.mark.valgrind
def test_callgrind_that_must_mix_threads_gives_no_count(host, work):
    work.run(*callgrind("--separate-threads=no"), host.build("evidence.c"), "other_thread")
    assert host.counts() == {"step": 2} and host.warning("--separate-threads=yes")


@pytest.mark.valgrind
@pytest.mark.parametrize("engine", ["callgrind", "cputil"])
def test_valgrind_capture_is_not_told_to_use_valgrind(work, engine):
    tool = callgrind() if engine == "callgrind" else [RUN, "--tool", "--answer-only=cputil"]
    work.run(*tool, BUILD / "examples/game", 5)
    advice = [work.report("show", "--focus=main", "capture", status=2).stderr,
              work.report("export", "--format=folded", "-o", "-", "capture").stderr]
    assert all(engine in text and "valgrind" not in text.lower() for text in advice)
    assert "BACKEND" not in work.report("show", "capture").stdout


@pytest.mark.valgrind
@pytest.mark.parametrize("compiler, flags, name", [
    ("gcc", "-fsanitize=address", "AddressSanitizer"),
    ("gcc", "-fsanitize=address -static-libasan", "AddressSanitizer"),
    ("gcc", "-fsanitize=thread -s", "ThreadSanitizer"),
    ("clang", "-fsanitize=address -s", "AddressSanitizer"),
    ("clang", "-fsanitize=thread", "ThreadSanitizer"),
    ("clang", "-fsanitize=memory", "MemorySanitizer")])
def test_sanitizer_build_is_told_that_valgrind_cannot_run_it(build, work, compiler, flags, name):
    def run(*command, **settings):
        return subprocess.run(command, cwd=work.folder, env=work.environment(**settings),
                              capture_output=True, text=True, timeout=120)

    (work.folder / "empty.c").write_text("int main(void) { return 0; }\n")
    if not shutil.which(compiler) or run(compiler, *flags.split(), "empty.c").returncode or \
            run("./a.out").returncode:
        pytest.skip(f"{compiler} {flags} does not work here")
    program = build(SOURCE / "examples/minimal.c", *flags.split(), compiler=compiler)
    told = f"{name}, which cannot run under Valgrind"
    for option in ("--backend=valgrind", "--function=main", "--compare"):
        result = run(RUN, option, program)
        assert result.returncode == 2 and told in result.stderr
    result = run(program, BACKEND="valgrind")
    assert result.returncode == 0 and told in result.stderr
    assert work.load()["backend"] != "valgrind"


@pytest.mark.quick
@exactly
@pytest.mark.parametrize("event", ["sde:::real::double", "sde:::real::migrations"])
@pytest.mark.parametrize("step, least, worst", [(1, 1, 10), (2.25, 2, 23)])
def test_event_is_read_by_its_type(host, event, step, least, worst):
    host.run(host.build("evidence.c"), "real_events", step, EVENTS=event)
    found = host.region()
    assert (found["min"], found["max"], found["peaks"][0]["iteration"]) == (least, worst, 3)
    assert any("rounded" in line for line in host.messages) == (step != least)


@exactly
@pytest.mark.parametrize("event", [
    "CS", "perf::CONTEXT-SWITCHES", "perf::PERF_COUNT_SW_CONTEXT_SWITCHES", "cs:u=1",
    "PERF_COUNT_SW_CPU_MIGRATIONS"])
def test_kernel_only_event_is_refused_however_it_is_spelt(host, probes, event):
    probes.require_event(event)
    host.script(passes(1), EVENTS=event)
    assert host.warning("would always read 0") and host.work.load()["metric"] == "ns"


@exactly
def test_frozen_clock_event_is_caught_however_it_is_spelt(host, probes):
    event = "PERF_COUNT_SW_TASK_CLOCK"
    probes.require_event(event)
    host.script(passes(90000), "setenv FREEZE 1", passes(90000), EVENTS=event,
                env={"LD_PRELOAD": str(host.library("papi_faults.c"))})
    assert host.counts() == {"step": 1}


@exactly
def test_fault_in_another_counter_keeps_the_iteration_and_says_so(host, probes):
    probes.require_event(hosting.TASK_CLOCK)
    host.script(passes(90000), "begin step; shift -3; end step",
                EVENTS=f"{hosting.TASK_CLOCK},{COST}")
    assert host.counts() == {"step": 2} and "was kept" in host.warning("counter fault")


@pytest.mark.parametrize("before, after, cause", [
    (0, 200, "blocked"), (400, 0, "blocked"), (0, 400, "unknown")])
def test_ring_that_overflows_gives_the_right_cause_or_none(host, perf, before, after, cause):
    away = int(host.run(host.build("evidence.c"), "waits", before, after))
    peak = host.region()["peaks"][0]
    assert peak["cause"] == cause
    assert 300e6 * 0.99 < peak["evidence"]["off_cpu_ns"] <= min(peak["cost"], away * 1.05)
    assert ("too many to tell" in host.work.report("capture").stdout) == (before + after > 332)


def test_host_that_turns_its_perf_events_off_leaves_ours_on(host, perf):
    machine.require_no_seccomp("the library starts no thread")
    host.run(host.build("evidence.c"), "events_off")
    assert host.region()["peaks"][0]["cause"] == "blocked"


@pytest.mark.parametrize("earlier_threads", [0, 70], ids=["filtered", "late_thread"])
def test_sleep_is_never_work_where_the_host_turns_our_events_off(build, work, perf,
                                                                 earlier_threads):
    filtered = [] if earlier_threads else [
        build("library/deny_perf.c", "-DDENIED=SYS_acct", link=None), 1]
    capture = work.measure(RUN, "--backend", "clock", "--", *filtered, build("library/evidence.c"),
                           "events_off_on_late_thread", earlier_threads)
    assert region(capture, "before")["peaks"][0]["cause"] == "blocked"
    peak = region(capture, "step")["peaks"][0]
    assert peak["cause"] == "unknown" and "nanosleep" in peak["waits"][0]["syscall"]


def test_clock_that_is_reset_costs_one_iteration(host):
    source = pathlib.Path("/sys/devices/system/clocksource/clocksource0/available_clocksource")
    if platform.machine() != "x86_64" or "tsc " not in source.read_text() or \
            "nonstop_tsc" not in pathlib.Path("/proc/cpuinfo").read_text():
        pytest.skip("the clock is not the timestamp counter")
    host.run(host.build("evidence.c"), "clock_reset")
    found = host.region()
    assert found["count"] == 4 and found["max"] < 60e9 and found["interval"]["longest_ns"] < 60e9
    assert "dropped" in host.warning("counter fault")
    assert "dropped" in host.warning("between two begins")

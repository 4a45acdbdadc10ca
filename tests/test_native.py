# SPDX-License-Identifier: MIT
"""Events, causes and samples."""
import errno
import pathlib
import re
import shutil
import signal
import tempfile
import time

import pytest

from harness import UNSAMPLED, walk
from hosting import COST, FORKING, TASK_CLOCK, by_iteration, exactly, passes
from machine import ORDINARY_USER

TRIPLE = "sde:::test::triple"


def assert_falls_back_aloud(host, event):
    assert host.work.load()["metric"] == "ns"
    for text in host.messages[0], host.warning("the primary metric"):
        assert re.search(rf"cannot count {event} \(.+\); the primary metric is ns", text, re.I)


def denied(host, error):
    return [host.compile("library/deny_perf.c", link=None), error]


@pytest.mark.quick
@exactly
def test_each_event_has_its_figures_and_a_bad_one_is_named(host, probes):
    host.script(passes(10, 700, 20), EVENTS=f" {TRIPLE}, NO_SUCH_EVENT ,{COST},ns")
    (message,) = host.messages
    assert "NO_SUCH_EVENT (" in message and f"primary metric is {TRIPLE}" in message
    # Where PAPI can count nothing of the kernel's, that is the likelier cause.
    if probes.lacks_event(TASK_CLOCK):
        assert "perf_event" in message
    else:
        assert "papi_native_avail" in message
    step = host.region()
    assert (step["sum"], step["metrics"][COST]["sum"]) == (2190, 730)
    values = step["peaks"][0]["metrics"]
    assert (values[TRIPLE], values[COST]) == (2100, 700) and values["ns"] > 0


@pytest.mark.quick
@exactly
@pytest.mark.parametrize("event, papis_name", [
    ("cycles", "PAPI_TOT_CYC"), ("Instructions", "PAPI_TOT_INS"), (TASK_CLOCK, TASK_CLOCK)])
def test_real_event_finds_a_planted_spike_or_time_does(host, probes, event, papis_name):
    names, *costs = host.script("names", passes(*[10000] * 7, 50000000, 10000), EVENTS=event)
    step = host.region()
    assert step["count"] == 9 and step["peaks"][0]["iteration"] == costs.index(max(costs))
    if probes.lacks_event(papis_name) and event != TASK_CLOCK and not probes.lacks_cycles():
        assert names == ["perf", event.lower()] and "the perf backend" in host.messages[0]
    elif probes.lacks_event(papis_name):
        assert_falls_back_aloud(host, event)
        assert costs[7] > 100 * min(costs)
    else:
        assert (names[0], names[1].lower(), host.messages) == ("papi", event.lower(), [])
        assert step["peaks"][0]["iteration"] == 7


@exactly
def test_forked_child_counts_real_events_of_its_own(host, probes):
    host.run(host.build("processes.c"), "fork_in_region", EVENTS=TASK_CLOCK, env=FORKING)
    assert [host.counts(name) for name in host.files("capture.*")] == [{"child": 1}] * 5
    assert host.counts()["parent"] == 5
    if probes.lacks_event(TASK_CLOCK):
        assert_falls_back_aloud(host, TASK_CLOCK)
    else:
        assert {host.work.load(name)["metric"] for name in host.files()} == {TASK_CLOCK}
        assert host.messages == []


@exactly
def test_slowest_iteration_is_kept_when_events_rank_the_peaks(host):
    host.script(passes(500), "begin step; spend 1; sleep 300; end step", passes(900), PEAKS=1)
    step = host.region()
    assert by_iteration(step["peaks"], "cost") == {2: 900}
    assert by_iteration(step["kept"], "slowest") == {1: True}


def test_late_start_shows_in_the_intervals(host):
    host.build("script.c")
    start = time.monotonic_ns()
    host.script(f"{passes(1)}; sleep 2;" * 20, "sleep 1000", passes(1, 1))
    elapsed = time.monotonic_ns() - start
    interval = host.region()["interval"]
    assert 2e6 <= interval["typical_ns"] < (elapsed - 1e9) / 10
    assert 1e9 <= interval["longest_ns"] < elapsed
    assert interval["longest_iteration"] == 20


@exactly
def test_counter_that_steps_back_never_becomes_a_peak(host):
    assert host.script(passes(5), "begin step; shift -3; end step", passes(7)) == [5, 0, 7]
    assert host.region()["sum"] == 12 and host.warning("counter fault")


@pytest.mark.unsanitized
@exactly
@pytest.mark.parametrize("fault", [
    "begin step; setenv FREEZE 1; end step; setenv FREEZE 0",
    "begin step; setenv LEAP 1; end step"])
def test_frozen_or_leaping_counter_never_becomes_a_peak(host, probes, fault):
    probes.require_event(TASK_CLOCK)
    costs = host.script(passes(90000), fault, passes(90000), EVENTS=TASK_CLOCK,
                        env={"LD_PRELOAD": str(host.library("papi_faults.c"))})
    assert costs[1] == 0 and host.counts() == {"step": 2} and host.warning("counter fault")


@pytest.mark.unsanitized
@exactly
@pytest.mark.parametrize("fault, metric, count", [
    ("library_init:1:9", "ns", 3), ("thread_init:1:9", "ns", 3), ("register_thread:1:9", "ns", 3),
    ("event_name_to_code:1:9", "ns", 3), ("create_eventset:1:9", "ns", 3),
    ("add_event:1:9", "ns", 3), ("start:1:9", "ns", 3), ("start:3:3", COST, 2),
    ("read:2:2", COST, 2)])
def test_papis_refusal_names_its_cause_and_the_metric_used(host, fault, metric, count):
    host.script(passes(5, 5), "thread", passes(5), "join",
                env={"LD_PRELOAD": str(host.library("papi_faults.c")), "FAULT": f"{fault}:-2"})
    assert "Insufficient memory" in host.messages[0] and metric in host.messages[0]
    assert host.work.load()["metric"] == metric and host.counts() == {"step": count}


@exactly
@pytest.mark.parametrize("error, cause", [
    (errno.ENOENT, "no hardware counters"), (errno.EACCES, "denied"), (errno.EPERM, "denied"),
    (errno.ENOSYS, "no perf_event"), (errno.EMFILE, "too many open"), (errno.EBUSY, "another")])
@pytest.mark.prompt_signals
def test_kernels_refusal_names_its_cause_and_the_metric_used(host, error, cause):
    host.script(passes(5), EVENTS=None, SAMPLE_HZ=100, COPIER="off", prefix=denied(host, error))
    assert len(host.messages) == 2
    for text in host.messages + [host.warning("cannot count"), host.warning("cause of peaks")]:
        assert cause in text and " ns " in text
    assert host.work.load()["metric"] == "ns" and host.region()["peaks"][0]["cause"] == "unknown"


@exactly
def test_strict_refuses_to_fall_back_before_main(host):
    assert host.script("names", EVENTS=None, STRICT=1, status=2,
                       prefix=denied(host, errno.ENOENT)) == []
    assert "no hardware counters" in host.messages[0] and host.files() == []


@pytest.mark.unsanitized
@pytest.mark.parametrize("source", ["perf", "rusage"])
def test_planted_spikes_get_their_true_cause_as_an_ordinary_user(host, probes, source):
    if source == "perf" and probes.lacks_perf(*ORDINARY_USER):
        pytest.skip(probes.lacks_perf(*ORDINARY_USER))
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(0o777)
        program = shutil.copy(host.build("spikes.c", link="static"), folder)
        trials = host.run(*ORDINARY_USER, program, "causes", CAUSES=source, PEAKS=21,
                          OUTPUT=folder / "out", LIVE_DIR=folder).splitlines()
        capture = host.work.load(folder / "out")
        faults = host.work.report("--region", trials[-1], folder / "out").stdout
    found = [(each["name"].split()[0], peak["cause"]) for each in capture["regions"]
             for peak in each["peaks"] if peak["tags"] and each["name"] in trials]
    assert len(found) == 80 and [pair for pair in found if pair[0] != pair[1]] == []
    assert re.search(r"page faults: \d+ page faults", faults)


def test_peak_that_was_long_off_the_cpu_is_not_called_work(host, perf):
    host.run(host.build("spikes.c"), "partly_asleep", 42)
    assert host.region()["peaks"][0]["cause"] in ("blocked", "preempted")


@pytest.mark.quick
@pytest.mark.unsanitized
def test_samples_find_the_function_that_fills_a_peak(host, perf):
    host.run(host.build("spikes.c", "-fomit-frame-pointer"), "sampled", SAMPLE_HZ="5 kHz")
    tree = by_iteration(host.region()["peaks"], "tree")[6]
    assert tree["sampled"] and tree["function"] == "sampled"
    unsampled = sum(each["total"] for each in tree["children"] if each["function"] in UNSAMPLED)
    assert dict(walk(tree))["heavy", ]["total"] > 0.9 * (tree["total"] - unsampled)


@pytest.mark.unsanitized
def test_samples_blame_no_function_for_a_sleep(host, perf):
    host.run(host.build("spikes.c"), "partly_asleep", 85, SAMPLE_HZ=10000)
    text = host.work.report("capture").stdout
    assert "blocked" in text and "of the excess" not in text


@pytest.mark.unsanitized
def test_samples_in_a_plugin_keep_their_names_after_it_is_gone(host, perf):
    host.run(host.build("loader.c"), "inside_region", host.library("plugin.c", "-DWORK=spin"),
             SAMPLE_HZ=2000)
    assert ("enter", "spin") in [path[-2:] for path, _ in walk(host.region()["peaks"][0]["tree"])]


@pytest.mark.prompt_signals
def test_sampling_beside_dlopen_and_malloc_never_deadlocks(host, perf):
    host.run(host.build("loader.c"), "peaks_beside_churn", host.library("plugin.c", "-DWORK=spin"),
             1000000, SAMPLE_HZ=10000)
    assert host.region()["peaks"][0]["iteration"] == 999


@pytest.mark.parametrize("taken", [[], [signal.SIGPROF, signal.SIGURG]])
@pytest.mark.prompt_signals
def test_sampling_causes_no_eintr_and_leaves_handlers_alone(host, perf, taken):
    host.run(host.build("signals.c"), "waits", *map(int, taken), SAMPLE_HZ=10000)
    assert host.messages == [] and host.region()["tree"]["samples"] > 50


@pytest.mark.unsanitized
def test_samples_past_the_nesting_limit_are_counted(host, perf):
    host.script("begin step;" * 9, "spend 50000000", "end step;" * 9, SAMPLE_HZ=2000)
    assert host.warning("limit of 8 sampled")

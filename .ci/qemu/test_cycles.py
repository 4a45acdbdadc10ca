# SPDX-License-Identifier: MIT
"""Reads the captures that the emulated machines sent home."""
import os
import pathlib

import pytest

from harness import Workspace, functions, region

GUEST = pathlib.Path(os.environ["GUEST"])
# The library's instructions around its two reads, whose own calibrated cost is taken out, and how
# much they differ between the library's paths.
CONSTANT, SPREAD = 300, 32
LENGTHS = {
    (f"worker-{n}", i): 20_000_000 * n if i == 5 * n else 1000 * n + 100 * i
    for n in (1, 2, 3) for i in range(20)}


@pytest.fixture
def load(tmp_path):
    work = Workspace(tmp_path)
    return lambda name: work.load(GUEST / "captures" / name, "--sysroot", GUEST / "root")


def check_counts(capture, metric):
    peaks = {(p["thread"], p["iteration"]): p for p in region(capture, "loop")["peaks"]}
    assert peaks.keys() == LENGTHS.keys()
    found = sorted({peaks[key]["metrics"][metric] - n for key, n in LENGTHS.items()})
    print(f"\n{metric} minus the loop's length, over {len(peaks)} iterations: {found}")
    assert 0 <= found[0] and found[-1] <= min(CONSTANT, found[0] + SPREAD)


@pytest.mark.parametrize("metric", ["cycles", "instructions"])
@pytest.mark.parametrize("setting, backend", [("papi", "papi"), ("auto", "papi"), ("perf", "perf"),
                                              ("direct", "perf")])
def test_n_instructions_count_as_n_on_every_thread(load, setting, backend, metric):
    capture = load(setting)
    assert (capture["backend"], capture["metric"], capture["warnings"]) == (backend, "cycles", [])
    check_counts(capture, metric)


def test_each_threads_peak_has_its_iteration_tags_and_stack(load):
    for peak, n in zip(region(load("papi"), "loop")["peaks"], (3, 2, 1)):
        assert (peak["thread"], peak["iteration"]) == (f"worker-{n}", 5 * n)
        assert peak["cost"] == peak["metrics"]["cycles"]
        assert peak["tags"] == {"length": 20_000_000 * n, "path": "rare"}
        assert functions(peak["stack"])[:3] == ["measure_loop", "rare_path", "worker"]
        assert peak["stack"][0]["file"].endswith("counted_loops.c")


def test_first_of_the_chosen_events_is_primary(load):
    capture = load("events")
    assert capture["metric"] == "instructions"
    check_counts(capture, "instructions")
    assert region(capture, "loop")["peaks"][0]["metrics"]["perf::PAGE-FAULTS"] == 0


def test_kernel_that_denies_counters_gives_time_and_says_why(load):
    capture = load("denied")
    assert (capture["backend"], capture["metric"]) == ("clock", "ns")
    assert "perf_event_paranoid" in " ".join(capture["warnings"])
    assert "perf_event_paranoid" in (GUEST / "captures" / "denied.stderr").read_text()


def test_perf_and_papi_agree_on_the_spike(load):
    papi, perf = (region(load(name), "loop")["peaks"][0] for name in ("papi", "perf"))
    print(f"\nthe spike's cycles: {papi['cost']} by papi, {perf['cost']} by perf")
    assert [(each["thread"], each["iteration"]) for each in (papi, perf)] == [("worker-3", 15)] * 2
    assert abs(papi["cost"] - perf["cost"]) <= CONSTANT


def test_processor_that_papi_does_not_know_still_gives_cycles(load):
    capture = load("unknown")
    assert (capture["backend"], capture["metric"]) == ("perf", "cycles")
    assert "the perf backend counts" in (GUEST / "captures" / "unknown.stderr").read_text()
    check_counts(capture, "cycles")


def whole_steps(capture, slack):
    """Which of disturbed.c's steps have a count. None may be low."""
    peaks = [peak for peak in region(capture, "step")["peaks"]
             if peak["metrics"].get(capture["metric"]) is not None]
    counts = {peak["iteration"]: peak["metrics"][capture["metric"]] for peak in peaks}
    print(f"\n{capture['backend']}: {dict(sorted(counts.items()))}")
    assert all(0 <= count - 2_000_000 <= slack for count in counts.values())
    return counts.keys()


@pytest.mark.parametrize("name, backend", [
    ("unread", "perf"), ("root", "perf"), ("valgrind", "valgrind"), ("moved-perf", "perf"),
    ("moved-auto", "perf")])
def test_every_step_is_counted_whole(load, name, backend):
    capture = load(name)
    assert capture["backend"] == backend and capture["metric"] != "ns"
    # QEMU has one clock for all cores, so a count may hold some of the other core's time.
    assert whole_steps(capture, 500_000 if "moved" in name else 5000) == set(range(6))


@pytest.mark.parametrize("name", ["moved-papi", "evicted-papi", "evicted-perf", "evicted-direct"])
def test_step_that_was_not_counted_throughout_is_dropped_aloud(load, name):
    capture = load(name)
    whole = whole_steps(capture, 500_000 if "moved" in name else 5000)
    assert capture["backend"] == ("papi" if "papi" in name else "perf")
    assert whole and 2 not in whole and "did not run throughout" in " ".join(capture["warnings"])

# SPDX-License-Identifier: MIT
"""Under Valgrind, an iteration holds the work of the threads that it waits for, and no other."""
import json

import pytest

from harness import PROGRAMS, RUN, region, walk

pytestmark = pytest.mark.valgrind
SOURCE = "counts/workers.cpp"
# Three tasks, each with 300,000 more passes of two instructions.
EXCESS = 3 * 300000 * 2
USUAL = 3 * 20000 * 2
WAYS = [pytest.param("semaphore", marks=pytest.mark.quick), "with_tail", "chain", "two_phases",
        "pool", "one_by_one", "join", "future", "openmp", "spinning", "descriptors", "sockets",
        "forking", "job", "shared_job", "standard_semaphore", "standard_latch", "signalled"]


@pytest.fixture
def frame(build, work):
    def measure(*arguments, **settings):
        program = build(SOURCE, "-std=c++20", "-fopenmp", "-Wl,-z,now")
        return region(work.measure(program, *arguments, BACKEND="valgrind", timeout=120,
                                   **{"WARMUP": 2, **settings}), "frame")
    return measure


def cost_of(function, tree):
    return sum(node["total"] for _, node in walk(tree) if node["function"] == function)


@pytest.mark.parametrize("noise", [(), ("noisy",)])
@pytest.mark.parametrize("way", WAYS)
def test_awaited_work_counts_by_hand(frame, way, noise):
    found = frame(way, *noise)
    worst = found["peaks"][0]
    assert "not_exact" not in found and worst["iteration"] == 7
    assert cost_of("task", worst["tree"]) - cost_of("task", found["peaks"][1]["tree"]) == EXCESS
    assert USUAL < found["min"] <= found["peaks"][1]["cost"] < USUAL + 9000
    assert abs(worst["cost"] - found["min"] - EXCESS) < 1000
    assert sum(line["self"] for line in worst["lines"]) == worst["cost"]
    line = (PROGRAMS / SOURCE).read_text().splitlines()[worst["explanation"]["line"]["line"] - 1]
    assert "the task's line" in line


# Of several threads that wait for one lock, the kernel chooses which wakes.
@pytest.mark.parametrize("way, slack", [("semaphore", 0), ("spinning", 0), ("pool", 100)])
def test_busy_thread_changes_no_count(frame, way, slack):
    quiet, noisy = frame(way), frame(way, "noisy")
    for figure in ("min", "max", "mean"):
        assert abs(quiet[figure] - noisy[figure]) <= slack


@pytest.mark.parametrize("way, most", [("not_awaited", 200), ("logger", 300),
                                       ("only_a_lock", 2300000)])
def test_thread_that_is_not_awaited_never_counts(frame, way, most):
    found = frame(way, "noisy")
    assert "not_exact" not in found and found["max"] < most
    assert cost_of("[workers]", found["tree"]) == 0


@pytest.mark.parametrize("way", ["polling", "polling_worker"])
def test_gate_refuses_what_cannot_be_told_until_the_user_chooses(frame, work, way):
    def gate(status):
        return work.report("check", "--budget", "frame=100000000", "capture", status=status).stdout
    assert frame(way)["not_exact"] == ["threads"]
    assert "PEAKPROF_THREADS" in gate(1)
    assert cost_of("task", frame(way, THREADS="own")["tree"]) == 0
    gate(0)
    peaks = frame(way, THREADS=" All ")["peaks"]
    assert cost_of("task", peaks[0]["tree"]) - cost_of("task", peaks[1]["tree"]) == EXCESS
    gate(0)


@pytest.mark.parametrize("way", ["semaphore", "pipe", "event", "join"])
def test_answer_to_an_earlier_iteration_is_doubted(frame, work, way):
    found = frame(f"pipeline_{way}", WARMUP=0)
    assert found["not_exact"] == ["threads"]
    (warning,) = work.load()["warnings"]
    assert f"({found['count'] - 1} iterations)" in warning
    assert "not_exact" not in frame(f"pipeline_{way}", THREADS="own")


@pytest.mark.parametrize("way", ["pausing_worker", "doubted_twice"])
def test_each_unclear_iteration_is_doubted_once(frame, work, way):
    count = frame(way, WARMUP=0)["count"]
    (warning,) = work.load()["warnings"]
    assert f"({count} iterations)" in warning


def test_runs_that_count_different_threads_are_not_compared(frame, work):
    frame("semaphore")
    work.report("merge", "-o", "auto", "capture")
    assert cost_of("task", region(work.load("auto"), "frame")["peaks"][0]["tree"]) > EXCESS
    frame("semaphore", THREADS="own")
    assert work.load()["threads"] == "own"
    refusal = work.report("check", "--baseline", "auto", "--max-growth", "1%", "capture", status=2)
    assert "PEAKPROF_THREADS" in refusal.stderr


def test_modelled_cycles_and_instructions_both_hold_the_workers(frame):
    worst, usual = frame("chain", MODEL="cortex-m4")["peaks"][:2]
    assert worst["metrics"]["instructions"] - usual["metrics"]["instructions"] == EXCESS
    assert worst["tree"]["total"] == worst["cost"] > worst["metrics"]["instructions"]


def test_compare_blames_the_code_of_a_worker(build, work):
    program = build(SOURCE, "-std=c++20", "-fopenmp", "-DEXTRA=30000000")
    work.run(RUN, "--backend", "valgrind", "-o", "exact", "--", program, "semaphore")

    def verdicts():
        work.run(RUN, "--backend", "clock", "-o", "real", "--", program, "semaphore")
        compared = json.loads(work.report("compare", "--format=json", "exact", "real").stdout)
        (found,) = compared["regions"]
        return [peak["verdict"] for peak in found["real_peaks"] if peak["iteration"] == 7]

    # On a busy machine a real run may truly have waited for longer than it worked.
    assert any(verdicts() == ["code"] for _ in range(8))

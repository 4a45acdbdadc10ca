# SPDX-License-Identifier: MIT
"""peakprof-report merge: many threads, processes, ranks and runs as one capture."""
import contextlib
import os
import random
import re
import shutil
import signal
import socket
import statistics
import subprocess

import pytest

import capture_file as cf
import harness
import hosting
from plans import Step, steps

# Shared memory and loopback only, on however few cores.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "4",
          "--host", "localhost", "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
          "--mca", "btl_vader_single_copy_mechanism", "none", "--mca", "oob_tcp_if_include", "lo"]
needs_mpi = pytest.mark.skipif(not (shutil.which("mpirun") and shutil.which("mpicc")),
                               reason="Open MPI is not installed")


def test_a_rank_that_starts_late_spares_one_that_has_finished(record, work, backend):
    def run(rank, count):
        record("capture", steps(count), backend, env={"OMPI_COMM_WORLD_RANK": str(rank)})
        return [harness.region(work.load(path), "step")["count"]
                for path in sorted(work.folder.glob("capture*"))]

    assert run(0, 3) == [3]
    assert run(1, 4) == [3, 4]
    assert run(0, 5) == [5, 4]


def run_ranks(build, work, backend, *prefix, **settings):
    """Plants a peak in iteration 13 of rank 2. Returns each rank's pid."""
    flags = subprocess.check_output(["mpicc", "--showme"], text=True).split()[1:]
    # Open MPI leaks, and its hardware survey prints warnings under Valgrind.
    env = {"ASAN_OPTIONS": "detect_leaks=0", "HWLOC_COMPONENTS": "-x86"}
    # Only in real time must the peak stand above what a busy machine adds.
    turns = 500_000_000 if backend == "clock" else 100_000
    output = work.run(*MPIRUN, *prefix, build("gate/ranks.c", *flags), 2, 13, turns, env=env,
                      **settings)
    return dict(map(int, line.split()) for line in output.stdout.splitlines())


def assert_planted_peak(work, pids, backend):
    files = sorted(path.name for path in work.folder.glob("capture*"))
    assert len(files) == 4 and not list(work.live.iterdir())
    work.report("merge", "-o", "all", *files)
    merged = work.load("all")
    step = harness.region(merged, "step")
    peak = step["peaks"][0]
    assert merged["backend"] == backend and merged["complete"]
    assert (peak["rank"], peak["iteration"]) == (2, 13)
    assert {(each["rank"], each["pid"], each["host"]) for each in step["peaks"]} == \
        {(rank, pid, socket.gethostname()) for rank, pid in pids.items()}
    assert [(each["rank"], each["count"]) for each in step["threads"]] == \
        [(i, 20) for i in range(4)]
    assert 'iteration 13 on thread "main" of rank 2' in work.report("show", "all").stdout
    if backend == "valgrind":
        assert peak["tree"]["children"][0]["function"] == "rebalance"


@needs_mpi
def test_ranks_that_share_an_output_are_merged(build, work, backend):
    assert_planted_peak(work, run_ranks(build, work, backend, BACKEND=backend), backend)


@needs_mpi
def test_ranks_under_peakprof_run_are_merged(build, work, backend):
    pids = run_ranks(build, work, backend, harness.RUN, "--backend", backend, "--")
    assert_planted_peak(work, pids, backend)


def merge_at_random(work, chance, files, name):
    """In any order and any grouping."""
    files = list(files)
    while len(files) > 1:
        chance.shuffle(files)
        count = chance.randint(2, len(files))
        work.report("merge", "-o", f"{name}.{len(files)}", *files[:count])
        files[:count] = [f"{name}.{len(files)}"]
    return files[0]


def split(chance, items, parts):
    cuts = [0, *sorted(chance.sample(range(1, len(items)), parts - 1)), len(items)]
    return [items[start:end] for start, end in zip(cuts, cuts[1:])]


def comparable(capture):
    """Without what tells one process from another: pids, iteration numbers and real time."""
    def of_region(region):
        figures = "count min max sum mean stddev percentiles histogram callers tree".split()
        return {**{key: region.get(key) for key in figures},
                "threads": [{key: each[key] for key in "name count min max mean".split()}
                            for each in region["threads"]],
                "peaks": [{key: each.get(key) for key in "cost thread tags stack tree".split()}
                          for each in region["peaks"]]}
    return {region["name"]: of_region(region) for region in capture["regions"]}


def assert_merges_to(work, chance, parts, whole):
    merges = [merge_at_random(work, chance, parts, f"merged{i}") for i in range(4)]
    assert comparable(work.load(merges[0])) == comparable(work.load(whole))
    assert len({(work.folder / each).read_bytes() for each in merges}) == 1
    return work.load(merges[0])


@pytest.mark.valgrind
@pytest.mark.parametrize("seed", range(4))
def test_merged_trees_equal_those_of_one_run(record, work, seed):
    chance = random.Random(seed)
    plan = []
    for turns in chance.sample(range(1, 50000), chance.randint(20, 200)):
        decode = chance.randrange(turns)
        plan.append(Step(chance.choice("abc"), chance.choice(["read", "write"]), str(turns), decode,
                         turns - decode))
    parts = [record(f"part{i}", part)
             for i, part in enumerate(split(chance, plan, chance.randint(2, 5)))]
    merged = assert_merges_to(work, chance, parts, record("whole", plan))
    for region in merged["regions"]:
        turns = [step.filter for step in plan if step.region == region["name"]]
        node = dict(harness.walk(region["tree"]))["process", "filter"]
        overhead = node["per_call"]["min"] - 2 * min(turns)
        assert node["calls"] == len(turns)
        assert node["total"] == sum(2 * each + overhead for each in turns)
        assert node["per_call"]["max"] == 2 * max(turns) + overhead


@hosting.needs_sde
@pytest.mark.parametrize("seed", range(8))
def test_merged_figures_equal_those_of_one_run(build, work, seed):
    chance = random.Random(seed)
    costs = list({int(2 ** chance.uniform(0, 40)) for _ in range(chance.randint(20, 400))})
    chance.shuffle(costs)
    host = hosting.Host("papi", build, work)

    def measure(path, costs):
        host.script(*(f"begin step; int cost {cost}; shift {cost}; end step" for cost in costs),
                    OUTPUT=path, LOG=10)
        return path
    parts = [measure(f"part{i}", part)
             for i, part in enumerate(split(chance, costs, chance.randint(2, 7)))]
    (step,) = assert_merges_to(work, chance, parts, measure("whole", costs))["regions"]
    assert (step["count"], step["min"], step["sum"]) == (len(costs), min(costs), sum(costs))
    assert step["stddev"] == pytest.approx(statistics.pstdev(costs))
    assert step["percentiles"]["50"] == pytest.approx(statistics.median_low(costs), rel=0.01)
    assert [peak["cost"] for peak in step["peaks"]] == sorted(costs, reverse=True)[:5]


@pytest.mark.quick
def test_copy_outlives_its_binary_and_its_process(build, record, work, backend):
    record.program = work.folder / "app"
    shutil.copy(build("gate/plan.c"), record.program)
    record("capture", steps(9, {8: {"sleep_ms": -1}}), backend, status=-signal.SIGKILL)
    before = work.load()
    work.report("merge", "-o", "capture", "capture")
    record.program.unlink()
    shutil.rmtree(work.live)
    after = work.load()
    assert after["regions"] == before["regions"] and after["warnings"] == before["warnings"]
    assert not after["complete"]
    assert harness.functions(after["regions"][0]["peaks"][0]["stack"])[0] == "run_step"


def test_size_follows_the_result_and_not_the_inputs(record, work):
    parts = [record(f"part{i}", steps(), "clock", LOG=30) for i in range(100)]
    for count in 10, 100:
        work.report("merge", "-o", f"sum{count}", *parts[:count])
    assert harness.region(work.load("sum100"), "step")["count"] == 3000
    # Each process adds only the record of who it was.
    assert (work.folder / "sum100").stat().st_size < \
        1.2 * (work.folder / "sum10").stat().st_size + 90 * 128


@pytest.mark.valgrind
def test_unlike_captures_are_refused(record, work):
    exact, real = record("exact", steps()), record("real", steps(), "clock")
    m4, m7 = (record(model, steps(), MODEL=model) for model in ("cortex-m4", "cortex-m7"))
    assert "metrics differ" in work.report("merge", "-o", "sum", exact, real, status=2).stderr
    assert "models differ" in work.report("merge", "-o", "sum", m4, m7, status=2).stderr
    assert not (work.folder / "sum").exists()


def test_failed_merge_leaves_the_output_alone(record, work):
    earlier = (work.folder / record("sum", steps(), "clock")).read_bytes()
    (work.folder / "notes").write_text("no capture")
    result = work.report("merge", "-o", "sum", record("part", steps(), "clock"), "notes", status=2)
    assert "notes" in result.stderr and (work.folder / "sum").read_bytes() == earlier


def on_a_terminal(work, *arguments):
    """What peakprof-report writes to a stderr that is one."""
    ours, theirs = os.openpty()
    with subprocess.Popen([harness.REPORT, *arguments], cwd=work.folder, stderr=theirs,
                          env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        written = b""
        with contextlib.suppress(OSError):  # as its last writer closes it
            while more := os.read(ours, 4096):
                written += more
    os.close(ours)
    return written.decode()


def test_a_long_merge_shows_its_progress_only_on_a_terminal(work):
    names = [f"part{i}" for i in range(100)]
    for i, name in enumerate(names):
        (work.folder / name).write_bytes(cf.pack([
            cf.process().changed(process_id=i + 1), cf.region(1, b"step"), cf.row(2, 1, [9])]))
    shown = on_a_terminal(work, "merge", "-o", "all", *names)
    percents = [int(each) for each in re.findall(r"\rpeakprof: merging.*?: (\d+)%", shown)]
    assert percents == list(range(100)) and shown.endswith("\r\x1b[K")
    assert "%\x1b[K\r\x1b[Kpeakprof-report: lost: " in on_a_terminal(
        work, "merge", "-o", "all", *names, "lost")
    assert work.report("merge", "-o", "all", *names).stderr == ""

# SPDX-License-Identifier: MIT
"""What the tools write: each process once, readable, whole, private, and over nothing else."""
import fcntl
import gzip
import os
import shutil
import socket

import pytest

import capture_file as cf
from harness import BUILD, GOLDEN, REPORT, RUN, region
from plans import steps
from views import FORMATS


def merged_count(work, *inputs, output="sum"):
    work.report("merge", "-o", output, *inputs)
    return region(work.load(output), "step")["count"]


@pytest.mark.quick
def test_merge_counts_a_process_once(record, work):
    for name, count in zip("abc", (1, 10, 100)):
        record(name, steps(count), "clock")
    shutil.copy(work.folder / "a", work.folder / "copy")
    assert merged_count(work, "a", "copy", "a") == 1
    assert merged_count(work, "a", "b", output="ab") == 11
    assert merged_count(work, "b", "c", output="bc") == 110
    assert merged_count(work, "a", "ab", "b", "c", "sum") == 111
    assert merged_count(work, "ab", "bc", "c") == merged_count(work, "ab", "bc", "a") == 111
    assert "cannot be taken apart" in work.report("merge", "-o", "sum", "ab", "bc", status=2).stderr
    assert (work.folder / "sum").stat().st_mode & 0o777 == 0o600


def test_later_copy_wins_unless_a_reset_lies_between(host, work):
    passes = "begin step; end step"
    host.script(passes, "dump early", passes, "dump late", "reset", *[passes] * 4)
    assert merged_count(work, "early", "late") == merged_count(work, "late", "early") == 2
    assert merged_count(work, "early", output="old") == 1
    assert merged_count(work, "old", "capture", "late") == 6


def test_sum_in_format_1_counts_once(work):
    golden = GOLDEN / "v1-merged.capture"
    work.report("merge", "-o", "sum", golden, golden)
    work.report("merge", "-o", "sum", "sum", golden)
    assert [each["count"] for each in work.load("sum")["regions"]] == \
        [each["count"] for each in work.load(golden)["regions"]]


def limited(work, limit, *command, status):
    return work.run("sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *command, status=status)


@pytest.mark.unsanitized
def test_many_ranks_fit_and_too_many_are_not_written(build, work):
    for rank in range(40):
        work.run(build("gate/wide.c"), "regions", BACKEND="clock", OUTPUT=f"rank{rank}",
                 env={"PMI_RANK": str(rank)})
    ranks = sorted(work.folder.glob("rank*"))
    limited(work, "-d 200000", REPORT, "merge", "-o", "sum", *ranks, status=0)
    assert region(work.load("sum", "--region=kernel7"), "kernel7")["count"] == 40
    result = limited(work, "-d 90000", REPORT, "merge", "-o", "less", *ranks, status=2)
    assert "not written" in result.stderr and not (work.folder / "less").exists()


@pytest.mark.valgrind
def test_lesser_peaks_give_up_their_trees(build, work):
    work.run(build("gate/wide.c"), "threads", BACKEND="valgrind")
    limited(work, "-d 150000", REPORT, "merge", "-o", "sum", "capture", status=0)
    capture = work.load("sum")
    peaks = region(capture, "request")["peaks"]
    bare = sum("tree" not in peak for peak in peaks)
    assert len(peaks) == 60 and "tree" in peaks[0] and bare > 0
    assert any(f"({bare} times" in each for each in capture["warnings"])


@pytest.mark.unsanitized
def test_lesser_peaks_of_a_running_process_keep_their_figures(work):
    calls = [(cf.code(3), 1, 9000, 0)] + [(cf.code(4), 1, 1, 0)] * 9000
    costs = list(range(9011, 8999, -1))
    (work.folder / "capture").write_bytes(cf.live([
        cf.process().changed(complete=0), cf.region(1, b"step"), cf.row(2, 1, costs),
        cf.symbol(3, b"step"), cf.symbol(4, b"leaf"),
        *[cf.peak(2, cost, nodes=calls).changed(iteration=cost) for cost in costs]]))
    with open(work.folder / "capture") as live:
        fcntl.flock(live, fcntl.LOCK_EX)
        limited(work, "-d 150000", REPORT, "merge", "-o", "sum", "capture", status=0)
    capture = work.load("sum")
    peaks = region(capture, "step")["peaks"]
    assert any("still running" in each for each in capture["warnings"])
    assert [peak["iteration"] for peak in peaks] == costs
    assert ["tree" in peak for peak in peaks] == [True] + 11 * [False]


@pytest.mark.parametrize("name", FORMATS)
def test_export_replaces_only_an_export_and_names_no_place(build, record, work, name):
    record.program = shutil.copy(build("gate/plan.c"), work.folder / "my app")
    parts = [record(part, steps(3), "clock", LOG=9) for part in "ab"]
    os.unlink(record.program)
    work.report("merge", "-o", "sum", *parts)
    for each in name, "html", name:
        work.report("export", "--format", each, "-o", "out", "sum")
    data = (work.folder / "out").read_bytes()
    data = (gzip.decompress(data) if name == "pprof" else data).replace(b"\\/", b"/")
    assert bytes(work.folder) not in data and f"on {socket.gethostname()}".encode() not in data
    for mine in b"apples 3\n", b"<!DOCTYPE html>\n", gzip.compress(b"notes"):
        (work.folder / "out").write_bytes(mine)
        work.report("export", "--format", name, "-o", "out", "sum", status=2)
        work.report("merge", "-o", "out", "sum", status=2)
        assert (work.folder / "out").read_bytes() == mine


@pytest.mark.parametrize("command", [["export", "--format=csv"], ["merge"]])
def test_failed_write_leaves_the_earlier_file(work, command):
    work.run(BUILD / "examples/minimal", BACKEND="clock", LOG=1000)
    work.report(*command, "-o", "out", "capture")
    before = {path: path.read_bytes() for path in work.folder.iterdir() if path.is_file()}
    assert "too large" in limited(work, "-f 1", REPORT, *command, "-o", "out", "capture",
                                  status=2).stderr
    assert {path: path.read_bytes() for path in work.folder.iterdir() if path.is_file()} == before


def test_closed_descriptors_stay_closed(work):
    work.run(BUILD / "examples/minimal", BACKEND="clock", LOG=10)
    work.run("sh", "-c", f"{REPORT} export --format=csv -o out capture 2>&-")
    assert (work.folder / "out").read_text().startswith("region,thread")
    work.run("sh", "-c", f"{REPORT} export --format=csv -o - capture >&-", status=2)


@pytest.mark.valgrind
def test_cost_table_replaces_only_a_cost_table(work):
    (work.folder / "notes").write_text("mine")
    for path, status in ("table", 0), ("table", 0), ("notes", 2), ("/dev/full", 2):
        work.run(RUN, "--tool", f"--dump-op-table={path}", status=status)
    assert (work.folder / "notes").read_text() == "mine"

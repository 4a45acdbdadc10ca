# SPDX-License-Identifier: MIT
"""Captures that an earlier peakprof wrote, of programs/show/golden*.c, must keep their meaning."""
import json
import re
import statistics

import pytest

import capture_file
from harness import GOLDEN, functions, region, walk

pytestmark = pytest.mark.quick
NAMES = sorted(path.stem for path in GOLDEN.glob("*.capture"))


def each_of(names):
    return pytest.mark.parametrize(
        "path", [GOLDEN / f"{name}.capture" for name in names], ids=names)


each_capture = each_of(NAMES)
each_of_steps = each_of([name for name in NAMES if "jobs" not in name])


def restricted(actual, expected):
    """`actual` without the fields that were added since `expected` was written."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: restricted(actual[key], expected[key]) for key in actual if key in expected}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return [restricted(*pair) for pair in zip(actual, expected)]
    return actual


@each_capture
def test_json_is_unchanged(work, path):
    actual, expected = work.load(path), json.loads(path.with_suffix(".json").read_text())
    assert len(actual.pop("warnings")) == len(expected.pop("warnings"))
    assert restricted(actual, expected) == expected


@each_of_steps
def test_it_tells_what_the_program_did(work, path):
    capture = work.load(path)
    runs = capture["processes"]
    step = region(capture, "step")
    assert capture["complete"] and runs == (2 if "merged" in path.name else 1)
    assert (step["count"], step["warmup"]["count"], step["cancelled"]) == (11 * runs, runs, runs)
    assert step["metrics"][capture["metric"]]["over_budget"] == runs
    assert step["peaks"][0]["iteration"] == 7 and step["kept"][0]["iteration"] == 3
    assert step["peaks"][0]["tags"] == {"number": -7, "load": 1.75, "mode": "rare"}
    assert [each["name"] for each in region(capture, "chore")["threads"] if each["count"]] == [
        "helper"]
    assert any("no begin" in warning for warning in capture["warnings"])
    assert "at iteration 7" in work.report(path).stdout


@pytest.mark.parametrize("name", [name for name in NAMES if "papi" in name])
def test_scripted_costs_are_read_exactly(work, name):
    costs = [1000 + i + 20_000_000 * (i == 7) for i in range(1, 12)]
    step = region(work.load(GOLDEN / f"{name}.capture"), "step")
    assert (step["min"], step["max"], step["sum"]) == (min(costs), max(costs), sum(costs))
    assert step["stddev"] == pytest.approx(statistics.pstdev(costs))
    assert step["percentiles"]["50"] == pytest.approx(statistics.median(costs), rel=0.01)


@pytest.mark.parametrize("name", [name for name in NAMES if "merged" in name])
def test_merged_capture_has_names_without_its_binary(work, name):
    peak = region(work.load(GOLDEN / f"{name}.capture"), "step")["peaks"][0]
    assert functions(peak["stack"])[:2] == ["step", "main"]
    assert peak["explanation"]["path"] == ["rare"]


@each_of([name for name in NAMES if "jobs" in name])
def test_jobs_open_whole(work, path):
    capture = work.load(path)
    request = region(capture, "request")
    worst = request["peaks"][0]
    assert capture["complete"] and capture["warnings"] == []
    assert (request["count"], worst["iteration"], worst["tags"]) == (6, 4, {"id": 4})
    assert worst["visits"] == 2
    assert [(each["name"], each["cost"]) for each in worst["regions"]] == [
        ("store", region(capture, "store")["max"])]


@each_of([name for name in NAMES if "waits" in name])
def test_waits_open_whole(work, path):
    worst = region(work.load(path), "request")["peaks"][0]
    wait = worst["waits"][0]
    assert wait["syscall"] == "futex" and 90e6 < wait["ns"] < 110e6
    assert {"store", "reply", "main"} <= set(functions(wait["stack"]))
    assert wait["holder"]["thread"] == "holder" and "hold" in functions(wait["holder"]["stack"])
    assert worst["suspended_ns"] >= 10e6
    assert 'held by "holder"' in work.report(path).stdout


@each_of([name for name in NAMES if "hazards" in name])
def test_hazards_and_workers_open_whole(work, path):
    request = region(work.load(path), "request")
    found = {(each["line"]["function"], each["name"]):
             (each["count"], each["iterations"], each["first_iteration"])
             for each in request["hazards"]}
    assert found["reply", "malloc"] == found["reply", "free"] == (6, 6, 0)
    assert found["store", "pthread_mutex_lock"] == (1, 1, 4)
    assert any("[workers]" in way and node["function"] == "compute"
               for way, node in walk(request["peaks"][0]["tree"]))
    work.report("check", "--baseline", path, "--forbid", "new", path)
    work.report("check", "--forbid", "allocation", path, status=1)


@each_capture
def test_merging_one_capture_keeps_its_regions(work, path):
    work.report("merge", "-o", "copy", path)
    assert work.load("copy")["regions"] == work.load(path)["regions"]


@each_capture
def test_its_live_form_reads_the_same(work, path):
    data = path.read_bytes()
    live = capture_file.live(capture_file.unpack(data), capture_file.version_of(data))
    (work.folder / "input").write_bytes(live)
    assert work.load("input") == work.load(path)


@each_of_steps
def test_it_merges_with_todays_format(work, path):
    work.report("merge", "-o", "today", path)
    data = (work.folder / "today").read_bytes()
    assert capture_file.version_of(data) == 2
    (work.folder / "other").write_bytes(capture_file.pack(
        each.changed(process_id=each.id) if each.type == capture_file.ORIGIN else each
        for each in capture_file.unpack(data)))
    work.report("merge", "-o", "mixed", "other", "today", path)
    assert region(work.load("mixed"), "step")["sum"] == 2 * region(work.load(path), "step")["sum"]


@each_of_steps
def test_it_is_a_baseline_for_todays_format(work, path):
    def passes(capture):
        """The golden program's misuse stops the gate, and nothing else but growth may."""
        result = work.report("check", "--format=json", "--baseline", path, "--max-growth=0%",
                             "--region=chore", capture, status=None)
        (growth,) = [each for each in json.loads(result.stdout)["checks"]
                     if "no begin" not in each["message"]]
        return growth["result"] == "passed"

    work.report("merge", "-o", "today", path)
    assert passes("today")
    sections = capture_file.unpack((work.folder / "today").read_bytes())
    dearer = capture_file.array([capture_file.figures([2**40]) + bytes(8)])
    (work.folder / "dearer").write_bytes(capture_file.pack(
        each.changed(metrics=dearer) if each.type == capture_file.ROW else each
        for each in sections))
    assert not passes("dearer")


def test_documented_packing_is_the_products(work):
    work.report("merge", "-o", "copy", GOLDEN / "v1-valgrind.capture")
    data = (work.folder / "copy").read_bytes()
    *_, (_, end, _) = capture_file.layout(data)
    assert capture_file.pack(capture_file.unpack(data)).startswith(data[:end])


@each_capture
def test_it_names_no_real_machine(path):
    expected = path.with_suffix(".json").read_text()
    assert set(re.findall(r'"host": "(.*)"', expected)) == {"example"}
    assert set(re.findall(r'"(/\w*)', expected)) <= {"/example"}

# SPDX-License-Identifier: MIT
"""A reader of an export adds up what ran, and sees each process and each name apart."""
import collections
import json
import re

import pytest

import harness
import hosting
from readers import annotated, by_path, folded_paths, pprof_samples, slices
from views import export


def inside(name, *steps):
    return ";".join([f"begin {name}", *steps, f"end {name}"])


def totals(work, *options):
    return {sum(folded_paths(work, *options).values()), annotated(work, *options)[1],
            sum(by_path(pprof_samples(work, *options)).values())}


@pytest.mark.quick
@hosting.exactly
def test_inner_region_is_a_frame_below_the_outer_one(host):
    frame = inside("frame", "spend 5", inside("physics", "spend 20", hosting.passes(3, name="ray")))
    host.script(*[frame] * 30, hosting.passes(7, name="ray"), PEAKS=1)
    expected = {("frame",): 150, ("frame", "physics"): 600, ("frame", "physics", "ray"): 90,
                ("ray",): 7}
    assert folded_paths(host.work) == expected
    assert totals(host.work) == {847}
    assert totals(host.work, "--region=ray") == {97}
    host.work.report("merge", "-o", "merged", "capture")
    (host.work.folder / "merged").replace(host.work.folder / "capture")
    assert folded_paths(host.work) == expected


@hosting.exactly
@pytest.mark.parametrize("steps, total", [
    ([inside(name, "spend 1", hosting.passes(10)) for name in "ab"], 22),
    ([inside("step", "spend 1", inside("step", "spend 2", hosting.passes(4)))], 7),
    (["begin run", hosting.passes(1, 2)], 3),
], ids=["in_two_regions", "in_itself", "in_one_that_never_ends"])
def test_nested_cost_counts_once(host, steps, total):
    host.script(*steps)
    assert sum(folded_paths(host.work).values()) == total


@hosting.on(hosting.PAPI, hosting.VALGRIND)
def test_peak_inside_another_peak_counts_once(host):
    host.script(inside("a", hosting.passes(90000, name="b"), hosting.passes(1, name="c")),
                hosting.passes(50000, name="c"))
    assert sum(folded_paths(host.work, "--peak=1").values()) == \
        host.region("a")["max"] + host.region("c")["max"]


@hosting.on(hosting.VALGRIND)
def test_region_that_is_only_sometimes_nested_keeps_its_other_paths(host):
    def paths(nested):
        host.script(hosting.passes(1, name="first"), hosting.passes(1000),
                    inside("frame", "int a 1", hosting.passes(70000, name=nested)))
        # Only real calls are exact here: the lines of the nested iterations are not counted apart.
        real = {node["function"] for _, node in harness.walk(host.region()["tree"])}
        return by_path((tuple(name for name in path if name in real), None, cost)
                       for path, cost in folded_paths(host.work).items() if path[0] == "step")

    alone = paths("stop")
    assert len(alone) > 1 and paths("step") == alone
    assert totals(host.work) == \
        {host.region("first")["sum"] + host.region("frame")["sum"] + sum(alone.values())}


@pytest.mark.quick
def test_folded_frame_that_ends_in_a_number_stays_whole(host):
    names = ["stage 1", "stage 2", "gain 0.5", "wide\u20037"]
    host.script(*([verb, name] for name in names for verb in ("begin", "end")))
    # How flamegraph.pl takes a count off a line, and then tries for a second one.
    count = re.compile(r"(.*)\s+?\d+(?:\.\d*)?")
    frames = [count.fullmatch(line)[1]
              for line in export(host.work, "folded").read_text().splitlines()]
    assert not any(map(count.fullmatch, frames))
    assert sorted(frame.rstrip("\u2060") for frame in frames) == sorted(names)


def test_trace_has_a_track_for_each_process_on_one_axis(build, work):
    work.run(harness.RUN, "-o", "capture", "--", build("views/two_processes.c"), LOG=100)
    tracks = collections.defaultdict(list)
    for each in slices(work):
        tracks[each["pid"], each["tid"]].append(each)
    early, late = sorted(tracks.values(), key=lambda track: track[0]["args"]["child"])
    assert early[0]["pid"] != late[0]["pid"]
    assert [[each["args"]["child"] for each in track] for track in (early, late)] == \
        [[0] * 3, [1] * 3]
    assert late[0]["ts"] >= early[-1]["ts"] + 40e3
    events = json.loads(export(work, "trace").read_text())["traceEvents"]
    assert len({each["args"]["name"] for each in events if each["name"] == "process_name"}) == 2

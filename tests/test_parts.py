# SPDX-License-Identifier: MIT
"""Parts: the regions that lie directly inside a peak."""
import json

import pytest

from hosting import everywhere, exactly, passes
from views import export


def frame(physics, sounds=2):
    return ("begin step; spend 1; begin physics; begin solver;"
            f"spend {physics}; end solver; end physics; {passes(*[5] * sounds, name='sound')};"
            "end step")


def parts_of(peak):
    return [(part["name"], part["count"], part["cost"], part.get("typical"))
            for part in peak.get("regions", [])]


@pytest.mark.quick
@exactly
def test_a_peak_lists_its_direct_parts_beside_their_typical_cost(host):
    host.script(frame(7777), *[frame(100)] * 20, frame(9000, 3), passes(50000, name="physics"),
                "begin step; begin physics; spend 40000; end physics; cancel step", WARMUP=1)
    region = host.region()
    assert parts_of(region["peaks"][0]) == [("physics", 1, 9000, 100), ("sound", 3, 15, 10)]
    text = host.work.report("capture").stdout
    assert "slow in      physics: 9,000, against a typical 100" in text
    host.work.report("merge", "-o", "merged", "capture")
    assert host.region(path="merged")["peaks"] == region["peaks"]


@everywhere
def test_parts_cost_what_their_own_iterations_did(host):
    costs = host.script(*[frame(10)] * 30, frame(30000000, 3), *[frame(10)] * 30, PEAKS=61)
    (peak,) = [each for each in host.region()["peaks"] if each["iteration"] == 30]
    _, physics, *sounds, _ = costs[150:156]
    assert {part[:3] for part in parts_of(peak)} == {("physics", 1, physics),
                                                     ("sound", 3, sum(sounds))}


@exactly
def test_a_region_that_is_a_part_at_several_depths_counts_at_each(host):
    host.script("begin step", passes(1, name="a"), "begin step", passes(20, 30, name="a"),
                "end step", passes(4, name="a"), "end step")
    outer, inner = host.region()["peaks"]
    assert [part[:3] for part in parts_of(outer)] == [("step", 1, 50), ("a", 2, 5)]
    assert [part[:3] for part in parts_of(inner)] == [("a", 2, 50)]


@exactly
def test_of_too_many_parts_the_costliest_stay(host):
    def wide(extra):
        inner = [passes(i + 1 + extra * (i == 150), name=f"part{i}") for i in range(200)]
        return ";".join(["begin step", *inner, "end step"])
    host.script(*[wide(0)] * 9, wide(5000), PEAKS=1)
    (peak,) = host.region()["peaks"]
    assert parts_of(peak)[:2] == [("part150", 1, 5151, 151), ("part199", 1, 200, 200)]
    assert (len(peak["regions"]), peak["omitted_regions"]) == (64, 136)


def test_the_trace_and_the_page_show_the_parts(host, chromium):
    host.script(*[frame(10)] * 9, "begin step; begin physics; sleep 300; end physics; end step")
    trace = export(host.work, "trace", "--region", "step", "--peak", "1")
    whole, part = [each for each in json.loads(trace.read_text())["traceEvents"]
                   if each["ph"] == "X"]
    assert part["name"] == "physics" and whole["args"]["parts"][0].startswith("physics: ")
    assert whole["ts"] < part["ts"] and 3e5 <= part["dur"] < whole["dur"]
    chromium.open_report(export(host.work, "html", "--region", "step"))
    facts = dict(zip(chromium.texts("dt"), chromium.texts("dd")))
    assert facts["Slow in"].startswith("physics: ") and chromium.complaints() == []


def test_tags_named_job_and_parts_stay_in_the_trace(host):
    host.script("job begin 0 step; int job 7; int parts 8; begin physics; end physics; job end 0")
    trace = export(host.work, "trace", "--region", "step", "--peak", "1")
    (found,) = [each["args"] for each in json.loads(trace.read_text())["traceEvents"]
                if each["name"] == "step (peak)" and "args" in each]
    assert (found["tag:job"], found["tag:parts"]) == (7, 8)
    assert "1 visit" in found["job"] and found["parts"][0].startswith("physics: ")

# SPDX-License-Identifier: MIT
"""From the peak to the line: line costs, the line to change, spikes and the typical iteration."""
import collections
import json
import pathlib

import pytest

import callgrind_oracle
from harness import PROGRAMS, RUN, UNSAMPLED, Workspace, functions, line_of, region
from plans import words

KINDS = PROGRAMS / "lines" / "kinds.cpp"


def place(frame):
    return pathlib.Path(frame["file"]).name, frame["line"]


def at(comment):
    return KINDS.name, line_of(comment, KINDS)


def worst(capture, name):
    return region(capture, name)["peaks"][0]


def text_of(work, *arguments):
    return words(work.report(*arguments).stdout)


@pytest.fixture(scope="module")
def kinds(build, tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("kinds"))
    work.json = work.measure(build(KINDS), BACKEND="valgrind")
    return work


@pytest.mark.valgrind
@pytest.mark.parametrize("flag, header", [("-DWITH_STB", "stb_image_write.h"), ("-O2", "xxhash.h")])
def test_each_line_of_a_real_library_costs_what_callgrind_says(build, work, flag, header):
    program = build("lines/libraries.c", flag, "-lm", link=None, compiler="gcc")
    work.run(RUN, "--function", "work", "-o", "capture", "--", program)
    peak = worst(work.load(), "work")
    ours = collections.Counter()
    for line in peak["lines"]:
        if "file" in line:
            ours[place(line)] += line["self"]
    theirs = callgrind_oracle.lines_of_call(work, "work", 3, program)

    def compiled_in(costs):
        return {key: cost for key, cost in costs.items()
                if key[0] in (header, "libraries.c", "emmintrin.h") and cost}

    assert peak["iteration"] == 3 and len(compiled_in(theirs)) > 100
    assert compiled_in(ours) == compiled_in(theirs)
    assert sum(line["self"] for line in peak["lines"]) == peak["cost"]


@pytest.mark.valgrind
@pytest.mark.parametrize("settings", [{}, {"MODEL": "cortex-m4"}, {"CACHE": "1"}], ids=str)
def test_lines_add_up_through_threads_pauses_tags_and_nesting(build, work, settings):
    capture = work.measure(build(KINDS), BACKEND="valgrind", KEEP="nested:0,inner:100", **settings)
    for each in capture["regions"]:
        for peak in each["peaks"] + each["kept"]:
            costs = [line["self"] for line in peak["lines"]]
            assert sum(costs) == peak["cost"] and costs == sorted(costs, reverse=True)
            assert "[unattributed]" not in functions(peak["lines"])
    outer, inner = (worst(capture, name)["lines"] for name in ("nested", "inner"))
    assert "sort_out(long)" not in functions(outer)
    assert [line["runs"] for lines in (outer, inner) for line in lines
            if "file" in line and place(line) == at("refill")] in ([700] * 2, [701] * 2) or settings


@pytest.mark.quick
@pytest.mark.valgrind
def test_inlined_loop_is_the_line_to_change(kinds):
    peak = worst(kinds.json, "two_kinds")
    assert place(peak["explanation"]["line"]) == at("refill")
    assert "refill" in peak["explanation"]["frames"][0]["function"]
    assert (peak["lines"][0]["runs"], peak["lines"][0]["typical"]) == (50187, 0)
    assert "refill" not in json.dumps(peak["tree"])
    text = text_of(kinds, "--region", "two_kinds", "capture")
    assert f"{at('refill')[1]} | for (long i = 0; i < count; i++) sink = sink + i;" in text
    assert "this loop ran 50,187 times; it runs in 10 of 200 iterations" in text
    focused = text_of(kinds, "--region", "two_kinds", "--focus", "refill*", "capture")
    assert "(inlined)" in focused and "usual" not in focused.split("What ran")[1]


@pytest.mark.quick
@pytest.mark.valgrind
def test_costlier_spikes_do_not_hide_the_next_kind(kinds):
    kinds.report("merge", "-o", "merged", "capture")
    for capture in kinds.json, kinds.load("merged"):
        found = region(capture, "two_kinds")
        assert all(peak["iteration"] % 20 == 7 for peak in found["peaks"])
        assert [(spike["iteration"], spike["count"], place(spike["line"]))
                for spike in found["spikes"]] == [(187, 10, at("refill")), (140, 2, at("sort_out"))]
    assert f"at iteration 140 (2 times): kinds.cpp:{at('sort_out')[1]} in sort_out" in text_of(
        kinds, "--region", "two_kinds", "capture")


@pytest.mark.valgrind
def test_merged_runs_add_their_spikes_and_keep_their_typical_lines(build, kinds):
    kinds.run(build(KINDS), BACKEND="valgrind", OUTPUT="again")
    kinds.report("merge", "-o", "both", "capture", "again")
    both = kinds.load("both")
    assert [spike["count"] for spike in region(both, "two_kinds")["spikes"]] == [20, 4]
    assert worst(both, "second_caller")["lines"] == worst(kinds.json, "second_caller")["lines"]


@pytest.mark.valgrind
def test_library_cost_goes_to_the_call_that_this_peak_made(kinds):
    found = worst(kinds.json, "library")["explanation"]
    assert place(found["line"]) == at("memset") and found["frames"][0] != found["line"]
    assert place(worst(kinds.json, "growing")["explanation"]["line"]) == at("push_back")
    assert place(worst(kinds.json, "moving")["explanation"]["line"]) == at("push_back item")
    assert "_M_realloc_insert runs in 9 of 200 iterations" in text_of(
        kinds, "--region", "growing", "capture")


@pytest.mark.valgrind
def test_frames_take_the_path_with_the_excess_and_not_the_costlier_one(kinds):
    frames = worst(kinds.json, "second_caller")["explanation"]["frames"]
    assert [place(frame) for frame in frames[:2]] == [at("usual"), at("through")]


@pytest.mark.valgrind
def test_spread_excess_lists_its_lines(kinds):
    text = text_of(kinds, "--region", "spread", "capture")
    assert "The excess is spread" in text
    for comment in "spread usual", "refill":
        assert f"kinds.cpp:{line_of(comment, KINDS)}," in text


@pytest.mark.valgrind
def test_typical_leaves_out_spikes_and_a_costly_first_phase(kinds):
    for peak in region(kinds.json, "two_kinds")["peaks"]:
        assert place(peak["explanation"]["line"]) == at("refill")
    peak = worst(kinds.json, "phases")
    assert (peak["lines"][0]["runs"], peak["lines"][0]["typical_runs"]) == (90012, 12)
    found = region(kinds.json, "phases")
    assert (45, at("sort_out")) in [(each["iteration"], place(each["line"]))
                                    for each in found["spikes"]]
    assert sum(each["count"] for each in found["spikes"]) + found["unsorted_outliers"] == 32


@pytest.mark.valgrind
def test_without_lines_it_names_the_function_and_says_how_to_get_them(build, work):
    for flags, settings, advice in [(["-g0"], {}, "build with -g"),
                                    ([], {"LINES": 0}, "without PEAKPROF_LINES=0")]:
        capture = work.measure(build("lines/versions.c", *flags), BACKEND="valgrind", **settings)
        peak = worst(capture, "frame")
        assert peak["explanation"]["line"] == {"function": "allocate"}
        assert ("lines" in peak) == (not settings)
        assert text_of(work, "capture").count(advice) == 1


@pytest.mark.valgrind
@pytest.mark.parametrize("flags", [[], ["-g0"]], ids=["lines", "names"])
def test_check_names_what_grew_and_not_what_moved(build, work, flags):
    source = PROGRAMS / "lines" / "versions.c"
    work.run(build(source, *flags), BACKEND="valgrind", OUTPUT="before")
    work.run(build(source, "-DSECOND", *flags), BACKEND="valgrind", OUTPUT="after")
    check = ["check", "--baseline", "before", "--max-growth", "1%", "after"]
    (found,) = json.loads(work.report(*check, "--format=json", status=1).stdout)["checks"]
    assert (found["explanation"]["path"], found["explanation"]["change"]) == (["draw"], "dearer")
    moved_by = 500 - source.read_text().splitlines().index('#line 500 "elsewhere.c"') - 2
    assert found["explanation"]["line"].get("line") == (
        None if flags else line_of("grown", source) + moved_by)
    text = work.report(*check, status=1).stdout
    assert "of the growth is" in text and " is new" not in text
    assert flags or "ran 1,300 times, against 1,000" in text


@pytest.mark.unsanitized
def test_samples_blame_a_line_only_when_there_are_enough(build, work, perf):
    source = PROGRAMS / "lines" / "sampled.c"
    capture = work.measure(build(source), BACKEND="clock", SAMPLE_HZ=1000)
    found = region(capture, "long")
    (peak,) = [each for each in found["peaks"] if each["iteration"] == 20]
    first = next(each for each in peak["lines"] if each["function"] not in UNSAMPLED)
    assert place(first) == (source.name, line_of("burst", source))
    assert first["samples"] > 10 and "runs" not in first
    assert sum(line["self"] for line in peak["lines"]) == peak["cost"]
    # On a busy machine most of it may be time off the CPU, which is no line's.
    if peak["evidence"]["off_cpu_ns"] < peak["cost"] * 0.4:
        assert peak["explanation"]["line"]["function"] == "burst"
    assert peak.get("explanation", {}).get("line", first)["function"] == "burst"
    assert not any("line" in each.get("explanation", {})
                   for each in region(capture, "brief")["peaks"])

# SPDX-License-Identifier: MIT
"""Other projects' readers open each export, and find the figures that `show` reports."""
import csv
import json
import re

import pytest

import browser
import harness
import hosting
from readers import annotated, by_path, folded_paths, pprof_samples, slices
from views import AWKWARD, AWKWARD_FUNCTION, FORMATS, export, measure_awkward, measure_dispatcher

CALLEES = {"first2": {1, 2}, "last2": {3, 4}, "inner2": {2, 3}, "outer2": {1, 4}}


def csv_rows(work, *options):
    with export(work, "csv", *options).open(newline="") as file:
        return list(csv.DictReader(file, strict=True))


def self_costs(region, tree):
    return {(region["name"], tree["function"], *path): node["self"]
            for path, node in harness.walk(tree) if node["self"]}


@pytest.fixture(params=["region", "peak", "kept"])
def subject(request, build, work):
    """The options that choose it, and the self cost of each of its paths."""
    region = measure_dispatcher(build, work, KEEP="round:7")
    options, owner, cost = {
        "region": ([], region, region["sum"]),
        "peak": (["--peak=1"], region["peaks"][0], region["max"]),
        "kept": (["--kept=1"], region["kept"][0], region["kept"][0]["cost"]),
    }[request.param]
    costs = self_costs(region, owner["tree"])
    assert sum(costs.values()) == cost
    return options, costs


@pytest.mark.quick
@pytest.mark.valgrind
def test_pprof_and_folded_hold_each_path(work, subject):
    options, costs = subject
    assert by_path(pprof_samples(work, *options)) == costs
    assert folded_paths(work, *options) == costs


@pytest.mark.quick
@pytest.mark.valgrind
def test_callgrind_keeps_the_dispatchers_paths_apart(work, subject):
    options, costs = subject
    own, total = annotated(work, *options)
    assert total == sum(own.values()) == sum(costs.values())
    inclusive, _ = annotated(work, *options, inclusive="yes")
    for caller, callees in CALLEES.items():
        assert inclusive[caller] == sum(cost for path, cost in costs.items() if caller in path)
        assert {name.split("'")[0]: cost for name, cost in own.items()
                if f"'dispatcher'{caller}" in name} == \
            {f"do_{n}": costs["round", "main", caller, "dispatcher", f"do_{n}"] for n in callees}


@pytest.mark.valgrind
def test_callgrind_keeps_paths_apart_that_differ_far_from_their_ends(build, work):
    # With no debug information, no inlined function takes a part of a path's cost.
    region, = work.measure(build("views/large.c", "-g0"), 500, 10, BACKEND="valgrind")["regions"]
    own, _ = annotated(work)
    assert sorted(filter(None, own.values())) == sorted(self_costs(region, region["tree"]).values())


def speedscope_total(chromium, work, path):
    """Has speedscope import the file, and save it again in its own format."""
    app = browser.NODE_MODULES / "speedscope" / "dist" / "release" / "index.html"
    chromium.open(app.as_uri(), {})
    chromium.locator("#file", "setInputFiles", str(path))
    chromium.page("waitForFunction", "document.title !== 'speedscope'")
    chromium.download("Control+s", str(work.folder / "saved.json"))
    total = 0
    for profile in json.loads((work.folder / "saved.json").read_text())["profiles"]:
        depth, last = 0, 0
        for event in profile["events"]:
            total += (event["at"] - last) * (depth > 0)
            depth, last = depth + (1 if event["type"] == "O" else -1), event["at"]
    return total


@pytest.mark.valgrind
@pytest.mark.parametrize("kind, name, scale", [
    ("folded", "out.txt", 1), ("pprof", "out.pb.gz", 1), ("callgrind", "callgrind.out.1", 1),
    ("trace", "out.json", 1000)])
def test_speedscope_gets_the_total_back(build, work, chromium, kind, name, scale):
    region = measure_dispatcher(build, work, LOG=20)
    path = export(work, kind).rename(work.folder / name)
    assert speedscope_total(chromium, work, path) * scale == pytest.approx(region["sum"], abs=0.01)


@hosting.exactly
def test_pprof_labels_each_peak_with_its_tags_within_the_regions_total(host):
    costs = [900, 10, 20, 500, 30]
    host.script(*(f"int mode {i}; double gain 0.5; string thread x; {hosting.passes(cost)}"
                  for i, cost in enumerate(costs)), PEAKS=2, KEEP="step:0,step:1")
    found = {labels: cost for _, labels, cost in pprof_samples(host.work)}
    assert sum(found.values()) == sum(costs) and found.pop("region:[step]")
    labelled = {int(re.search(r"iteration:\[(\d)\] mode:\[\1\]", labels)[1]): cost
                for labels, cost in found.items()}
    # The slowest iteration by the clock is kept too, and may be any.
    assert {0, 1, 3} <= set(labelled) and all(costs[i] == labelled[i] for i in labelled)
    assert all("gain:[0.5]" in labels and "tag:thread:[x]" in labels for labels in found)


@pytest.mark.valgrind
def test_callgrind_dumps_export(build, work):
    program = build(harness.SOURCE / "examples" / "callgrind_idiom.c", link=None)
    work.run(harness.RUN, "--tool", program)
    dumps = harness.region(work.load(), "callgrind")["kept"]
    assert len(dumps) > 5
    for rank in (1, len(dumps)):
        costs, total = annotated(work, f"--kept={rank}")
        assert total == sum(costs.values()) == dumps[rank - 1]["cost"]
        assert max(costs, key=costs.get) == "handle_packet"
    assert len(slices(work)) == len(dumps)


@pytest.mark.unsanitized
def test_sampled_trees_keep_their_totals(build, work, perf):
    capture = work.measure(build("views/large.c"), 2000000, 50, BACKEND="clock", SAMPLE_HZ=5000)
    region = harness.region(capture, "step")
    assert region["tree"]["sampled"]
    assert sum(by_path(pprof_samples(work)).values()) == region["sum"]
    assert sum(annotated(work)[0].values()) == region["sum"]
    assert sum(folded_paths(work, "--peak=1").values()) == region["max"]


def test_with_no_tree_a_peak_has_its_stack_and_the_user_is_told(build, work):
    region = measure_dispatcher(build, work, BACKEND="clock")
    assert folded_paths(work) == {("round",): region["sum"]}
    stack = harness.functions(region["peaks"][0]["stack"])
    assert folded_paths(work, "--peak=1") == {("round", *reversed(stack)): region["max"]}
    assert "no call tree" in work.report("export", "--format=folded", "-o", "-").stderr


@pytest.mark.quick
@hosting.exactly
def test_csv_has_a_row_for_each_logged_iteration(host):
    host.script("register a", hosting.passes(1, 2), "begin step; int cost -3; spend 3; end step",
                "begin step; double gain -0.1; string mode up; spend 4; end step",
                "thread; register a", hosting.passes(5), LOG=3)
    rows = csv_rows(host.work)
    assert list(rows[0]) == \
        ["region", "thread", "iteration", "cost", "ns", "tag:cost", "gain", "mode"]
    assert all(int(row.pop("ns")) >= 0 for row in rows)
    assert [",".join(row.values()) for row in rows] == [
        "step,a,1,2,,,", "step,a,2,3,-3,,", "step,a,3,4,,-0.1,up", "step,a #2,0,5,,,"]
    assert [row["cost"] for row in csv_rows(host.work, "--peak=2")] == ["4"]
    assert "holds 4 of 5 iterations" in host.work.report("export", "--format=csv", "-o", "-").stderr


def test_csv_counts_the_tags_that_get_no_column(host):
    host.script(*(f"begin step; int key{i} 1; end step" for i in range(130)), LOG=200)
    result = host.work.report("export", "--format=csv", "-o", "-")
    assert result.stdout.splitlines()[0].endswith(",key127")
    assert "left out: 2 values" in result.stderr


@pytest.mark.quick
def test_trace_shows_real_times_and_peaks_that_left_the_log(host):
    host.script("begin step; double x nan; sleep 200; end step", "sleep 50",
                hosting.passes(1, 1, 1, 1), LOG=2, PEAKS=1)
    peak, *logged = slices(host.work)
    assert peak["name"] == "step (peak)" and peak["args"]["x"] == "nan"
    assert round(peak["dur"] * 1000) == host.region()["max"] >= 200e6
    assert peak["args"]["stack"][0].startswith("run_command (script.c:")
    assert [(each["name"], each["args"]["iteration"]) for each in logged] == \
        [("step", 3), ("step", 4)]
    assert logged[0]["ts"] >= peak["ts"] + peak["dur"] + 50e3


def test_awkward_text_stays_text(build, work, backend):
    measure_awkward(build, work, backend)
    shown = set(AWKWARD.values())
    in_folded = {text.replace(";", r"\x3b") for text in shown}
    assert {path[0] for path in folded_paths(work)} == in_folded
    assert shown <= set(annotated(work, "--peak=1")[0])
    samples = pprof_samples(work)
    assert {path[0] for path, _, _ in samples} == shown
    assert all(f"text:[{path[0]}]" in labels for path, labels, _ in samples)
    assert {(each["name"], each["args"]["text"], each["args"][each["args"]["thread"]])
            for each in slices(work)} == {(f"{text} (peak)", text, -7) for text in shown}
    in_csv = shown - {"=SUM(A1);@x"} | {"'=SUM(A1);'@x"}
    assert {(row["region"], row["thread"], row["text"], row[row["text"]])
            for row in csv_rows(work)} == {(text, text, text, "-7") for text in in_csv}
    if backend == "valgrind":
        function = AWKWARD_FUNCTION[1]
        assert function.replace(";", r"\x3b") in {path[-1] for path in folded_paths(work)}
        assert function in {path[-1] for path, _, _ in samples}
        assert any(name.startswith(function) for name in annotated(work)[0])


def test_empty_capture_exports(host):
    host.script("dump capture")
    assert pprof_samples(host.work) == slices(host.work) == csv_rows(host.work) == []
    assert folded_paths(host.work) == {}
    assert "summary: 0" in export(host.work, "callgrind").read_text()


def test_region_option_leaves_the_others_out(host):
    host.script(hosting.passes(1, name="a"), hosting.passes(1, 2, name="b"), LOG=5)
    assert {row["region"] for row in csv_rows(host.work, "--region=b")} == {"b"}
    result = host.work.report("export", "--format=folded", "--peak=2", "-o", "-")
    assert result.stdout.startswith("b;") and "with no peak 2: 1 region" in result.stderr


@pytest.mark.parametrize("arguments, message", [
    ("--format=html capture", "usage:"),
    ("--format=svg -o out capture", "one of html, pprof, callgrind, folded, trace, csv"),
    ("--format=csv -o out capture", "PEAKPROF_LOG"),
    ("--format=folded --peak=0 -o out capture", "counts from 1"),
    ("--format=folded --peak=3 -o out capture", "no peak 3, only 2 peaks"),
    ("--format=folded --kept=1 -o out capture", "PEAKPROF_KEEP"),
    ("--format=folded --kept=1 --peak=1 -o out capture", "not both"),
    ("--format=folded --region=stop -o out capture", 'it has "step"'),
    ("--format=folded -o out capture capture", "one capture"),
    ("--format=html -o out capture capture", "Valgrind"),
    ("--format=html -o out missing", "No such file"),
    ("--format=html -o ./capture capture", "overwrite the capture"),
    ("--format=html -o missing/out capture", "cannot write missing/out"),
])
def test_bad_request_is_refused_and_writes_nothing(host, arguments, message):
    host.script(hosting.passes(1, 2))
    assert message in host.work.report("export", *arguments.split(), status=2).stderr
    assert not host.files("out") and host.counts() == {"step": 2}


@pytest.mark.parametrize("kind", FORMATS)
def test_full_disk_is_an_error(host, kind):
    host.script(hosting.passes(1), LOG=1)
    result = host.work.report("export", f"--format={kind}", "-o", "/dev/full", status=2)
    assert "No space left" in result.stderr

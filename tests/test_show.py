# SPDX-License-Identifier: MIT
"""What `peakprof-report show` prints, as text and as JSON."""
import json
import os
import re
import shutil
import subprocess
import unicodedata

import pytest

import capture_file as cf
from harness import GOLDEN, PROGRAMS, REPORT, SANITIZE, SOURCE, functions, region, walk
from hosting import everywhere, exactly, passes

CLANG = pytest.param("clang", marks=[
    pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed"),
    pytest.mark.skipif(SANITIZE != "none", reason="the library has gcc's sanitizer runtime")])


def columns(line):
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
               for c in line)


def page(work, *arguments):
    """The text report, which must fit its page and be safe for a terminal."""
    text = subprocess.run([REPORT, *arguments], cwd=work.folder, check=True,
                          stdout=subprocess.PIPE).stdout.decode()
    assert max(map(columns, text.split("\n"))) <= 100, text
    assert not [c for c in text if unicodedata.category(c)[0] == "C" and c != "\n"]
    return text


def worst_stack(capture, name="step"):
    return region(capture, name)["peaks"][0]["stack"]


@pytest.mark.quick
@exactly
def test_text_leads_with_the_answer(host):
    host.script(passes(*[100] * 6), "begin step; int mode 3; spend 2200; end step", passes(50))
    lines = page(host.work, "capture").splitlines()
    assert lines[0].split()[:4] == ["step", "8", "iterations", host.metric]
    assert lines[1] == '  worst 2,200 = 22x the median, at iteration 6 on thread "main", mode=3'
    assert lines[2].split() == "min 50 median 100 mean 356 p99 ~2,200 max 2,200".split()
    bars = re.fullmatch(r"  50 \|(.*)\| 2,200 .*", lines[3])[1]
    assert bars.split() == ["▁", "█", "▁"]


@exactly
def test_region_over_its_budget_comes_first_and_none_is_left_out(host):
    host.script(*[passes(1000 * i, name=f"r{i}") for i in range(1, 7)],
                ["budget", "r1", host.metric, 500], passes(1000, name="r1"))
    text = page(host.work, "capture")
    assert re.findall(r"^  (r\d) ", text, re.M) == ["r1", "r6", "r5", "r4", "r3", "r2"]
    assert "200%" in text and "EXCEEDED by 1 iteration" in text and "other 3 regions" in text


@exactly
def test_peak_option_picks_the_iteration(host):
    host.script(passes(10, 30, 20))
    assert "peak 2: 20 = 1x the median, at iteration 2" in page(host.work, "--peak=2", "capture")
    assert "no peak 9" in page(host.work, "--peak=9", "capture")


@pytest.mark.quick
@everywhere
def test_json_has_the_promised_fields(host, probes):
    host.script(["budget", "step", host.metric, 1], "int mode 3", passes(100, 2000, 300),
                CALLERS=1, KEEP="step:0")
    capture, exact = host.work.load(), host.backend == "valgrind"
    assert (capture["schema"], capture["backend"], capture["metric"], capture["complete"],
            probes.warnings_of(capture)) == (1, host.backend, host.metric, True, [])
    assert capture.get("engine") == ("peakprof" if exact else None)
    step = region(capture, "step")
    costs = [peak["cost"] for peak in step["peaks"]]
    assert costs == sorted(costs, reverse=True) and len(costs) == step["count"] == 3
    for figures in (step, step["metrics"][host.metric], step["threads"][0], step["callers"][0]):
        assert (figures["min"], figures["max"], figures["sum"]) == (costs[2], costs[0], sum(costs))
        assert figures["mean"] == pytest.approx(sum(costs) / 3) and figures["stddev"] > 0
    assert list(step["percentiles"]) == ["50", "90", "99", "99.9"]
    assert step["percentiles"]["50"] == pytest.approx(costs[1], rel=0.01)
    assert {"budget": 1, "over_budget": 3}.items() <= step["metrics"][host.metric].items()
    for peak in step["peaks"] + step["kept"]:
        assert (peak["thread"], peak["tags"]) == ("main", {"mode": 3})
        assert peak["metrics"][host.metric] == peak["cost"]
        assert set(peak["stack"][0]) == {"function", "file", "line"}
        assert ("tree" in peak, "cause" in peak) == (exact, not exact)
    assert step["kept"][0]["iteration"] == 0
    for _, node in walk(step["tree"]) if exact else []:
        assert {"function", "calls", "self", "total", "children"} <= set(node)
        assert {"min", "max", "mean", "stddev", "histogram"} <= set(node["per_call"])


def keys_of(value):
    if isinstance(value, list):
        return {key for each in value for key in keys_of(each)}
    if not isinstance(value, dict):
        return set()
    named_by_the_user = ("tags", "metrics", "read_costs")
    return set(value) | keys_of([value[key] for key in value if key not in named_by_the_user])


@pytest.mark.quick
def test_manual_names_every_json_field(work):
    manual = (SOURCE / "doc" / "reports.md").read_text()
    fields = keys_of([work.load(path) for path in GOLDEN.glob("*.capture")])
    assert "explanation" in fields and not {key for key in fields if f"`{key}`" not in manual}


@pytest.mark.parametrize("compiler", [None, CLANG])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_stack_has_inlined_frames_with_their_lines(build, work, backend, compiler, level):
    lines = (PROGRAMS / "show/stacks.c").read_text().splitlines()
    expected = [(found[1], "stacks.c", number) for number, line in enumerate(lines, 1)
                if (found := re.search(r"/\* in (\w+)", line))]
    capture = work.measure(build("show/stacks.c", level, compiler=compiler), BACKEND=backend)
    assert [(frame["function"], os.path.basename(frame["file"]), frame["line"])
            for frame in worst_stack(capture)[:4]] == expected
    called = " < ".join(f"{name} ({file}:{line})" for name, file, line in expected)
    assert f"called from {called}" in " ".join(page(work, "capture").split())


def test_cpp_names_are_demangled(build, work, backend):
    capture = work.measure(build("show/names.cpp"), BACKEND=backend)
    assert functions(worst_stack(capture, "block"))[:3] == [
        "audio::Filter<float>::process(int)", "audio::render(audio::Filter<float>&, int)", "main"]
    if backend == "valgrind":
        text = page(work, "--focus", "audio::Filter<float>::redesign", "capture")
        assert re.search(r"names.cpp:\d+, in audio::Filter::redesign", text)
        assert "audio::Filter<float>::redesign(int)" in text


@pytest.mark.parametrize("identity", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_changed_binary_never_shows_wrong_names(build, work, probes, identity):
    app, root = work.folder / "app", work.folder / "root"
    shutil.copy(build("show/stacks.c", identity), app)
    before = worst_stack(work.measure(app, BACKEND="clock"))
    assert "outer" in functions(before)
    work.report("merge", "-o", "named", "capture")
    saved = root / app.relative_to("/")
    saved.parent.mkdir(parents=True)
    app.rename(saved)
    assert "app is gone" in probes.warnings_of(work.load())[0]

    shutil.copy(build("show/stacks.c", identity, "-DOUTER=other"), app)
    capture = work.load()
    assert all(re.fullmatch(r"app\+0x\w+", frame["function"]) and "line" not in frame
               for frame in worst_stack(capture)[:2])
    assert "app has changed" in probes.warnings_of(capture)[0]
    assert "changed" in page(work, "capture")
    assert worst_stack(work.load("named")) == before
    assert worst_stack(work.load("capture", "--sysroot", root))[:4] == before[:4]


def test_stripped_library_shows_offsets_until_its_debug_file_is_there(build, work, backend):
    whole = build("show/library.c", "-O0", "-shared", "-fPIC", "-Wl,-soname,libdemo.so", link=None)
    library = work.folder / "libdemo.so"
    work.run("objcopy", "--only-keep-debug", whole, "libdemo.debug")
    work.run("objcopy", "--strip-all", "--add-gnu-debuglink=libdemo.debug", whole, library)
    (work.folder / "libdemo.debug").rename(work.folder / "away")
    program = build("show/library.c", "-O0", "-DHOST", whole)
    capture = work.measure(program, BACKEND=backend, env={"LD_LIBRARY_PATH": str(work.folder)})
    measured, hidden, *rest = functions(worst_stack(capture))
    assert [measured, *rest[:2]] == ["measured", "exported", "main"]
    name, offset = hidden.split("+")
    assert name == "libdemo.so"
    assert work.run("addr2line", "-fe", whole, offset).stdout.split()[0] == "hidden"
    (work.folder / "away").rename(work.folder / "libdemo.debug")
    assert functions(worst_stack(work.load()))[1] == "hidden"


@pytest.fixture
def spikes(build, work):
    return work.measure(build("show/spikes.c", "-O0"), BACKEND="valgrind")


@pytest.mark.quick
@pytest.mark.valgrind
def test_headline_names_the_planted_reason(work, spikes):
    for name, change, path, headline in [
        ("new", "new", ["rare", "spend"], "rare is new on this path: it runs in 1 of 10"),
        ("more_calls", "more_calls", ["both"], "both is called more often: 8 calls against 1"),
        ("dearer", "dearer", ["usual", "spend"], "in spend < usual < "),
        ("recursion", "dearer", ["recurse"], "in spend < recurse < "),
        ("far_down", "dearer", ["descend"] * 101 + ["usual", "spend"],
         "in spend < usual < descend < …"),
    ]:
        peak = region(spikes, name)["peaks"][0]
        found = peak["explanation"]
        assert (peak["iteration"], found["change"], found["path"]) == (5, change, path)
        text = page(work, "--region", name, "capture")
        assert headline in " ".join(text.split())
        assert len(text.splitlines()) < 50


@pytest.mark.valgrind
def test_focus_keeps_the_paths_through_one_function(work, spikes):
    whole, focused = (region(capture, "more_calls") for capture in (
        spikes, work.load("capture", "--focus", "lef*")))
    for before, after in ((whole, focused), (whole["peaks"][0], focused["peaks"][0])):
        nodes = dict(walk(after["tree"]))
        assert list(nodes) == [(), ("both",), ("both", "left"), ("both", "left", "spend")]
        assert nodes["both", "left"] == dict(walk(before["tree"]))["both", "left"]
        assert sum(node["self"] for node in nodes.values()) == after["tree"]["total"]
    text = page(work, "--region=more_calls", "--focus=left", "capture")
    assert "Only the paths through left" in text and "right" not in text
    assert "no call path passes" in work.report("--focus=nowhere", "capture", status=2).stderr


def test_region_option_shows_that_region_alone(host):
    host.script(passes(1, name="first"), passes(1, name="second"))
    work = host.work
    assert work.load("capture", "--region", "second")["regions"] == [host.region("second")]
    text = page(work, "--region", "second", "capture")
    assert text.startswith("second ") and "first" not in text
    assert '"first", "second"' in work.report("--region", "third", "capture", status=2).stderr


@pytest.mark.parametrize("arguments, advice", [
    (["--format=xml"], "one of text, json"),
    (["--peak=0"], "counts from 1"),
    (["--colour"], "--help"),
    (["--sysroot=nowhere"], "not a folder"),
    (["--focus=main"], "needs call trees"),
    (["show", "capture"], "merge"),
    (["shwo"], "neither a command nor a file"),
])
def test_bad_usage_gets_one_line_of_advice(work, arguments, advice):
    result = work.report(*arguments, GOLDEN / "v1-papi.capture", status=2)
    assert result.stdout == "" and len(result.stderr.splitlines()) == 1 and advice in result.stderr


def test_newest_capture_is_the_default(work):
    assert "no capture in this folder" in work.report(status=2).stderr
    for age, (name, source) in enumerate([
            ("notes", "v1-clock.json"), ("a.prev", "v1-clock.capture"), ("b", "v1-papi.capture"),
            ("a", "v1-clock.capture"), ("c", "v1-valgrind.capture")]):
        os.utime(shutil.copy(GOLDEN / source, work.folder / name), (0, 1000 - age))
    assert json.loads(work.report("--format=json").stdout)["backend"] == "papi"
    assert "\nb: " in page(work)


def test_control_bytes_stay_text(host):
    nasty = "\x1b[2J\x07\x08\x9b\u202e\"\\<b>"
    name = "region" + nasty
    host.script(["register", nasty], ["string", "key" + nasty, nasty], ["begin", name],
                ["end", name], ["end", name])
    text = page(host.work, "capture")
    assert text.startswith(r"region\x1b[2J\x07\x08\xc2\x9b\xe2\x80\xae" + '"\\<b> ')
    peak = host.region(name)["peaks"][0]
    assert (peak["thread"], peak["tags"]) == (nasty, {"key" + nasty: nasty})
    assert "\x1b" not in host.work.report("--region", nasty, "capture", status=2).stderr


def test_invalid_utf8_and_odd_numbers_make_valid_reports(host):
    script = b"string\tbytes\ta\xff\xc3\ndouble\ta\tnan\ndouble\tb\t-inf\nbegin\t\xfe\nend\t\xfe"
    subprocess.run([host.build("script.c")], input=script, cwd=host.work.folder, check=True,
                   env=host.work.environment(BACKEND="clock"), capture_output=True)
    assert r'bytes="a\xff\xc3", a=nan, b=-inf' in " ".join(page(host.work, "capture").split())
    assert host.region("\ufffd")["peaks"][0]["tags"] == {
        "bytes": "a\ufffd\ufffd", "a": "nan", "b": "-inf"}


def test_long_and_wide_names_fit_the_page(host):
    names = ["x" * 4000 + "1", "x" * 4000 + "2", "界" * 300]
    host.script(["register", "線" * 20], *[["string", f"key{i}", "値" * 60] for i in range(4)],
                *[passes(1, 2, name=name) for name in names])
    text = page(host.work, "capture")
    assert "x1 " in text and "x2 " in text and "界…界" in text


def test_table_cuts_between_tags(host):
    host.script(*[["string", f"key{i}", "value" * 3] for i in range(8)], passes(1, 2))
    rows = [line for line in page(host.work, "capture").splitlines() if "…" in line]
    assert len(rows) == 2
    assert all(re.search(r'  (key\d="valuevaluevalue", )+…$', row) for row in rows), rows


def test_capture_with_no_region_says_what_to_do(host):
    host.script("names", "dump capture")
    assert "PEAKPROF_BEGIN" in page(host.work, "capture") and host.work.load()["regions"] == []


@pytest.mark.valgrind
@pytest.mark.parametrize("source, settings", [
    ("deadlines/blocks.c", {"BUDGET": "block=200/frames", "KEEP": "block:2", "PEAKS": 20}),
    (SOURCE / "examples" / "mixer.c", {"CALLERS": 1, "CACHE": 1, "WARMUP": 1})])
def test_default_report_fits_a_screen_and_ends_with_the_command_for_more(work, build, source,
                                                                         settings):
    work.run(build(source), "overhead", BACKEND="valgrind", **settings)
    lines = work.report("capture").stdout.splitlines()
    assert len(lines) <= 25 and max(map(len, lines)) <= 100
    assert "worst" in lines[1] and [line for line in lines[:10] if " of the excess is at " in line]
    lead, program, *arguments = lines[-1].split()
    assert (lead, program) == ("More:", "peakprof-report")
    assert len(work.report(*arguments).stdout.splitlines()) > 25


def native_process(*metrics):
    return cf.process().changed(abilities=0, backend=b"papi", metrics=cf.array(
        [bytes(8) + metric.ljust(128, b"\0") for metric in metrics]))


def test_focus_reaches_the_iterations_with_the_most_work(work):
    calls = [(cf.code(3), 1, 900, 0), (cf.code(4), 1, 500, 0), (cf.code(5), 1, 300, 0)]
    peak, busiest = cf.peak(2, 900, nodes=calls), 6
    (work.folder / "capture").write_bytes(cf.pack([
        native_process(b"ns"), cf.region(1, b"step"), cf.row(2, 1, [900]), cf.symbol(3, b"step"),
        cf.symbol(4, b"left"), cf.symbol(5, b"right"), peak, peak.changed(kind=busiest)]))
    step = region(work.load("capture", "--focus", "left"), "step")
    for key in ("peaks", "cpu_peaks"):
        assert [path for path, _ in walk(step[key][0]["tree"])] == [(), ("left",)], key


def test_instructions_per_cycle_leave_out_what_a_counter_missed(work):
    """Each of 4 iterations runs 200 instructions in 100 cycles, and 2 have no count of those."""
    figures = [cf.figures([100] * 4) + bytes(8), cf.figures([200] * 2) + bytes(8)]
    (work.folder / "capture").write_bytes(cf.pack([
        native_process(b"cycles", b"instructions"), cf.region(1, b"step"),
        cf.row(2, 1).changed(metrics=cf.array(figures)),
        cf.peak(2, 100).changed(values=cf.Array(8, cf.bytes_of(100, cf.ALL_ONES)))]))
    assert region(work.load("capture"), "step")["ipc"] == 2
    (row,) = re.findall(r"instructions per cycle(.*)", page(work, "--region", "step", "capture"))
    assert row.split() == ["2.00"]

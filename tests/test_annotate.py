# SPDX-License-Identifier: MIT
"""peakprof-report annotate, and the same source in the page."""
import re

import pytest

import harness
import mixer
from mixer import CALLS, FORMATS, HOT, INLINES
from pages import FRAMES
from views import export


def annotate(work, *options):
    return work.report("annotate", *options, "capture").stdout


def listing(text):
    """By file and line: the mark, the figures and the text. "->" after a line is its calls."""
    files = {}
    for line in text.splitlines():
        left, bar, right = line.partition(" |")
        if re.match(r"\.*/", line):
            rows = files[line.split()[0].rsplit("/")[-1]] = {}
        elif bar and "peak" not in left:
            cells = [cell.replace(",", "") for cell in left[1:].split()]
            if right.lstrip().startswith("->"):
                rows[list(rows)[-1], "->"] = (cells, right.strip())
            else:
                rows[int(cells[-1])] = (left[0], cells[:-1], right[1:])
    return files


def total_of(peak, function):
    return sum(node["total"] for path, node in harness.walk(peak["tree"])
               if path[-1:] == (function,))


@pytest.mark.quick
@pytest.mark.valgrind
def test_each_line_has_its_costs_and_the_file_with_the_excess_comes_first(work):
    mixer.measure(work)
    peak = mixer.region(work)["peaks"][0]
    text = annotate(work)
    files = listing(text)
    assert list(files) == ["voices.h", "mixer.c"] and "voices.h   100% of the excess" in text
    mark, (cost, typical, runs), source = files["voices.h"][HOT]
    assert (mark, runs) == (">", "30000") and int(cost) == 300 * int(typical)
    assert source == (mixer.SOURCES / "voices.h").read_text().splitlines()[HOT - 1]
    own = {name: sum(int(row[1][0].replace(".", "0")) for key, row in rows.items()
                     if isinstance(key, int) and row[1]) for name, rows in files.items()}
    assert sum(own.values()) == peak["cost"]
    (inlined, _), callee = files["mixer.c"][INLINES, "->"]
    assert callee == "-> steal" and int(inlined) == pytest.approx(own["voices.h"], abs=10)
    assert files["mixer.c"][CALLS][:2] == (" ", []) and "never quoted" not in text


@pytest.mark.valgrind
def test_line_that_calls_a_library_shows_what_that_cost(work):
    mixer.measure(work)
    peak = mixer.region(work)["peaks"][1]
    files = listing(annotate(work, "--peak=2", "--region=block"))
    assert list(files) == ["mixer.c", "voices.h"]
    rows = files["mixer.c"]
    assert rows[FORMATS][0] == ">" and rows[FORMATS][1][1:] == [".", "20"]
    assert rows[CALLS, "->"] == ([str(total_of(peak, "describe")), "."], "-> describe")
    (describe,) = [node for path, node in harness.walk(peak["tree"]) if path[-1:] == ("describe",)]
    assert int(rows[FORMATS, "->"][0][0]) == describe["total"] - describe["self"]


@pytest.mark.valgrind
def test_large_program_is_cut_to_its_costliest_lines(work):
    def lengthen(text):
        return text.replace(b"#pragma", b"    sink += 5;\n" * 2000 + b"#pragma")
    mixer.measure(work, edit=lengthen)
    text = annotate(work)
    assert len(text.splitlines()) < 260 and listing(text)["voices.h"][HOT + 2000][0] == ">"
    assert re.search(r"Left out: 1,8\d\d lines", text)
    everything = annotate(work, "--all")
    assert everything.count("sink += 5;") == 2000 and "Left out" not in everything


@pytest.mark.valgrind
def test_missing_and_newer_files_are_named_and_keep_their_costs(work):
    mixer.measure(work)
    costs = listing(annotate(work))["voices.h"][HOT][1]
    mixer.set_time(work.folder / "src/voices.h", 5, work)
    text = annotate(work)
    assert "/* hot */" not in work.report().stdout
    assert text.count("newer than the binary") == 1 and listing(text)["voices.h"][HOT][1] == costs
    mixer.set_time(work.folder / "src/voices.h", -5, work)
    (work.folder / "src").rename(work.folder / "moved")
    text = annotate(work)
    assert text.count("is missing; --source-dir") == 2
    assert listing(text)["voices.h"][HOT] == (">", costs, "(in steal)")
    assert "/* hot */" in listing(annotate(work, "--source-dir=moved"))["voices.h"][HOT][2]
    (work.folder / "moved/voices.h").write_text("cut short\n")
    assert listing(annotate(work, "--source-dir=moved"))["voices.h"][HOT][1] == costs


def make_awkward(text):
    text = text.replace(b"        sink =", b"\t\tsink =")
    text = text.replace(b"/* hot */", b"/* </script><img src=x> \x1b[2J \xff \xe2\x80\xae "
                        + "時".encode() * 500000 + b" */")
    return b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")


@pytest.mark.valgrind
def test_source_stays_text_in_the_terminal(work):
    mixer.measure(work, edit=make_awkward)
    text = annotate(work)
    source = listing(text)["voices.h"][HOT][2]
    assert source.startswith("        sink =") and source.endswith("時時…") and len(source) < 160
    assert r"\x1b[2J \xff \xe2\x80\xae" in source and r"\x0d" not in text
    assert all(line.isprintable() for line in text.split("\n")) and "\ufffd" not in text


@pytest.mark.unsanitized
def test_sampled_costs_are_marked_as_estimates(work, perf):
    work.run(mixer.compile_in(work), 50000000, BACKEND="clock", SAMPLE_HZ=5000)
    text = annotate(work)
    rows = listing(text)["voices.h"]
    assert "each cost is an estimate" in text and "runs  line" not in text
    assert any(rows[at][1][:1] and rows[at][1][0].startswith("~") for at in (HOT - 1, HOT))


@pytest.mark.parametrize("flags, settings, advice", [
    ([], {"BACKEND": "clock"}, "PEAKPROF_BACKEND=valgrind"),
    pytest.param([], {"LINES": 0}, "without PEAKPROF_LINES=0", marks=pytest.mark.valgrind),
    pytest.param(["-g0"], {}, "build with -g", marks=pytest.mark.valgrind)])
def test_with_no_lines_it_says_how_to_get_them(work, flags, settings, advice):
    mixer.measure(work, *flags, **settings)
    text = annotate(work)
    assert advice in " ".join(text.split()) and not listing(text)


@pytest.mark.parametrize("arguments, message", [
    ("annotate --peak=0", "counts from 1"), ("annotate --peak=9", "no peak 9, only 5 peaks"),
    ("annotate --region=stop", 'it has "block"'), ("annotate capture", "one capture"),
    ("annotate --source-dir=capture", "not a folder"),
    ("export --source --format=folded -o out", "--source is for --format=html")])
def test_bad_request_is_refused(build, work, arguments, message):
    work.run(build("annotate/mixer.c"), BACKEND="clock")
    assert message in work.report(*arguments.split(), "capture", status=2).stderr


@pytest.mark.quick
@pytest.mark.valgrind
def test_page_has_the_headline_and_the_spikes_and_no_other_source(work, chromium):
    mixer.measure(work, PEAKS=1)
    page = export(work, "html")
    chromium.open_report(page)
    rows = chromium.texts(".answer .why div")
    assert len(rows) >= 3 and "".join(f"  {row}\n" for row in rows) in work.report().stdout
    raw = page.read_text().replace("\\/", "/")
    assert set(re.findall(r"/\* (hot|always|inlines|calls|formats) \*/", raw)) == {"hot"}
    assert work.folder.name not in raw
    assert chromium.texts(FRAMES) == ["main", "mix", "steal"]
    assert chromium.texts(f"{FRAMES}.inlined") == ["steal"]
    spike = '[aria-label="Kinds of spike"] tbody tr >> nth=1'
    *_, times, line = chromium.texts(f"{spike} >> td")
    assert times == "4" and line.startswith(f"mixer.c:{FORMATS} in describe > ")
    chromium.locator(spike, "click")
    assert "describe" in chromium.texts(FRAMES) and f"mixer.c:{FORMATS}" in chromium.texts("dd")[0]
    assert chromium.complaints() == []


@pytest.mark.valgrind
def test_page_with_source_shows_the_lines_of_each_peak_and_frame(work, chromium):
    mixer.measure(work, edit=make_awkward)
    page = export(work, "html", "--source")
    raw = page.read_text()
    assert work.folder.name not in raw and "never quoted" not in raw and len(raw) < 200000
    chromium.open_report(page)
    assert chromium.texts(".source .file") == ["voices.h", "mixer.c"]
    _, costs, source = listing(annotate(work))["voices.h"][HOT]
    cells = chromium.texts('.source tr:has-text("sink * 3") td')
    assert [cell.replace(",", "") for cell in cells] == [*costs, "100", str(HOT), source]
    assert chromium.locator("img", "count") == 0

    chromium.locator(f"{FRAMES} >> text=main", "click")
    assert chromium.texts(".source .file") == ["voices.h", "mixer.c"]
    chromium.locator(f"{FRAMES} >> text=mix", "click")
    shown = "\n".join(chromium.texts(".source .code"))
    assert "→ steal" in shown and "sink * 3" not in shown and "PEAKPROF_BEGIN" not in shown

    chromium.locator('[aria-label="Peaks"] tbody tr >> nth=1', "click")
    chromium.locator(f"{FRAMES} >> text=snprintf >> nth=0", "click")
    assert "has no lines of yours. Lines of describe" in chromium.texts('[aria-label="Source"]')[0]
    assert "/* formats */" in "".join(chromium.texts(".source .code"))
    chromium.locator('select[aria-label="Tree"]', "selectOption", "all iterations")
    assert chromium.texts(".source thead th")[0] == "Mean"
    assert chromium.complaints() == []

# SPDX-License-Identifier: MIT
"""What a user asks of the page once it has shown the worst iteration."""
import pytest

import harness
import hosting
from pages import FRAMES, card, fits_the_window, painted
from views import measure_dispatcher

in_both = pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True)
PHONE = {"width": 390, "height": 800}
SEARCH = "input[type=search]"
TIMELINE = "Cost by iteration"


def chosen_row(view, title):
    return view.texts(card(title, 'tr[aria-selected="true"]'))


def marks(view, title=TIMELINE):
    return view.page("evaluate", f"""[...document.querySelectorAll('{card(title, ".mark")}')].map(
        (mark) => ({{title: mark.title, kind: mark.className,
                     ...mark.getBoundingClientRect().toJSON()}}))""")


def settle(view):
    view.page("evaluate", "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def count_and_time(build, work, counted):
    work.run(build("work_or_sleep.c"), stdin="10 30\n", BACKEND="clock", OUTPUT="clock", LOG=50)
    work.run(build("work_or_sleep.c"), stdin="10 30\n", BACKEND="valgrind", OUTPUT="valgrind",
             **counted)


def choose_iteration(view, iteration):
    column = view.texts(card("Peaks", "td:nth-child(4)"))
    view.locator(card("Peaks", f"tbody tr >> nth={column.index(str(iteration))}"), "click")
    return view.texts(card("This peak"))[0]


@pytest.mark.valgrind
@pytest.mark.parametrize("captures", [("valgrind", "clock"), ("clock", "valgrind")])
def test_each_verdict_has_its_evidence_whichever_capture_is_first(build, work, page, probes,
                                                                  captures):
    count_and_time(build, work, {"LOG": 50})
    twin = harness.region(work.load("valgrind"), "step")["peaks"][0]
    view = page(captures=captures)
    assert "the usual work" in view.texts(".answer")[0]
    told = choose_iteration(view, 10)
    line = twin["explanation"]["line"]
    assert "code: iteration 10" in told and f"work_or_sleep.c:{line['line']}" in told
    assert f": {twin['cost']:,} instructions" in view.texts(".detail")[0]
    told = choose_iteration(view, 30)
    assert f"{probes.verdict_on_sleep()}: iteration 30" in told and "the usual work" in told
    assert not [each for each in view.texts(card("Peaks", "td")) if each.endswith(": work")]
    code, sleep = (view.locator(f'.comparison .mark[title*="iteration {number} "]', "boundingBox")
                   for number in (10, 30))
    assert code["x"] > sleep["x"] + 300


@pytest.mark.valgrind
def test_unknown_verdict_and_a_partial_log_say_what_is_missing(host, page):
    host.script(hosting.passes(*[1] * 9), "begin step; sleep 100; end step; end stray", LOG=10,
                OUTPUT="clock")
    host.script(hosting.passes(*[1] * 6), "end stray", LOG=3, BACKEND="valgrind", OUTPUT="valgrind")
    view = page(captures=("valgrind", "clock"))
    assert "unknown: iteration 9" in view.texts(".answer")[0]
    assert "no record of it" in view.texts(".answer")[0]
    assert " of 10 iterations" in view.texts(".comparison .note")[0]
    assert len([each for each in view.texts(".warnings li") if "no begin" in each]) == 1


@pytest.mark.valgrind
@in_both
def test_link_reopens_the_view_and_back_undoes_a_step(build, work, page):
    peaks = measure_dispatcher(build, work)["peaks"]
    view = page()
    view.locator(f"{FRAMES} >> text=last2", "click")
    view.locator(SEARCH, "fill", "do_3")
    zoomed = view.texts(FRAMES)
    view.locator(card("Peaks", "tbody tr >> nth=1"), "click")
    for _ in range(2):
        assert view.texts(FRAMES) == zoomed and view.texts(f"{FRAMES}.match") == ["do_3"]
        assert f"{peaks[1]['cost']:,}" in chosen_row(view, "Peaks")[0]
        view.reload()
        view.wait_for_report()
    view.page("evaluate", """new Promise((done) => {
        addEventListener("popstate", () => done(), {once: true}); history.back(); })""")
    assert f"{peaks[0]['cost']:,}" in chosen_row(view, "Peaks")[0] and view.texts(FRAMES) == zoomed


def test_link_reopens_a_region(host, page):
    host.script(hosting.passes(10**7, name="a"), hosting.passes(1, name="b&c=d"))
    view = page()
    view.locator(card("Regions", ">> text=b&c=d"), "click")
    view.reload()
    view.wait_for_report()
    assert view.texts(".answer .name") == ["b&c=d"]


@hosting.exactly
def test_choice_shows_and_scrolls_into_view_in_every_card(host, page):
    host.script(hosting.passes(*[1000 - 20 * number for number in range(40)]), PEAKS=40)
    view = page()
    view.locator(card(TIMELINE, '.mark[title*="iteration 39 "]'), "dispatchEvent", "click")
    settle(view)
    row, box = (view.locator(card("Peaks", each), "boundingBox")
                for each in ('tr[aria-selected="true"]', ".scroll"))
    assert box["y"] < row["y"] <= box["y"] + box["height"] - row["height"] + 1
    view.locator(card(TIMELINE, "canvas"), "press", "+")
    view.locator(card("Peaks", "tbody tr >> nth=0"), "click")
    shown = marks(view)
    assert len(shown) < 30
    assert ["iteration 0 " in each["title"] for each in shown if "chosen" in each["kind"]] == [True]


@pytest.mark.valgrind
@in_both
def test_clicked_frame_keeps_its_figures_and_the_page_its_place(build, work, page):
    region = measure_dispatcher(build, work)
    calls = dict(harness.walk(region["tree"]))["first2", "dispatcher", "do_1"]
    view = page()
    view.locator(f"{FRAMES} >> text=first2", "click")
    view.locator(f"{FRAMES} >> text=do_1", "hover")
    place = view.locator(".flame", "boundingBox")
    view.locator(f"{FRAMES} >> text=do_1", "click")
    settle(view)
    assert view.locator(".flame", "boundingBox") == place
    assert view.texts(".detail")[0].startswith("do_1: ")
    figures = calls["per_call"]
    assert view.texts(".calls")[0].startswith(
        f"one call: min {figures['min']:,}, mean {round(figures['mean']):,}, "
        f"max {figures['max']:,}, of {calls['calls']} calls")
    assert view.locator(".spark", "getAttribute", "aria-label") == "; ".join(
        f"{each['count']} calls of {each['min']:,} to {each['max']:,}"
        for each in figures["histogram"])


@pytest.mark.valgrind
@in_both
def test_search_finds_the_top_frame_and_steps_through_what_is_out_of_sight(build, work, page):
    measure_dispatcher(build, work)
    view = page()
    view.locator(SEARCH, "fill", "main")
    assert view.texts("output") == ["1 of 1 frame, 100% of the cost"]
    view.locator(SEARCH, "fill", "do_4")
    callers = set()
    for step in (1, 2, 1):
        view.locator("text=Next", "click")
        assert view.texts("output")[0].startswith(f"{step} of 2 frames")
        assert "1 out of sight" in view.texts("output")[0] and view.texts(FRAMES)[-1] == "do_4"
        callers.add(view.texts(FRAMES)[1])
    assert len(callers) == 2
    view.locator(card("Flame graph", ">> text=Show all"), "click")
    assert view.texts(f"{FRAMES}.match") == ["do_4", "do_4"]


@hosting.exactly
def test_percentiles_have_their_tilde_and_a_kept_iteration_is_no_peak(host, page):
    host.script(hosting.passes(1001, 5003, 9007), KEEP="step:0", PEAKS=1)
    view = page()
    assert "median ~" in view.texts(".answer")[0] and "max 9,007" in view.texts(".answer")[0]
    assert sorted("kept" in each["kind"] for each in marks(view)) == [False, True]
    view.locator(card("Peaks", ">> text=kept 1"), "click")
    assert view.texts(card("This peak", "h3")) == ["Kept as asked"]


@pytest.mark.unsanitized
def test_few_samples_blame_nothing(host, page, perf):
    host.script(hosting.passes(*[10**7] * 30), SAMPLE_HZ=100, PEAKS=30)
    sampled = [peak for peak in host.region()["peaks"]
               if peak.get("tree", {}).get("samples") and "explanation" not in peak]
    view = page()
    choose_iteration(view, sampled[-1]["iteration"])
    assert "of the excess" not in view.texts(card("This peak"))[0]
    assert ": about " in view.texts(".detail")[0] and "typically" not in view.texts(".detail")[0]


def written_on(view, title):
    """Each text that a repaint draws, and whether it erases anything."""
    return view.page("evaluate", f"""(() => {{
        const chart = document.querySelector('{card(title, ".chart")}');
        const pen = chart.querySelector("canvas").getContext("2d");
        const texts = [];
        pen.fillText = (text) => texts.push(text);
        pen.clearRect = () => texts.push("erased");
        chart.dispatchEvent(new Event("repaint"));
        return texts; }})()""")


@hosting.exactly
@in_both
def test_rules_have_values_and_threads_a_legend(host, page):
    host.script(hosting.passes(10, 20), "thread; register other", hosting.passes(30, 40), "join",
                LOG=10, BUDGET="step=25")
    view = page()
    assert view.texts(card(TIMELINE, ".legend li")) == ["main", "other"]
    colours = view.page("evaluate", f"""(() => {{
        const canvas = document.querySelector('{card(TIMELINE, "canvas")}');
        const {{data}} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const has = (...rgb) => data.some((_, at) => at % 4 === 0 &&
            rgb.every((value, part) => Math.abs(data[at + part] - value) < 6));
        return [has(0x35, 0x72, 0xc6), has(0x1d, 0x94, 0x69)]; }})()""")
    assert colours == [True, True]
    assert {"budget 25", "median 20", "p99 40"} <= set(written_on(view, "Distribution"))
    assert "- - budget 25" in written_on(view, TIMELINE)
    assert "erased" not in written_on(view, TIMELINE)


@hosting.exactly
@in_both
def test_zoom_fits_the_costs_and_stops_at_the_data(host, page):
    host.script(hosting.passes(10**6, *range(1000, 1019)), PEAKS=20)
    view = page()

    def spread():
        tops = [each["y"] for each in marks(view) if "iteration 0 " not in each["title"]]
        return max(tops) - min(tops)
    assert spread() < 3
    view.locator(card(TIMELINE, "canvas"), "press", "+")
    assert spread() > 100
    for _ in range(8):
        view.keyboard("press", "ArrowRight")
    at_the_end = painted(view, TIMELINE)
    view.keyboard("press", "ArrowRight")
    assert painted(view, TIMELINE) == at_the_end and len(marks(view)) >= 9
    count = len(marks(view))
    view.reload()
    view.wait_for_report()
    assert len(marks(view)) == count


@hosting.exactly
def test_clicks_go_through_peaks_that_hide_each_other(host, page):
    host.script("int mode 1", hosting.passes(1, 1000, 1001, 1002), PEAKS=3)
    view = page()
    (spot,) = [each for each in marks(view, "Cost by tag") if "chosen" in each["kind"]]
    assert spot["width"] == spot["height"]
    seen = set()
    for _ in range(3):
        view.mouse("click", spot["x"] + 5, spot["y"] + 5)
        seen.update(chosen_row(view, "Peaks"))
    assert len(seen) == 3


@hosting.exactly
@pytest.mark.parametrize("ways", [[(150, 220)], [(200, 120), (240, 330)]], ids=["drag", "pinch"])
def test_fingers_zoom(host, page, ways):
    host.script(hosting.passes(*range(100, 120)), PEAKS=20)
    view = page(viewport=PHONE, hasTouch=True)
    y = view.locator(card(TIMELINE, "canvas"), "boundingBox")["y"] + 12
    view.touch(*[[[start + (end - start) * step / 4, y] for start, end in ways]
                 for step in range(5)])
    settle(view)
    assert 0 < len(marks(view)) < 10


@pytest.mark.valgrind
@in_both
def test_nothing_is_cut_off_on_a_phone(build, work, page):
    measure_dispatcher(build, work, LOG=20, BUDGET="round=130000")
    view = page("--source", viewport=PHONE)
    view.locator(f"{FRAMES} >> text=last2", "click")
    view.locator(SEARCH, "fill", "do_")
    assert fits_the_window(view)
    for part in (SEARCH, ".figures", "output", "text=Next"):
        box = view.locator(part, "boundingBox")
        assert 0 <= box["x"] and box["x"] + box["width"] <= PHONE["width"]
    assert view.page("evaluate", """(({scrollWidth, clientWidth, scrollHeight, clientHeight}) =>
        scrollWidth <= clientWidth && scrollHeight <= clientHeight + 1)(
            document.querySelector(".figures"))""")

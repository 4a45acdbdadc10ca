# SPDX-License-Identifier: MIT
"""The HTML report, in real Chromium with the network off."""
import json

import pytest

import harness
import hosting
from pages import FRAMES, card, fits_the_window, painted
from views import AWKWARD, AWKWARD_FUNCTION, measure_awkward, measure_dispatcher

READ_REPORT = "import('page/load.js').then((module) => module.loadReport())"


@pytest.mark.quick
@pytest.mark.valgrind
def test_pick_a_peak_zoom_and_search(build, work, page):
    region = measure_dispatcher(build, work, LOG=20, BUDGET="round=130000instructions")
    worst, second = region["peaks"][:2]
    view = page()
    answer, = view.texts(".answer")
    assert f"worst {worst['cost']:,} instructions" in answer and "iteration 13" in answer
    assert "last2 is called more often" in answer and "1 iteration over" in answer

    def heat(name):
        return float(view.page("evaluate", f"""[...document.querySelectorAll("{FRAMES}")].find(
            (frame) => frame.textContent === "{name}").style.getPropertyValue("--heat")""")[:-1])
    assert heat("last2") > 90 and heat("first2") < 1

    view.locator(card("Peaks", "tbody tr >> nth=1"), "click")
    assert view.texts(".detail")[0].startswith(f"main: {second['cost']:,} instructions")
    view.locator(card("Cost by iteration", '.mark[title*="iteration 13 "]'), "click")
    assert view.texts(".detail")[0].startswith(f"main: {worst['cost']:,} instructions")

    view.locator(f"{FRAMES} >> text=inner2", "click")
    assert view.texts(FRAMES) == ["main", "inner2", "dispatcher", "do_3", "do_2"]
    view.keyboard("press", "Escape")
    view.locator("input[type=search]", "fill", "DO_4")
    assert view.texts(f"{FRAMES}.match") == ["do_4", "do_4"]
    cost = sum(node["total"] for path, node in harness.walk(worst["tree"]) if "do_4" in path)
    assert view.texts("output") == [f"2 frames, {100 * cost / worst['cost']:.3g}% of the cost"]
    view.keyboard("press", "Enter")
    assert view.texts(FRAMES) == ["main", "last2", "dispatcher", "do_4"]
    view.locator("text=Show all >> visible=true", "click")

    view.mouse("move", 0, 0)  # or the frame that comes to lie under it is described
    view.locator('select[aria-label="Tree"]', "selectOption", "all iterations")
    assert view.texts(".detail")[0].startswith(f"main: {region['sum']:,} instructions")


@pytest.mark.valgrind
def test_worst_miss_leads(build, work, page):
    work.run(build("deadlines/blocks.c"), "spike", BACKEND="valgrind", BUDGET="block=200/frames")
    view = page()
    answer, = view.texts(".answer")
    assert "worst miss" in answer and "its budget of 3,200 instructions" in answer
    assert "iteration 50" in answer and "redesign" in answer
    assert view.texts(card("Peaks", "tbody td"))[0] == "miss 1"


@pytest.mark.valgrind
def test_hazards_have_a_table_and_their_stacks(build, work, page):
    work.run(build("hazards/history.c", "-DSLEEPS"), BACKEND="valgrind")
    view = page()
    assert view.texts(card("Hazards", "td:first-child")) == ["malloc", "write", "clock_nanosleep"]
    view.locator(card("Hazards", ">> text=clock_nanosleep"), "click")
    assert "usleep" in view.texts(card("Hazards", "dl"))[0]


@pytest.mark.valgrind
def test_keyboard_alone_reaches_a_frame_of_another_peak(build, work, page):
    region = measure_dispatcher(build, work)
    view = page()

    def tab_to(selector):
        for _ in range(14):
            view.keyboard("press", "Tab")
            if view.page("evaluate", f"document.activeElement.matches('{selector}')"):
                return
        pytest.fail(f"Tab does not reach {selector}")
    tab_to("tr")
    view.keyboard("press", "ArrowDown")
    assert view.texts(".detail")[0].startswith(f"main: {region['peaks'][1]['cost']:,} ")
    tab_to(FRAMES)
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter"):
        view.keyboard("press", key)
    assert view.texts(FRAMES) == ["main", "last2", "dispatcher", "do_3"]


@pytest.mark.valgrind
def test_fifty_regions_rank_by_budget_then_cost(build, work, page):
    work.run(build("views/many_regions.c"), BACKEND="valgrind", LOG=100,
             BUDGET="stage_3=1000instructions,stage_9=900000instructions")
    view = page()
    assert view.texts(card("Regions", "td:first-child")) == \
        ["stage_3", "stage_9"] + [f"stage_{n}" for n in range(49, -1, -1) if n not in (3, 9)]
    assert view.texts(card("Regions", ".note")) == ["50 regions, 1 over budget"]
    view.locator(card("Regions", ">> text=stage_20"), "click")
    assert 'iteration 20 on thread "main", with mode=landing, load=6.' in view.texts(".answer")[0]
    by_mode = painted(view, "Cost by tag")
    view.locator('select[aria-label="Tag"]', "selectOption", "load")
    view.locator(card("Cost by tag", ".mark >> nth=0"), "waitFor")
    assert painted(view, "Cost by tag") != by_mode
    assert fits_the_window(view)


@pytest.mark.valgrind
def test_every_peak_of_a_long_log_is_drawn_and_zoom_finds_one(build, work, page):
    work.run(build("views/large.c"), 3000, 50000, BACKEND="valgrind", LOG=30000)
    view = page()
    marks = card("Cost by iteration", ".mark")
    assert view.locator(marks, "count") == 5
    assert view.texts(card("Cost by iteration", ".note")) == ["peaks and the last 30,000"]
    box = view.locator(f'{marks}[title*="iteration 25,000 "]', "boundingBox")
    view.mouse("move", box["x"] - 10, box["y"] + 40)
    view.mouse("down")
    view.mouse("move", box["x"] + 20, box["y"] + 40)
    view.mouse("up")
    assert view.locator(marks, "count") == 1
    view.keyboard("press", "Escape")
    assert view.locator(marks, "count") == 5


@hosting.exactly
def test_logged_numbers_reach_the_page_unchanged(host, page):
    costs = [7, 7, 7, 0, 2**49 + 1, 3, 2**52 + 1, 31, 32]
    values = [0.1, 0.1, -5, None, None, -2**49, 1e300, -5, 4096]
    host.script(*(f"begin step; {f'double x {value}' if value else ''}; shift {cost}; end step"
                  for cost, value in zip(costs, values)), LOG=10)
    log = page().page("evaluate", READ_REPORT + """.then(({regions: [{log}]}) =>
        JSON.stringify([[...log.cost], [...log.tags[0].values]]))""")
    assert json.loads(log) == [costs, values]


def test_native_peak_shows_its_cause_and_tags_with_no_log(host, page):
    host.script(hosting.passes(1, 1), "begin step; string why nap; sleep 200; end step",
                KEEP="step:0", PEAKS=1, WARMUP=1)
    view = page()
    assert view.texts(card("Peaks", "td:first-child")) == ["1", "kept 1 (warm-up)"]
    cause, *advice, tags, stack = view.texts("dd")
    assert ["peakprof-run" in each for each in advice] == [True] * cause.startswith("blocked")
    assert cause.startswith(host.region()["peaks"][0]["cause"])
    assert tags == "why=nap" and stack.startswith("run_command (script.c:")
    assert view.locator(card("Cost by tag", ".mark"), "count") == 1
    assert "No call tree was recorded" in view.texts(card("Flame graph"))[0]


def test_theme_follows_the_system_and_the_button(host, page):
    host.script(hosting.passes(1, 2))
    view = page(colorScheme="dark")

    def brightness():
        colour = view.page("evaluate", "getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])
    dark_chart = painted(view, "Distribution")
    assert brightness() < 50
    view.locator("body > header button", "click")
    assert brightness() > 200 and painted(view, "Distribution") != dark_chart


def test_empty_capture_says_what_to_do(host, page):
    host.script("dump capture")
    assert "PEAKPROF_BEGIN" in page().texts("main")[0]


def test_region_that_never_ended_shows_with_the_warning(host, page):
    host.script("begin step; _exit")
    view = page()
    assert "No iteration of this region" in view.texts("main")[0]
    assert view.texts(".warnings li") == host.work.load()["warnings"] != []


@pytest.mark.valgrind
def test_run_with_no_region_lists_candidates(build, work, page):
    program = build("views/large.c", "-DPEAKPROF_DISABLE", link=None)
    work.run(harness.RUN, "--backend", "valgrind", "-o", "capture", "--", program, 100000, 50)
    assert page().texts(card("Candidates", "td"))[0] == "left"


def test_awkward_text_stays_text(build, work, page, backend):
    measure_awkward(build, work, backend)
    view = page()
    names = view.texts(card("Regions", "td:first-child"))
    assert set(names) == set(AWKWARD.values())
    for index, name in enumerate(names):
        view.locator(card("Regions", f"tbody tr >> nth={index}"), "click")
        assert view.texts(card("Peaks", "td"))[-2:] == [name, f"text={name}, {name}=-7"]
        assert backend == "clock" or AWKWARD_FUNCTION[1] in view.texts(FRAMES)
        assert view.locator("img, main b, main script", "count") == 0
    assert fits_the_window(view)

# SPDX-License-Identifier: MIT
"""peakprof-report check: budgets, growth against a baseline, and the four formats."""
import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

import harness
import hosting
import machine
from plans import AWKWARD, AWKWARD_SHOWN, as_input, fits, steps, words

SPIKE = {"decode": 400000, "filter": 100000, "tag": "spike"}
# 15,000 turns are 30,000 instructions: 3% of the spike.
DEARER_SPIKE = {**SPIKE, "filter": 115000}


@pytest.fixture
def scripted(build, work):
    """Makes a capture whose costs are exactly those given; it works under sanitizers too."""
    if machine.lacks_sde():
        pytest.skip(machine.lacks_sde())

    def make(path, *script, **settings):
        hosting.Host("papi", build, work).script(*script, OUTPUT=path, **settings)
        return path
    return make


def check(work, *arguments, status):
    result = json.loads(work.report("check", "--format=json", *arguments, status=status).stdout)
    assert result["passed"] == (status == 0)
    return result


def results(report):
    return {(each.get("region"), each["check"]): each["result"] for each in report["checks"]}


def refusal(work, *arguments):
    result = work.report("check", *arguments, status=2)
    assert result.stdout == "" and len(result.stderr.splitlines()) == 1
    return result.stderr


@pytest.mark.valgrind
def test_unchanged_program_never_grows_on_a_loaded_machine(record, work):
    plan = steps(30, {17: SPIKE}) + steps(30, thread="other")
    baseline = record("baseline", plan)
    # The runs share one core, and so are each other's load.
    core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]

    def run(number):
        work.run(*core, record.program, stdin=as_input(plan), BACKEND="valgrind",
                 OUTPUT=f"now{number}", env={"PADDING": "x" * 37 * number})
        return f"now{number}"
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(run, range(20)))
    for path in paths:
        report = check(work, "--baseline", baseline, "--max-growth", "0%", "--on=max,p99,mean",
                       path, status=0)
        assert [each["growth_percent"] for each in report["checks"]] == [0, 0, 0]
        assert report["warnings"] == []


@pytest.mark.quick
@pytest.mark.valgrind
def test_growth_names_the_function_after_the_old_binary_is_gone(build, work):
    app = work.folder / "app"
    for output, flags, spike in ("baseline", (), SPIKE), ("now", ("-DMOVED",), DEARER_SPIKE):
        shutil.copy(build("gate/plan.c", *flags), app)
        work.run(harness.RUN, "--backend", "valgrind", "-o", output, "--", app,
                 stdin=as_input(steps(30, {17: spike})))
        app.unlink()
    arguments = "--baseline", "baseline", "now", "--max-growth"
    (failure,) = check(work, *arguments, "2%", status=1)["checks"]
    assert failure["value"] - failure["baseline"] == 30000
    assert failure["explanation"]["path"] == ["process", "filter"]
    assert failure["peak"]["iteration"] == 17 and failure["peak"]["tags"] == {"tag": "spike"}
    check(work, *arguments, "3%", status=0)
    text = work.report("check", *arguments, "2%", status=1).stdout
    assert text.startswith("FAILED: 1 of 1 check\n\nstep: worst case grew 3.0%") and fits(text)
    assert "100% of the growth is at  plan.c:35, in filter < process" in text


@pytest.mark.valgrind
def test_baseline_whose_binary_changed_shows_no_wrong_name(build, record, work):
    record.program = work.folder / "app"
    shutil.copy(build("gate/plan.c"), record.program)
    record("baseline", steps(30, {17: SPIKE}))
    shutil.copy(build("gate/plan.c", "-DMOVED"), record.program)
    record("now", steps(30, {17: DEARER_SPIKE}))
    report = check(work, "--baseline", "baseline", "now", status=1)
    assert any("has changed since the run" in each for each in report["warnings"])
    # Against nameless paths, every function would look new.
    assert "explanation" not in report["checks"][0]
    assert any("offsets in place of names" in each for each in report["warnings"])


@pytest.mark.valgrind
@pytest.mark.parametrize("before, after", [
    # Another kind of iteration overtakes the worst.
    ({3: {"filter": 500000}, 9: {"decode": 495000}},
     {3: {"filter": 500000}, 9: {"decode": 495000, "filter": 30000}}),
    # One of many like spikes grows, and it was not among the baseline's peaks.
    ({i: SPIKE for i in range(0, 30, 3)},
     {**{i: SPIKE for i in range(0, 30, 3)}, 27: DEARER_SPIKE}),
])
def test_growth_is_found_when_the_worst_iteration_moves(record, work, before, after):
    report = check(work, "--baseline", record("baseline", steps(30, before)),
                   record("now", steps(30, after)), status=1)
    assert report["checks"][0]["explanation"]["path"] == ["process", "filter"]


@pytest.mark.valgrind
def test_p99_and_mean_are_judged_by_option(record, work):
    arguments = ("--baseline", record("baseline", steps(200, {17: SPIKE})), "--max-growth=5%",
                 record("now", steps(200, {17: SPIKE}, decode=7000)))
    check(work, *arguments, status=0)
    report = check(work, *arguments, "--on", "max", "--on", "P99, mean", status=1)
    by_statistic = {each["on"]: each for each in report["checks"]}
    assert by_statistic["max"]["result"] == "passed"
    assert by_statistic["p99"]["growth_percent"] == pytest.approx(20, abs=2)
    assert by_statistic["mean"]["value"] - by_statistic["mean"]["baseline"] == \
        pytest.approx(4000 * 199 / 200)
    assert by_statistic["mean"]["explanation"]["function"] == "decode"


@pytest.mark.parametrize("before, after, allowed, status", [
    (10000, 10200, "2%", 0), (10000, 10201, "2%", 1), (10000, 10200, "2 %", 0),
    (10000, 10051, "0.5%", 1), (10000, 10050, "0,5 %", 0), (10000, 9000, "0", 0),
    (0, 0, "0%", 0), (0, 1, "500%", 1), (10**10, 10**10 + 1, "0%", 1),
])
def test_limit_of_growth_is_exact(scripted, work, before, after, allowed, status):
    files = [scripted(name, f"begin step; shift {cost}; end step")
             for name, cost in (("baseline", before), ("now", after))]
    (found,) = check(work, "--max-growth", allowed, "--baseline", *files, status=status)["checks"]
    assert (found["baseline"], found["value"]) == (before, after)
    text = work.report("check", "--max-growth", allowed, "--baseline", *files, status=status).stdout
    assert fits(text) and "grew 2.0%" not in text


def test_budget_is_the_most_that_passes(record, work, backend):
    spike = {"sleep_ms": 1000} if backend == "clock" else {"filter": 3_000_000}
    path = record("capture", steps(30, {17: spike}), backend)
    worst = record.cost(path)
    unit = "ns" if backend == "clock" else "instructions"
    check(work, f"--budget=step={worst:,} {unit}", path, status=0)
    (failure,) = check(work, f"--budget=step={worst - 1}{unit}", path, status=1)["checks"]
    assert (failure["value"], failure["budget"], failure["metric"]) == (worst, worst - 1, unit)
    assert failure["peak"]["iteration"] == 17
    assert f"{worst:,} {unit}" in failure["message"] and f"{worst - 1:,}" in failure["message"]
    if backend == "valgrind":
        assert failure["explanation"]["function"] == "filter"


def test_times_work_as_people_type_them(record, work):
    path = record("capture", steps(3, sleep_ms=1), "clock")
    for typed in ("step=250us", "step=250 µs", "step=250\u00a0μs", " step = 0.25ms ",
                  "step=0,25 MS", "step=250,000ns", "step=0.00025 s", "250us"):
        assert check(work, "--budget", typed, path, status=1)["checks"][0]["budget"] == 250000


def test_counts_work_as_people_type_them(scripted, work):
    path = scripted("capture", hosting.passes(40000), hosting.passes(1500, name="other"))
    for typed in ("40000", "40,000", "40 000", "40k", f"40,000 {hosting.COST}"):
        (found,) = check(work, "--budget", f"step={typed}", path, status=0)["checks"]
        assert found["budget"] == 40000
    assert results(check(work, "--budget", "step=40,000,other=1,499", path, status=1)) == \
        {("step", "budget"): "passed", ("other", "budget"): "failed"}
    assert "thousands or decimals" in refusal(work, "--budget", "step=40.000", path)
    assert "only for the primary" in refusal(work, "--on=p99", "--budget", "step=1ms", path)


def test_doubtful_values_get_a_message_that_names_the_doubt(record, work):
    path = record("capture", steps(3) + steps(3, region="other"), "clock")
    for arguments, message in [
        (["--budget", "step=40,000"], "ambiguous without a unit"),
        (["--budget", "step=1,250ms"], "thousands or decimals"),
        (["--budget", "250us"], "ambiguous which region"),
        (["--budget", "step=250", "µs"], "quote the whole"),
        (["--budget", "step=-1ms"], "not negative"),
        (["--budget", "step"], "expected REGION=LIMIT"),
        (["--budget", ""], "expected REGION=LIMIT"),
        (["--budget", "step=5 minutes"], "time is written in ns, us, ms or s"),
        (["--baseline", path, "--max-growth", "0.02"], "percentage or a fraction"),
        (["--baseline", path, "--max-growth", "2", "%"], "quote the whole"),
        (["--baseline", path, "--on", "median"], "max, p99, mean"),
        (["--baseline", "absent"], "absent"),
        (["--max-growth", "2%"], "needs --baseline"),
        ([path], "takes one capture"),
        ([], "nothing to check"),
    ]:
        assert message in refusal(work, *arguments, path)
    assert "name the capture" in refusal(work, "--baseline", path)


def test_budget_on_a_metric_that_was_not_measured_is_refused(record, work, backend):
    path = record("capture", steps(), backend)
    for budget in "step=9M cycles", "step=9M instructions" if backend == "clock" else "step=9s":
        assert "was not measured" in refusal(work, "--budget", budget, path)


@pytest.mark.valgrind
def test_other_metrics_and_models_are_refused(record, work):
    exact = record("exact", steps())
    m4, m7 = (record(model, steps(), MODEL=model) for model in ("cortex-m4", "cortex-m7"))
    assert "metrics differ" in refusal(work, "--baseline", record("real", steps(), "clock"), exact)
    assert "metrics differ" in refusal(work, "--baseline", exact, m4)
    assert "models differ" in refusal(work, "--baseline", m4, m7)
    assert "an estimate for cortex-m4" in work.report("check", "--baseline", m4, m4).stdout


@pytest.mark.quick
def test_vanished_region_is_no_pass(scripted, work):
    baseline = scripted("baseline", hosting.passes(9), hosting.passes(9, name="gone"),
                        hosting.passes(9, name="cancelled"))
    now = scripted("now", hosting.passes(9), hosting.passes(9, name="new"),
                   "begin cancelled; cancel cancelled")
    assert results(check(work, "--baseline", baseline, now, status=1)) == {
        ("gone", "present"): "failed", ("cancelled", "present"): "failed",
        ("step", "growth"): "passed", ("new", "growth"): "skipped"}
    assert results(check(work, "--baseline", baseline, "--region", "step", now, status=0)) == \
        {("step", "growth"): "passed"}
    (misspelt,) = check(work, "--budget", "stpe=9", now, status=1)["checks"]
    assert '"new", "step"' in misspelt["message"]
    check(work, "--baseline", baseline, "--region", "stpe", now, status=1)
    assert "nothing to check" in refusal(work, "--baseline", baseline, "--region", "new", now)


def test_run_that_died_is_no_pass(record, work):
    path = record("capture", steps(9, {8: {"sleep_ms": -1}}), "clock", status=-signal.SIGKILL)
    assert results(check(work, "--budget", "step=99s", path, status=1)) == \
        {(None, "complete"): "failed", ("step", "budget"): "passed"}
    report = check(work, "--budget", "step=99s", "--allow-incomplete", path, status=0)
    assert any("incomplete" in each for each in report["warnings"])


def test_budgets_of_the_run_count_as_they_stood(scripted, work):
    def budget(limit):
        return f"budget step {hosting.COST} {limit}"
    raised = scripted("raised", budget(10), hosting.passes(11, 12), budget(99), hosting.passes(50))
    assert check(work, raised, status=1)["checks"][0]["over_budget"] == 2
    check(work, "--budget", "step=50", raised, status=0)
    check(work, scripted("lowered", budget(99), hosting.passes(50), budget(10), hosting.passes(9)),
          status=0)
    check(work, scripted("set", hosting.passes(11), BUDGET="step=10"), status=1)


@pytest.mark.parametrize("field, offset", [("Valgrind", 0), ("processor", 32), ("libc", 96)])
def test_baseline_from_another_system_is_warned_of(record, work, field, offset):
    """A dead process's live file has no checksums, so its description can be edited."""
    record("baseline", steps(9, {8: {"sleep_ms": -1}}), "clock", status=-signal.SIGKILL,
           COPIER="off")
    data = bytearray(work.live_bytes())
    now = record("now", steps(7), "clock")
    # In struct pp_process_record, these fields follow `backend` and `engine`.
    at = data.index(b"clock\0") + 32 + offset
    data[at:at + 10] = b"elsewhere\0"
    (work.folder / "edited").write_bytes(data)
    warnings = check(work, "--baseline=edited", "--max-growth=99999999%", "--allow-incomplete", now,
                     status=0)["warnings"]
    (unlike,) = [each for each in warnings if "differs from the baseline's" in each]
    assert field in unlike and '"elsewhere" then' in unlike
    assert any("ran 7 iterations, but 8" in each for each in warnings)
    assert any("native costs vary" in each for each in warnings)


@pytest.fixture
def mixed(scripted):
    """Arguments that give a failure, a pass and a skip, in regions with awkward names."""
    def run(name, cost):
        return [["begin", name], ["string", "tag", AWKWARD], ["shift", cost], ["end", name]]
    return ("--baseline", scripted("baseline", *run(AWKWARD, 100), *run("*_a_*", 100)),
            scripted("now", *run(AWKWARD, 150), *run("*_a_*", 100), *run("new", 1)))


def test_names_stay_text_in_the_terminal_and_in_json(work, mixed):
    text = work.report("check", *mixed, status=1).stdout
    assert fits(text) and f"{AWKWARD_SHOWN}: worst case grew 50.0%" in words(text)
    assert check(work, *mixed, status=1)["checks"][0]["region"] == AWKWARD


@pytest.mark.quick
def test_junit_is_read_by_an_xml_parser(work, mixed):
    xml = work.report("check", "--format=junit", *mixed, status=1).stdout
    (suite,) = ElementTree.fromstring(xml)
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    failed, passed, skipped = suite.findall("testcase")
    assert failed.get("name").startswith(AWKWARD_SHOWN)
    assert "grew 50.0%" in failed.find("failure").get("message")
    assert AWKWARD_SHOWN in words(failed.find("failure").text)
    assert passed.find("failure") is None and skipped.find("skipped") is not None


@pytest.mark.skipif(not shutil.which("cmark-gfm"), reason="cmark-gfm is not installed")
def test_markdown_is_read_by_githubs_parser(work, mixed):
    markdown = work.report("check", "--format=markdown", *mixed, status=1).stdout
    html = work.run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", stdin=markdown).stdout
    page = ElementTree.fromstring(f"<page>{html}</page>")
    rows = [["".join(cell.itertext()) for cell in row] for row in page.find("table/tbody")]
    assert [row[:2] for row in rows] == \
        [["FAILED", AWKWARD_SHOWN], ["passed", "*_a_*"], ["skipped", "new"]]
    assert rows[0][3:] == ["150", "100", hosting.COST, "+50.0%"]
    assert {each.tag for each in page.iter()} == \
        set("page h3 table thead tbody tr th td strong code pre".split())
    assert f'tag="{AWKWARD_SHOWN}"' in words(page.find("pre/code").text)

# SPDX-License-Identifier: MIT
"""The library as a guest of programs that do awkward things."""
import csv
import os
import signal

import pytest

from harness import SANITIZE, functions
from hosting import FORKING, PAPI, TASK_CLOCK, VALGRIND, everywhere, natively, on, passes


@everywhere
@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT, 0])
def test_sudden_death_keeps_the_peak_and_names_the_open_region(host, death):
    costs = host.script(passes(10, 10), "begin outer; begin step; int n 7; spend 9000000; end step",
                        f"raise {int(death)}" if death else "_exit", status=-death)
    step = host.region()
    assert not host.work.load()["complete"] and host.region("outer")["open"] == 1
    assert (step["count"], step["sum"], step["max"]) == (3, sum(costs), max(costs))
    (peak,) = [each for each in step["peaks"] if each["iteration"] == 2]
    assert peak["tags"] == {"n": 7} and functions(peak["stack"])[0] == "run_command"
    assert "outer" in host.work.report("capture").stdout and host.warning("the process died")


@everywhere
def test_threads_are_told_apart_by_the_order_of_their_creation(host):
    def labels(*name):
        host.run(host.build("threads.c"), "reversed", *name, LOG=1, KEEP="step@thread-1:0")
        rows = host.work.report("export", "--format=csv", "-o", "-", "capture").stdout
        return {int(row["index"]): row["thread"] for row in csv.DictReader(rows.splitlines())}

    assert labels() == {i: f"thread-{i}" for i in range(1, 13)}
    assert ("thread-1", {"index": 1}) in [(each["thread"], each["tags"])
                                          for each in host.region()["kept"]]
    assert labels("thread-%ld") == {i: f"thread-{20 - i}" for i in range(1, 13)}
    assert labels("worker") == {1: "worker", **{i: f"worker #{i}" for i in range(2, 13)}}


@everywhere
def test_peak_survives_among_many_short_threads(host):
    count = 100000 if host.backend == "clock" and SANITIZE == "none" else 1500
    host.run(host.build("threads.c"), "short_lived", count, 1100, timeout=600)
    step = host.region()
    assert step["count"] == count and len(step["threads"]) == 1025
    assert step["peaks"][0]["tags"] == {"index": 1100}
    assert step["peaks"][0]["thread"] == "thread-1101"
    assert f"{count - 1024:,}" in host.warning("limit of 1,024 rows")


@everywhere
@pytest.mark.parametrize("scenario, threads, count", [("crowd", 256, 25600), ("first_call", 8, 8)])
def test_threads_at_once_each_get_their_figures(host, scenario, threads, count):
    host.run(host.build("threads.c"), scenario)
    step = host.region()
    assert (len(step["threads"]), step["count"], host.messages) == (threads, count, [])


@everywhere
def test_threads_may_be_cancelled_or_busy_at_exit(host):
    host.run(host.build("threads.c"), "unfinished")
    counts = host.counts()
    assert counts["cancelled"] == counts["stuck"] == 1 and counts["busy"] > 0
    assert "cancelled" in host.warning("when its thread ended")
    assert host.region("stuck")["open"] == 1 and host.work.load()["complete"]


@everywhere
def test_no_call_is_a_cancellation_point(host):
    events = {"EVENTS": TASK_CLOCK} if host.backend == "papi" else {}
    host.run(host.build("threads.c"), "cancellation_pending", **events)
    assert host.counts() == {"step": 3}


@natively
def test_region_in_a_threads_destructor_belongs_to_that_thread(host):
    host.run(host.build("threads.c"), "destructor")
    assert [(each["name"], each["count"]) for each in host.region()["threads"]] == [("mixer", 2)]


@everywhere
def test_stats_dumps_and_resets_go_on_beside_measuring_threads(host):
    host.run(host.build("threads.c"), "meddle", LOG=100, CALLERS=1)
    assert host.counts() == {"step": 1} and host.work.load("dumped")["regions"]


@pytest.mark.quick
@everywhere
def test_child_forked_inside_a_region_gets_its_own_capture(host):
    host.run(host.build("processes.c"), "fork_in_region", env=FORKING)
    children = host.files("capture.*")
    assert [host.counts(name) for name in children] == [{"child": 1}] * 5
    assert host.counts()["parent"] == 5 and "child" not in host.counts()
    assert host.messages == [] and not host.litter()
    assert host.backend != "papi" or host.region("child", children[0])["max"] == 7


@on("clock", VALGRIND)
def test_hosts_fork_handler_may_mark_a_region(host):
    host.run(host.build("processes.c"), "fork_handler")
    assert [host.counts(name) for name in host.files()] == [{"parent": 1}, {"child": 1}]


@everywhere
def test_children_that_measure_nothing_leave_nothing(host):
    host.run(host.build("processes.c"), "helpers")
    assert host.files() == ["capture"] and host.counts() == {"parent": 1} and not host.litter()


@everywhere
def test_exec_keeps_both_programs_figures(host):
    host.run(host.build("processes.c"), "replace_self")
    assert [host.counts(name) for name in host.files()] == [{"before": 1}, {"after": 1}]


@pytest.mark.unsanitized
@everywhere
def test_daemons_files_are_left_alone(host):
    events = {"EVENTS": TASK_CLOCK} if host.backend == "papi" else {}
    host.run(host.build("processes.c"), "daemonise", QUIET=None, **events)
    assert {path.read_text() for path in host.work.folder.glob("data.*")} == {"intact"}
    assert functions(host.region("new path")["peaks"][0]["stack"])[1] == "on_new_path"
    assert host.counts()["before"] == 1 and host.warning("no pause")


def test_messages_follow_stderr_into_a_log(host):
    host.run(host.build("processes.c"), "log_to_file", QUIET=None)
    assert "wrote capture" in (host.work.folder / "log").read_text()


def test_closed_pipe_behind_stderr_does_not_kill(host):
    host.run(host.build("processes.c"), "broken_stderr", QUIET=None)
    assert host.counts() == {"after": 1}


def plugin(host, name, *flags, link="shared"):
    return host.library("plugin.c", f"-DWORK=work_of_{name}", f'-DREGION="{name}"', *flags,
                        link=link)


@everywhere
def test_new_peaks_beside_dlopen_and_malloc_never_deadlock(host):
    host.run(host.build("loader.c"), "peaks_beside_churn", plugin(host, "one"), 10)
    (peak,) = host.region()["peaks"]
    assert peak["iteration"] == 999 and functions(peak["stack"]).count("climb") == 100


@pytest.mark.quick
@everywhere
def test_peak_in_an_unloaded_plugin_keeps_its_names(host):
    plugins = [plugin(host, name) for name in ("one", "two")]
    host.run(host.build("loader.c"), "in_turn", *plugins * 2)
    for name in ("one", "two"):
        assert [functions(peak["stack"])[:2] for peak in host.region(name)["peaks"]] == \
            [[f"work_of_{name}", "enter"]] * 2


@pytest.mark.parametrize("link", ["shared", "static"])
def test_library_inside_a_plugin_may_be_unloaded(host, link):
    program = host.build("loader.c", "-DPEAKPROF_DISABLE", link=None)
    host.run(program, "unload_library", plugin(host, "one", link=link), SAMPLE_HZ=5000)
    assert host.counts() == {"one": 2} and host.work.load()["complete"] and not host.litter()


def test_first_call_beside_a_plugins_constructor_never_deadlocks(host):
    host.run(host.build("loader.c", "-rdynamic"), "start_beside_constructor",
             plugin(host, "one", "-DIN_CONSTRUCTOR"))
    assert host.counts() == {"thread": 1, "constructor": 1, "one": 1}


@everywhere
@pytest.mark.parametrize("link", ["shared", "static"])
def test_unwinding_and_regions_outside_main_work_in_a_c_program(host, link):
    program = host.build("unwinding_host.c", str(host.library("unwinding.cpp")), link=link)
    assert host.run(program) == "3\n"
    assert host.counts() == {"step": 6, "constructor": 1, "atexit": 1, "destructor": 1}


@pytest.mark.unsanitized
@natively
def test_host_may_measure_its_own_malloc(host):
    host.run(host.build("allocator.c"), BUDGET="malloc=1s")
    malloc = host.region("malloc")
    assert len(malloc["threads"]) == 4 and malloc["metrics"]["ns"]["budget"] == 10**9


@pytest.mark.unsanitized
@on(PAPI)
def test_host_that_uses_papi_is_not_disturbed(host, probes):
    theirs, ours = (host.metric, "ns") if probes.lacks_event(TASK_CLOCK) else (TASK_CLOCK,) * 2
    host.run(host.build("own_papi.c", "-lpapi"), theirs, EVENTS=TASK_CLOCK)
    assert host.counts() == {"step": 3} and host.work.load()["metric"] == ours


@pytest.mark.quick
@everywhere
def test_region_in_a_signal_handler_has_its_stack(host):
    host.run(host.build("signals.c"), "raised")
    assert host.counts() == {"step": 1, "handler": 1}
    assert "measure_in_handler" in functions(host.region("handler")["peaks"][0]["stack"])


@natively
def test_handler_that_interrupts_a_call_is_dropped_and_counted(host):
    steps, handled = map(int, host.run(host.build("signals.c"), "storm").split())
    counts = host.counts()
    assert counts["step"] == steps and host.messages == []
    if counts["handler"] != handled:
        assert f"{2 * (handled - counts['handler']):,}" in host.warning("interrupted")


@everywhere
def test_odd_tags_survive(host):
    host.script("begin step; double a nan; double b -inf", ["string", "\x01\x7f", '"\x1b\\'],
                ["string", "empty", ""], "end step")
    assert host.region()["peaks"][0]["tags"] == \
        {"a": "nan", "b": "-inf", "\x01\x7f": '"\x1b\\', "empty": ""}


@everywhere
def test_french_locale_changes_nothing(host):
    if not os.path.exists("/usr/share/i18n/locales/fr_FR"):
        pytest.skip("needs the locales package")
    host.work.run("localedef", "-i", "fr_FR", "-f", "ISO-8859-1", "./fr_FR")
    host.script("locale; double gain 1,5", passes(1), BUDGET=f"step=1.5k {host.metric}",
                env={"LOCPATH": str(host.work.folder), "LC_ALL": "fr_FR"})
    step = host.region()
    assert step["peaks"][0]["tags"] == {"gain": 1.5}
    assert step["metrics"][host.metric]["budget"] == 1500

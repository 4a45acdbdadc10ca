# SPDX-License-Identifier: MIT
"""Where a peak waited, and who held it up; as an ordinary user, but for a real-time rival."""
import json
import os
import pathlib
import re
import shutil
import signal
import subprocess
import tempfile

import pytest

import harness
import machine
from harness import functions, region, walk

MS = 1_000_000
LONG = 120 * MS
PLANTED = 10


def line_of(mark, source="planted.c"):
    return harness.line_of(mark, f"waits/{source}")


def own_lines(stack, source="planted.c"):
    return [frame["line"] for frame in stack if frame.get("file", "").endswith(source)]


class Stage:
    """A folder that an ordinary user can reach, with copies of what is to run."""

    def __init__(self, folder, build):
        self.work, self.build = harness.Workspace(folder), build
        for each in (folder, self.work.live):
            each.chmod(0o777)
        self.runner = shutil.copy(harness.RUN, folder)

    def run(self, scene, *flags, source="planted.c", options=(), user=machine.ORDINARY_USER,
            **settings):
        program = self.build(f"waits/{source}", "-lm", *flags, link="static")
        program = shutil.copy(program, self.work.folder)
        self.text = self.work.run(*user, self.runner, *options, "--", program, scene,
                                  BACKEND="clock", timeout=60, **settings).stderr
        self.prose = " ".join(self.text.split())
        self.report = self.work.load()
        return region(self.report, "step")

    def peak(self, *arguments, **options):
        peaks = self.run(*arguments, **options)["peaks"]
        return next(each for each in peaks if each["iteration"] == PLANTED)


@pytest.fixture
def stage(build, probes):
    scope = pathlib.Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()) > 1:
        pytest.skip("Yama lets no ordinary user look into a process")
    if probes.lacks_perf(*machine.ORDINARY_USER):
        pytest.skip(probes.lacks_perf(*machine.ORDINARY_USER))
    if os.uname().machine != "x86_64":
        pytest.skip("only on x86-64 does /proc give enough registers for a whole stack")
    with tempfile.TemporaryDirectory() as folder:
        yield Stage(pathlib.Path(folder), build)


def assert_is_long(wait, peak):
    """A busy machine delays whoever is to end a wait, so only the iteration bounds it above."""
    assert 0.5 * LONG <= wait["ns"] <= 1.05 * peak["cost"]


@pytest.mark.quick
def test_a_mutex_has_its_line_and_its_holder(stage):
    peak = stage.peak("mutex")
    wait = peak["waits"][0]
    assert (peak["cause"], wait["syscall"], wait["for"]) == ("blocked", "futex", "mutex")
    assert_is_long(wait, peak)
    assert own_lines(wait["stack"])[:3] == [line_of("mutex"), line_of("call"), line_of("plant")]
    assert wait["holder"]["thread"] == "gui"
    assert own_lines(wait["holder"]["stack"])[::2] == [line_of("nap"), line_of("hold")]
    assert re.search(rf'waited [\d.]+ ms for a mutex at planted.c:{line_of("mutex")}, held by '
                     rf'"gui" in nap \(planted.c:{line_of("nap")}\)', stage.prose)
    assert not [path for path in stage.work.folder.iterdir() if "parts" in path.name]


@pytest.mark.parametrize("scene", ["mutex-busy", "mutex-inheriting", "mutex-inheriting-busy",
                                   "mutex-robust", "mutex-recursive"])
def test_every_kind_of_mutex_has_its_holder(stage, scene):
    wait = stage.peak(scene)["waits"][0]
    assert (wait["line"]["line"], wait["holder"]["thread"]) == (line_of("mutex"), "gui")
    assert "load_track" in functions(wait["holder"]["stack"])


def test_a_standard_mutex_is_blamed_on_the_users_lines(stage):
    wait = stage.run("", source="mixer.cpp")["peaks"][0]["waits"][0]
    assert wait["line"]["line"] == line_of("mutex", "mixer.cpp")
    assert wait["holder"]["thread"] == "loader"
    assert wait["holder"]["line"]["line"] == line_of("hold", "mixer.cpp")


@pytest.mark.parametrize("scene, syscall, file, holder", [
    ("pipe", "read", "pipe:", None), ("sleep", "clock_nanosleep", "", None),
    ("condition", "futex", "", None), ("join", "futex", "", "gui")])
def test_a_wait_has_its_call_and_no_other_side_that_is_not_known(stage, scene, syscall, file,
                                                                 holder):
    peak = stage.peak(scene)
    wait = peak["waits"][0]
    assert_is_long(wait, peak)
    assert (wait["syscall"], wait.get("file", "")[:5]) == (syscall, file)
    assert line_of(scene) in own_lines(wait["stack"])[:2]
    assert wait.get("holder", {}).get("thread") == holder
    listed = sum(each["ns"] for each in peak["waits"])
    assert listed + peak["unexplained_ns"] == peak["evidence"]["blocked_ns"]


def test_an_fsync_has_its_file(stage):
    kind = subprocess.check_output(["stat", "-fc%T", stage.work.folder], text=True).strip()
    if kind in ("tmpfs", "ramfs"):
        pytest.skip("the temporary folder has no disk to wait for")
    (wait,) = stage.peak("fsync")["waits"]
    assert (wait["syscall"], wait["file"]) == ("fsync", str(stage.work.folder / "journal"))
    assert wait["line"]["line"] == line_of("fsync")


@pytest.mark.parametrize("flags", [
    "-O0", "-fno-omit-frame-pointer", "-no-pie -Wl,--build-id=none",
    pytest.param("-static", marks=pytest.mark.unsanitized)])
def test_a_stack_is_whole_in_any_build(stage, flags):
    stack = stage.peak("mutex", *flags.split())["waits"][0]["stack"]
    assert own_lines(stack)[:3] == [line_of("mutex"), line_of("call"), line_of("plant")]
    assert "main" in functions(stack) and "[unknown callers]" not in functions(stack)


@pytest.mark.prompt_signals
@pytest.mark.parametrize("scene, marks", [("alloca", ["alloca", "plant"]),
                                          ("handler", ["nap", "handler", "raise", "plant"])])
def test_a_stack_passes_odd_frames(stage, scene, marks):
    lines = own_lines(stage.peak(scene)["waits"][0]["stack"])
    assert [line for line in lines if line in map(line_of, marks)] == list(map(line_of, marks))


@pytest.mark.parametrize("causes", ["perf", "off"])
def test_several_waits_are_listed_one_by_one(stage, causes):
    waits = stage.peak("several", CAUSES=causes)["waits"]
    assert [each["line"]["line"] for each in waits] == [line_of("nap")] + 3 * [line_of("repeated")]
    assert all(each.get("estimated", False) == (causes == "off") for each in waits)
    assert f"(3 times) in poll at planted.c:{line_of('repeated')}" in stage.prose


def test_a_wait_is_only_in_the_iterations_that_it_lay_in(stage):
    step = stage.run("nested")
    (inner,) = region(stage.report, "inner")["peaks"]
    assert [each["line"]["line"] for each in inner["waits"]] == [line_of("nap")]
    assert {peak["iteration"]: [each["line"]["line"] for each in peak["waits"]]
            for peak in step["peaks"] if peak["waits"]} == {
                PLANTED: [line_of("nap"), line_of("outer")]}


def test_a_wait_in_a_pause_is_left_out(stage):
    assert [each["line"]["line"] for each in stage.peak("paused")["waits"]] == [line_of("counted")]


def test_the_unusual_wait_leads_and_not_the_longest(stage):
    stage.peak("usual")
    rank = [each["iteration"] for each in region(stage.report, "step")["peaks"]].index(PLANTED)
    text = stage.work.report("show", "--peak", rank + 1, "--region", "step", "capture").stdout
    first, second = re.findall(r"^  waited .* in (\w+) at", text, re.M)[:2]
    assert (first, second) == ("clock_nanosleep", "poll")


@pytest.mark.parametrize("scene", ["thread", "main-ends", "fork", "exec"])
def test_threads_and_children_are_watched(stage, scene):
    (wait,) = stage.peak(scene)["waits"]
    assert own_lines(wait["stack"])[:2] == [line_of("nap"), line_of("sleep")]
    if scene in ("fork", "exec"):
        waits = region(stage.report, "parent")["peaks"][0]["waits"]
        assert (waits[0]["syscall"], waits[0]["line"]["line"]) == ("wait4", line_of("parent"))


def test_each_short_lived_thread_has_its_own_wait(stage):
    peaks = stage.run("short-threads")["peaks"]
    assert [[own_lines(wait["stack"])[1] for wait in peak["waits"] if wait["ns"] > 20 * MS]
            for peak in peaks] == 4 * [[line_of("once")]]


def test_an_iteration_that_was_killed_says_where_it_waited(stage):
    (wait,) = stage.run("killed", status=-signal.SIGALRM)["unfinished_waits"]
    assert (wait["syscall"], wait["line"]["line"]) == ("pause", line_of("killed"))
    assert f"in pause at planted.c:{line_of('killed')}" in stage.prose


@pytest.mark.unsanitized
def test_a_fault_storm_has_its_lines(stage):
    peak = stage.peak("faults")
    sites = peak["fault_sites"]
    assert sites[0]["line"]["line"] == line_of("touch")
    assert {each["line"]["line"] for each in sites} <= {line_of("touch"), line_of("poke")}
    assert 0 < sum(each["count"] for each in sites) <= peak["evidence"]["page_faults"]


def leaves(peak, name):
    return {path[:-1]: node["total"] for path, node in walk(peak["tree"]) if path[-1:] == (name,)}


@pytest.mark.unsanitized
def test_a_long_munmap_is_time_in_the_kernel_at_its_line(stage):
    machine.require_no_seccomp("time in the kernel has no place")
    peak = stage.peak("munmap", SAMPLE_HZ=5000)
    kernel = leaves(peak, "[kernel]")
    path = max(kernel, key=kernel.get)
    assert path[0] == "plant" and "munmap" in path[-1]
    assert kernel[path] > 0.7 * (peak["cost"] - peak["evidence"]["off_cpu_ns"])
    assert sum(each["self"] for each in peak["lines"]) == pytest.approx(peak["cost"], rel=0.01)
    if peak["cause"] == "work":
        assert peak["explanation"]["line"]["line"] == line_of("munmap")


@pytest.mark.prompt_signals
@pytest.mark.parametrize("watched", [True, False])
def test_a_sampled_tree_charges_a_wait_to_no_other_function(stage, watched):
    peak = stage.peak("mutex", SAMPLE_HZ=5000, options=[] if watched else ["--waits=off"])
    blocked = leaves(peak, "[blocked]")
    path = max(blocked, key=blocked.get)
    assert path[:2] == (("plant", "take_lock") if watched else ())
    assert blocked[path] == pytest.approx(peak["evidence"]["blocked_ns"], rel=0.05)
    assert ("waits" in peak) == watched
    assert stage.text.count("Nobody watched this run") == (not watched)
    if watched:
        assert peak["explanation"]["line"]["line"] == line_of("mutex")


def test_a_preemption_names_its_rival(stage):
    peak = stage.peak("preempted")
    assert peak["cause"] == "preempted"
    names = [each["thread"] for each in peak["rivals"]]
    # On a crowded core, other processes had most of the time.
    assert names == ["hog"] or (names == [] and peak["cost"] > 1.5 * LONG)


def test_waiting_for_a_core_after_a_wake_up_is_preemption(stage):
    if subprocess.run(["chrt", "--fifo", "1", "true"], capture_output=True).returncode:
        pytest.skip("no right to real-time priority")
    peak = stage.peak("woken", user=[])
    assert peak["cause"] == "preempted" and peak["evidence"]["blocked_ns"] < peak["cost"] / 4
    assert [each["thread"] for each in peak["rivals"]] == ["hog"]


def test_naps_do_not_crowd_out_the_most_work(stage):
    step = stage.run("naps")
    assert step["cpu_peaks"][0]["iteration"] == PLANTED
    assert all(peak["iteration"] % 2 for peak in step["peaks"] if peak["cause"] == "blocked")


@pytest.mark.quick
def test_a_late_start_fails_the_gate_with_its_wait(stage):
    late = stage.run("late")["late_starts"][0]
    assert (late["iteration"], late["cause"]) == (PLANTED, "blocked")
    assert own_lines(late["waits"][0]["stack"])[:2] == [line_of("nap"), line_of("late")]
    assert f"late start iteration {PLANTED}" in stage.prose
    gate = ["check", "--on", "interval", "--format=json", "capture", "--budget"]
    (failed,) = json.loads(stage.work.report(*gate, "step=100ms", status=1).stdout)["checks"]
    assert (failed["on"], failed["value"]) == ("interval", late["ns"])
    assert (failed["peak"]["iteration"], failed["peak"]["waits"]) == (PLANTED, late["waits"])
    stage.work.report(*gate, f"step={late['ns']}ns")
    stage.work.report("check", "--on", "interval", "--baseline", "capture", "capture")
    assert "needs --budget" in stage.work.report(*gate[:-1], status=2).stderr


def test_work_between_iterations_is_no_wait(stage):
    late = stage.run("late-work")["late_starts"][0]
    assert late["iteration"] == PLANTED and late["cause"] in ("work", "preempted")


def test_a_region_with_no_interval_does_not_pass(stage):
    stage.run("short-threads")
    assert "no interval" in stage.work.report("check", "--on=interval", "--budget=step=1s",
                                              "capture", status=1).stdout


def test_a_process_that_may_not_be_looked_at_says_so_once(stage):
    peak = stage.peak("hidden")
    assert peak["waits"] == [] and peak["unexplained_ns"] == peak["evidence"]["blocked_ns"] >= LONG
    assert stage.prose.count("the system forbids looking") == 1


def test_waits_outlive_a_merge_and_their_program(stage):
    peak = stage.peak("mutex")
    (stage.work.folder / "planted").unlink()
    stage.work.report("merge", "-o", "merged", "capture")
    merged = region(stage.work.load("merged"), "step")
    assert peak in merged["peaks"]
    for key in ("cpu_peaks", "late_starts"):
        assert merged[key] == region(stage.report, "step")[key]


@pytest.mark.valgrind
def test_compare_does_not_blame_the_machine_for_a_wait(stage, build, work):
    work.run(harness.RUN, "--compare", "--backend=clock", "--", build("waits/planted.c"))
    result = work.report("compare", "--format=json", "capture", "capture.valgrind")
    peak = region(json.loads(result.stdout), "step")["real_peaks"][0]
    assert (peak["iteration"], peak["verdict"]) == (PLANTED, "waiting")
    assert peak["waits"][0]["line"]["line"] == line_of("nap")


def test_the_page_leads_with_the_wait_and_lists_late_starts(stage, chromium):
    page = stage.work.folder / "page.html"
    for scene, selector, mark in (("mutex", ".why", "mutex"), ("late", "[aria-label*=interval]",
                                                               "late")):
        stage.run(scene)
        stage.work.report("export", "--format=html", "-o", page, "capture")
        chromium.open_report(page)
        assert f"planted.c:{line_of(mark)}" in chromium.texts(selector)[0]

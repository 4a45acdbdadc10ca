# SPDX-License-Identifier: MIT
"""--function with a native backend: the program behaves as it did, and its calls are Valgrind's."""
import json
import os
import shutil
import subprocess

import pytest

from harness import BUILD, RUN, eventually, functions, region, walk
from hooking import BOTH_WAYS, command, counts, needs_hooks

pytestmark = [needs_hooks, pytest.mark.unsanitized]
SQL = ("CREATE TABLE t(a, b); CREATE INDEX i ON t(b);"
       "INSERT INTO t SELECT value, printf('%x', value * 7919) FROM generate_series(1, 500);"
       "SELECT count(*), avg(a), max(b), json_group_array(a % 3) FROM t WHERE b LIKE '%a%';"
       "SELECT a, rank() OVER (ORDER BY b) FROM t ORDER BY 2 LIMIT 5; DELETE FROM t WHERE a % 2;"
       "VACUUM; PRAGMA integrity_check")
SQLITE = [shutil.which("sqlite3"), "-init", "/dev/null", ":memory:", SQL]


def hook(work, names, *program, backend="clock", **options):
    """Also holds the program's output against that of a plain run."""
    plain = work.run(*program, BACKEND="off", OUTPUT=None)
    hooked = work.run(*command(backend, names, *program), timeout=100, **options)
    assert hooked.stdout == plain.stdout
    return work.load(), hooked.stderr


@pytest.mark.parametrize("backend, settings", [
    pytest.param("clock", {}, marks=pytest.mark.quick), ("clock", {"SAMPLE_HZ": 10000}),
    ("clock", {"CALLERS": 1}), ("papi", {"EVENTS": "perf::TASK-CLOCK"}), ("auto", {})])
def test_every_argument_result_and_register_survives(build, work, backend, settings):
    capture, _ = hook(work, ["hooked_*"], build("hooks/values.c", link=None), backend=backend,
                      **settings)
    found = counts(capture)
    assert found.pop("hooked_short") == 100
    assert len(found) >= 15 and set(found.values()) == {50}


FLOWS = {
    "exceptions": {"hooked_outer": 6, "hooked_tail": 12, "hooked_inner": 12},
    "longjmp": {"hooked_passed": 10, "hooked_jumper": 10},
    "pthread_exit": {"hooked_thread": 3, "hooked_exiting": 3},
    "recursion": {"hooked_recursive": 5, "hooked_bulky": 5},
    "fibers": {"hooked_resuming": 9, "hooked_yielding": 12},
    "forks": {"hooked_forking": 3, "hooked_work": 9},
    "backtraces": {"hooked_traced": 3, "hooked_tracing": 3},
}


@pytest.mark.parametrize("flags", [["-O2"], ["-O0", "-no-pie", "-fcf-protection"]])
@pytest.mark.parametrize("case", FLOWS)
def test_call_ends_however_it_is_left(build, work, case, flags):
    program = build("hooks/flow.cpp", "-rdynamic", *flags, link=None)
    capture, messages = hook(work, ["hooked_*"], program, case)
    assert counts(capture) == FLOWS[case] and "dropped" not in messages


@pytest.mark.valgrind
@pytest.mark.parametrize("case", FLOWS)
def test_valgrind_counts_the_same_calls(build, work, case):
    program = build("hooks/flow.cpp", "-rdynamic", "-O2", link=None)
    assert counts(hook(work, ["hooked_*"], program, case, backend="valgrind")[0]) == FLOWS[case]


@pytest.mark.parametrize("case, flags", [
    ("exceptions", ["-static-libstdc++", "-static-libgcc"]),
    ("exceptions", ["-Wl,--no-as-needed", "-lunwind"]),
    ("backtraces", ["-rdynamic", "-DWITH_LIBUNWIND", "-lunwind"])])
def test_other_unwinders_pass_a_hooked_call(build, work, case, flags):
    capture, _ = hook(work, ["hooked_*"], build("hooks/flow.cpp", *flags, link=None), case)
    assert counts(capture) == FLOWS[case]


def test_call_that_is_left_has_no_result_but_has_its_stack(build, work):
    program = build("hooks/flow.cpp", "-rdynamic", "-O2", link=None)
    for case, name in (("exceptions", "hooked_outer"), ("longjmp", "hooked_jumper")):
        for peak in region(hook(work, ["hooked_*"], program, case, PEAKS=20)[0], name)["peaks"]:
            assert peak["tags"]["arg0"] == peak["iteration"]
            has_returned = case == "exceptions" and peak["iteration"] % 2 == 0
            assert ("return" in peak["tags"]) == has_returned
            assert functions(peak["stack"])[0] == name and "main" in functions(peak["stack"])


def test_unseen_switch_of_stacks_is_counted_as_a_loss(build, work):
    program = build("hooks/flow.cpp", "-rdynamic", "-O2", link=None)
    _, messages = hook(work, ["hooked_*"], program, "own_fibers")
    assert "switch of stacks" in " ".join(messages.split())


def test_signal_handlers_may_call_hooked_functions(build, work):
    program = build("hooks/flow.cpp", "-rdynamic", "-O2", link=None)
    assert region(hook(work, ["hooked_*"], program, "signals")[0], "hooked_recursive")["count"]


@pytest.mark.parametrize("name, reason", [
    ("tiny", "shorter than"), ("looping", "loops back"), ("entered", "a jump leads into"),
    ("curious", "its own return address"), ("_start", "not entered by a call")])
def test_unsafe_function_is_refused_and_fails_a_gate(build, work, name, reason):
    capture, messages = hook(work, [name, "sound"], build("hooks/unhookable.c", link=None))
    assert counts(capture) == {"sound": 1}
    assert f"cannot hook {name} (" in messages and reason in messages
    assert "never called" not in messages
    assert work.report("check", "--budget", "sound=100s", "capture", status=None).returncode


def test_tail_call_of_dlopen_keeps_its_caller_and_is_counted_as_a_loss(build, work):
    plugin = build("hooks/plugin.c", "-shared", "-fPIC", link=None)
    program = build("hooks/lookup.c", "-O2", f"-Wl,--enable-new-dtags,-rpath,{plugin.parent}",
                    link=None)
    assert work.run(program, plugin.name).stdout == "1 1 1\n"
    capture, messages = hook(work, ["hooked_*"], program, plugin.name)
    assert counts(capture) == {"hooked_outer": 1, "hooked_open": 1, "hooked_next": 0}
    assert "tail call of dlopen" in " ".join(messages.split())
    work.report("check", "--budget=hooked_open=1000s", "capture", status=1)


def test_static_program_runs_unhooked(build, work):
    program = build("hooks/unhookable.c", "-static", link=None)
    result = work.run(*command("clock", ["sound"], program), status=None)
    assert result.stdout == work.run(program).stdout and "linked statically" in result.stderr


@pytest.mark.parametrize("start", [
    "{static}", "env -i {shared}", "env -u LD_PRELOAD {shared}", "env -i /bin/sh -c {shared}",
    "env -i ./script", "{starter} {shared}"])
def test_child_that_runs_unhooked_passes_no_check(build, work, start):
    shared, static = (build("hooks/unhookable.c", *flags, link=None) for flags in ([], ["-static"]))
    starter = build("hooks/starter.c", "-static", link=None)
    (work.folder / "script").write_text(f"#!/bin/sh\n{shared}\n")
    (work.folder / "script").chmod(0o755)
    for child, status in ((start.format(shared=shared, static=static, starter=starter), 1),
                          ("env -i /bin/true; /lib64/ld-linux-x86-64.so.2 /bin/true", 0)):
        capture, messages = hook(work, ["sound"], "sh", "-c", f"{shared}; {child}; true")
        assert counts(capture) and ("in the child" in messages) == bool(status)
        work.report("check", "--budget=sound=1000s", "capture", status=status)


def test_system_that_forbids_it_is_named(build, work):
    program = build("hooks/unhookable.c", link=None)
    if work.run(program, program, status=None).returncode:
        pytest.skip("this kernel has no PR_SET_MDWE")
    capture, messages = hook(work, ["sound"], program, program)
    assert not counts(capture) and "forbids" in messages


@pytest.mark.parametrize("flags", [[], ["-s"]])
def test_library_is_hooked_before_its_constructor_each_time(build, work, flags):
    plugin = build("hooks/plugin.c", "-shared", "-fPIC", *flags, link=None)
    host = build("hooks/plugin.c", "-DHOST", link=None)
    assert counts(hook(work, ["plugin_step"], host, plugin)[0]) == {"plugin_step": 9}
    linked = build("hooks/plugin.c", "-DHOST", "-Wl,--no-as-needed", plugin, link=None)
    assert counts(hook(work, ["plugin_step"], "sh", "-c", f"{linked}; {linked}")[0]) == {
        "plugin_step": 2}


@pytest.mark.parametrize("backend", BOTH_WAYS)
def test_call_from_a_librarys_destructor_at_exit_counts(build, work, backend):
    plugin = build("hooks/plugin.c", "-shared", "-fPIC", "-DWITH_DESTRUCTOR", link=None)
    linked = build("hooks/plugin.c", "-DHOST", "-Wl,--no-as-needed", plugin, link=None)
    capture, _ = hook(work, ["plugin_step"], linked, backend=backend)
    assert counts(capture) == {"plugin_step": 2} and capture["complete"]


@pytest.mark.parametrize("backend", BOTH_WAYS)
def test_call_from_the_last_flush_counts(build, work, backend):
    capture, _ = hook(work, ["write"], build("hooks/last_calls.c", link=None), backend=backend)
    assert counts(capture) == {"write": 2} and capture["complete"]


@pytest.mark.skipif(tuple(map(int, os.confstr("CS_GNU_LIBC_VERSION").split()[1].split(".")[:2]))
                    < (2, 35), reason="this loader does not list its other namespaces")
def test_library_in_another_namespace_is_refused_and_fails_a_gate(build, work):
    plugin = build("hooks/plugin.c", "-shared", "-fPIC", "-Wl,--no-as-needed", link=None)
    program = [build("hooks/plugin.c", "-DHOST", link=None), plugin, "apart"]
    capture, messages = hook(work, ["plugin_step"], *program)
    assert counts(capture) == {"plugin_step": 3} and "another namespace" in messages
    work.report("check", "--budget", "plugin_step=100s", "capture", status=1)
    assert "namespace" not in hook(work, ["main"], *program)[1]


def test_papis_own_namespace_is_not_the_programs(build, work):
    _, messages = hook(work, ["getenv"], build("hooks/steps.c", link=None), backend="papi",
                       EVENTS="perf::TASK-CLOCK")
    assert "namespace" not in messages


def test_names_are_those_of_the_source(build, work):
    names = ["hidden", "dsp::Filter::run", "dsp::gain", "second_name", "chosen", "dsp::label",
             "sin"]
    capture, _ = hook(work, names, build("spellings.cpp", "-fno-builtin", link=None))
    assert counts(capture) == dict.fromkeys(names, 7)


def test_inlined_function_is_partial(build, work):
    capture, _ = hook(work, ["both_ways"], build("counts/clones.c", link=None))
    assert region(capture, "both_ways")["not_exact"] == ["partial"]


def test_unmatched_name_gets_its_likely_cause(build, work):
    assert "near matches: step" in hook(work, ["stepp"], build("hooks/steps.c", link=None))[1]


@pytest.mark.parametrize("pattern, least", [("libsqlite3.so*", 500), ("libc.so*", 30)])
def test_sqlite_is_unchanged_with_a_whole_library_hooked(work, pattern, least):
    assert len(hook(work, [pattern], *SQLITE)[0]["regions"]) > least


@pytest.mark.valgrind
@pytest.mark.parametrize("pattern, program", [
    ("sqlite3*", SQLITE), ("lua*_*", [BUILD / "examples/game", 50])])
def test_counts_equal_valgrinds(work, pattern, program):
    if not shutil.which(program[0]):
        pytest.skip("built without Lua")
    ours, theirs = (work.measure(*command(backend, [pattern], *program))
                    for backend in ("clock", "valgrind"))
    refused = " ".join(ours["warnings"])
    assert len(counts(ours)) > 10 and counts(ours) == {
        name: count for name, count in counts(theirs).items() if f" {name} (" not in refused}


def test_samples_of_short_calls_show_nothing_of_the_hooks(build, work, perf):
    capture, _ = hook(work, ["step"], build("hooks/steps.c", "-DSTEPS=200000", link=None),
                      SAMPLE_HZ=10000)
    names = {name for path, _ in walk(region(capture, "step")["tree"]) for name in path}
    assert "extra_work" in names and not {name for name in names if name.startswith("pp_")}
    assert not {"step", "main"} & names


@pytest.mark.parametrize("flags", [[], ["-fno-omit-frame-pointer"]])
def test_peaks_have_causes_waits_samples_and_budgets(build, work, perf, flags):
    capture, _ = hook(work, ["step", "nap"], build("hooks/steps.c", *flags, link=None),
                      SAMPLE_HZ=1000, PEAKS=40, BUDGET="step=149ms")
    peaks = {peak["iteration"]: peak for peak in region(capture, "step")["peaks"]}
    assert peaks[29]["cause"] == "blocked"
    assert region(capture, "step")["metrics"]["ns"]["over_budget"] >= 1
    assert functions(peaks[29]["stack"])[:2] == ["step", "main"]
    stack = functions(peaks[29]["waits"][0]["stack"])
    assert stack[stack.index("nap"):][:3] == ["nap", "step", "main"]
    assert peaks[11]["tree"]["function"] == "step"
    assert ("extra_work",) in [path for path, _ in walk(peaks[11]["tree"])]


@pytest.mark.parametrize("backend", BOTH_WAYS)
def test_budget_may_be_for_each_unit_of_a_tag(build, work, backend):
    unit = "instructions" if backend == "valgrind" else "ns"
    capture = work.measure(*command(backend, ["step"], build("hooks/steps.c", link=None),
                                    tags=["n=frames"]), BUDGET=f"step=100{unit}/n", PEAKS=40)
    budgets = {miss["iteration"]: miss["budget"] for miss in region(capture, "step")["misses"]}
    assert budgets[11] == 100 * 1011


@pytest.mark.parametrize("execs", [0, 100])
def test_daemon_is_hooked_in_what_it_loads_after_the_run_has_ended(build, work, execs):
    plugin = build("hooks/plugin.c", "-shared", "-fPIC", link=None)
    host = build("hooks/plugin.c", "-DHOST", link=None)
    os.mkfifo(work.folder / "go")
    script = f"(read word < go; exec {'env ' * execs}{host} {plugin}) > /dev/null 2>&1 &"
    work.run(*command("clock", ["plugin_step"], "dash", "-c", script), status=None)
    (work.folder / "go").write_text("now\n")
    eventually(lambda: not list(work.folder.glob("*.parts-*")))
    assert counts(work.load()) == {"plugin_step": 9}


def test_hooked_calls_are_parts_of_marked_regions(build, work):
    capture, _ = hook(work, ["step"], build("hooks/steps.c", "-DMARKED"))
    assert counts(capture) == {"round": 40, "step": 40}
    assert region(capture, "round")["peaks"][0]["regions"][0]["name"] == "step"


@pytest.mark.valgrind
def test_compare_pairs_the_calls(build, work, probes):
    work.run(RUN, "--compare", "--function", "step", build("hooks/steps.c", link=None), PEAKS=40)
    verdicts = work.report("compare", "--format=json", "capture.valgrind", "capture").stdout
    peaks = {peak["iteration"]: peak["verdict"]
             for peak in json.loads(verdicts)["regions"][0]["real_peaks"]}
    assert (peaks[11], peaks[29]) == ("code", probes.verdict_on_sleep())


def test_hooks_load_from_a_folder_that_ld_preload_cannot_name(build, work):
    folder = work.folder / "a b:c"
    folder.mkdir()
    shutil.copy(BUILD / "lib/hooks/libpeakprof-hooks.so", folder)
    capture, _ = hook(work, ["sound"], "env", build("hooks/unhookable.c", link=None),
                      TOOL_DIR=folder)
    assert counts(capture) == {"sound": 1}
    assert not list(work.folder.glob("*.parts-*"))


def test_quick_path_calls_nothing_that_may_use_a_vector_register():
    (path,) = (BUILD / "lib/hooks").glob("*quick_hooks*/quick.c.o")
    listing = subprocess.run(["objdump", "-dr", path], check=True, capture_output=True, text=True)
    called = {line.split()[-1].split("-")[0] for line in listing.stdout.splitlines()
              if "R_X86_64_PLT32" in line or "R_X86_64_GOTPCRELX" in line}
    assert called == {"pp_keeping_vectors"} and "%xmm" not in listing.stdout

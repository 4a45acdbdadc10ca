# SPDX-License-Identifier: MIT
"""Allocations, locks, system calls, exceptions and denormals inside regions, and their gate."""
import collections
import json
import pathlib
import re
import shutil

import pytest

import capture_file
from harness import AFRESH, BUILD, PROGRAMS, RUN, functions, region

pytestmark = pytest.mark.valgrind
KINDS = {"allocate": {"malloc": "allocation", "free": "allocation"},
         "align": {"aligned_alloc": "allocation"},
         "grow": {"operator new": "allocation", "operator delete": "allocation"},
         "lock": {"pthread_mutex_lock": "lock"}, "read_stream": {"fgetc": "lock"},
         "initialise": {"__cxa_guard_acquire": "lock"},
         "call_kernel": {"getppid": "syscall", "clock_gettime": "syscall"},
         "recover": {"__cxa_throw": "exception"},
         "decay": {"denormal": "denormal"}, "flush": {}, "do_no_harm": {}}


def source_of(frame):
    with open(frame["file"]) as file:
        return file.readlines()[frame["line"] - 1]


def counts(hazards):
    found = collections.Counter()
    for hazard in hazards:
        found[hazard["name"]] += hazard["count"]
    return found


@pytest.mark.parametrize("flags", [pytest.param([], marks=pytest.mark.quick), ["-O0"], ["-static"]])
def test_each_kind_is_listed_once_at_its_line(build, work, flags):
    static = flags == ["-static"]
    program = build("hazards/kinds.cpp", *flags, *["-lm"] * static,
                    link="static" if static else "shared")
    capture = work.measure(RUN, "--backend=valgrind", "-o", "capture", "--", program, DENORMALS=1)
    for name, expected in KINDS.items():
        hazards = region(capture, name)["hazards"]
        assert sorted((each["name"], each["kind"]) for each in hazards) == sorted(expected.items())
        for each in hazards:
            times = 1 if name == "initialise" else 3
            assert (each["count"], each["iterations"], each["first_iteration"]) == (times, times, 3)
            assert source_of(each["line"]).endswith(f"// {each['name']}\n")
            assert functions(each["stack"]).count("main") == 1
    (of_worker,) = [each for each in region(capture, "delegate")["hazards"]
                    if each["name"] == "aligned_alloc"]
    started = counts(region(capture, "delegate")["hazards"])
    assert started["clone"] + started["clone3"] == 3
    assert of_worker["count"] == 3 and "align" in of_worker["line"]["function"]


def test_a_throw_shows_in_a_stripped_program_with_its_own_unwinder(build, work):
    program = build("hazards/kinds.cpp", "-s", "-static-libstdc++", "-static-libgcc")
    if b"_dl_find_object" not in pathlib.Path(program).read_bytes():
        pytest.skip("this compiler's unwinder does not use _dl_find_object")
    work.measure(program, BACKEND="valgrind")
    check(work, 1, "--forbid", "exception", "--region", "recover", "capture")
    check(work, 0, "--forbid", "exception", "--region", "grow", "capture")


@pytest.mark.parametrize("compiler, runtime, lock", [("gcc", "gomp", "GOMP_critical_start"),
                                                     ("clang", "omp5", "__kmpc_critical")])
def test_openmp_has_its_locks_and_the_hazards_of_its_tasks(build, work, compiler, runtime, lock):
    if not shutil.which(compiler) or "/" not in work.run(
            compiler, f"-print-file-name=lib{runtime}.so").stdout:
        pytest.skip(f"{compiler} with lib{runtime} is not installed")
    program = build("hazards/openmp.c", "-fopenmp", compiler=compiler)
    capture = work.measure(program, BACKEND="valgrind", THREADS="all")
    found = counts(region(capture, "tasks")["hazards"])
    assert (found["getppid"], found[lock]) == (8, 2)


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["usual", "v0"])
@pytest.mark.parametrize("level", "03s")
def test_locks_of_rust_are_listed_even_when_free(work, level, mangling):
    if not shutil.which("rustc"):
        pytest.skip("rustc is not installed")
    work.run("rustc", "-g", f"-Copt-level={level}", *mangling, f"-L{BUILD}/lib",
             f"-Clink-arg=-Wl,-rpath,{BUILD}/lib", PROGRAMS / "hazards/locks.rs")
    capture = work.measure("./locks", BACKEND="valgrind", WARMUP=0)
    for name, expected in {"lock": ["Mutex::lock"], "read": ["RwLock::read"], "try": [], "swap": [],
                           "write": ["RwLock::write"], "wait": ["Mutex::lock"]}.items():
        locks = [each for each in region(capture, name)["hazards"] if each["kind"] == "lock"]
        assert counts(locks) == dict.fromkeys(expected, 3), name
        assert all(source_of(each["line"]).endswith(f"// {each['name']}\n") for each in locks)
        check(work, len(expected), "--forbid", "lock", "--region", name, "capture")


@pytest.mark.parametrize("library", ["jemalloc", "tcmalloc_minimal"])
def test_other_allocators_are_seen(build, work, library):
    if "/" not in work.run("cc", f"-print-file-name=lib{library}.so").stdout:
        pytest.skip(f"{library} is not installed")
    program = build("hazards/kinds.cpp", f"-l{library}")
    capture = work.measure(program, BACKEND="valgrind")
    for name in ("allocate", "align", "grow"):
        assert counts(region(capture, name)["hazards"]) == dict.fromkeys(KINDS[name], 3)


@pytest.mark.parametrize("library", ["sqlite", "zlib"])
def test_counts_equal_those_of_strace_and_a_counting_malloc(build, work, library):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    program = build("hazards/libraries.c", "-lsqlite3", "-lz")
    oracle = build("hazards/counting_malloc.c", "-shared", "-fPIC", link=None)
    expected = collections.Counter(json.loads(work.run(
        "strace", "-o", "calls", "-E", f"LD_PRELOAD={oracle}", program, library, "one",
        BACKEND="clock").stdout))
    calls = (work.folder / "calls").read_text()
    for inside in re.findall(r"getpgid\(1\).*?\n(.*?)getpgid\(2\)", calls, re.S):
        expected.update(re.findall(r"^\w+", inside, re.M))
    hazards = region(work.measure(program, library, "two", BACKEND="valgrind"), "step")["hazards"]
    found = counts(each for each in hazards if each["kind"] != "lock")
    # The allocator's own calls are a part of it.
    assert found == {name: count for name, count in expected.items()
                     if count and name not in ("brk", "getrandom")}
    assert found["malloc"] >= 40 and found["openat"] >= 20


@pytest.fixture
def run(build, work):
    def measure(name, *flags, way="", **settings):
        work.run(RUN, "--backend", "valgrind", "-o", name, "--",
                 build("hazards/history.c", *flags), way, **settings)
        return region(work.load(name), "audio")
    return measure


def check(work, status, *arguments):
    result = work.report("check", *arguments, status=status)
    return result.stdout + result.stderr


def against(baseline):
    return "--baseline", baseline, "--max-growth", "50%"


def test_new_sleep_fails_by_default_and_new_allocation_is_listed(run, work):
    run("before")
    run("sleeps", "-DSLEEPS", "-DRENAMED")
    assert "clock_nanosleep" in check(work, 1, *against("before"), "sleeps")
    check(work, 0, *against("before"), "--allow", "usle*", "sleeps")
    run("allocates", "-DALLOCATES")
    assert "the new allocation" in check(work, 0, *against("before"), "allocates")
    result = json.loads(check(work, 1, *against("before"), "--forbid", "new", "--format=json",
                              "allocates"))
    (new,) = result["checks"][0]["hazards"]
    assert "the new allocation" in source_of(new["line"])


def test_old_hazards_are_known_across_a_rebuild(run, work):
    run("before")
    for flags in (["-O0"], ["-DRENAMED"], ["-O3", "-fno-inline", "-no-pie"]):
        run("now", *flags)
        check(work, 0, "--baseline", "before", "--max-growth", "900%", "--forbid=new", "now")


def test_forbidden_kinds_fail_unless_allowed(run, work):
    run("now", "-DALLOCATES")
    check(work, 0, "--forbid", "lock, Exception", "now")
    assert "write" in check(work, 1, "--forbid", "syscall", "now")
    said = check(work, 1, "--forbid", "all", "--allow", "load_voice", "now")
    assert "the new allocation" in said and "write" not in said
    check(work, 0, "--forbid", "all", "--allow", "load_*", "--allow", "malloc", "now")
    assert "it is one of" in check(work, 2, "--forbid", "everything", "now")
    assert "--baseline" in check(work, 2, "--forbid", "new", "now")


def test_gate_refuses_what_the_capture_could_not_see(run, build, work):
    run("now")
    assert "PEAKPROF_DENORMALS" in check(work, 2, "--forbid", "denormal", "now")
    work.run(build("hazards/history.c"), BACKEND="clock", OUTPUT="native")
    assert "could not see" in check(work, 2, "--forbid", "all", "native")
    old = PROGRAMS.parent / "golden" / "v2-valgrind.capture"
    assert "could not see" in check(work, 2, *against(old), "--forbid", "new", "now")
    stripped = build("hazards/history.c", "-static", "-s", "-lm", link="static")
    work.run(RUN, "--backend=valgrind", "-o", "capture", "--", stripped)
    assert "strip" in check(work, 2, "--forbid", "allocation", "capture")
    check(work, 1, "--forbid", "syscall", "capture")


def test_warm_up_reset_fork_and_merge(run, work):
    def figures(hazards):
        return [(each["count"], each["iterations"], each["first_iteration"]) for each in hazards]
    found = run("warm", WARMUP=5)
    assert figures(found["hazards"]) == [(1, 1, 8)] * 2
    assert figures(found["warmup_hazards"]) == [(2, 2, 0)] * 2
    run("all warm", WARMUP=9)
    check(work, 0, "--forbid", "all", "all warm")
    assert figures(run("reset", way="reset")["hazards"]) == [(1, 1, 8)] * 2
    assert figures(run("fork", way="fork")["hazards"]) == [(4, 4, 0)] * 2
    work.report("merge", "-o", "sum", "fork", "reset")
    assert figures(region(work.load("sum"), "audio")["hazards"]) == [(5, 5, 0)] * 2


def test_places_past_the_limit_are_still_counted(run, work):
    hazards = run("wide", way="wide")["hazards"]
    assert counts(hazards) == {"malloc": 2**13 + 3, "write": 3}
    assert len(hazards) == 4096 + 2 and [each["stack"] for each in hazards].count([]) == 1
    assert any("without its stack" in each for each in work.load("wide")["warnings"])
    check(work, 1, "--forbid", "allocation", "--allow", "main", "wide")


@pytest.mark.unsanitized
def test_open_jobs_each_count_once_and_in_little_memory(build, work):
    kilobytes = int(work.run(*AFRESH, build("hazards/open_jobs.c"), BACKEND="valgrind").stdout)
    hazards = region(work.load(), "request")["hazards"]
    records = [each.fields() for each in capture_file.unpack((work.folder / "capture").read_bytes())
               if each.type == capture_file.HAZARD]
    assert [each["iterations"] for each in records] == 128 * [20000]
    assert kilobytes < 100_000
    assert [(each["count"], each["iterations"]) for each in hazards] == 2 * [(64 * 40000, 20000)]


def test_report_has_one_line_and_an_option_lists_all(run, work):
    run("now", "-DALLOCATES")
    (line,) = re.findall(r"^  hazards .*", work.report("now").stdout, re.M)
    assert "allocates in 3+ iterations (history.c:" in line and "calls write in 3 (line " in line
    listing = work.report("--hazards", "now").stdout
    assert "in load_voice" in listing and "kept = malloc(64);" in listing
    assert "malloc: 1 time in 1 iteration, first in 5" in listing


def test_function_of_an_unchanged_program_has_them(build, work):
    program = build("hazards/history.c", "-DPEAKPROF_DISABLE", "-O0", link=None)
    capture = work.measure(RUN, "-o", "capture", "--function", "mix", "--", program)
    assert counts(region(capture, "mix")["hazards"]) == {"malloc": 3, "write": 3}


def test_fork_shows_nothing_of_ours_and_idle_children_leave_the_run_complete(build, work):
    work.run(RUN, "--backend", "valgrind", "-o", "capture", "--", build("hazards/forks.c"))
    capture = work.load()
    hazards = region(capture, "step")["hazards"]
    assert capture["complete"] and "wait4" in counts(hazards)
    assert not [name for each in hazards for name in functions(each["stack"]) if "pp_" in name]

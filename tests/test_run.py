# SPDX-License-Identifier: MIT
"""peakprof-run: one-step use, --function, --compare and --doctor."""
import errno
import json
import shutil
import signal

import pytest

import callgrind_oracle
from harness import BUILD, RUN, eventually, functions, region
from hooking import needs_hooks

MINIMAL = BUILD / "examples/minimal"
valgrind = pytest.mark.valgrind


@pytest.fixture
def synth(build):
    return build("synth.cpp", "-Wl,-z,now", link=None)


def watch(work, names, *command, **options):
    flags = [word for name in names for word in ("--function", name)]
    return work.measure(RUN, *flags, "--", *command, **options)


@pytest.mark.quick
def test_reports_on_stderr_and_leaves_one_file(work, backend):
    result = work.run(RUN, "--backend", backend.upper(), "-o", "out.%q{WHO}", "--", MINIMAL,
                      env={"WHO": "me"})
    assert result.stdout == "849666 steps\n" and "minimal.c" in result.stderr
    assert sorted(path.name for path in work.folder.iterdir()) == ["live", "out.me"]
    assert not list(work.live.iterdir())
    assert region(work.load("out.me"), "step")["count"] == 10000


def test_follows_a_script_and_keeps_input_and_status(work, backend):
    result = work.run(RUN, "--backend", backend, "--", "sh", "-c",
                      f"read word; echo got $word; {MINIMAL}; {MINIMAL}; exit 7",
                      stdin="this\n", status=7)
    assert result.stdout.startswith("got this\n")
    assert region(work.load(), "step")["count"] == 20000


@valgrind
def test_relative_paths_survive_a_script_that_changes_folder(work):
    (work.folder / "mine.cut").write_text("5 Iop_Add64\n")
    (work.folder / "elsewhere").mkdir()
    capture = work.measure(RUN, "--backend", "valgrind", "sh", "-c", f"cd elsewhere; {MINIMAL}",
                           MODEL="mine.cut", LIVE_DIR="live")
    assert (capture["model"], capture["warnings"]) == ("mine.cut", [])
    assert region(capture, "step")["count"] == 10000


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_forwards_a_signal_and_still_reports(work, backend, number):
    running = work.start(RUN, "--backend", backend, "--", BUILD / "examples/game", 10 ** 9)

    def has_frames():
        assert running.poll() is None
        return any(region(work.load(part), "frame")["count"]
                   for part in work.folder.glob("capture.parts-*/*")
                   if "frame" in work.report("show", part, status=None).stdout)

    eventually(has_frames)
    running.send_signal(number)
    _, messages = running.communicate()
    assert running.returncode == -number and "run_frame" in messages
    assert not work.load()["complete"] and not list(work.live.iterdir())


@pytest.mark.parametrize("arguments, status, cause", [
    ([], 2, "no program"),
    (["--backend", "pref", "--", "true"], 2, "valgrind, papi, perf, clock"),
    (["--", "no-such-program"], 127, "no-such-program"),
    (["-o", "missing/out", "--", MINIMAL], 2, "missing/out"),
    (["--function", "f", "--backend", "off", "--", "true"], 2, "measures nothing"),
    (["--tag", "n", "--", "true"], 2, "needs a --function"),
    (["--backend", "clock", "--", "true"], 2, "left no capture"),
    (["--backend", "off", "--", MINIMAL], 2, "backend is off"),
])
def test_trouble_gets_one_message(work, arguments, status, cause):
    (line,) = work.run(RUN, *arguments, status=status).stderr.splitlines()
    assert cause in line


@pytest.mark.unsanitized
@pytest.mark.parametrize("options", [[], pytest.param(["--function=main"], marks=needs_hooks)])
def test_strict_exit_is_not_blamed_on_how_the_program_was_started(work, build, options):
    no_counters = build("library/deny_perf.c", link=None), errno.ENOENT
    said = work.run(*no_counters, RUN, "--backend", "perf", *options, "--", MINIMAL, STRICT=1,
                    status=2).stderr
    last = said.splitlines()[-1]
    assert "no hardware counters" in said and "left no capture" in last
    assert "PEAKPROF_STRICT" in last and "LD_PRELOAD" not in last and "-lpeakprof" not in last


@pytest.mark.quick
@valgrind
def test_doctor_tells_what_really_works(work, probes):
    text = work.run(RUN, "--doctor").stdout
    lines = {line.split()[0]: line for line in text.splitlines() if line}
    assert "works" in lines["valgrind"] and "works" in lines["clock"]
    has_cycles = not probes.lacks_cycles()
    assert work.measure(MINIMAL)["metric"] == ("cycles" if has_cycles else "ns")
    assert ("does not work" not in lines["perf"]) == has_cycles
    assert ("does not work" in lines["papi"]) == bool(probes.lacks_event("PAPI_TOT_CYC"))
    assert lines["waits"].split()[1] == "works:"
    assert ("works:" in lines["firmware"]) == bool(shutil.which("qemu-system-arm"))
    broken = work.run(RUN, "--doctor", VALGRIND="/nowhere", QEMU="/nowhere").stdout
    assert "firmware  does not work: QEMU is missing" in broken
    assert "Valgrind is missing" in broken and "apt install valgrind" in broken


@valgrind
def test_function_of_debians_sqlite_equals_callgrind(work):
    script = "CREATE TABLE t(a); CREATE INDEX i ON t(a);" + "".join(
        f"INSERT INTO t SELECT value FROM generate_series(1, {rows});"
        for rows in (5, 50, 3000, 20)) + "SELECT count(*) FROM t"
    command = [shutil.which("sqlite3"), "-init", "/dev/null", ":memory:", script]
    found = region(watch(work, ["sqlite3_step"], *command), "sqlite3_step")
    theirs = callgrind_oracle.cost_of_each_call(work, "sqlite3_step", *command)
    assert found["count"] == len(theirs)
    assert found["max"] == pytest.approx(max(theirs), rel=0.001)
    assert found["peaks"][0]["iteration"] == theirs.index(max(theirs))
    assert found["peaks"][0]["tags"]["return"] == 101  # SQLITE_DONE


@pytest.mark.quick
@valgrind
def test_cpp_function_equals_callgrind(work, synth):
    env = {"LD_BIND_NOW": "1"}
    found = region(watch(work, ["audio::Synth::process"], synth, env=env), "audio::Synth::process")
    theirs = callgrind_oracle.cost_of_each_call(work, "audio::Synth::process(int)", synth, env=env)
    peak = found["peaks"][0]
    assert (found["count"], found["max"], peak["iteration"]) == (len(theirs), max(theirs), 23)
    assert (peak["tags"]["arg1"], peak["tags"]["return"]) == (900, 1800)
    assert functions(peak["stack"])[:2] == ["audio::Synth::process(int)", "main"]


@valgrind
def test_names_may_be_globs_signatures_or_symbols(work, synth):
    names = ["audio::g*", "audio::Synth::process( int )"]
    assert {each["name"] for each in watch(work, names, synth)["regions"]} == {
        "audio::gain<int>", names[1]}
    assert watch(work, ["_ZN5audio5Synth7processEi"], synth)["regions"][0]["count"] == 40


@valgrind
@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_names_are_those_of_the_source(build, work, binding):
    turns = {"hidden": 10, "dsp::Filter::run": 20, "dsp::gain": 30, "second_name": 40, "chosen": 50}
    names = [*turns, "dsp::label", "sin", "strlen"]
    program = build("spellings.cpp", f"-Wl,-z,{binding}", "-fno-builtin", link=None)
    capture = watch(work, names, program)
    assert {name: region(capture, name)["max"] for name in turns} == {
        name: 2 * count + 2 for name, count in turns.items()}
    assert all(region(capture, name)["count"] == 7 for name in names[:-1])
    callers = [functions(each["stack"])[1] for each in region(capture, "strlen")["callers"]]
    assert "main" in callers and not [name for name in callers if "dl_" in name]
    focused = work.load("capture", "--focus", "dsp::gain")
    assert [each["name"] for each in focused["regions"] if "tree" in each] == ["dsp::gain"]


@valgrind
def test_stripped_candidate_can_be_named_as_it_is_shown(build, work):
    program = build("synth.cpp", "-s", link=None)
    (name,) = [each["function"] for each in work.measure(RUN, program)["candidates"]
               if each["count"] == 40]
    found = region(watch(work, [name], program), name)
    assert name.startswith("synth+0x") and found["peaks"][0]["iteration"] == 23


@valgrind
def test_iteration_ends_where_the_function_is_left(work, synth):
    capture = watch(work, ["throws", "jumps", "tail_calls", "recurses"], synth)
    for name in ("throws", "jumps", "tail_calls"):
        found = region(capture, name)
        # What follows each of them takes 10,000,000 instructions.
        assert found["count"] == 1 and 2001 < found["max"] < 1000000
        assert "return" not in found["peaks"][0]["tags"]
    assert region(capture, "tail_calls")["max"] == 1 + 2001 + 1
    recurses = region(capture, "recurses")
    assert recurses["count"] == 1 and recurses["peaks"][0]["tags"]["return"] == -3


@valgrind
def test_function_works_beside_marked_regions_and_in_a_late_library(build, work):
    capture = watch(work, ["audio::Synth::process"], build("synth.cpp", "-DMARKED"))
    for name in ("block", "audio::Synth::process"):
        assert region(capture, name)["peaks"][0]["iteration"] == 23
    loader = [build("late_loader.c", link=None), "libsqlite3.so.0", "sqlite3_sourceid"]
    assert region(watch(work, [loader[2]], *loader), loader[2])["count"] == 1


@valgrind
@pytest.mark.parametrize("name, flags, causes", [
    ("never_called", [], ["never called"]),
    ("always_inlined", [], ["it is inlined"]),
    ("process", [], ["needs its namespace", "audio::Synth::process"]),
    ("gain", [], ["needs its namespace", "audio::gain<int>"]),
    ("recurse", [], ["near matches: recurses"]),
    ("recurses", ["-s"], ["stripped", "synth"]),
])
def test_unmatched_name_gets_its_likely_cause(build, work, name, flags, causes):
    messages = work.run(RUN, "--function", name, build("synth.cpp", *flags, link=None)).stderr
    assert all(cause in messages for cause in causes), messages


@pytest.mark.quick
@valgrind
def test_unmarked_program_gets_candidates(work, synth):
    messages = work.run(RUN, "--", synth).stderr
    assert "--function" in messages and "audio::Synth::process" in messages
    assert "_dl_relocate_object" not in messages and "ld-linux" not in messages


@valgrind
def test_regions_of_one_process_replace_the_candidates_of_another(work, synth):
    result = work.run(RUN, "--backend", "valgrind", "sh", "-c", f"{synth}; {MINIMAL}; true")
    assert "No region" not in result.stderr and "candidates" not in work.load()


@valgrind
def test_stack_of_a_stripped_program_ends_before_the_c_library(build, work):
    messages = work.run(RUN, "--function", "sin", build("spellings.cpp", "-s", link=None)).stderr
    assert "< spellings+0x" in messages and "__libc_start" not in messages


@valgrind
def test_kept_iteration_that_is_the_peak_is_explained_once(work):
    work.run(BUILD / "examples/dispatcher", BACKEND="valgrind", KEEP="round:13,round:2")
    messages = work.report("--region", "round", "capture").stdout
    assert [messages.count(f"at iteration {number} ") for number in (13, 2)] == [1, 1]


@valgrind
def test_compare_blames_code_or_a_wait(build, work, probes):
    result = work.run(RUN, "--compare", "--", build("work_or_sleep.c"), stdin="11 29\n", PEAKS=50)
    assert result.stdout == "done\n"
    verdicts = work.report("compare", "--format=json", "capture.valgrind", "capture").stdout
    peaks = {peak["iteration"]: peak["verdict"]
             for peak in json.loads(verdicts)["regions"][0]["real_peaks"]}
    assert (peaks[11], peaks[29]) == ("code", probes.verdict_on_sleep())
    assert "extra_work" in result.stderr

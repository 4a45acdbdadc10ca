# SPDX-License-Identifier: MIT
"""Under our Valgrind tool a program computes what it does natively, or its count is not exact."""
import json
import os
import pathlib
import platform
import re
import shutil
import subprocess

import pytest

from harness import RUN, region

pytestmark = [pytest.mark.valgrind, pytest.mark.skipif(
    platform.machine() != "x86_64", reason="its programs use the instructions of x86-64")]

UNDER_TOOL = (RUN, "--backend", "valgrind", "-o", "capture", "--")


@pytest.fixture
def habits(build):
    return build("faithful/habits.c", "-lm", "-frounding-math")


def test_every_mode_gives_the_processors_own_bits(build, work):
    if not {"avx2", "fma"} <= set(pathlib.Path("/proc/cpuinfo").read_text().split()):
        pytest.skip("the processor lacks AVX2 or FMA")
    program = build("faithful/float_edges.c", "-lm", link=None)
    native = work.run(program).stdout.splitlines()
    emulated = work.run(RUN, "--tool", "-v", program).stdout.splitlines()
    assert len(native) == len(emulated) > 1000
    assert [line for line, twin in zip(native, emulated) if line != twin] == []


@pytest.mark.parametrize("lines", [0, 1])
def test_shortened_translations_keep_the_flags_and_the_lanes(build, work, lines):
    program = build("faithful/registers.c", link=None)
    native = work.run(program).stdout.splitlines()
    assert work.run(RUN, "--tool", "-v", program, LINES=lines).stdout.splitlines() == native
    assert len(native) > 1000


@pytest.mark.parametrize("habit", [
    pytest.param("modes", marks=pytest.mark.quick), "faults", "rewrites", "ordinary"])
def test_output_is_the_native_one_and_the_count_exact(habits, work, habit):
    native = work.run(habits, habit, BACKEND="clock").stdout
    assert native and work.run(habits, habit, BACKEND="valgrind").stdout == native
    assert "not_exact" not in region(work.load(), "step")


def test_modes_hold_while_instrumentation_is_off(habits, work):
    assert (work.run(RUN, "--tool", "--instr-atstart=no", habits, "modes").stdout ==
            work.run(habits, "modes", BACKEND="clock").stdout)


def test_taking_care_changes_no_count(habits, work):
    plain, careful = (
        region(work.measure(habits, "arithmetic", how, BACKEND="valgrind", MODEL="ppc750"), "step")
        for how in ("plain", "careful"))
    assert plain["metrics"] == careful["metrics"] and len(plain["metrics"]) == 2


@pytest.mark.parametrize("limit", ["65536", "unlimited"])
def test_stack_is_as_large_as_a_script_allows(habits, work, limit):
    script = ("sh", "-c", f"ulimit -s {limit} && {habits} deep_stack")
    if work.run("sh", "-c", f"ulimit -s {limit}", status=None).returncode:
        pytest.skip("the hard limit on the stack is lower")
    assert work.run(*UNDER_TOOL, *script).stdout.startswith("done")
    assert work.run(*script, BACKEND="valgrind").stdout == "done\n"


def test_set_id_child_runs_outside_valgrind(habits, work):
    shutil.copy(shutil.which("true"), work.folder / "privileged")
    (work.folder / "privileged").chmod(0o2755)
    result = work.run(*UNDER_TOOL, "sh", "-c", f"env ./privileged && {habits} arithmetic")
    assert "runs outside Valgrind" in result.stderr
    assert region(work.load(), "step")["count"] == 1


def test_restart_keeps_the_loader_and_its_options(habits, work):
    loader = re.search(r"interpreter: (.*)]", work.run("readelf", "-l", habits).stdout)[1]
    capture = work.measure(loader, "--library-path", ".", habits, "arithmetic", BACKEND="valgrind")
    assert capture["metric"] == "instructions" and region(capture, "step")["count"] == 1


@pytest.mark.parametrize("fd", [0, 1, 2])
def test_closed_standard_stream_stays_closed(habits, work, fd):
    work.run("sh", "-c", f"exec {habits} first_descriptor {fd}>&-", status=10 + fd,
             BACKEND="valgrind")
    assert work.load()["backend"] == "valgrind"


def test_message_into_a_broken_pipe_raises_no_signal(habits, work):
    reader, writer = os.pipe()
    os.close(reader)
    status = subprocess.call([RUN, "--tool", "-v", habits, "arithmetic"], stderr=writer,
                             cwd=work.folder, env=work.environment(LOG="wrong"))
    os.close(writer)
    assert status == 0 and region(work.load(), "step")["count"] == 1


def test_threads_run_up_to_the_limit_and_then_get_one_line(habits, work):
    work.run(habits, "threads", 1100, BACKEND="valgrind")
    (line,) = work.run(habits, "threads", 1101, status=2, BACKEND="valgrind").stderr.splitlines()
    assert "limit of 1100 threads" in line


@pytest.mark.parametrize("habit, reason", [
    ("long_double", "long_double"), ("flags", "exception_flags"),
    ("raw_flags", "exception_flags"), ("trap", "unmasked_exception")])
def test_what_valgrind_lacks_is_noticed_in_its_region_alone(habits, work, habit, reason):
    capture = work.measure(habits, habit, BACKEND="valgrind")
    assert region(capture, "step")["not_exact"] == [reason]
    assert "not_exact" not in region(capture, "other")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("way", ["compares", "subtracts", "truncates", "harmless"])
def test_bits_lost_before_a_region_count_if_they_decide(build, work, way, level):
    if "/" not in work.run("cc", "-print-file-name=libsqlite3.a").stdout:
        pytest.skip("SQLite's archive is not installed")
    program = build("faithful/set_up.cpp", level, "-l:libsqlite3.a")
    native = work.run(program, way, BACKEND="clock").stdout
    differs = work.run(program, way, BACKEND="valgrind").stdout != native
    assert differs == (way != "harmless")
    assert region(work.load(), "step").get("not_exact", []) == ["long_double"] * differs


def test_every_view_says_that_a_count_is_not_exact(habits, work):
    work.run(habits, "long_double", BACKEND="valgrind")
    work.run(habits, "long_double", BACKEND="clock", OUTPUT="real")
    work.report("merge", "-o", "merged", "capture")
    work.report("export", "--format=html", "-o", "page.html", "merged")
    assert "(exact)" in work.report("show", "--region", "other", "merged").stdout
    for text in (work.report("show", "--region", "step", "merged").stdout,
                 work.report("check", "--budget", "step=99999instructions", "merged",
                             status=None).stdout,
                 work.report("compare", "--region", "step", "merged", "real").stdout,
                 (work.folder / "page.html").read_text()):
        assert "instructions (not exact" in text and "instructions (exact)" not in text
        assert "80 bits" in " ".join(text.split())
    comparison = json.loads(work.report("compare", "--format=json", "merged", "real").stdout)
    assert [peak["verdict"] for peak in region(comparison, "step")["real_peaks"]] == ["unknown"]

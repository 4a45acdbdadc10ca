# SPDX-License-Identifier: MIT
"""peakprof-run --target: the example, markers, interrupts, tasks, and the ways in which it ends."""
import os
import shutil
import signal
import subprocess

import pytest

from firmware import EXAMPLE, TARGET, emulate, link, needs_tools
from harness import BUILD, PROGRAMS, RUN, SOURCE, region, walk

pytestmark = needs_tools


def without(tree, names):
    """The calls and the own cost of each path, with these functions' subtrees left out."""
    return {path: (node["calls"], node["self"]) for path, node in walk(tree)
            if not names & set(path)}


def test_the_example_ends_at_its_planted_line_each_time(work):
    file = link(work, EXAMPLE / "motor.c", "-ffunction-sections")
    first, second = (emulate(work, file, "--iterations", "1,000", LOG=1000) for _ in range(2))
    assert first["backend"] == "qemu" and first["warnings"] == []
    assert repr(first["regions"]).replace(f"'pid': {first['pid']}", "") == \
        repr(second["regions"]).replace(f"'pid': {second['pid']}", "")
    control = region(first, "control")
    peak = control["peaks"][0]
    assert (control["count"], peak["iteration"], peak["tags"]) == (1000, 700, {"rpm": 9000})
    source = (EXAMPLE / "motor.c").read_text().splitlines()
    assert "for (; at > 0" in source[peak["explanation"]["line"]["line"] - 1]
    assert sum(line["self"] for line in peak["lines"]) == peak["cost"]
    work.report("check", f"--budget=control={peak['cost']}", "capture")
    work.report("check", f"--budget=control={peak['cost'] - 1}", "capture", status=1)
    assert "sorted[at - 1]" in work.report("annotate", "capture").stdout
    for name in ("html", "callgrind", "pprof", "folded", "trace", "csv"):
        work.report("export", f"--format={name}", "-o", name, "capture")
        assert (work.folder / name).stat().st_size


@pytest.mark.parametrize("flags", ["-O2", "-O0", "-Os -flto", "-mcpu=cortex-m0 -mfloat-abi=soft",
                                   "-xc++ -fno-exceptions -Wno-main"])
def test_markers_need_only_the_header(work, flags):
    capture = emulate(work, link(work, "markers.c", "-Wextra", *flags.split()))
    step = region(capture, "step")
    peak = step["peaks"][0]
    assert (step["count"], len(step["misses"]), peak["iteration"]) == (9, 1, 7)
    assert peak["tags"] == {"buffer": "Xtep", "n": -4999999993, "x": 2.5}
    assert {path: node["total"] for path, node in walk(peak["tree"]) if path} == {("spin",): 4001}
    # All that is left of the markers is setting up their arguments.
    assert peak["cost"] < 4001 + 60
    assert sum(line["self"] for line in peak["lines"]) == peak["cost"]
    assert 2 * 401 < region(capture, "paused")["peaks"][0]["cost"] < 2 * 401 + 30
    handler = region(capture, "handler")["peaks"][0]
    assert 121 < handler["cost"] < 121 + 30 and handler["thread"] == "interrupts"


def test_markers_are_harmless_with_no_plug_in(work):
    work.run("qemu-system-arm", "-M", "mps2-an386", "-display", "none", "-nic", "none",
             "-semihosting", "-kernel", link(work, "markers.c"))


@pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
@pytest.mark.parametrize("flags", ["-mcpu=cortex-m4", "-mcpu=cortex-m0 -DPEAKPROF_DISABLE"])
def test_clang_takes_the_header_for_firmware(work, flags):
    work.run("clang", "--target=arm-none-eabi", "-ffreestanding", "-Wall", "-Wextra", "-Werror",
             f"-I{SOURCE}/include", *flags.split(), "-c", PROGRAMS / "firmware" / "markers.c")


@pytest.mark.parametrize("flags", [[], ["-DMOVED"]], ids=["table_in_flash", "table_in_ram"])
def test_interrupts_change_no_count_of_the_code_that_they_strike(work, flags):
    capture = emulate(work, link(work, "interrupts.c", *flags), "--function", "work", PEAKS=301)
    peaks = sorted(region(capture, "work")["peaks"], key=lambda peak: peak["iteration"])
    handlers = {"tick", "SysTick_Handler"}
    assert len(peaks) == 301 and peaks[0]["cost"] < min(peak["cost"] for peak in peaks[1:])
    for peak in peaks:
        assert without(peak["tree"], handlers) == without(peaks[0]["tree"], set())
        assert sum(line["self"] for line in peak["lines"]) == peak["cost"]
    struck = {path[:-1] for path, node in walk(region(capture, "work")["tree"])
              if node["function"] in handlers}
    assert struck == {(), ("leaf",)}


@pytest.mark.parametrize("flags", [[], ["-mslow-flash-data"], ["-DTICKING"]],
                         ids=["literal", "movw", "ticking"])
def test_a_handler_that_is_called_through_a_pointer_is_no_interrupt(work, flags):
    capture = emulate(work, link(work, "pointers.c", *flags), "--function=call*",
                      "--function=jump*", "--function=PendSV_Handler")
    assert capture["warnings"] == []
    for name in ("call", "jump"):
        assert region(capture, name)["min"] == region(capture, f"{name}_twin")["min"]
    threads = region(capture, "PendSV_Handler")["threads"]
    assert {each["name"]: each["count"] for each in threads} == {"main": 900, "interrupts": 1}


@pytest.mark.parametrize("kind", ["FROM_TABLE=call", "FROM_TABLE=jump", "STRUCK"])
def test_a_call_that_cannot_be_told_from_an_interrupt_passes_no_check(work, kind):
    emulate(work, link(work, "pointers.c", f"-D{kind}"), "--function=call", "--function=jump")
    said = work.report("check", "--budget=1M", "capture", status=1).stdout
    assert "could not be told from an interrupt" in " ".join(said.split())


def test_a_handler_is_interrupted_by_another(work):
    capture = emulate(work, link(work, "interrupts.c", "-DNESTED"),
                      "--function", "PendSV_Handler", PEAKS=200)
    peaks = region(capture, "PendSV_Handler")["peaks"]
    assert len(peaks) == 200 and len(dict(walk(peaks[0]["tree"]))) > 2
    for peak in peaks:
        assert without(peak["tree"], {"tick", "SysTick_Handler"})["spin",] == (1, 201)


@pytest.mark.parametrize("flags", [[], ["-DCOOPERATIVE"]], ids=["pendsv", "cooperative"])
def test_each_task_keeps_its_own_tree(work, flags):
    capture = emulate(work, link(work, "tasks.c", *flags), "--function", "step",
                      "--iterations", "150", PEAKS=150)
    for name, above in (("step", ()), ("round", ("step",))):
        peaks = region(capture, name)["peaks"]
        assert {peak["thread"] for peak in peaks} == {"a", "b", "c"} and len(peaks) >= 149
        for peak in peaks:
            tree = without(peak["tree"], {"SysTick_Handler", "PendSV_Handler", "swap"})
            assert set(tree) == {(), above, above + ("spin",), above + ("yield",)}
            assert tree[above + ("spin",)] == (2, 2 * (400 * (ord(peak["thread"]) - 96) + 1))


def spins(work):
    capture = work.load()
    return region(capture, "spin")["count"], capture["complete"]


def run_ending(work, kind, *options, status):
    file = link(work, "endings.c", *(f"-D{each}" for each in kind.split()))
    return work.run(*TARGET, "--function", "spin", *options, file, status=status)


def test_a_semihosting_exit_gives_its_status(work):
    assert "5 iterations" in run_ending(work, "", status=7).stderr
    assert spins(work) == (5, True)


def test_a_limit_ends_firmware_that_never_exits(work):
    run_ending(work, "FOR_EVER", "--iterations", "1234", status=0)
    assert spins(work) == (1234, True)
    run_ending(work, "SLEEP", "--seconds", "1.5", status=0)
    assert work.load()["complete"]


@pytest.mark.parametrize("limit", [["--iterations", "50"], ["--seconds", "2"]])
@pytest.mark.parametrize("endless", [False, True])
def test_a_limit_lets_open_iterations_end(work, limit, endless):
    names = ["step", "SysTick_Handler", *["main"] * endless]
    emulate(work, link(work, "tasks.c"), *[f"--function={name}" for name in names], *limit)
    said = work.report("check", "--budget=step=1000M", "capture", status=endless).stdout
    assert "step" in said


def test_ctrl_c_gives_a_whole_report(work):
    process = work.start(*TARGET, "--function", "spin", link(work, "endings.c", "-DSLEEP"))
    assert process.stdout.readline() == "\n"
    os.killpg(process.pid, signal.SIGINT)
    assert "5 iterations" in process.communicate()[1]
    assert spins(work) == (5, True)


@pytest.mark.parametrize("kind, words", [
    ("FAULT HANDLED", "in misbehave"), ("FAULT", "in misbehave"), ("LOCKUP", "could not handle")])
def test_a_fault_is_named_and_passes_no_check(work, kind, words):
    said = " ".join(run_ending(work, kind, status=1).stderr.split())
    assert words in said and "fault" in said
    assert spins(work) == (5, False)
    work.report("check", "--budget=spin=1M", "capture", status=1)


def test_a_memory_map_must_fit_its_board(work):
    script = work.folder / "stm32.ld"
    script.write_text((EXAMPLE / "board.ld").read_text().replace("4M", "64K")
                      .replace("0x00000000", "0x08000000"))
    file = link(work, "endings.c", script=script)
    said = work.run(*TARGET, "--function", "spin", file, status=2).stderr
    assert "0x08000000" in said and "netduinoplus2" in said
    work.run(*TARGET, "--function", "spin", "--board", "netduinoplus2",
             "--qemu", "-icount shift=3 -D log -d int", file, status=7)
    assert spins(work) == (5, True) and "emihosting" in (work.folder / "log").read_text()


def test_what_cannot_run_gets_its_cause(work):
    file = link(work, "endings.c")
    subprocess.run(["arm-none-eabi-strip", file, "-o", "stripped"], cwd=work.folder, check=True)
    old = work.folder / "old-qemu"
    old.write_text("#!/bin/sh\necho 'qemu: -plugin: invalid option' >&2; exit 1\n")
    old.chmod(0o755)
    for options, settings, words in [
        (["absent"], {}, "No such file"),
        ([EXAMPLE / "board.ld"], {}, "no ELF file"),
        ([RUN], {}, "arm-none-eabi-gcc"),
        (["app.o"], {}, "an object"),
        (["stripped"], {}, "stripped"),
        ([file], {}, "marks no region"),
        (["--function", "spun", file], {}, "near matches: spin"),
        (["--board", "nothing", file], {}, "-M help"),
        (["--iterations", "0", file], {}, "from 1"),
        (["--seconds", "soon", file], {}, "--seconds"),
        (["--backend", "clock", file], {}, "--backend"),
        (["--target", "z80", file], {}, "cortex-m4"),
        ([file], {"QEMU": "no-qemu"}, "apt install qemu-system-arm"),
        ([file], {"QEMU": old}, "built with plug-ins"),
    ]:
        assert words in work.run(*TARGET, *options, status=2, **settings).stderr
    said = work.run(*TARGET, "--function", "spin", "--qemu", "-absent", file, status=1).stderr
    assert "--qemu options" in said
    assert "never called" in work.run(*TARGET, "--function", "Default_*", file, status=7).stderr
    assert "--target" in work.run(RUN, "--iterations", "5", "true", status=2).stderr


def test_file_that_was_cut_short_is_called_damaged(work):
    whole = (work.folder / link(work, "endings.c")).read_bytes()
    for size in 20, 60, len(whole) // 2, len(whole) - 1:
        (work.folder / "cut").write_bytes(whole[:size])
        assert "damaged" in work.run(*TARGET, "--function", "spin", "cut", status=2).stderr


def test_the_plug_in_is_found_from_a_moved_prefix(work):
    relative = (BUILD / "config.h").read_text().split('PP_TOOL_DIR_FROM_BIN "')[1].split('"')[0]
    programs = work.folder / "a, b" / "bin"
    programs.mkdir(parents=True)
    (programs / relative).resolve().mkdir(parents=True)
    shutil.copy(RUN, programs)
    shutil.copy(BUILD / "tools/qemu/peakprof-qemu.so", programs / relative)
    work.run(programs / RUN.name, *TARGET[1:], "--function", "spin", link(work, "endings.c"),
             status=7)
    assert spins(work) == (5, True)


@pytest.mark.valgrind
def test_the_x86_model_sends_its_users_here(work):
    said = work.run(RUN, "--function", "exit", "true", MODEL="cortex-m4").stderr
    assert "--target cortex-m4" in " ".join(said.split())

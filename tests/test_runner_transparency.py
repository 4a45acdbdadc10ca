# SPDX-License-Identifier: MIT
"""peakprof-run passes each signal on once, harms no file, and owns up to a missing capture."""
import ctypes
import glob
import os
import pathlib
import pty
import signal

import pytest

from harness import BUILD, RUN, eventually

MINIMAL = BUILD / "examples/minimal"


@pytest.fixture
def start(build, work):
    def start(*options, wrapper=(), detach=os.setpgrp, **how):
        """In a session of its own it could not be stopped by SIGTSTP."""
        runner = work.spawn([*wrapper, RUN, "--backend", "clock", *options,
                             build("counts_signals.c")], work.environment(), detach=detach, **how)
        return runner, int(runner.stdout.readline())
    return start


def next_signal(runner):
    return tuple(map(int, runner.stdout.readline().split()))


def finish(runner):
    runner.terminate()
    assert runner.stdout.read() == "15 0\n" and runner.wait() == 0


def wait_for_state(pid, states):
    def state():
        try:
            return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2][1]
        except OSError:
            return "Z"

    eventually(lambda: state() in states)


@pytest.mark.quick
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_every_signal_arrives_once(start, send):
    runner, _ = start()
    apart = {signal.SIGKILL, signal.SIGSTOP, signal.SIGTSTP, signal.SIGCHLD, signal.SIGTERM}
    for number in sorted(signal.valid_signals() - apart):
        send(runner.pid, number)
        assert next_signal(runner) == (number, 0)
    finish(runner)


def test_real_time_signals_keep_their_order_and_values(start):
    runner, _ = start()
    for value in range(50):
        ctypes.CDLL(None).sigqueue(runner.pid, signal.SIGRTMIN, ctypes.c_void_p(value))
    assert [next_signal(runner) for _ in range(50)] == [(signal.SIGRTMIN, n) for n in range(50)]
    finish(runner)


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP])
@pytest.mark.parametrize("whom", ["runner", "group", "program"])
def test_both_stop_and_continue(start, number, whom):
    runner, program = start()
    target = {"runner": runner.pid, "group": -runner.pid, "program": program}[whom]
    for _ in range(2):
        os.kill(target, number)
        assert os.WSTOPSIG(os.waitpid(runner.pid, os.WUNTRACED)[1]) == number
        wait_for_state(program, "T")
        os.kill(target, signal.SIGCONT)
        assert next_signal(runner) == (signal.SIGCONT, 0)
        wait_for_state(runner.pid, "RS")
    finish(runner)


def test_killing_the_runner_kills_the_program(start):
    runner, program = start()
    runner.kill()
    wait_for_state(program, "Z")


def test_killing_the_runner_as_it_merges_loses_no_capture(work):
    runner = work.start(RUN, "--backend", "clock", MINIMAL)
    while runner.poll() is None and not glob.glob(f"{work.folder}/capture.parts-*/.merged"):
        continue
    runner.kill()
    eventually((work.folder / "capture").exists)
    assert work.load()["regions"]


def test_folder_that_is_removed_during_the_run_is_named_as_the_cause(work):
    (work.folder / "out").mkdir()
    said = work.run(RUN, "--backend", "clock", "-o", "out/capture", "--", "mv", "out", "moved",
                    status=2).stderr
    assert "was moved or removed" in said


def test_terminal_interrupts_and_hangs_up_once(start):
    terminal, line = pty.openpty()
    runner, _ = start(wrapper=["setsid", "--ctty"], stdin=line, detach=lambda: None)
    os.close(line)
    os.write(terminal, b"\x03")
    assert next_signal(runner) == (signal.SIGINT, 0)
    os.close(terminal)
    assert {next_signal(runner)[0] for _ in range(2)} == {signal.SIGHUP, signal.SIGCONT}
    finish(runner)


@pytest.mark.valgrind
def test_compare_does_not_restart_a_program_that_was_told_to_end(start):
    runner, _ = start("--compare")
    finish(runner)
    assert "not run again" in runner.stderr.read()


@pytest.mark.quick
def test_only_a_capture_or_an_empty_file_is_replaced(work):
    notes = work.folder / "notes"
    notes.write_text("mine")
    assert "not a capture" in work.run(RUN, "-o", notes, MINIMAL, status=2).stderr
    work.run(RUN, "-o", "late", "sh", "-c", f"{MINIMAL}; echo mine >late", status=2)
    assert (notes.read_text(), (work.folder / "late").read_text()) == ("mine", "mine\n")
    notes.write_text("")
    for _ in range(2):
        work.run(RUN, "-o", notes, MINIMAL)
    assert work.load(notes)["regions"]


@pytest.mark.parametrize("command, status", [(["true"], 2), (["false"], 1), (["./gone"], 127)])
def test_run_without_a_capture_fails_and_hides_the_older_one(work, command, status):
    work.run(RUN, MINIMAL)
    work.run(RUN, "--backend", "clock", *command, status=status)
    assert not list(work.folder.glob("capture*"))
    assert work.load(".capture.prev")["regions"]

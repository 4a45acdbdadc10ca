# SPDX-License-Identifier: MIT
"""`peakprof-report watch`, beside a program that sets new peaks as fast as it can."""
import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios

import pytest

import harness
import hosting
from views import AWKWARD, measure_awkward

PEAK = re.compile(r'step +([\d,.]+)(?: \w?s)? +(\d+) +main +\w+ +a=(\d+), b="(\d+)", c=(-?\d+)')


@contextlib.contextmanager
def running(host, *prefix):
    program = host.compile("views/rising_peaks.c", *hosting.SDE_FLAGS)
    with host.work.start(*prefix, program, BACKEND=host.backend,
                         EVENTS=host.settings["EVENTS"]) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            (host.work.folder / "stop").touch()


def watch_until(work, event, *arguments):
    """Calls `event` after the first refresh, and returns each refresh's first line."""
    with work.start(harness.REPORT, "watch", "--interval=0.02", *arguments) as watcher:
        first = watcher.stdout.readline()
        event()
        rest = watcher.stdout.read()
        assert watcher.wait() == 0, watcher.stderr.read()
    return re.findall(r"^\S*rising_peaks .*", first + rest, re.M)


@hosting.natively
def test_no_peak_is_ever_half_written(host):
    with running(host):
        output = host.work.report("watch", "--interval=0", "--count=2000", "capture").stdout
    tables = re.findall(r"^peak of .*\n((?:step .*\n)*)", output, re.M)
    rows = [row for table in tables for row in table.splitlines()]
    for row in rows:
        match = PEAK.fullmatch(row)
        assert match, row
        cost, iteration, a, b, c = (float(each.replace(",", "")) for each in match.groups())
        assert a == b == -c, row
        assert host.backend == "clock" or cost - 1 == iteration == a, row
    assert output.count(" running as pid ") == 2000
    assert len(set(rows)) > 50


@pytest.mark.quick
def test_follows_a_program_to_its_end(host):
    with running(host) as process:
        titles = watch_until(host.work, (host.work.folder / "stop").touch, "capture")
    assert f"running as pid {process.pid}" in titles[0] and "ended" in titles[-1]


def test_says_that_a_program_died(host):
    with running(host) as process:
        titles = watch_until(host.work, lambda: process.send_signal(signal.SIGKILL))
    assert "running" in titles[0] and "died" in titles[-1]


@pytest.mark.parametrize("arguments", [["run"], []])
def test_finds_the_program_of_peakprof_run(host, arguments):
    with running(host, harness.RUN, "-o", "run", "--"):
        titles = watch_until(host.work, (host.work.folder / "stop").touch, *arguments)
    assert "running" in titles[0] and "ended" in titles[-1]


@pytest.mark.quick
@hosting.exactly
def test_figures_are_those_of_the_run(host):
    host.script(["budget", "step", host.metric, 50], hosting.passes(10, 10, 60, 10),
                hosting.passes(99, name="other"))
    lines = host.work.report("watch", "--region=step", "capture").stdout.splitlines()
    assert lines[3].split() == ["step", "4", "10", "60", "60", "120%"]
    assert lines[6].split()[:4] == ["step", "60", "2", "main"]
    assert not any("other" in line for line in lines)


def test_fits_a_small_terminal(build, work):
    work.run(build("views/many_regions.c"), BACKEND="clock")
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 50, 0, 0))
    subprocess.run([harness.REPORT, "watch"], cwd=work.folder, stdout=theirs, check=True,
                   env=work.environment({"TERM": "xterm"}))
    os.close(theirs)
    screen = b""
    while not screen.endswith(b"\x1b[J"):
        screen += os.read(ours, 4096)
    os.close(ours)
    assert screen.startswith(b"\x1b[H")
    lines = re.sub(r"\x1b\[[HKJ]", "", screen.decode()).splitlines()
    assert len(lines) < 24 and max(map(len, lines)) < 50
    shown = sum(line.startswith("stage_") for line in lines) // 2
    assert shown > 3 and any(f"and {50 - shown} more regions" in line for line in lines)


def test_awkward_text_stays_text(build, work):
    measure_awkward(build, work, "clock")
    output = work.report("watch", "capture").stdout
    assert output.replace("\n", "").isprintable() and "\ufffd" not in output
    assert all(text in output for text in AWKWARD.values())


@pytest.mark.parametrize("arguments, message", [
    ("missing", "No such file"),
    ("capture capture", "one capture"),
    ("--interval=-1 capture", "in seconds"),
    ("--interval=nan capture", "in seconds"),
    ("--count=-1 capture", "negative"),
    ("--region=stop capture", 'it has "step"'),
])
def test_bad_request_is_refused(host, arguments, message):
    host.script(hosting.passes(1))
    assert message in host.work.report("watch", *arguments.split(), status=2).stderr


def test_stays_with_a_program_that_is_restarted(host):
    with running(host) as process:
        with host.work.start(harness.REPORT, "watch", "--interval=0.3", "capture") as watcher:
            assert "running" in watcher.stdout.readline()
            watcher.send_signal(signal.SIGSTOP)
            process.kill()
            process.wait()
            host.script(hosting.passes(1))
            watcher.send_signal(signal.SIGCONT)
            assert re.search(r"rising_peaks +died", watcher.stdout.read())


def test_waits_for_the_program_of_peakprof_run(host):
    host.script(hosting.passes(1, name="earlier"))
    command = f"echo; sleep 0.5; printf 'descend\\tlater\\t0\\t0' | {host.build('script.c')}"
    with host.work.start(harness.RUN, "--backend=clock", "sh", "-c", command) as run:
        run.stdout.readline()
        output = host.work.report("watch", "--interval=0.02", "capture").stdout
    assert "later" in output and "earlier" not in output

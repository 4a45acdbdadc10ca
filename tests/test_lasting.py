# SPDX-License-Identifier: MIT
"""A run owns its capture, and that is on the disk whatever becomes of the program."""
import contextlib
import os
import pathlib
import shutil
import signal
import subprocess

import pytest

import capture_file
import harness
from harness import eventually
from hosting import both, passes
from machine import needs_root, require

WHOLE = {"before": 1, "after": 20}


def stay(host, mode="", prefix=(), link="shared", **settings):
    process = host.work.start(*prefix, host.build("lasting.c", link=link), f"{mode} stay",
                              BACKEND=host.backend, **settings)
    assert process.stdout.readline() == "ready\n", process.stderr.read()
    return process


def rows_on_disk(host):
    """By the tests' own reader, which knows no live file."""
    path = host.work.folder / "capture"
    data = path.read_bytes() if path.exists() else b""
    return sum(kind == capture_file.ROW for kind, _, _ in capture_file.layout(data))


def copiers(host):
    found = []
    for path in pathlib.Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if path.read_bytes().startswith(b"peakprof-copier\0" + bytes(host.work.live)):
                found.append(int(path.parent.name))
    return found


def namespaces(*options):
    prefix = ["unshare", "-r", *options]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("no user namespaces here")
    return prefix


def survives_power_cut(host, process):
    eventually(lambda: rows_on_disk(host) > 1)
    for pid in copiers(host):
        os.kill(pid, signal.SIGKILL)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    shutil.rmtree(host.work.live)
    path = host.work.folder / "capture"
    assert not path.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert host.counts()["before"] == 1 and not host.work.load()["complete"]


@pytest.mark.quick
@both
def test_capture_needs_no_live_file(host):
    survives_power_cut(host, stay(host))


@pytest.mark.unsanitized
def test_static_program_has_a_copier(host):
    survives_power_cut(host, stay(host, link="static"))


def test_peakprof_run_writes_while_the_program_runs(host):
    process = stay(host, prefix=[harness.RUN, "-o", "capture", "--"])
    eventually(lambda: rows_on_disk(host))
    assert host.counts() == WHOLE and not host.work.load()["complete"]
    os.killpg(process.pid, signal.SIGKILL)
    eventually(lambda: host.files() == ["capture"] and not host.litter())


@pytest.mark.unsanitized
@pytest.mark.parametrize("role", ["reaper", "init"])
def test_copier_is_no_child_of_a_host_that_gets_orphans(host, role):
    survives_power_cut(host, stay(host, role, namespaces("-pf") if role == "init" else ()))


def test_one_copier_serves_all_forks_and_holds_nothing_of_the_host(host):
    process = stay(host, "forks")
    (copier,) = copiers(host)
    assert os.getsid(copier) != os.getsid(process.pid)
    assert os.sched_getscheduler(copier) == os.SCHED_BATCH
    eventually(lambda: len(list(host.work.live.iterdir())) == 1)
    assert os.readlink(f"/proc/{copier}/cwd") == "/"
    os.killpg(process.pid, signal.SIGKILL)
    assert process.stdout.read() == ""
    eventually(lambda: not copiers(host))
    assert not host.litter() and host.counts() == WHOLE and len(host.files()) == 101
    assert host.counts(host.files()[-1]) == {"child": 1}


@pytest.mark.unsanitized
def test_copy_whose_process_died_while_it_was_written_is_dropped(host):
    """strace stops the copier as it waits for the disk, until a new run has taken the path."""
    require("strace")
    strace = ["strace", "-Dfo", "calls", "--trace=fdatasync",
              "--inject=fdatasync:signal=STOP:when=1"]
    if host.work.run(*strace, "true", status=None).stderr:
        pytest.skip("strace cannot trace here")
    process = stay(host, prefix=strace)
    (copier,) = copiers(host)
    try:
        eventually(lambda: "stopped by SIGSTOP" in (host.work.folder / "calls").read_text())
        assert host.files(".*.tmp")
        process.kill()
        process.wait()
        host.script(passes(1), COPIER="off")
    finally:
        os.kill(copier, signal.SIGCONT)
    eventually(lambda: not copiers(host))
    assert {name: host.counts(name) for name in host.files()} == {
        "capture": {"step": 1}, "capture.prev": WHOLE}
    assert not host.litter()


def test_without_a_copier_the_next_run_frees_live_files(host):
    process = stay(host, COPIER="off")
    process.kill()
    process.wait()
    assert host.counts() == WHOLE
    host.script(passes(1), OUTPUT="other", COPIER="off")
    assert not host.litter() and host.counts() == WHOLE


def test_emptied_path_fills_again(host):
    process = stay(host)
    (host.work.folder / "capture").write_bytes(b"")
    eventually(lambda: rows_on_disk(host))
    process.communicate("\n")
    assert process.returncode == 0 and host.counts() == WHOLE


@both
@pytest.mark.parametrize("mode", ["exec", *(pytest.param(each, marks=[
    needs_root, pytest.mark.unsanitized]) for each in ("setuid", "chroot"))])
def test_recording_outlasts_a_failed_exec_a_new_user_and_a_new_root(host, mode):
    (host.work.folder / "jail").mkdir()
    host.run(host.build("lasting.c"), mode)
    assert host.counts() == WHOLE and host.work.load()["complete"] and not host.messages
    eventually(lambda: not host.litter())
    assert host.counts() == WHOLE and host.work.load()["complete"]


@needs_root
@pytest.mark.unsanitized
def test_child_that_cannot_write_is_counted(host):
    host.run(host.build("lasting.c"), "setuid child")
    assert host.warning("could not write its capture") and not host.work.load()["complete"]


def test_what_a_crash_takes_from_memory_is_counted(host):
    process = stay(host, LIVE_DIR="missing")
    process.kill()
    process.wait()
    assert host.warning("a part of the capture is missing")


def test_daemon_of_peakprof_run_is_followed(host):
    host.run(harness.RUN, "-o", "capture", "--", host.build("lasting.c"), "daemon")
    eventually(lambda: host.files() == ["capture"])
    assert host.counts() == WHOLE


@pytest.mark.quick
def test_run_replaces_all_of_an_earlier_run_and_nothing_else(host):
    for job in "12":
        for rank in "012"[:4 - int(job)]:
            host.script(passes(1, name=job), env={"PMIX_NAMESPACE": job, "PMIX_RANK": rank})
        if job == "1":
            shutil.copy(host.work.folder / "capture", host.work.folder / "capture.1")
    counts = [host.counts(name) for name in host.files() if name != "capture.1"]
    assert counts == [{"2": 1}] * 2 and host.counts("capture.1") == {"1": 1}


def test_run_that_ended_after_this_one_began_stays(host):
    first = stay(host)
    second = host.work.start(host.build("script.c"), BACKEND="clock")
    eventually(lambda: pathlib.Path(f"/proc/{second.pid}/syscall").read_text().split()[1:2]
               == ["0x0"])
    first.communicate("\n")
    second.communicate("descend\tsecond\t0\t0\n")
    assert [host.counts(name) for name in host.files()] == [WHOLE, {"second": 1}]


def test_process_with_another_live_folder_keeps_its_path(host):
    mount = [*namespaces("-m"), "sh", "-c", 'mount -t tmpfs none live && exec "$@"', "sh"]
    first = stay(host, prefix=mount)
    host.script(passes(1))
    first.communicate("\n")
    assert [host.counts(name) for name in host.files()] == [WHOLE, {"step": 1}]


@pytest.mark.parametrize("name", ["capture", "capture.prev"])
def test_file_that_is_no_capture_stays(host, name):
    host.script(passes(1))
    (host.work.folder / name).write_text("notes")
    _, dumped = host.script(passes(1), f"dump {name}")
    assert dumped < 0 and (host.work.folder / name).read_text() == "notes"


def test_dead_run_stays_out_of_a_merge(host):
    host.script(passes(1, name="dead"), ["shell", "kill -9 $PPID"], status=-9)
    host.script(passes(1), QUIET=0)
    assert "died" in host.messages[0] and host.counts("capture.prev") == {"dead": 1}
    assert "capture.prev" in host.work.report("merge", "-o", "all", *host.files()).stderr
    assert host.counts("all") == {"step": 1}


@both
def test_reset_leaves_no_tag_in_any_file(host):
    tagged = "begin step; string key confidential; end step"
    host.script(tagged, "thread", tagged, "join; dump before; reset; dump after",
                ["shell", "head -qc 1000000 live/* > mapped"], LOG=10)
    found = {name: b"nfiden" in (host.work.folder / name).read_bytes()
             for name in ("before", "after", "mapped", "capture")}
    assert found == {"before": True, "after": False, "mapped": False, "capture": False}
    assert (host.work.folder / "after").stat().st_mode & 0o777 == 0o600

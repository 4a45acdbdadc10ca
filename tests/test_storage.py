# SPDX-License-Identifier: MIT
"""The capture's files, when disks and memory fail and other users are about."""
import pathlib
import shutil
import subprocess
import tempfile

import pytest

import capture_file as cf
from hosting import both, passes
from machine import needs_root

# From outside: Valgrind finishes in good order when its program kills itself.
KILL = ["shell", "kill -9 $PPID"]


def with_mount(folder, options):
    """A command prefix that puts a tmpfs of its own on one of the test's folders."""
    folder.mkdir(exist_ok=True)
    prefix = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {options} none "$0" && exec "$@"',
              folder]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount in a user namespace here")
    return prefix


@both
@pytest.mark.parametrize("size", ["4k", "128k", None])
def test_full_or_missing_live_folder_costs_one_message(host, size):
    where = {"prefix": with_mount(host.work.live, f"size={size}")} if size else {"LIVE_DIR": "no"}
    host.script(*[passes(1, name=n) for n in range(20)], **where)
    (message,) = host.messages
    assert "PEAKPROF_LIVE_DIR" in message and len(host.counts()) == 20


@both
@pytest.mark.parametrize("options, reason", [("ro", "Read-only"), ("size=4k", "No space"),
                                             (None, "No such file")])
def test_unwritable_output_costs_one_message(host, options, reason):
    prefix = with_mount(host.work.folder / "out", options) if options else []
    costs = host.script(*[passes(1, name=n) for n in range(40)], OUTPUT="out/x", prefix=prefix)
    (message,) = host.messages
    assert reason in message and "out/x" in message and len(costs) == 40


def test_failed_write_keeps_the_earlier_capture(host):
    host.script(passes(1, name="earlier"))
    _, dumped = host.script(passes(1), "dump capture", prefix=["prlimit", "--fsize=100"])
    assert dumped < 0 and "File too large" in host.messages[-1]
    assert host.counts() == {"earlier": 1} and not host.litter()


@pytest.mark.quick
@both
def test_crash_and_rerun_lose_no_capture(host):
    host.script(passes(1, name="first"))
    host.script(passes(1, name="crashed"), KILL, status=-9, COPIER="off")
    assert [host.counts(name) for name in host.files()] == [{"crashed": 1}, {"first": 1}]
    host.script(passes(1, name="last"), COPIER="off")
    assert [host.counts(name) for name in host.files()] == [{"last": 1}, {"crashed": 1}]
    assert not host.litter()


@pytest.mark.prompt_signals
def test_capture_leaves_out_the_room_that_a_tree_does_not_use(host, perf):
    host.script(passes(20_000_000), SAMPLE_HZ=2000)
    slots = [each for each in cf.unpack((host.work.folder / "capture").read_bytes())
             if each.type == cf.PEAK]
    trees = [(slot.body, slot.fields()["nodes"]) for slot in slots]
    assert any(nodes.count > 1 for _, nodes in trees)
    for body, nodes in trees:
        assert len(nodes.data) == nodes.count * nodes.stride and body.endswith(nodes.data)
        assert len(body) - len(nodes.data) < 4096


@pytest.mark.parametrize("planted", [False, True])
def test_name_of_a_live_file_that_is_gone_is_not_trusted(host, planted):
    host.script(passes(1, name="private"), OUTPUT="private")
    host.script(passes(1), KILL, status=-9, COPIER="off")
    (live,) = host.litter()
    live.unlink()
    if planted:
        live.symlink_to(host.work.folder / "private")
    host.script(passes(1))
    assert [host.counts(name) for name in host.files()] == [{"step": 1}, {}]
    assert host.counts("private") == {"private": 1}


def test_link_at_the_output_path_is_never_written_through(host):
    (host.work.folder / "victim").write_text("intact")
    for name in ("capture", "capture.prev", "dumped"):
        (host.work.folder / name).symlink_to("victim")
    host.script(passes(1), "dump dumped")
    assert (host.work.folder / "victim").read_text() == "intact" and host.counts() == {"step": 1}


@both
def test_live_file_is_private_whatever_the_umask(host):
    host.script(passes(1), KILL, status=-9, prefix=["sh", "-c", 'umask 0; exec "$0"'],
                COPIER="off")
    (live,) = host.litter()
    assert live.stat().st_mode & 0o777 == 0o600


def test_second_process_with_the_same_path_appends_its_pid(host):
    inner = f"printf 'descend\\tsecond\\t0\\t0' | {host.build('script.c')}"
    host.script(passes(1), ["shell", inner])
    assert [host.counts(name) for name in host.files()] == [{"step": 1}, {"second": 1}]


@pytest.mark.unsanitized
@pytest.mark.parametrize("span", [0, 10**6])
def test_each_allocation_may_fail(host, span):
    shim = str(host.library("map_faults.c"))
    for first in range(1, 300):
        results = host.script(
            "callback NULL", passes(1, 2), "thread", passes(1, name="other"), "join; stats step",
            OUTPUT=f"out{first}", LOG=300, SAMPLE_HZ=100, KEEP="step:1",
            env={"LD_PRELOAD": shim, "FAIL_FROM": str(first), "FAIL_TO": str(first + span)})
        if "refused" not in results:
            break
        if not host.messages and host.counts(f"out{first}") != {"step": 2, "other": 1}:
            assert any("memory" in each for each in host.work.load(f"out{first}")["warnings"])
    assert 10 < first < 299


@needs_root
@pytest.mark.unsanitized
def test_set_uid_program_ignores_the_environment(host):
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        folder.chmod(0o777)
        probe, program = (pathlib.Path(shutil.copy(each, folder))
                          for each in (shutil.which("id"), host.build("script.c", link="static")))
        for each in probe, program:
            shutil.chown(each, 65534)
            each.chmod(0o4755)
        if host.run(probe, "-u") != "65534\n":
            pytest.skip("set-uid has no effect here, as under nosuid or no_new_privs")
        probe.unlink()
        output = host.run("env", "-C", folder, program, stdin="names\ndescend\tstep\t0\t0",
                          BACKEND="valgrind", LIVE_DIR=folder, PEAKS="wrong")
        assert output == '["clock", "ns"]\n' and host.messages == []
        assert list(folder.iterdir()) == [program]

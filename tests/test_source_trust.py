# SPDX-License-Identifier: MIT
"""A capture from someone else cannot make any view print or embed a file of its choosing."""
import os
import shutil

import pytest

import capture_file
import harness
import machine
import mixer

pytestmark = pytest.mark.valgrind
SECRET = "the-private-text"


def plant(work, name):
    path = work.folder / "private" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{SECRET}\n" * 60)
    os.utime(path, (1e9, 1e9))
    return path


def measure(work, claimed=None):
    """The hot loop claims to be in that file."""
    directive = f'#line 1 "{claimed}"\n'.encode() if claimed else b""
    mixer.measure(work, edit=lambda text: text.replace(b"#pragma", directive + b"#pragma"))
    work.run(work.folder / "mixer", 200, BACKEND="valgrind", OUTPUT="baseline")


def views(work, *options, name="capture"):
    """All that each view prints, and that of `annotate` first."""
    commands = [["annotate"], ["show"], ["export", "--format=html", "--source", "-o", "-"],
                ["check", "--baseline=baseline"]]
    results = [work.run(harness.REPORT, *command, *options, name, status=None, timeout=60)
               for command in commands]
    assert [result.returncode for result in results] == [0, 0, 0, 1]
    return [result.stdout + result.stderr for result in results]


def assert_kept_out(work, why, *options, **name):
    texts = views(work, *options, **name)
    assert why in " ".join(texts[0].split())
    assert not any(SECRET in text for text in texts)


def rewrite(work, kind, field, old, new, name="capture"):
    path = work.folder / name
    sections = capture_file.unpack(path.read_bytes())
    changed = [each.changed(**{field: capture_file.text(os.fsencode(new))})
               if each.type == kind and each.fields()[field].data.rstrip(b"\0") == os.fsencode(old)
               else each for each in sections]
    assert changed != sections
    path.write_bytes(capture_file.pack(changed))


def test_a_source_that_the_users_own_binary_names_is_read(work):
    """Or the tests below could not fail."""
    measure(work, plant(work, "grammar.y"))
    assert all(SECRET in text for text in views(work))


@pytest.mark.quick
def test_line_directive_cannot_name_what_is_no_source(work):
    measure(work, plant(work, "key"))
    assert_kept_out(work, "its name is not that of a source file")
    assert_kept_out(work, "its name is not that of a source file", "--source-dir=.")


def test_link_cannot_pass_a_file_off_as_source(work):
    (work.folder / "link.c").symlink_to(plant(work, "key"))
    measure(work, work.folder / "link.c")
    assert_kept_out(work, "its name is not that of a source file")


def test_fifo_is_not_opened(work):
    os.mkfifo(work.folder / "pipe.c")
    measure(work, work.folder / "pipe.c")
    assert_kept_out(work, "is missing")
    assert_kept_out(work, "is missing", "--source-dir=.")


def test_patched_name_is_not_believed(work):
    measure(work)
    work.report("merge", "-o", "merged", "capture")
    secret = plant(work, "keys.h")
    header = work.folder / "src/voices.h"
    (work.folder / "src/door").symlink_to(secret.parent)
    (work.folder / "src/link.h").symlink_to(secret)
    for claimed in (secret, "../private/keys.h", "/x/../private/keys.h", "door/keys.h", "link.h"):
        shutil.copy(work.folder / "merged", work.folder / "patched")
        rewrite(work, capture_file.SYMBOL, "file", header, claimed, "patched")
        assert_kept_out(work, "to vouch for it", "--source-dir=src", name="patched")


def test_merged_capture_whose_binary_is_gone_needs_a_source_dir(work):
    measure(work, plant(work, "keys.h"))
    work.report("merge", "-o", "merged", "capture")
    (work.folder / "mixer").unlink()
    assert_kept_out(work, "to vouch for it", name="merged")
    assert SECRET in views(work, "--source-dir=private", name="merged")[0]


@pytest.mark.parametrize("route", ["/proc/self/cwd", "/dev/fd/../cwd"])
def test_binary_that_came_with_the_capture_vouches_for_nothing(work, route):
    measure(work, plant(work, "keys.h"))
    (work.folder / "mixer").rename(work.folder / "gift")
    rewrite(work, capture_file.MODULE, "path", work.folder / "mixer", f"{route}/gift")
    assert_kept_out(work, "to vouch for it")


def test_binary_under_a_sysroot_vouches_only_for_files_there(work):
    measure(work, plant(work, "keys.h"))
    copy = work.folder / "root" / work.folder.relative_to("/")
    shutil.copytree(work.folder / "src", copy / "src")
    (work.folder / "mixer").rename(copy / "mixer")
    (copy / "private").symlink_to(work.folder / "private")
    assert_kept_out(work, "is missing under --sysroot", "--sysroot=root")
    assert "/* always */" in views(work, "--sysroot=root")[0]


@machine.needs_root
def test_another_users_binary_vouches_only_for_that_users_files(work):
    secret = plant(work, "keys.h")
    measure(work, secret)
    os.chown(work.folder / "mixer", 12345, -1)
    assert_kept_out(work, "is another user's")
    os.chown(secret, 12345, -1)
    assert SECRET in views(work)[0]

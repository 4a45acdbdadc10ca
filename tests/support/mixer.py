# SPDX-License-Identifier: MIT
"""A program with two kinds of spike, built from a copy of its sources that a test may change."""
import os
import shutil
import subprocess

import harness

SOURCES = harness.PROGRAMS / "annotate"
HOT = harness.line_of("hot", SOURCES / "voices.h")
INLINES, CALLS, FORMATS = (harness.line_of(mark, SOURCES / "mixer.c")
                           for mark in ("inlines", "calls", "formats"))


def compile_in(work, *flags, edit=lambda text: text):
    """`edit` changes the bytes of voices.h. The program is ./mixer, its sources are in ./src."""
    folder, program = work.folder / "src", work.folder / "mixer"
    shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
    (folder / "voices.h").write_bytes(edit((SOURCES / "voices.h").read_bytes()))
    subprocess.run(harness.compile_command(folder / "mixer.c", "-w", *flags, "-o", program),
                   check=True)
    return program


def measure(work, *flags, edit=lambda text: text, **settings):
    program = compile_in(work, *flags, edit=edit)
    work.run(program, **{"BACKEND": "valgrind", **settings})


def region(work):
    return harness.region(work.load(), "block")


def set_time(path, seconds_after_binary, work):
    time = (work.folder / "mixer").stat().st_mtime + seconds_after_binary
    os.utime(path, (time, time))

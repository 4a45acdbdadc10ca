# SPDX-License-Identifier: MIT
"""A program with two kinds of spike, built from a copy of its sources that a test may change."""
import os
import shutil
import subprocess

import harness

SOURCES = harness.PROGRAMS / "annotate"


def number_of(name, mark):
    lines = (SOURCES / name).read_text().splitlines()
    (number,) = [at for at, line in enumerate(lines, 1) if f"/* {mark} */" in line]
    return number


HOT = number_of("voices.h", "hot")
INLINES, CALLS, FORMATS = (number_of("mixer.c", mark) for mark in ("inlines", "calls", "formats"))


def compile_in(work, *flags, edit=lambda text: text, source="mixer.c"):
    """`edit` changes the bytes of voices.h. The program is ./mixer, its sources are in ./src."""
    folder = work.folder / "src"
    shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
    (folder / "voices.h").write_bytes(edit((SOURCES / "voices.h").read_bytes()))
    sanitize = [] if harness.SANITIZE == "none" else [f"-fsanitize={harness.SANITIZE}"]
    subprocess.run(
        [harness.COMPILER, "-O2", "-g", "-w", f"-I{harness.SOURCE}/include", folder / source,
         f"-L{harness.BUILD}/lib", f"-Wl,-rpath,{harness.BUILD}/lib", "-lpeakprof", *sanitize,
         *flags, "-o", work.folder / "mixer"], check=True)
    return work.folder / "mixer"


def measure(work, *flags, edit=lambda text: text, **settings):
    program = compile_in(work, *flags, edit=edit)
    work.run(program, **{"BACKEND": "valgrind", **settings})


def region(work):
    return harness.region(work.load(), "block")


def set_time(path, seconds_after_binary, work):
    time = (work.folder / "mixer").stat().st_mtime + seconds_after_binary
    os.utime(path, (time, time))

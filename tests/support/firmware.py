# SPDX-License-Identifier: MIT
"""Builds firmware with the example's start-up code, and runs it."""
import shutil
import subprocess

import pytest

from harness import PROGRAMS, RUN, SOURCE

EXAMPLE = SOURCE / "examples" / "firmware"
TARGET = [RUN, "--target", "cortex-m4"]
needs_tools = pytest.mark.skipif(
    not (shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm")),
    reason="needs gcc-arm-none-eabi and qemu-system-arm")


def link(work, source, *flags, script=EXAMPLE / "board.ld"):
    """`source` is in tests/programs/firmware unless absolute. The flags are only for it."""
    common = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mfloat-abi=softfp", "-O2", "-g",
              "-ffreestanding", "-nostdlib", f"-I{SOURCE}/include", "-Wall", "-Werror"]
    subprocess.run([*common, *flags, "-c", PROGRAMS / "firmware" / source, "-o", "app.o"],
                   cwd=work.folder, check=True)
    subprocess.run([*common, EXAMPLE / "startup.c", "app.o", "-T", script, "-Wl,--gc-sections",
                    "-lgcc", "-o", "app.elf"], cwd=work.folder, check=True)
    return "app.elf"


def emulate(work, file, *options, **settings):
    return work.measure(*TARGET, *options, "--", file, **settings)

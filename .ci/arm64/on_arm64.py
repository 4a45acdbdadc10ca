# SPDX-License-Identifier: MIT
"""A pytest plug-in: tests compile their programs for arm64, and run them under its Valgrind.
peakprof-run and peakprof-report stay this machine's."""
import pathlib

import harness

LAUNCHER = pathlib.Path(__file__).with_name("valgrind")
SYSROOT = harness.SOURCE / "build-ci" / "arm64" / "sysroot"
LIBRARIES = SYSROOT / "usr" / "lib" / "aarch64-linux-gnu"
compile_here, run_here = harness.Compiler.__call__, harness.Workspace.run


def cross_compile(self, source, *flags, link="shared", compiler=None):
    library = {"shared": [f"-L{LIBRARIES}", "-lpeakprof"], None: [],
               "static": [str(LIBRARIES / "libpeakprof.a")]}[link]
    driver = "g++" if str(source).endswith(".cpp") else "gcc"
    return compile_here(self, source, f"-idirafter{SYSROOT}/usr/include", *library,
                        *flags, link=None,
                        compiler=f"aarch64-linux-gnu-{driver}")


def run(self, *command, **settings):
    if settings.get("BACKEND") == "valgrind" and command[0] != harness.RUN:
        command = (harness.RUN, "--tool", *command)
    return run_here(self, *command, **{"VALGRIND": LAUNCHER, "COPIER": "off",
                                       "timeout": 120, **settings})


harness.Compiler.__call__ = cross_compile
harness.Workspace.run = run

# SPDX-License-Identifier: MIT
"""What this machine can do. A skip rests on these, which run none of peakprof's code."""
import functools
import json
import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest

import harness

# A command prefix that drops root's rights.
ORDINARY_USER = (["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
                 if os.geteuid() == 0 else [])
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def require_no_seccomp(reason):
    if "Seccomp:\t0" not in pathlib.Path("/proc/self/status").read_text():
        pytest.skip(f"under a seccomp filter, {reason}")


def pkg_config(package, variable):
    """Empty if the package is not installed."""
    return subprocess.run(["pkg-config", f"--variable={variable}", package], capture_output=True,
                          text=True).stdout.strip()


def is_disabled(feature):
    """Whether whoever set up the build asked to leave it out."""
    listed = json.loads((harness.BUILD / "meson-info" / "intro-buildoptions.json").read_text())
    options = {option["name"]: option["value"] for option in listed}
    return options["auto_features" if options[feature] == "auto" else feature] == "disabled"


@functools.cache
def lacks_valgrind():
    if is_disabled("valgrind"):
        return "the build was told to leave Valgrind out"
    if pkg_config("valgrind", "platform") not in ("amd64-linux", "arm64-linux"):
        return "there is no Valgrind for x86-64 or arm64 here"
    return ""


@functools.cache
def lacks_papi():
    if is_disabled("papi"):
        return "the build was told to leave PAPI out"
    return "" if pkg_config("papi", "includedir") else "PAPI is not installed"


@functools.cache
def lacks_sde():
    """PAPI's software-defined events, which need no counters."""
    header = pathlib.Path(pkg_config("papi", "includedir"), "sde_lib.h")
    return lacks_papi() or ("" if header.exists() else "PAPI has no libsde here")


class Probes:
    """Each `lacks_` method gives the reason why the machine cannot, or "" if it can."""

    def __init__(self, build):
        self.build = build

    @functools.cache
    def lacks_perf(self, *prefix):
        """`prefix` is a command to run the probe under, such as ORDINARY_USER."""
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)
            probe = self.build("machine/perf_event.c", "-fno-sanitize=all", link=None)
            return subprocess.check_output([*prefix, shutil.copy(probe, folder)], text=True)

    @functools.cache
    def lacks_cycles(self):
        probe = self.build("machine/perf_event.c", "-fno-sanitize=all", link=None)
        return subprocess.check_output([probe, "cycles"], text=True)

    def warnings_of(self, report):
        """Without the one that every native run must have where the kernel denies perf_event."""
        return [each for each in report["warnings"]
                if not (self.lacks_perf() and "the cause of peaks is unknown" in each)]

    def cause(self, true_cause):
        return "unknown" if self.lacks_perf() else true_cause

    def verdict_on_sleep(self, under_valgrind_too=True):
        if not self.lacks_perf():
            return "waiting"
        return "unknown" if under_valgrind_too else "machine"

    @functools.cache
    def lacks_event(self, event):
        if lacks_papi():
            return lacks_papi()
        probe = self.build("machine/papi_event.c", "-fno-sanitize=all", "-lpapi", link=None)
        return subprocess.check_output([probe, event], text=True)

    def require_event(self, event):
        if self.lacks_event(event):
            pytest.skip(self.lacks_event(event))

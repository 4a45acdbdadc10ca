# SPDX-License-Identifier: MIT
"""What the library promises to programs that link it: its symbols, its needs and its version."""
import re
import shutil
import subprocess

import pytest

from harness import BUILD, RUN, SOURCE

SHARED = BUILD / "lib" / "libpeakprof.so"
# A sanitizer adds symbols and libraries of its own.
pytestmark = pytest.mark.unsanitized


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def defined_symbols(*arguments):
    lines = output_of("nm", "--defined-only", "--extern-only", *arguments).splitlines()
    rows = [line.split() for line in lines]
    return {row[2] for row in rows if len(row) == 3 and row[1] != "A"}


@pytest.mark.quick
def test_exports_are_those_of_the_header_and_the_version_script():
    header = (SOURCE / "include" / "peakprof.h").read_text()
    declared = set(re.findall(r"^PEAKPROF_API [^(]*?(\w+)\(", header, re.M))
    listed = set(re.findall(r"(\w+);", (SOURCE / "lib" / "peakprof.map").read_text()))
    assert "peakprof_region_begin" in declared
    assert listed == declared
    assert defined_symbols("--dynamic", SHARED) == {f"{name}@@PEAKPROF_1" for name in declared}


@pytest.mark.quick
def test_static_library_takes_no_name_from_its_host():
    symbols = defined_symbols(BUILD / "lib" / "libpeakprof.a")
    assert "peakprof_region_begin" in symbols
    assert {name for name in symbols if not name.startswith(("pp_", "peakprof_"))} == set()


@pytest.mark.quick
def test_shared_library_has_its_soname_and_needs_only_libc():
    dynamic = output_of("readelf", "--dynamic", SHARED)
    assert re.findall(r"\(SONAME\).*\[(.*)\]", dynamic) == ["libpeakprof.so.1"]
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert "libc.so.6" in needed
    assert [name for name in needed if not re.match(r"lib(c|m|dl|pthread)\.|ld-", name)] == []


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not on PATH")
@pytest.mark.parametrize("wanted, found", [
    ("0.0.1...<{}", False), ("0.0.1...{}", True), ("0.0.1...0.0.2", False), ("{}...99", True),
    ("98...99", False), ("{}", True)])
def test_cmake_honours_a_version_range(work, wanted, found):
    version = work.run(RUN, "--version").stdout.split()[1]
    shutil.copy(BUILD / "packaging/peakprof-config-version.cmake", work.folder)
    (work.folder / "peakprof-config.cmake").touch()
    (work.folder / "find.cmake").write_text(
        f"find_package(peakprof {wanted.format(version)} QUIET NO_DEFAULT_PATH PATHS {work.folder})"
        "\nmessage(${peakprof_FOUND})\n")
    assert work.run("cmake", "-P", "find.cmake").stderr == f"{int(found)}\n"

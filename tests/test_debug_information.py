# SPDX-License-Identifier: MIT
"""Stacks and lines, however the program was compiled and linked and wherever its DWARF lies."""
import json
import os
import re
import shutil

import pytest

import capture_file
from harness import BUILD, PROGRAMS, SOURCE, functions, region
from machine import require

pytestmark = pytest.mark.unsanitized
SOURCES = PROGRAMS / "names"
DISCARD = "-ffunction-sections -Wl,--gc-sections"

# Each value of a column meets each compiler, and each linker meets each way to discard code.
BUILDS = [
    ("gcc", "bfd", "-O0 -gdwarf-4", "inside"),
    ("gcc", "bfd", f"-O2 -gdwarf-5 {DISCARD}", "inside"),
    ("gcc", "gold", f"-O1 -gdwarf-4 {DISCARD}", "debuglink"),
    ("gcc", "lld", f"-O3 -gdwarf-5 {DISCARD}", "build-id"),
    ("gcc", "bfd", "-O2 -gdwarf-5 -flto", "zstd"),
    ("gcc", "gold", "-O3 -gdwarf-4 -flto", "inside"),
    ("gcc", "bfd", "-O2 -gdwarf-5 -gsplit-dwarf", "inside"),
    ("gcc", "gold", f"-O2 -gdwarf-4 -gsplit-dwarf {DISCARD}", "inside"),
    ("gcc", "bfd", "-O2 -gdwarf-5", "dwz"),
    ("gcc", "bfd", "-O2 -gdwarf-5 -gdwarf64 -no-pie", "zlib-gnu"),
    ("gcc", "lld", "-O1 -gdwarf-5", "debuglink zstd"),
    ("clang", "lld", f"-O0 -gdwarf-5 {DISCARD}", "zlib"),
    ("clang", "bfd", f"-O2 -gdwarf-4 {DISCARD}", "build-id"),
    ("clang", "gold", f"-O1 -gdwarf-5 {DISCARD}", "zstd"),
    ("clang", "lld", "-O3 -gdwarf-5 -flto", "debuglink"),
    ("clang", "lld", "-O2 -gdwarf-4 -flto=thin", "inside"),
    ("clang", "lld", f"-O2 -gdwarf-5 -gsplit-dwarf {DISCARD}", "inside"),
    ("clang", "bfd", "-O3 -gdwarf-4 -gsplit-dwarf", "debuglink"),
    ("clang", "gold", "-O2 -gdwarf-4", "dwz"),
]


def compile_and_link(work, compiler, linker, flags, output="app"):
    """With relative paths, as most builds have."""
    require(compiler, f"ld.{linker}")
    command = [compiler, "-w", "-g", *flags.split(), f"-I{SOURCE}/include"]
    work.run(*command, "-c", *(os.path.relpath(SOURCES / name, work.folder)
                               for name in ("middle.c", "outer.c")))
    work.run(*command, f"-fuse-ld={linker}", "-Wl,--build-id", "middle.o", "outer.o", "-o", output,
             f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lpeakprof")


def move_debug_information(work, form):
    """Returns the options that the report then needs."""
    if form == "dwz":
        require("dwz")
        shutil.copy(work.folder / "app", work.folder / "twin")
        work.run("dwz", "-m", work.folder / "common.debug", "app", "twin")
    if packing := re.search("zstd|zlib.*", form):
        if packing[0] not in work.run("objcopy", "--help").stdout:
            pytest.skip(f"objcopy has no {packing[0]}")
        work.run("objcopy", f"--compress-debug-sections={packing[0]}", "app")
    if "debuglink" in form or form == "build-id":
        work.run("objcopy", "--only-keep-debug", "app", "app.debug")
        work.run("strip", "app")
    if "debuglink" in form:
        work.run("objcopy", "--add-gnu-debuglink=app.debug", "app")
    if form != "build-id":
        return []
    digits = re.search(r"Build ID: (\w+)", work.run("readelf", "-n", "app").stdout)[1]
    root = work.folder / "root"
    os.renames(work.folder / "app.debug",
               root / "usr/lib/debug/.build-id" / digits[:2] / f"{digits[2:]}.debug")
    twin = root / work.folder.relative_to("/")
    twin.mkdir(parents=True)
    shutil.copy(work.folder / "app", twin)
    return ["--sysroot", root]


def marked_lines():
    marks = {found[1]: (found[1], str(path), number) for path in SOURCES.glob("*.[ch]")
             for number, text in enumerate(path.read_text().splitlines(), 1)
             if (found := re.search(r"/\* at: (\w+)", text))}
    return [marks[name] for name in ("inner", "middle", "wrapper", "outer", "main")]


def places(stack):
    return [(frame["function"], frame.get("file"), frame.get("line")) for frame in stack]


def stack_to_main(capture):
    stack = region(capture, "step")["peaks"][0]["stack"]
    return stack[:functions(stack).index("main") + 1]


def symbolized(work, program, addresses):
    """llvm-symbolizer's frames for each address."""
    answer = work.run("llvm-symbolizer", "--output-style=JSON", "-e", program,
                      *map(hex, addresses)).stdout
    return [[(frame["FunctionName"].split(".")[0],
              os.path.normpath(frame["FileName"]) if frame["Line"] else None, frame["Line"] or None)
             for frame in each["Symbol"]] for each in json.loads(answer)]


def instructions(work, program):
    """Their addresses, without padding, and without each function's first: a stack that starts
    there is that of a --function region."""
    listing = work.run("objdump", "-d", "--no-show-raw-insn", program).stdout
    return [int(address, 16)
            for name, body in sorted(re.findall(r"<([\w.]+)>:\n(.*?)\n\n", listing, re.S))
            if name.split(".")[0] in ("middle", "wrapper", "outer", "main")
            for address, text in re.findall(r"^ *(\w+):\t(.*)", body, re.M)[1:]
            if not re.search(r"nop|int3|xchg +%ax|udf|\.word", text)]


def reported(work, addresses, options):
    """The report's frames for each address, from a capture that has a peak at each."""
    (module,) = [each for each in capture_file.unpack((work.folder / "capture").read_bytes())
                 if each.type == capture_file.MODULE
                 and each.fields()["path"].data.endswith(b"/app")]
    sections = [capture_file.process(), module, capture_file.region(1001, b"all"),
                capture_file.row(1002, 1001, [1])]
    for number, address in enumerate(addresses, 2000):
        sections += [capture_file.stack(number, [module.fields()["index"] << 48 | address]),
                     capture_file.peak(1002, 10000 - number, number)]
    (work.folder / "everywhere").write_bytes(capture_file.pack(sections))
    return [places(peak["stack"])
            for peak in region(work.load("everywhere", *options), "all")["peaks"]]


def without_own_header(frames):
    return [each for each in frames
            if not re.fullmatch("peakprof_.*_", each[0]) and "/peakprof.h" not in (each[1] or "")]


@pytest.mark.parametrize("compiler, linker, flags, form", [
    pytest.param(*each, marks=[pytest.mark.quick] if number == 1 else [])
    for number, each in enumerate(BUILDS)])
def test_frames_agree_with_the_source_and_llvm_symbolizer(work, compiler, linker, flags, form):
    require("llvm-symbolizer")
    compile_and_link(work, compiler, linker, flags)
    addresses = instructions(work, "app")
    # Discarded code misleads the oracle too, and it cannot read all of gcc's split units.
    plain_flags = re.sub("-Wl,--gc-sections|-gsplit-dwarf", "", flags)
    plain = "app" if plain_flags == flags else "plain"
    if plain != "app":
        compile_and_link(work, compiler, linker, plain_flags, plain)
    expected = symbolized(work, plain, instructions(work, plain))
    options = move_debug_information(work, form)
    work.run("./app", BACKEND="clock")
    capture = work.load("capture", *options)
    assert places(stack_to_main(capture)) == marked_lines()
    assert len(addresses) > 10
    assert reported(work, addresses, options) == [*map(without_own_header, expected)]
    assert not [text for text in capture.get("warnings", []) if "app" in text]


def test_a_lost_dwo_file_is_named(work):
    compile_and_link(work, "gcc", "bfd", "-O2 -gsplit-dwarf")
    (work.folder / "middle.dwo").unlink()
    capture = work.measure("./app", BACKEND="clock")
    assert places(stack_to_main(capture)) == [("middle", *marked_lines()[0][1:]),
                                              *marked_lines()[2:]]
    assert any("middle.dwo is gone" in text for text in capture["warnings"])


def test_a_path_that_the_build_made_relative_stays_so(build, work):
    program = build("names/outer.c", SOURCES / "middle.c", "-lpeakprof",
                    f"-ffile-prefix-map={SOURCE}=.")
    stack = stack_to_main(work.measure(program, BACKEND="clock"))
    assert stack[0]["file"] == "tests/programs/names/inner.h"

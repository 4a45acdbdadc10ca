# SPDX-License-Identifier: MIT
"""Names come from the code that ran: generated, folded, or in a file that is gone."""
import json
import os
import pathlib
import re
import shutil

import pytest

import capture_file
from harness import RUN, SANITIZE, UNSAMPLED, functions, region, walk
from machine import require


def peak_of(capture, name):
    return region(capture, name)["peaks"][0]


def names_in(tree):
    return {path[-1] for path, _ in walk(tree) if path}


def said(capture, words):
    return sum(words in text for text in capture.get("warnings", []))


@pytest.fixture
def generate(build, work):
    """Runs the generator under Valgrind, after a shell with its pid has run `before`."""
    maps = []

    def run(mode, *arguments, before=":", status=0, BACKEND="valgrind", **settings):
        result = work.run("sh", "-c", f'map=/tmp/perf-$$.map; {before}; exec "$@"', "sh",
                          build("names/generator.c"), mode, *arguments, status=status,
                          BACKEND=BACKEND, **settings)
        maps.append(pathlib.Path(result.stdout.strip()))
        return maps[-1]

    yield run
    for path in maps:
        path.unlink(missing_ok=True)


def generated(capture):
    names = names_in(peak_of(capture, "frame")["tree"])
    return {name for name in names if not name.startswith("0x")}


BOTH = {"Script::idle()", "plan route"}
OLD_MAP = "echo 0 ffffffffffff stale >$map"


@pytest.mark.valgrind
@pytest.mark.parametrize("mode, before", [
    pytest.param("w", ":", marks=pytest.mark.quick), ("unflushed", ":"), ("w", OLD_MAP),
    ("a", OLD_MAP)])
def test_generated_code_is_named_and_stays_so_after_merge(work, generate, mode, before):
    path = generate(mode, before=before)
    assert generated(work.load()) == BOTH
    work.report("merge", "-o", "merged", "capture")
    path.unlink()
    assert generated(work.load("merged")) == BOTH
    assert said(work.load(), f"{path} is gone") == 1


@pytest.mark.parametrize("mode, status", [("w", 0), ("unflushed", 0), ("killed", -9)])
@pytest.mark.prompt_signals
def test_samples_in_generated_code_are_named(work, generate, perf, mode, status):
    generate(mode, 100000000, status=status, BACKEND="clock", SAMPLE_HZ=2000)
    assert "plan route" in generated(work.load())


@pytest.mark.valgrind
def test_an_earlier_map_names_nothing(work, generate):
    generate("none", before=OLD_MAP)
    capture = work.load()
    assert generated(capture) == set() and said(capture, "is not the one") == 1
    text = " ".join(work.report("show", "capture").stdout.split())
    assert "generated code" in text and "debug package" not in text


def from_another_machine(path, capture):
    sections = capture_file.unpack(capture.read_bytes())
    capture.write_bytes(capture_file.pack([sections[0].changed(host=b"elsewhere"), *sections[1:]]))


def of_another_user(path, capture):
    if os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    os.chown(path, 12345, -1)


@pytest.mark.valgrind
@pytest.mark.parametrize("change, reason", [
    (lambda path, _: path.write_text(path.read_text().replace("plan", "draw")), "is not the one"),
    (lambda path, _: os.utime(path, (0, path.stat().st_mtime + 600)), "is not the one"),
    (from_another_machine, "the capture of another"), (of_another_user, "another user's")])
def test_the_map_of_another_process_names_nothing(work, generate, change, reason):
    change(generate("w"), work.folder / "capture")
    capture = work.load()
    assert generated(capture) == set() and said(capture, reason) == 1


@pytest.mark.valgrind
def test_an_address_with_two_names_gets_neither(work, generate):
    generate("reuse")
    capture = work.load()
    assert generated(capture) == {"Script::idle()"} and said(capture, "several functions") == 1


@pytest.fixture
def load(build, work):
    def run(mode, *options, flags=(), link="shared"):
        for name in ("first", "second"):
            shutil.copy(build("names/plugin.c", "-shared", "-fPIC", f"-DNAME={name}", *flags,
                              link=link), work.folder / f"{name}.so")
        work.run(RUN, "-o", "capture", *options, "--", build("names/loader.c", link=None), mode)
        return work.load()

    return run


@pytest.mark.parametrize("mode, flag", [
    ("memory", "--build-id=none"), ("deleted", "--hash-style=sysv"),
    ("replaced", "--build-id=none")])
def test_a_library_with_no_file_is_named_by_its_exports(load, backend, mode, flag):
    capture = load(mode, "--backend", backend, flags=[f"-Wl,{flag}", "-nostartfiles"])
    stack = peak_of(capture, "first")["stack"]
    assert functions(stack)[:2] == ["first", "main"] and "line" not in stack[0]
    assert said(capture, "only its exported functions") == 1


def test_a_copy_gives_lines_to_a_library_in_memory(load, backend):
    capture = load("memory", "--backend", backend, flags=["-Wl,--build-id"])
    frame = peak_of(capture, "first")["stack"][0]
    assert (frame["function"], frame["line"]) == ("first", 15) and not said(capture, "bundle")


@pytest.mark.valgrind
def test_function_finds_a_name_in_memory(load):
    capture = load("memory", "--function", "first", flags=["-DPEAKPROF_DISABLE"], link=None)
    assert region(capture, "first")["count"] == 5


@pytest.mark.valgrind
def test_two_copies_of_the_library_cost_nothing(load):
    capture = load("both", "--backend", "valgrind", flags=["-Wl,--exclude-libs,ALL"], link="static")
    first, second = (peak_of(capture, name) for name in ("first", "second"))
    assert first["cost"] == second["cost"]
    assert functions(first["stack"])[:2] == ["first", "main"]
    assert functions(second["stack"])[:2] == ["second", "main"]


@pytest.mark.valgrind
@pytest.mark.parametrize("compiler, linker, language", [
    ("gcc", "gold", "c"), ("clang", "lld", "c"), ("g++", "gold", "c++")])
def test_folded_functions_bear_both_names_and_no_line(build, work, compiler, linker, language):
    require(compiler, f"ld.{linker}")
    program = build("names/twins.c", "-w", "-ffunction-sections", f"-fuse-ld={linker}",
                    "-Wl,--icf=all", link=None, compiler=compiler)
    for name in ("pack", "unpack"):
        work.run(RUN, "-o", "capture", "--function", name, "--", program)
        capture = work.load()
        assert region(capture, name)["count"] == 3
        assert peak_of(capture, name)["stack"][0] == {"function": "pack or unpack"}
        parameters = "(int)" if language == "c++" else ""
        assert said(capture, f"every call of pack{parameters} or unpack{parameters}") == 1


@pytest.mark.valgrind
def test_a_region_with_an_alias_and_an_inlined_start_is_its_stacks_first_frame(build, work):
    work.run(RUN, "-o", "capture", "--function", "update", "--", build("names/twins.c", link=None))
    capture = work.load()
    own, caller = peak_of(capture, "update")["stack"][:2]
    assert (own["function"], own["line"], caller["function"]) == ("update", 24, "main")
    assert not said(capture, "shares its code")


@pytest.mark.unsanitized
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flag", ["-gdwarf-4", "-flto"])
def test_inlined_functions_have_their_scopes(build, work, compiler, flag):
    require(compiler)
    capture = work.measure(build("names/scopes.cpp", flag, compiler=compiler), BACKEND="clock")
    names = [re.sub(r"\(\)( const)?", "", name)
             for name in functions(peak_of(capture, "step")["stack"])]
    assert names[0] == "game::(anonymous namespace)::Spawner::Spawner"
    assert re.fullmatch(r"game::spawn::(\{lambda.*\}|\$_0)::operator", names[1])
    assert names[2:4] == ["game::spawn", "main"]


def test_thread_sanitizer_gets_no_samples(build, work, perf):
    if SANITIZE not in ("none", "thread"):
        pytest.skip("cannot be combined with this build's sanitizer")
    program = build("names/busy_api.c", "-fsanitize=thread", "-DTURNS=10")
    if work.run(program, status=None, BACKEND="off").returncode:
        pytest.skip("ThreadSanitizer does not run on this kernel")
    # The harness takes any mention of a sanitizer in stderr for a finding.
    work.run("sh", "-c", f"{program} 2>/dev/null", BACKEND="clock", SAMPLE_HZ=5000)
    capture = work.load()
    assert said(capture, "ThreadSanitizer") == 1 and "tree" not in peak_of(capture, "outer")


@pytest.mark.unsanitized
@pytest.mark.parametrize("link", ["shared", "static"])
def test_samples_never_show_our_own_functions(build, work, perf, link):
    capture = work.measure(build("names/busy_api.c", link=link), BACKEND="clock", SAMPLE_HZ=20000)
    tree = peak_of(capture, "outer")["tree"]
    named = {name for name in names_in(tree) if "+0x" not in name}
    assert named <= {"[unknown callers]", *UNSAMPLED}, json.dumps(tree)

# SPDX-License-Identifier: MIT
"""The search for a costly input, on the real libFuzzer, and the replay that explains it."""
import json
import re
import shutil
import signal
import subprocess
import time

import pytest

import harness

pytestmark = pytest.mark.unsanitized
EXAMPLE = harness.SOURCE / "examples" / "headers.c"
LIB = str(harness.BUILD / "lib")
PACKAGES = {"PKG_CONFIG_PATH": str(harness.BUILD / "meson-uninstalled")}


def flags(work, package):
    return work.run("pkg-config", "--cflags", "--libs", package, env=PACKAGES).stdout.split()


@pytest.fixture
def searcher(build, work):
    probe = "int LLVMFuzzerTestOneInput(void) { return 0; }"
    if not shutil.which("clang") or subprocess.run(
            ["clang", "-fsanitize=fuzzer", "-xc", "-", "-o", work.folder / "probe"], input=probe,
            text=True, capture_output=True).returncode:
        pytest.skip("needs clang and its libFuzzer")
    return lambda *options, source="search/target.c": build(
        source, *options, *flags(work, "peakprof-search"), link=None, compiler="clang")


def kept(work, folder="worst"):
    """(cost, bytes), costliest first."""
    return sorted(((int(path.name.split("-")[1]), path.read_bytes())
                   for path in (work.folder / folder).glob("cost-*")), reverse=True)


def search(work, program, *options, runs=20000, **more):
    return work.run(program, "-seed=1", f"-runs={runs}", "-max_len=16", *options, **more)


@pytest.mark.parametrize("options", [[], ["-fsanitize=address"]])
def test_worst_of_each_kind_is_kept_and_told(work, searcher, options):
    told = search(work, searcher("-DKINDS", *options)).stderr
    (first, one), (second, other) = kept(work)
    assert (one[0] & 1, one[1], other[0] & 1, other[2]) == (1, 255, 0, 255)
    assert first / second == pytest.approx(2, rel=0.05)
    assert re.search(rf"costliest found: {first} edges = [\d.]+x the typical random input", told)
    assert "lower bound" in told and "peakprof: record" in told


def test_same_seed_and_runs_give_the_same_files(work, searcher):
    program = searcher(source=EXAMPLE)
    for folder, seed in (("a", 1), ("b", 1), ("c", 2)):
        search(work, program, f"--worst={folder}", f"-seed={seed}", "-max_len=64", runs=3000)
    assert kept(work, "a") == kept(work, "b") != kept(work, "c")


def test_only_the_worst_iteration_of_a_region_counts(work, searcher):
    program = searcher("-DMARKED")
    assert "in one iteration" in search(work, program).stderr
    assert kept(work)[0][1] == bytes(16)
    search(work, program, "--region=tail", "--worst=tail", runs=3000)
    assert kept(work, "tail")[0][1][0] >= 252
    assert "reach the region" in search(work, program, "--region=no", "--worst=no", runs=50).stderr


def test_later_run_goes_on_and_spares_other_files(work, searcher):
    program = searcher(source=EXAMPLE)
    search(work, program, "-max_len=64")
    before = kept(work)[0]
    (work.folder / "worst" / "notes").write_text("mine")
    assert "left as it is" in search(work, program, runs=100).stderr and before in kept(work)
    search(work, program, "-max_len=64", "-seed=2", runs=100)
    assert kept(work)[0][0] >= before[0] and (work.folder / "worst" / "notes").exists()


def test_corpus_gives_the_typical_input_and_may_hold_the_record(work, searcher):
    (work.folder / "corpus").mkdir()
    for turns in (10, 20, 255):
        (work.folder / "corpus" / str(turns)).write_bytes(bytes([1, turns, 0, 0]))
    told = search(work, searcher("-DKINDS"), "corpus", runs=20).stderr
    ratio = re.search(r"found: .* = ([\d.]+)x the typical input of the corpus", told)[1]
    assert float(ratio) == pytest.approx(255 / 20, rel=0.2) and kept(work)[0][1][1] == 255


def test_targets_own_mutator_and_set_up_still_run(work, searcher):
    assert "initialised with --mine" in search(work, searcher("-DOWN_HOOKS"), "--mine",
                                               runs=300).stdout
    assert kept(work)[0][1][:4] == bytes([0x51, 0x76, 0x9b, 0xc0])


@pytest.mark.parametrize("option", ["--wrost=here", "--region"])
def test_misspelt_option_is_refused_unless_the_target_may_take_it(work, searcher, option):
    (line,) = search(work, searcher("-DKINDS"), option, status=2).stderr.splitlines()
    assert f"{option} is no option" in line and "--worst=FOLDER" in line and not kept(work)
    told = search(work, searcher("-DOWN_HOOKS"), option, runs=10).stderr
    assert f"{option} is no option" in told and "left to the target" in told


def test_bytes_that_libc_moves_count(work, searcher):
    search(work, searcher("-DMOVES"), runs=3000)
    assert kept(work)[0][1][0] == 255


@pytest.mark.parametrize("fault, kind, word", [("abort()", "crash", "deadly signal"),
                                               ("sink++", "timeout", "timeout")])
def test_crash_or_timeout_is_kept_apart(work, searcher, fault, kind, word):
    result = search(work, searcher(f"-DFAULT={fault}"), "-timeout=2", runs=10**6, status=None)
    (artifact,) = work.folder.glob(f"{kind}-*")
    assert result.returncode and word in result.stderr and artifact.read_bytes()[:2] == b"\xffx"
    assert kept(work) and all(data[:2] != b"\xffx" for _, data in kept(work))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_files_are_whole_after_a_signal(work, searcher, how):
    program = searcher(source=EXAMPLE)
    running = work.start(program, "-max_len=256", "-verbosity=0")
    assert any("peakprof: record" in line for line in running.stderr)
    time.sleep(0.05)
    running.send_signal(how)
    running.wait()
    before = kept(work)[0]
    search(work, program, "-max_len=256", runs=10)
    assert before in kept(work) or kept(work)[0][0] > before[0]


def test_folder_that_cannot_be_written_is_named(work, searcher):
    (work.folder / "worst").touch()
    assert "--worst=" in search(work, searcher("-DKINDS"), status=2).stderr


@pytest.fixture
def replayer(build, work):
    return lambda *options: build("search/target.c", *options, *flags(work, "peakprof-replay"),
                                  f"-L{LIB}", f"-Wl,-rpath,{LIB}", link=None)


def test_replay_runs_files_and_folders_as_tagged_iterations(work, replayer):
    (work.folder / "in" / "deep").mkdir(parents=True)
    for name, size in (("in/b", 5), ("in/deep/a", 0), ("in/.hidden", 9), ("lone", 4)):
        (work.folder / name).write_bytes(bytes(size))
    capture = work.measure(replayer("-DMARKED"), "-runs=1", "in/", "lone", PEAKS=20)
    peaks = sorted(harness.region(capture, "input")["peaks"], key=lambda peak: peak["iteration"])
    assert [peak["tags"] for peak in peaks] == [
        {"file": "in/b", "bytes": 5}, {"file": "in/deep/a", "bytes": 0},
        {"file": "lone", "bytes": 4}]
    inner = harness.region(capture, "operation")
    assert inner["count"] == 9 and {peak["tags"]["file"] for peak in inner["peaks"]} == {
        "in/b", "lone"}


def test_replay_that_misses_a_file_passes_no_gate(work, replayer):
    program = replayer("-DOWN_HOOKS")
    (work.folder / "there").write_bytes(b"1234")
    assert "no file to replay" in work.run(program, status=2).stderr
    result = work.run(program, "there", "worst/*", status=2)
    assert "cannot replay worst/*" in result.stderr and "initialised" in result.stdout
    work.report("check", "--budget", "input=100s", "capture", status=1)


@pytest.mark.valgrind
def test_example_goes_from_a_target_to_a_gate_as_the_manual_says(work, searcher):
    page = (harness.SOURCE / "doc" / "search.md").read_text()
    commands = re.search(r"```sh\n(.*?)```", page, re.S)[1]
    (work.folder / "examples").symlink_to(harness.SOURCE / "examples")
    result = work.run("sh", "-ec", commands, status=1, OUTPUT=None, env={
        **PACKAGES, "PATH": f"{harness.RUN.parent}:/usr/bin:/bin",
        "LIBRARY_PATH": LIB, "LD_LIBRARY_PATH": LIB})
    assert "FAILED" in result.stdout
    (finding,) = json.loads(work.report("check", "--format=json", "--budget", "input=8000",
                                        "replay.peakprof", status=1).stdout)["checks"]
    assert finding["peak"]["tags"]["file"].startswith("worst/")
    assert "link" in EXAMPLE.read_text().splitlines()[finding["explanation"]["line"]["line"] - 1]
    assert finding["explanation"]["line"]["function"] == "find"


def test_search_stands_in_for_every_function_of_the_library(work):
    def defined(*arguments):
        listing = work.run("nm", "--defined-only", *arguments).stdout
        return set(re.findall(r" T (peakprof_\w+)", listing))

    assert defined(harness.BUILD / "search" / "libpeakprof-search.a") == defined(
        "-D", f"{LIB}/libpeakprof.so") != set()

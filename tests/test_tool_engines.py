# SPDX-License-Identifier: MIT
"""Callgrind's requests under our tool, and the library under tools that are not ours."""
import pathlib

import pytest

import callgrind_oracle
from harness import BUILD, RUN, functions, region, walk

pytestmark = pytest.mark.valgrind

GAME = BUILD / "examples/game"
WORKERS = {"from_the_start", "zeroed", "dumped", "not_collected", "not_instrumented", "restarted"}


def test_callgrind_requests_mean_what_they_do_in_callgrind(build, work):
    program = build("raw_requests.c", link=None)
    printed = work.run(RUN, "--tool", program).stdout
    totals = {name: int(value) for name, value in map(str.split, printed.splitlines())}
    assert 2001 < totals["thousand"] < 2030 and 2001 < totals["elsewhere"] < 2030
    assert totals["six_thousand"] - totals["thousand"] == pytest.approx(10000, abs=3)

    dumps = sorted(region(work.load(), "callgrind")["kept"], key=lambda dump: dump["iteration"])
    assert [dump["tags"]["label"] for dump in dumps] == ["start", "toggled"] + ["restarted"] * 2
    work.run(callgrind_oracle.valgrind(), "-q", "--tool=callgrind", "--separate-threads=yes",
             "--compress-strings=no", "--callgrind-out-file=theirs", program)
    for number, dump in enumerate(dumps, 1):
        theirs = (work.folder / f"theirs.{number}-01").read_text().splitlines()
        ours = {node["function"] for _, node in walk(dump["tree"])} & WORKERS
        assert len(ours) == 1 and ours == {line[3:] for line in theirs} & WORKERS
    assert "main" in functions(dumps[2]["stack"]), "the stack survives a stop"


@pytest.mark.quick
def test_idiom_examples_run(work):
    assert "400 taps" in work.run(RUN, "--tool", BUILD / "examples/cputil_idiom").stdout
    printed = work.run(RUN, "--tool", BUILD / "examples/callgrind_idiom").stdout
    assert region(work.load(), "callgrind")["max"] == pytest.approx(int(printed.split()[2]), abs=60)


def test_iterations_without_instrumentation_are_counted(work):
    work.run(RUN, "--tool", "--instr-atstart=no", GAME, 4)
    capture = work.load()
    assert region(capture, "frame")["count"] == 0
    assert "instrumentation was stopped" in " ".join(capture["warnings"])


@pytest.mark.quick
# Neither cputil nor the patched callgrind is packaged, so our tool poses as each.
@pytest.mark.parametrize("engine, metric", [
    ("cputil", "model_cycles"), ("callgrind", "instructions")])
def test_library_counts_through_other_tools_requests(work, engine, metric):
    program = BUILD / "examples/dispatcher"
    model = "ppc750" if engine == "cputil" else None
    direct = region(work.measure(program, BACKEND="valgrind", MODEL=model), "round")
    capture = work.measure(RUN, "--tool", f"--answer-only={engine}", program)
    assert (capture["backend"], capture["engine"]) == ("valgrind", engine)
    assert capture["metric"] == metric
    peak = region(capture, "round")["peaks"][0]
    assert peak["iteration"] == 13 and functions(peak["stack"])[0] == "main"
    assert peak["cost"] == pytest.approx(direct["max"], rel=0.005)


def test_stock_callgrind_finds_the_same_peak_and_keeps_few_dumps(work):
    ours = region(work.measure(GAME, 150, BACKEND="valgrind"), "frame")["peaks"][0]
    capture = work.measure(callgrind_oracle.valgrind(), "-q", "--tool=callgrind", GAME, 150)
    found = region(capture, "frame")
    assert capture["engine"] == "callgrind" and found["count"] == 150
    assert found["peaks"][0]["iteration"] == ours["iteration"]
    assert found["peaks"][0]["tags"] == ours["tags"]
    assert found["max"] == pytest.approx(ours["cost"], rel=0.01)
    assert len(list(work.folder.glob("callgrind.out.*"))) == len(found["peaks"]) + 1
    dump = pathlib.Path(found["peaks"][0]["dump"]).read_text()
    assert int(dump.split("summary:")[1].split()[0]) == pytest.approx(found["max"], abs=1000)


def test_stock_callgrind_keeps_threads_apart_when_asked(build, work):
    program = BUILD / "examples/threads"
    command = [callgrind_oracle.valgrind(), "-q", "--tool=callgrind", "--callgrind-out-file=cg.%p"]
    peak = region(work.measure(*command, "--separate-threads=yes", program), "cycle")["peaks"][0]
    assert (peak["thread"], peak["iteration"]) == ("lidar", 137)
    two_threads = build("library/threads.c"), "short_lived", 2, 0
    assert "--separate-threads=yes" in \
        work.run(*command, "--separate-threads=no", *two_threads).stderr


def test_library_of_another_protocol_version_is_told_to_relink(build, work):
    result = work.run(RUN, "--tool", build("old_greeting.c", link=None))
    assert result.stdout == "done\n"
    (line,) = result.stderr.splitlines()
    assert "relink" in line
    assert not (work.folder / "capture").exists()

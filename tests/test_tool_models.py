# SPDX-License-Identifier: MIT
"""Modelled cycles, cost tables and caches."""
import pytest

import callgrind_oracle
from harness import RUN, SOURCE, region, walk

pytestmark = pytest.mark.valgrind

DIVISION = "Iop_Div64F0x2"


@pytest.fixture
def cputil(build, work):
    """Runs loops of divisions through cputil's requests, and returns the counts by name."""
    def run(*options, table=None, **settings):
        if table is not None:
            (work.folder / "table.cut").write_bytes(table.encode())
            options += ("--load-op-table=table.cut",)
        result = work.run(RUN, "--tool", *options, build("raw_requests.c", link=None), "cputil",
                          *([] if settings.pop("threads", False) else ["alone"]), **settings)
        counts = {name: int(value) for name, value in map(str.split, result.stdout.splitlines())}
        return counts, result.stderr
    return run


def a_turn(counts):
    return (counts["two_thousand"] - counts["thousand"]) / 1000 / counts["divisor"]


def test_each_thread_has_its_own_cputil_counter(cputil):
    counts, _ = cputil(threads=True)
    assert counts["divisor"] == 1 and 31 <= a_turn(counts) <= 50
    assert {counts[f"thread_{i}"] for i in range(40)} == {counts["many"]}
    assert {counts[f"unregistered_{i}"] for i in range(40)} == {0}


@pytest.mark.parametrize("model, latency", [
    ("ppc750", 31), ("Cortex-M7", 30), ("cortex-a53", 33), ("cortex-m4", 550)])
def test_division_costs_its_latency(cputil, model, latency):
    assert latency < a_turn(cputil(MODEL=model)[0]) < latency + 10


@pytest.mark.quick
def test_price_of_one_operation_counts_exactly(cputil):
    raised = cputil(table=f"131\t{DIVISION}\n")[0]
    assert raised["thousand"] - cputil()[0]["thousand"] == 100 * 1000


def test_partial_table_keeps_default_prices_in_cycles(cputil):
    counts = cputil(table=f"315 {DIVISION}\n10 divisor\n")[0]
    assert counts["divisor"] == 10 and a_turn(counts) == a_turn(cputil()[0]) + 0.5


def test_dumped_table_loads_back(cputil, work):
    original, _ = cputil("--dump-op-table=dumped.cut", MODEL="cortex-a53")
    text = (work.folder / "dumped.cut").read_text()
    assert f"33\t{DIVISION}\n" in text
    assert cputil(table=text) == (original, "")
    shuffled = "\r\n\r\n".join(reversed(text.upper().replace("\t", "   ").splitlines()))
    assert cputil(table="\ufeff" + shuffled) == (original, "")


def test_table_dumps_with_no_program(work):
    work.run(RUN, "--tool", "--dump-op-table=dumped.cut")
    assert f"31\t{DIVISION}\n" in (work.folder / "dumped.cut").read_text()


def test_unknown_names_get_one_warning(cputil):
    _, messages = cputil(table=f"1 Iop_Future8\n1 Iop_Future16\n40 {DIVISION}\n")
    assert len(messages.splitlines()) == 1 and "2 names" in messages


@pytest.mark.parametrize("line", ["many Iop_Add8", "-1 Iop_Add8", "1.5 Iop_Add8", "7", "0 divisor",
                                  "3 Add8", "99999999999999999999999 Iop_Add8"])
def test_bad_line_is_an_error_with_its_place(cputil, line):
    counts, messages = cputil(table=f"# a comment\r\n\r\n{line}\r\n", status=2)
    assert not counts and "table.cut:3:" in messages


def test_program_runs_on_without_a_wrong_model(build, work):
    result = work.run(build("memory_walk.c"), BACKEND="valgrind", MODEL="z80", QUIET=1)
    (line,) = result.stderr.splitlines()
    assert "ppc750, cortex-m4, cortex-m7, cortex-a53" in line and "is ignored" in line
    assert work.load()["metric"] == "instructions"


def test_model_is_primary_and_called_an_estimate(build, work):
    (work.folder / "thirds.cut").write_text("3 divisor\n4 Iop_Add64\n")
    plain = region(work.measure(build("memory_walk.c"), BACKEND="valgrind"), "walk")
    capture = work.measure(build("memory_walk.c"), BACKEND="valgrind", MODEL="thirds.cut")
    found = region(capture, "walk")
    assert capture["metric"] == "model_cycles" and found["min"] == found["max"] > plain["max"]
    assert found["metrics"]["instructions"]["sum"] == plain["sum"]
    assert sum(node["self"] for _, node in walk(found["tree"])) == found["sum"]
    text = work.report("capture").stdout
    assert "estimate" in text and "thirds.cut" in text


@pytest.mark.quick
def test_iteration_that_misses_is_the_worst(build, work):
    capture = work.measure(build("memory_walk.c"), BACKEND="valgrind", CACHE=1, PEAKS=12)
    found = region(capture, "walk")
    instructions = found["metrics"]["instructions"]
    assert instructions["min"] == instructions["max"]
    assert found["peaks"][0]["iteration"] == 7
    assert found["peaks"][0]["metrics"]["d1_misses"] >= 4096 - 8
    assert found["metrics"]["d1_misses"]["min"] == 0, "caches stay warm"


def test_cold_caches_miss_in_every_iteration(build, work):
    capture = work.measure(build("memory_walk.c"), BACKEND="valgrind", CACHE="Cold, d1_line=64")
    assert 64 <= region(capture, "walk")["metrics"]["d1_misses"]["min"] <= 64 + 8


def test_miss_penalty_adds_to_cycles(build, work):
    cheap, dear = (
        region(work.measure(build("memory_walk.c"), BACKEND="valgrind", CACHE=f"ll_miss={price}"),
               "walk") for price in (10, 110))
    assert dear["sum"] - cheap["sum"] == 100 * cheap["metrics"]["ll_misses"]["sum"] > 0


@pytest.mark.parametrize("geometry", [
    ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=262144,8,64"],
    ["--I1=8192,2,32", "--D1=12288,3,32", "--LL=131072,4,128"]])
def test_misses_agree_with_cachegrind(build, work, geometry):
    program = build(SOURCE / "bench/workloads/sqlite_inserts.c", "-DPEAKPROF_DISABLE", "-lsqlite3",
                    link=None)
    env = callgrind_oracle.with_both_tools(work)
    theirs = callgrind_oracle.cache_misses(work, geometry, program, 40000, env=env)
    # Cachegrind counts the loader too, whose share a run with no rows shows.
    start_up = callgrind_oracle.cache_misses(work, geometry, program, 0, env=env)
    ours = {}
    for rows in (40000, 0):
        work.run(callgrind_oracle.valgrind(), "--tool=peakprof", "--function=main", *geometry,
                 program, rows, env=env)
        ours[rows] = region(work.load(), "main")["metrics"]
    for name in theirs:
        assert ours[40000][name]["sum"] - ours[0][name]["sum"] == \
            pytest.approx(theirs[name] - start_up[name], rel=0.01), name


@pytest.mark.parametrize("line, price", [
    ("31\t100\t{}", None), ("31 100 {}", None), ("31,100,{}", None), ("31;100;{}", None),
    ('"31","100","{}"', None), ("31\t000\t{}", None), ("31\t100 {}", None),
    ("1 000 {}", 1000), ("31,100\t{}", 31100), ('"31,100",{}', 31100), ("1 200\t{}", 1200)])
def test_cost_table_with_two_columns_of_numbers_is_refused(work, line, price):
    (work.folder / "in.cut").write_text(line.format("Iop_DivF64") + "\n")
    result = work.run(RUN, "--tool", "--load-op-table=in.cut", "--dump-op-table=out.cut",
                      status=0 if price else 2)
    assert f"\n{price}\tIop_DivF64\n" in (work.folder / "out.cut").read_text() if price else \
        "in.cut:1:" in result.stderr

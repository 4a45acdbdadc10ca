# SPDX-License-Identifier: MIT
"""A spin-wait costs the same whether it had to wait or not, and other loops keep their count."""
import platform
import shutil

import pytest

import callgrind_oracle
from harness import RUN, functions, region, walk

pytestmark = pytest.mark.valgrind


def paths(tree):
    return {path for path, _ in walk(tree)}


def spins(build, level, compiler="c++"):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    return build("counts/spins.cpp", level, compiler=compiler)


def uneven(capture):
    assert len(capture["regions"]) == 16
    assert not any("polling" in each.get("not_exact", []) for each in capture["regions"])
    return [(each["name"], figures["min"], figures["max"]) for each in capture["regions"]
            for figures in each["metrics"].values() if figures["min"] != figures["max"]]


@pytest.mark.parametrize("compiler", ["c++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_waiting_costs_nothing_and_shows(build, work, compiler, level):
    capture = work.measure(spins(build, level, compiler), BACKEND="valgrind")
    assert uneven(capture) == []
    for each in capture["regions"]:
        assert any(path[-1:] == ("[spinning]",) for path in paths(each["tree"])), each["name"]
        for peak in each["peaks"]:
            assert sum(line["self"] for line in peak["lines"]) == peak["cost"]
            assert "[unattributed]" not in functions(peak["lines"])
    assert "[spinning]" in work.report("show", "--region", "reload", "capture").stdout


@pytest.mark.parametrize("settings", [{"MODEL": "cortex-m4"}, {"LINES": 0}])
def test_waiting_costs_nothing_in_any_mode(build, work, settings):
    assert uneven(work.measure(spins(build, "-O2"), BACKEND="valgrind", **settings)) == []


def test_handler_that_interrupts_a_wait_is_counted(build, work):
    capture = work.measure(spins(build, "-O2"), "signals", BACKEND="valgrind")
    figures = region(capture, "reload")["metrics"]["instructions"]
    assert 0 < figures["max"] - figures["min"] < 20


@pytest.mark.parametrize("level", ["-O0", pytest.param("-O2", marks=pytest.mark.quick)])
def test_loop_that_ends_by_itself_counts_as_in_callgrind(build, work, level):
    program = build("counts/no_spins.c", level, link=None)
    ours = region(work.measure(RUN, "-o", "capture", "--function", "loops", "--", program), "loops")
    oracle = callgrind_oracle.cost_of_each_call(work, "loops", program)
    assert [ours["metrics"]["instructions"]["max"]] == oracle
    assert not any("[spinning]" in path for path in paths(ours["tree"]))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="its program pauses as x86-64 does")
@pytest.mark.parametrize("compiler", ["cc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_wait_that_counts_or_backs_off_repeats_or_is_not_exact(build, work, compiler, level):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    capture = work.measure(build("counts/polls.c", level, compiler=compiler), BACKEND="valgrind")
    assert len(capture["regions"]) == 15
    for each in capture["regions"]:
        name, doubts = each["name"], each.get("not_exact")
        if name.startswith("ends"):
            assert not doubts and each["min"] == each["max"], name
        elif doubts:
            assert ("threads" if name in ("wait_yields", "wait_sleeps") else "polling") in doubts
        else:
            assert each["min"] == each["max"] < 100, name  # taken for a spin-wait
    assert "scheduler" in work.report("check", "--budget", "wait_counts=99999999999", "--region",
                                      "wait_counts", "capture", status=1).stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="its program reads x86-64's clock")
@pytest.mark.parametrize("compiler", ["c++", "clang++"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_wait_for_a_clock_in_a_call_or_with_a_limit_is_not_exact(build, work, compiler, level):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    program = build("counts/busy_waits.cpp", level, compiler=compiler)
    doubts = {each["name"]: set(each.get("not_exact", []))
              for each in work.measure(program, BACKEND="valgrind")["regions"]}
    assert len(doubts) == 17
    assert doubts.pop("wait_sleeps_and_gives_up") & {"polling", "threads"}
    assert doubts == {name: {"polling"} if name.startswith("wait") else set() for name in doubts}

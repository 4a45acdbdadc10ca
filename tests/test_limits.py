# SPDX-License-Identifier: MIT
"""Each limit in doc/limits.md holds up to its value; past it, the loss is counted and shown."""
import signal

import pytest

from hosting import by_iteration, everywhere, natively, passes


def shown(host, limit, count):
    warning = host.warning(limit)
    assert count is None or f"{count:,}" in warning.replace(limit, "")
    assert limit in " ".join(host.work.report("capture").stdout.split())


def test_regions_past_the_limit_are_counted(host):
    host.script(*[passes(0, name=n) for n in range(4096)], "begin extra", PEAKS=1, LIVE_DIR="none")
    assert len(host.counts()) == 4096
    shown(host, "limit of 4,096 regions", 1)


@everywhere
def test_names_are_told_apart_up_to_their_limit(host):
    names = ["n" * (size - 1) + last for size in (4096, 16384) for last in "ab"]
    host.script(*[passes(0, name=name) for name in names + ["n" * 16385]])
    assert host.counts() == dict.fromkeys(names, 1)
    shown(host, "limit of 16,384 bytes", 2)


@everywhere
def test_iterations_past_the_depth_limit_are_counted(host):
    host.script("begin step;" * 256, "end step;" * 256)
    assert host.counts() == {"step": 256}
    costs = host.script("begin step; int n 1;" * 300, "spend 5", "end step;" * 300)
    assert host.messages == [] and costs[0] and costs[-1] and host.counts() == {"step": 236}
    shown(host, "depth limit of 256", 64)


@everywhere
def test_begins_with_no_end_harm_no_other_region(host):
    host.script("begin outer; leak leaky 100000", passes(5), "end outer", passes(5))
    assert host.counts() == {"outer": 1, "step": 2} and len(host.messages) == 1
    shown(host, "depth limit of 256", None)


@pytest.mark.quick
@everywhere
def test_long_tag_is_cut_and_counted(host):
    host.script(f"string {'k' * 255} {'v' * 255}; string cut {'v' * 256}", passes(0))
    assert host.region()["peaks"][0]["tags"] == {"k" * 255: "v" * 255, "cut": "v" * 255}
    shown(host, "limit of 255 bytes", 1)


def test_tags_that_find_no_room_are_counted(host):
    host.script(*[f"int key{n:03} {n}" for n in range(123)], passes(0), LOG=1)
    assert len(host.region()["peaks"][0]["tags"]) == 2048 // 17
    shown(host, "limit of 2,048 bytes", 123 - 2048 // 17)
    shown(host, "limit of 192 bytes", 123 - 192 // 17)


@natively
def test_deep_stack_is_cut_and_counted(host):
    host.script("descend step 200 0")
    assert 128 <= len(host.region()["peaks"][0]["stack"]) < 132
    shown(host, "limit of 128 frames", 1)


def test_callers_and_stacks_past_their_limits_lose_no_iteration(host):
    host.script(*[f"descend step 17 {path}" for path in range(66000)], CALLERS=1)
    callers = host.region()["callers"]
    assert len(callers) == 1025 and sum(each["count"] for each in callers) == 66000
    shown(host, "limit of 65,536", None)
    shown(host, "limit of 1,024 callers", None)


def test_kept_iterations_and_budgets_past_their_limits_are_told(host):
    host.script(passes(*[0] * 1030), KEEP=",".join(f"step:{n}" for n in range(1030)),
                BUDGET="step=1s," * 4097)
    assert sorted(by_iteration(host.region()["kept"], "cost")) == list(range(1024))
    shown(host, "limit of 1,024.", None)
    shown(host, "limit of 4,096 budgets", None)


def test_warnings_past_their_limit_are_told(host):
    host.script(passes(0), BUDGET=",".join(f"wrong{n}=-1s" for n in range(300)))
    assert any("limit of 256 different" in each for each in host.work.load()["warnings"])


@pytest.mark.quick
@pytest.mark.unsanitized
@pytest.mark.parametrize("settings", [{}, {"LOG": 100, "CALLERS": 1, "KEEP": "outer:500"}])
def test_warm_calls_make_no_system_call_and_allocate_nothing(host, settings):
    host.run(host.build("real_time.c"), "sealed", **settings)
    outer = host.region("outer")
    assert outer["count"] == 20000 and outer["peaks"][0]["iteration"] > 0
    # A cold region shows that the seal works.
    host.run(host.build("real_time.c"), "sealed", "cold", status=-signal.SIGSYS, **settings)


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_iterations(host):
    _, early, late = host.run(host.build("real_time.c"), "long_run").splitlines()
    assert early == late and host.counts() == {"step": 10**8}


@pytest.mark.unsanitized
def test_ten_regions_on_four_threads_take_under_4_mb(host):
    assert int(host.run(host.build("real_time.c"), "footprint")) * 1024 < 4e6
    assert list(host.counts().values()) == [4000] * 10

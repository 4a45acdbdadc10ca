# SPDX-License-Identifier: MIT
"""Under Valgrind, an iteration that is begun in a fiber counts only while that fiber runs."""
import pytest

from harness import region, walk

pytestmark = pytest.mark.valgrind


def totals(tree, function):
    nodes = [node for _, node in walk(tree) if node["function"] == function]
    return sum(node["calls"] for node in nodes), sum(node["total"] for node in nodes)


@pytest.mark.parametrize("way", [pytest.param("scheduler", marks=pytest.mark.quick), "direct",
                                 "threads"])
def test_overlapping_fibers_each_get_their_own_count(build, work, way):
    capture = work.measure(build("counts/fibers.c", "-Wl,-z,now"), way, BACKEND="valgrind")
    assert capture["warnings"] == []
    peaks = sorted(region(capture, "request")["peaks"], key=lambda peak: peak["cost"])
    assert [peak["tags"] for peak in peaks] == [{"first": 0}, {"later": 1}, {"later": 2}]
    for number, peak in enumerate(peaks):
        # Two instructions for each pass, and a return.
        by_hand = 4 * (2 * 1000 * (number + 1) + 1)
        assert totals(peak["tree"], "compute") == (4, by_hand)
        assert totals(peak["tree"], "generate")[1] > 4 * 100
        assert by_hand < peak["cost"] < by_hand + 1500
        assert sum(line["self"] for line in peak["lines"]) == peak["cost"]
    # The scheduler's own iteration holds them all.
    whole = totals(region(capture, "all")["tree"], "compute")[1]
    assert whole == 4 * (2 * 6000 + 3) + 6 * (2 * 77777 + 1)

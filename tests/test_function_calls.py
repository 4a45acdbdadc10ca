# SPDX-License-Identifier: MIT
"""--function counts the calls of its function, or says that it missed some."""
import pytest

from harness import RUN, region

pytestmark = pytest.mark.valgrind


def watch(work, program, *names):
    flags = [word for name in names for word in ("--function", name)]
    return work.measure(RUN, "-o", "capture", *flags, "--", program)


@pytest.mark.quick
def test_copies_count_and_outlined_bodies_do_not(build, work):
    capture = watch(work, build("counts/clones.c", link=None), "mix.constprop.0", "mix")
    assert region(capture, "mix")["count"] == 20
    assert "not_exact" not in region(capture, "mix")


def test_suffix_names_one_symbol(build, work):
    counts = {"mix.constprop.0": 10, "mix._omp_fn.0": 30, "split.part.0": 10}
    capture = watch(work, build("counts/clones.c", link=None), *counts)
    assert {each["name"]: each["count"] for each in capture["regions"]} == counts
    assert not any("not_exact" in each for each in capture["regions"])


@pytest.mark.parametrize("name, flags", [
    ("both_ways", []), ("both_ways", ["-flto"]), ("split", ["-g0"])])
def test_region_that_calls_escape_is_partial_in_every_view(build, work, name, flags):
    capture = watch(work, build("counts/clones.c", *flags, link=None), name, "mix")
    work.report("merge", "-o", "merged", "capture")
    for each in (capture, work.load("merged")):
        assert region(each, name)["not_exact"] == ["partial"]
        assert "not_exact" not in region(each, "mix")
    work.report("export", "--format=html", "-o", "page.html", "merged")
    assert "not exact: it is partial" in (work.folder / "page.html").read_text()
    assert "not exact: partial" in work.report("show", "--region", name, "merged").stdout
    gate = work.report("check", "--budget", f"{name}=9999instructions", "capture", status=None)
    assert gate.returncode and "partial" in gate.stdout

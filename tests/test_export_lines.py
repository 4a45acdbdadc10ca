# SPDX-License-Identifier: MIT
"""pprof and callgrind_annotate find the sources, and each line's cost in them."""
import collections
import gzip
import re

import pytest

import harness
import mixer
from mixer import CALLS, FORMATS, HOT, INLINES
from readers import by_path, folded_paths, pprof_samples, read_with
from views import export

pytestmark = pytest.mark.valgrind


def own_costs(peak):
    costs = collections.Counter()
    for line in peak["lines"]:
        if line["self"] and "/src/" in line.get("file", ""):
            costs[line["file"].rpartition("/")[2], line["line"]] += line["self"]
    return costs


def pprof_lines(work, *options):
    """The own and the cumulative cost of each line that `pprof -list` shows with its text."""
    text = read_with(work, "go", "tool", "pprof", "-list=^(main|mix|steal|describe)$",
                     export(work, "pprof", *options))
    own, cumulative = collections.Counter(), {}
    for name, body in re.findall(r"^ROUTINE .* in src/(\S+)\n((?: .*\n)*)", text, re.M):
        source = (mixer.SOURCES / name).read_text().splitlines()
        for flat, below, number, code in re.findall(r"^ +(\d+|\.) +(\d+) +(\d+):(.*)", body, re.M):
            assert code == source[int(number) - 1]
            own[name, int(number)] += int(flat.replace(".", "0"))
            cumulative[name, int(number)] = int(below)
    return +own, cumulative


@pytest.mark.quick
def test_pprof_lists_each_line_with_its_cost(work):
    mixer.measure(work)
    region = mixer.region(work)
    worst, second = region["peaks"][:2]
    own, cumulative = pprof_lines(work, "--peak=1")
    assert own == own_costs(worst) and cumulative["mixer.c", INLINES] > 0.99 * worst["cost"]
    own, cumulative = pprof_lines(work, "--peak=2")
    assert own == own_costs(second)
    assert cumulative["mixer.c", CALLS] > cumulative["mixer.c", FORMATS] > 0.8 * second["cost"]
    each_pass = own_costs(worst)["voices.h", HOT] // 30000
    assert pprof_lines(work)[0]["voices.h", HOT] == each_pass * (30000 + 39 * 100)
    samples = pprof_samples(work)
    assert sum(by_path(samples).values()) == region["sum"]
    assert sum(cost for _, labels, cost in samples if "iteration:[20]" in labels) == worst["cost"]
    assert by_path(pprof_samples(work, "--peak=2")) == folded_paths(work, "--peak=2")
    assert folded_paths(work, "--peak=1")["block", "main", "mix", "steal"] > 0.99 * worst["cost"]


def test_callgrind_annotate_shows_each_line_with_its_cost(work):
    mixer.measure(work)
    peak = mixer.region(work)["peaks"][1]
    text = read_with(work, "callgrind_annotate", "--threshold=100", "--context=100",
                     "--show-percs=no", export(work, "callgrind", "--peak=2"))
    own = {}
    for name, body in re.findall(r"source: src/(\S+)\n-+\n.*\n\n((?:.+\n)*)", text):
        rows = [row.split()[0].replace(",", "") for row in body.splitlines() if "=> " not in row]
        own |= {(name, at): int(cost) for at, cost in enumerate(rows, 1) if cost not in ".0"}
    assert own == own_costs(peak)
    assert re.search(r"/\* inlines \*/\n *[\d,]+ +=> src/voices.h:steal", text)
    assert re.search(r"/\* formats \*/\n *[\d,]+ +=> .*snprintf.* \(20x\)", text)


def test_function_on_many_paths_keeps_the_cost_of_each_line_and_path(build, work):
    region, = work.measure(build("views/large.c"), 3000, 10, BACKEND="valgrind")["regions"]
    peak = region["peaks"][0]
    text = read_with(work, "go", "tool", "pprof", "-lines", "-top", "-nodefraction=0",
                     export(work, "pprof", "--peak=1"))
    found, expected = collections.Counter(), collections.Counter()
    for cost, number in re.findall(r"^ *(\d+) .*large\.c:(\d+)", text, re.M):
        found[int(number)] += int(cost)
    for line in peak["lines"]:
        if line.get("file", "").endswith("large.c"):
            expected[line["line"]] += line["self"]
    assert +found == +expected and len(found) > 3


@pytest.mark.parametrize("kind", ["pprof", "callgrind"])
def test_sources_are_named_with_no_home_folder(work, kind):
    mixer.measure(work)
    for folder in ("deep/er", "other"):
        (work.folder / folder).mkdir(parents=True)

    def exported(folder, home):
        result = work.run("env", "-C", folder, harness.REPORT, "export", f"--format={kind}", "-o",
                          work.folder / "out", work.folder / "capture", env={"HOME": str(home)})
        data = (work.folder / "out").read_bytes()
        data = gzip.decompress(data) if kind == "pprof" else data
        assert work.folder.name.encode() not in data
        return re.search(rb"[\w./]*voices\.h", data)[0].decode(), result.stderr
    assert exported("deep/er", work.folder) == ("../../src/voices.h", "")
    name, remark = exported("/", work.folder)
    assert name == "src/voices.h" and f"{work.folder} " in remark and "-source_path" in remark
    assert exported("other", work.folder / "src")[0] == "voices.h"

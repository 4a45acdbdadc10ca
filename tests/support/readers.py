# SPDX-License-Identifier: MIT
"""Exports of the test's capture, as other projects' readers see them."""
import collections
import json
import re

from machine import require
from views import export


def read_with(work, *command):
    require(command[0])
    result = work.run(*command)
    assert result.stderr == "", result.stderr
    return result.stdout


def pprof_samples(work, *options):
    """(path, labels, cost) of each sample, as `go tool pprof` reads them."""
    text = read_with(work, "go", "tool", "pprof", "-raw", export(work, "pprof", *options))
    locations = text.partition("\nLocations\n")[2].partition("Mappings\n")[0]
    names = {number: re.findall(r"^ *(.*) \S*:\d+ s=0(?:\(\))?$", frames, re.M) for number, frames
             in re.findall(r"^ +(\d+): 0x0 M=1 (.*\n(?: {13}.*\n)*)", locations, re.M)}
    samples = re.findall(r"^ *(\d+): ([\d ]+)\n {16}(.*)$", text, re.M)
    return [(tuple(name for each in frames.split() for name in names[each])[::-1], labels,
             int(cost)) for cost, frames, labels in samples]


def annotated(work, *options, inclusive="no"):
    """The cost of each function, and the total, as `callgrind_annotate` reads them."""
    text = read_with(work, "callgrind_annotate", "--threshold=100", "--auto=no",
                     f"--inclusive={inclusive}", export(work, "callgrind", *options))
    rows = re.findall(r"^ *([\d,]+) (?:\(.{6}\))? +(?:[^ :]*:)?(.*)$", text, re.M)
    costs = collections.Counter()
    for cost, name in rows:
        costs[name] += int(cost.replace(",", ""))
    return costs, costs.pop("PROGRAM TOTALS")


def folded_paths(work, *options):
    lines = export(work, "folded", *options).read_text().splitlines()
    return {tuple(path.replace("\u2060", "").split(";")): int(cost) for path, cost in
            (line.rsplit(" ", 1) for line in lines)}


def slices(work, *options):
    events = json.loads(export(work, "trace", *options).read_text())["traceEvents"]
    return [event for event in events if event["ph"] == "X"]


def by_path(samples):
    costs = collections.Counter()
    for path, _, cost in samples:
        costs[path] += cost
    return costs

# SPDX-License-Identifier: MIT
"""Runs Valgrind's own tools, whose figures ours are checked against."""
import collections
import re

import harness


def valgrind():
    """The launcher that the tool was built for, so that both runs see the same environment."""
    config = (harness.BUILD / "config.h").read_text()
    return re.search(r'PP_VALGRIND_LAUNCHER "(.*)"', config)[1]


def cost_of_each_call(work, function, *command, **options):
    work.run(valgrind(), "-q", "--tool=callgrind", "--callgrind-out-file=calls",
             f"--toggle-collect={function}", f"--dump-after={function}", *command,
             BACKEND="off", **options)
    dumps = sorted(work.folder.glob("calls.*"), key=lambda path: int(path.suffix[1:]))
    return [int(re.search(r"^totals: (\d+)", dump.read_text(), re.M)[1]) for dump in dumps]


def self_costs(work, function, *command, **options):
    """By function name, within calls of `function`."""
    work.run(valgrind(), "-q", "--tool=callgrind", "--callgrind-out-file=flat",
             f"--toggle-collect={function}", "--compress-strings=no", "--compress-pos=no",
             "--separate-recs=1", *command, BACKEND="off", **options)
    costs = collections.Counter()
    name, is_call = None, False
    for line in (work.folder / "flat").read_text().splitlines():
        if line.startswith("fn="):
            name = line[3:]
        elif line[:1].isdigit() and not is_call:
            costs[name] += int(line.split()[1])
        is_call = line.startswith("calls=")
    return costs


def cache_misses(work, geometry, *command):
    work.run(valgrind(), "-q", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes",
             "--cachegrind-out-file=misses", *geometry, *command, BACKEND="off")
    text = (work.folder / "misses").read_text()
    names, values = (re.search(rf"^{key}: (.*)", text, re.M)[1].split()
                     for key in ("events", "summary"))
    total = dict(zip(names, map(int, values)))
    return {
        "i1_misses": total["I1mr"],
        "d1_misses": total["D1mr"] + total["D1mw"],
        "ll_misses": total["ILmr"] + total["DLmr"] + total["DLmw"],
    }

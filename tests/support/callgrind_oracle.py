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


def lines_of_call(work, function, number, *command):
    """The cost of each (file's name, line) in one call of `function`, counted from 0."""
    work.run(valgrind(), "-q", "--tool=callgrind", "--callgrind-out-file=lines", "--dump-line=yes",
             "--compress-strings=no", "--compress-pos=no", f"--toggle-collect={function}",
             f"--dump-after={function}", *command, BACKEND="off")
    costs, file, is_call = collections.Counter(), None, False
    for line in (work.folder / f"lines.{number + 1}").read_text().splitlines():
        if line[:3] in ("fl=", "fi=", "fe="):
            file = line[3:].rsplit("/", 1)[-1]
        elif line[:1].isdigit() and not is_call:
            costs[file, int(line.split()[0])] += int(line.split()[1])
        is_call = line.startswith("calls=")
    return costs


def self_costs(work, function, library, *command, **options):
    """Within calls of `function`: the cost of each function that `library` exports, and the total.

    Callgrind's costs are taken by address and named by nm, because callgrind itself charges a tail
    call to a stripped function to the one that jumped."""
    work.run(valgrind(), "-q", "--tool=callgrind", "--callgrind-out-file=flat",
             f"--toggle-collect={function}", "--compress-strings=no", "--compress-pos=no",
             "--dump-instr=yes", "--dump-line=no", *command, BACKEND="off", **options)
    text = (work.folder / "flat").read_text()
    path = re.search(rf"^ob=(.*{library}.*)", text, re.M)[1]
    by_address = collections.Counter()
    is_inside = is_call = False
    for line in text.splitlines():
        if line.startswith("ob="):
            is_inside = line[3:] == path
        elif line.startswith("0x") and is_inside and not is_call:
            by_address[int(line.split()[0], 16)] += int(line.split()[1])
        is_call = line.startswith("calls=")
    costs = collections.Counter()
    for start, size, name in re.findall(r"(\w+) (\w+) T (\w+)", work.run("nm", "-DS", path).stdout):
        costs[name] = sum(by_address[int(start, 16) + at] for at in range(int(size, 16)))
    return dict(+costs), int(re.search(r"^totals: (\d+)", text, re.M)[1])


def with_both_tools(work):
    """An environment for either tool: its size moves the stack, and so misses by up to 15%."""
    ours = harness.BUILD / "vgtool"
    folder = work.folder / "tools"
    folder.mkdir()
    theirs = (ours / "default.supp").resolve().parent
    for path in [*theirs.iterdir(), *ours.glob("peakprof-*-linux")]:
        (folder / path.name).symlink_to(path)
    return {"VALGRIND_LIB": str(folder)}


def cache_misses(work, geometry, *command, env):
    work.run(valgrind(), "-q", "--tool=cachegrind", "--cache-sim=yes", "--branch-sim=yes",
             "--cachegrind-out-file=misses", *geometry, *command, env=env)
    text = (work.folder / "misses").read_text()
    names, values = (re.search(rf"^{key}: (.*)", text, re.M)[1].split()
                     for key in ("events", "summary"))
    total = dict(zip(names, map(int, values)))
    return {
        "i1_misses": total["I1mr"],
        "d1_misses": total["D1mr"] + total["D1mw"],
        "ll_misses": total["ILmr"] + total["DLmr"] + total["DLmw"],
    }

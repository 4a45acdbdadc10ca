# SPDX-License-Identifier: MIT
"""Runs the programs in programs/library on each backend that the library has."""
import json

import pytest

import harness
import machine

SDE_FLAGS = [] if machine.lacks_sde() else ["-DWITH_SDE", "-lsde"]
COST = "sde:::test::cost"
# A real event that needs no hardware counter.
TASK_CLOCK = "perf::TASK-CLOCK"
# In the child of a fork, LeakSanitizer misses the other threads, and PAPI drops its old state.
FORKING = {"LSAN_OPTIONS": "detect_leaks=0"}
needs_sde = pytest.mark.skipif(bool(machine.lacks_sde()), reason=machine.lacks_sde())
PAPI = pytest.param("papi", marks=needs_sde)
VALGRIND = pytest.param("valgrind", marks=pytest.mark.valgrind)


def on(*backends):
    return pytest.mark.parametrize("host", backends, indirect=True)


everywhere = on("clock", PAPI, VALGRIND)
natively = on("clock", PAPI)
both = on("clock", VALGRIND)
# PAPI's software-defined events make every cost exactly what the script spends.
exactly = on(PAPI)


class Host:
    def __init__(self, backend, build, work):
        self.backend, self.compile, self.work = backend, build, work
        self.metric = {"clock": "ns", "papi": COST, "valgrind": "instructions"}[backend]
        self.settings = {"BACKEND": backend, "QUIET": 1, "timeout": 120,
                         "EVENTS": COST if backend == "papi" else None}

    def build(self, source, *flags, **options):
        return self.compile(f"library/{source}", *SDE_FLAGS, *flags, **options)

    def library(self, source, *flags, link=None):
        return self.compile(f"library/{source}", "-shared", "-fPIC", *flags, link=link)

    def run(self, *command, **settings):
        result = self.work.run(*command, **{**self.settings, **settings})
        self.messages = result.stderr.splitlines()
        return result.stdout

    def script(self, *steps, prefix=(), **settings):
        """A step is a list of words, or commands as in "begin a; end a". Returns their results."""
        lines = []
        for step in steps:
            lines += [each.split() for each in step.split(";")] if isinstance(step, str) else [step]
        text = "\n".join("\t".join(map(str, words)) for words in lines if words)
        output = self.run(*prefix, self.build("script.c"), stdin=text, **settings)
        return [json.loads(line) for line in output.splitlines()]

    def region(self, name="step", path="capture"):
        return harness.region(self.work.load(path), name)

    def counts(self, path="capture"):
        return {each["name"]: each["count"] for each in self.work.load(path)["regions"]
                if each["count"]}

    def warning(self, text):
        """The capture's one warning that holds `text`."""
        warnings = self.work.load()["warnings"]
        found = [each for each in warnings if text in each]
        assert len(found) == 1, warnings
        return found[0]

    def files(self, pattern="capture*"):
        return sorted(path.name for path in self.work.folder.glob(pattern))

    def litter(self):
        return list(self.work.live.iterdir()) + self.files(".*.tmp")


def passes(*amounts, name="step"):
    return ";".join(f"begin {name}; spend {amount}; end {name}" for amount in amounts)


def by_iteration(peaks, field):
    return {peak["iteration"]: peak[field] for peak in peaks}

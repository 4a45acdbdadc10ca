# SPDX-License-Identifier: MIT
"""Captures of planned iterations, made by programs/gate/plan.c."""
import typing

import harness

# Markup of every format, a terminal escape, a direction override and a wide character.
AWKWARD = "<b>&amp;\"' ``` a\\|b *x* [l](u) ]]> @me \x1b[31m\u202e界"
AWKWARD_SHOWN = AWKWARD.replace("\x1b", "\\x1b").replace("\u202e", "\\xe2\\x80\\xae")


class Step(typing.NamedTuple):
    """One iteration. Each turn of `decode` or `filter` is two instructions."""
    thread: str = "main"
    region: str = "step"
    tag: str = "usual"
    decode: int = 5000
    filter: int = 5000
    sleep_ms: int = 0


def steps(count=30, unusual=None, **usual):
    """`unusual` maps an iteration to the fields in which it differs."""
    return [Step(**{**usual, **(unusual or {}).get(i, {})}) for i in range(count)]


def as_input(plan):
    return "".join("\t".join(map(str, step)) + "\n" for step in plan)


class Recorder:
    def __init__(self, build, work):
        self.program, self.work = build("gate/plan.c"), work

    def __call__(self, path, plan, backend="valgrind", **settings):
        self.work.run(self.program, stdin=as_input(plan), BACKEND=backend, OUTPUT=path, **settings)
        return path

    def cost(self, path, name="step"):
        return harness.region(self.work.load(path), name)["max"]


def words(text):
    """Undoes the wrapping of lines."""
    return " ".join(text.split())


def fits(text):
    return all(len(line) <= 100 for line in text.splitlines()) and "\x1b" not in text

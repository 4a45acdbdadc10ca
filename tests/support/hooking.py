# SPDX-License-Identifier: MIT
"""Running a program with --function."""
import pytest

from harness import BUILD, RUN

needs_hooks = pytest.mark.skipif(
    not (BUILD / "lib/hooks/libpeakprof-hooks.so").exists(),
    reason="built without hooks, which need x86-64 and Zydis")
NATIVELY = pytest.param("clock", marks=[needs_hooks, pytest.mark.unsanitized])
BOTH_WAYS = [NATIVELY, pytest.param("valgrind", marks=pytest.mark.valgrind)]


def command(backend, functions, *program, tags=()):
    return [RUN, "--backend", backend, *[f"--function={name}" for name in functions],
            *[f"--tag={tag}" for tag in tags], "--", *program]


def counts(capture):
    return {each["name"]: each["count"] for each in capture["regions"]}

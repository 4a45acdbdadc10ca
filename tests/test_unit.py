# SPDX-License-Identifier: MIT
"""Runs the programs of tests/unit/meson.build, so that one command gives one verdict."""
import json
import os

import pytest

from harness import BUILD, locked

SKIPPED = 77
LISTED = json.loads((BUILD / "meson-info" / "intro-tests.json").read_text())
PROGRAMS = {test["name"]: test for test in LISTED if test["name"] != "pytest"}
assert PROGRAMS, "the build has no unit tests"


@pytest.mark.quick
@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(work, shared_folder, name):
    test = PROGRAMS[name]
    if test["cmd"][0].startswith(str(BUILD)):
        with locked(shared_folder / "ninja.lock"):
            work.run("ninja", "-C", BUILD, os.path.relpath(test["cmd"][0], BUILD))
    result = work.run("env", "-C", test["workdir"] or work.folder, *test["cmd"], status=None,
                      env={"MALLOC_PERTURB_": "165", **test["env"]}, OUTPUT=None, LIVE_DIR=None)
    if result.returncode == SKIPPED:
        pytest.skip(result.stdout.strip())
    assert result.returncode == 0, result.stdout + result.stderr

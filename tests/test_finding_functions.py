# SPDX-License-Identifier: MIT
"""Finding the function that has the deadline, and naming it."""
import shutil

import pytest

from harness import RUN
from hooking import BOTH_WAYS, command, counts

TALK_BOX = ["lv2bench", "-b", 64, "-n", 48000, "http://drobilla.net/plugins/mda/TalkBox"]


@pytest.mark.valgrind
def test_main_loop_comes_first_and_its_chain_is_one_row(build, work):
    messages = work.run(RUN, "--", build("hooks/phases.c", link=None)).stderr
    work.report("merge", "-o", "merged", "capture")
    for capture in (work.load(), work.load("merged")):
        found = {each["function"]: each for each in capture["candidates"]}
        assert capture["candidates"][0]["function"] == "callback"
        assert (found["load"]["phase"], found["unload"]["phase"]) == ("start-up", "clean-up")
        assert found["__solver_MOD_relax"]["within"] == "callback"
    assert "callback > __solver_MOD_relax" in messages and "render" not in messages
    assert "--function callback " in messages


@pytest.mark.parametrize("backend", BOTH_WAYS)
@pytest.mark.parametrize("names", [["render", "relax"], ["dsp::render", "Solver::RELAX"],
                                   ["synth::dsp::render", "__solver_MOD_relax"]])
def test_rust_and_fortran_names_need_no_crate_or_module(build, work, backend, names):
    capture = work.measure(*command(backend, names, build("hooks/phases.c", link=None)))
    assert counts(capture) == dict.fromkeys(names, 100)


@pytest.fixture
def talk_box(work):
    if not shutil.which("lv2ls") or TALK_BOX[-1] not in work.run("lv2ls").stdout:
        pytest.skip("needs lilv-utils and mda-lv2")
    return TALK_BOX


@pytest.mark.valgrind
def test_stripped_callback_of_a_plug_in_comes_first(work, talk_box):
    first = work.measure(RUN, "--", *talk_box)["candidates"][0]
    assert first["function"].startswith("TalkBox.so+0x") and first["count"] == 48000 / 64


@pytest.mark.parametrize("backend", BOTH_WAYS)
def test_glob_names_the_functions_of_one_library(work, talk_box, backend):
    messages = work.run(*command(backend, ["TalkBox.so*"], *talk_box)).stderr
    found = counts(work.load())
    assert 48000 / 64 in found.values() and "matched no" not in messages
    assert [name for name in found if not name.startswith("TalkBox.so+0x")] == ["lv2_descriptor"]

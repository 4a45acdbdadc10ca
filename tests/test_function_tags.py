# SPDX-License-Identifier: MIT
"""The tags of --function, natively and under Valgrind."""
import pytest

from harness import RUN, region
from hooking import BOTH_WAYS, command
from machine import require

BUILDS = [("c++", "-O2"), ("c++", "-O0"), ("clang++", "-O2"), ("clang++", "-O0")]


@pytest.fixture(params=BOTH_WAYS)
def tags_of(request, work):
    def run(program, names, *tags):
        capture = work.measure(*command(request.param, names, program, tags=tags))
        return [region(capture, name)["peaks"][0]["tags"] for name in names]
    return run


@pytest.fixture(params=BUILDS, ids=" ".join)
def program(request, build):
    require(request.param[0])
    return build("hooks/tags.cpp", "-std=c++17", request.param[1], link=None,
                 compiler=request.param[0])


def test_default_tags_are_as_declared(tags_of, program):
    assert tags_of(program, ["fill", "scale", "kinds"]) == [
        {"arg0": 5000}, {"arg0": 2.5, "return": 5},
        {"arg0": -4, "arg1": 1.5, "arg2": "PUT", "arg3": str(2 ** 64 - 1), "return": "high"}]


def test_expressions_are_read_at_the_entry(tags_of, program):
    wanted = {
        "serve": {
            "request->path": "/index", "request->cmd->name": "keys", "request->how": "BACK",
            "request->weight": 0.25, "request->code": "ABCD", "request->flag": 5, "request->id": 99,
            "request->delta": -9, "request->number": 12, "request->sizes[2]": 33, "*sql": ord("S"),
            "request->host": "a name too long to lie inside the string", "sql": "SELECT 1",
            "request->owned->arity": 3, "n": -70000000, "generation": 41,
            "config::fallback.name": "none", "request->verb": "GET"},
        "by_value": {"at.y": -2, "at.z": 3.5, "bulk.words[3]": 44, "text": "short", "last": -8},
        "synth::render": {"voices": 300, "this->voices": 300, "asked.cmd->arity": 2},
    }
    found = tags_of(program, list(wanted), *[tag for tags in wanted.values() for tag in tags])
    for ours, expected in zip(found, wanted.values()):
        assert {key: ours.get(key) for key in expected} == expected


def test_arguments_by_number_need_no_debug_information(tags_of, build):
    serve, scale = tags_of(build("hooks/tags.cpp", "-g0", link=None), ["serve", "scale"],
                           "sql=arg1:str", " n = arg2 : I32 ", "path=arg0->8:str", "gain=arg0:f64")
    assert (serve["sql"], serve["n"], serve["path"]) == ("SELECT 1", -70000000, "/index")
    assert (serve["return"], scale["gain"]) == ("-3 or 4294967293", 2.5)


def test_bad_pointer_gives_no_tag(tags_of, build):
    (found,) = tags_of(build("hooks/tags.cpp", link=None), ["careless"], "null->id",
                       "wild->cmd->name", "unended", "at_edge")
    assert {key: found[key] for key in found if not key.startswith("arg")} == {"at_edge": "xx"}


@pytest.mark.parametrize("backend", BOTH_WAYS)
def test_global_of_a_library_is_the_copy_in_use(build, work, backend):
    plugin = build("hooks/plugin.c", "-shared", "-fPIC", link=None)
    host = build("hooks/plugin.c", "-DHOST", link=None)
    capture = work.measure(*command(backend, ["plugin_step"], host, plugin, tags=["plugin_calls"]),
                           PEAKS=9)
    assert all(peak["tags"]["plugin_calls"] == peak["iteration"] % 3
               for peak in region(capture, "plugin_step")["peaks"])


@pytest.mark.parametrize("tag, flags, words", [
    ("reqest->path", [], "request, sql, n"),
    ("request->pth", [], "path, how, cmd"),
    ("generaton", [], "generation"),
    ("*request", [], "name one of its members"),
    ("n->x", [], "has no members"),
    ("n:f32", [], "no f32"),
    ("arg5:i32", [], "request, sql, n"),
    ("n:int", [], "i32, i64"),
    ("n+1", [], "not understood"),
    ("sql", ["-g0"], "arg1:str"),
    ("arg1", ["-g0"], ":i32"),
])
def test_expression_that_cannot_be_resolved_is_refused_before_the_run(build, work, tag, flags,
                                                                      words):
    program = build("hooks/tags.cpp", *flags, link=None)
    result = work.run(RUN, "--function", "serve", "--tag", tag, "env", program, status=2)
    assert words in result.stderr and not list(work.folder.glob("capture*"))

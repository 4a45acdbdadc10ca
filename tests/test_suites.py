# SPDX-License-Identifier: MIT
"""A suite is gated test by test, against a capture or a text baseline."""
import json
import os
import re
import shutil
import subprocess
import xml.etree.ElementTree as xml

import pytest

import harness
from hosting import everywhere, exactly, passes

GOLDEN = harness.SOURCE / "tests" / "golden"


def check(work, baseline="base", capture="now", *options, status):
    return json.loads(work.report("check", "--format=json", "--baseline", baseline, "--max-growth",
                                  "2%", *options, capture, status=status).stdout)


def failures(result):
    return [(each["check"], each.get("case"), each.get("region")) for each in result["checks"]
            if each["result"] == "failed"]


def suite(host, output, **tests):
    """Each test is a process with the costs of its iterations, or a script."""
    parts = [f"part{index}" for index in range(len(tests))]
    for part, (name, costs) in zip(parts, tests.items()):
        host.script(costs if isinstance(costs, str) else passes(*costs), CASE=name, OUTPUT=part)
    host.work.report("merge", "-o", output, *parts)


@pytest.fixture(params=["capture", "text"])
def store(request, host):
    def store(**tests):
        suite(host, "base" if request.param == "capture" else "whole", **tests)
        if request.param == "text":
            host.work.report("baseline", "-o", "base", "whole")
    return store


@exactly
def test_one_tests_growth_is_not_hidden_by_anothers_spike(host, store):
    store(flood=[9000, 10], parse=[100, 400])
    suite(host, "now", flood=[9000, 10], parse=[100, 700])
    result = check(host.work, status=1)
    assert failures(result) == [("growth", "parse", "step")]
    assert {each["case"] for each in result["checks"]} == {"flood", "parse"}
    assert check(host.work, "base", "now", "--case", "flood", status=0)["passed"]
    views = {name: host.work.report("check", "--baseline", "base", "--format", name, "now",
                                    status=1).stdout for name in ("text", "markdown", "junit")}
    assert "step in parse: worst case grew 75.0%" in views["text"]
    assert "| **FAILED** | `parse` | `step` |" in views["markdown"]
    assert [each.get("classname") for each in xml.fromstring(views["junit"]).iter("testcase")
            if each.find("failure") is not None] == ["peakprof.parse"]


@exactly
def test_what_the_baseline_ran_must_run(host, store):
    both = passes(5) + ";" + passes(5, name="draw")
    store(flood=both, parse=both)
    suite(host, "now", parse=both)
    assert failures(check(host.work, status=1)) == [("present", "flood", None)]
    suite(host, "now", flood=both, parse=[5], added=[1000])
    result = check(host.work, status=1)
    assert failures(result) == [("present", "parse", "draw")]
    assert [each["case"] for each in result["checks"] if each["result"] == "skipped"] == ["added"]


@exactly
def test_captures_of_one_case_are_paired_whatever_its_name(host, store):
    store(old=[100])
    suite(host, "now", new=[103])
    assert failures(check(host.work, status=1)) == [("growth", "new", "step")]


@exactly
@pytest.mark.parametrize("on, costs", [("mean", [100] * 99 + [900] * 101),
                                       ("p99", [1] * 195 + [900] * 5)])
def test_each_statistic_is_in_the_baseline(host, store, on, costs):
    store(a=[100] * 199 + [900])
    suite(host, "now", a=costs)
    assert check(host.work, status=0)["passed"]
    (finding,) = check(host.work, "base", "now", "--on", on, status=1)["checks"]
    assert finding["baseline"] == {"mean": 104, "p99": 100}[on]


@exactly
def test_report_adds_cases_up_and_names_the_worst(host):
    suite(host, "capture", flood=[9000, 10], parse=[100, 400, 1])
    region = host.region()
    assert region["count"] == 5 and region["peaks"][0]["case"] == "flood"
    assert [(each["name"], each["count"], each["max"]) for each in region["cases"]] == [
        ("flood", 2, 9000), ("parse", 3, 400)]
    assert 'of case "flood"' in " ".join(host.work.report("capture").stdout.split())
    assert harness.region(host.work.load("capture", "--case", "parse"), "step")["max"] == 400
    assert '"flood", "parse"' in host.work.report("--case", "pars", "capture", status=2).stderr


def case_of(host, *arguments, **settings):
    host.run(host.build("script.c"), *arguments, stdin="begin\tstep\nend\tstep", **settings)
    return host.region()["peaks"][0]["case"]


@everywhere
def test_case_is_the_program_and_a_digest_of_its_arguments(host):
    assert case_of(host) == "script" and case_of(host, "x", CASE="named") == "named"
    cases = [case_of(host, *words) for words in (["ab"], ["a", "b"], ["--key=hunter2-secret"])]
    assert len(set(cases)) == 3 and all(re.fullmatch(r"script#[0-9a-f]{8}", it) for it in cases)
    assert b"hunter2" not in (host.work.folder / "capture").read_bytes()
    assert case_of(host, "--key=hunter2-secret", BACKEND="clock") == cases[2]


def test_case_is_the_same_in_another_checkout_and_temporary_folder(host):
    def case_in(name, file):
        checkout, scratch = host.work.folder / name, host.work.folder / f"scratch-{name}"
        (checkout / "data").mkdir(parents=True, exist_ok=True)
        (checkout / "meson.build").touch()
        (scratch / f"tmp.{name * 8}").mkdir(parents=True, exist_ok=True)
        return case_of(host, checkout / "data" / file, f"--out={scratch}/tmp.{name * 8}/log.txt",
                       env={"TMPDIR": str(scratch)})

    assert case_in("a", "one.wav") == case_in("b", "one.wav") != case_in("b", "two.wav")


def checkout(host, name):
    top = host.work.folder / name
    for folder in (top, top / "small", top / "large"):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "CMakeLists.txt").touch()
    return top


@pytest.mark.parametrize("form", [
    "{top}/{size}/input", "{top}/{size}", "{top}/tmpl_{size}.txt", "file://{top}/{size}/input",
    "-i {top}/{size}/input -o {top}/out", "load('{top}/{size}/input', '{top}/out')"])
def test_paths_tell_tests_apart_in_any_checkout(host, form):
    small, moved, large = (case_of(host, form.format(top=checkout(host, name), size=size))
                           for name, size in [("a", "small"), ("b c", "small"), ("a", "large")])
    assert small == moved != large


def test_folders_outside_a_project_tell_tests_apart(host):
    assert case_of(host, "/usr/include") != case_of(host, "/usr/share")


def test_copy_inside_a_checkout_is_a_checkout_too(host):
    def case_in(top):
        shutil.copy(host.build("script.c"), top / "script")
        host.run(top / "script", top / "small" / "input", stdin="begin\tstep\nend\tstep")
        return host.region()["peaks"][0]["case"]

    assert case_in(checkout(host, "a")) == case_in(checkout(host, "a/base"))


@exactly
def test_cases_that_a_merge_could_not_keep_apart_are_not_gated(host):
    suite(host, "now", **{"(too many cases)": [100]})
    for command in (["baseline", "-o", "base"], ["check", "--baseline", "now"]):
        assert "cases apart" in host.work.report(*command, "now", status=2).stderr


@pytest.mark.valgrind
def test_compare_pairs_by_case(work, build):
    program = build("deadlines/blocks.c")
    work.run(harness.RUN, "--compare", "-o", "real", "--", "sh", "-c",
             f"PEAKPROF_CASE=calm {program} calm; PEAKPROF_CASE=busy {program} overhead")
    result = json.loads(work.report("compare", "--format=json", "real.valgrind", "real").stdout)
    busy, calm = result["regions"]
    assert (busy["case"], busy["pairs"], calm["case"], calm["pairs"]) == ("busy", 60, "calm", 60)
    assert busy["deterministic"]["max"] > calm["deterministic"]["max"] + 7900
    work.run(harness.RUN, "--backend", "clock", "-o", "part", "--", program, "calm", CASE="calm")
    result = work.report("compare", "real.valgrind", "part", status=1)
    assert 'case "busy" of real.valgrind did not run' in result.stderr and result.stdout


@exactly
def test_baseline_without_cases_is_paired_as_one_and_says_so(host):
    suite(host, "now", a=passes(1, name="chore"), b=passes(2, name="chore"))
    result = check(host.work, GOLDEN / "v2-papi.capture", "now", "--region", "chore", status=None)
    assert [each["value"] for each in result["checks"] if each["check"] == "growth"] == [2]
    assert any("has no cases" in each for each in result["warnings"])


@pytest.fixture
def text(host):
    suite(host, "now", **{'a "b"  c%d\\ é': [100], "parse": [400]})
    host.work.report("baseline", "-o", "base", "now")
    return (host.work.folder / "base").read_text()


@exactly
@pytest.mark.parametrize("edit", [
    lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\r"),
    lambda text: "\ufeff" + text.rstrip(), lambda text: text.replace("\n", "  \n\n"),
    lambda text: re.sub(r"(?m)^ +", "\t", text), lambda text: re.sub(r" +", " ", text),
    lambda text: re.sub(r" (\d)", r"\t  \1", text), lambda text: "# ours\n" + text,
], ids="crlf cr mark blanks tabs squeezed spread comment".split())
def test_baseline_survives_git_and_editors(host, text, edit):
    expected = check(host.work, status=0)
    (host.work.folder / "base").write_bytes(edit(text).encode())
    assert check(host.work, status=0) == expected and len(expected["checks"]) == 2


@exactly
@pytest.mark.parametrize("old, new, message", [
    ("  worst 400\n", "<<<<<<< HEAD\n  worst 400\n=======\n  worst 9\n>>>>>>> b\n",
     "merge conflict"),
    ("peakprof-b", "<<<<<<< ours\npeakprof-b", "line 1: a merge conflict"),
    ("end\n", "", "cut short"), ("  worst 400\n", "", 'lacks a "worst"'),
    ("  worst 400\n", "  worst 400\n  worst 900\n", "stands twice"),
    ("worst 400", "worst 4e2", "no whole number"), ("worst 400", "worts 400", "not known"),
    ('"parse"', '"parse', "quotation mark"), ("baseline 1", "baseline 2", "newer format")])
def test_spoilt_baseline_is_refused_with_its_cause(host, text, old, new, message):
    (host.work.folder / "base").write_text(text.replace(old, new))
    assert message in host.work.report("check", "--baseline", "base", "now", status=2).stderr


@exactly
def test_baseline_is_made_only_of_a_whole_capture_and_replaces_only_its_kind(host, text):
    before = (host.work.folder / "now").read_bytes()
    refusal = host.work.report("baseline", "-o", "now", "now", status=2)
    assert "not a text baseline" in refusal.stderr
    assert (host.work.folder / "now").read_bytes() == before
    suite(host, "lossy", a=passes(1) + "; end step")
    assert "no begin" in host.work.report("baseline", "-o", "base", "lossy", status=2).stderr
    assert (host.work.folder / "base").read_text() == text
    host.work.run("bash", "-c", f"{harness.REPORT} check --baseline <(cat base) now")


@exactly
def test_baseline_has_no_invisible_characters(host):
    suite(host, "now", **{"a\u00a0b\u202ec\u009bd": [100], "café": [1]})
    host.work.report("baseline", "-o", "base", "now")
    text = (host.work.folder / "base").read_text()
    assert "café" in text and all(line.isprintable() for line in text.split("\n"))
    assert len(check(host.work, status=0)["checks"]) == 2


def test_stored_text_baseline_still_serves(work):
    result = check(work, GOLDEN / "v1.baseline", GOLDEN / "v2-merged.capture", "--region=chore",
                   status=None)
    (growth,) = [each for each in result["checks"] if each["check"] == "growth"]
    assert growth["baseline"] == growth["value"] > 0


LIBRARY = """\
#include <peakprof.h>
#include <stdlib.h>

static volatile long sink;

__attribute__((noinline)) static void checksum(long size)
{
    for (long i = 0; i < 40 * size; i++)
        sink += i;
}

__attribute__((noinline)) static void unescape(long size, int strict)
{
    for (long i = 0; i < 3 * size; i++)
        sink ^= i;
    for (long i = 0; i < (strict ? 2 : 1) * size; i++) /* validation */
        sink |= i;
}

int main(int count, char **words)
{
    long size = atol(words[1]);
    for (int i = 0; i < 20; i++) {
        PEAKPROF_BEGIN("packet");
        checksum(i == 7 ? size : size / 4);
        unescape(i == 7 ? size : size / 4, count > 2);
        free((void *)(sink = (long)malloc(8)));
        PEAKPROF_END("packet");
    }
}
"""


class Project:
    """Each commit is built and tested in a fresh checkout."""

    def __init__(self, work, source):
        self.work, self.source, self.commits = work, source, 0
        self.tests = {"test_flood": "9000", "test_strict": "100 strict"}

    def build(self, old="", new=""):
        assert old in self.source
        self.source = self.source.replace(old, new)
        self.commits += 1
        checkout = self.work.folder / f"checkout{self.commits}"
        checkout.mkdir()
        (checkout / "codec.c").write_text(self.source)
        subprocess.run(harness.compile_command(checkout / "codec.c", "-Wl,-z,now", "-o",
                                               checkout / "codec"), check=True)
        return checkout

    def commit(self, old="", new=""):
        checkout = self.build(old, new)
        for name in self.tests:
            shutil.copy(checkout / "codec", checkout / name)
        self.work.run(harness.RUN, "--backend", "valgrind", "-o", "now", "--", "sh", "-c",
                      ";".join(f"{checkout / name} {words}" for name, words in self.tests.items()))

    def baseline(self):
        self.work.report("baseline", "-o", "base", "now")
        return (self.work.folder / "base").read_text()

    def line_of(self, mark):
        return self.source[:self.source.index(mark)].count("\n") + 1


@pytest.mark.valgrind
def test_history_fails_only_at_the_regression_and_is_told_its_test_and_line(work):
    project = Project(work, LIBRARY)
    project.commit()
    first = project.baseline()
    assert "/" not in first
    assert work.load("now")["regions"][0]["peaks"][0]["host"] not in first.split('"')
    project.commit()
    assert project.baseline() == first
    for old, new in [("unescape", "decode"),
                     ("static volatile", "/* Moved. */\n\n\nstatic volatile")]:
        project.commit(old, new)
        assert "renew_baseline" not in check(work, "base", "now", "--forbid=new", status=0)
    project.tests["test_empty"] = "4"
    project.commit()
    assert [each["result"] for each in check(work, status=0)["checks"]].count("skipped") == 1
    project.commit("40 * size", "38 * size")
    assert check(work, status=0)["renew_baseline"]
    assert "Renew the baseline" in work.report("check", "--baseline=base", "now").stdout
    project.commit("strict ? 2", "strict ? 30")
    result = check(work, status=1)
    ((kind, case, _),) = failures(result)
    assert kind == "growth" and case.startswith("test_strict#")
    line = result["checks"][0]["explanation"]["line"]
    assert line["function"].startswith("decode")
    assert line["line"] - project.line_of("validation") in (0, 1)


@pytest.mark.valgrind
def test_text_baseline_finds_new_hazards(work):
    project = Project(work, LIBRARY)
    project.commit()
    project.baseline()
    project.commit("    for (long i = 0; i < 3", "    free((void *)(sink = (long)calloc(1, 8)));\n"
                   "    for (long i = 0; i < 3")
    result = check(work, "base", "now", "--forbid=new", "--max-growth=50%", status=1)
    assert {(hazard["name"], hazard["line"]["line"]) for each in result["checks"]
            for hazard in each.get("hazards", [])} == {
        (name, project.line_of("calloc")) for name in ("calloc", "free")}


def wide_program():
    """More functions and lines than a text baseline lists, each with a cost of its own."""
    def function(name, body):
        return f"__attribute__((noinline)) void {name}(void)\n{{\n    {body}\n}}\n"

    parts = ["#include <peakprof.h>\nstatic volatile long sink;\n"]
    for i in range(60):
        parts += [function(f"leaf{i}", f"for (int i = 0; i < {100 + 20 * i}; i++) sink++; /*{i}*/"),
                  function(f"stage{i}", f"leaf{i}(); sink++;")]
    calls = "\n".join(f"stage{i}();" for i in range(60))
    parts.append(f'int main(void) {{ PEAKPROF_BEGIN("all");\n{calls}\nPEAKPROF_END("all"); }}')
    return "".join(parts)


@pytest.mark.valgrind
@pytest.mark.parametrize("leaf, turns", [(0, 9000), (59, 2500)], ids=["left out", "listed"])
def test_growth_is_found_in_what_the_text_leaves_out_and_is_not_called_new(work, leaf, turns):
    project = Project(work, wide_program())
    project.tests = {"test_wide": ""}
    project.commit()
    assert '"leaf0"' not in project.baseline()
    project.commit(f"i < {100 + 20 * leaf};", f"i < {turns};")
    explanation = check(work, status=1)["checks"][0]["explanation"]
    assert explanation["line"]["line"] == project.line_of(f"/*{leaf}*/")
    assert explanation["change"] == "dearer" and explanation["path"][0] == f"stage{leaf}"


@pytest.mark.valgrind
def test_small_growth_is_not_blamed_for_a_larger_one_in_a_line_left_out(work):
    project = Project(work, wide_program())
    project.tests = {"test_wide": ""}
    project.commit()
    project.baseline()
    project.source = project.source.replace("i < 1280;", "i < 1310;")
    project.commit("i < 100;", "i < 400;")
    (finding,) = check(work, "base", "now", "--max-growth=0%", status=1)["checks"]
    explanation = finding["explanation"]
    assert explanation["path"][0] == "stage0" and "line" not in explanation


WORKERS = """\
#include <peakprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

static void *work(void *heavy)
{
    for (long i = 0; i < 10; i++) {
        volatile long turns = i == (long)heavy ? 5000 : 100;
        PEAKPROF_BEGIN("task");
        for (long k = turns; k; k--)
            sink++; /* the work */
        PEAKPROF_END("task");
    }
    return NULL;
}

int main(int count, char **words)
{
    for (char *heavy = getenv("HEAVY"); *heavy; heavy++) {
        pthread_t thread;
        if (count == 1) {
            pthread_create(&thread, NULL, work, (void *)(long)(*heavy - '0'));
            pthread_join(thread, NULL);
        } else if (fork()) {
            wait(NULL);
        } else {
            exit(work((void *)(long)(*heavy - '0')) != NULL);
        }
    }
}
"""


@pytest.mark.valgrind
@pytest.mark.parametrize("words, orders", [("", ["27", "72", "45"]), ("forks", ["27", "72"])],
                         ids=["threads", "processes"])
def test_baseline_does_not_depend_on_which_worker_got_what(work, words, orders):
    project = Project(work, WORKERS)
    project.tests = {"test_pool": words}
    project.commit("getenv(\"HEAVY\")", "getenv(\"HEAVY\") ?: \"27\"")
    texts = set()
    for order in orders:
        work.run(harness.RUN, "--backend", "valgrind", "-o", "now", "--",
                 work.folder / "checkout1" / "test_pool", *words.split(), env={"HEAVY": order})
        texts.add(project.baseline())
    assert len(texts) == 1
    project.commit("? 5000", "? 6000")
    line = check(work, status=1)["checks"][0]["explanation"]["line"]["line"]
    assert project.line_of("the work") - line in (0, 1)


VARIANTS = """\
#include <peakprof.h>
#include <stdio.h>
#include <stdlib.h>

static volatile long sink;

int main(void)
{
    long size = 0;
    FILE *local = fopen("size", "r");
    if (getenv("SIZE"))
        size = atol(getenv("SIZE"));
    else if (fscanf(local ? local : stdin, "%ld", &size) != 1)
        return 1;
    volatile long turns = size < 500 ? 1 * size : size;
    PEAKPROF_BEGIN("step");
    for (long i = turns; i; i--)
        sink++;
    PEAKPROF_END("step");
}
"""


def run_variants(project, form, *sizes, **settings):
    for size in sizes:
        (project.work.folder / f"{size}.d").mkdir(exist_ok=True)
        (project.work.folder / f"{size}.d" / "size").write_text(str(size))
    program = project.work.folder / f"checkout{project.commits}" / "codec"
    project.work.run(harness.RUN, "--backend", "valgrind", "-o", "now", "--", "sh", "-c",
                     ";".join(form.format(program, size) for size in sizes), **settings)


@pytest.mark.valgrind
@pytest.mark.parametrize("form", ["echo {1} | {0}", "{0} < {1}.d/size", "SIZE={1} {0}",
                                  "(cd {1}.d; {0})"], ids=["pipe", "file", "environment", "folder"])
def test_growth_of_one_variant_is_not_hidden_by_another(work, form):
    project = Project(work, VARIANTS)
    project.build()
    run_variants(project, form, 9000, 100)
    project.baseline()
    shutil.copy(work.folder / "now", work.folder / "whole")
    project.build("1 * size", "2 * size")
    run_variants(project, form, 100, 9000)
    for baseline in ("base", "whole"):
        finding = check(work, baseline, status=1)["checks"][0]
        assert (finding["check"], finding["variant"], finding["variants"]) == ("growth", 2, 2)
        assert 90 < finding["growth_percent"] <= 100
    assert "variant 2 of 2 grew" in work.report("check", "--baseline=base", "now", status=1).stdout


@pytest.mark.valgrind
def test_variants_may_repeat_but_not_come_or_go(work):
    project, form = Project(work, VARIANTS), "echo {1} | {0}"
    project.build()
    run_variants(project, form, 9000, 100)
    text = project.baseline()
    project.build()
    run_variants(project, form, 100, 9000, 100)
    check(work, status=0)
    (work.folder / "older").write_text(re.sub(r"  variant .*\n", "", text))
    assert [each for each in check(work, "older", status=0)["warnings"] if "variants" in each]
    for sizes in ([9000], [9000, 100, 50]):
        run_variants(project, form, *sizes)
        assert failures(check(work, status=1)) == [("whole", "codec", "step")]


@pytest.mark.valgrind
@pytest.mark.parametrize("form", ["SIZE={1} OMPI_COMM_WORLD_RANK={1} {0}",
                                  "SIZE={1} PEAKPROF_CASE=pool {0}", "echo {1} > size; {0}",
                                  "echo {1} > size; true | {0}"],
                         ids=["ranks", "named", "repeats", "unread pipes"])
def test_processes_of_one_test_may_share_its_work_in_any_way(work, form):
    project = Project(work, VARIANTS)
    project.build()
    run_variants(project, form, 9000, 100)
    assert "variant" not in project.baseline()
    run_variants(project, form, 8000, 9000)
    check(work, status=0)


@pytest.mark.valgrind
def test_forked_workers_are_of_their_parents_variant(work):
    project = Project(work, WORKERS)
    project.build()
    run_variants(project, "HEAVY={1} {0} forks", "2x", "xxx")
    assert project.baseline().count("variant") == 2


def documented(language, mark):
    page = (harness.SOURCE / "doc" / "ci.md").read_text()
    blocks = re.findall(rf"```{language}\n(.*?)```", page, re.S)
    (found,) = [each for each in blocks if mark in each]
    return found


@pytest.mark.valgrind
@pytest.mark.parametrize("runner", ["ctest", "meson test"])
def test_job_in_the_manual_works(work, runner):
    if not shutil.which(runner.split()[0]):
        pytest.skip(f"{runner} is not installed")
    include, lib = f"-I{harness.SOURCE}/include", harness.BUILD / "lib"
    (work.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(codec C)\nenable_testing()\n"
        f"add_executable(codec codec.c)\ntarget_compile_options(codec PRIVATE {include})\n"
        f"target_link_libraries(codec {lib}/libpeakprof.so)\nadd_test(flood codec 9000)\n"
        "add_test(strict codec 100 strict)\n" + documented("cmake", "PEAKPROF_CASE"))
    (work.folder / "meson.build").write_text(
        f"project('codec', 'c')\ncodec = executable('codec', 'codec.c', c_args: '{include}',\n"
        f"  link_args: ['-L{lib}', '-lpeakprof', '-Wl,-rpath,{lib}'])\n"
        "test('flood', codec, args: '9000', env: {'PEAKPROF_CASE': 'flood'})\n"
        "test('strict', codec, args: ['100', 'strict'], env: {'PEAKPROF_CASE': 'strict'})\n")

    def measure(source):
        (work.folder / "codec.c").write_text(source)
        shutil.rmtree(work.folder / "build", ignore_errors=True)
        work.run("sh", "-c", documented("sh", runner), OUTPUT=None, env=tools)

    tools = {"PATH": f"{harness.RUN.parent}:{os.environ['PATH']}"}
    measure(LIBRARY)
    work.report("baseline", "-o", "peakprof.baseline", "now.peakprof")
    measure(LIBRARY.replace("strict ? 2", "strict ? 30"))
    (gate,) = re.findall(r"run: (peakprof-report .*)", documented("yaml", "steps"))
    work.run("sh", "-c", gate, status=1, env=tools)
    summary = (work.folder / "summary.md").read_text()
    assert "| **FAILED** | `strict` | `packet` |" in summary
    assert "| passed | `flood` |" in summary

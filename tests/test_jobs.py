# SPDX-License-Identifier: MIT
"""Jobs: iterations that are suspended, overlap, and move between threads."""
import json
import random
import signal
import time

import pytest

import harness
from hosting import FORKING, by_iteration, everywhere, exactly, natively, on, VALGRIND


def gate(host, status):
    unit = {"clock": "s", "valgrind": "instructions"}[host.backend]
    return host.work.report("check", "--budget", f"step=9999999{unit}", "capture", status=status)


def random_run(rng):
    """A script, and each job's cost, tags and parts, by a model that shares no code with it."""
    steps, jobs, inside, slots = [], [], [], {}

    def spend(amount, part=None):
        for slot in inside:
            slots[slot]["cost"] += amount
        if part and inside:
            slots[inside[-1]]["parts"][part] = slots[inside[-1]]["parts"].get(part, 0) + amount
        return f"begin {part}; spend {amount}; end {part}" if part else f"spend {amount}"

    def leave(slot, verb):
        steps.append(f"job {verb} {slot}")
        if slot in inside:
            inside.remove(slot)

    for _ in range(600):
        slot, choice = rng.randrange(8), rng.random()
        if slot not in slots:
            slots[slot] = {"cost": 0, "tags": {}, "parts": {}}
            jobs.append(slots[slot])
            inside.append(slot)
            steps += [f"job begin {slot} step; int id {len(jobs) - 1}", spend(1)]
        elif choice < 0.1:
            leave(slot, "end")
            del slots[slot]
        elif choice < 0.5 and slot in inside:
            leave(slot, "leave")
        elif choice < 0.5:
            inside.append(slot)
            steps.append(f"job enter {slot}; int own{slot} {len(steps)}")
            slots[slot]["tags"][f"own{slot}"] = len(steps) - 1
        elif choice < 0.6 and slot not in inside:
            slots[slot]["cost"] += 7
            steps.append(f"thread; job enter {slot}; spend 7; job leave {slot}; join")
        elif choice < 0.7:
            steps.append("pause; spend 1000; resume")
        else:
            steps.append(spend(rng.randrange(1, 50), rng.choice([None, "x", "y"])))
    return steps + [f"job end {slot}" for slot in slots], jobs


@exactly
@pytest.mark.parametrize("seed", [pytest.param(0, marks=pytest.mark.quick), 1, 2])
def test_costs_tags_and_parts_of_overlapping_jobs_match_a_model(host, seed):
    steps, jobs = random_run(random.Random(seed))
    host.script(*steps, PEAKS=1000)
    peaks = sorted(host.region()["peaks"], key=lambda peak: peak["iteration"])
    assert [peak["cost"] for peak in peaks] == [job["cost"] for job in jobs]
    for number, (peak, job) in enumerate(zip(peaks, jobs)):
        assert peak["tags"]["id"] == number and peak["tags"].items() >= job["tags"].items()
        assert {part["name"]: part["cost"] for part in peak.get("regions", [])} == job["parts"]
    assert not any("job" in each for each in host.work.load()["warnings"])


@on(VALGRIND)
def test_hand_counted_jobs_that_overlap_and_change_threads_are_exact(host):
    host.run(host.build("jobs.c"), "by_hand")
    region = host.region("moving")
    assert "not_exact" not in region and len(region["peaks"]) == 3
    for peak in region["peaks"]:
        in_counted = sum(50 * (2 * ((peak["iteration"] + 1) * 10000 + extra) + 1)
                         for extra in (1, 2))
        assert peak["cost"] == in_counted + 100 * 3 + 2 and peak["visits"] == 101
        assert sum(line["self"] for line in peak["lines"]) == peak["cost"]
        paths = {path: (node["calls"], node["total"]) for path, node in harness.walk(peak["tree"])}
        assert paths == {(): (1, peak["cost"]), ("begin_and_leave",): (1, 2),
                         ("visit",): (100, in_counted + 300),
                         ("visit", "counted"): (100, in_counted)}
    assert region["tree"]["function"] == "[job]" and region["tree"]["total"] == region["sum"]


@on(VALGRIND)
@pytest.mark.parametrize("threads", ["auto", "all"])
def test_a_worker_counts_once_whether_or_not_it_enters_the_job(host, threads):
    host.run(host.build("jobs.c"), "assisted", THREADS=threads)
    for region in host.region("assisted"), host.region("around"):
        assert 1_000_000 < region["min"] <= region["max"] < 1_010_000 and "not_exact" not in region


@natively
def test_threads_that_are_inside_at_once_lose_nothing(host):
    host.run(host.build("jobs.c"), "crowd", PEAKS=600)
    assert host.counts() == {"crowd": 600, "piece": 24000, "own": 24000}
    for peak in host.region("crowd")["peaks"]:
        assert peak["visits"] == 41 and peak["regions"][0]["count"] == 40
        assert peak["tags"] == dict.fromkeys("abcd", 18 + peak["iteration"] % 2)
        assert peak["running_ns"] + peak["suspended_ns"] == peak["metrics"]["ns"]
        assert host.backend == "clock" or peak["cost"] == 4000


def test_misuse_from_many_threads_at_once_leaves_no_job_behind(host):
    host.run(host.build("jobs.c"), "riot")
    region = host.region("contested")
    assert region["count"] > 0 and "open" not in region and host.warning("had ended")


@pytest.mark.quick
def test_time_is_split_into_running_and_suspended(host):
    quick = "job begin 0 step; job leave 0; job end 0;"
    host.build("script.c")
    start = time.monotonic_ns()
    host.script(quick * 9, "job begin 1 step; sleep 20; pause; sleep 200; resume; job leave 1",
                "sleep 100; thread; job enter 1; sleep 20; job end 1; join")
    unpaused = time.monotonic_ns() - start - 200e6
    peak = host.region()["peaks"][0]
    assert peak["iteration"] == 9 and peak["cause"] == "suspended" and peak["visits"] == 2
    assert 40e6 <= peak["running_ns"] < unpaused - 100e6 and peak["suspended_ns"] >= 100e6
    assert peak["cost"] == peak["running_ns"] + peak["suspended_ns"]
    assert "in 2 visits, suspended " in host.work.report("capture").stdout
    host.work.report("merge", "-o", "merged", "capture")
    assert host.region(path="merged") == host.region()


@pytest.mark.unsanitized
def test_setting_a_thread_up_is_no_part_of_the_job_that_it_meets(host):
    program = host.build("jobs.c", "-DSLOW_SET_UP")
    start = time.monotonic_ns()
    host.run(program, "newcomers")
    # Each of the two set-ups takes a second.
    besides = time.monotonic_ns() - start - 2e9
    region = host.region("handed")
    assert region["count"] == 2 and region["sum"] < besides


@everywhere
def test_settings_go_by_the_number_of_the_begin(host):
    begins = [f"job begin {i} step; spend {1000 * (i + 1)}; job leave {i}" for i in range(8)]
    host.script(*begins, "thread", *[f"job end {i}" for i in (7, 5, 3)], "join",
                *[f"job end {i}" for i in (6, 4, 0, 2)], "job cancel 1",
                WARMUP=1, KEEP="step:2,step@main:3", LOG=10, PEAKS=1)
    region = host.region()
    assert (region["count"], region["warmup"]["count"], region["cancelled"]) == (6, 1, 1)
    assert {2, 3} <= {peak["iteration"] for peak in region["kept"]} and region["jobs"] == 8
    assert sum(thread["logged"] for thread in region["threads"]) == 6


@exactly
def test_plain_iterations_and_visits_need_not_nest(host):
    costs = host.script("int mode 1; begin loop; int turn 1; spend 1; job begin 0 step; int id 5",
                        "spend 10",
                        "end loop; spend 100; begin loop; job leave 0; spend 1000; end loop",
                        "int late 1; job enter 0; begin inner; spend 5; end inner; job enter 0",
                        "job leave 0; spend 20; reset; job end 0", BUDGET=f"step=99{host.metric}")
    assert costs == [11, 1000, 5, 135] and not host.messages
    region = host.region()
    assert region["peaks"][0]["tags"] == {"mode": 1, "id": 5}
    assert region["metrics"][host.metric]["over_budget"] == 1 and "open" not in region


@everywhere
def test_a_region_inside_a_later_visit_has_the_tags_of_the_job(host):
    host.script("job begin 0 step; int id 5; job leave 0; job enter 0; begin inner; spend 5",
                "end inner; job end 0")
    assert host.region("inner")["peaks"][0]["tags"] == {"id": 5}


@on("clock", VALGRIND)
@pytest.mark.parametrize("steps, text", [
    ("job begin 0 step; job cancel 0; job end 0", "had ended"),
    ("job begin 0 step; job cancel 0; job begin 1 step; job enter 0; job leave 0; job cancel 1",
     "had ended"),
    ("job forge 0 0x123456789abcdef; job end 0; job forge 0 77; job enter 0", "never began"),
    ("job begin 0 step; job leave 0; job leave 0; job end 0", "without being inside"),
    ("job begin 0 step; job enter 0; job end 0", "entered it twice"),
    ("job begin 0 step; thread; job end 0; join; job leave 0", "another thread was inside"),
    ("thread; job begin 0 step; join; job end 0", "when its thread ended"),
    ("job begin 0 step; job leave 0", "1 job that never ended"),
])
def test_misuse_is_counted_gives_no_figure_and_stops_the_gate(host, steps, text):
    host.script(steps, "job begin 9 step; job end 9")
    assert host.counts() == {"step": 1} and host.warning(text)
    gate(host, 1)
    host.work.report("merge", "-o", "capture", "capture")
    assert host.warning(text)


def test_jobs_open_at_a_kill_are_counted(host):
    host.script("job begin 0 step; job leave 0; job begin 1 step; job end 1; job begin 2 step",
                f"raise {signal.SIGKILL.value}", status=-signal.SIGKILL)
    assert (host.region()["count"], host.region()["open"]) == (1, 2)


@on("clock", VALGRIND)
def test_a_child_neither_counts_nor_blames_the_jobs_of_its_parent(host):
    child = host.run(host.build("jobs.c"), "forked", env=FORKING).strip()
    assert host.counts() == {"parent": 2} and host.counts(f"capture.{child}") == {"child": 1}
    assert not host.messages
    gate_input = host.work.load(f"capture.{child}")
    assert not any("job" in each for each in gate_input["warnings"])


@pytest.mark.unsanitized
@on("clock", VALGRIND)
def test_ten_thousand_open_jobs_take_under_100_mb(host):
    kilobytes = int(host.run(*harness.AFRESH, host.build("jobs.c"), "many", 10000))
    region = host.region("many")
    assert kilobytes < 100_000 and region["count"] == 10000
    if host.backend == "valgrind":
        worst = region["peaks"][0]
        assert worst["tags"] == {"path": "/path/4321/617.29"}
        assert "write_reply" in harness.functions(worst["explanation"]["frames"])


def test_jobs_past_the_limit_are_counted(host):
    host.run(host.build("jobs.c"), "many", 30000)
    count = host.region("many")["count"]
    assert count >= 16384 and f"({30000 - count:,} times" in host.warning("limit of 16,384 open")


@pytest.mark.unsanitized
def test_warm_jobs_make_no_system_call(host):
    host.run(host.build("jobs.c"), "sealed")
    assert host.region("sealed")["count"] == 1 + 49 * 500


@pytest.mark.prompt_signals
def test_samples_are_those_of_the_visits_and_no_function_pays_for_the_suspension(host, perf):
    host.run(host.build("jobs.c"), "sampled", SAMPLE_HZ=2000)
    (peak,) = host.region("sampled")["peaks"]
    nodes = {node["function"]: node for _, node in harness.walk(peak["tree"])}
    assert peak["tree"]["function"] == "[job]" and "write_reply" not in nodes
    assert nodes["[suspended]"]["total"] >= 0.9 * peak["suspended_ns"] >= 90e6
    assert 0 < nodes["crunch"]["total"] + nodes["read_request"]["total"] <= 1.1 * peak["running_ns"]


@pytest.mark.unsanitized
def test_a_job_has_the_waits_inside_it_and_none_of_those_around(host, perf):
    host.run(harness.RUN, "--backend", "clock", "-o", "capture", "--", host.build("jobs.c"),
             "waiting", SAMPLE_HZ=1000, PEAKS=20)
    peaks = {peak["iteration"]: peak for peak in host.region("waiting")["peaks"]}
    assert peaks[5]["cause"] == "suspended" and not peaks[5].get("waits")
    (wait,) = peaks[12]["waits"]
    assert "fetch_row" in harness.functions(wait["stack"]) and wait["ns"] > 100e6
    assert any(path[:2] == ("answer", "fetch_row") and path[-1] == "[blocked]"
               for path, _ in harness.walk(peaks[12]["tree"]))


@on(VALGRIND)
def test_compare_pairs_jobs_by_number_on_any_thread(host):
    program = host.build("jobs.c")
    host.run(program, "wandering", BACKEND="clock", OUTPUT="real", PEAKS=30)
    host.run(program, "wandering", PEAKS=30)
    found = json.loads(host.work.report("compare", "--format=json", "real", "capture").stdout)
    verdicts = by_iteration(found["regions"][0]["real_peaks"], "verdict")
    assert (verdicts[9], verdicts[17]) == ("waiting", "code")
    assert not any("differed" in each for each in found["warnings"])


def test_the_trace_pairs_the_events_of_jobs_that_overlap(host):
    host.script("job begin 0 step; job leave 0; job begin 1 step; sleep 2; job leave 1; job end 0",
                "sleep 2; job end 1")
    host.work.report("export", "--format=trace", "-o", "trace.json", "capture")
    events = json.loads((host.work.folder / "trace.json").read_text())["traceEvents"]
    times = {(each["id"], each["ph"]): each["ts"] for each in events if "(peak)" in each["name"]}
    lengths = {each["args"]["iteration"]: times[each["id"], "e"] - each["ts"]
               for each in events if each["ph"] == "b" and "args" in each}
    costs = by_iteration(host.region()["peaks"], "cost")
    assert lengths == pytest.approx({number: ns / 1000 for number, ns in costs.items()})
    assert "running" in {each["name"] for each in events}


@exactly
def test_the_cpp_handle_ends_its_job_once(host):
    host.run(host.build("overlaps.cpp", "-std=c++20"), "handles")
    region = host.region()
    assert by_iteration(region["peaks"], "cost") == {1: 102, 2: 103, 3: 104, 4: 105}
    assert region["cancelled"] == 1 and not host.messages


@on("clock", VALGRIND)
@pytest.mark.parametrize("scenario", ["scopes", "scopes_of_two_regions", "callbacks", "moved"])
def test_plain_iterations_that_overlap_or_move_are_dropped_and_pointed_to_jobs(host, scenario):
    host.run(host.build("overlaps.cpp", "-std=c++20"), scenario)
    assert host.counts() == {"step": 1} and host.warning("peakprof_job_begin")
    assert "peakprof_job_begin" in gate(host, 1).stdout


@on(VALGRIND)
def test_a_suspended_scope_is_dropped_as_it_would_count_the_work_of_others(host):
    host.run(host.build("overlaps.cpp", "-std=c++20"), "scopes_in_reverse")
    assert host.counts() == {"step": 1} and host.warning("peakprof_job_begin")


@pytest.mark.unsanitized
@pytest.mark.parametrize("scenario", ["fibers_upwards", "fibers_downwards"])
def test_plain_iterations_that_overlap_in_fibers_are_dropped_natively(host, scenario):
    host.run(host.build("overlaps.cpp", "-std=c++20"), scenario)
    assert host.counts() == {"step": 1} and host.warning("peakprof_job_begin")


@on("clock", VALGRIND)
def test_recursion_and_loops_of_begins_are_no_overlap(host):
    host.run(host.build("overlaps.cpp", "-std=c++20"), "innocent")
    assert host.counts() == {"step": 32} and not host.messages


@on(VALGRIND)
def test_the_example_server_shows_its_slow_request_at_its_line(host):
    source = harness.SOURCE / "examples" / "server.cpp"
    host.run(host.compile(source, "-std=c++20"))
    worst = host.region("request")["peaks"][0]
    assert worst["tags"]["id"] == 137 and worst["regions"][0]["name"] == "reply"
    line = source.read_text().splitlines()[worst["explanation"]["line"]["line"] - 1]
    assert worst["explanation"]["line"]["file"] == str(source) and "std::find" in line


@pytest.mark.unsanitized
def test_waits_outside_the_longest_visits_are_called_so(host, perf):
    host.script("job begin 0 step", "sleep 20; job leave 0; job enter 0;" * 8, "job end 0",
                prefix=(harness.RUN, "-o", "capture", "--"))
    assert "outside its 4 longest visits" in " ".join(host.work.report("capture").stdout.split())

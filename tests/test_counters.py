# SPDX-License-Identifier: MIT
"""The perf backend, hybrid processors, descriptors and --doctor, on machines that are made up.
.ci/qemu has the same on a real kernel's PMU."""
import errno
import subprocess

import pytest

from harness import RUN, region
from hooking import command, needs_hooks
from hosting import TASK_CLOCK

pytestmark = [pytest.mark.unsanitized, pytest.mark.usefixtures("perf")]

# What fake_pmu.c counts in a nanosecond.
CYCLES, INSTRUCTIONS = 3, 2
PMUS = "sys/bus/event_source/devices"
UNIFORM = {f"{PMUS}/cpu/type": 80, f"{PMUS}/software/type": 1}
NO_PMU = {f"{PMUS}/software/type": 1}
HYBRID = {f"{PMUS}/{name}/{file}": text for name, number in [("big", 80), ("little", 81)]
          for file, text in [("type", number), ("cpus", "0-3"),
                             ("events/cpu_cycles", "event=0x0011"),
                             ("events/inst_retired", "event=0x0008")]}
PARANOID = "proc/sys/kernel/perf_event_paranoid"
# PAPI then knows no processor.
UNKNOWN = {"LIBPFM_FORCE_PMU": "none"}
FAULTS = "perf::PAGE-FAULTS"


@pytest.fixture
def fake(host):
    """The environment of a machine with these files."""
    def describe(files, **variables):
        for name, text in files.items():
            path = host.work.folder / "root" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        return {"LD_PRELOAD": str(host.library("fake_pmu.c")),
                "FAKE_ROOT": str(host.work.folder / "root"),
                **{name: str(value) for name, value in variables.items()}}
    return describe


@pytest.fixture
def count(host):
    def run(steps, env=None, **settings):
        return host.run(host.build("counted.c", "-fPIC"), *steps.split(), env=env,
                        **{"BACKEND": "perf", "PEAKS": 20, **settings})
    return run


def costs(host, metric="cycles"):
    return {peak["iteration"]: peak["metrics"][metric] for peak in host.region()["peaks"]
            if peak["metrics"].get(metric) is not None}


@pytest.mark.quick
def test_perf_counts_both_events_and_is_named(host, fake, count):
    count("[ 0:100 ] 0:77 [ 0:9000 ] [ 0:200 ]", fake(UNIFORM), STRICT=1)
    capture = host.work.load()
    assert (capture["backend"], capture["metric"], host.messages) == ("perf", "cycles", [])
    assert costs(host) == {0: 100 * CYCLES, 1: 9000 * CYCLES, 2: 200 * CYCLES}
    assert costs(host, "instructions")[1] == 9000 * INSTRUCTIONS
    assert "counted by perf_event" in host.work.report("capture").stdout


@needs_hooks
def test_perf_counts_a_hooked_function(host, fake):
    program = host.build("counted.c", "-fPIC")
    capture = host.work.measure(*command("perf", ["fake_pmu_run"], program, "0:100", "1:9000"),
                                env=fake(HYBRID))
    peaks = region(capture, "fake_pmu_run")["peaks"]
    assert {peak["tags"]["arg1"]: peak["cost"] for peak in peaks} == {
        9000: 9000 * CYCLES, 100: 100 * CYCLES}


def test_perf_takes_the_events_that_it_knows_and_names_the_others(host, fake, count):
    count("[ 0:100 ]", fake(UNIFORM), EVENTS="PAPI_L2_TCM, papi_tot_ins,instructions")
    assert host.region()["max"] == 100 * INSTRUCTIONS
    (message,) = host.messages
    assert "PAPI_L2_TCM" in message and "primary metric is instructions" in message


@pytest.mark.parametrize("backend, events, is_aloud", [
    ("auto", None, False), ("auto", "cycles", False), ("papi", None, True),
    ("papi", "cycles", True)])
def test_perf_comes_before_the_clock_and_says_so(host, fake, count, backend, events, is_aloud):
    count("[ 0:100 ]", fake(UNIFORM, **UNKNOWN), BACKEND=backend, EVENTS=events)
    assert host.work.load()["backend"] == "perf" and costs(host) == {0: 100 * CYCLES}
    assert "PAPI cannot count cycles" in host.warning("the perf backend counts them")
    assert len(host.messages) == is_aloud
    count("[ 0:100 ]", fake(UNIFORM, **UNKNOWN), BACKEND=backend, EVENTS=events, STRICT=1,
          status=2 if is_aloud else 0)


def test_perf_without_counters_gives_time_and_says_why(host, fake, count):
    count("[ work ]", fake(NO_PMU, FAKE_REFUSAL=errno.ENOENT))
    assert host.work.load()["metric"] == "ns"
    assert "perf_event cannot count cycles here (no hardware counters)" in host.messages[0]


@pytest.mark.quick
@pytest.mark.parametrize("backend, kernel", [
    ("perf", {}), ("auto", {}), ("perf", {"FAKE_OLD_KERNEL": 1})])
def test_move_between_kinds_of_core_is_summed(host, fake, count, backend, kernel):
    count("[ 0:100 ] [ 0:50000 1:70000 ] [ 1:300 ] 0:5 [ 0:400 ] [ 1:1 0:20 1:300 ] [ 1:600 ]",
          fake(HYBRID, **kernel), BACKEND=backend)
    lengths = dict(enumerate([100, 120000, 300, 400, 321, 600]))
    assert costs(host) == {number: ns * CYCLES for number, ns in lengths.items()}
    assert costs(host, "instructions") == {i: ns * INSTRUCTIONS for i, ns in lengths.items()}
    assert not any("counter fault" in each for each in host.work.load()["warnings"])


@pytest.mark.quick
@pytest.mark.parametrize("files, gap", [
    (UNIFORM, "0:500 9:1 0:500"), (UNIFORM, "9:500"), (UNIFORM, "0:500 1:500"),
    (HYBRID, "0:500 9:1"), (HYBRID, "0:500 9:11000 1:500")])
def test_counter_that_was_scheduled_out_is_never_low(host, fake, count, files, gap):
    count(f"[ 0:100 ] [ {gap} ] [ 0:200 ]", fake(files))
    assert costs(host) == {0: 100 * CYCLES, 2: 200 * CYCLES}
    assert host.warning("did not run throughout")
    host.work.report("check", "--budget", "step=1000000cycles", "capture", status=1)


@pytest.mark.parametrize("events", [FAULTS, f"{TASK_CLOCK},{FAULTS}"])
@pytest.mark.parametrize("gap", ["work off work on", "off work on"])
def test_papi_on_another_kind_of_core_is_never_low(host, probes, fake, count, gap, events):
    probes.require_event(FAULTS)
    count(f"[ work ] [ {gap} ] [ work work ]", fake(HYBRID), BACKEND="papi", EVENTS=events)
    faults = costs(host, FAULTS)
    assert faults.keys() == {0, 2} and faults[0] >= 1 and faults[2] >= 2
    assert host.warning("did not run throughout")


def test_daemon_that_closes_the_counters_keeps_its_files(host, fake, count):
    count("[ 0:100 ] [ 0:5 close ] [ 0:200 ]", fake(HYBRID))
    assert costs(host) == {0: 100 * CYCLES, 2: 200 * CYCLES}
    assert "measured afresh" in host.messages[0]


@pytest.mark.parametrize("backend", ["clock", "perf", "papi"])
def test_exec_passes_on_only_the_programs_descriptors(probes, fake, count, backend):
    if backend == "papi":
        probes.require_event(FAULTS)
    steps = "own [ 0:1 ] thread exec"
    found = count(steps, fake(HYBRID), BACKEND=backend, STRICT=1, SAMPLE_HZ=100,
                  EVENTS=f"{TASK_CLOCK},{FAULTS}" if backend == "papi" else None)
    plain = subprocess.check_output(["ls", "/proc/self/fd"], text=True)
    assert set(found.split()) == {*plain.split(), "40"}


def doctor(host, env, *prefix):
    """For each subject, its line and its fix."""
    text = host.work.run(*prefix, RUN, "--doctor", env=env).stdout.replace("\n" + " " * 10, " ")
    return {line.split()[0]: line for line in text.splitlines() if line}


GUEST = {"proc/cpuinfo": "processor: 0\nflags: fpu hypervisor"}
METAL = {"proc/cpuinfo": "processor: 0\nflags: fpu"}
UNFILTERED = {"proc/thread-self/status": "Name:\tx\nSeccomp:\t0"}
FILTERED = {"proc/thread-self/status": "Name:\tx\nSeccomp:\t2"}


@pytest.mark.parametrize("files, error, told, untold", [
    ({**NO_PMU, **GUEST}, errno.ENOENT, ["virtual machine", "pmu=on"], "newer kernel"),
    ({**NO_PMU, **METAL}, errno.ENOENT, ["no driver", "newer kernel"], "virtual"),
    ({**NO_PMU, **GUEST, **FILTERED}, errno.EPERM, ["virtual machine"], "docker"),
    ({**UNIFORM, PARANOID: 3}, errno.EACCES, ["is 3", "paranoid=2"], "docker"),
    ({**UNIFORM, PARANOID: 4, **FILTERED}, errno.EACCES, ["is 4", "paranoid=2"], "docker"),
    ({**UNIFORM, PARANOID: 2, **FILTERED}, errno.EPERM,
     ["seccomp", "--cap-add PERFMON", "before Docker 23.0"], "paranoid"),
    ({**UNIFORM, PARANOID: 4, **FILTERED}, errno.EPERM, ["PERFMON", "paranoid=2"], "is 4"),
    ({**UNIFORM, PARANOID: 2}, errno.EACCES, ["security module"], "paranoid"),
    (UNIFORM, errno.ENOSYS, ["CONFIG_PERF_EVENTS"], "docker")])
def test_doctor_tells_the_true_cause(host, fake, files, error, told, untold):
    lines = doctor(host, fake({**UNFILTERED, **files}, FAKE_REFUSAL=error))
    for backend in "papi", "perf":
        assert all(each in lines[backend] for each in ["does not work", *told])
        assert untold not in lines[backend]
    assert "elapsed ns" in lines["Here"]


@pytest.mark.parametrize("level", [-1, 0, 1, 2])
def test_doctor_knows_that_perf_counts_where_papi_cannot(host, fake, level):
    lines = doctor(host, fake({**UNIFORM, **UNFILTERED, PARANOID: level}, **UNKNOWN))
    assert "does not work" in lines["papi"] and "paranoid" not in lines["papi"]
    assert "works" in lines["perf"] and "cycles, with perf" in lines["Here"]


def test_doctors_advice_for_a_container_that_allows_perf_works(host, fake, count):
    env = fake({**HYBRID, **FILTERED})
    last = doctor(host, env)["Here"]
    assert "cycles, with perf" in last and "PEAKPROF_TRY_PERF=1" in last
    for advice, metric in (None, "ns"), (1, "cycles"):
        count("[ 0:100 ]", env, BACKEND="auto", TRY_PERF=advice)
        assert host.work.load()["metric"] == metric
    assert region(host.work.load(), "step")["max"] == 100 * CYCLES

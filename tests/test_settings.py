# SPDX-License-Identifier: MIT
"""PEAKPROF_* variables, as people type them."""
import socket

import pytest

from hosting import VALGRIND, on, passes


@pytest.mark.quick
@on("clock", VALGRIND)
def test_case_blanks_and_empty_values_do_not_matter(host):
    host.script(passes(*[1] * 9), BACKEND=f" {host.backend.upper()}\t", PEAKS=" 2 ", WARMUP="",
                QUIET=" Yes", STRICT="Off", LOG="1,000", EVENTS=" ", SAMPLE_HZ="off")
    assert host.messages == [] and len(host.region()["peaks"]) == 2
    assert host.work.load()["backend"] == host.backend


@pytest.mark.parametrize("name, value, hint", [
    ("BACKEND", "vallgrind", "auto, valgrind, papi, perf, clock, off"),
    ("PEAKS", "many", "1 to 1000"),
    ("PEAKS", "0", "1 to 1000"), ("WARMUP", "-1", "valid values"), ("LOG", "1.5", "valid values"),
    ("CALLERS", "2", "0, 1"), ("STRICT", "very", "0, 1"), ("CAUSES", "all", "perf, rusage, off"),
    ("KEEP", "step", "REGION:ITERATION"), ("BUDGET", "step", "REGION=LIMIT"),
    ("BUDGET", "step=250", "ambiguous"), ("BUDGET", "step=1,500us", "ambiguous"),
    ("BUDGET", "step=9 furlongs", "does not measure"), ("SAMPLE_HZ", "1e9", "0 to 20000"),
    ("BUDGET", "step=1e99ns", "too large"), ("BUDGET", "step=1e-10s", "more decimals"),
    ("EVENTS", "cycles", "no effect"), ("MODEL", "ppc750", "no effect"),
    ("CACHE", "1", "no effect")])
def test_wrong_value_gets_one_message_and_the_run_goes_on(host, name, value, hint):
    host.script(passes(1, 1), **{name: value})
    (message,) = host.messages
    assert f"PEAKPROF_{name}" in message and hint in message
    assert host.warning(hint) and host.counts() == {"step": 2}


@pytest.mark.quick
@pytest.mark.parametrize("typed", ["step=250us", " step = 0.25 ms ,", "x=1s, step=250 \u00b5s",
                                   "step=250,000ns,x=1s", "step=250US", "step=2.5e5ns",
                                   "step=2.5E-04 s"])
def test_budget_is_understood_however_it_is_written(host, typed):
    host.script(passes(1), BUDGET=typed)
    assert host.messages == [] and host.region()["metrics"]["ns"]["budget"] == 250000


def test_off_measures_nothing_and_makes_no_file(host):
    assert host.script(passes(9), "names; resume", BACKEND="off", QUIET=None) == \
        [0, ["off", "none"]]
    assert host.messages == [] and host.files("*") == ["live"] and not host.litter()


def test_program_may_make_its_own_settings(host):
    host.script("setenv PEAKPROF_PEAKS 1", passes(1, 1))
    assert len(host.region()["peaks"]) == 1


@pytest.mark.quick
@on("clock", VALGRIND)
def test_output_is_expanded_and_named_at_exit(host):
    host.script(passes(1), OUTPUT="%q{JOB}.%h.%%.%p", QUIET=None, env={"JOB": "night"})
    (name,) = host.files(f"night.{socket.gethostname()}.%.[0-9]*")
    (message,) = host.messages
    assert name in message and host.counts(name) == {"step": 1} and not host.litter()


def test_messages_cannot_steer_the_terminal(host):
    host.script(passes(1), PEAKS="\x1b[2J\nfake")
    (message,) = host.messages
    assert "?[2J?fake" in message

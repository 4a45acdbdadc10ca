# SPDX-License-Identifier: MIT
"""The man page against the table of settings, as `--help` prints it."""
import re

import pytest

from harness import RUN, SOURCE

pytestmark = pytest.mark.quick


def test_man_page_has_each_setting_with_its_choices_limit_and_default(work):
    table = dict(re.findall(r"^  (PEAKPROF_\w+) +(.*)$", work.run(RUN, "--help").stdout, re.M))
    page = (SOURCE / "man" / "peakprof.7.scd").read_text()
    entries = dict(re.findall(r"^\*(PEAKPROF_\w+)\*\n((?:\t.*\n)+)", page, re.M))
    assert set(entries) == set(table) and "PEAKPROF_BACKEND" in table
    for name, line in table.items():
        entry = " ".join(entries[name].split())
        if choices := re.search(r": (\w+(?:, \w+)+)$", line):
            assert all(f"*{word}*" in entry for word in choices[1].split(", ")), name
        if limit := re.search(r"up to (\d+)", line):
            assert f"{int(limit[1]):,}" in entry, name
        if default := re.search(r"\[(.*)\]$", line):
            assert ("A switch" in entry) == (default[1] in ("on", "off")), name
            assert default[1] in ("off", "0") or re.search(
                rf"Default: _?{re.escape(default[1])}", entry), name


def test_settings_are_read_only_through_the_table():
    architecture = (SOURCE / "doc" / "architecture.md").read_text()
    folders = set(re.findall(r"`(\w+)/[\w/]*`(?=[^|\n]* \| )", architecture))
    assert {"lib", "replay"} <= folders
    for folder in folders:
        for source in (SOURCE / folder).rglob("*.[ch]"):
            assert not re.search(r'env\([^)]*"PEAKPROF_', source.read_text()), source

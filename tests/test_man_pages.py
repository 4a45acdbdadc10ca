# SPDX-License-Identifier: MIT
import re

from harness import SOURCE


def test_man_page_lists_exactly_the_settings_that_the_code_reads():
    read = set()
    for folder in ("base", "settings", "recorder", "launch", "lib", "tools", "vgtool"):
        for source in (SOURCE / folder).rglob("*.c"):
            read |= set(re.findall(r'(?:setting_\w+|getenv)\("(PEAKPROF_\w+)"', source.read_text()))
    page = (SOURCE / "man" / "peakprof.7.scd").read_text()
    assert "PEAKPROF_BACKEND" in read
    assert set(re.findall(r"^\*(PEAKPROF_\w+)\*$", page, re.M)) == read

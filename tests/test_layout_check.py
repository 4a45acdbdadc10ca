# SPDX-License-Identifier: MIT
""".ci/check-layout passes a small sound project, and names each breach that is planted in it."""
import shutil

import pytest

import harness

FOLDERS = ["base", "lib", "vgtool", "tools/report", "tools"]
TABLE = "| folder | job |\n| --- | --- |\n" + "".join(f"| `{name}/` | |\n" for name in FOLDERS)
SOUND = {
    "doc/architecture.md": TABLE,
    "meson.build": "project('sound', 'c')\n"
                   "report = static_library('report', 'tools/report/read.c', 'base/text.c')\n"
                   "executable('tool', 'tools/main.c', link_with: report)\n",
    "base/text.h": "int text(void);\n",
    "base/text.c": '#include "text.h"\nint text(void) { return 0; }\n',
    "lib/api.h": '#include "base/text.h"\n',
    "lib/vg_backend.c": "#include <valgrind.h>\n",
    "vgtool/tool.h": "#include <pub_tool_basics.h>\n",
    "tools/report/read.c": '#include "base/text.h"\nint load(void) { return text(); }\n',
    "tools/main.h": "",
    "tools/main.c": "int load(void);\nint main(void) { return load(); }\n",
    **{f"lib/part{number}.c": "" for number in range(19)},
}
pytestmark = [pytest.mark.unsanitized,
              pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")]


def faults(work, changes):
    for name, text in {**SOUND, ".gitignore": "/build/", **changes}.items():
        (work.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (work.folder / name).write_text(text)
    work.run("git", "init")
    work.run("meson", "setup", "build", env={"CFLAGS": f"-I{work.folder}"})
    work.run("ninja", "-C", "build")
    result = work.run(harness.SOURCE / ".ci" / "check-layout", ".", "build", status=None)
    assert (result.returncode, result.stderr) == (1 if result.stdout else 0, "")
    return result.stdout.splitlines()


def test_sound_project_passes(work):
    assert faults(work, {}) == []


def test_each_breach_is_named(work):
    assert faults(work, {
        "doc/architecture.md": TABLE + "| `gone/` | |\n| `base/` | |\n",
        "lib/part19.c": "",
        "lib/stacks/walk.c": "",
        "base/up.h": '#include "lib/api.h"\n#include "../tests/help.h"\n',
        "tests/help.h": "",
        "tools/report/up.h": '#include "../main.h"\n',
        "tools/other.h": '# include <lib/api.h>\n#include "tool.h"\n',
        "lib/part0.c": "#include <valgrind/callgrind.h>\n",
    }) == [
        "lib/ has 21 C sources; the limit is 20",
        "lib/stacks/ is missing from the table in doc/architecture.md",
        "base/ has 2 places in the table in doc/architecture.md",
        "gone/ is in the table in doc/architecture.md, but does not exist",
        "base/up.h includes lib/api.h, whose folder comes later in doc/architecture.md",
        "base/up.h includes tests/help.h, which is not part of the product",
        "lib/part0.c includes valgrind/callgrind.h, which is Valgrind's",
        "tools/other.h includes lib/api.h, which belongs to another binary",
        "tools/other.h includes vgtool/tool.h, which belongs to another binary",
        "tools/report/up.h includes tools/main.h, whose folder comes later in doc/architecture.md",
    ]


def test_circle_through_an_archive_is_named(work):
    (fault,) = faults(work, {"base/text.c": "int main(void);\nint text(void) { return main(); }\n"})
    assert fault.startswith("a circle: ")
    for call in "load in tools/report/read.c", "text in base/text.c", "main in tools/main.c":
        assert f"calls {call}" in fault

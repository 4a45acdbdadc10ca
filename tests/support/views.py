# SPDX-License-Identifier: MIT
"""What the tests of the exports, the page and `watch` share."""
import os
import subprocess

import harness

FORMATS = ["html", "pprof", "callgrind", "folded", "trace", "csv"]
# From a user's bytes to what every view must show for them.
AWKWARD = {
    b"</script><img src=x onerror=alert(1)><!--": "</script><img src=x onerror=alert(1)><!--",
    b"say \"hi\", it's &amp; \\": "say \"hi\", it's &amp; \\",
    b"\x1b[2J\nfn=(1) x\r\t\x07": r"\x1b[2J\x0afn=(1) x\x0d\x09\x07",
    b"bad \xff\xc3 \xe2\x80\xae": r"bad \xff\xc3 \xe2\x80\xae",
    b"a;b 12": "a;b 12",
    b"=SUM(A1);@x": "=SUM(A1);@x",
    "Größe 時間".encode(): "Größe 時間",
}
AWKWARD_FUNCTION = (b"f<b>;\"\x1b\xff", r'f<b>;"\x1b\xff')


def measure_awkward(build, work, backend):
    program = work.folder / "awkward"
    subprocess.run(
        ["objcopy", "--strip-debug", b"--redefine-sym=awkward_function=" + AWKWARD_FUNCTION[0],
         build("views/awkward_names.c"), program], check=True)
    return work.measure(program, *map(os.fsdecode, AWKWARD), BACKEND=backend, LOG=1)


def measure_dispatcher(build, work, **settings):
    program = build(harness.SOURCE / "examples" / "dispatcher.c")
    return harness.region(work.measure(program, **{"BACKEND": "valgrind", **settings}), "round")


def export(work, kind, *options, captures=("capture",)):
    work.report("export", f"--format={kind}", "-o", f"out.{kind}", *options, *captures)
    return work.folder / f"out.{kind}"

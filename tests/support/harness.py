# SPDX-License-Identifier: MIT
"""Builds test programs against the build folder, runs them, and reads their captures."""
import contextlib
import fcntl
import hashlib
import json
import os
import pathlib
import signal
import subprocess
import sys
import threading
import time

SOURCE = pathlib.Path(__file__).resolve().parents[2]
BUILD = pathlib.Path(os.environ.get("PEAKPROF_TEST_BUILD", SOURCE / "build")).resolve()
PROGRAMS = SOURCE / "tests" / "programs"
GOLDEN = SOURCE / "tests" / "golden"
REPORT = BUILD / "tools" / "peakprof-report"
RUN = BUILD / "tools" / "peakprof-run"
# As in meson's -Db_sanitize; test programs must be built to match the library.
SANITIZE = os.environ.get("PEAKPROF_TEST_SANITIZE", "none")
COMPILER = os.environ.get("CC", "cc")
CXX_COMPILER = os.environ.get("CXX", "c++")
# A process's greatest size starts at that of its parent, so this gives it a small one.
AFRESH = ["sh", "-c", '"$@"; exit', "sh"]
# The leaves of a sampled tree that a busy machine may add anywhere.
UNSAMPLED = {"[kernel]", "[blocked]", "[preempted]"}
# Seconds after which something counts as hung, however busy the machine is.
PATIENCE = 300

# A tree may be 512 calls deep, and each is two levels of JSON.
sys.setrecursionlimit(5000)


@contextlib.contextmanager
def locked(path):
    """Keeps the other workers of this run out."""
    with open(path, "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def eventually(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, f"still untrue after {PATIENCE} s"
        time.sleep(0.02)


def line_of(mark, source):
    """The number of the one line that ends in the comment `mark`."""
    lines = (PROGRAMS / source).read_text().splitlines()
    (number,) = [at for at, line in enumerate(lines, 1)
                 if line.endswith((f"/* {mark} */", f"// {mark}"))]
    return number


def compile_command(source, *flags, link="shared", compiler=None):
    """`link` is shared, static or None."""
    library = {
        "shared": [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lpeakprof"],
        "static": [f"{BUILD}/lib/libpeakprof.a"],
        None: [],
    }[link]
    sanitize = [] if SANITIZE == "none" else [f"-fsanitize={SANITIZE}"]
    compiler = compiler or (CXX_COMPILER if source.suffix == ".cpp" else COMPILER)
    return [compiler, "-O2", "-g", "-D_GNU_SOURCE", f"-I{SOURCE}/include", *sanitize, source,
            *library, "-pthread", *flags]


class Compiler:
    """Compiles each program once for each set of flags, for all who share the folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, source, *flags, link="shared", compiler=None):
        """`source` is in tests/programs unless absolute."""
        command = compile_command(PROGRAMS / source, *flags, link=link, compiler=compiler)
        folder = self.folder / hashlib.sha256(repr(command).encode()).hexdigest()[:10]
        folder.mkdir(parents=True, exist_ok=True)
        output = folder / pathlib.Path(source).stem
        with locked(folder / "lock"):
            if not output.exists():
                subprocess.run([*command, "-o", output], check=True)
        return output


class Workspace:
    """A scratch folder to run programs in. Keyword arguments in capitals become PEAKPROF_*."""

    def __init__(self, folder):
        self.folder = folder
        self.live = folder / "live"
        self.live.mkdir()
        self.started, self.overdue = {}, []

    def environment(self, env=None, **settings):
        values = {k: v for k, v in os.environ.items() if not k.startswith("PEAKPROF_")}
        settings = {"OUTPUT": "capture", "LIVE_DIR": self.live, **settings}
        values.update({f"PEAKPROF_{k}": str(v) for k, v in settings.items() if v is not None})
        return {**values, **(env or {})}

    def run(self, *command, status=0, env=None, stdin=None, timeout=PATIENCE, **settings):
        """Fails the test unless the command exits with `status`; None takes any."""
        result = subprocess.run(
            [str(word) for word in command], cwd=self.folder, input=stdin, timeout=timeout,
            env=self.environment(env, **settings), capture_output=True, errors="replace")
        assert status is None or result.returncode == status, result.stdout + result.stderr
        assert "Sanitizer:" not in result.stderr and "runtime error:" not in result.stderr, \
            result.stderr
        return result

    def start(self, *command, env=None, **settings):
        return self.spawn(command, self.environment(env, **settings))

    def spawn(self, command, env, stdin=subprocess.PIPE, detach=os.setsid):
        """The process must come to lead a group. That is killed when its time is up, so no read
        from it and no wait for it needs a deadline of its own."""
        def prepare():
            detach()
            # A shell's background job ignores SIGINT, and would hand that down.
            for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, [])

        def give_up():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
                self.overdue.append(command)

        process = subprocess.Popen(
            [str(word) for word in command], cwd=self.folder, env=env, preexec_fn=prepare,
            stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace")
        timer = self.started[process] = threading.Timer(PATIENCE, give_up)
        timer.daemon = True
        timer.start()
        return process

    def end_what_still_runs(self):
        for process, timer in self.started.items():
            timer.cancel()
            timer.join()
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        assert not self.overdue, f"ran for over {PATIENCE} s: {self.overdue}"

    def live_bytes(self):
        """The start of the one live file, which may end in a long hole."""
        (path,) = self.live.iterdir()
        with path.open("rb") as file:
            return file.read(1 << 18)

    def report(self, *arguments, status=0):
        return self.run(REPORT, *arguments, status=status)

    def load(self, path="capture", *options):
        return json.loads(self.report("show", "--format=json", *options, path).stdout)

    def measure(self, *command, **options):
        """Runs a program and returns its capture as JSON."""
        self.run(*command, **options)
        return self.load()


def region(capture, name):
    (found,) = [each for each in capture["regions"] if each["name"] == name]
    return found


def functions(stack):
    return [frame.get("function") for frame in stack]


def walk(node, path=()):
    """Yields (path, node) for a whole tree; the root's path is empty."""
    yield path, node
    for child in node.get("children", []):
        yield from walk(child, path + (child["function"],))

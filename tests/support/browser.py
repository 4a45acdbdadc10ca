# SPDX-License-Identifier: MIT
"""Real Chromium or Firefox. Methods are those of `commands` in browser.js."""
import functools
import json
import pathlib
import shutil
import subprocess

HERE = pathlib.Path(__file__).resolve().parent
NODE_MODULES = HERE.parents[1] / "node_modules"
LAPTOP = {"width": 1280, "height": 800}


def missing(name):
    """What keeps the browser from starting here, or None."""
    for program in (name, "node"):
        if not shutil.which(program):
            return f"{program} is not on PATH: run scripts/packages test"
    if not (NODE_MODULES / "playwright-core").exists():
        return "the npm packages are missing: run scripts/node-packages"
    return None


class Browser:
    def __init__(self, name):
        self.driver = subprocess.Popen(
            ["node", HERE / "browser.js", name, shutil.which(name)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.communicate(timeout=60)

    def __getattr__(self, command):
        return functools.partial(self.call, command)

    def call(self, *request):
        print(json.dumps(request), file=self.driver.stdin, flush=True)
        reply = json.loads(self.driver.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply.get("result")

    def open_report(self, path, **options):
        """Returns the seconds from the start of loading until the report was painted."""
        self.open(path.as_uri(), {"viewport": LAPTOP, **options})
        return self.wait_for_report()

    def wait_for_report(self):
        return self.page("evaluate", """(async () => {
            const frame = () => new Promise(requestAnimationFrame);
            while (!document.querySelector("main") && performance.now() < 60000) await frame();
            await frame();
            await frame();
            return performance.now() / 1000;
        })()""")

    def texts(self, selector):
        return self.locator(selector, "allTextContents")

# SPDX-License-Identifier: MIT
"""The markers' meaning, and the fixtures that any test may ask for."""
import pytest

import browser
import harness
import hosting
import machine
import plans
import views


def pytest_runtest_setup(item):
    if item.get_closest_marker("valgrind") and machine.lacks_valgrind():
        pytest.skip(machine.lacks_valgrind())
    for marker in ("valgrind", "unsanitized"):
        if harness.SANITIZE != "none" and item.get_closest_marker(marker):
            pytest.skip("cannot run under a sanitizer; the plain build runs it")
    if harness.SANITIZE == "thread" and item.get_closest_marker("prompt_signals"):
        pytest.skip("ThreadSanitizer holds signals back; the other builds run it")


@pytest.fixture(scope="session")
def shared_folder(request, tmp_path_factory):
    """One for the whole run, however many workers it has."""
    folder = tmp_path_factory.getbasetemp()
    return folder.parent if hasattr(request.config, "workerinput") else folder


@pytest.fixture(scope="session")
def build(shared_folder):
    return harness.Compiler(shared_folder / "programs")


@pytest.fixture(scope="session")
def probes(build):
    return machine.Probes(build)


@pytest.fixture
def perf(probes):
    """For a test of causes or samples, which the kernel must allow."""
    if probes.lacks_perf():
        pytest.skip(probes.lacks_perf())


@pytest.fixture
def work(tmp_path):
    workspace = harness.Workspace(tmp_path)
    yield workspace
    workspace.end_what_still_runs()


@pytest.fixture(params=["clock", hosting.VALGRIND])
def backend(request):
    return request.param


@pytest.fixture
def host(request, build, work):
    return hosting.Host(getattr(request, "param", "clock"), build, work)


@pytest.fixture
def record(build, work):
    return plans.Recorder(build, work)


def start_browser(name):
    if browser.missing(name):
        pytest.skip(browser.missing(name))
    with browser.Browser(name) as running:
        yield running


@pytest.fixture(scope="session")
def chromium():
    yield from start_browser("chromium")


@pytest.fixture(scope="session")
def firefox():
    yield from start_browser("firefox")


@pytest.fixture
def page(request, work):
    """Opens the export of the test's capture. The console must stay silent."""
    view = request.getfixturevalue(getattr(request, "param", "chromium"))

    def show(*options, captures=("capture",), **browser_options):
        view.open_report(views.export(work, "html", *options, captures=captures), **browser_options)
        return view
    yield show
    assert view.complaints() == []

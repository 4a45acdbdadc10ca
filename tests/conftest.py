# SPDX-License-Identifier: MIT
import pytest

import harness


def pytest_configure(config):
    config.addinivalue_line("markers", "valgrind: runs a program under Valgrind")
    config.addinivalue_line("markers", "unsanitized: measures what a sanitizer would distort")


def pytest_runtest_setup(item):
    if item.get_closest_marker("valgrind") and not list(harness.BUILD.glob("vgtool/peakprof-*")):
        pytest.skip("built without the Valgrind tool")
    for marker in ("valgrind", "unsanitized"):
        if harness.SANITIZE != "none" and item.get_closest_marker(marker):
            pytest.skip("cannot run under a sanitizer; the plain build runs it")


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return harness.Compiler(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def work(tmp_path):
    return harness.Workspace(tmp_path)


@pytest.fixture(params=["clock", pytest.param("valgrind", marks=pytest.mark.valgrind)])
def backend(request):
    return request.param

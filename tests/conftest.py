import signal

import pytest

from harness import BINARY, Desktop, Sandbox, isolate, new_canary
from privacy.token_endpoint import TokenEndpoint

# Before any thread starts, and before any test can reach a network.
ISOLATED = isolate()

# A background job ignores these, and children would inherit that. They don't inherit a handler.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_report_header():
    return [f"binary: {BINARY}", f"network: {'loopback only' if ISOLATED else 'NOT isolated'}"]


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_mounts") and not ISOLATED:
        pytest.skip("this machine allows no mount namespace")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Shows what the engine printed beside a failure."""
    report = yield
    for value in getattr(item, "funcargs", {}).values() if report.failed else ():
        if isinstance(value, Sandbox):
            report.sections.append(("sennight", value.logs()[-4000:]))
    return report


@pytest.fixture
def box():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def desktop(box):
    with Desktop(box) as started:
        yield started


@pytest.fixture
def tokens(box):
    with TokenEndpoint(box) as endpoint:
        yield endpoint
        endpoint.shutdown()


@pytest.fixture
def canary():
    return new_canary()

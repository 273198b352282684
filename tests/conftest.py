import contextlib
import shlex
import signal
import sys
import tomllib
from fnmatch import fnmatchcase

import pytest

from harness import BINARY, Desktop, Sandbox, is_isolated, isolate, layer_works, new_canary, system
from harness.isolation import can_isolate
from harness.local_server import LocalServer
from harness.paths import HARNESS
from harness.webdriver import WebDriver, WebDriverError
from privacy.token_endpoint import TokenEndpoint

# A background job ignores these, and children would inherit that. They don't inherit a handler.
for number in () if system.WINDOWS else (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

SKIPS = tomllib.loads((HARNESS.parent / "systems/skips.toml").read_text())


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.option.slow:
        slow = [item for item in items if item.get_closest_marker("slow")]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if item not in slow]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """Before any thread starts, and before any test can reach a network."""
    if hasattr(config, "workerinput"):
        config.option.basetemp = None  # The one that it was given is in a /tmp that it can't see.
    if hasattr(config, "workerinput") or not config.option.numprocesses:
        isolate()
        layer_works()


def pytest_xdist_setupnodes(specs):
    start = ["env", f"PYTHONPATH={HARNESS.parent}", sys.executable, "-m", "harness.worker"]
    for spec in specs if system.LINUX else ():
        spec.python = shlex.join(start)


def pytest_report_header():
    return [f"binary: {BINARY}", f"network: {'loopback only' if can_isolate() else 'NOT isolated'}"]


def pytest_runtest_setup(item):
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    for reason, rule in SKIPS.items():
        is_named = any(fnmatchcase(item.nodeid, f"*{name}*") for name in rule["tests"])
        if is_named and system.NAMES & set(rule["on"]):
            pytest.skip(reason)
    if system.WINDOWS and parameters.get("agent") in ("codex", "opencode", "qwen"):
        pytest.skip("the tests for Windows install only Claude Code and Gemini CLI")
    if item.get_closest_marker("needs_mounts") and not is_isolated():
        pytest.skip("this machine allows no mount namespace")
    if item.get_closest_marker("needs_layer") and not layer_works():
        pytest.skip("this machine allows no overlay in a user namespace, so there is no layer")
    if item.get_closest_marker("runs_a_tool"):
        system.need(not system.WINDOWS, "the agents' shell tools need Git Bash or PowerShell")
        if system.LINUX and parameters.get("agent", "codex") == "codex":
            can_run = is_isolated() and not system.AS_MACOS
            system.need(can_run, "there is no namespace, so Codex can run no command")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Shows what the engine printed, and what the window said, beside a failure."""
    report = yield
    for value in getattr(item, "funcargs", {}).values() if report.failed else ():
        if isinstance(value, Sandbox):
            report.sections.append(("sennight", value.logs()[-4000:]))
        if isinstance(value, WebDriver):
            with contextlib.suppress(WebDriverError, OSError):
                report.sections.append(("the window", value.text()[-2000:]))
    return report


@pytest.fixture
def box():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def desktop(box):
    system.need(system.LINUX, "the harness has a desktop only on Linux")
    with Desktop(box) as started:
        yield started


@pytest.fixture
def tokens(box):
    system.need(system.LINUX, "the harness makes certificates only on Linux")
    with TokenEndpoint(box) as endpoint:
        yield endpoint
        endpoint.shutdown()


@pytest.fixture
def canary():
    return new_canary()


@pytest.fixture
def server(box):
    """A local model server, beside `box.model`, which stands for the providers."""
    local = LocalServer()
    local.choose(box)
    yield local
    local.close()

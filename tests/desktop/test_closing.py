"""Every way that an incognito window ends. The fault is a tool that refuses to stop."""

import signal
import time

import pytest

from desktop.steps import (
    assert_nothing_left,
    open_incognito,
    start_stubborn_tool,
    wait_purged,
)
from harness import INCOGNITO_TITLE, MAIN_TITLE, Desktop, Sandbox, WebDriver, wait_for
from harness.page import Page


@pytest.fixture
def app(box, desktop):
    box.add_scripted()
    return box.launch("--tray")


def test_each_way_of_closing_a_window_purges_it_and_the_app_lives_on(box, desktop, app, canary):
    triggers = {
        "destroyed from outside": lambda _, window: desktop.tool("xdotool", "windowclose", window),
        "purge": lambda space, _: box.sennight("purge", space),
        "socket": lambda space, _: box.rpc().workspace_purge(workspaceId=space.upper()),
    }
    for count, (name, close) in enumerate(triggers.items(), 1):
        space, window = open_incognito(box, desktop)
        start_stubborn_tool(box, space, canary)
        close(space, window)
        desktop.wait_closed(window)
        wait_for(lambda n=count: str(desktop.notifications).count("deleted") == n, name)
        assert_nothing_left(box, canary)
        assert app.poll() is None, name


def test_the_close_button_and_the_trays_quit_end_the_tool_once_confirmed(box, desktop, canary):
    box.add_scripted()
    page = Page(box)
    engine = box.engine()
    for quitting in (False, True):
        space, window = open_incognito(box, desktop)
        start_stubborn_tool(box, space, canary)
        page.enter("main" if quitting else space)
        if quitting:
            # So that what is gone was removed by the app itself.
            for guardian in box.processes("guardian"):
                guardian.kill(signal.SIGSTOP)
            desktop.tray_click("Quit")
        else:
            desktop.close_window(window)
        page.click_last("dialog [data-confirm]")
        wait_purged(box, space)
        assert box.processes("stubborn-tool") == []
    # The main window checks the agents in spaces of their own.
    wait_for(lambda: not engine.alive(), "the app to quit")
    assert_nothing_left(box, canary)


@pytest.mark.parametrize("how", ["quit", "SIGTERM", "SIGINT", "SIGHUP"])
def test_the_app_exits_only_after_every_window_is_purged(box, desktop, app, canary, how):
    for _ in range(2):
        space, _ = open_incognito(box, desktop)
        start_stubborn_tool(box, space, canary)
    # So that what is gone was removed by the app itself.
    for guardian in box.processes("guardian"):
        guardian.kill(signal.SIGSTOP)

    if how == "quit":
        box.sennight("quit")
        assert_nothing_left(box, canary)
    else:
        app.send_signal(signal.Signals[how])
    assert app.wait(60) == 0
    assert_nothing_left(box, canary)


@pytest.mark.parametrize("loss", ["display", "bus", "logout", "SIGKILL"])
def test_losing_the_session_leaves_nothing_without_another_launch(box, desktop, app, canary, loss):
    space, _ = open_incognito(box, desktop)
    start_stubborn_tool(box, space, canary)
    if loss == "SIGKILL":
        app.kill()
    elif loss == "bus":
        desktop.bus.kill()
    else:
        if loss == "logout":
            app.terminate()
        desktop.x_server.kill()
    box.wait_no_processes()
    assert_nothing_left(box, canary)


def test_what_a_crash_left_goes_before_a_window_opens_and_is_not_restored(
    box, desktop, app, canary
):
    space, window = open_incognito(box, desktop)
    start_stubborn_tool(box, space, canary)
    app.send_signal(signal.SIGSTOP)
    (guardian,) = box.processes("guardian")
    guardian.kill()
    app.kill()
    desktop.wait_closed(window)
    assert box.in_ram(canary) and box.processes("stubborn-tool")

    box.spawn_logged([box.binary])
    desktop.wait_window(MAIN_TITLE)
    assert not (box.spaces / space).exists()
    assert box.find(canary) == [] and box.processes("stubborn-tool") == []
    assert desktop.windows(INCOGNITO_TITLE) == []


def test_a_window_whose_page_hangs_can_still_be_closed_during_a_turn(box, desktop, app, canary):
    space, window = open_incognito(box, desktop)
    box.spawn_logged([box.binary, "ask", "--space", space, f"{canary} HANG"])
    wait_for(lambda: box.in_ram(canary), "the turn")
    (page,) = wait_for(lambda: box.processes("WebKitWebProcess"), "the page")
    page.kill(signal.SIGSTOP)
    for _ in range(3):
        desktop.tool("wmctrl", "-i", "-c", hex(window), check=False)
        time.sleep(0.2)
    desktop.wait_closed(window)
    wait_purged(box, space)
    assert box.in_ram(canary) == []


def test_a_failed_purge_brings_up_the_main_window_which_offers_retry(canary):
    with Sandbox(unprivileged=True) as box, Desktop(box) as desktop:
        box.add_scripted()
        driver = WebDriver(box)
        main = desktop.wait_window(MAIN_TITLE)
        space, window = open_incognito(box, desktop)
        box.ask(canary, "--space", space)
        desktop.close_window(main)
        desktop.wait_closed(main)

        box.spaces.chmod(0o500)
        desktop.close_window(window)
        desktop.wait_window(MAIN_TITLE)
        driver.switch_to("main")
        driver.wait_text(space)
        assert desktop.notifications == []
        box.spaces.chmod(0o700)
        buttons = "[...document.querySelectorAll('button')]"
        driver.js(f"{buttons}.find((button) => button.innerText.trim() === 'Retry').click()")
        wait_purged(box, space)
        assert box.find(canary) == []

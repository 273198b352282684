"""Launching, hiding and raising, with and without a tray."""

import re
import signal
from pathlib import Path

import pytest

from desktop.steps import close_when_idle, labels, open_incognito, say, wait_notice
from harness import INCOGNITO_TITLE, MAIN_TITLE, Desktop, wait_for


def geometry(desktop, window):
    facts = desktop.tool("xdotool", "getwindowgeometry", "--shell", window)
    return [int(n) for n in re.findall(r"^(?:X|Y|WIDTH|HEIGHT)=(-?\d+)", facts, re.M)]


def is_minimized(desktop, window):
    return "Iconic" in desktop.tool("xprop", "-id", window, "WM_STATE")


def test_a_second_launch_raises_the_first_window_where_it_was_left(box, desktop):
    box.add_scripted()
    app = box.launch()
    window = desktop.wait_window(MAIN_TITLE)
    desktop.tool("wmctrl", "-i", "-r", hex(window), "-e", "0,150,90,560,500")
    wait_for(lambda: geometry(desktop, window)[2:] == [560, 500], "the new size")
    place = geometry(desktop, window)

    open_incognito(box, desktop)
    box.sennight()
    wait_for(lambda: desktop.focused() == window, "the first window to come to the front")
    assert box.engine().pid == app.pid

    desktop.close_window(window)
    desktop.wait_closed(window)
    box.sennight()
    assert desktop.wait_window(MAIN_TITLE) == window
    wait_for(lambda: geometry(desktop, window) == place, "the same place")

    box.quit()
    box.launch()
    window = desktop.wait_window(MAIN_TITLE)
    wait_for(lambda: geometry(desktop, window) == place, "the same place after a restart")


def test_with_no_tray_the_main_window_stays_within_reach(box):
    box.add_scripted()
    with Desktop(box, tray=False) as desktop:
        box.launch("--tray")
        window = desktop.wait_window(MAIN_TITLE)
        desktop.close_window(window)
        wait_for(lambda: is_minimized(desktop, window), "the window to go to the task bar")
        box.sennight()
        wait_for(lambda: desktop.focused() == window, "the window to come back")

        host = desktop.start_tray_host()
        assert "Quit" in labels(desktop)
        desktop.close_window(window)
        desktop.wait_closed(window)
        host.kill()
        desktop.wait_window(MAIN_TITLE)


def test_with_no_tray_a_command_opens_no_window_that_was_not_asked_for(box):
    box.add_scripted()
    with Desktop(box, tray=False) as desktop:
        # Longer than the app waits for a tray to appear.
        box.ask("SLEEP:4")
        _, window = open_incognito(box, desktop)
        desktop.close_window(window)
        assert "still running" in wait_notice(desktop, "deleted")["body"]
        assert desktop.titles() == {}
        desktop.click_notification(1)
        desktop.wait_window(MAIN_TITLE)


def test_windows_work_with_no_session_bus(box, desktop, canary):
    box.add_scripted()
    box.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={box.runtime}/no-such-bus"
    box.launch("--tray")
    desktop.focus(desktop.wait_window(MAIN_TITLE))
    say(desktop, canary)
    wait_for(lambda: canary in str(box.json("list")), "the chat")


def test_a_headless_engine_opens_windows_once_it_is_given_a_display(box, desktop, canary):
    box.add_scripted()
    headless = {"DISPLAY": None, "DBUS_SESSION_BUS_ADDRESS": None}
    engine = box.serve(env=headless)
    refused = box.sennight("incognito", env=headless, check=False)
    assert refused.returncode == 1 and "display" in refused.stderr
    wait_for(lambda: box.space_folders() == [], "the unused space to go")

    _, window = open_incognito(box, desktop)
    (child,) = box.processes("sennight-desktop")
    assert "libwebkit" in Path(f"/proc/{child.pid}/maps").read_text()
    assert not re.search("libgtk|libwebkit", Path(f"/proc/{engine.pid}/maps").read_text())
    say(desktop, canary)
    wait_for(lambda: box.in_ram(canary), "the prompt")
    close_when_idle(desktop, window)
    wait_notice(desktop, "deleted")
    assert engine.poll() is None


def test_a_crashed_web_process_loses_nothing(box, desktop, canary):
    box.add_scripted()
    box.launch("--tray")
    space, window = open_incognito(box, desktop)
    say(desktop, canary)
    wait_for(lambda: box.in_ram(canary), "the prompt")
    agents = box.processes("scripted_agent")

    (page,) = box.processes("WebKitWebProcess")
    page.kill()
    wait_for(lambda: {p.pid for p in box.processes("WebKitWebProcess")} - {page.pid}, "a new page")
    say(desktop, "after the crash")
    (transcript,) = wait_for(lambda: box.in_ram("after the crash"), "the next prompt")
    assert canary in transcript.read_text() and transcript.is_relative_to(box.spaces / space)
    assert desktop.windows(INCOGNITO_TITLE) == [window]
    assert [p.pid for p in box.processes("scripted_agent")] == [p.pid for p in agents]
    assert box.on_disk(canary) == []


@pytest.mark.parametrize("dark", [True, False])
def test_a_window_has_the_desktops_shade_before_its_page_loads(box, desktop, dark):
    box.add_scripted()
    box.launch("--tray", env={"GTK_THEME": "Adwaita:dark" if dark else "Adwaita"})
    box.spawn_logged([box.binary, "incognito"])
    # Holding the page back makes the moment before its first paint last.
    (page,) = wait_for(lambda: box.processes("WebKitWebProcess"), "the page", every=0.005)
    page.kill(signal.SIGSTOP)
    window = desktop.wait_window(INCOGNITO_TITLE)

    def brightness():
        return float(desktop.tool("import", "-window", window, "-format", "%[fx:mean]", "info:"))

    seen = [brightness() for _ in range(3)]
    page.kill(signal.SIGCONT)
    if dark:
        seen += [brightness() for _ in range(15)]
        assert max(seen) < 0.3, seen
    else:
        wait_for(lambda: brightness() > 0.8, "a light window")


def test_a_reply_is_announced_only_when_its_window_is_not_in_front(box, desktop, canary):
    box.add_scripted()
    box.launch("--tray")
    _, window = open_incognito(box, desktop)
    go = box.root / "go"
    say(desktop, "seen at once")
    wait_for(lambda: box.in_ram("seen at once"), "the first turn")
    say(desktop, f"{canary} WAIT:{go}")
    wait_for(lambda: box.in_ram(canary), "the second turn")
    box.sennight()
    wait_for(lambda: desktop.focused() != window, "the main window")
    go.touch()

    notice = wait_notice(desktop, "has replied")
    assert desktop.notifications == [notice] and canary not in str(notice)
    desktop.click_notification(1)
    wait_for(lambda: desktop.focused() == window, "the click to raise the chat's window")

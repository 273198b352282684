import json
import time

from desktop.steps import say, wait_label, wait_one_space
from harness import INCOGNITO_TITLE, LAUNCHER_TITLE, wait_for


def press_until(desktop, keys, title):
    """Nothing says when a shortcut has been bound."""

    def opened():
        if not desktop.windows(title):
            desktop.key(keys)
            time.sleep(1)
        return desktop.windows(title)

    return wait_for(opened, f"{keys} to open {title}")[0]


def test_the_shortcuts_open_windows_ready_for_typing_and_can_be_changed(box, desktop, canary):
    box.add_scripted()
    box.launch("--tray")
    rpc = box.rpc()
    defaults = rpc.settings_get()
    quick = defaults["quick_shortcut"].lower()
    launcher = press_until(desktop, quick, LAUNCHER_TITLE)
    desktop.close_window(launcher)
    desktop.wait_closed(launcher)

    desktop.key("Num_Lock", quick)
    wait_for(lambda: desktop.focused() == launcher, "the hidden window to take the focus")
    say(desktop, canary)
    wait_for(lambda: canary in str(box.json("list")), "the typed prompt")

    # A held key repeats, and must open one window.
    incognito = defaults["incognito_shortcut"].lower()
    desktop.tool("xdotool", "keydown", incognito, "sleep", 1.5, "keyup", incognito)
    desktop.wait_window(INCOGNITO_TITLE)
    wait_one_space(box)

    desktop.close_window(launcher)
    desktop.wait_closed(launcher)
    rpc.settings_set(quick_shortcut="Ctrl+Shift+Comma", incognito_shortcut="")
    press_until(desktop, "ctrl+shift+comma", LAUNCHER_TITLE)
    desktop.close_window(launcher)
    desktop.wait_closed(launcher)
    desktop.key(incognito, "ctrl+shift+comma")
    desktop.wait_window(LAUNCHER_TITLE)
    wait_one_space(box)


def test_in_a_wayland_session_the_portal_sets_the_shortcuts_and_has_the_last_word(box, desktop):
    box.add_scripted()
    portal = desktop.start_portal()
    box.launch("--tray", env={"XDG_SESSION_TYPE": "wayland"})
    wait_label(desktop, "Ask (Ctrl+A)")
    assert json.loads(portal.stdout.readline()) == ["CTRL+ALT+space", "SHIFT+CTRL+ALT+space"]

    desktop.press_in_portal(1)
    launcher = desktop.wait_window(LAUNCHER_TITLE)
    wait_for(lambda: desktop.focused() == launcher, "the window to take the focus")
    desktop.press_in_portal(1)
    desktop.wait_closed(launcher)
    desktop.press_in_portal(2)
    desktop.wait_window(INCOGNITO_TITLE)

    box.rpc().settings_set(quick_shortcut="Super+J", incognito_shortcut="")
    assert json.loads(portal.stdout.readline()) == ["LOGO+j"]


def test_the_shortcuts_come_back_when_the_portal_closes_their_session(box, desktop):
    portal = desktop.start_portal()
    box.launch("--tray", env={"XDG_SESSION_TYPE": "wayland"})
    first = portal.stdout.readline()
    wait_label(desktop, "Ask (Ctrl+A)")

    desktop.close_portal_session()

    assert portal.stdout.readline() == first
    wait_label(desktop, "Ask (Ctrl+A)")
    desktop.press_in_portal(1)
    desktop.wait_window(LAUNCHER_TITLE)

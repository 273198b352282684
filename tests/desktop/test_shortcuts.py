import time

from desktop.steps import say
from harness import INCOGNITO_TITLE, MAIN_TITLE, wait_for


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
    main = press_until(desktop, quick, MAIN_TITLE)
    desktop.close_window(main)
    desktop.wait_closed(main)

    desktop.key("Num_Lock", quick)
    wait_for(lambda: desktop.focused() == main, "the hidden window to take the focus")
    say(desktop, canary)
    wait_for(lambda: canary in str(box.json("list")), "the typed prompt")

    # A held key repeats, and must open one window.
    incognito = defaults["incognito_shortcut"].lower()
    desktop.tool("xdotool", "keydown", incognito, "sleep", 1.5, "keyup", incognito)
    desktop.wait_window(INCOGNITO_TITLE)
    assert len(box.space_folders()) == 1

    desktop.close_window(main)
    desktop.wait_closed(main)
    rpc.settings_set(quick_shortcut="Ctrl+Shift+Comma", incognito_shortcut="")
    press_until(desktop, "ctrl+shift+comma", MAIN_TITLE)
    desktop.close_window(main)
    desktop.wait_closed(main)
    desktop.key(incognito, "ctrl+shift+comma")
    desktop.wait_window(MAIN_TITLE)
    assert len(box.space_folders()) == 1

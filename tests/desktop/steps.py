"""Steps that several of the desktop tests take."""

import re

from harness import INCOGNITO_TITLE, wait_for, walk

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def open_incognito(box, desktop, *args):
    """Returns the space and its window."""
    before = set(desktop.titles())
    space = box.json("incognito", *args)["space"]
    (window,) = wait_for(lambda: set(desktop.windows(INCOGNITO_TITLE)) - before, "the window")
    wait_for(lambda: desktop.focused() == window, "the window to take the focus")
    return space, window


def use_a_reachable_agent(box):
    """Claude Code, unless the checkout is in a folder that the sandbox's user cannot enter."""
    if box.run(["sh", "-c", "command -v claude-agent-acp && node -v"], check=False).returncode:
        box.add_scripted()


def say(desktop, text):
    desktop.type(text)
    desktop.key("Return")


def close_when_idle(desktop, window):
    """While a turn runs, the close button only asks."""

    def closed():
        desktop.tool("wmctrl", "-i", "-c", hex(window), check=False)
        return window not in desktop.titles()

    wait_for(closed, "the window to close", every=0.3)


def start_stubborn_tool(box, space, canary):
    """Leaves a tool in the space that hides, ignores TERM and keeps writing the canary."""
    box.ask(f"{canary} STUBBORN", "--space", space)
    wait_for(lambda: box.processes("stubborn-tool") and box.in_ram(canary), "the tool")


def assert_nothing_left(box, canary):
    assert box.space_folders() == []
    assert box.find(canary) == []
    assert box.processes("stubborn-tool") + box.processes("scripted_agent") == []


def wait_one_space(box):
    """On first use, the main window checks each agent in a space that soon goes."""
    wait_for(lambda: len(box.space_folders()) == 1, "exactly one space")


def wait_purged(box, space):
    wait_for(lambda: not (box.spaces / space).exists(), "the space's folder to go")


def session_ids(folder):
    """Claude Code and Codex both end a transcript's name with the session's id."""
    found = (re.search(f"({UUID}).jsonl$", path.name) for path in walk(folder, "*.jsonl"))
    return {match[1] for match in found if match}


def labels(desktop):
    return [item["label"] for item in desktop.tray_menu()]


def wait_label(desktop, start):
    def found():
        return [label for label in labels(desktop) if label.startswith(start)]

    return wait_for(found, f"{start!r} in the tray")[0]


def wait_notice(desktop, text):
    def found():
        return [notice for notice in desktop.notifications if text in notice["summary"]]

    return wait_for(found, f"a notification with {text!r}")[0]


def make_chats(box, names, hours_apart=1):
    """Saves a chat under each name, the first at the real time, and quits. Returns their ids."""
    box.add_scripted()
    box.set_clock(hours=0)
    box.serve()
    ids = []
    with box.rpc() as rpc:
        for number, name in enumerate(names):
            box.set_clock(hours=number * hours_apart)
            ids.append(rpc.chat_create()["id"])
            rpc.turn(ids[-1], "hello")
            rpc.chat_rename(chat=ids[-1], name=name)
    box.quit()
    return ids

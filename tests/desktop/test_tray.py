"""The real tray icon, read and clicked over D-Bus."""

import pytest

from desktop.steps import (
    labels,
    make_chats,
    open_incognito,
    wait_label,
    wait_notice,
    wait_one_space,
)
from harness import INCOGNITO_TITLE, MAIN_TITLE, wait_for

FIXED = ["New quick chat", "New incognito window", "Ask (Ctrl+Alt+Space)", "Open"]


def rows(desktop):
    return [item for item in desktop.tray_menu() if item["children"]]


def wait_rows(desktop, *names):
    def listed():
        return [row["label"].rpartition(" (")[0] for row in rows(desktop)]

    wait_for(lambda: listed() == list(names), f"the tray to list {names}")


def icon(desktop):
    return desktop.tray_item()["IconPixmap"]


def test_the_tray_opens_windows_and_the_app_lives_on_without_any(box, desktop):
    box.add_scripted()
    app = box.launch("--tray")
    wait_for(lambda: labels(desktop) == [*FIXED, "Quit"], "the menu, naming the shortcut")
    assert desktop.titles() == {}

    desktop.tray_click("Open")
    main = desktop.wait_window(MAIN_TITLE)
    desktop.close_window(main)
    desktop.wait_closed(main)
    box.ask("an older chat")
    desktop.tray_click("New quick chat")
    assert desktop.wait_window(MAIN_TITLE) == main
    wait_for(lambda: any(chat["empty"] for chat in box.json("list")), "a new chat")

    desktop.tray_click("New incognito window")
    desktop.wait_window(INCOGNITO_TITLE)
    wait_one_space(box)
    assert app.poll() is None


def test_expiring_chats_are_listed_soonest_first_and_can_be_saved(box, desktop):
    names = ["Tom & Jerry", "snake_case_name", "<b>bold</b> &amp;", "two\nlines", *"abcdefg"]
    shown = [name.replace("\n", " ") for name in names]
    ids = make_chats(box, [*names, "has over 48 hours"])
    box.set_clock(days=5, hours=10.5)
    box.launch("--tray")

    wait_rows(desktop, *shown[:8])
    menu = labels(desktop)
    assert menu[4:7] == [
        "Expiring soon",
        "Tom & Jerry (37 hours left)",
        "snake_case_name (38 hours left)",
    ]
    assert menu[-5:] == [
        "3 more…",
        "Another week for all",
        "Recent chats",
        "has over 48 hours",
        "Quit",
    ]
    actions = [item["label"] for item in rows(desktop)[0]["children"]]
    assert actions == ["Open", "Keep", "Another week", "Delete…"]

    desktop.tray_click("Tom & Jerry", "Keep")
    wait_rows(desktop, *shown[1:9])
    assert box.json("show", ids[0])["kind"] == "kept"
    desktop.tray_click("snake_case_name", "Another week")
    wait_rows(desktop, *shown[2:10])
    assert ids[1] not in str(box.json("list", "--expiring"))
    assert box.json("show", ids[1])["kind"] == "quick"
    box.sennight("rename", ids[2], "renamed")
    box.sennight("delete", ids[3])
    wait_rows(desktop, "renamed", *shown[4:])
    assert not any("more…" in label for label in labels(desktop))
    desktop.tray_click("Another week for all")
    wait_rows(desktop)
    assert box.json("list", "--expiring") == []


def test_a_click_meant_for_one_chat_never_reaches_the_chat_that_took_its_place(box, desktop):
    ids = make_chats(box, "abcdefghij")
    box.set_clock(days=6)
    box.launch("--tray")
    wait_rows(desktop, *"abcdefgh")
    stale = {item["label"]: item["id"] for item in rows(desktop)[0]["children"]}

    # The menu keeps its shape, and each chat moves up a place.
    box.sennight("keep", ids[0])
    wait_rows(desktop, *"bcdefghi")
    current = {item["id"] for row in rows(desktop) for item in row["children"]}
    assert current.isdisjoint(stale.values())


def test_time_left_counts_down_and_a_chat_joins_the_list_by_itself(box, desktop):
    make_chats(box, ["first", "second"], hours_apart=47)
    box.set_clock(days=7, hours=-1, seconds=-15)
    box.launch("--tray")
    wait_label(desktop, "first (")
    wait_label(desktop, "first (59 minutes left)")
    wait_label(desktop, "second (47 hours left)")


def test_the_icon_tells_plain_expiring_incognito_and_waiting_apart(box, desktop, canary):
    (chat,) = make_chats(box, ["old"])
    box.set_clock(days=6)
    box.launch("--tray")
    wait_label(desktop, "old (")
    expiring = icon(desktop)
    box.sennight("keep", chat)
    wait_for(lambda: labels(desktop) == [*FIXED, "Recent chats", "old", "Quit"], "a plain menu")
    plain = icon(desktop)

    spaces, windows = zip(*(open_incognito(box, desktop) for _ in range(2)), strict=True)
    box.ask(canary, "--space", spaces[0])
    wait_label(desktop, "Incognito: 2 open")
    incognito = icon(desktop)
    for _, window in sorted(zip(spaces, windows, strict=True)):
        desktop.tray_click("Incognito: 2 open")
        wait_for(lambda window=window: desktop.focused() == window, "each window in turn")
    assert canary not in str([desktop.tray_menu(), desktop.tray_item(), desktop.titles()])

    rpc = box.rpc()
    rpc.chat_send(chat=chat, text=f"{canary} PERMISSION")
    wait_label(desktop, "1 agent is waiting for you")
    waiting = icon(desktop)
    assert len({str(state) for state in (plain, expiring, incognito, waiting)}) == 4
    wait_notice(desktop, "waiting for your answer")
    assert canary not in str(desktop.notifications)
    desktop.tray_click("1 agent is waiting")
    desktop.wait_window(MAIN_TITLE)

    rpc.chat_stop(chat=chat)
    for space in spaces:
        box.sennight("purge", space)
    wait_for(lambda: icon(desktop) == plain, "the plain icon")


@pytest.mark.parametrize(("hours_left", "words"), [(23, "within a day"), (-99, "within 8 hours")])
def test_one_notification_warns_of_all_expiring_chats_and_names_none(
    box, desktop, canary, hours_left, words
):
    make_chats(box, [canary] * 3, hours_apart=0)
    box.set_clock(days=7, hours=-hours_left)
    box.launch("--tray")
    notice = wait_notice(desktop, words)
    assert notice["summary"].startswith("3 quick chats")
    wait_label(desktop, canary)
    assert desktop.notifications == [notice]
    assert canary not in str(notice)
    assert len(box.json("list")) == 3

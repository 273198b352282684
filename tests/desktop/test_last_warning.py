"""Expiry's warnings count only once someone can see them."""

from desktop.steps import wait_label, wait_notice
from harness import MAIN_TITLE, Desktop, wait_for
from harness.page import Page


def use_headless(box, **offset):
    """As a git hook would. With `timers` the uptime moves too, so the time has really passed."""
    box.set_clock(timers=True, **offset)
    box.ask("hello", "--incognito")
    box.quit()


def save_chat(box, prompt):
    box.add_scripted()
    box.set_clock(days=0)
    chat = box.ask(prompt)["chat"]
    box.quit()
    return chat


def test_a_headless_engine_uses_up_no_warning_and_each_says_what_holds_files(box):
    chat = save_chat(box, "RUN:echo work > notes.txt")
    for days, words in ((6.1, "within a day"), (14, "within 8 hours")):
        use_headless(box, days=days)
        box.set_clock(timers=True, days=days, hours=2)
        with Desktop(box) as desktop:
            box.launch("--tray")
            assert "1 chat holds files" in wait_notice(desktop, words)["body"]
            assert wait_label(desktop, "RUN:").endswith(", holds files)")
            assert (box.chats / chat / "work/notes.txt").exists()
            box.quit()
        del box.env["DISPLAY"], box.env["DBUS_SESSION_BUS_ADDRESS"]


def test_a_working_day_in_the_tray_ends_the_warning_and_a_notification_counts_what_went(box):
    chat = save_chat(box, "hello")
    box.set_clock(timers=True, days=14)
    with Desktop(box) as desktop:
        box.launch("--tray")
        wait_label(desktop, "hello (7 hours left)")
        box.set_clock(timers=True, days=14, hours=8, minutes=1)
        wait_for(lambda: not box.json("list"), "the chat to expire")
        wait_notice(desktop, "1 quick chat has expired")
        assert not (box.chats / chat).exists()


def test_with_no_tray_the_hours_run_only_while_the_window_is_in_sight(box):
    save_chat(box, "RUN:echo work > notes.txt")
    box.set_clock(days=14)
    with Desktop(box, tray=False) as desktop:
        page = Page(box)
        page.wait_text("1 chat is about to be deleted. 1 holds files.")
        page.button("Review")
        page.wait_text("Holds files", ".expiring")
        wait_for(lambda: "7 hours left" in box.sennight("list").stdout, "the last hours")
        desktop.tool("xdotool", "windowminimize", desktop.wait_window(MAIN_TITLE))
        wait_for(lambda: "23 hours left" in box.sennight("list").stdout, "the last day")

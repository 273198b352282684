"""The window, the tray and the command line tell the same time."""

from datetime import datetime, timedelta

from desktop.steps import make_chats, wait_label
from harness import wait_for
from harness.page import Page


def test_the_tab_the_tray_and_the_list_agree_and_count_down(box, desktop):
    make_chats(box, ["soon"])
    box.set_clock(days=6, hours=22, minutes=10)
    page = Page(box)

    def all_say(short, words):
        wait_for(lambda: page.texts(".left") == [short], f"the tab to say {short}")
        assert f"Expires in {words}" in page.text(".footer")
        wait_label(desktop, f"soon ({words} left)")
        assert f"{words} left" in box.sennight("list").stdout

    all_say("1h", "1 hour")

    # Both must now change by themselves, a few seconds after they last looked at the clock.
    (chat,) = box.json("list")
    due = datetime.fromisoformat(chat["expires_at"])
    ahead = due - datetime.now(due.tzinfo) - timedelta(hours=1, seconds=4)
    box.set_clock(seconds=ahead.total_seconds())
    box.sennight()
    box.sennight("rename", chat["id"], "soon")
    all_say("59m", "59 minutes")

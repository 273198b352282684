"""The list of chats: a page in a narrow window, and a sidebar in a wide one."""

from desktop.steps import make_chats
from harness import MAIN_TITLE, wait_for
from harness.page import Page
from harness.webdriver import DOWN, ENTER, ESCAPE, SHIFT, TAB

END, DELETE = "\ue010", "\ue017"
LONG = "how to rotate the staging database's password without logging out those who are signed in"


def test_chats_are_grouped_and_several_are_changed_at_once_by_keyboard(box, desktop):
    ids = make_chats(box, ["a", "b", "c", "d", "e", "kept"], hours_apart=24)
    box.set_clock(days=6, hours=12)
    box.serve()
    rpc = box.rpc()
    rpc.chat_keep(chat=ids[5], keep=True)
    box.ask(LONG)
    box.ask("RUN:touch notes", "--chat", ids[4])
    rpc.chat_extend(chat=ids[3])
    box.quit()
    page = Page(box)
    rpc = box.rpc()
    rpc.chat_send(chat=ids[3], text="PERMISSION")

    def wait_list(*rows):
        wait_for(lambda: page.texts(".all-chats :is(.group, .title)") == list(rows), f"{rows}")

    def act(label):
        wait_for(lambda: page.press(TAB) or page.focused() == label, f"the focus on {label}")
        page.press(ENTER)

    page.shortcut("l")
    wait_list("Expiring soon", "a", "b", "This week", "d", "e", LONG, "c", "Kept", "kept")
    for mark in ("Holds files", "Needs your answer", "Expires in 11 hours"):
        page.find(f".all-chats [aria-label='{mark}']")
    page.assert_accessible()
    assert page.focused().startswith("d")
    act("Another week for all")
    wait_list("This week", "d", "e", LONG, "c", "b", "a", "Kept", "kept")

    desktop.tool("xdotool", "windowsize", desktop.wait_window(MAIN_TITLE), 1000, 620)
    page.find("nav[aria-label=Chats]")
    page.find("#composer")
    page.shortcut("l")
    page.press(DOWN)
    page.press(SHIFT, DOWN)
    page.wait_text("2 selected", ".actions")
    page.assert_accessible()
    page.press(DELETE)
    page.wait_text("Files in the scratch folder will be deleted", "dialog")
    page.assert_accessible()
    page.confirm()
    wait_list("This week", "d", "c", "b", "a", "Kept", "kept")
    assert not (box.chats / ids[4]).exists()

    page.shortcut("l")
    page.press(DOWN)
    page.press(SHIFT, DOWN)
    act("Keep")
    wait_list("This week", "d", "a", "Kept", "kept", "c", "b")
    page.press(END)
    page.keys(" ")
    act("Archive")
    wait_list("This week", "d", "a", "Kept", "kept", "c")
    page.button("Undo")
    wait_list("This week", "d", "a", "Kept", "b", "kept", "c")
    page.shortcut("l")
    page.press(ESCAPE)
    assert page.focused() == "composer"

    for _ in range(50):
        rpc.chat_create()
    wait_for(lambda: len(page.texts(".all-chats button")) == 40, "a part of the list")
    page.shortcut("l")
    page.press(END)
    page.press(ENTER)
    page.wait_text("c", ".tab.current")
    assert len(page.texts(".all-chats button")) == 55

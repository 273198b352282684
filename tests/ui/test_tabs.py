"""Quick chats as tabs: restored, renamed, kept, warned of and deleted."""

from harness import Desktop, wait_for
from harness.page import Page
from harness.transcripts import Transcript
from harness.webdriver import ENTER, SHIFT, TAB


def test_tabs_and_drafts_come_back_after_a_reload_and_a_kill(box, desktop):
    box.add_scripted()
    box.serve()
    chats = {f"chat {n}": box.ask(f"chat {n}")["chat"] for n in range(12)}
    box.quit()
    names = list(reversed(chats))

    page = Page(box)
    page.wait_tabs(names)
    page.wait_reply("echo: chat 11")
    page.shortcut(TAB)
    page.wait_reply("echo: chat 10")
    assert box.processes("scripted_agent") == []
    page.keys("half a thought")
    wait_for(lambda: box.processes("scripted_agent"), "typing to start the agent")
    rpc = box.rpc()
    wait_for(lambda: rpc.chat_open(chat=chats["chat 10"])["draft"] == "half a thought", "a save")
    page.reload()
    names = ["chat 10", "chat 11", *names[2:]]  # Typing is activity.
    page.wait_tabs(names)
    wait_for(lambda: page.draft() == "half a thought", "the draft after a reload")

    box.kill_sennight()
    page = Page(box)
    page.wait_tabs(names)
    wait_for(lambda: page.draft() == "half a thought", "the draft after a kill")
    page.assert_accessible()

    box.ask("from a terminal", "--chat", chats["chat 11"])
    box.sennight("delete", chats["chat 10"])
    page.wait_tabs([name for name in names if name != "chat 10"])
    page.wait_reply("echo: from a terminal")
    assert page.draft() == ""


def test_a_tab_can_be_renamed_kept_forked_archived_and_deleted(box, page, canary):
    page.send(f"first {canary}")
    page.wait_reply(canary)
    page.menu("Rename")
    page.keys("<b>Notes</b>" + ENTER)
    page.wait_tabs(["<b>Notes</b>"])
    page.menu("Keep", "Expiry:")
    page.find(".tab [aria-label=Kept]")

    gate = box.root / "gate"
    page.send(f"WAIT:{gate}")
    page.shortcut("n")
    page.keys("second")
    wait_for(lambda: len(box.json("list")) == 2, "a second chat")
    assert page.draft() == "second"
    gate.touch()
    page.find(".tab [aria-label='New reply']")
    page.shortcut(TAB)
    wait_for(lambda: not any(chat["unseen"] for chat in box.json("list")), "it to be seen")

    page.menu("Fork")
    wait_for(lambda: len(page.tabs()) == 3, "the fork")
    page.wait_reply(canary)
    page.menu("Archive")
    wait_for(lambda: len(page.tabs()) == 2, "the fork to leave the tabs")
    page.shortcut(SHIFT, "h")
    page.wait_text("Archived", ".chat-list")
    page.click(".chat-list li:first-child button")
    page.menu("Delete chat")
    page.confirm()
    wait_for(lambda: len(box.json("list", "--all")) == 2, "the fork to go")

    page.button("<b>Notes</b>")
    page.shortcut("w")
    page.wait_text("Delete “<b>Notes</b>”?", "dialog")
    page.assert_accessible()
    page.press(ENTER)  # Cancel has the focus.
    page.wait_gone("dialog")
    assert page.focused() == "composer"
    assert box.find(canary)
    page.shortcut("w")
    page.confirm()
    wait_for(lambda: len(page.tabs()) == 1, "the tab to go")
    wait_for(lambda: not box.find(canary), "its text to go")
    assert page.draft() == "second"


def test_without_a_tray_the_window_warns_of_overdue_chats_and_keep_saves_them(box):
    box.add_scripted()
    box.serve()
    for name in ("doomed", "extended", "wanted"):
        box.ask(name)
    box.quit()
    box.set_clock(days=14)
    with Desktop(box, tray=False):
        page = Page(box)
        page.wait_text("3 chats are about to be deleted")
        page.button("Review")
        page.wait_text("wanted", ".expiring")
        page.assert_accessible()
        for name, action in (("wanted", "Keep"), ("extended", "Another week")):
            row = page.texts(".expiring .name").index(name) + 1
            page.button(action, f".expiring li:nth-child({row})")
            wait_for(lambda name=name: name not in page.text(".expiring"), "it to leave the list")
        box.sennight("sweep")
        page.wait_text("No chat expires")
        assert sorted(page.tabs()) == ["extended", "wanted"]

        engine = box.engine()
        page.click_last(".bar .button")
        wait_for(lambda: not engine.alive(), "Quit to end the app")


def test_a_damaged_database_is_named_and_incognito_still_works(box, desktop):
    box.add_scripted()
    box.write(box.database, "this is no database " * 100)
    page = Page(box)
    page.wait_text("sennight.db", ".banner")
    page.keys("my words" + ENTER)
    page.find(".toast.failed")
    wait_for(lambda: page.draft() == "my words", "the words to be kept")
    assert page.tabs() == []
    page.open_incognito()
    page.send("hello")
    page.wait_reply("echo: hello")


def test_a_long_chat_and_many_tabs_are_drawn_only_in_part_yet_all_reachable(box, page):
    rpc = box.rpc()
    source = Transcript(box, *(f"message {n}." for n in range(3000)))
    for _ in range(44):
        rpc.chat_create(agent="scripted")
    wait_for(lambda: len(page.tabs()) >= 12, "the tabs")
    chat = wait_for(lambda: rpc.earlier_list()["chats"], "the index")[0]
    assert chat["id"] == source.id
    rpc.chat_create(**{"from": source.id})
    page.reload()
    page.wait_text("message 2999.", "#transcript")
    assert len(page.texts("[data-entry]")) < 100
    page.scroll_to_start()
    page.wait_text("message 1.", "#transcript")

    assert len(page.tabs()) < 45
    page.shortcut(SHIFT, TAB)
    wait_for(lambda: len(page.tabs()) == 45, "the last tab")
    page.find(".tab.current:last-child")


def test_an_unused_tab_closes_unasked_unless_its_folder_holds_files(box, page):
    rpc = box.rpc()
    filled = rpc.chat_create()
    box.write(f"{filled['folder']}/mine", "my only copy")
    unused = rpc.chat_create()["id"]
    page.reload()
    page.wait_tabs(["New chat"] * 2)

    page.shortcut("w")
    wait_for(lambda: not (box.chats / unused).exists(), "the unused tab to go")
    page.wait_tabs(["New chat"])
    page.shortcut("w")

    page.wait_text("Files in the scratch folder will be deleted", "dialog")
    assert [chat["id"] for chat in box.json("list")] == [filled["id"]]


def test_an_unanswered_message_comes_along_to_another_agent(box, page):
    box.add_scripted("other")
    page.reload()
    page.send("HANG my long question")
    page.button("Stop")
    page.wait_idle()
    page.insert("and a draft")

    page.menu("other", "Agent")
    page.confirm()

    wait_for(lambda: page.draft() == "HANG my long question\nand a draft", "both texts")
    (chat,) = box.json("list")
    assert chat["agent"] == "other"

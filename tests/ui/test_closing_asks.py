"""One rule for every way of closing: ask if work would be destroyed."""

import pytest

from desktop.steps import session_ids
from harness import INCOGNITO_TITLE, wait_for, walk
from harness.webdriver import ESCAPE

EDITOR = "setsid -f xmessage unsaved >/dev/null 2>&1"


def start_a_turn(box, page, space):
    page.send("SLEEP:600")
    page.find("[aria-label=Stop]")


def type_a_draft(box, page, space):
    page.insert("half a thought")


def attach_an_image(box, page, space):
    page.js("""const data = new DataTransfer();
        data.items.add(new File(["pixels"], "only.png", {type: "image/png"}));
        const event = new ClipboardEvent("paste", {clipboardData: data, bubbles: true});
        composer.dispatchEvent(event)""")
    page.wait_text("only.png", ".chip")


def write_a_file(box, page, space):
    box.write(box.spaces / space / "work/deep/notes.txt", "mine")


def open_an_editor(box, page, space):
    page.send(f"RUN:{EDITOR}")
    wait_for(lambda: box.processes("xmessage"), "the editor")
    page.wait_idle()


WORK = {
    start_a_turn: "An agent is still working",
    type_a_draft: "unsent draft",
    attach_an_image: "unsent draft",
    write_a_file: "Files in the scratch folder",
    open_an_editor: "will be ended: xmessage.",
}


@pytest.mark.parametrize("work", WORK)
def test_every_way_of_closing_asks_before_it_destroys_work(box, desktop, page, work):
    space = page.open_incognito()
    window = desktop.wait_window(INCOGNITO_TITLE)
    page.find(".tab")
    work(box, page, space)

    for asker, close in (
        (space, lambda: page.shortcut("w")),
        (space, lambda: desktop.close_window(window)),
        ("main", lambda: desktop.tray_click("Quit")),
        ("main", lambda: page.shortcut("q")),
    ):
        page.enter(asker)
        close()
        page.wait_text(WORK[work], "dialog")
        assert len(page.texts("dialog li")) == 1
        page.button("Cancel")
        page.wait_gone("dialog")
        assert (box.spaces / space).exists()

    engine = box.engine()
    desktop.tray_click("Quit")
    page.click_last("dialog [data-confirm]")
    wait_for(lambda: not engine.alive(), "the app to quit")
    assert box.space_folders() == []


def test_the_trays_quit_asks_for_a_saved_chats_turn_but_not_its_draft_or_files(box, desktop, page):
    page.send("RUN:touch notes.txt")
    wait_for(lambda: walk(box.chats, "work/notes.txt"), "the file")
    page.send("SLEEP:600")
    page.wait_text("SLEEP:600", "#transcript")
    page.insert("this stays")
    desktop.tray_click("Quit")
    page.wait_text("An agent is still working", "dialog")
    assert len(page.texts("dialog li")) == 1
    page.assert_accessible()
    page.press(ESCAPE)
    page.button("Stop")
    page.wait_idle()

    engine = box.engine()
    desktop.tray_click("Quit")
    wait_for(lambda: not engine.alive(), "the app to quit")


def test_a_shell_that_exits_takes_no_editor_with_it_unasked(box, desktop, page):
    page.open_incognito("--terminal")
    page.find(".xterm.focus, .xterm-focus")
    terminal = page.invoke("engine", "terminal_list")["result"][0]["id"]
    page.invoke("engine", "terminal_write", terminal=terminal, text=f"{EDITOR}\n")
    desktop.wait_window("xmessage")
    page.invoke("engine", "terminal_write", terminal=terminal, text="exit\n")
    page.wait_text("will be ended: xmessage.", "dialog")
    assert box.processes("xmessage")
    page.confirm()
    box.wait_no_processes("xmessage")


def test_deleting_a_chat_shows_what_was_kept_only_if_there_is_something(box, page):
    older = box.write(".claude/projects/mine/older.jsonl", "{}")
    box.ask("plain")
    chat = box.ask("other", "--agent", "claude")["chat"]
    (session,) = wait_for(lambda: session_ids(box.chats / chat), "the session's id")
    kept = older.rename(older.with_stem(session))

    def delete(name):
        page.button(name)
        page.wait_reply(name)
        tabs = len(page.tabs())
        page.shortcut("w")
        page.confirm()
        wait_for(lambda: len(page.tabs()) < tabs, "the tab to go")

    delete("plain")
    assert page.texts(".toast") == []
    delete("other")
    page.button("What stayed")
    page.wait_text(f"~/{kept.relative_to(box.home)}", "dialog [data-group='Still on disk']")

"""What an incognito window shows, and what it can and cannot reach."""

import pytest

from harness import INCOGNITO_TITLE, small_disk, wait_for
from harness.page import Page
from harness.webdriver import ENTER, ESCAPE, SHIFT


def test_an_incognito_chat_survives_everything_but_its_windows_end(box, desktop, canary):
    box.write(box.config, 'default_agent = "codex"\n')
    page = Page(box)
    space = page.open_incognito()
    assert "Incognito" in page.text("header")
    page.wait_text("the agent's provider may keep its own copy")
    assert page.focused() == "composer"
    page.assert_accessible()
    page.keys(canary + ENTER)
    page.wait_reply(f"echo: {canary}")
    page.keys("unsent")

    page.press(ESCAPE)
    page.shortcut(",")
    page.wait_text("Settings are changed in the main window")
    page.assert_accessible()
    page.button("Open it")
    page.enter("main")
    page.shortcut("k")
    page.keys(canary)
    page.wait_text("Nothing matches", "dialog")
    page.press(ESCAPE)
    assert page.tabs() == []

    page.enter(space)
    page.reload()
    page.wait_reply(f"echo: {canary}")
    assert page.draft() == "unsent"
    assert page.js("return document.title") == "Sennight"
    page.menu("Fork")
    wait_for(lambda: len(page.tabs()) == 2, "the fork")
    assert box.in_ram(canary)
    assert box.on_disk(canary) == []

    box.model.delay = 0.05
    page.send("STREAM:5000")
    page.wait_text("chunk 1", "#transcript")
    window = desktop.wait_window(INCOGNITO_TITLE)
    desktop.close_window(window)
    page.wait_text("An agent is still working", "dialog")
    page.press(ESCAPE)
    page.wait_gone("dialog")
    assert page.texts("[aria-label=Stop]")
    page.menu("Close and delete")
    page.click_last("dialog [data-confirm]")
    desktop.wait_closed(window)
    page.enter("main")
    page.wait_text("Removed 2 chats", ".toast")
    assert box.find(canary) == []


def test_a_page_can_neither_read_nor_purge_another_space(box, page, canary):
    saved = box.ask(f"saved {canary}")["chat"]
    other = box.json("incognito")["space"]
    secret = box.ask(f"secret {canary}", "--space", other)["chat"]
    own = page.open_incognito()

    def refused(method, **params):
        return "error" in page.invoke("engine", method, **params)

    for window, chats, spaces in (
        (own, [saved, secret], [saved, other]),
        ("main", [secret], [other]),
    ):
        page.enter(window)
        for chat in chats:
            assert refused("chat_open", chat=chat)
            assert refused("chat_export", id=chat)
            assert refused("chat_create", **{"from": chat})
            assert refused("chat_delete", chat=chat)
        for space in spaces:
            assert refused("workspace_purge", workspaceId=space)
            assert refused("chat_create", space=space)
        hits = page.invoke("engine", "chat_search", text=canary)["result"]
        assert [hit["chat"]["id"] for hit in hits] == ([saved] if window == "main" else [])

    page.enter(other)
    assert not refused("chat_open", chat=secret)
    page.button("secret")
    page.wait_reply(f"secret {canary}")
    page.menu("Save as quick chat")
    page.confirm()
    wait_for(lambda: len(box.json("list")) == 2, "the saved copy")


def test_a_terminal_resizes_copies_and_asks_before_ending_a_command(box, desktop, canary):
    box.add_scripted()
    box.env["SHELL"] = "/bin/bash"
    page = Page(box)
    page.open_incognito("--terminal")
    window = desktop.wait_window(INCOGNITO_TITLE)
    desktop.focus(window)
    page.find(".xterm.focus, .xterm-focus")
    desktop.type(f"echo {canary}-$((6*7)) mistake")
    desktop.key("ctrl+w", "Return")  # It deletes a word, and closes nothing.
    page.wait_text(f"{canary}-42", ".xterm-rows")
    assert "mistake" not in page.text(".xterm-rows")
    page.assert_accessible()

    def columns(name):
        desktop.type(f"tput cols > {box.root / name}\n")
        return int(
            wait_for(lambda: (box.root / name).exists() and (box.root / name).read_text(), name)
        )

    width = "return document.querySelector('.xterm-screen').offsetWidth"
    wait_for(lambda: page.js(width) > 550, "the window to widen by itself")
    narrow = columns("narrow")
    desktop.tool("xdotool", "windowsize", "--sync", window, 900, 600)
    wait_for(lambda: page.js(width) > 800, "it")
    assert columns("wide") > narrow * 1.2

    page.reload()
    page.wait_text(f"{canary}-42", ".xterm-rows")
    desktop.type("clear; echo copied-$((2+3))\n")
    wait_for(lambda: page.text(".xterm-rows").startswith("copied-5"), "the first row")
    top = page.js("return document.querySelector('.xterm-rows').getBoundingClientRect().top")
    desktop.tool("xdotool", "mousemove", "--window", window, 30, int(top) + 8)
    desktop.tool("xdotool", "click", "--repeat", 2, "--delay", 10, 1)
    page.find(".xterm-selection div")
    desktop.key("ctrl+shift+c")
    wait_for(lambda: desktop.clipboard("x-kde-passwordManagerHint") == "secret", "a marked copy")
    desktop.type("echo again-")
    desktop.key("ctrl+shift+v")
    page.wait_text("again-copied-5", ".xterm-rows")
    desktop.key("Return")

    page.button("New chat")
    page.button("Terminal")
    desktop.type("sleep 777\n")
    wait_for(lambda: box.processes("sleep 777"), "the command")
    page.shortcut(SHIFT, "w")
    page.wait_text("A command is still running", "dialog")
    page.confirm()
    box.wait_no_processes("sleep 777")
    wait_for(lambda: len(page.tabs()) == 1, "the terminal's tab to go")

    desktop.key("ctrl+w")
    desktop.wait_closed(window)
    wait_for(lambda: not box.space_folders(), "the purge")
    assert box.find(canary) == []


@pytest.mark.needs_mounts
def test_a_cleanup_that_fails_shows_its_path_and_retry_finishes_it(box, page):
    space = box.json("incognito")["space"]
    stuck = box.spaces / space / "work/stuck"
    stuck.mkdir(parents=True)
    with small_disk(stuck, 64):
        box.sennight("purge", space, check=False)
        page.wait_text("stuck", ".banner")
        page.assert_accessible()
    page.button("Retry")
    page.wait_gone(".banner")
    assert not (box.spaces / space).exists()

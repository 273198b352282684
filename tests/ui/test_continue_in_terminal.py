"""A chat that is put away, and one that moves between the window and a terminal."""

import shlex

from harness import wait_for
from harness.lived_in import add
from harness.page import Page
from privacy.screen import Screen


def test_a_chat_is_put_away_continued_in_a_terminal_and_carried_on(box, desktop):
    add(box.home / ".claude/settings.json", {"permissions": {"disableAutoMode": "disable"}})
    asked = box.home / "asked"
    program = box.write(box.bin / "my-terminal", f'#!/bin/sh\necho "$@" > {asked}\n', 0o755)
    box.env["TERMINAL"] = str(program)
    page = Page(box)
    page.send("in-the-window")
    page.wait_reply("echo: in-the-window")

    page.button("Put away")
    page.wait_gone(".tab .name")
    (chat,) = box.json("list")
    assert chat["put_away"] and chat["expires_at"]
    page.reload()
    page.shortcut("l")
    page.click(".all-chats .title")
    page.menu("Continue in terminal")
    option, *command = shlex.split(wait_for(lambda: asked.exists() and asked.read_text()))
    assert option == "-e"

    screen = Screen(box, command)
    screen.wait_text("echo: in-the-window")
    page.wait_text(f"process {screen.process.pid}", ".bottom")
    screen.send(box, "in-the-terminal")
    page.wait_reply("echo: in-the-terminal")
    page.assert_accessible()
    screen.quit()

    page.send("back-again")
    page.wait_reply("echo: back-again")
    assert "echo: in-the-terminal" in max(box.model.bodies("back-again"), key=len)
    page.button("Open in a tab")
    wait_for(page.tabs, "the tab")
    page.assert_accessible()
    page.shortcut("e")
    page.wait_gone(".tab .name")

"""The composer's offer and the Secrets page, by keyboard."""

import re
from pathlib import Path

import pytest

from earlier import chats
from harness import wait_for
from harness.page import Page
from harness.webdriver import ENTER, ESCAPE
from leaked import keys

TAB, DOWN = "\ue004", "\ue015"


@pytest.fixture
def page(box, desktop):
    box.add_scripted()
    return Page(box)


def test_a_key_is_held_back_until_the_person_chooses(box, page):
    key, typed = keys.token(), keys.token()
    page.send(f"Use {key} now")
    page.wait_text(f"GitHub token ghp_••••{key[-4:]}", ".offer")
    page.assert_accessible()
    page.press(ESCAPE)
    page.wait_gone(".offer")
    wait_for(lambda: box.on_disk("left out of the saved draft"), "the draft to be saved")
    page.reload()
    wait_for(lambda: page.draft() == f"Use {key} now", "the whole draft")

    page.send("")
    page.find(".offer")
    page.press(ENTER)

    page.wait_reply("echo")
    (chat,) = box.json("list")
    (path,) = re.findall(r"file (\S+)]", chats.said(box, chat["id"])[0][1])
    assert box.find(key) == box.in_ram(key) == [Path(path)]
    assert chat["name"] == "Use [secret] now"

    page.shortcut("n")
    page.wait_gone("[data-entry]")
    page.send(f"Try {typed}")
    page.find(".offer")
    page.shortcut(ENTER)
    page.wait_reply(typed)
    assert f"Try ghp_••••{typed[-4:]}" in page.tabs()

    box.sennight("delete", chat["id"])
    assert box.find(key) == []


def test_a_key_file_follows_a_change_of_agent_and_goes_with_its_incognito_tab(box):
    box.add_agent("broken", ["false"])
    box.add_scripted("other")
    box.serve()
    key, rpc = keys.token(), box.rpc()
    chat = rpc.chat_create(agent="broken", space=rpc.space_open())["id"]
    rpc.chat_send(chat=chat, text=f"{key} {key}")

    chat = rpc.chat_switch(chat=chat, agent="other")["chat"]["id"]

    paths = re.findall(r"file (\S+)]", rpc.chat_open(chat=chat)["entries"][0]["text"])
    assert 2 * box.find(key) == 2 * box.in_ram(key) == [Path(path) for path in paths] != []
    rpc.chat_delete(chat=chat)
    assert box.find(key) == []


def test_the_secrets_page_redacts_by_keyboard(box, page):
    both = [keys.token(), keys.token()]
    for key in both:
        chats.write_claude_chat(box, f"Push with {key}")
    page.menu("Secrets")
    page.wait_text("Rotate these first")
    wait_for(lambda: page.focused() == "Redact…", "the first row")
    page.assert_accessible()
    kept, chosen = sorted(both, key=lambda key: page.text().index(f"••••{key[-4:]}"))
    assert kept not in page.text()

    page.button("Push with")
    page.wait_text("Watching")
    page.press(ESCAPE)
    wait_for(lambda: page.focused() == "Redact…", "the page again")
    page.press(DOWN)
    page.press(ENTER)
    page.wait_text(chosen[-4:], "dialog")
    page.press(TAB)
    page.press(ENTER)

    page.wait_text("1 secret in your chats")
    assert box.find(chosen) == [] != box.find(kept)
    wait_for(lambda: page.focused() == "Redact…", "the row that is left")


def test_the_list_to_rotate_outlasts_redact_all_which_leaves_the_doubtful(box, desktop, page):
    both = [keys.token(), keys.token()]
    for key in both:
        chats.write_claude_chat(box, f"Push with {key}")
    _, unticked = chats.write_claude_chat(box, "Leave this one", f"with {both[0]}")
    _, weak = chats.write_claude_chat(box, "run DB_PASSWORD=sunflower make")
    page.menu("Secrets")
    page.wait_text("run DB_PASSWORD=•••• make")
    page.button("Redact all")
    page.wait_text("3 chats and 3 files", "dialog")
    page.assert_accessible()
    assert "Push with ••••" in page.texts("dialog .snippet")
    titles = page.texts("dialog .title")
    page.click(f"dialog li:nth-child({titles.index('Leave this one') + 1}) input")
    page.wait_text("2 chats and 2 files", "dialog")
    page.confirm()
    page.wait_text("you left it out", "dialog")
    page.wait_text("Some copies stay", "dialog")
    page.press(ESCAPE)

    page.wait_text("Redacted, and still to rotate")
    assert box.find(*both) == [unticked] and "sunflower" in weak.read_text()
    page.assert_accessible()
    page.button("Copy list")
    page.wait_text("Copied the list")
    page.button("Save list")
    saved = chats.save_as(desktop, "Save the list", box.root / "keys.txt")
    revoke = "https://github.com/settings/tokens"
    assert saved.splitlines() == [f"GitHub token ghp_••••{key[-4:]} {revoke}" for key in both]

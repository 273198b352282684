"""Accounts and folders' settings, in the window."""

import tomllib

from cli.test_folder_settings import WHY, configure, earlier_chat_in, folder
from harness import new_canary, wait_for
from harness.page import Page
from harness.webdriver import LABEL
from privacy.test_accounts import accounts_told, sign_in


def enter_incognito(page):
    """Returns the id of its space."""
    page.enter("incognito")
    return page.js(LABEL).removeprefix("incognito-")


def test_a_chat_moves_to_an_added_account_only_after_a_question(box, desktop, canary):
    sign_in(box, "claude", ".claude-work")
    box.ask(canary, "--agent", "claude")
    box.quit()
    page = Page(box)
    page.shortcut(",")
    page.button("Add account")
    page.type("[name=account]", "my work")
    page.confirm()
    page.wait_text("only the letters", "dialog [role=alert]")
    page.assert_accessible()
    page.button("Use ~/.claude-work")
    page.wait_text("Ready", "[data-agent=claude-work]")
    page.button("Back")
    page.wait_reply(canary)

    page.menu("Claude Code (work)", "Agent:")
    page.wait_text("Claude Code (work) and its model provider will be sent", "dialog")
    page.button("Cancel")
    assert len(box.json("list")) == 1
    assert accounts_told(box, canary) == {"own"}

    page.menu("Claude Code (work)", "Agent:")
    page.confirm()
    page.find("[aria-label='Agent: Claude Code (work)']")
    page.send("go on")
    page.wait_reply("go on")
    assert accounts_told(box, canary) == {"own", "work"}
    page.shortcut("l")
    page.wait_text("Claude Code (work)", ".all-chats")


def test_a_folders_account_is_set_in_settings_and_stays_in_that_folder(box, desktop):
    for name in ("scripted", "work"):
        box.add_scripted(name)
    clients = folder(box, "clients")
    box.ask("before", "--dir", clients)
    box.rpc().folder_set(dir=clients)
    box.quit()
    page = Page(box)
    page.shortcut(",")
    page.menu("work", "Default account")
    page.find("[aria-label='Default account: work']")
    page.assert_accessible()
    assert tomllib.loads(box.config.read_text())["folders"] == {"~/clients": {"agent": "work"}}

    page.shortcut("n")
    page.button("clients", ".folders")
    page.find("[aria-label='Agent: work']")
    page.send("at work")
    page.wait_reply("at work")
    page.shortcut("n")
    wait_for(lambda: len(page.tabs()) == 3, "another chat")
    assert box.json("list")[0]["agent"] == "scripted"


def test_a_folder_that_is_always_incognito_leads_to_an_incognito_window(box, desktop, canary):
    box.add_scripted()
    deep, control = folder(box, "clients/deep"), new_canary()
    box.ask(control, "--dir", deep)
    earlier = earlier_chat_in(box, deep, "in a terminal")
    configure(box, '[folders."~/clients"]\n')
    box.quit()
    page = Page(box)
    page.shortcut(",")
    page.click("[data-folder] input")
    page.find("[data-folder] input:checked")
    page.button("Back")
    page.wait_text(WHY, ".bottom")
    assert not page.texts("#composer")
    page.assert_accessible()
    page.menu("Fork")
    page.wait_text(WHY, "dialog")
    page.button("Cancel")

    box.sennight("open", earlier)
    page.wait_text(WHY, ".continue")
    assert "quick chat" not in page.text(".continue")
    page.menu("scripted", "With: Claude Code")
    page.button("Continue in incognito")
    page.wait_text("was with Claude Code. scripted and", "dialog")
    page.button("Cancel")

    page.shortcut("n")
    page.button("deep", ".folders")
    page.button("Open incognito window")
    space = enter_incognito(page)
    page.wait_text(WHY, ".welcome")
    page.send(canary)
    page.wait_reply(canary)
    page.menu("Save as quick chat")
    page.wait_text(WHY, "dialog")
    assert not page.texts("dialog [data-confirm]")
    page.enter("main")
    box.sennight("purge", space)
    wait_for(lambda: len(page.labels()) == 1, "the window to close")

    assert WHY in box.sennight(deep).stderr
    enter_incognito(page)
    page.send(canary)
    page.wait_reply(canary)
    assert box.on_disk(canary) == []
    assert box.on_disk(control)


def test_settings_that_never_could_be_read_save_no_chat_in_a_folder(box, desktop):
    box.write(box.config, '[folders."~/clients"]\nincognito = yes\n')
    page = Page(box)

    refusal = page.invoke("engine", "chat_create", dir=str(folder(box, "clients")))

    assert "is always incognito" in str(refusal) and "line 2" in str(refusal)

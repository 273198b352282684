"""The agent's forms and links, and signing in."""

from cli.test_sign_in_menu import serve_device_code
from harness import wait_for
from harness.page import Page
from privacy.token_endpoint import TokenEndpoint


def browser(box):
    """Returns the file that gets the address of each page that is opened."""
    opened = box.root / "opened"
    box.write(box.bin / "xdg-open", f'#!/bin/sh\necho "$1" >> {opened}\n', 0o755)
    return opened


def test_a_form_starts_from_its_defaults(page):
    page.send("FORM")
    page.find(".request form")
    page.assert_accessible()
    page.button("Answer")
    page.wait_reply('"also": ["S", "L"], "backup": true, "copies": 2, "name": "main", "size": "M"')


def test_the_agents_page_opens_only_when_the_user_agrees(box, page):
    opened = browser(box)
    page.send("LINK")
    page.wait_text("https://sign-in.example/device?x=1", ".request")
    page.assert_accessible()
    page.button("Decline")
    page.wait_reply('{"action": "decline"}')
    assert not opened.exists()

    page.send("LINK")
    page.button("Open sign-in.example")
    page.wait_reply('{"action": "accept"}')
    wait_for(lambda: opened.exists() and opened.read_text(), "the browser")
    assert opened.read_text() == "https://sign-in.example/device?x=1\n"
    assert "AB-12" in page.text("[data-entry=notice]")


def test_a_chat_shows_codexs_device_code(box, desktop, monkeypatch):
    (box.home / ".codex/auth.json").unlink()
    box.write(box.config, 'default_agent = "codex"\n')
    opened = browser(box)
    serve_device_code(box, monkeypatch)
    with TokenEndpoint(box) as tokens:
        page = Page(box)
        page.send("hello")
        page.menu("ChatGPT (device code)", opener="Sign in…")
        page.wait_text("ABCD-1234", ".problem")
        page.assert_accessible()
        page.button("Open auth.openai.com")
        wait_for(lambda: opened.exists() and "auth.openai.com" in opened.read_text(), "the browser")
        tokens.shutdown()

"""Settings finds the local models, and a window marks what is local."""

import pytest

from harness.local_server import MODEL
from harness.page import Page

pytestmark = [pytest.mark.needs_layer, pytest.mark.needs_mounts]


def test_a_model_is_chosen_in_settings_and_its_chats_are_marked(box, desktop, server):
    url = f"http://localhost:{server.server_port}"
    box.write(box.config, f'default_agent = "codex"\n[local]\nurl = "{url}"\n')
    page = Page(box)
    page.shortcut(",")
    page.wait_text("Find local models")
    assert not server.requests, "nothing is asked until the user does"

    page.button("Find local models")
    page.wait_text("Not local: it runs in the cloud")
    page.click("[name=local-model]:enabled")
    page.wait_text(f"New ones use {MODEL}")
    page.assert_accessible()
    page.button("New local chat")
    page.wait_text(f"Reaches {MODEL}", ".local")
    page.send("hello")
    page.wait_reply("echo: hello")
    page.assert_accessible()

    page.open_incognito("--local", "--terminal")
    page.wait_text("Local only", ".local")
    assert server.bodies("hello") and not box.model.bodies("hello")

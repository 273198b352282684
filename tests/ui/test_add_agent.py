"""Add agent's list."""

from harness import NODE_DIR
from harness.page import Page
from harness.registry import Registry


def test_one_click_adds_an_installed_agent_or_installs_a_missing_one(box, desktop):
    box.env["PATH"] = f"{box.bin}:{NODE_DIR}:/usr/bin:/bin"
    box.write(".profile", "")
    box.install("cline")
    box.install("kimi", program=False)
    with Registry(box) as registry:
        page = Page(box)
        page.shortcut(",")
        page.button("Add agent")
        page.wait_text("Installed", "[data-offer=cline]")
        page.assert_accessible()
        page.button("Add Cline")
        page.wait_text("Ready", "[data-agent=cline]")
        assert registry.downloads == []

        page.button("Add agent")
        page.wait_text("Not installed", "[data-offer=kimi]")
        assert not page.texts("[data-offer=cline]")
        page.button("Install Kimi Code")
        page.wait_text("Ready", "[data-agent=kimi]")

    page.menu("Kimi Code", "Default agent")
    page.button("Back")
    page.shortcut("n")
    page.send("hello")
    page.wait_reply("echo: hello")

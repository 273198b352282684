"""First launch and Settings."""

import shlex

from harness import wait_for
from harness.page import Page
from harness.webdriver import ALT, CONTROL


def without_real_agents(box):
    box.env["PATH"] = f"{box.bin}:/usr/bin:/bin"
    box.write(".profile", "")


def test_first_launch_offers_to_sign_in_and_then_shows_each_agents_state(box, desktop):
    without_real_agents(box)
    box.write(".scripted/keep", "")
    box.add_scripted("locked", "--sign-in", share=["~/.scripted/auth.json"])
    page = Page(box)
    page.wait_text("Sign in", ".welcome .callout")
    page.assert_accessible()
    page.menu("Use a token", "Sign in")
    page.wait_text("Ready", "[data-agent=locked]")
    page.send("hello")
    page.wait_reply("echo: hello")


def test_settings_edit_the_file_keep_its_comments_and_follow_it(box, desktop):
    without_real_agents(box)
    box.write(box.config, "# My own note\n")
    box.add_scripted()
    page = Page(box)
    page.shortcut(",")
    page.wait_text("Ready", "[data-agent=scripted]")
    page.assert_accessible()

    page.button("Add agent")
    page.find("dialog")
    page.keys("mine")
    page.type("[name=command]", shlex.join(box.scripted_command()))
    page.assert_accessible()
    page.confirm()
    page.wait_text("Ready", "[data-agent=mine]")
    page.menu("mine", "Default agent")
    page.button("Launcher shortcut")
    page.press(CONTROL, ALT, "j")
    wait_for(lambda: "Ctrl+Alt+J" in box.config.read_text(), "the shortcut to be saved")
    good = box.config.read_text()
    assert 'default_agent = "mine"' in good
    assert "# My own note" in good
    page.click("label.setting:last-child input")
    wait_for(lambda: list(box.home.glob(".config/autostart/*")), "start at login")

    box.write(box.config, f"{good}oops\n")
    page.wait_text(f"line {good.count(chr(10)) + 1}", "[role=alert]")
    assert page.texts("[aria-label='Default agent: mine']")
    box.write(box.config, good)
    page.wait_gone("[role=alert]")

    page.button("Ask an agent")
    page.send("RUN:sed -i s/Ctrl+Alt+J/Ctrl+Alt+M/ config.toml && echo changed")
    page.wait_reply("changed")
    assert page.tabs() == []
    page.button("Back")
    page.wait_text("Ctrl+Alt+M")
    page.find(".chat-list button")

    box.ask("one", "--agent", "mine")
    page.button("Remove mine")
    page.wait_text("deletes its 1 quick chat", "dialog")
    page.confirm()
    page.wait_gone("[data-agent=mine]")
    page.wait_tabs([])


def test_at_double_size_the_controls_stay_inside_the_window(page):
    page.send("PERMISSION")
    page.find(".request")
    width = page.js("return innerWidth")
    for _ in range(5):
        page.shortcut("=")
    wait_for(lambda: page.js("return innerWidth") <= width / 2, "200% zoom")
    outside = """return [...document.querySelectorAll("button, textarea")]
        .filter((e) => !e.closest("nav") && e.getBoundingClientRect().right > innerWidth)
        .map((e) => e.outerHTML)"""
    assert page.js(outside) == []
    page.assert_accessible()

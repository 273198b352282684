"""Hostile output, failing agents and awkward input. The scripted agent plays the agent."""

import json

from harness import wait_for
from harness.page import Page
from harness.webdriver import ENTER

MEGABYTE = 1 << 20
COMPOSE = """
const field = document.querySelector("#composer");
const enter = (init) => field.dispatchEvent(
    new KeyboardEvent("keydown", {key: "Enter", bubbles: true, cancelable: true, ...init}));
field.dispatchEvent(new CompositionEvent("compositionstart", {bubbles: true}));
enter({isComposing: true});
field.dispatchEvent(new CompositionEvent("compositionend", {bubbles: true, data: "日本語"}));
enter({keyCode: 229});  // WebKit's order: the composition ends before its key is reported.
"""


def test_an_agents_markup_stays_text_and_loads_nothing(box, page):
    mock = f"http://127.0.0.1:{box.model.server_port}"
    opened = box.root / "opened"
    box.write(box.bin / "xdg-open", f'#!/bin/sh\necho "$1" >> {opened}\n', 0o755)
    literal = [
        "<script>window.broken = 1</script>",
        f'<img src="{mock}/tag.png" onerror="window.broken = 1">',
        "a <code><b onmouseover=x>bold</b> <i/x>slanted</code> word",
        "<style>body { display: none }</style>",
        f'<iframe src="{mock}/frame"></iframe>',
        "[click](javascript:window.broken=1)",
    ]
    lines = [*literal, f"![chart]({mock}/leak.png)", f"[docs]({mock}/docs)"]
    page.send("\n\n".join(lines) + "\nRAW")
    page.wait_reply("docs")

    shown = page.text(".markdown")
    assert [line for line in literal if line not in shown] == []
    script = "return [...document.querySelectorAll('.markdown *')].map((e) => e.localName)"
    assert set(page.js(script)) == {"div", "p", "a"}
    assert page.texts(".markdown a") == ["Image: chart", "docs"]
    assert page.js("return window.broken") is None
    assert not opened.exists()

    page.click(".markdown a[href$=docs]")
    wait_for(lambda: opened.exists() and opened.read_text() == f"{mock}/docs\n", "the browser")
    assert page.texts(".markdown a"), "the page itself stays"
    assert box.model.requests == []

    page.send(">" * 5000 + " deep\nRAW")
    page.wait_reply("deep")
    page.send("FLOOD:4")
    page.wait_text("Show more", "#transcript")
    page.wait_idle()
    page.send("still here")
    page.wait_reply("echo: still here")


def test_input_methods_and_huge_pastes_lose_nothing(box, page):
    page.insert("日本語")
    page.js(COMPOSE)
    assert page.draft() == "日本語"
    page.press(ENTER)
    page.wait_reply("echo: 日本語")
    assert page.texts("[data-entry=user]") == ["日本語"]

    paste = "x" * (3 * MEGABYTE) + "\nline" * (2 * MEGABYTE // 5) + "\nSIZE"
    page.paste(paste)
    page.keys("count")
    assert page.texts(".chip") == ["Pasted text, 5.0 MB"]
    rpc, chat = box.rpc(), box.json("list")[0]["id"]
    wait_for(lambda: rpc.chat_open(chat=chat)["draft"] == f"count\n\n{paste}", "the saved draft")
    page.reload()
    page.find(".chip")
    assert page.draft() == "count"

    page.paste("y" * (28 * MEGABYTE))
    page.wait_text("32 MB", ".toast")
    assert len(page.texts(".chip")) == 1
    page.press(ENTER)
    page.wait_reply(str(len(f"count\n\n{paste}")))
    wait_for(lambda: rpc.chat_open(chat=chat)["draft"] == "", "the draft to be cleared")


def test_every_kind_of_update_is_shown_and_a_failed_turn_can_be_retried(page):
    page.send("THOUGHT PLAN TOOL DIFF USAGE QUESTION")
    page.wait_text("Which colour?", ".request")
    page.assert_accessible()
    page.click(".request [value=green]")
    page.type(".request .field", "calm")
    page.button("Answer")
    page.wait_reply("answer:")
    assert json.dumps({"colour": "green", "why": "calm"})[1:-1] in page.text("#transcript")
    assert "Let me think" not in page.text("#transcript")
    page.button("Thought")
    page.wait_text("Let me think this over.")
    assert "1 of 3 done" in page.text("[data-entry=plan]")
    page.button("Edit notes.txt")
    assert page.texts(".diff .removed .verbatim, .diff .added .verbatim") == ["two", "2"]
    assert page.text(".usage").strip() == "6%"

    page.send("ERROR_ONCE")
    page.wait_text("the scripted turn failed", "[data-entry=error]")
    page.assert_accessible()
    page.button("Retry")
    page.wait_reply("echo: ERROR_ONCE")


def test_what_was_typed_outlives_an_agent_that_cannot_start(box, desktop):
    gate = box.root / "gate"
    box.add_scripted("broken", "--start=exit")
    box.add_scripted("slow", f"--start-after={gate}")
    box.add_scripted("working")
    page = Page(box)
    page.keys("my words")
    page.wait_text("these are my last words", ".problem")
    page.assert_accessible()

    page.menu("slow", "Agent:")
    page.wait_text("Starting", ".footer")
    assert page.draft() == "my words"
    page.press(ENTER)
    page.keys("and more")
    page.find("[data-entry=user]")
    page.menu("working", "Agent:")
    page.confirm()
    page.wait_reply("echo: my words")
    assert page.draft() == "and more"
    wait_for(lambda: [chat["agent"] for chat in box.json("list")] == ["working"], "one chat")
    assert len(page.tabs()) == 1

    # After a reply, another agent means another chat.
    page.menu("slow", "Agent:")
    page.confirm()
    wait_for(lambda: len(box.json("list")) == 2, "a second chat")

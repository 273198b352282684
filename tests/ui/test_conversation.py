"""The conversation, with real agents on the mock model."""

from harness import wait_for
from harness.page import Page
from harness.webdriver import DOWN, ENTER, ESCAPE, SHIFT

MARKDOWN = "| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\nimport os\n```\n\nمرحبتين"


def test_a_first_chat_with_claude_code_goes_from_typing_to_an_approved_edit(box, desktop):
    page = Page(box)
    assert page.focused() == "composer"
    assert box.json("list") == []

    page.keys("hello")
    page.press(SHIFT, ENTER)
    page.keys("there" + ENTER)
    page.wait_reply("echo: hello\nthere")
    assert page.texts("[data-entry=user]") == ["hello\nthere"]
    assert "Expires in 7 days" in page.text(".footer")
    assert "Claude Code replied. echo: hello" in page.texts("#announcement")[0]
    assert page.js("return document.title") == "Sennight"

    page.send(f"Look:\n\n{MARKDOWN}")
    page.wait_reply("import os")
    assert page.texts(".markdown td") == ["1", "2"]
    page.find(".code .hljs-keyword")
    assert page.texts(".markdown [dir=auto]:dir(rtl)") == ["مرحبتين"]
    page.button("Copy code")
    page.find("[aria-label=Copied]")
    assert desktop.tool("xclip", "-o", "-selection", "clipboard") == "import os"

    (chat,) = box.json("list")
    note = box.home / chat["folder"] / "note.txt"
    page.send(f"WRITE:{note} approved words")
    page.wait_text("approved words", ".request .diff")
    page.assert_accessible()
    # A stray Enter approves nothing, and the card has not taken the caret.
    assert page.focused() == "composer"
    page.press(ENTER)
    assert box.json("list")[0]["waiting"]
    assert not note.exists()
    page.click("[data-kind=allow_once]")
    page.wait_reply("echo: WRITE:")
    assert note.read_text() == "approved words\n"
    page.click("[data-entry=tool] button")
    assert "approved words" in page.text("[data-entry=tool] .added")

    page.insert("read @no")
    page.wait_text("@note.txt", "#completions")
    page.press(ENTER)
    desktop.tool("convert", "-size", "8x8", "xc:red", box.root / "red.png")
    desktop.spawn(["xclip", "-selection", "clipboard", "-t", "image/png", "red.png"]).wait()
    desktop.key("ctrl+v")
    wait_for(lambda: page.texts(".chip") == ["note.txt", "image.png"], "both attachments")
    width = "return document.querySelector(arguments[0])?.naturalWidth"
    wait_for(lambda: page.js(width, ".chip img") == 8, "its preview")
    assert page.draft() == "read @note.txt "
    page.press(ENTER)
    wait_for(lambda: box.model.bodies('"image/png"'), "the image to reach the model")
    wait_for(lambda: page.js(width, "[data-entry=user] img") == 8, "the sent picture")
    page.wait_idle()
    assert note.read_text() == "approved words\n"

    page.keys("/comp")
    page.wait_text("/compact", "#completions")
    page.assert_accessible()
    page.press(ESCAPE)
    page.wait_gone("#completions")
    assert page.draft() == "/comp"

    page.button("Mode:")
    page.assert_accessible()
    page.press(DOWN)
    chosen = page.focused().splitlines()[0]
    page.press(ENTER)
    page.find(f'[aria-label="Mode: {chosen}"]')
    assert page.js("return localStorage.length + sessionStorage.length") == 0


def test_a_stream_follows_until_the_reader_scrolls_and_stop_returns_the_queue(box, desktop):
    box.write(box.config, 'default_agent = "codex"\n')
    box.model.delay = 0.01
    page = Page(box)
    page.send("STREAM:20000")
    page.wait_text("chunk 300 ", "#transcript")
    wait_for(lambda: page.distance_from_end() < 30, "the end to be followed")

    page.scroll_to_start()
    length = len(page.text("#transcript"))
    wait_for(lambda: len(page.text("#transcript")) > length + 500, "more of the reply")
    assert page.js("return transcript.scrollTop") == 0
    page.button("Jump to the latest")
    wait_for(lambda: page.distance_from_end() < 30, "the end to be followed again")

    page.send("second")
    page.send("third")
    wait_for(lambda: page.texts(".preview") == ["second", "third"], "the queue")
    page.button("Menu")
    page.press(ESCAPE)
    page.wait_gone("[role=menu]")
    assert box.json("list")[0]["running"]

    page.press(ESCAPE)
    page.wait_idle()
    assert page.draft() == "second\nthird"
    messages = box.json("show", box.json("list")[0]["id"])["messages"]
    assert [message["text"] for message in messages if message["role"] == "user"] == [
        "STREAM:20000"
    ]
    page.press(ENTER)
    page.wait_reply("echo: second\nthird")

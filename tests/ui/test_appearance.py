"""The theme, zoom, maths, diagrams, and what a wide window shows side by side."""

from harness import MAIN_TITLE, wait_for
from harness.page import Page
from harness.webdriver import ENTER, ESCAPE

BACKGROUND = "return getComputedStyle(document.body).backgroundColor"
LIGHT, DARK, DARK_VIOLET = "rgb(252, 252, 251)", "rgb(27, 28, 30)", "rgb(26, 23, 35)"
# Vite links each part that it loads on demand.
PARTS = "return [...document.querySelectorAll('link')].map(({href}) => href).join()"
FIVE_AT_ONCE = """for (let n = 0; n < 5; n++) document.body.dispatchEvent(
    new KeyboardEvent("keydown", {key: "=", ctrlKey: true, bubbles: true}))"""


def choose(page, words):
    page.shortcut("k")
    page.keys(words + ENTER)
    page.wait_gone("#results")


def test_a_chosen_theme_overrules_the_desktops_in_every_window(box, desktop):
    box.add_scripted()
    box.env["GTK_THEME"] = "Adwaita:dark"
    page = Page(box)
    assert page.js(BACKGROUND) == DARK
    page.menu("Settings")
    page.menu("Light", "Theme:")
    wait_for(lambda: page.js(BACKGROUND) == LIGHT, "the light theme")
    page.assert_accessible()

    page.open_incognito()
    assert page.js("return __SENNIGHT__.theme") == "light"
    page.enter("main")
    choose(page, "theme system")
    wait_for(lambda: page.js(BACKGROUND) == DARK, "the desktop's theme")
    page.assert_accessible()
    page.enter("incognito")
    wait_for(lambda: page.js(BACKGROUND) == DARK_VIOLET, "the other window to follow")


def test_quick_presses_zoom_all_the_way(page):
    for _ in range(10):
        page.js(FIVE_AT_ONCE)
        wait_for(lambda: page.js("return innerWidth") == 240, "200% zoom")
        page.shortcut("0")
        wait_for(lambda: page.js("return innerWidth") == 480, "the actual size")


def test_maths_and_diagrams_load_when_needed_run_nothing_and_fetch_nothing(box, page):
    mock = f"http://127.0.0.1:{box.model.server_port}"
    page.send("It costs $5 or $10 in $HOME/$USER")
    page.wait_reply("$5 or $10 in $HOME/$USER")
    assert not {part for part in ("typeset", "diagram") if part in page.js(PARTS)}

    page.send(rf"""So $e^{{i\pi}} = -1$, but $\frac{{1$ is broken.

$$
\href{{javascript:window.broken=1}}{{x}} \includegraphics{{{mock}/maths.png}}
$$

```mermaid
flowchart LR
  A["<img src='{mock}/label.png' onerror='window.broken=1'>"] --> B[Done]
  click B href "javascript:window.broken=1"
```

```mermaid
no such diagram
```

The end.
RAW""")
    page.wait_reply("The end.")
    wait_for(lambda: len(page.texts(".katex")) == 2, "two formulas")
    wait_for(lambda: page.js("return document.querySelector('.diagram img')?.naturalWidth"), "it")
    assert all(part in page.js(PARTS) for part in ("typeset", "diagram"))
    assert r"$\frac{1$" in page.texts(".maths")
    assert page.texts(".code pre") == ["no such diagram"]
    page.assert_accessible()
    page.click(".diagram img")
    page.button("Show source")
    page.wait_text("flowchart LR", ".code pre")
    assert page.texts(".markdown :is(a, img)") == []
    assert page.js("return window.broken") is None
    assert box.model.requests == []


def test_copies_are_told_apart_and_a_wide_window_has_changes_beside_the_chat(box, desktop):
    box.add_scripted()
    box.add_scripted("other")
    page = Page(box)
    page.send("hello")
    page.wait_reply("echo: hello")
    page.send("RUN:echo one two > notes")
    page.wait_text("1 file changed", ".changed")
    (name,) = page.tabs()
    choose(page, "agent other")
    page.confirm()
    page.wait_text("The agent changed here, from scripted to other.", "#transcript")
    page.button(name)
    page.menu("Fork")
    page.wait_tabs([f"Fork of {name}", f"other: {name}", name])
    page.button("1 more")
    assert page.texts(".all-chats .about .hint") == ["scripted", "other", "scripted"]

    desktop.tool("xdotool", "windowsize", desktop.wait_window(MAIN_TITLE), 1200, 620)
    page.button(name, "nav[aria-label=Chats]")
    page.wait_tabs([name])
    page.find(".changed")
    page.shortcut("g")
    page.find("aside .diff")
    page.find("#transcript")
    page.assert_accessible()
    page.press(ESCAPE)
    page.wait_gone("aside")


def test_a_sent_log_shows_its_start_and_a_cited_line_reaches_a_known_editor(box, desktop):
    opened = box.root / "opened"
    editor = box.write(box.bin / "code", f'#!/bin/sh\necho "$@" >> {opened}\n', 0o755)
    entry = f"[Desktop Entry]\nType=Application\nName=Code\nExec={editor} %F\n"
    box.write(".local/share/applications/code.desktop", entry)
    box.write(".config/mimeapps.list", "[Default Applications]\ntext/plain=code.desktop\n")
    notes = box.write(box.project / "notes.txt", "one\ntwo\n")
    box.add_scripted()
    page = Page(box)
    page.send("".join(f"line {n}\n" for n in range(40)) + f"\nSee `{notes}:2`")
    page.wait_reply("notes.txt:2")
    assert "line 5" in page.texts(".bubble")[0]
    assert "line 6" not in page.texts(".bubble")[0]
    page.click(".markdown .path")
    wait_for(lambda: opened.exists() and opened.read_text() == f"--goto {notes}:2\n", "the editor")
    page.scroll_to_start()
    page.button("Show more", ".bubble")
    page.wait_text("line 39", ".bubble")


def test_continuing_in_incognito_says_that_the_original_stays_and_keeps_its_project(box, page):
    chat = box.ask("hello", "--dir", box.project)["chat"]
    page.button("hello")
    page.menu("Continue in incognito")
    page.enter("incognito")
    page.wait_text("The original chat stays on disk.", "#transcript")
    page.button("New terminal")
    page.find(".xterm-helper-textarea:focus")
    page.keys("touch here" + ENTER)
    wait_for((box.project / "here").exists, "the terminal to work in the project")

    page.enter("main")
    page.button("Delete it", ".toast")
    page.confirm()
    wait_for(lambda: not (box.chats / chat).exists(), "the original to go")
    page.enter("incognito")
    page.button("hello")
    page.wait_reply("echo: hello")

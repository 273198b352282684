"""A window takes text before its script has loaded, and a hidden one gives up its page."""

from desktop.steps import make_chats, open_incognito, say, wait_label
from harness import INCOGNITO_TITLE, MAIN_TITLE, wait_for
from harness.page import Page

HURRY = """
const wait = window.setTimeout;
window.setTimeout = (work, delay) => wait(work, delay >= 60000 ? 50 : delay);
"""


def test_text_and_shortcuts_typed_as_a_window_opens_keep_their_order(box, desktop):
    box.add_scripted()
    box.launch("--tray")
    wait_label(desktop, "Open")
    opening = box.spawn_logged([box.binary, "incognito"])
    wait_for(desktop.focused, "the focus", every=0.005)
    desktop.type("wrong")
    desktop.key("ctrl+a")
    desktop.type("Typed: A/1 x")
    desktop.key("BackSpace")
    say(desktop, "at once")

    wait_for(lambda: box.in_ram("Typed: A/1 at once"), "the prompt")
    assert opening.wait() == 0
    assert box.in_ram("wrongTyped") == []


def test_a_terminal_gets_the_keys_typed_as_its_window_opens(box, desktop):
    box.launch("--tray")
    open_incognito(box, desktop, "--terminal")
    say(desktop, f"touch {box.project}/made")
    wait_for((box.project / "made").exists, "the command")


def say_straight_after(desktop, shortcut, text):
    desktop.tool("xdotool", "key", shortcut, "type", "--args", 1, text, "key", "Return")


def test_what_is_typed_straight_after_asking_for_incognito_is_not_saved(box, desktop, page, canary):
    page.keys("a draft")
    desktop.focus(desktop.wait_window(MAIN_TITLE))

    say_straight_after(desktop, "ctrl+shift+n", canary)

    window = desktop.wait_window(INCOGNITO_TITLE)
    wait_for(lambda: desktop.focused() == window, "the focus")
    say(desktop, "a later question")
    wait_for(lambda: box.in_ram("a later question"), "the prompt")
    assert page.js("return composer.value") == "a draft"
    assert box.on_disk(canary[-8:]) == []


def test_a_new_terminal_gets_the_whole_of_a_command_that_is_typed_at_once(box, desktop):
    box.add_scripted()
    box.launch("--tray")
    open_incognito(box, desktop)
    say_straight_after(desktop, "ctrl+shift+t", f"touch {box.project}/Made")
    wait_for((box.project / "Made").exists, "the command")


def hide(desktop, page):
    page.js(HURRY)
    window = desktop.wait_window(MAIN_TITLE)
    desktop.close_window(window)
    desktop.wait_closed(window)


def test_a_hidden_window_frees_its_page_and_comes_back_on_its_chat(box, desktop):
    older, _ = make_chats(box, ["older", "newer"])
    page = Page(box)
    box.sennight("open", older)
    page.wait_text("older", "h1")
    page.keys("half a")
    wait_label(desktop, "Open")

    hide(desktop, page)
    wait_for(lambda: not box.processes("WebKitWebProcess"), "the page to go")

    box.sennight()
    say(desktop, " thought")
    wait_for(lambda: "half a thought" in str(box.json("show", older)), "the whole message")


def test_a_hidden_window_keeps_a_page_that_holds_an_attachment(box, desktop, page):
    page.js("""
        const data = new DataTransfer();
        data.items.add(new File(["kept"], "notes.txt", {type: "text/plain"}));
        composer.dispatchEvent(new ClipboardEvent("paste", {clipboardData: data, bubbles: true}));
    """)
    page.wait_text("notes.txt")
    wait_label(desktop, "Open")

    hide(desktop, page)
    page.js("setTimeout(() => (window.hasWaited = true), 1500)")
    wait_for(lambda: page.js("return window.hasWaited"), "longer than a page is kept")

    box.sennight()
    page.wait_text("notes.txt")

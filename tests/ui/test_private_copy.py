"""Text copied in incognito is marked as not for a clipboard manager's history."""

from harness import INCOGNITO_TITLE, MAIN_TITLE, wait_for

HINT = "x-kde-passwordManagerHint"


def is_marked(desktop, text):
    wait_for(lambda: desktop.clipboard().strip() == text, f"{text!r} on the clipboard")
    return HINT in desktop.clipboard("TARGETS") and desktop.clipboard(HINT) == "secret"


def point_at(desktop, page, window, selector):
    script = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
    place = page.js(script, selector)
    x, y = int(place["left"]) + 16, int(place["top"]) + 10
    # xdotool's own offset counts the frame twice.
    info = desktop.tool("xwininfo", "-id", window).split()
    left, top = (int(info[info.index(axis) + 1]) for axis in ("X:", "Y:"))
    desktop.tool("xdotool", "mousemove", left + x, top + y)


def test_every_way_of_copying_in_incognito_is_marked_and_none_elsewhere(box, desktop, page):
    desktop.focus(desktop.wait_window(MAIN_TITLE))
    page.insert("ordinary")
    desktop.key("ctrl+a", "ctrl+c")
    assert not is_marked(desktop, "ordinary")

    page.open_incognito()
    window = desktop.wait_window(INCOGNITO_TITLE)
    desktop.focus(window)
    page.send("[a link](https://example.invalid/secret)\nRAW")
    page.wait_reply("a link")
    page.js("document.querySelector('[aria-label=\"Copy reply\"]').click()")
    assert is_marked(desktop, "[a link](https://example.invalid/secret)")

    point_at(desktop, page, window, "[data-entry=agent] a")
    desktop.tool("xdotool", "click", 3)
    page.button("Copy link")
    assert is_marked(desktop, "https://example.invalid/secret")

    page.js("""document.activeElement.blur();
        getSelection().selectAllChildren(document.querySelector("[data-entry=agent] p"))""")
    desktop.key("ctrl+c")
    assert is_marked(desktop, "a link")

    page.insert("cut größe")
    desktop.key("ctrl+a", "ctrl+x")
    assert is_marked(desktop, "cut größe") and page.draft() == ""
    desktop.key("ctrl+v", "ctrl+v", "ctrl+a")
    wait_for(lambda: page.draft() == "cut größe" * 2, "the paste")

    point_at(desktop, page, window, "#composer")
    shown = desktop.tool("xdotool", "search", "--onlyvisible", "--class", "sennight")
    desktop.tool("xdotool", "click", 3)
    wait_for(
        lambda: desktop.tool("xdotool", "search", "--onlyvisible", "--class", "sennight") != shown,
        "the context menu",
    )
    desktop.key("c")
    assert is_marked(desktop, "cut größe" * 2)


def test_a_page_gets_no_permission_and_no_request_that_is_not_listed(box, page):
    assert "error" in page.invoke("desktop", "copy_privately", text="hello")
    page.open_incognito()
    assert "error" in page.invoke("desktop", "set_autostart", enabled=True)
    assert not (box.home / ".config/autostart").exists()
    assert "error" in page.invoke("desktop", "losses", closing={"type": "app"}, unsent=False)
    assert page.js("return Notification.requestPermission()") == "denied"

"""The real clipboard, and real keys."""

from harness import MAIN_TITLE, wait_for


def test_a_copied_file_is_attached_and_copied_text_is_typed(box, desktop, page):
    def paste(kind, content):
        source = box.write(box.root / "clipboard", content)
        desktop.spawn(["xclip", "-selection", "clipboard", "-t", kind, source]).wait()
        offered = ("xclip", "-selection", "clipboard", "-o", "-t", "TARGETS")
        wait_for(lambda: kind in desktop.tool(*offered, check=False), "the clipboard")
        desktop.key("ctrl+v")

    desktop.focus(desktop.wait_window(MAIN_TITLE))
    paste("UTF8_STRING", "some words")
    wait_for(lambda: page.draft() == "some words", "the text")

    file = box.write(box.project / "my notes.txt", "mine")
    paste("text/uri-list", f"{file.as_uri()}\r\n")
    page.wait_text("my notes.txt", ".chip")
    assert (page.draft(), file.read_text()) == ("some words", "mine")

"""What a closed space leaves to decide, in the window and the tray."""

import pytest

from desktop.steps import labels, wait_label
from harness import INCOGNITO_TITLE, MAIN_TITLE, wait_for
from harness.page import Page
from harness.webdriver import ENTER, SHIFT
from layer.steps import held, in_space


def run_in_terminal(page, line):
    page.find(".xterm.focus, .xterm-focus")
    page.box.write(page.box.root / "line.sh", line)
    page.keys(f"sh -e {page.box.root}/line.sh; echo ran-$?" + ENTER)
    page.wait_text("ran-0", ".xterm:focus-within .xterm-rows")


@pytest.mark.needs_layer
def test_closing_a_window_raises_a_review_of_what_it_changed(box, desktop, page):
    files = {name: box.write(f".config/{name}/settings.conf", "old\n") for name in "abc"}
    main = desktop.wait_window(MAIN_TITLE)
    desktop.close_window(main)
    page.open_incognito("--terminal", "--dir", box.project)
    run_in_terminal(
        page,
        """for n in a b c; do echo "<b>new</b>" > ~/.config/$n/settings.conf; done
        echo x > .notes; mkdir -p ~/.cache/tool; echo x > ~/.cache/tool/log""",
    )
    assert "Less private" not in page.text("header")
    page.menu("New terminal with sudo")
    page.wait_text("Less private", ".tab.current")
    page.reload()
    assert ["Less private" in tab for tab in page.texts(".tab")] == [False, True]
    files["b"].write_text("newer\n")

    desktop.close_window(desktop.wait_window(INCOGNITO_TITLE))
    wait_for(lambda: desktop.focused() in desktop.windows(MAIN_TITLE), "the main window")
    page.enter("main")
    page.wait_text("stays in RAM until you log out")
    page.wait_text("-old\n+<b>new</b>", f"[data-held='{files['a']}']")
    page.assert_accessible()
    page.keys(" " + ENTER)
    page.button("Discard", f"[data-held='{files['c']}']")
    page.wait_text("Keep these 2 changes?")
    page.button("Keep all")
    page.wait_text("is beside it, as settings.conf.sennight", ".outcome")
    page.button("Delete", "[data-left]")
    page.wait_text("Nothing is left to decide")

    assert [file.read_text() for file in files.values()] == ["<b>new</b>\n", "newer\n", "old\n"]
    assert not (box.project / ".notes").exists()
    assert held(box) == {}


@pytest.mark.needs_layer
def test_the_tray_and_a_banner_lead_to_what_a_command_left_held(box, desktop, page):
    file = box.write(".config/a/settings.conf", "old\n")
    page.open_incognito("--terminal")
    run_in_terminal(page, "mkdir -p ~/.cache/tool; echo x > ~/.cache/tool/log")
    desktop.close_window(desktop.wait_window(INCOGNITO_TITLE))
    page.enter("main")
    page.button("Details")
    page.wait_text(".cache", "dialog")
    page.button("Close")
    assert not page.texts(".review, .banner")

    in_space(box, f"echo new > {file}")
    page.wait_text("1 change from incognito is held", ".banner")
    page.assert_accessible()
    desktop.tray_click(wait_label(desktop, "Review 1 held change"))
    page.button("Keep", "[data-held]")
    page.button("Done")

    assert file.read_text() == "new\n"
    page.wait_gone(".banner")
    wait_for(lambda: not any("held" in label for label in labels(desktop)), "the tray")


def test_with_no_layer_the_window_says_why_and_a_tab_says_what_it_left_held(box, desktop):
    box.namespaces = False
    box.add_scripted(home_env=None)
    page = Page(box)
    page.open_incognito("--terminal")
    page.wait_text("the kernel refuses user namespaces", ".banner")
    page.assert_accessible()
    page.button("Dismiss")
    page.wait_text("Less private", ".band")
    page.shortcut(SHIFT, "t")
    page.wait_tabs(["Terminal", "Terminal 2"])
    run_in_terminal(
        page, 'cd "$CLAUDE_CONFIG_DIR"; echo \'{"model": "opus"}\' > new; mv new settings.json'
    )
    page.shortcut(SHIFT, "w")
    page.wait_text("held, for you to review when this window closes", ".toast")
    page.shortcut(",")
    page.wait_text("no privacy recipe", "[data-agent=scripted]")

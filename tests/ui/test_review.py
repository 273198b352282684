"""What a closed space leaves to decide, in the window and the tray."""

import shutil

import pytest

from desktop.steps import labels, wait_label
from harness import INCOGNITO_TITLE, MAIN_TITLE, wait_for
from harness.page import Page
from harness.webdriver import ENTER, SHIFT
from layer.steps import held, in_space

RENEW = """cd "$CODEX_HOME"; echo '{"OPENAI_API_KEY": "new"}' > new; mv new auth.json"""


def run_in_terminal(page, line):
    page.find(".xterm.focus, .xterm-focus")
    page.box.write(page.box.root / "line.sh", line)
    page.keys(f"sh -e {page.box.root}/line.sh; echo ran-$?" + ENTER)
    page.wait_text("ran-0", ".xterm:focus-within .xterm-rows")


def change_agents(box, names):
    """Returns each one's file, and a line that changes them all."""
    files = {name: box.write(f".claude/agents/{name}.md", "old\n") for name in names}
    return files, "; ".join(f'echo "<b>new</b>" > {file}' for file in files.values())


def question(name):
    return f"[data-held*='/{name}']"


@pytest.mark.needs_layer
def test_closing_a_window_raises_a_review_of_what_it_changed(box, desktop, page):
    files, edits = change_agents(box, ["one", "two", "three"])
    main = desktop.wait_window(MAIN_TITLE)
    desktop.close_window(main)
    page.open_incognito("--terminal", "--dir", box.project)
    big = "mkdir ~/.claude/big; for n in $(seq 412); do echo x > ~/.claude/big/$n.js; done"
    run_in_terminal(page, f"{edits}; {big}; echo x > .notes; {RENEW}")
    assert "Less private" not in page.text("header")
    page.menu("New terminal with sudo")
    page.wait_text("Less private", ".tab.current")
    page.reload()
    assert ["Less private" in tab for tab in page.texts(".tab")] == [False, True]
    files["two"].write_text("newer\n")

    desktop.close_window(desktop.wait_window(INCOGNITO_TITLE))
    wait_for(lambda: desktop.focused() in desktop.windows(MAIN_TITLE), "the main window")
    page.enter("main")
    page.wait_text("Keep these 4 changes?")
    page.wait_text("It waits in memory until you log out", question("one"))
    page.wait_text("-old\n+<b>new</b>", question("one"))
    page.wait_text("~/.claude/agents/one.md", question("one"))
    page.wait_text("big, 412 files", question("big"))
    page.wait_text("+1.js", question("big"))
    page.wait_text("~/.codex/auth.json", "[data-group=Saved]")
    page.assert_accessible()
    page.keys(" " + ENTER)
    page.button("Discard", question("three"))
    page.wait_text("Keep these 3 changes?")
    page.button("Always discard here", question("big"))
    page.confirm()
    page.wait_text("Keep these 2 changes?")
    page.button("Keep all")
    page.wait_text("agents.sennight", ".outcome [data-group=Saved]")
    page.wait_text("two.md", "[data-group='Still on disk']")
    page.wait_text("three.md", "[data-group=Discarded]")
    page.button("Delete", "[data-left]")
    page.wait_text("Nothing is left to decide")

    assert [file.read_text() for file in files.values()] == ["<b>new</b>\n", "newer\n", "old\n"]
    assert not (box.project / ".notes").exists()
    in_space(box, big)
    assert held(box) == {}
    assert not (box.home / ".claude/big").exists()


@pytest.mark.needs_layer
def test_an_answer_leaves_the_other_diffs_in_place_and_brings_them_up_to_date(box, desktop, page):
    files, edits = change_agents(box, ["one", "two"])
    in_space(box, f"{edits}; seq 100 >> {files['one']}")
    page.button("Review", ".banner")
    diff = f"{question('one')} .diff"
    page.wait_text("-old", diff)
    page.js("document.querySelector(arguments[0]).scrollTop = 300", diff)
    files["one"].write_text("newer\n")

    page.button("Discard", question("two"))

    page.wait_text("Keep this change?")
    page.wait_text("-newer", diff)
    assert page.js("return document.querySelector(arguments[0]).scrollTop", diff) == 300


@pytest.mark.needs_layer
def test_the_tray_leads_to_what_a_command_left_and_to_every_receipt(box, desktop, page):
    files, edits = change_agents(box, ["one"])
    page.open_incognito("--terminal", "--sealed")
    page.wait_text("Incognito, sealed", ".band")
    desktop.close_window(desktop.wait_window(INCOGNITO_TITLE))
    page.enter("main")
    page.wait_text("Incognito window deleted. Nothing left.", ".toast")
    assert not page.texts(".review, .banner")

    in_space(box, f"{edits}; {RENEW}")
    page.wait_text("1 change is waiting for you", ".banner")
    page.assert_accessible()
    desktop.tray_click(wait_label(desktop, "1 change is waiting for you"))
    page.wait_text("~/.codex/auth.json", "[data-group=Saved]")
    page.button("Keep", "[data-held]")
    page.button("Done")

    assert files["one"].read_text() == "<b>new</b>\n"
    page.wait_gone(".banner")
    wait_for(lambda: not any("waiting" in label for label in labels(desktop)), "the tray")
    desktop.tray_click(wait_label(desktop, "Receipts"))
    page.wait_text("Nothing left.", ".receipts")
    assert page.texts(".receipts h2") == ["Review", "Private command", "Incognito window"]
    page.assert_accessible()


@pytest.mark.needs_layer
def test_after_a_logout_the_window_and_the_tray_say_how_many_changes_went(box, desktop):
    box.add_scripted()
    in_space(box, change_agents(box, ["one", "two"])[1])
    shutil.rmtree(box.runtime / "sennight")

    page = Page(box)

    page.wait_text("2 changes that were waiting for you", ".banner")
    wait_label(desktop, "2 waiting changes went at logout")
    page.button("Dismiss", ".banner")
    page.wait_gone(".banner")
    wait_for(lambda: not any("logout" in label for label in labels(desktop)), "the tray")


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
    page.wait_text("You can decide when this window closes", ".toast")
    page.shortcut(",")
    page.wait_text("cannot run in incognito", "[data-agent=scripted]")

"""The main window as a launcher: the shortcut, Escape, and what a new chat remembers."""

from desktop.steps import make_chats, say, wait_label
from harness import MAIN_TITLE, wait_for
from harness.page import Page
from harness.transcripts import Transcript

SHORTCUT = "ctrl+alt+space"


def summon(desktop):
    desktop.key(SHORTCUT)
    window = desktop.wait_window(MAIN_TITLE)
    wait_for(lambda: desktop.focused() == window, "the window to take the focus")
    return window


def prompts(box):
    chats = (box.json("show", chat["id"])["messages"] for chat in box.json("list"))
    return sorted([said["text"] for said in chat if said["role"] == "user"] for chat in chats)


def test_the_shortcut_gives_a_fresh_question_unless_the_last_chat_is_in_use(box, desktop):
    make_chats(box, ["old"])
    box.set_clock(minutes=10)
    box.launch("--tray")
    wait_label(desktop, "Open (Ctrl+Alt+Space)")
    rpc = box.rpc()

    def wait_said(*chats):
        wait_for(lambda: prompts(box) == list(chats), f"the prompts {chats}")
        wait_for(lambda: not any(chat["running"] for chat in rpc.chat_list()), "the reply")

    def hide(window, key):
        desktop.key(key)
        desktop.wait_closed(window)

    window = summon(desktop)
    say(desktop, "a")
    wait_said(["a"], ["hello"])
    hide(window, SHORTCUT)

    summon(desktop)
    say(desktop, "b")
    wait_said(["a", "b"], ["hello"])
    desktop.key("ctrl+shift+c")
    wait_for(lambda: desktop.clipboard() == "echo: b", "the answer to be copied")
    desktop.type("draft")
    wait_for(lambda: rpc.chat_open(chat=rpc.chat_list()[0]["id"])["draft"] == "draft", "a save")
    hide(window, "Escape")

    box.set_clock(minutes=20)
    summon(desktop)
    desktop.key("Return")
    wait_said(["a", "b", "draft"], ["hello"])
    hide(window, SHORTCUT)

    box.set_clock(minutes=30)
    summon(desktop)
    say(desktop, "c")
    wait_said(["a", "b", "draft"], ["c"], ["hello"])

    for wanted in (True, False):
        rpc.settings_set(stay_on_top=wanted)
        wait_for(
            lambda on=wanted: (
                ("ABOVE" in desktop.tool("xprop", "-id", window, "_NET_WM_STATE")) == on
            ),
            "the window manager to be told",
        )


def test_a_new_chat_remembers_the_main_windows_choices_but_no_permission(box, desktop, canary):
    box.add_scripted()
    earlier = Transcript(box, f"The key is {canary}", "Noted.")
    page = Page(box)
    page.wait_text("Ctrl+Alt+Space", ".welcome")
    page.assert_accessible()

    def choose(option, choice):
        page.menu(choice, f"{option}:")
        page.find(f"[aria-label^='{option}: {choice}']")

    def new_chat():
        page.shortcut("n")
        page.find(".welcome")
        page.find("[aria-label^='Mode:']")
        return page.text(".composer") + page.text(".footer")

    box.sennight(".")
    page.find("[aria-label='Folder: project']")
    for option, choice in {"Agent": "Claude", "Model": "Opus", "Mode": "Plan"}.items():
        choose(option, choice)
    page.send("which port")
    page.wait_reply("echo")
    shown = new_chat()
    assert all(word in shown for word in ("Claude", "Opus", "Plan", "Scratch")), shown
    assert canary not in page.text()
    page.assert_accessible()

    page.button("project", ".folders")
    page.find("[aria-label='Folder: project']")
    choose("Mode", "Accept")
    page.send("second")
    page.wait_reply("echo")

    page.open_incognito("--dir", box.write(f"{canary}/notes", "").parent)
    page.find("[aria-label='Agent: scripted']")
    page.send("private")
    page.wait_reply("echo: private")
    box.ask("from a script")

    page.enter("main")
    shown = new_chat()
    assert "Claude" in shown and "Opus" in shown
    assert "Accept" not in shown and "Plan" not in shown
    assert page.texts(".folders button") == ["project"]

    page.shortcut("k")
    page.keys("port")
    page.wait_text("which port", "#results [aria-label=Chats]")
    assert "Export" not in page.text("#results")
    box.sennight("open", earlier.id[:13])
    page.wait_text(canary, "#transcript")


def test_keys_typed_while_a_window_opens_go_to_the_chat_that_it_was_opened_for(box, desktop):
    older, _ = make_chats(box, ["older", "newer"])
    box.launch("--tray")
    wait_label(desktop, "Open")

    box.sennight("open", older)
    say(desktop, "early")

    wait_for(lambda: "early" in str(prompts(box)), "the message")
    assert prompts(box) == [["hello"], ["hello", "early"]]
    assert "early" in str(box.json("show", older))

"""The launcher, and what a new chat remembers."""

from desktop.steps import make_chats, say, wait_label, wait_notice
from harness import INCOGNITO_TITLE, LAUNCHER_TITLE, MAIN_TITLE, wait_for
from harness.page import Page
from harness.transcripts import Transcript

SHORTCUT = "ctrl+alt+space"


def summon(desktop):
    wait_label(desktop, "Ask (Ctrl+Alt+Space)")
    desktop.key(SHORTCUT)
    window = desktop.wait_window(LAUNCHER_TITLE)
    wait_for(lambda: desktop.focused() == window, "the window to take the focus")
    return window


def hide(desktop, window, key="Escape"):
    desktop.key(key)
    desktop.wait_closed(window)


def prompts(box):
    chats = (box.json("show", chat["id"])["messages"] for chat in box.json("list"))
    return sorted([said["text"] for said in chat if said["role"] == "user"] for chat in chats)


def test_each_question_is_fresh_and_leaves_the_work_window_as_it_was(page, box, desktop):
    box.sennight(".")
    page.find("[aria-label='Folder: project']")
    page.send("work")
    page.wait_reply("echo: work")
    page.insert("half a thought")
    tabs, go = page.tabs(), box.project / "go"

    window = summon(desktop)
    say(desktop, f"slow WAIT:{go}")
    (slow,) = wait_for(lambda: [c for c in box.json("list") if c["running"]], "the turn")
    assert (slow["scratch"], slow["put_away"], slow["tab"]) == (True, True, False)
    hide(desktop, window)

    summon(desktop)
    say(desktop, "second")
    wait_for(lambda: ["second"] in prompts(box), "the second question")
    hide(desktop, window, SHORTCUT)
    assert (page.tabs(), page.draft()) == (tabs, "half a thought")

    summon(desktop)
    page.enter("launcher")
    desktop.key("Up")
    page.wait_reply("echo: second")
    desktop.key("Down")
    page.wait_text("Saved prompts")
    go.touch()
    wait_for(lambda: not any(c["running"] for c in box.json("list")), "the slow answer")
    assert "echo: slow" in str(box.json("show", slow["id"]))
    for chat in box.json("list"):
        if chat["put_away"]:
            desktop.key("Up")
            page.wait_reply(f"echo: {chat['name'].split()[0]}")
        if chat["id"] == slow["id"]:
            break

    desktop.type("and then")
    desktop.key("ctrl+o")
    desktop.wait_closed(window)
    page.enter("main")
    page.wait_reply("echo: slow")
    wait_for(lambda: page.draft() == "and then", "the draft to come along")
    assert len(page.tabs()) == len(tabs) + 1
    wait_for(lambda: desktop.focused() in desktop.windows(MAIN_TITLE), "the main window's focus")


def test_what_is_not_sent_stays_off_the_disk_and_can_go_to_incognito(page, box, desktop, canary):
    window = summon(desktop)
    desktop.type(canary)
    wait_for(lambda: box.processes("scripted_agent") and box.json("list"), "the agent's start")
    page.enter("launcher")
    wait_for(lambda: page.draft() == canary, "the keys")
    hide(desktop, window)
    wait_for(lambda: box.json("list", "--all") == [], "the unused chat to go")

    summon(desktop)
    assert page.draft() == ""
    desktop.type("x")
    wait_for(lambda: page.draft() == "x", "the key")
    desktop.key("ctrl+n")
    wait_for(lambda: page.draft() == "", "a new question")
    desktop.key("Up")
    wait_for(lambda: page.draft() == "x", "the later draft")
    desktop.key("Up")
    wait_for(lambda: page.draft() == canary, "what was not sent")
    desktop.key("ctrl+shift+n")
    private = desktop.wait_window(INCOGNITO_TITLE)
    desktop.wait_closed(window)
    page.enter("incognito")
    wait_for(lambda: page.draft() == canary, "the draft to come along")
    wait_for(lambda: desktop.focused() == private, "the incognito window's focus")
    desktop.key("Return")
    page.wait_reply(f"echo: {canary}")
    assert box.in_ram(canary)
    assert box.on_disk(canary) == []
    wait_for(lambda: box.json("list", "--all") == [], "the unused chat to go")


def test_a_key_attaches_the_selection_applies_a_prompt_or_copies_the_code(box, desktop):
    box.write(box.config, '[prompts]\nSummarise = ""\nFrench = "Translate this."\n')
    box.add_scripted()
    page = Page(box)
    desktop.select("copied words", "clipboard")
    desktop.select("chosen words")
    window = summon(desktop)
    page.enter("launcher")
    page.wait_text("French")
    assert "Summarise" not in page.text()
    assert page.texts(".chip") == []
    page.assert_accessible()

    desktop.key("ctrl+s")
    page.wait_text("chosen words", ".chip")
    desktop.key("ctrl+shift+v")
    wait_for(lambda: page.texts(".chip") == ["chosen words", "copied words"], "both chips")
    page.assert_accessible()
    desktop.key("BackSpace", "ctrl+3")
    page.wait_reply("echo: Translate this.")
    assert prompts(box) == [["Translate this.\n\nchosen words"]]

    page.send("Run:\n\n```sh\nls -l\n```\n\nThat lists it.\nRAW")
    page.find("[data-entry=agent] pre")
    page.wait_idle()
    wait_for(lambda: not box.json("list")[0]["running"], "the answer")
    desktop.key("ctrl+j")
    wait_for(lambda: desktop.clipboard() == "ls -l", "the code alone")
    desktop.key("ctrl+k")
    page.wait_text("Copy the answer", "[role=menu]")
    page.assert_accessible()
    desktop.key("Escape")
    page.wait_gone("[role=menu]")
    hide(desktop, window)


def test_an_answer_that_comes_after_escape_is_told_by_name(box, desktop):
    box.add_scripted()
    box.launch("--tray")
    window, go = summon(desktop), box.project / "go"
    say(desktop, f"WAIT:{go}")
    wait_for(lambda: any(chat["running"] for chat in box.json("list")), "the turn")
    hide(desktop, window)
    go.touch()
    assert wait_notice(desktop, "An agent has replied")["app"] == "Sennight"
    desktop.click_notification(1)
    desktop.wait_window(MAIN_TITLE)


def test_the_main_window_can_stay_on_top(box, desktop):
    box.launch()
    window, rpc = desktop.wait_window(MAIN_TITLE), box.rpc()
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

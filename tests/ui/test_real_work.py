"""What a long task needs of a chat, by keyboard, with real agents on the mock model."""

import json

import pytest

from harness import mock_model, wait_for
from harness.page import Page
from harness.webdriver import DOWN, ENTER, ESCAPE, SHIFT, UP
from ui.test_requests import browser

PAGE_UP = "\ue00e"
COMMAND_IN_SIGHT = """
const command = document.querySelector(".request .input").getBoundingClientRect();
const frame = transcript.getBoundingClientRect();
return command.top >= frame.top && command.bottom <= frame.bottom;
"""
# As when a row turns out taller than the list had guessed. It returns once that has been drawn.
GROW_ABOVE = """
transcript.querySelector(".after").style.marginTop = arguments[0];
return new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
"""


def until(gate):
    return f"until [ -e {gate} ]; do sleep 0.1; done"


def answer(page, key):
    page.find("[data-armed]")
    page.shortcut(SHIFT, key)


def test_claude_code_is_approved_redirected_and_steered_and_its_changes_are_shown(box, desktop):
    opened, gate = browser(box), box.project / ".git/gate"
    code = box.write(box.project / "client.py", "".join(f"x{n} = {n}\n" for n in range(1, 31)))
    git = "git init -q; git add .; git -c user.name=A -c user.email=a@b.example commit -qm first"
    box.run(["sh", "-ec", git], cwd=box.project)
    box.write(box.project / "mine.txt", "not the agent's\n")
    build = rf"printf 'is \033[31m%s\033[0m\n' $((6*7))red; {until(gate)}; seq 3 > made.txt"
    steps = [
        mock_model.Call("Read", {"file_path": str(code)}),
        mock_model.Call(
            "Edit", {"file_path": str(code), "old_string": "x20 = 20", "new_string": "x20 = 'new'"}
        ),
        mock_model.Call("Bash", {"command": build, "description": "Build it"}),
        ["See `client.py:20`."],
    ]
    box.model.decide = lambda turn: (
        steps[turn.results] if turn.tools and turn.text == "work" else mock_model.decide(turn)
    )
    page = Page(box)
    box.rpc().chat_create(dir=box.project)
    page.click(".tab .name")
    page.find("[aria-label^='Model: '][aria-label$='(default)']")

    page.keys("work" + ENTER)
    page.find("[data-armed] .diff")
    assert page.texts(".request .number") == ["", "20"]
    assert page.texts(".request .removed .word") == ["20"]
    page.find(".request .hljs-string")
    page.keys("yY")
    page.shortcut("y")
    assert page.draft() == "yY"
    assert "x20 = 20" in code.read_text()
    page.assert_accessible()
    answer(page, "y")
    page.wait_text("Build it", ".request .said")
    answer(page, "y")
    # It is on screen while the command still runs.
    page.wait_text("42red", ".reason [style*=danger]")

    page.shortcut("a")
    page.keys("mind the tests")
    page.shortcut(ENTER)
    wait_for(lambda: page.texts(".bubble") == ["work", "mind the tests"], "the steering")
    gate.touch()
    page.wait_idle()
    assert box.model.bodies("mind the tests")
    assert page.texts(".preview") == []

    page.wait_text("2 files changed", ".changed")
    page.shortcut("g")
    page.find("#changes .diff")
    assert [row.split() for row in page.texts("#changes li")] == [
        ["client.py", "+1", "−1"],  # noqa: RUF001
        ["made.txt", "New", "+3"],
    ]
    page.assert_accessible()
    page.button("client.py", ".diff")
    wait_for(lambda: opened.exists() and opened.read_text() == f"{code}\n", "the editor")
    page.press(ESCAPE)
    page.send("see `./made.txt:2`")
    page.wait_reply("made.txt:2")
    page.button("./made.txt:2")
    wait_for(lambda: "made.txt\n" in opened.read_text(), "the editor again")
    page.keys("on")
    assert page.draft() == "on"

    page.shortcut("f")
    page.keys("X7 = ")
    page.wait_text("x7 =", "[data-entry=tool] mark.current")
    assert "file_path" not in page.text("#transcript")
    page.assert_accessible()
    page.shortcut("f")
    page.keys("is 42red")
    page.wait_text("is 42red", "mark.current")
    page.press(ESCAPE)
    page.wait_gone("#find, mark")
    assert page.focused() == "composer"

    page.send(" FAIL:400")
    page.wait_idle()
    page.find("[data-entry=error]")
    assert page.text("#transcript").count("the prompt asked for this failure") == 1

    page.send("RUN:touch refused")
    answer(page, "x")
    page.wait_reply("touch refused")
    page.send("RUN:touch unwanted")
    page.find(".request")
    page.keys("leave it be")
    page.shortcut(ENTER)
    wait_for(lambda: box.model.bodies("leave it be"), "what to do instead")
    page.wait_idle()

    for _ in range(5):
        page.shortcut("=")
    wait_for(lambda: page.js("return innerWidth") < 250, "200% zoom")
    page.send("RUN:touch stopped")
    page.find("[data-armed]")
    wait_for(lambda: page.js(COMMAND_IN_SIGHT), "the command to be in sight")
    page.js(GROW_ABOVE, "200px")
    wait_for(lambda: page.js(COMMAND_IN_SIGHT), "it to stay in sight")
    page.press(PAGE_UP)
    wait_for(lambda: not page.js(COMMAND_IN_SIGHT), "the reader to move away")
    page.js(GROW_ABOVE, "300px")
    assert not page.js(COMMAND_IN_SIGHT)
    page.assert_accessible()
    page.press(ESCAPE)
    page.wait_idle()
    page.shortcut("0")
    statuses = ["Rejected", "Rejected", "Stopped"]
    wait_for(lambda: page.texts("[data-entry=tool] .status") == statuses, "the steps' fates")
    assert not {"refused", "unwanted", "stopped"} & {path.name for path in box.project.iterdir()}


def test_a_message_is_recalled_found_forked_and_carried_to_another_agent(box, page):
    box.add_scripted("other")
    chat = box.ask("first needle, and needle")["chat"]
    rpc = box.rpc()
    for text in ["second", *(f"filler {number}" for number in range(60)), "last needle"]:
        rpc.finish(chat, rpc.chat_send(chat=chat, text=text))
    page.reload()
    page.wait_reply("echo: last needle")

    for key, text in [(UP, "last needle"), (UP, "filler 59"), (DOWN, "last needle"), (DOWN, "")]:
        page.press(key)
        wait_for(lambda: page.draft() == text, f"{text!r} in the composer")  # noqa: B023
    page.press(PAGE_UP)
    wait_for(lambda: page.distance_from_end() > 200, "a page up")
    assert page.focused() == "composer"

    page.shortcut("f")
    page.keys("needle")
    for index, place in [(125, 4), (124, 3), (1, 2), (1, 2), (0, 1)]:
        page.find(f"[data-index='{index}'] mark.current")
        page.wait_text(f"{place} of 4", ".find")
        if index:
            page.press(ENTER)
    page.press(ESCAPE)

    page.button("Edit in a fork", "[data-index='2']")
    wait_for(lambda: page.draft() == "second", "the fork")
    page.keys(" thoughts" + ENTER)
    page.wait_reply("second thoughts")
    assert page.texts(".bubble") == ["first needle, and needle", "second thoughts"]

    page.keys("RECALL")
    page.menu("other", opener="Agent:")
    page.confirm()
    page.find("[aria-label='Agent: other']")
    page.press(ENTER)
    page.wait_reply("second thoughts </user>")
    counts = {
        (one["agent"], len(box.json("show", one["id"])["messages"])) for one in box.json("list")
    }
    assert counts == {("scripted", 126), ("scripted", 4), ("other", 6)}


def test_codex_takes_a_message_into_its_running_turn(box):
    box.serve()
    rpc, gate = box.rpc(), box.project / "gate"
    chat = rpc.chat_create(agent="codex", dir=box.project)["id"]
    turn = rpc.chat_send(chat=chat, text=f"RUN:{until(gate)}")

    def running():
        view = rpc.chat_open(chat=chat)
        for request in view["session"]["requests"]:
            allow = {"type": "option", "option": request["options"][0]["id"]}
            rpc.chat_answer(chat=chat, request=request["id"], answer=allow)
        return any(entry["type"] == "tool" for entry in view["entries"])

    wait_for(running, "the command")
    rpc.chat_steer(chat=chat, turn=rpc.chat_send(chat=chat, text="turn left"))
    assert rpc.chat_open(chat=chat)["session"]["queue"] == []
    gate.touch()
    assert "echo: turn left" in rpc.finish(chat, turn)["reply"]


@pytest.mark.parametrize("incognito", [False, True])
def test_earlier_text_of_files_and_sent_images_go_with_the_chat(box, canary, incognito):
    box.add_scripted()
    box.serve()
    rpc = box.rpc()
    chat = rpc.chat_create(space=rpc.space_open() if incognito else None)
    chat, file = chat["id"], box.write(f"{chat['folder']}/notes", f"{canary}\n")
    image = {"type": "data", "name": "a.png", "mime": "image/png", "data": "AAAA"}
    rpc.finish(chat, rpc.chat_send(chat=chat, text=f"RUN:echo new > {file}", attachments=[image]))
    fork = rpc.chat_fork(chat=chat, before=1)["id"]
    for one in (chat, fork):
        assert f"-{canary}" in json.dumps(rpc.chat_changes(chat=one))
        assert rpc.chat_sent_image(chat=one, entry=0, position=0) == "data:image/png;base64,AAAA"
    assert bool(box.on_disk(canary)) != incognito
    assert box.find(canary)

    for one in (chat, fork):
        assert rpc.chat_delete(chat=one)["failed"] == []
    assert box.find(canary) == []


def test_the_terminal_has_room_links_a_search_and_a_key_for_a_new_line(box, desktop, page):
    opened = browser(box)
    page.open_incognito()
    page.button("New terminal")
    page.find(".xterm-helper-textarea:focus")
    wait_for(lambda: page.js("return innerWidth") > 600, "a wider window")
    page.keys("until [ $(tput cols) -ge 80 ]; do sleep 0.1; done; clear; ")
    page.keys("echo https://a.example/$((6*7)); stty raw; echo go$((1+1)); od -An -c -N1" + ENTER)
    page.wait_text("go2", ".xterm-rows")
    page.press(SHIFT, ENTER)
    page.wait_text("\\n", ".xterm-rows")

    script = "const {x, y} = document.querySelector('.xterm-rows').getBoundingClientRect();"
    x, y = page.js(script + "return [Math.round(x) + 40, Math.round(y) + 8]")

    def clicked():
        moves = [{"type": "pointerMove", "x": x + step, "y": y} for step in (0, 20)]
        moves += [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        page.post("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": moves}])
        return opened.exists() and opened.read_text()

    assert wait_for(clicked, "the browser", every=1).startswith("https://a.example/42\n")

    page.shortcut(SHIFT, "f")
    page.find("#find:focus")
    page.keys("go2")
    page.find(".xterm-selection div")
    page.assert_accessible()
    page.keys("x")
    page.wait_text("None", ".find")
    page.press(ESCAPE)
    page.find(".xterm-helper-textarea:focus")

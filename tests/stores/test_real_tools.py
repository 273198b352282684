"""List, search, redact and forget, on chats that the real tools wrote."""

import re

import pytest

from earlier import chats
from harness import OTHER_AGENTS, mock_model, new_canary, walk
from harness.agent_home import DUMMY_KEY
from harness.mock_model import Call, shell_call
from harness.slow_agents import SLOW_AGENTS
from leaked import keys
from privacy.play import SUBTASK
from privacy.screen import INTERACTIVE, Screen
from stores.steps import digests, refusal, traces, traces_of_key, why_it_stays

TOOLS = OTHER_AGENTS | SLOW_AGENTS
ERASABLE = [
    *(name for name in OTHER_AGENTS if name != "aider"),
    *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW_AGENTS),
]
TERMINALS = INTERACTIVE | {
    "continue": (["cn", "--auto"], "Ask anything"),
    "kilo": (["kilo"], "Ask anything"),
    "crush": (["crush", "--yolo"], "Yolo mode"),
    "llm": (["llm", "chat", *TOOLS["llm"].print[1:]], "Chatting with"),
}
TASK = {"description": "Help", "prompt": SUBTASK}
SUB_AGENTS = {
    "copilot": Call("task", TASK | {"agent_type": "general-purpose", "name": "a", "mode": "sync"}),
    "kimi": Call("Agent", TASK),
    "cline": Call("spawn_agent", {"systemPrompt": "Help", "task": SUBTASK}),
    "kilo": Call("task", TASK | {"subagent_type": "general"}),
    "crush": Call("agent", {"prompt": SUBTASK}),
}


def install(box, tool):
    if tool == "crush" and not TOOLS[tool].program.exists():
        pytest.skip("Crush comes from conda-forge, and this machine has no micromamba")
    box.install(tool)
    box.run(["git", "init", "-q"])

    def decide(turn):
        """A request without tools is for a title."""
        names = re.findall(r"CANARY\w+", turn.text)
        return mock_model.decide(turn) if turn.tools else ["About ", *names[:1]]

    box.model.decide = decide


def start(box, tool):
    command, ready = TERMINALS[tool]
    screen = Screen(box, command)
    screen.wait_text(ready)
    return screen


def say(box, screen, tool, prompt):
    if tool in ("continue", "llm"):  # They don't know a bracketed paste.
        screen.type(prompt)
        screen.press_until("\r", lambda: box.model.bodies(prompt), "the prompt to be sent")
    else:
        screen.send(box, prompt)


def leave(screen, tool):
    screen.quit({"pi": "\x04", "llm": "\x04", "crush": "\x03y"}.get(tool, "\x03"))


def resume(box, tool, chat, prompt):
    if tool == "cline":  # Its print mode can't.
        with box.acp(TOOLS[tool].acp) as client:
            client.initialize()
            where = {"sessionId": chat, "cwd": str(box.project), "mcpServers": []}
            client.request("session/load", where)
            client.prompt(chat, prompt)
    elif tool == "crush":
        screen = start(box, tool)
        screen.type("\x13")
        screen.wait_text("About CANARY")
        screen.press_until("\r", lambda: screen.shows("echo: CANARY"), "the chat to open")
        screen.send(box, prompt)
        screen.wait_text(f"echo: {prompt}")
    else:
        program, *rest = TOOLS[tool].print
        command = {
            "copilot": [program, f"--resume={chat}", *rest],
            "kimi": [program, "-r", chat, *rest],
            "pi": [program, "--session", chat, *rest],
            "continue": [program, "--resume", *rest],
            "kilo": [program, *rest, "--session", chat],
            "llm": [program, "--cid", chat, *rest],
        }[tool]
        box.run([*command, prompt])


@pytest.mark.parametrize("tool", ERASABLE)
def test_a_real_chat_is_found_redacted_and_forgotten_and_the_other_one_resumes(box, tool):
    stays, goes, output = new_canary(), new_canary(), new_canary()
    # Copilot CLI itself masks a GitHub token in what a command prints.
    typed, printed = keys.token(), "hf_" + keys.letters(34)
    install(box, tool)
    short = box.write(box.bin / "short", f"{printed}\n")
    # Long output is saved in a file of its own.
    long = box.write(box.bin / "long", f"{output} {printed}\n" * 2000)
    # Kilo quotes its arguments, and the comment takes the last quote.
    box.run([*TOOLS[tool].print, f"{stays} is kept {typed} RUN:cat {short} #"])
    screen = start(box, tool)
    say(box, screen, tool, f"{goes} with {typed} RUN:cat {long}")
    screen.wait_until(lambda: box.model.bodies(output), "the command's output")

    def roles(chat):
        return [role for role, _ in chats.said(box, chat)]

    def has_ended():
        return [roles(chat)[-1:] for chat in chats.listed(box, goes)] == [["agent"]]

    screen.wait_until(has_ended, "the reply to be saved")
    (doomed,), (kept,) = chats.listed(box, goes), chats.listed(box, stays)
    assert "Nothing was erased" in refusal(box, "forget", doomed)
    assert "Nothing was erased" in refusal(box, "redact", "-", input=typed)
    leave(screen, tool)
    if tool == "cline":
        assert "cline hub stop" in refusal(box, "forget", doomed)
        box.run(["cline", "hub", "stop"])
    chats.end_agents(box)

    found = chats.listed(box)
    assert list(found) == [doomed, kept]
    for chat, name in ((doomed, goes), (kept, stays)):
        assert re.match(f'(About |")?{name}', found[chat]["title"])
        assert typed not in found[chat]["title"]
        assert found[chat]["agent"] == tool
        assert found[chat]["folder"] == (None if tool == "llm" else str(box.project))
        assert roles(chat) == ["user", "tool", "tool", "agent"]
    assert chats.said(box, doomed)[0] == ("user", f"{goes} with {typed} RUN:cat {long}")
    assert list(chats.listed(box, output)) == [doomed]
    assert list(chats.listed(box, "IS KEPT")) == [kept]
    assert len(box.json("secrets")) == 2
    for key in (typed, printed):
        assert set(keys.listed(box, key)["chats"]) == {doomed, kept}
        assert traces_of_key(box, key)
    sign_in = {path: chats.digest(path) for path in box.find(DUMMY_KEY) if ".db" not in path.name}

    receipt = box.json("redact", "--all", "--yes")

    assert (receipt["chats"], receipt["kept"], receipt["failed"]) == (2, [], [])
    assert traces_of_key(box, typed) == traces_of_key(box, printed) == []
    kept_export = box.sennight("export", kept).stdout
    assert all(traces(box, marker) for marker in (goes, output, doomed))

    receipt = box.json("forget", doomed)

    assert (receipt["chats"], receipt["kept"], receipt["failed"]) == (1, [], [])
    assert traces(box, goes, output, doomed) == []
    assert list(chats.listed(box)) == [kept]
    assert box.sennight("export", kept).stdout == kept_export
    assert {path: chats.digest(path) for path in sign_in} == sign_in
    assert all(map(chats.is_sound, walk(box.home, "*.db")))

    follow_up = new_canary()
    box.model.requests.clear()
    resume(box, tool, kept, follow_up)

    resumed = [body for body in box.model.bodies(follow_up) if stays in body]
    assert any(keys.placeholder(printed) in body for body in resumed)
    assert {r["key"] for r in box.model.requests if r["body"]} == {DUMMY_KEY[-6:]}
    assert not any(map(box.model.bodies, (goes, typed, printed)))


@pytest.mark.slow
@pytest.mark.parametrize("tool", SUB_AGENTS)
def test_a_long_paste_and_a_sub_agent_go_with_their_chat(box, tool):
    pasted, private, finished = new_canary(), new_canary(), new_canary()
    install(box, tool)

    def decide(turn):
        if not turn.tools:
            return ["A title"]
        if turn.results:
            return ["Helped" if SUBTASK in turn.text else finished]
        if SUBTASK in turn.text:
            return shell_call(turn.tools, f"echo {private}") or [private]
        return SUB_AGENTS[tool]

    box.model.decide = decide
    screen = start(box, tool)
    screen.type("\x1b[200~" + f"{pasted} is on a line of a long paste\n" * 700 + "end\x1b[201~")
    screen.press_until("\r", box.model.bodies, "the paste to be sent")
    # After a long paste, the answer may be off the screen.
    screen.wait_until(lambda: chats.listed(box, finished), "the answer")
    leave(screen, tool)
    if tool == "cline":
        box.run(["cline", "hub", "stop"])
    chats.end_agents(box)

    (chat,) = chats.listed(box)
    assert list(chats.listed(box, private)) == [chat]
    assert all(traces(box, marker) for marker in (pasted, private, SUBTASK))

    receipt = box.json("forget", chat)

    assert (receipt["chats"], receipt["kept"], receipt["failed"]) == (1, [], [])
    assert traces(box, pasted, private, SUBTASK, chat) == []


@pytest.mark.slow
def test_what_two_of_llms_chats_share_goes_only_with_the_second(box):
    shared, own, attached = new_canary(), new_canary(), new_canary()
    install(box, "llm")
    box.run(["llm", "--system", shared, "The first"])
    fragment = box.write(box.bin / "fragment", attached)
    box.run(["llm", "--system", shared, "--fragment", fragment, own])
    second, first = chats.listed(box)
    assert chats.said(box, second)[0] == ("user", f"{attached}\n{own}")
    assert traces(box, own) and traces(box, attached)

    box.sennight("forget", second)

    assert traces(box, own, attached) == []
    box.model.requests.clear()
    box.run(["llm", "--cid", first, "Go on"])
    assert box.model.bodies(shared)
    box.sennight("forget", first)
    assert traces(box, shared) == []


def test_aiders_history_is_read_in_a_project_that_another_chat_names(box, canary):
    key = keys.token()
    install(box, "aider")
    box.run([*TOOLS["aider"].print, f"{canary} uses\n{key}"])
    assert chats.listed(box) == {}
    box.run(["claude", "-p", "Hello"])
    chats.end_agents(box)
    before = digests(box.project)

    ((chat, found),) = chats.listed(box, canary).items()

    assert (found["agent"], found["folder"]) == ("aider", str(box.project))
    assert found["title"].startswith(f"{canary} uses")
    said = [message for message in chats.said(box, chat) if message[0] != "tool"]
    assert said == [("user", f"{canary} uses\n{key}"), ("agent", f"About {canary}")]
    assert keys.listed(box, key)["chats"] == [chat]
    assert "or edit them" in refusal(box, "forget", chat)
    assert "or edit them" in why_it_stays(box, key)
    assert digests(box.project) == before

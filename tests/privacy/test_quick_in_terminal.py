"""`run --quick` and `resume`: one saved chat, in the agent's own interface or in the window."""

import json
import signal

import pytest

from cli.steps import exchange, listed, said
from harness import AGENTS, Terminal, new_canary, wait_for, walk
from harness.agent_home import PRINT_COMMANDS
from harness.lived_in import add

from .screen import INTERACTIVE, Screen

CONTINUE = {"codex": ["resume", "--last"], "gemini": ["--resume"]}


def quick(box, *command, **options):
    return box.sennight("run", "--quick", "--", *command, **options)


def start(box, agent):
    # Or Claude Code would first offer that mode.
    add(box.home / ".claude/settings.json", {"permissions": {"disableAutoMode": "disable"}})
    command, ready = INTERACTIVE[agent]
    screen = Screen(box, [box.binary, "run", "--quick", "--", *command])
    screen.wait_text(ready)
    return screen


def say(box, screen, chat, prompt):
    """Returns when Sennight has the answer."""
    screen.send(box, prompt)
    screen.wait_until(lambda: said(box, chat)[-2:] == exchange(prompt), "the turn to be shown")


def was_sent_with(box, prompt, *earlier):
    """In the agent's own session, and not as a history in text."""
    body = max(box.model.bodies(prompt), key=len)
    return all(text in body for text in earlier) and "<conversation-so-far>" not in body


@pytest.mark.parametrize("agent", AGENTS)
def test_a_chat_goes_from_terminal_to_window_and_back_and_then_expires(box, canary, agent):
    one, two, three = (f"{canary}-{word}" for word in ("one", "two", "three"))
    box.set_clock(days=0)
    screen = start(box, agent)
    (chat,) = listed(box)
    say(box, screen, chat, one)
    screen.quit()
    assert f"sennight resume {chat[:8]}" in screen.output
    (row,) = box.json("list")
    assert (row["put_away"], row["tab"], row["terminal"]) == (True, False, None)
    assert row["folder"] == str(box.project) and canary in row["name"]
    assert [found["id"] for found in box.json("earlier", one)] == [chat]

    box.set_clock(minutes=2)  # Gemini CLI can't load a session in the minute that it began.
    box.ask(two, "--chat", chat)
    assert was_sent_with(box, two, one)

    again = [*INTERACTIVE[agent][0], *CONTINUE.get(agent, ["--continue"])]
    screen = Screen(box, [box.binary, "run", "--quick", "--", *again])
    screen.wait_text(f"echo: {two}")
    if agent == "gemini":  # It draws the history before it takes keys.
        screen.press_until("\x15awake", lambda: screen.shows("awake"), "a key to land")
        screen.type("\x15")
    say(box, screen, chat, three)
    screen.quit()
    assert was_sent_with(box, three, one, two)
    assert said(box, chat) == exchange(one, two, three)
    assert listed(box) == [chat] and box.json("held") == []
    assert box.find(canary) and all(path.is_relative_to(box.data) for path in box.find(canary))

    box.set_clock(days=7, hours=1)
    assert box.json("sweep") == {"deleted": [chat], "failed": []}
    assert box.find(canary, chat) == []


def test_resume_offers_the_folders_chats_and_takes_a_sessions_id(box):
    other = box.write("code/other/file", "").parent
    first = json.loads(quick(box, "claude", "--output-format=json", "-p", "apples").stdout)
    quick(box, "claude", "-p", "pears")
    quick(box, "claude", "-p", "plums", cwd=other)
    _, pears, apples = listed(box)

    terminal = Terminal(box, [box.binary, "run", "--quick", "--", "claude", "-r", "-p", "chosen"])
    terminal.expect("Resume which chat?")
    assert "pears" in terminal.output and "plums" not in terminal.output
    terminal.type("2\r")
    assert terminal.process.wait(60) == 0
    quick(box, "claude", "--resume", first["session_id"], "-p", "named")
    box.sennight("resume", pears[:8], "--", "-p", "ours")
    box.sennight("resume", "--", "-p", "latest")

    assert said(box, apples) == exchange("apples", "chosen", "named")
    assert said(box, pears) == exchange("pears", "ours", "latest")
    assert "Several chats fit" in quick(box, "claude", "-r", check=False).stderr


def test_a_terminal_keeps_its_chat_through_a_restart_and_a_kill_loses_no_turn(box, canary):
    box.set_clock(days=0)
    screen = start(box, "claude")
    (chat,) = listed(box)
    say(box, screen, chat, "turn-one")
    holder = box.json("list")[0]["terminal"]
    assert holder["process"] == screen.process.pid
    assert "in a terminal" in box.sennight("list").stdout

    box.quit()
    screen.send(box, canary)
    screen.wait_text(f"echo: {canary}")
    wait_for(lambda: said(box, chat) == exchange("turn-one", canary), "a new engine to follow it")
    for command in (["ask", "-c", "no"], ["resume"], ["delete", chat]):
        refusal = box.sennight(*command, check=False).stderr
        assert f"open in a terminal ({holder['tty']}, process {holder['process']})" in refusal
    assert box.sennight("redact", "-", input=canary, check=False).returncode == 1
    box.set_clock(days=30)
    assert box.json("sweep")["deleted"] == []

    box.quit()
    screen.send(box, "last-words")
    wait_for(lambda: box.find("echo: last-words", under=[box.chats]), "the agent to save")
    box.kill_sennight()
    assert said(box, chat) == exchange("turn-one", canary, "last-words")
    assert box.processes("claude") == []
    box.ask("after-the-kill", "--chat", chat)
    assert was_sent_with(box, "after-the-kill", canary, "last-words")


def test_a_new_conversation_in_the_same_terminal_stays_in_the_chat(box):
    screen = start(box, "claude")
    (chat,) = listed(box)
    say(box, screen, chat, "before-clearing")
    screen.type("/clear")
    screen.press_until("\r", lambda: len(walk(box.chats, "projects/*/*.jsonl")) > 1, "/clear")
    say(box, screen, chat, "after-clearing")
    screen.process.send_signal(signal.SIGKILL)

    box.ask("in-the-window", "--chat", chat)

    assert said(box, chat) == exchange("before-clearing", "after-clearing", "in-the-window")
    assert was_sent_with(box, "in-the-window", "after-clearing")
    assert not was_sent_with(box, "in-the-window", "before-clearing")


def test_a_fork_opens_with_its_history_but_not_while_the_window_is_replying(box, canary):
    original = box.ask(canary, "--agent", "claude")["chat"]
    rpc = box.rpc()
    fork = rpc.chat_create(**{"from": original})["id"]

    box.sennight("resume", fork, "--", "-p", "in-the-fork")

    assert canary in max(box.model.bodies("in-the-fork"), key=len)
    assert said(box, fork)[-2:] == exchange("in-the-fork")
    assert said(box, original) == exchange(canary)
    rpc.chat_send(chat=original, text="RUN:touch waits-for-permission")
    assert "has this chat" in box.sennight("resume", original, check=False).stderr


def test_a_new_skill_waits_with_the_chat_and_a_command_that_says_nothing_leaves_none(box):
    assert "Claude Code" in quick(box, "claude", "--version").stdout
    assert listed(box) == [] and list(box.chats.iterdir()) == []

    quick(box, "claude", "mcp", "add", "--scope", "user", "added", "--", "true")
    (held,) = box.json("held")
    box.sennight("held", "keep", held["path"])
    assert '"added"' in (box.home / ".claude.json").read_text()


def test_the_alias_saves_nothing_in_incognito_and_other_programs_are_refused(box, canary):
    control = new_canary()
    alias = [box.binary, "run", "--quick", "--", *PRINT_COMMANDS["claude"]]
    box.run([*alias, control])
    box.sennight("run", "--", "bash", "-c", '"$@"', "-", *alias, canary)

    assert box.model.bodies(canary)
    assert box.on_disk(control) and box.find(canary) == []
    inside = box.sennight("run", "--", "bash", "-c", "sennight resume", check=False)
    assert "incognito" in inside.stderr and inside.returncode == 1
    assert "needs one of claude" in quick(box, "bash", check=False).stderr
    box.add_scripted()
    box.ask("hello")
    assert "built-in agent" in box.sennight("resume", check=False).stderr

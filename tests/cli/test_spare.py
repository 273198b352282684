"""The agent that is started early for the next `ask`."""

import itertools
import json

import pytest

from harness import AGENTS, PRINT_COMMANDS, lived_in, new_canary, wait_for, walk

KINDS = {"saved": [], "incognito": ["--incognito"]}


def folders(box):
    return {path for top in (box.chats, box.spaces) for path in top.glob("*-*")}


def ask_and_find_spare(box, prompt, *flags, **options):
    """The answer, and the folder of the spare that comes after it."""
    before = folders(box)
    answer = box.ask(prompt, *flags, **options)

    def spare():
        new = [path for path in folders(box) - before if path.name != answer["chat"]]
        return next((path for path in new if walk(path / "home", "manifest.json")), None)

    return answer, wait_for(spare, "a spare")


def worked_in(box, prompt, spare):
    return any(spare.name in body for body in box.model.bodies(prompt))


@pytest.mark.parametrize(
    ("agent", "kind"), [("claude", "incognito"), *((agent, "saved") for agent in AGENTS)]
)
def test_the_next_ask_gets_it_and_nothing_of_the_last(box, canary, agent, kind):
    flags, second = ["--agent", agent, *KINDS[kind]], new_canary()
    first, spare = ask_and_find_spare(box, canary, *flags)
    listed = [chat["id"] for chat in box.json("list", "--all")]
    assert listed == ([first["chat"]] if kind == "saved" else [])
    if agent == "claude":
        box.run([*PRINT_COMMANDS[agent], "this rewrites .claude.json"])

    answer = box.ask(second, *flags)

    assert second in answer["reply"]
    assert worked_in(box, second, spare)
    assert not any(canary in body for body in box.model.bodies(second))
    if kind == "saved":
        assert box.find(second)
        box.sennight("delete", answer["chat"])
    assert box.find(second) == []
    assert not spare.exists()
    assert box.json("held") == []


def test_it_is_not_used_once_anything_that_it_started_from_has_changed(box):
    def add_server():
        state = json.loads((box.home / ".claude.json").read_text())
        state["mcpServers"] = {"another": {"command": "true"}}
        box.write(".claude.json", json.dumps(state))

    changes = {
        "a new rule": lambda: box.write(".claude/rules/new.md", "Be brief."),
        "a removed rule": lambda: (box.home / ".claude/rules/new.md").unlink(),
        "the settings": lambda: (box.home / ".claude/settings.json").touch(),
        "instructions above": lambda: box.write("CLAUDE.md", "Be kind."),
        "an imported file": lambda: box.write("notes/style.md", "Be exact."),
        "a server": add_server,
        "a variable": lambda: box.env.update(MY_VARIABLE="1"),
    }
    box.write("notes/style.md", "Be vague.")
    lived_in.add(box.home / ".claude/CLAUDE.md", "@~/notes/style.md\n")
    _, spare = ask_and_find_spare(box, "hello", "--agent", "claude")
    for name, change in changes.items():
        change()
        prompt, old = new_canary(), spare
        _, spare = ask_and_find_spare(box, prompt, "--agent", "claude")
        assert not worked_in(box, prompt, old), name
        wait_for(lambda old=old: not old.exists(), "the old spare to go")
    assert box.json("receipts") == []


def test_it_has_no_old_folder_and_a_session_hook_runs_only_for_a_real_chat(box, canary):
    _, spare = ask_and_find_spare(box, "hello", "--agent", "claude", env={"OLDPWD": f"/{canary}"})
    log = box.home / "hook.log"
    hooks = {"SessionStart": lived_in.hook(f"echo started >> {log}")}
    show = "RUN:tr '\\0' ' ' < /proc/$PPID/environ"
    box.ask(show, "--agent", "claude", "--allow")
    assert worked_in(box, "CLAUDE_CONFIG_DIR=", spare) and not box.model.bodies(canary)

    lived_in.add(box.home / ".claude/settings.json", {"hooks": hooks})
    chats = [box.ask(prompt, "--agent", "claude")["chat"] for prompt in ("one", "two")]
    wait_for(lambda: len(folders(box)) == len(box.json("list")), "no spare to be left")
    assert log.read_text().split() == ["started"] * len(chats)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("end", ["idle", "quit", "crash"])
def test_it_goes_without_a_trace(box, kind, end):
    if end == "idle":
        box.set_clock(timers=True)
        box.add_agent("claude", ["claude-agent-acp"], env={"LD_PRELOAD": ""})
    box.serve()
    first, spare = ask_and_find_spare(box, "hello", "--agent", "claude", *KINDS[kind])
    wait_for(lambda: box.processes("claude-agent-acp"), "its agent")

    if end == "idle":
        minutes = itertools.count(11)

        def has_gone():
            box.set_clock(timers=True, minutes=next(minutes))
            box.sennight("list")
            return not spare.exists() and not box.processes("claude-agent-acp")

        wait_for(has_gone, "the spare to go")
    elif end == "quit":
        assert box.json("quit") == []
    else:
        box.kill_sennight()
        box.serve()

    box.wait_no_processes("claude-agent-acp")
    assert [path.name for path in folders(box)] == ([first["chat"]] if kind == "saved" else [])
    assert len(box.json("list", "--all")) == (kind == "saved")

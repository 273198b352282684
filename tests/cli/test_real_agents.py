"""The real agents in saved chats, against the mock model."""

import json
from pathlib import Path

import pytest

from cli.steps import entries, said, session_of, wait_ready
from harness import AGENTS, new_canary, wait_for
from harness.isolation import remove

# What Claude Code leaves in the environment of a command that it runs.
INSIDE_ANOTHER_AGENT = {"CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1"}


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.runs_a_tool
def test_an_agent_remembers_after_a_restart_and_leaves_nothing_once_deleted(box, agent):
    first, second = new_canary(), new_canary()
    box.serve(env=INSIDE_ANOTHER_AGENT)
    answer = box.ask(f"{first} RUN:touch made-by-a-tool", "--agent", agent, "--allow")
    chat = answer["chat"]
    assert first in answer["reply"]
    assert (box.chats / chat / "work/made-by-a-tool").exists()
    assert "tool" in [message["role"] for message in box.json("show", chat)["messages"]]
    before = said(box, chat)

    box.quit()
    box.wait_no_processes()
    box.serve(env=INSIDE_ANOTHER_AGENT)
    reply = box.ask(second, "--chat", chat)["reply"]

    assert second in reply
    assert any(first in body for body in box.model.bodies(second))
    assert said(box, chat) == [*before, ("user", second), ("agent", reply)]
    if agent != "gemini":  # It ruins a session loaded in its first minute, so we pass the history.
        assert entries(box.rpc(), chat, "notice") == []

    assert box.find(first, under=[box.chats / chat / "home"])
    assert box.json("delete", chat)["failed"] == []
    assert box.find(first, second) == []
    assert box.processes() == [box.engine()]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_agent_streams_stops_and_continues_without_its_own_transcript(box, rpc, agent, canary):
    chat = rpc.chat_create(agent=agent)["id"]
    wait_ready(rpc, chat)
    assert {"model", "mode"} <= {option["category"] for option in session_of(rpc, chat)["options"]}
    rpc.turn(chat, canary)

    box.model.delay = 0.1
    turn = rpc.chat_send(chat=chat, text="STREAM:36000")
    wait_for(lambda: "chunk 1" in rpc.chat_progress(chat=chat, turn=turn)["text"], "the stream")
    rpc.chat_stop(chat=chat)
    assert rpc.finish(chat, turn)["stop_reason"] == "cancelled"
    box.model.delay = 0

    box.quit()
    remove(box.chats / chat / "home")
    box.model.requests.clear()
    box.ask("what did I say?", "--chat", chat)

    assert any(canary in body for body in box.model.bodies("what did I say?"))
    assert "history" in entries(box.rpc(), chat, "notice")[-1]["text"]


def test_claude_code_runs_no_command_that_nobody_allowed(box, rpc):
    done = box.sennight("ask", "--agent", "claude", "--dir", ".", "RUN:touch unasked")
    assert "touch unasked" in done.stderr
    assert not (box.project / "unasked").exists()


def test_two_chats_with_claude_code_have_one_system_prompt_for_the_cache(box):
    def system_prompt(prompt):
        chat = box.ask(prompt, "--agent", "claude")["chat"]
        body = max(box.model.bodies(prompt), key=len)
        memory = json.dumps(str(Path(chat, "home/claude/projects"))).strip('"')
        assert memory in body, "it is still told where its memory is"
        return [part["text"] for part in json.loads(body)["system"] if "cache_control" in part]

    first = system_prompt("first-chat")
    assert first and first == system_prompt("second-chat")

"""List, watch, continue and forget, on chats that the real agents wrote."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from earlier import chats
from harness import AGENTS, PRINT_COMMANDS, new_canary, wait_for
from harness.acp import AcpError
from harness.mock_model import Call, shell_call
from privacy.furnishings import allow_gemini_everything
from privacy.play import SUBTASK, sub_agent_call


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.runs_a_tool
def test_a_real_chat_is_listed_continued_and_forgotten_while_another_stays_whole(box, agent):
    secret, other, output = new_canary(), new_canary(), new_canary()
    box.run(["git", "init", "-q"])
    box.run([*PRINT_COMMANDS[agent], f'{other} is "kept", é'])
    chats.end_agents(box)
    # The command's text, its long output and a failed request each leave traces of their own.
    box.write(box.root / "output", f"{output}\n" * 6000)
    with chats.start_acp(box, agent) as client:
        chat = client.new_session()
        client.prompt(
            chat, f"Remember {secret} RUN:cat {box.root}/output && touch {box.tmp}/{secret}"
        )
        with suppress(AcpError):
            client.prompt(chat, "FAIL:400")
    chats.end_agents(box)
    (box.root / "output").unlink()
    (box.tmp / secret).unlink(missing_ok=True)
    original = {path: chats.digest(path) for path in box.find(secret, other)}

    found = chats.listed(box)
    assert next(iter(found)) == chat
    (kept,) = set(found) - {chat}
    assert {(c["agent"], c["folder"]) for c in found.values()} == {(agent, str(box.project))}
    assert secret in found[chat]["title"]
    assert list(chats.listed(box, secret.lower())) == list(chats.listed(box, output)) == [chat]
    assert list(chats.listed(box, "kept")) == list(chats.listed(box, ", É")) == [kept]
    assert [role for role, _ in chats.said(box, chat)][:4] == ["user", "tool", "agent", "user"]
    assert [role for role, _ in chats.said(box, kept)] == ["user", "agent"]
    kept_export = box.sennight("export", kept).stdout
    assert not box.find(secret, other, under=[box.data, box.runtime])

    follow_up = new_canary()
    box.ask(follow_up, "--from", kept, "--incognito")
    assert any(other in body for body in box.model.bodies(follow_up))
    assert not box.find(follow_up)
    follow_up = new_canary()
    copy = box.ask(follow_up, "--from", chat)["chat"]
    assert any(secret in body for body in box.model.bodies(follow_up))
    # All but OpenCode load the transcript itself, and so send the old tool call as a call.
    is_call = re.compile(r'"(tool_use|custom_tool_call|functionCall|tool_calls)"').search
    assert any(map(is_call, box.model.bodies(follow_up))) == (agent != "opencode")
    assert list(chats.listed(box)) == [kept], "a chat that is open in a tab is skipped"
    assert list(chats.listed(box, secret)) == [copy, chat], "but a search finds it and its copy"
    box.sennight("delete", copy)
    assert {path: chats.digest(path) for path in original} == original

    assert len(box.find(secret, output, chat)) > 1
    receipt = box.json("forget", chat)
    assert (receipt["space"], receipt["chats"], receipt["failed"]) == (chat, 1, [])
    assert box.find(secret, output, chat) == []
    assert list(chats.listed(box)) == [kept]
    assert box.sennight("export", kept).stdout == kept_export
    assert all(map(chats.is_sound, chats.databases(box, agent)))

    follow_up = new_canary()
    with chats.start_acp(box, agent) as client:
        client.request(
            "session/load", {"sessionId": kept, "cwd": str(box.project), "mcpServers": []}
        )
        assert follow_up in client.prompt(kept, follow_up)
    assert any(other in body for body in box.model.bodies(follow_up))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_chat_in_a_terminal_is_followed_live_and_forgotten_only_once_it_has_ended(box, agent):
    first, second = new_canary(), new_canary()
    rpc = box.serve() and box.rpc()
    rpc.subscribe()
    assert rpc.earlier_list()["chats"] == []
    terminal = chats.start_interactive(box, agent)

    def replies(chat):
        entries = rpc.earlier_read(id=chat)["entries"]
        return [entry["text"] for entry in entries if entry["type"] == "agent"]

    chats.enter(terminal, f"{first} is my secret", lambda: box.model.bodies(first))
    (chat,) = rpc.wait_event("earlier_changed")["ids"]
    wait_for(lambda: replies(chat) == [f"echo: {first} is my secret"], "the first reply")
    chats.enter(terminal, second, lambda: box.model.bodies(second))
    wait_for(lambda: replies(chat)[1:] == [f"echo: {second}"], "the second reply")

    refused = box.sennight("forget", chat, check=False)
    assert refused.returncode == 1
    assert "Nothing was erased" in refused.stderr
    assert len(replies(chat)) == 2

    leave = "/exit" if agent == "opencode" else "/quit"
    chats.enter(terminal, leave, lambda: terminal.process.poll() is not None)
    chats.end_agents(box)
    assert len(box.find(first)) > 1
    receipt = box.json("forget", chat)
    assert (receipt["chats"], receipt["kept"], receipt["failed"]) == (1, [], [])
    assert box.find(first, second, chat) == []


@pytest.mark.parametrize("agent", AGENTS)
def test_a_real_sub_agent_is_found_and_forgotten_with_its_parent(box, agent):
    private, spoke = new_canary(), threading.Event()

    def decide(turn):
        if turn.text == "delegate" and shell_call(turn.tools, ""):
            if not turn.results:
                return sub_agent_call(agent, SUBTASK)
            assert spoke.wait(60)
        elif SUBTASK in turn.text or not turn.text or "complete_task" in turn.tools:
            # The parent hears only the last reply, so this is in the sub-agent's records alone.
            if not turn.results:
                return shell_call(turn.tools, f"echo {private}")
            spoke.set()
            if "complete_task" in turn.tools:
                return Call("complete_task", {"result": "done"})
        return ["done"]

    allow_gemini_everything(box)
    box.model.decide = decide
    with chats.start_acp(box, agent) as client:
        chat = client.new_session()
        client.prompt(chat, "delegate")
    chats.end_agents(box)

    assert list(chats.listed(box)) == list(chats.listed(box, private)) == [chat]
    assert box.find(private)
    assert box.json("forget", chat)["chats"] == 1
    assert chats.listed(box) == {}
    assert box.find(private, SUBTASK, chat) == []


def test_the_output_of_a_command_that_opencode_died_in_is_forgotten_too(box, canary):
    source = box.write(box.bin / "output", f"{canary}\n" * 6000)
    folder = box.home / chats.FOLDERS["opencode"]
    client = chats.start_acp(box, "opencode")
    chat = client.new_session()
    with ThreadPoolExecutor() as pool:
        pool.submit(client.prompt, chat, f"RUN:cat {source}; sleep 600")
        wait_for(lambda: box.find(canary, under=[*folder.glob("tool-output")]), "the saved output")
        wait_for(lambda: box.find(canary, under=[*folder.glob("*.db*")]), "the recorded output")
        box.family.end()

    box.sennight("forget", chat)

    assert box.find(canary) == []

"""Each real agent goes on with a chat that was redacted, and can use a key that is in a file."""

import hashlib
import json
import re

import pytest

from earlier import chats
from harness import AGENTS
from leaked import keys

FORKS_OVER_ACP = ("claude", "codex", "opencode")


def resume(box, agent, sessions, check):
    # Over ACP, Gemini CLI starts afresh a session that is under a minute old.
    if agent == "gemini":
        box.run(["gemini", "--resume", *sessions, "-p", "go on"])
        return check()
    with chats.start_acp(box, agent) as client:
        for session in sessions:
            client.request("session/load", where(box, session))
            client.prompt(session, "go on")
            check()


def where(box, session):
    return {"sessionId": session, "cwd": str(box.project), "mcpServers": []}


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.runs_a_tool
def test_a_redacted_chat_and_its_fork_resume_and_send_only_the_placeholder(box, agent):
    key, spared, written = keys.token(), keys.token(), box.project / "notes.txt"
    # Titles are cut at 100 and at 200 characters. Gemini CLI takes back a turn that repeats itself.
    filler = " ".join(map(str, range(100, 140)))
    prompt = f"Deploy it {filler[:65]} {key} {filler[-60:]} {key} {spared}"
    # Without the complaint of `yes`, which would land at a random place in the output.
    repeat = f"yes {key} 2>&- | head -4000"
    with chats.start_acp(box, agent) as client:
        sessions = [client.new_session()]
        client.prompt(*sessions, f"{prompt} WRITE:{written} {key} RUN:{repeat}")
        if agent in FORKS_OVER_ACP:
            sessions.append(client.request("session/fork", where(box, *sessions))["sessionId"])
            client.request("session/load", where(box, sessions[1]))
            client.prompt(sessions[1], f"And here: {key}")
        assert "Nothing was erased" in box.sennight("redact", "-", input=key, check=False).stderr
    if agent == "qwen":
        fork = ["qwen", "--resume", *sessions, "--fork-session", "-o", "json", "-p", "Go on"]
        sessions.append(json.loads(box.run(fork).stdout)[0]["session_id"])
    chats.end_agents(box)
    saved = box.ask(prompt, "--agent", agent, "--as-typed")["chat"]
    secret = keys.listed(box, key)
    assert set(secret["chats"]) == {*sessions, saved}
    assert any(path.is_relative_to(box.chats) for path in box.find(key))

    receipt = box.json("redact", secret["id"])

    assert (receipt["chats"], receipt["failed"]) == (len(sessions) + 1, [])
    left = {str(path) for path in box.find(*keys.pieces(key))} - {str(written)}
    assert left == {note["path"] for note in receipt["kept"]}
    assert all("/snapshot/" in path for path in left)
    assert key in written.read_text()
    assert all(map(chats.is_sound, [*chats.databases(box, agent), box.database]))

    def sent_the_placeholder():
        assert any(keys.placeholder(key) in body for body in box.model.bodies(spared))
        assert not any(map(box.model.bodies, keys.pieces(key)))
        box.model.requests.clear()

    box.model.requests.clear()
    resume(box, agent, sessions, sent_the_placeholder)
    box.ask("go on", "--chat", saved)
    assert agent == "gemini" or not box.model.bodies("<conversation-so-far>")
    sent_the_placeholder()


@pytest.mark.needs_mounts
# One reads a file that is named after an @, and the other has a sandbox.
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_command_reads_a_key_from_its_file_and_the_model_gets_only_the_path(box, agent):
    key = keys.token()
    first = box.ask(f"Use @{key}", "--agent", agent)
    chat, (path,) = first["chat"], re.findall(r"file (\S+)]", first["reply"])

    box.ask(f"RUN:sha256sum {path}", "--chat", chat, "--allow")

    assert box.model.bodies(hashlib.sha256(key.encode()).hexdigest())
    assert box.model.bodies(json.dumps('"$(cat PATH)"')[1:-1])
    assert not box.model.bodies(key)
    assert [str(found) for found in box.find(key)] == [path]
    box.sennight("delete", chat)
    assert box.find(key) == []
    box.quit()

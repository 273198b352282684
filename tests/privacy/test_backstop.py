"""The backstop with a real agent. What it must keep is tested beside its source."""

import json

from harness import AGENTS_DIR, Sandbox, walk


def test_the_transcript_of_an_agent_that_ignores_the_redirect_goes_and_the_users_stay(box, canary):
    box.namespaces = False
    box.run(["claude", "-p", "my own chat"])
    own = {path: path.read_bytes() for path in box.home.glob(".claude/projects/*/*.jsonl")}
    adapter = AGENTS_DIR / "node_modules/.bin/claude-agent-acp"
    box.add_agent("claude", ["env", "-u", "CLAUDE_CONFIG_DIR", adapter])
    box.serve()
    rpc = box.rpc()
    space = rpc.space_open()
    rpc.turn(rpc.chat_create(agent="claude", space=space)["id"], canary)
    assert box.on_disk(canary)

    assert rpc.workspace_purge(workspaceId=space)["failed"] == []

    assert box.find(canary) == []
    assert own
    assert {path: path.read_bytes() for path in box.home.glob(".claude/projects/*/*.jsonl")} == own


def test_geminis_transcript_goes_though_its_name_holds_only_the_start_of_the_id(box, canary):
    box.namespaces = False
    program = AGENTS_DIR / "node_modules/.bin/gemini"
    box.add_agent("gemini", ["env", "-u", "GEMINI_CLI_HOME", program, "--acp"])
    box.serve()
    rpc = box.rpc()
    space = rpc.space_open()
    rpc.turn(rpc.chat_create(agent="gemini", space=space, dir=box.project)["id"], canary)
    (transcript,) = box.on_disk(canary)
    namesake = transcript.with_name(f"session-1-{transcript.name.rpartition('-')[2]}")
    box.write(namesake, '{"sessionId": "another"}\n')

    assert rpc.workspace_purge(workspaceId=space)["failed"] == []

    assert box.find(canary) == []
    assert namesake.exists()


def test_a_transcript_that_cannot_be_deleted_leaves_no_name_in_the_log(canary):
    with Sandbox(unprivileged=True) as box:
        box.add_scripted()
        box.serve()
        rpc = box.rpc()
        space = rpc.space_open()
        rpc.turn(rpc.chat_create(space=space)["id"], "hi")
        (sessions,) = walk(box.spaces, "sessions.jsonl")
        session = json.loads(sessions.read_text())["id"]
        box.write(f".claude/projects/{canary}/{session}.jsonl", "").parent.chmod(0o555)

        assert rpc.workspace_purge(workspaceId=space)["failed"]

        assert "a purge failed" in box.logs()
        assert canary not in box.logs()
        assert session not in box.logs()

"""The backstop with a real agent. What it must keep is tested beside its source."""

from harness import AGENTS_DIR


def test_the_transcript_of_an_agent_that_ignores_the_redirect_goes_and_the_users_stay(box, canary):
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

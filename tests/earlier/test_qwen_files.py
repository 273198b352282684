"""What Qwen Code leaves only now and then, in files written as it writes them."""

import json
import uuid

from earlier import chats

PROJECT, TEMPORARY = ".qwen/projects/-work", f".qwen/tmp/{'0a' * 32}"


def write_chat(box, prompt, *outputs, folder="chats"):
    chat = str(uuid.uuid4())
    saved = " ".join(f"Saved to {box.home / TEMPORARY / name}." for name in outputs)
    records = [
        ("user", {"text": prompt}),
        ("assistant", {"functionCall": {"id": "0", "name": "web_fetch", "args": {}}}),
        ("tool_result", {"functionResponse": {"id": "0", "response": {"output": saved}}}),
    ]
    lines = [{"sessionId": chat, "type": kind, "message": {"parts": [p]}} for kind, p in records]
    lines.append({"subtype": "custom_title", "systemPayload": {"customTitle": f"On {prompt}"}})
    box.write(f"{PROJECT}/{folder}/{chat}.jsonl", "".join(json.dumps(r) + "\n" for r in lines))
    return chat


def test_an_archived_chat_goes_with_its_side_files_but_not_with_what_a_fork_uses(box, canary):
    own, shared = "tool-results/call_1.txt", "run_shell_command_0123456789ab.output"
    chat = write_chat(box, canary, own, shared, folder="chats/archive")
    fork = write_chat(box, "a fork", shared)
    shared = box.write(f"{TEMPORARY}/{shared}", "in both")
    for name in (
        f"{TEMPORARY}/{own}",
        f"{TEMPORARY}/background-shells/{chat}/shell-bg_1.output",
        f"{PROJECT}/chats/archive/{chat}.ledger.jsonl",
        f"{PROJECT}/monitors/{chat}/monitor-1.log",
        f".qwen/file-history/{chat}/1@v2",
        f".qwen/plans/{chat}.md",
        f".qwen/todos/{chat}.json",
        f".qwen/debug/{chat}.txt",
    ):
        box.write(name, canary)
    (box.home / ".qwen/debug/latest").symlink_to(f"{chat}.txt")
    pins = {"sessions": {chat: {"pinnedAt": 1}, fork: {"pinnedAt": 2}}}
    pins = box.write(f"{PROJECT}/session-organization.v1.json", json.dumps(pins))
    # Some providers number their calls, and a sub-agent is named after its call.
    task = json.dumps({"type": "user", "message": {"parts": [{"text": "a task"}]}}) + "\n"
    tasks = [box.write(f"{PROJECT}/subagents/{c}/agent-call_0.jsonl", task) for c in (chat, fork)]
    titles = {name: listed["title"] for name, listed in chats.listed(box).items()}
    assert titles == {chat: f"On {canary}", fork: "On a fork"}

    receipt = box.json("forget", chat)

    assert ([note["path"] for note in receipt["kept"]], receipt["failed"]) == ([str(shared)], [])
    assert box.find(canary, chat) == []
    assert json.loads(pins.read_text()) == {"sessions": {fork: {"pinnedAt": 2}}}
    assert [path.exists() for path in (shared, *tasks)] == [True, False, True]

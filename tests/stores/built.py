"""Small stores in the shape that each tool is known to write. Each holds one chat of one turn."""

import json
import sqlite3
import subprocess
import uuid
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from stores.steps import lines

MILLISECONDS, TIME = 1767323045000, "2026-01-02T03:04:05Z"
NAME, REPLY, COMMAND = "A name", "All done", {"command": "cat notes"}


@dataclass
class Chat:
    prompt: str
    output: str
    """What its one command printed."""
    folder: Path
    id: str = field(default_factory=lambda: str(uuid.uuid4()))


def database(box, path, schema, **tables):
    path = box.home / path
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(f"PRAGMA journal_mode = wal; {schema}")
        for table, rows in tables.items():
            for row in rows:
                values = [json.dumps(v) if isinstance(v, dict | list) else v for v in row]
                marks = ", ".join("?" * len(row))
                connection.execute(f"INSERT INTO {table} VALUES ({marks})", values)
    return path


def editor_state(box, path, **tables):
    columns = "(key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)"
    schema = "".join(f"CREATE TABLE IF NOT EXISTS {table} {columns};" for table in tables)
    return database(box, path, schema, **tables)


def text(words):
    return {"type": "text", "text": words}


def turn(chat, *prompt):
    """As Anthropic's API has it."""
    call = {"type": "tool_use", "id": "1", "name": "shell", "input": COMMAND}
    result = {"type": "tool_result", "tool_use_id": "1", "content": chat.output}
    return [
        {"role": "user", "content": [text(part) for part in prompt]},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [text(REPLY)]},
    ]


def cursor(box, chat):
    used = {"name": "shell", "params": json.dumps(COMMAND), "result": chat.output}
    # The keys sort against the order of the list.
    bubbles = {
        "c": {"type": 1, "text": chat.prompt},
        "b": {"type": 2, "text": "", "toolFormerData": used},
        "a": {"type": 2, "text": REPLY},
        "gone": None,
    }
    composer = {
        "name": NAME,
        "lastUpdatedAt": MILLISECONDS,
        "workspaceIdentifier": {"uri": {"fsPath": str(chat.folder)}},
        "fullConversationHeadersOnly": [{"bubbleId": name} for name in bubbles],
    }
    rows = [(f"bubbleId:{chat.id}:{name}", bubble) for name, bubble in bubbles.items()]
    rows += [(f"composerData:{chat.id}", json.dumps(composer).encode())]
    rows += [("composerData:never-used", {"fullConversationHeadersOnly": []})]
    return editor_state(box, ".config/Cursor/User/globalStorage/state.vscdb", cursorDiskKV=rows)


def cursor_agent(box, chat):
    said = turn(chat, f"<user_query>\n{chat.prompt}\n</user_query>")
    records = ({"role": message.pop("role"), "message": message} for message in said)
    path = f".cursor/projects/code-project/agent-transcripts/{chat.id}/{chat.id}.jsonl"
    return box.write(path, lines(*records, {"type": "turn_ended", "status": "success"}))


def antigravity(box, chat):
    asked = f"<USER_REQUEST>\n{chat.prompt}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nNow"
    steps = (
        {"source": "USER_EXPLICIT", "type": "USER_INPUT", "content": asked},
        {"source": "SYSTEM", "type": "EPHEMERAL_MESSAGE", "content": "A reminder"},
        {"type": "PLANNER_RESPONSE", "tool_calls": [{"name": "shell", "args": COMMAND}]},
        {"type": "RUN_COMMAND", "content": chat.output},
        {"type": "PLANNER_RESPONSE", "content": REPLY},
    )
    path = f".gemini/antigravity-cli/brain/{chat.id}/.system_generated/logs/transcript.jsonl"
    return box.write(path, lines(*({"source": "MODEL", "created_at": TIME} | s for s in steps)))


def extension(publisher):
    def build(box, chat):
        folder = f".config/Code/User/globalStorage/{publisher}/tasks/{chat.id}"
        context = "<environment_details>\nOpen tabs\n</environment_details>"
        if "roo" in publisher:
            item = {"id": chat.id, "ts": MILLISECONDS, "workspace": str(chat.folder)}
            box.write(f"{folder}/history_item.json", json.dumps(item))
        said = turn(chat, f"<task>\n{chat.prompt}\n</task>", context)
        return box.write(f"{folder}/api_conversation_history.json", json.dumps(said))

    return build


def zed(box, chat):
    used = {
        "content": [{"ToolUse": {"id": "1", "name": "shell", "input": COMMAND}}],
        "tool_results": {"1": {"tool_name": "shell", "content": {"Text": chat.output}}},
    }
    said = [
        {"User": {"content": [{"Text": chat.prompt}]}},
        {"Agent": used},
        "Resume",
        {"Agent": {"content": [{"Text": REPLY}], "tool_results": {}}},
    ]
    thread = json.dumps({"version": "0.3.0", "title": NAME, "messages": said}).encode()
    packed = subprocess.run(["zstd", "-c"], input=thread, capture_output=True, check=True).stdout
    schema = """CREATE TABLE IF NOT EXISTS threads (
        id TEXT PRIMARY KEY, summary, updated_at, data_type, data, parent_id, folder_paths)"""
    row = (chat.id, NAME, TIME, "zstd", packed, None, f"{chat.folder}\n/other")
    return database(box, ".local/share/zed/threads/threads.db", schema, threads=[row])


def goose(box, chat):
    call = {"status": "success", "value": {"name": "shell", "arguments": COMMAND}}
    result = {"status": "success", "value": {"content": [text(chat.output)]}}
    said = (
        ("user", text(chat.prompt)),
        ("assistant", {"type": "toolRequest", "id": "1", "toolCall": call}),
        ("user", {"type": "toolResponse", "id": "1", "toolResult": result}),
        ("assistant", text(REPLY)),
    )
    return database(
        box,
        ".local/share/goose/sessions/sessions.db",
        """CREATE TABLE IF NOT EXISTS sessions (id, name, description, working_dir, updated_at);
        CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, session_id, role, content_json)
        """,
        sessions=[(chat.id, NAME, "", str(chat.folder), "2026-01-02 03:04:05")],
        messages=[(None, chat.id, role, [part]) for role, part in said],
    )


def droid(box, chat):
    start = {"type": "session_start", "id": chat.id, "title": NAME, "cwd": str(chat.folder)}
    said = turn(chat, "<system-reminder>\nBe brief.\n</system-reminder>", chat.prompt)
    records = ({"type": "message", "timestamp": TIME, "message": message} for message in said)
    return box.write(f".factory/sessions/-code-project/{chat.id}.jsonl", lines(start, *records))


def vscode(box, chat, editor="Code"):
    """A log of changes: 0 is the document, 1 sets, 2 appends after cutting at `i`, 3 deletes."""
    workspace = f".config/{editor}/User/workspaceStorage/0f3a"
    box.write(f"{workspace}/workspace.json", json.dumps({"folder": chat.folder.as_uri()}))
    box.write(f"{workspace}/chatEditingSessions/{chat.id}/state.json", json.dumps([chat.prompt]))
    terminal = {"commandLine": {"original": "cat"}, "terminalCommandOutput": {"text": chat.output}}
    used = {"kind": "toolInvocationSerialized", "toolId": "shell", "toolSpecificData": terminal}
    request = {"message": {"text": chat.prompt}, "timestamp": MILLISECONDS, "response": []}
    response = ["requests", 0, "response"]
    log = lines(
        {"kind": 0, "v": {"version": 3, "sessionId": chat.id, "requests": [], "draft": "x"}},
        {"kind": 2, "k": ["requests"], "v": [request]},
        {"kind": 2, "k": response, "v": [used, {"value": "All"}]},
        {"kind": 2, "k": response, "i": 1, "v": [{"value": REPLY}]},
        {"kind": 1, "k": ["customTitle"], "v": NAME},
        {"kind": 3, "k": ["draft"]},
    )
    return box.write(f"{workspace}/chatSessions/{chat.id}.jsonl", log)


READ_ONLY = {
    "cursor": cursor,
    "cursor-agent": cursor_agent,
    "antigravity": antigravity,
    "roo": extension("rooveterinaryinc.roo-cline"),
    "cline-extension": extension("saoudrizwan.claude-dev"),
    "kilo-extension": extension("kilocode.kilo-code"),
    "zed": zed,
    "goose": goose,
    "droid": droid,
}

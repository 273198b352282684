"""Chats in the agents' normal folders: real ones, made without Sennight, and written ones."""

import hashlib
import json
import random
import sqlite3
import struct
import uuid
import zlib
from contextlib import closing

from harness import ACP_COMMANDS, Terminal, mock_model, wait_for

FOLDERS = {
    "claude": ".claude",
    "codex": ".codex",
    "gemini": ".gemini",
    "opencode": ".local/share/opencode",
    "qwen": ".qwen",
}
# The command, and what it shows once it takes keys.
INTERACTIVE = {
    "claude": (["claude"], "shortcuts"),
    "codex": (["codex", "--no-daemon"], "state=idle"),
    "gemini": (["gemini"], "Type your message"),
    "opencode": (["opencode"], "Ask anything"),
    "qwen": (["qwen"], "Type your message"),
}


def start_acp(box, agent):
    client = box.acp(ACP_COMMANDS[agent])
    client.initialize()
    return client


def end_agents(box):
    """Waits for everything but Sennight to exit."""
    wait_for(lambda: all(p.program == "sennight" for p in box.processes()), "agents")


def start_interactive(box, agent):
    command, ready = INTERACTIVE[agent]
    sized = ["sh", "-c", 'stty rows 40 cols 160; exec "$@"', "sh", *command]
    terminal = Terminal(box, sized)
    if agent == "claude":
        terminal.expect("decline")  # It offers its automatic mode.
        # An Escape that comes too soon is ignored.
        wait_for(lambda: ready in terminal.output or terminal.type("\x1b"), "its prompt", every=2)
    terminal.expect(ready)
    return terminal


def enter(terminal, text, done):
    """Types a line. Enter is repeated, since one that comes too soon counts as part of a paste."""
    terminal.type(text)
    wait_for(lambda: done() or terminal.type("\r"), f"{text!r} to be taken", every=0.7)


def listed(box, *text):
    return {chat["id"]: chat for chat in box.json("earlier", *text)}


def said(box, chat):
    return [(message["role"], message["text"]) for message in box.json("show", chat)["messages"]]


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def databases(box, agent):
    folder = box.home / FOLDERS[agent]
    return sorted([*folder.glob("*.sqlite"), *folder.glob("*.db")])


def is_sound(database):
    with closing(sqlite3.connect(database)) as connection:
        intact = connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return intact and not connection.execute("PRAGMA foreign_key_check").fetchall()


def claude_line(chat, role, text):
    record = {
        "type": role,
        "sessionId": chat,
        "cwd": "/work",
        "timestamp": "2026-01-02T03:04:05Z",
        "message": {"role": role, "content": text},
    }
    return json.dumps(record) + "\n"


def write_claude_chat(box, *turns, project="-work"):
    """Returns the id and the transcript's path."""
    chat = str(uuid.uuid4())
    lines = (claude_line(chat, ("user", "assistant")[n % 2], text) for n, text in enumerate(turns))
    return chat, box.write(f".claude/projects/{project}/{chat}.jsonl", "".join(lines))


def picture(seed, side=64):
    """A PNG of noise."""
    noise = random.Random(seed)
    rows = b"".join(b"\0" + noise.randbytes(3 * side) for _ in range(side))
    header = struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def look_when_asked(box, path):
    """Has the model open that picture in reply to "look"."""

    def decide(turn):
        if turn.text == "look" and not turn.results:
            tools = {"read": "filePath", "read_file": "file_path", "Read": "file_path"}
            for name in tools.keys() & turn.tools:
                return mock_model.Call(name, {tools[name]: str(path)})
            if "exec" in turn.tools:
                seen = f"(await tools.view_image({json.dumps({'path': str(path)})}))"
                return mock_model.Call("exec", f"image({seen}.image_url);")
        return mock_model.decide(turn)

    box.model.decide = decide


def work_in(box, folder):
    """Makes `folder` the project, which the agents trust."""
    old, box.project = box.project, box.home / folder
    box.project.mkdir(parents=True)
    for name in (".codex/config.toml", ".gemini/trustedFolders.json", ".claude.json"):
        settings = box.home / name
        settings.write_text(settings.read_text().replace(str(old), str(box.project)))


def save_as(desktop, title, path):
    """Answers the system's dialog, and returns what was saved."""
    desktop.focus(desktop.wait_window(title))
    desktop.key("ctrl+a")
    desktop.type(str(path))
    desktop.key("Return")
    return wait_for(lambda: path.exists() and path.read_text(), "the file")

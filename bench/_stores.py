"""Made-up chats in the shapes of ten tools whose stores the table describes."""

import json
import random
import uuid
from collections.abc import Callable
from pathlib import Path

NEEDLE = "quetzal marmalade"
TIME = "2026-05-06T07:08:09Z"
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("a", "io", "ue") for c in ("n", "lt", "ck")]

Turns = list[tuple[str, str]]
Files = dict[str, list[object]]


def blocks(turns: Turns) -> list[dict[str, object]]:
    return [{"role": role, "content": [{"type": "text", "text": text}]} for role, text in turns]


def pi(chat: str, turns: Turns) -> Files:
    head = {"type": "session", "id": chat, "cwd": "/work", "timestamp": TIME}
    said = [{"type": "message", "timestamp": TIME, "message": one} for one in blocks(turns)]
    return {f".pi/agent/sessions/-work-/2026_{chat}.jsonl": [head, *said]}


def droid(chat: str, turns: Turns) -> Files:
    said = [{"type": "message", "timestamp": TIME, "message": one} for one in blocks(turns)]
    return {f".factory/sessions/-work/{chat}.jsonl": [{"type": "session_start"}, *said]}


def copilot(chat: str, turns: Turns) -> Files:
    head = {"type": "session.start", "timestamp": TIME, "data": {"context": {"cwd": "/work"}}}
    said = [{"type": f"{r}.message", "timestamp": TIME, "data": {"content": t}} for r, t in turns]
    return {f".copilot/session-state/{chat}/events.jsonl": [head, *said]}


def kimi(chat: str, turns: Turns) -> Files:
    folder = f".kimi-code/sessions/work/{chat}"
    said = [{"type": "turn.prompt", "time": 1778e9, "input": [{"text": t}]} for _, t in turns]
    return {f"{folder}/agents/main/wire.jsonl": [*said], f"{folder}/state.json": [{"cwd": "/work"}]}


def cursor_agent(chat: str, turns: Turns) -> Files:
    said = [{"role": one["role"], "message": one} for one in blocks(turns)]
    return {f".cursor/projects/work/agent-transcripts/{chat}/{chat}.jsonl": [*said]}


def antigravity(chat: str, turns: Turns) -> Files:
    sources = {"user": "USER_EXPLICIT", "assistant": "MODEL"}
    said = [{"source": sources[r], "created_at": TIME, "content": t} for r, t in turns]
    return {f".gemini/antigravity/brain/{chat}/.system_generated/logs/transcript.jsonl": [*said]}


def cline(chat: str, turns: Turns) -> Files:
    return {f".cline/data/sessions/{chat}/{chat}.messages.json": [{"messages": blocks(turns)}]}


def roo(chat: str, turns: Turns) -> Files:
    folder = ".config/Code/User/globalStorage/rooveterinaryinc.roo-cline"
    return {f"{folder}/tasks/{chat}/api_conversation_history.json": [blocks(turns)]}


def continue_(chat: str, turns: Turns) -> Files:
    history = [{"message": one} for one in blocks(turns)]
    return {f".continue/sessions/{chat}.json": [{"sessionId": chat, "history": history}]}


def vscode(chat: str, turns: Turns) -> Files:
    pairs = zip(turns[::2], turns[1::2], strict=True)
    asked = [{"message": {"text": q}, "response": [{"value": a}]} for (_, q), (_, a) in pairs]
    log = [{"kind": 2, "k": ["requests"], "v": [request]} for request in asked]
    path = f".config/Code/User/workspaceStorage/{chat[0]}/chatSessions/{chat}.jsonl"
    return {path: [{"kind": 0, "v": {"requests": []}}, *log]}


TOOLS: list[Callable[[str, Turns], Files]]
TOOLS = [pi, droid, copilot, kimi, cursor_agent, antigravity, cline, roo, continue_, vscode]
FOLDERS = [".pi", ".factory", ".copilot", ".kimi-code", ".cursor", ".gemini/antigravity"]
FOLDERS += [".cline", ".config/Code", ".continue"]


def write(home: Path, count: int, pairs: int) -> None:
    """A question and its answer have about 2.5 KB. One chat in 97 ends with `NEEDLE`."""
    noise = random.Random(count)
    texts = [" ".join(noise.choices(WORDS, k=noise.choice((15, 480)))) for _ in range(500)]
    for n in range(count):
        chat = str(uuid.UUID(int=noise.getrandbits(128)))
        length = 2 * noise.randint(1, 2 * pairs - 1)
        turns = [(("user", "assistant")[i % 2], noise.choice(texts)) for i in range(length)]
        if n % 97 == 0:
            turns[-1] = ("assistant", f"Try the {NEEDLE}.")
        for name, records in TOOLS[n % len(TOOLS)](chat, turns).items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text("".join(json.dumps(record) + "\n" for record in records))

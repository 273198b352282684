"""Writes transcripts that are shaped and sized like the agents' own."""

import json
import random
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

Record = dict[str, object]
NEEDLE = "Quixotic Zeppelin"
"""Said near the end of one transcript in a hundred."""
TIME = "2026-01-02T03:04:05.000Z"


class Prose:
    """Slices of one long random text with the quotes, newlines and accents of real ones."""

    def __init__(self) -> None:
        self.random = random.Random(6)
        letters = "eeeeeetttttaaaaooooiiiinnnnsssrrrhhlldducmfpgwybvkxjqz"
        words = [
            "".join(self.random.choices(letters, k=self.random.randint(2, 9))) for _ in range(5000)
        ]
        words += ['"quoted"', "src/main.rs", "{", "}", "\n", "\n    ", "Über", "→"] * 80
        self.text = " ".join(self.random.choices(words, k=400_000))

    def take(self, size: int) -> str:
        start = self.random.randrange(len(self.text) - size)
        return self.text[start : start + size]


def claude(chat: str, cwd: str, turns: list[tuple[str, str, str]]) -> Iterator[Record]:
    for n, (prompt, output, reply) in enumerate(turns):
        call = {"type": "tool_use", "id": f"t{n}", "name": "Bash", "input": {"command": "make"}}
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": output}
        blocks = [{"type": "text", "text": prompt}, call, result, {"type": "text", "text": reply}]
        for step, block in enumerate(blocks, start=4 * n):
            role = ("user", "assistant")[step % 2]
            yield {
                "parentUuid": f"u{step - 1}" if step else None,
                "type": role,
                "message": {"role": role, "content": [block]},
                "uuid": f"u{step}",
                "timestamp": TIME,
                "cwd": cwd,
                "sessionId": chat,
            }


def codex(chat: str, cwd: str, turns: list[tuple[str, str, str]]) -> Iterator[Record]:
    def message(role: str, kind: str, text: str) -> Record:
        return {"type": "message", "role": role, "content": [{"type": kind, "text": text}]}

    instructions = turns[0][1] * 4
    meta = {"id": chat, "timestamp": TIME, "cwd": cwd, "base_instructions": {"text": instructions}}
    yield {"timestamp": TIME, "type": "session_meta", "payload": meta}
    for n, (prompt, output, reply) in enumerate(turns[4:] or turns):
        for payload in (
            message("user", "input_text", prompt),
            {"type": "function_call", "call_id": f"t{n}", "name": "shell", "arguments": "{}"},
            {"type": "function_call_output", "call_id": f"t{n}", "output": output},
            message("assistant", "output_text", reply),
        ):
            yield {"timestamp": TIME, "type": "response_item", "payload": payload}


def gemini(chat: str, _cwd: str, turns: list[tuple[str, str, str]]) -> Iterator[Record]:
    yield {"sessionId": chat, "projectHash": "0", "startTime": TIME, "lastUpdated": TIME}
    for n, (prompt, output, reply) in enumerate(turns):
        result = [{"functionResponse": {"response": {"output": output}}}]
        calls = [{"id": f"t{n}", "name": "run_shell_command", "args": {}, "result": result}]
        yield {"id": f"p{n}", "timestamp": TIME, "type": "user", "content": [{"text": prompt}]}
        yield {
            "id": f"r{n}",
            "timestamp": TIME,
            "type": "gemini",
            "content": reply,
            "toolCalls": calls,
        }


Format = Callable[[str, str, list[tuple[str, str, str]]], Iterator[Record]]
CLAUDE = (claude, ".claude/projects/-work-{project}/{chat}.jsonl")
CODEX = (codex, ".codex/sessions/2026/01/{day:02}/rollout-2026-01-{day:02}T03-04-05-{chat}.jsonl")
GEMINI = (gemini, ".gemini/tmp/p{project}/chats/session-2026-01-02T03-04-{chat:.8}.jsonl")
MIX: list[tuple[Format, str]] = [CLAUDE] * 6 + [CODEX] * 3 + [GEMINI]


def write(home: Path, numbers: range, mean_size: int) -> None:
    """Sizes are skewed as real ones are: most chats are short, and a few are long."""
    prose = Prose()
    for n in numbers:
        chat = str(uuid.UUID(int=random.Random(n).getrandbits(128), version=4))
        count = max(1, round(prose.random.expovariate(1 / mean_size) / 6400))
        turns = [(prose.take(200), prose.take(4400), prose.take(800)) for _ in range(count)]
        if n % 100 == n // 100 % 10:
            turns[-1] = (f"What is a {NEEDLE}?", *turns[-1][1:])
        records, pattern = MIX[n % len(MIX)]
        path = home / pattern.format(chat=chat, project=n // 100, day=n // 10 % 28 + 1)
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = (
            json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"
            for record in records(chat, f"/work/{n // 100}", turns)
        )
        path.write_text("".join(lines))


def multiply(home: Path, count: int) -> None:
    """Adds chats as hard links to Claude Code's transcripts, whose id is their file's name."""
    originals = sorted(home.glob(".claude/projects/*/*.jsonl"))
    for n in range(count):
        folder = home / f".claude/projects/-linked-{n // 100}"
        folder.mkdir(exist_ok=True)
        (folder / f"{uuid.uuid4()}.jsonl").hardlink_to(originals[n % len(originals)])

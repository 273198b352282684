"""Whatever is redacted from a real agent's records, only the previewed places change."""

import base64
import json
import os
import random
import re
import sqlite3
from contextlib import closing

import pytest

from earlier import chats
from harness import AGENTS
from leaked.test_real_agents import resume

CLIENT = "globexcorp"
# It shows that a chat has resumed with its history, and so is never redacted.
MARK = "zq0zq"
PICTURE = re.compile(rb"(?:iVBORw0KGgo|/9j/)[A-Za-z0-9+/]{200,}=*")
PLACEHOLDER = re.compile(rb"REDACT(?:ED?)?_*")
ROUNDS = int(os.environ.get("REDACT_ROUNDS", "40"))


def contents(box, agent):
    """Each of the agent's files. A database is compacted, so its cells stand for it."""
    folders = (box.home / chats.FOLDERS[agent], box.home / ".cache", box.tmp)
    paths = [top / name for folder in folders for top, _, names in walk(folder) for name in names]
    found = {}
    for path in [*paths, box.home / ".claude.json"]:
        if path.suffix in (".db", ".sqlite"):
            found[str(path)] = cells(path)
        elif path.is_file() and not path.name.endswith(("-wal", "-shm")):
            found[str(path)] = path.read_bytes()
    return found


def walk(folder):
    return ((type(folder)(top), folders, names) for top, folders, names in os.walk(folder))


def cells(path):
    with closing(sqlite3.connect(path)) as database:
        database.text_factory = bytes
        tables = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY 1")
        selects = [f'SELECT * FROM "{name.decode()}"' for (name,) in tables]
        values = [cell for select in selects for row in database.execute(select) for cell in row]
    return b"\n".join(cell if isinstance(cell, bytes) else repr(cell).encode() for cell in values)


def texts_to_redact(records, rng):
    """Names, ids, settings, words and bits of pictures, all from the records themselves."""
    short_values = set(re.findall(rb'": ?"([\w./ -]{6,60})"', records))
    names = set(re.findall(rb'"(\w{6,})":', records))
    pictures = PICTURE.findall(records)
    bits = [rng.choice(pictures)[at : at + size] for at, size in ((40, 6), (90, 9), (150, 24))]
    chosen = rng.sample(sorted(short_values), min(ROUNDS, len(short_values)))
    chosen += rng.sample(sorted(names), ROUNDS // 4)
    texts = [text.decode().strip() for text in [*chosen, *bits]]
    return [text for text in texts if MARK not in text and len(text) >= 6] + [CLIENT, "wombats"]


def overwritten(old, new):
    """What each placeholder replaced. It fails if any other byte differs."""
    assert len(old) == len(new)
    restored, replaced = bytearray(new), []
    for found in PLACEHOLDER.finditer(new):
        start, end = found.span()
        if old[start : start + 6] != new[start : start + 6]:
            restored[start:end] = old[start:end]
            replaced.append(old[start:end].decode())
    assert restored == old
    return replaced


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.runs_a_tool
def test_only_the_previewed_places_change_and_the_chat_resumes_with_its_picture(box, agent):
    chats.work_in(box, f"code/{CLIENT}")
    config = box.home / ".codex/config.toml"
    config.write_text(re.sub(r'(?<=")mock(?=")|(?<=providers\.)mock', CLIENT, config.read_text()))
    shot = box.project / "shot.png"
    shot.write_bytes(chats.picture(1))
    chats.look_when_asked(box, shot)
    with chats.start_acp(box, agent) as client:
        session = client.new_session()
        client.prompt(session, f"{MARK} about {CLIENT} WRITE:{box.project}/a.txt wombats RUN:pwd")
        client.prompt(session, "look")
        client.prompt(session, "wombats")
    chats.end_agents(box)
    first = before = contents(box, agent)
    records = b"\n".join(text for text in before.values() if MARK.encode() in text)
    places = 0

    for text in texts_to_redact(records, random.Random(agent)):
        plan = box.json("redact", "-", "--dry-run", input=text)
        assert contents(box, agent) == before, text
        receipt = box.json("redact", "-", input=text)

        after = contents(box, agent)
        assert after.keys() == before.keys()
        changed = {path: overwritten(before[path], after[path]) for path in after}
        previewed = {file["path"]: file["places"] for file in plan["changes"] if file["places"]}
        assert {path: len(old) for path, old in changed.items() if old} == previewed, text
        assert all(
            was.lower().strip("_") in text.lower() for old in changed.values() for was in old
        )
        counts = ("chats", "files", "failed")
        assert [receipt[count] for count in counts] == [plan[count] for count in counts], text
        places += sum(previewed.values())
        before = after

    assert places > 5 and not any(b"wombats" in text for text in before.values())
    pictures = [PICTURE.findall(b"\n".join(files.values())) for files in (first, before)]
    assert pictures[0] == pictures[1] != []
    assert all(base64.b64decode(one, validate=True)[:1] in b"\x89\xff" for one in pictures[1])
    for path, text in before.items():
        if path.endswith(".jsonl"):
            assert all(map(json.loads, text.splitlines()))
    assert all(map(chats.is_sound, chats.databases(box, agent)))

    def sent_its_history():
        assert any(MARK in body for body in box.model.bodies("go on"))

    box.model.requests.clear()
    resume(box, agent, [session], sent_its_history)

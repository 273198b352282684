"""Saves a data folder in which each real agent has had one chat, and lays it down again.

    PYTHONPATH=tests .tools/venv/bin/python -m faults.saved.real_agents BINARY NAME.tar.xz

The archive is what that binary left, except that:
- What is made again at each start is left out: see REGENERATED.
- The agents' own prompts and tool descriptions, which they copy into transcripts, are blanked.
- Each database's log is written into it, since an edit would break the log's checksums.
- The sandbox's paths are replaced by others of the same length, which keeps every offset right.
"""

import io
import os
import re
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from harness import AGENTS, AGENTS_DIR, REPO, Sandbox, isolate
from harness.transcripts import slug

NEUTRAL = "/var/tmp/snNEUTRAL0"
KILLED = "codex"
"""This agent's chat was still live when Sennight was killed."""
REGENERATED = re.compile(
    r"chats/[^/]+/home/(tmp|claude/telemetry|data/opencode/log"
    r"|codex/(\.?tmp|shell_snapshots|skills/\.system))/|.*/logs_\d+\.sqlite$"
)
JSON_STRING = re.compile(rb'"((?:[^"\\]|\\.)*)"')


def canary_of(agent):
    return f"CANARY-saved-with-{agent}"


def prompt_of(agent):
    return f"{canary_of(agent)} RUN:echo {canary_of(agent)}-note | tee note.txt"


def moved(data, old, new):
    """Claude Code also names folders after a path, with a dash for each other character."""
    old, new = old.lstrip("/"), new.lstrip("/")  # OpenCode also notes a path without its root.
    assert len(old) == len(new)
    for form in (str, slug):
        data = data.replace(form(old).encode(), form(new).encode())
    return data


def blanked(transcript):
    """Each sentence that is no part of the chat becomes as many dots."""

    def blank(found):
        is_shipped = found[1].count(b" ") > 3 and b"CANARY" not in found[1]
        return b'"%s"' % (b"." * len(found[1])) if is_shipped else found[0]

    return JSON_STRING.sub(blank, transcript)


def pack(box, archive):
    for log in box.data.rglob("*-wal"):
        with closing(sqlite3.connect(str(log).removesuffix("-wal"))) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def neutral(data):
        kernel = os.uname().release.encode()
        data = moved(data, str(box.root), NEUTRAL).replace(kernel, b"0" * len(kernel))
        data = moved(data, str(box.runtime), str(box.runtime.with_name(Path(NEUTRAL).name)))
        for own in (box.root.name, box.runtime, REPO, AGENTS_DIR):
            assert str(own).encode() not in data, (own, path)
        return data

    with tarfile.open(archive, "w:xz") as tar:
        for path in sorted(box.data.rglob("*")):
            name = str(path.relative_to(box.data))
            if REGENERATED.match(name):
                continue
            entry = tar.gettarinfo(path, neutral(name.encode()).decode())
            entry.linkname = neutral(entry.linkname.encode()).decode()
            entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
            data = neutral(path.read_bytes()) if entry.isfile() else b""
            tar.addfile(entry, io.BytesIO(blanked(data) if path.suffix == ".jsonl" else data))


def unpack(archive, box):
    """Returns when it was saved, in seconds since 1970."""

    def here(data):
        return moved(data, NEUTRAL, str(box.root))

    with tarfile.open(archive) as tar:
        for entry in tar:
            path = box.data / here(entry.name.encode()).decode()
            if entry.issym():
                path.symlink_to(here(entry.linkname.encode()).decode())
            elif entry.isdir():
                path.mkdir(entry.mode, parents=True)
            else:
                path.write_bytes(here(tar.extractfile(entry).read()))
                path.chmod(entry.mode)
                os.utime(path, (entry.mtime, entry.mtime))
        return max(entry.mtime for entry in tar)


def main(binary, archive):
    isolate()
    with Sandbox(Path(binary).resolve()) as box:
        box.serve()
        for agent in sorted(AGENTS, key=KILLED.__eq__):
            if agent == KILLED:
                box.quit()
                box.serve()
            if agent in {known["name"] for known in box.json("agents")}:
                chat = box.rpc().chat_create(agent=agent)["id"]
                box.ask(prompt_of(agent), "--chat", chat, "--allow")
        box.kill_sennight()
        box.family.end()
        pack(box, archive)


if __name__ == "__main__":
    main(*sys.argv[1:])

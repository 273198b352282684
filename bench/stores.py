"""Listing and searching the tools that the table describes, and reading a large editor's database.

The files are in the page cache. A search is in processor time, of the command and the engine.
"""

import json
import sqlite3
import statistics
import uuid
from contextlib import closing
from pathlib import Path

import _stores
from earlier import first_listing, spent
from harness import Sandbox, isolate
from harness.bench import milliseconds, processor_ms, report, row, runs, side_by_side

CHATS = 5000


def listing(box: Sandbox, label: str) -> None:
    first, _ = first_listing(box, CHATS)
    row(f"First listing of {label}", f"{first:.0f} ms", "", "", "300 ms", met=first < 300)
    box.serve()
    box.sennight("earlier")
    later = statistics.median(milliseconds(lambda: box.sennight("earlier")) for _ in range(runs(5)))
    row("Each later `earlier`", f"{later:.0f} ms", "", "", "300 ms", met=later < 300)


def search(box: Sandbox, label: str, text: str, paths: list[Path], chats: int) -> None:
    ours = [box.binary, "earlier", "--json", text]
    assert len(json.loads(box.run(ours).stdout)) == chats
    ours_ms, peer_ms = side_by_side(
        lambda: spent(box, lambda: box.run(ours)),
        lambda: processor_ms(lambda: box.run(["rg", "-ilFa", "--hidden", text, *paths])),
        7,
    )
    report(f"Search {label} for `{text}`", ours_ms, "rg -il", peer_ms, "ms", 1.5)


def cursor(box: Sandbox, chats: int) -> Path:
    """Each chat has 100 messages of 10 KB."""
    path = box.write(".config/Cursor/User/globalStorage/state.vscdb", "")
    filler = " ".join(_stores.WORDS * 18)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB)")
        for n in range(chats):
            chat = uuid.uuid4()
            texts = [filler] * 99 + [_stores.NEEDLE if n == chats - 1 else "Done"]
            rows = {f"bubbleId:{chat}:{i}": {"type": 2, "text": t} for i, t in enumerate(texts)}
            rows[f"composerData:{chat}"] = {"name": f"Chat {n}"}
            values = ((key, json.dumps(value)) for key, value in rows.items())
            database.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", values)
    return path


def peak_megabytes(chats: int) -> float:
    with Sandbox() as box:
        path = cursor(box, chats)
        pid = box.serve().pid
        search(box, f"Cursor's {path.stat().st_size / 1e9:.1f} GB", _stores.NEEDLE, [path], 1)
        assert box.json("secrets") == []
        return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def main() -> None:
    isolate()
    with Sandbox() as box:
        _stores.write(box.home, CHATS, 20)
        folders = [box.home / folder for folder in _stores.FOLDERS]
        size = sum(file.stat().st_size for top in folders for file in top.rglob("*.json*"))
        label = f"{CHATS:,} chats of ten tools ({size / 1e9:.2f} GB)"
        listing(box, label)
        search(box, label, _stores.NEEDLE, folders, len(range(0, CHATS, 97)))
    large, small = peak_megabytes(2000), peak_megabytes(200)
    report("Peak memory to search and scan the larger", large, "the smaller", small, "MB", 1.5)


if __name__ == "__main__":
    main()

"""What must hold after any fault."""

import contextlib
import sqlite3
from pathlib import Path

from harness import survey, walk


def assert_database_is_sound(box):
    with contextlib.closing(sqlite3.connect(f"file:{box.database}?mode=ro", uri=True)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def users_files(box):
    """Every file that is not Sennight's own, with its bytes."""
    paths = (p for p in walk(box.home) if p != box.native_claude)
    return survey([p for p in paths if p.is_file() and box.data not in p.parents], Path.read_bytes)

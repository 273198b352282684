"""What must hold after any fault."""

import contextlib
import sqlite3


def assert_database_is_sound(box):
    with contextlib.closing(sqlite3.connect(f"file:{box.database}?mode=ro", uri=True)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def users_files(box):
    """Every file that is not Sennight's own, with its bytes."""
    paths = (p for p in box.home.rglob("*") if p != box.native_claude)
    return {p: p.read_bytes() for p in paths if p.is_file() and not p.is_relative_to(box.data)}

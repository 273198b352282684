"""Steps that are the same on every system. The user's own commands are Python, which each has."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing

from harness.paths import SYSTEM_PYTHON


def python(code):
    return [SYSTEM_PYTHON, "-IS", "-c", f"import os, subprocess, sys, tempfile, time\n{code}"]


def in_run(box, code, **options):
    return box.sennight("run", "--", *python(code), **options)


def start_run(box, code):
    """Returns once the code has run, and leaves it waiting for a line."""
    command = [box.binary, "run", "--", *python(f"{code}\nprint(flush=True); input()")]
    child = box.spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.stdout.readline()
    return child


def age(box, chat, days):
    """Dates a chat back, since only Linux lets a test move the clock."""
    box.quit()
    then = time.time() - days * 86_400
    with closing(sqlite3.connect(box.database)) as database, database:
        dated = "UPDATE chats SET last_activity = ? WHERE id = ?"
        assert database.execute(dated, (int(then * 1000), chat)).rowcount == 1
    for path in (work := box.chats / chat / "work"), *work.rglob("*"):
        os.utime(path, (then, then))

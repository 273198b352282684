"""What the tests of other tools' chats share."""

import json

from earlier import chats
from harness import survey, walk
from leaked import keys


def traces(box, *markers):
    """A full-text index keeps a word in lower case, and may drop its first letters."""
    return box.find(*markers, *(marker[-14:].lower() for marker in markers))


def traces_of_key(box, key):
    return traces(box, *keys.pieces(key))


def digests(folder):
    """SQLite may leave an empty log and its index beside a database that it has only read."""
    files = (path for path in walk(folder) if path.is_file() and not path.name.endswith("-shm"))
    return survey([path for path in files if path.stat().st_size], chats.digest)


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def refusal(box, *arguments, **options):
    done = box.sennight(*arguments, check=False, **options)
    assert done.returncode == 1, done
    return done.stdout + done.stderr


def why_it_stays(box, key):
    done = box.sennight("redact", "-", input=key, check=False)
    assert "Nothing was overwritten" in done.stdout
    return done.stdout

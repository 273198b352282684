"""A database whose writer was killed just after it began its write-ahead log."""

import sqlite3
from contextlib import closing

from earlier import chats

INDEX_HEADER = 136
LOG_HEADER, FRAME_HEADER = 32, 24


def crash_while_writing(database):
    """Leaves a log with no whole frame. Returns the path of the log's index, which is missing."""
    log = database.with_name(database.name + "-wal")
    with closing(sqlite3.connect(database, isolation_level=None)) as writer:
        writer.executescript("PRAGMA wal_checkpoint(TRUNCATE); CREATE TABLE unfinished (n)")
        before, begun = database.read_bytes(), log.read_bytes()[: LOG_HEADER + FRAME_HEADER]
    database.write_bytes(before)
    log.write_bytes(begun)
    return database.with_name(database.name + "-shm")


def test_reading_it_puts_none_of_our_memory_on_disk(box, canary):
    with chats.start_acp(box, "opencode") as client:
        chat = client.new_session()
        client.prompt(chat, canary)
    chats.end_agents(box)
    [index] = map(crash_while_writing, chats.databases(box, "opencode"))
    # The C library then fills each new block, as the text of an earlier search might.
    box.serve(env={"MALLOC_PERTURB_": "1"})

    assert list(chats.listed(box, canary)) == [chat]

    assert set(index.read_bytes()[INDEX_HEADER:]) == {0}

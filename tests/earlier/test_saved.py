"""A search of a saved chat reaches its agent's own records."""

import contextlib
import sqlite3

import pytest

from earlier import chats
from harness import AGENTS


@pytest.mark.parametrize("agent", AGENTS)
def test_a_word_and_a_key_are_found_where_only_the_agent_has_them(box, canary, agent):
    chat = box.ask("hello", "--agent", agent)["chat"]
    box.ask(f"about okapis and {canary}", "--chat", chat)
    box.quit()
    with contextlib.closing(sqlite3.connect(box.database)) as database:
        database.executescript("DELETE FROM entries; UPDATE chats SET entries = 0")
    assert box.json("show", chat)["messages"] == []

    assert list(chats.listed(box, "okapis")) == list(chats.listed(box, canary)) == [chat]
    assert list(chats.listed(box, "tapirs")) == []

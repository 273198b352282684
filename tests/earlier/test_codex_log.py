"""Codex's terminals share one log, and put their replies in it with no thread."""

import sqlite3
from contextlib import closing

from earlier import chats
from harness import new_canary, wait_for


def logged(box):
    with closing(sqlite3.connect(box.home / ".codex/logs_2.sqlite")) as log:
        return "".join(body or "" for (body,) in log.execute("SELECT feedback_log_body FROM logs"))


def test_forget_spares_what_another_terminal_logged_at_the_same_time(box):
    secret, other = new_canary(), new_canary()
    terminals = [chats.start_interactive(box, "codex") for _ in range(2)]
    first, second = terminals
    for terminal, text in ((first, secret), (second, other), (first, f"again {secret}")):
        chats.enter(terminal, text, lambda text=text: box.model.bodies(text))
    deltas = [f'push_delta: "{text}"' for text in (other, f"again {secret}")]
    wait_for(lambda: all(delta in logged(box) for delta in deltas), "both terminals to log")
    for terminal in terminals:
        chats.enter(terminal, "/quit", lambda t=terminal: t.process.poll() is not None)
    chats.end_agents(box)
    (chat,) = chats.listed(box, secret)

    receipt = box.json("forget", chat)

    assert (receipt["kept"], receipt["failed"]) == ([], [])
    assert box.find(secret) == []
    assert deltas[0] in logged(box)

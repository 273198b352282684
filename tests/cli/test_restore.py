"""Saved chats come back after any restart, and a bad database costs nothing."""

import contextlib
import sqlite3

import pytest

from cli.steps import (
    AGENT,
    entries,
    exchange,
    kill_engine,
    listed,
    new_chat,
    said,
    start_long_turn,
    wait_ready,
)
from harness import wait_for


@pytest.mark.parametrize("end", [lambda box: box.quit(), kill_engine], ids=["quit", "kill"])
def test_twelve_tabs_come_back_as_they_were_and_start_no_agent(box, rpc, end):
    chats = [new_chat(rpc, f"chat {number}") for number in range(12)]
    rpc.chat_rename(chat=chats[5], name="Renamed")
    rpc.chat_set_draft(chat=chats[11], text="half a thou\n")
    rpc.turn(chats[3], "again")
    before = box.json("list")
    assert before[0]["id"] == chats[3]
    assert [chat["id"] for chat in before[1:]] == [c for c in chats[::-1] if c != chats[3]]

    end(box)
    box.serve()
    rpc = box.rpc()

    assert rpc.chat_open(chat=chats[11])["draft"] == "half a thou\n"
    assert said(box, chats[3]) == exchange("chat 3", "again")
    assert box.json("list") == before
    assert box.processes(AGENT) == []

    rpc.chat_wake(chat=chats[3])
    wait_ready(rpc, chats[3])
    assert box.json("list") == before
    assert rpc.turn(chats[3], "RECALL") == "chat 3\nagain\nRECALL"
    assert said(box, chats[3])[:-2] == exchange("chat 3", "again")


def test_five_hundred_tabs_come_back(box):
    box.add_agent("absent", ["not-installed"], home_env="ABSENT_HOME")
    box.serve()
    rpc = box.rpc()
    chats = [rpc.chat_create(agent="absent")["id"] for _ in range(499)] + [new_chat(rpc)]
    box.quit()

    assert sorted(listed(box)) == sorted(chats)
    assert "hello" in box.ask("RECALL", "--chat", chats[-1])["reply"]


def test_a_turn_cut_off_by_a_kill_keeps_its_prompt_and_is_not_running(box, rpc):
    chat = new_chat(rpc, "finished")
    start_long_turn(rpc, chat, "cut off")
    kill_engine(box)

    assert not box.json("show", chat)["running"]
    assert said(box, chat)[:2] == exchange("finished")
    assert "cut off" in said(box, chat)[2][1]
    assert box.ask("next", "--chat", chat)["reply"] == "echo: next"


@pytest.mark.parametrize("flag", ["--fail-load", "--no-load"])
def test_an_agent_that_cannot_load_its_session_is_given_our_history(box, canary, flag):
    box.add_scripted("forgetful", flag)
    chat = box.ask(canary, "--agent", "forgetful")["chat"]
    box.quit()

    done = box.sennight("ask", "--chat", chat, "RECALL")

    assert canary in done.stdout
    assert "history" in done.stderr
    assert len(entries(box.rpc(), chat, "notice")) == 1
    assert [text for role, text in said(box, chat) if role == "user"] == [canary, "RECALL"]


def test_a_chat_whose_folder_has_gone_says_so_and_stays_readable(box, rpc):
    folder = box.project / "moved"
    folder.mkdir()
    chat = new_chat(rpc, dir=folder)
    box.quit()
    folder.rmdir()

    done = box.sennight("ask", "--chat", chat, "again", check=False)

    assert done.returncode == 1
    assert str(folder) in done.stderr
    assert said(box, chat)[:2] == exchange("hello")


def edit(database, script):
    with contextlib.closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


def overwrite_pages(database):
    whole = database.read_bytes()
    database.write_bytes(whole[:4096] + b"\xff" * (len(whole) - 4096))


DAMAGE = {
    "not a database": lambda path: path.write_bytes(b"not a database " * 1000),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:5000]),
    "pages overwritten": overwrite_pages,
    "a table missing": lambda path: edit(path, "ALTER TABLE chats RENAME TO elsewhere"),
    "a newer version": lambda path: edit(path, "PRAGMA user_version = 999"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_database_is_left_untouched_and_costs_no_chat(box, damage):
    chat = box.ask("precious")["chat"]
    box.quit()
    good = box.database.read_bytes()
    DAMAGE[damage](box.database)
    damaged = box.database.read_bytes()
    box.set_clock(days=30)

    box.serve()

    for command in (["list"], ["sweep"], ["ask", "hello"]):
        done = box.sennight(*command, check=False)
        assert (done.returncode, done.stdout) == (1, "")
        assert ("newer" if damage == "a newer version" else "database") in done.stderr
    assert box.ask("still works", "--incognito")["reply"] == "echo: still works"
    box.quit()
    assert "database" in box.logs()
    assert box.database.read_bytes() == damaged

    box.database.write_bytes(good)
    assert "precious" in box.ask("RECALL", "--chat", chat)["reply"]


@pytest.mark.parametrize("lose", [lambda db: db.unlink(), lambda db: db.write_bytes(b"")])
def test_a_lost_database_does_not_make_chat_folders_look_like_leftovers(box, lose):
    chat = box.ask("RUN:echo precious > notes.txt")["chat"]
    box.quit()
    lose(box.database)
    for _ in range(2):
        box.sennight("sweep", check=False)
        box.quit()
    assert (box.chats / chat / "work/notes.txt").read_text().strip() == "precious"


def test_a_folder_whose_database_was_lost_comes_back_as_a_tab_that_is_not_blank(box):
    chat = box.ask("RUN:echo mine > notes")["chat"]
    box.quit()
    box.database.unlink()

    (recovered,) = wait_for(lambda: box.json("list"), "the folder to be recovered")

    assert (recovered["id"], recovered["empty"]) == (chat, False)
    assert (box.chats / chat / "work/notes").read_text().strip() == "mine"

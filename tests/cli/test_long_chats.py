"""A chat that is read, copied and erased in pieces comes out whole. bench/stalls.py times it."""

import sqlite3

import pytest

from cli.steps import listed, new_chat, said
from harness import wait_for
from harness.transcripts import Transcript

TEXTS = [f'{number} "é\\ ' + "lorem ipsum " * 400 + "end" for number in range(1300)]


@pytest.fixture
def long_chat(box):
    box.add_agent("claude", box.scripted_command())
    return Transcript(box, *TEXTS)


def test_show_and_export_give_every_message_once_from_earlier_and_from_a_copy(box, rpc, long_chat):
    copy = rpc.chat_create(**{"from": long_chat.id})["id"]
    fork = rpc.chat_create(**{"from": copy})["id"]
    for chat in (long_chat.id, copy, fork):
        assert rpc.chat_show(id=chat)["next"], "it takes more than one piece"
        assert [text for _, text in said(box, chat)] == TEXTS
        assert box.sennight("show", chat).stdout.count("\nYou: ") == len(TEXTS) / 2
        markdown = box.sennight("export", chat).stdout
        assert markdown == box.json("export", chat)["markdown"]
        assert [line for line in markdown.splitlines()[1:] if line.endswith("end")] == TEXTS
        assert markdown.count("\n## ") == len(TEXTS)


@pytest.mark.parametrize("made_by", ["this release", "the first release"])
def test_deleting_a_chat_gives_its_disk_space_back(box, long_chat, made_by):
    box.serve()
    copy = box.rpc().chat_create(**{"from": long_chat.id})["id"]
    later = new_chat(box.rpc(), "written after it")
    box.quit()
    if made_by == "the first release":
        database = sqlite3.connect(box.database)
        database.executescript("PRAGMA auto_vacuum = NONE; VACUUM")
        database.close()
    full = box.database.stat().st_size

    box.sennight("delete", copy)
    assert box.database.stat().st_size < full / 50
    assert said(box, later)[0] == ("user", "written after it")


def test_a_kill_in_the_middle_of_a_copy_leaves_no_half_of_it(box, rpc, long_chat):
    long_chat.append(*TEXTS * 6)
    box.spawn_logged([box.binary, "ask", "--from", long_chat.id, "hello"])
    wait_for(lambda: box.database.stat().st_size > 2_000_000, "the copy to begin", every=0.002)
    box.kill_sennight()
    assert box.find("lorem ipsum", under=[box.data])

    assert listed(box, "--all") == []
    assert box.find("lorem ipsum", under=[box.data]) == []

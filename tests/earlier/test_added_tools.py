"""A tool that the user describes in config.toml is read like any other, and never changed."""

import json
import re

import pytest

from earlier import chats
from harness import REPO, wait_for
from leaked import keys

GUIDE = (REPO / "docs/earlier.md").read_text()
EXAMPLE = re.search(r"```toml\n(\[tools\.[^`]*)```", GUIDE)[1]


def write_chat(box, name, *turns):
    lines = (
        json.dumps({"role": ("user", "assistant")[n % 2], "text": text, "cwd": "/work"}) + "\n"
        for n, text in enumerate(turns)
    )
    return box.write(f".notebot/chats/2027/{name}.jsonl", "".join(lines))


def test_the_manuals_example_is_listed_searched_and_left_as_it_is(box):
    key = keys.token()
    box.serve()
    path = write_chat(box, "first", "Where is the lease?", f"With {key}")
    before = path.read_bytes()
    assert chats.listed(box) == {}

    box.write(box.config, EXAMPLE)

    chat = chats.listed(box, "lease")["first"]
    assert (chat["agent"], chat["title"], chat["folder"]) == (
        "notebot",
        "Where is the lease?",
        "/work",
    )
    assert chats.said(box, "first")[0] == ("user", "Where is the lease?")
    assert keys.listed(box, key)["chats"] == ["first"]
    refused = box.run([box.binary, "forget", "first"], check=False)
    assert refused.returncode and "only reads Notebot's chats" in refused.stderr
    assert [note["path"] for note in box.json("redact", "--all", "--yes")["kept"]] == [str(path)]
    assert path.read_bytes() == before


def test_a_clean_up_by_age_passes_over_what_is_read_only(box):
    box.write(box.config, EXAMPLE)
    path = write_chat(box, "first", "hello")
    chats.write_claude_chat(box, "old")

    for erased in (1, 0):
        done = box.sennight("forget", "--older-than", "0h", "--yes", "--json")
        assert json.loads(done.stdout)["chats"] == erased and "only reads" in done.stderr
    assert path.exists()


def test_a_chat_in_a_folder_that_is_made_later_appears_by_itself(box):
    box.write(box.config, EXAMPLE)
    box.serve()
    with box.rpc() as rpc:
        assert rpc.earlier_list()["total"] == 0
        write_chat(box, "first", "hello")
        wait_for(lambda: rpc.earlier_list()["total"] == 1, "the first chat")
        later = box.write(".notebot/chats/2028/second.jsonl", '{"role": "user", "text": "one"}\n')
        wait_for(lambda: rpc.earlier_list()["total"] == 2, "the second chat")
        later.write_text('{"role": "user", "text": "two"}\n')
        wait_for(lambda: rpc.earlier_list()["chats"][0]["title"] == "two", "its new title")


def test_such_a_chat_is_continued_with_the_default_agent(box):
    box.write(box.config, EXAMPLE)
    box.add_scripted()
    write_chat(box, "first", "Where is the lease?", "In the drawer")

    reply = box.ask("And the key?", "--from", "first")

    assert ("agent", "In the drawer") in chats.said(box, reply["chat"])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("j->>'text'", "jj->>'text'", "a mistake in `messages`: no such column: jj"),
        ('"~/.notebot"', '".notebot"', "not a full path"),
        ('"chats/', '"../chats/', "below a root"),
        ("tools.notebot", "tools.cursor", "is built in"),
        ("transcripts =", "transcript =", "unknown field `transcript`"),
    ],
)
def test_a_mistake_in_a_description_is_named(box, old, new, cause):
    box.write(box.config, EXAMPLE.replace(old, new))

    for command in ("earlier", "secrets"):
        assert cause in box.sennight(command).stderr

"""Every later version opens what an earlier one saved.

Each folder in saved/ is a data folder as some release left it, less the links and copied settings
that each start of an agent makes anew. Add one when the format changes; never edit an old one.
"""

import shutil
from pathlib import Path

import pytest

from cli.steps import entries, exchange, listed, said
from faults.checks import assert_database_is_sound

FOLDERS = sorted(Path(__file__).with_name("saved").iterdir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_chats_saved_by_an_earlier_version_open_continue_and_delete(box, folder):
    box.add_scripted()
    shutil.copytree(folder, box.data)
    for manifest in box.chats.glob("*/home/manifest.json"):
        manifest.write_text(manifest.read_text().replace("/home/user", str(box.home)))
    box.serve()
    rpc = box.rpc()

    chats = {chat["name"]: chat for chat in box.json("list", "--all")}
    assert {name: (chat["kind"], chat["archived"]) for name, chat in chats.items()} == {
        "Größe & more": ("kept", False),
        "a quick one": ("quick", False),
        "an archived one": ("quick", True),
        "from a script": ("automation", False),
    }
    kept = chats["Größe & more"]["id"]
    view = rpc.chat_open(chat=kept)
    kinds = ["user", "thought", "plan", "tool", "tool", "agent", "user", "error"]
    assert [entry["type"] for entry in view["entries"]] == kinds
    assert view["draft"] == "half a thought"
    assert said(box, chats["a quick one"]["id"]) == exchange("a quick one")

    assert rpc.turn(kept, "RUN:cat notes.txt") == "a note\n"
    assert "THOUGHT PLAN TOOL DIFF" in rpc.turn(kept, "RECALL")
    assert entries(rpc, kept, "notice") == [], "the agent should have loaded its own session"

    for chat in listed(box, "--all"):
        assert box.json("delete", chat)["failed"] == []
    assert box.find("half a thought", "a quick one") == []
    assert list(box.chats.iterdir()) == []
    assert_database_is_sound(box)

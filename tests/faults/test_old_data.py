"""Every later version opens what an earlier one saved.

Each folder in saved/ is a data folder as some release left it, less the links and copied settings
that each start of an agent makes anew. Each archive there is one with the real agents' sessions.
Add one when the format changes; never edit an old one.
"""

import re
import shutil
import time
from pathlib import Path

import pytest

from cli.steps import entries, exchange, listed, said
from faults.checks import assert_database_is_sound
from faults.saved.real_agents import canary_of, prompt_of, unpack
from privacy.test_twins import changed, home_of

SAVED = Path(__file__).with_name("saved")
FOLDERS = sorted(database.parent for database in SAVED.glob("*/sennight.db"))
ARCHIVES = {
    "b0b28c4": ["claude", "codex", "gemini", "opencode"],
    "f1d663c": ["claude", "codex", "gemini", "opencode", "qwen"],
}
IS_A_CALL = re.compile(r'"(tool_use|custom_tool_call|functionCall|tool_calls)"')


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


def upgrade(box, release):
    """Starts an hour after the archive was saved, since agents delete old sessions themselves."""
    box.set_clock(seconds=unpack(SAVED / f"{release}.tar.xz", box) + 3600 - time.time())
    box.serve()
    chats = {chat["agent"]: chat for chat in box.json("list")}
    assert {agent: chat["kind"] for agent, chat in chats.items()} == dict.fromkeys(
        ARCHIVES[release], "quick"
    )
    return {agent: chat["id"] for agent, chat in chats.items()}


def assert_deletes_cleanly(box, chat, *markers):
    assert all(box.find(marker, under=[box.chats / chat / "home"]) for marker in markers)
    receipt = box.json("delete", chat)
    assert (receipt["kept"], receipt["failed"]) == ([], [])
    assert box.find(*markers) == []


@pytest.mark.parametrize("release", ARCHIVES)
def test_each_real_agent_goes_on_with_the_session_that_an_earlier_version_saved(
    box, release, canary
):
    before = home_of(box)
    chats = upgrade(box, release)
    rpc = box.rpc()

    for agent, chat in chats.items():
        note, follow_up = f"{canary_of(agent)}-note", f"{canary}-{agent}"
        saved = said(box, chat)
        assert [saved[0], saved[-1]] == exchange(prompt_of(agent))
        (tool,) = entries(rpc, chat, "tool")
        assert (tool["status"], note in str(tool)) == ("completed", True)
        assert (box.chats / chat / "work/note.txt").read_text() == f"{note}\n"

        box.ask(follow_up, "--chat", chat)

        # Our own history would go as text, with a notice.
        sent = [body for body in box.model.bodies(follow_up) if prompt_of(agent) in body]
        assert any(map(IS_A_CALL.search, sent)), agent
        assert entries(rpc, chat, "notice") == [], agent
        assert said(box, chat) == saved + exchange(follow_up)
        assert_deletes_cleanly(box, chat, canary_of(agent), follow_up)

    assert changed(before, home_of(box)) == []
    assert_database_is_sound(box)


@pytest.mark.parametrize("release", ARCHIVES)
def test_private_homes_are_deleted_cleanly_just_as_an_earlier_version_left_them(box, release):
    before = home_of(box)

    for agent, chat in upgrade(box, release).items():
        assert_deletes_cleanly(box, chat, canary_of(agent))

    assert list(box.chats.iterdir()) == []
    assert changed(before, home_of(box)) == []
    assert_database_is_sound(box)

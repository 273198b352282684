"""The tools that the default tests can't run, on stores that are built in their shape."""

import json
import tomllib

import pytest

from earlier import chats
from harness import REPO, new_canary
from leaked import keys
from stores import built
from stores.steps import digests, refusal, traces, traces_of_key, why_it_stays

TABLE = tomllib.loads((REPO / "src-tauri/agents/src/table.toml").read_text())
NAMED = {"cursor", "zed", "goose", "droid", "vscode"}
PLACED = {*NAMED, "roo"}


def new_chat(box, output="nothing"):
    return built.Chat(f"{new_canary()} needs a café", output, box.project)


def check_reading(box, tool, chat, other, key):
    found = chats.listed(box)
    assert set(found) == {chat.id, other.id}
    assert found[chat.id]["agent"] == tool
    assert found[chat.id]["title"] == (built.NAME if tool in NAMED else chat.prompt)
    assert found[chat.id]["folder"] == (str(box.project) if tool in PLACED else None)
    said = chats.said(box, chat.id)
    assert [role for role, _ in said] == ["user", "tool", "tool", "agent"]
    assert (said[0][1], said[3][1]) == (chat.prompt, built.REPLY)
    assert key in said[2][1]
    assert list(chats.listed(box, chat.prompt.split()[0])) == [chat.id]
    assert list(chats.listed(box, "harbour")) == [other.id]
    assert set(chats.listed(box, "CAFÉ")) == set(found)
    assert keys.listed(box, key)["chats"] == [chat.id]


@pytest.mark.parametrize("tool", built.READ_ONLY)
def test_a_read_only_store_is_searched_and_never_changed(box, tool):
    key = keys.token()
    chat, other = new_chat(box, f"TOKEN={key}"), new_chat(box, "the harbour")
    path = built.READ_ONLY[tool](box, chat)
    built.READ_ONLY[tool](box, other)
    folder = next(p for p in path.parents if p.parent.name in ("home", ".config", "share"))
    before = digests(folder)
    assert path in before

    check_reading(box, tool, chat, other, key)

    how = TABLE[tool]["chats"]["to_delete"]
    assert how in refusal(box, "forget", chat.id)
    assert how in why_it_stays(box, key)
    assert digests(folder) == before
    assert chat.id in chats.listed(box)


def test_a_sign_in_beside_an_editors_chats_is_never_reported(box):
    said, sign_in = keys.token(), keys.token()
    state = built.cursor(box, new_chat(box, said))
    built.vscode(box, new_chat(box))
    signed_in = [("cursorAuth/accessToken", sign_in), ("secret://github.auth", sign_in)]
    built.editor_state(box, state, ItemTable=signed_in, cursorDiskKV=signed_in)
    for folder in ("globalStorage", "workspaceStorage/0f3a"):
        built.editor_state(box, f".config/Code/User/{folder}/state.vscdb", ItemTable=signed_in)
    box.write(".config/Code/User/settings.json", json.dumps({"token": sign_in}))
    holders = {path: chats.digest(path) for path in box.find(sign_in)}
    assert len(holders) == 4

    assert [secret["masked"][-4:] for secret in box.json("secrets")] == [said[-4:]]
    searched = box.sennight("earlier", sign_in)
    assert chats.listed(box, sign_in) == {}
    assert "state.vscdb" not in searched.stdout + searched.stderr
    box.sennight("redact", "-", input=sign_in, check=False)
    assert {path: chats.digest(path) for path in holders} == holders


def test_a_damaged_store_is_named_and_the_rest_are_listed(box):
    whole, beside_damage = new_chat(box), new_chat(box)
    built.droid(box, whole)
    damaged = [built.cursor(box, new_chat(box)), built.READ_ONLY["roo"](box, new_chat(box))]
    built.READ_ONLY["roo"](box, beside_damage)
    assert len(chats.listed(box)) == 4
    box.quit()
    for path in damaged:
        path.write_bytes(path.read_bytes()[:150])

    done = box.sennight("earlier")

    assert all(str(path) in done.stdout + done.stderr for path in damaged)
    assert set(chats.listed(box)) == {whole.id, beside_damage.id}


@pytest.mark.parametrize("editor", ["Code", "Code - Insiders", "VSCodium"])
def test_vs_codes_log_is_replayed_redacted_and_forgotten(box, editor):
    key = keys.token()
    chat, other = new_chat(box, f"TOKEN={key}"), new_chat(box, "the harbour")
    built.vscode(box, chat, editor)
    other_log = built.vscode(box, other, editor)
    whole, canary = chats.digest(other_log), chat.prompt.split()[0]

    check_reading(box, "vscode", chat, other, key)

    assert box.json("redact", "--all", "--yes")["failed"] == []
    assert traces_of_key(box, key) == []
    assert len(traces(box, canary)) == 2
    assert box.json("forget", chat.id)["failed"] == []
    assert traces(box, canary, chat.id) == []
    assert list(chats.listed(box)) == [other.id]
    assert chats.digest(other_log) == whole


def test_a_chat_in_vs_codes_own_state_is_left_there_and_named(box):
    chat = new_chat(box)
    log = built.vscode(box, chat)
    index = {"entries": {chat.id: {"sessionId": chat.id, "title": chat.prompt}}}
    rows = [("chat.ChatSessionStore.index", index)]
    state = built.editor_state(box, log.parent.with_name("state.vscdb"), ItemTable=rows)
    before = chats.digest(state)

    receipt = box.json("forget", chat.id)

    assert [note["path"] for note in receipt["kept"]] == [str(state)]
    assert traces(box, chat.id) == [state]
    assert chats.digest(state) == before

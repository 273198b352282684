"""Earlier, Secrets and Forget reach every account's folder, however it came to be there."""

import shutil

import pytest

from earlier import chats
from harness import ACP_COMMANDS, PRINT_COMMANDS, new_canary, walk
from leaked import keys
from privacy.test_accounts import VARIABLES, sign_in

SIGN_INS = {"claude": ".credentials.json", "codex": "auth.json"}


def chat_as(box, agent, folder, text):
    variable, _, path = sign_in(box, agent, folder).partition("=")
    box.run([*PRINT_COMMANDS[agent], text], env={variable: path})
    chats.end_agents(box)
    return path


@pytest.mark.parametrize("agent", SIGN_INS)
def test_a_profiles_folder_and_a_sibling_home_are_read_redacted_and_forgotten(box, agent):
    key, words = keys.token(), {name: new_canary() for name in ("work", f".{agent}-old")}
    box.serve()
    assert box.json("secrets") == []
    named = chat_as(box, agent, "profiles/a", f"{words['work']} {key}")
    chat_as(box, agent, f".{agent}-old", f"{words[f'.{agent}-old']} {key}")
    variable = VARIABLES[agent]
    box.add_agent("work", ACP_COMMANDS[agent], home_env=variable, env={variable: "~/profiles/a"})
    signed_in = {path: path.read_bytes() for path in walk(box.home, SIGN_INS[agent])}

    found = {chat["account"]: chat for chat in box.json("earlier")}
    assert found.keys() == words.keys()
    assert [chat["id"] for chat in box.json("earlier", "--agent", "work")] == [found["work"]["id"]]
    assert set(keys.listed(box, key)["chats"]) == {chat["id"] for chat in found.values()}
    assert named in [store["path"] for store in box.json("secrets", "--where")["read"]]

    assert box.find(key) and box.json("redact", "--all", "--yes")["failed"] == []
    assert box.find(*keys.pieces(key)) == []
    assert box.json("forget", found["work"]["id"])["chats"] == 1
    assert box.find(words["work"]) == [] and box.find(words[f".{agent}-old"])
    assert len(signed_in) > 2 and all(path.read_bytes() == old for path, old in signed_in.items())


def test_a_chat_that_was_copied_to_another_account_is_one_chat_and_goes_from_both(box, canary):
    chat, _ = chats.write_claude_chat(box, canary)
    other, _ = chats.write_claude_chat(box, "another")
    shutil.copytree(box.home / ".claude/projects", box.home / ".claude.bak/projects")

    assert chats.listed(box).keys() == {chat, other}
    plan = box.json("forget", chat, "--dry-run")
    assert (plan["chats"], plan["files"]) == (1, len(box.find(canary))) == (1, 2)
    assert box.json("forget", chat)["chats"] == 1
    assert box.find(canary) == [] and len(box.find(other)) == 2


def test_a_clean_up_by_age_spares_what_may_be_a_backup_until_it_is_named(box, canary):
    chats.write_claude_chat(box, canary)
    backup = box.home / ".claude-backup"
    shutil.copytree(box.home / ".claude/projects", backup / "projects")
    old = ("forget", "--older-than", "30d", "--yes")

    assert str(backup) in [note["path"] for note in box.json(*old)["kept"]]
    assert box.find(canary) == box.find(canary, under=[backup]) != []
    assert box.json(*old, "--agent", backup.name)["chats"] == 1
    assert box.find(canary) == []


def test_a_copy_with_other_turns_stays_until_it_has_been_seen(box, canary):
    chat, path = chats.write_claude_chat(box, "the start")
    start = path.read_text()
    copy = box.write(
        f".claude-work/projects/-work/{path.name}", start + chats.claude_line(chat, "user", canary)
    )
    path.write_text(start + chats.claude_line(chat, "user", "at home"))

    assert chats.said(box, chat)[-1] == ("user", "at home")
    receipt = box.json("forget", chat)

    assert receipt["chats"] == 1 and str(copy) in [note["path"] for note in receipt["kept"]]
    assert chats.said(box, chat)[-1] == ("user", canary)
    assert box.json("forget", chat)["chats"] == 1 and box.find(canary) == []


def test_forgetting_a_backups_chats_spares_the_originals(box, canary):
    _, path = chats.write_claude_chat(box, canary)
    shutil.copytree(box.home / ".claude/projects", box.home / ".claude-backup/projects")

    box.sennight("forget", "--agent", ".claude-backup", "--yes")

    assert canary in path.read_text()


def test_transcripts_that_accounts_share_through_a_link_count_once(box):
    key = keys.token()
    chats.write_claude_chat(box, key)
    box.write(".claude-work/history.jsonl", "")
    (box.home / ".claude-work/projects").symlink_to(box.home / ".claude/projects")

    assert box.json("redact", "--all", "--yes")["files"] == 1
    assert box.find(key) == []


def test_a_folder_that_only_has_a_like_name_is_left_alone(box):
    key = keys.token()
    box.write(".claude-router/plans/keys.md", key)
    assert box.json("secrets") == []

    chat = "0a0b0c0d-0000-4000-8000-000000000000"
    box.write(f".claude-router/projects/-a/{chat}.jsonl", chats.claude_line(chat, "user", "hi"))
    assert keys.listed(box, key)


def test_the_usual_folder_is_read_while_a_variable_names_another(box):
    chat, _ = chats.write_claude_chat(box, "at home")

    listed = box.json("earlier", env={"CLAUDE_CONFIG_DIR": str(box.home / "elsewhere")})

    assert [one["id"] for one in listed] == [chat]

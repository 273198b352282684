"""Forgetting many chats, and Sennight's own copies of them, from the command line."""

import json

from earlier import chats
from harness import Terminal, new_canary
from harness.transcripts import Transcript


def test_chats_are_chosen_by_id_match_age_agent_or_folder_and_none_goes_unasked(box, canary):
    old = Transcript(box, "old", folder="/work/shop/till", hours_ago=31 * 24)
    older = Transcript(box, "older", folder="/work/shopping", hours_ago=60 * 24)
    matching = [Transcript(box, "deploy", f"with {canary}", hours_ago=n) for n in (1, 2)]
    named = [Transcript(box, "named") for _ in range(2)]
    kept = Transcript(box, "kept", hours_ago=29 * 24)
    stray = box.write(".claude/paste-cache/0123456789abcdef.txt", canary)

    def would_go(*words):
        return box.json("forget", "--dry-run", *words)["space"].split()

    assert would_go("--older-than", "30d") == [old.id, older.id]
    assert would_go("--older-than", "4w", "--dir", "/work/shop") == [old.id]
    assert would_go("--older-than", "30d", "--agent", "codex") == []
    assert would_go("--matching", canary) == [chat.id for chat in matching]
    assert str(old.path) in box.sennight("forget", "--dry-run", old.id).stdout
    assert f"Also in {stray}" in box.sennight("earlier", canary).stderr
    for words, why in [
        (["--matching", canary], "--yes"),
        (["--older-than", "30d"], "--yes"),
        (["--matching", " ", "--yes"], "empty"),
        (["--older-than", "30", "--yes"], "30d"),
        (["--yes"], "required"),
        ([named[0].id, "no-such-chat"], "no-such-chat"),
    ]:
        refused = box.sennight("forget", *words, check=False)
        assert refused.returncode and why in refused.stderr
    assert len(chats.listed(box)) == 7

    assert box.json("forget", named[0].id[:13], named[1].id)["chats"] == 2
    assert box.json("forget", "--older-than", "30d", "--yes")["chats"] == 2
    receipt = box.json("forget", "--matching", canary, "--yes")

    assert (receipt["chats"], [note["path"] for note in receipt["kept"]]) == (2, [str(stray)])
    assert (list(chats.listed(box)), box.find(canary)) == ([kept.id], [stray])
    assert box.json("forget", "--matching", "nothing has this", "--yes")["chats"] == 0


def test_our_own_copies_are_found_listed_and_offered(box, canary):
    attached = new_canary()
    box.write(box.project / "deploy.conf", f"API_KEY={attached}\n")
    one, two = Transcript(box, canary, "ok"), Transcript(box, canary, "ok")
    state = box.home / ".claude.json"
    noted = {"projects": {"/work": {"lastSessionId": one.id}}}
    state.write_text(json.dumps(json.loads(state.read_text()) | noted))
    copy = box.ask("Explain @deploy.conf", "--from", two.id)["chat"]
    assert any(box.data in path.parents for path in box.find(one.id)), "the chat has a copy of it"

    found = chats.listed(box, canary)
    assert {chat: found[chat].get("saved") for chat in found} == {
        copy: True,
        one.id: None,
        two.id: None,
    }
    assert list(chats.listed(box, attached)) == [copy], "only the agent's own records have it"
    assert box.json("forget", two.id, "--dry-run")["copies"] == [copy]

    box.json("forget", one.id)
    assert box.find(one.id) == []

    original = two.path.read_bytes()
    (kept,) = box.json("forget", two.id)["kept"]
    assert f"sennight forget {copy}" in kept["reason"]
    assert list(chats.listed(box, canary)) == [copy]

    two.path.write_bytes(original)
    terminal = Terminal(box, [box.binary, "forget", two.id])
    for question in ("for good? [y/N]", "continued copy? [y/N]"):
        terminal.expect(question)
        terminal.type("y\n")
    assert terminal.process.wait(60) == 0
    assert (box.find(canary), box.json("list", "--all")) == ([], [])

"""Claude Code and Gemini CLI delete their own chats. Earlier gives the date, and Keep saves one."""

import json
import os
import re
import time
from datetime import UTC, datetime, timedelta

import pytest

from desktop.steps import labels, wait_label
from earlier import chats
from harness import new_canary, wait_for, walk
from harness.page import Page
from harness.transcripts import Transcript

DAY = 86_400
SETTINGS = {"claude": ".claude/settings.json", "gemini": ".gemini/settings.json"}


def configure(box, agent, **more):
    file = box.home / SETTINGS[agent]
    settings = json.loads(file.read_text())
    (settings if agent == "claude" else settings.setdefault("general", {})).update(more)
    file.write_text(json.dumps(settings))


def days_left(box, chat):
    date = chats.listed(box)[chat].get("cleanup_at")
    return date and round((datetime.fromisoformat(date).timestamp() - time.time()) / DAY)


def transcripts(folder, text):
    found = (path for path in walk(folder, "*.jsonl") if path.name != "history.jsonl")
    return [path for path in found if text in path.read_text()]


def age(path, days):
    then = datetime.now(UTC) - timedelta(days=days)
    stamp = then.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    path.write_text(re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", stamp, path.read_text()))
    os.utime(path, (then.timestamp(),) * 2)


def named(box, name, days, field="customTitle"):
    chat = Transcript(box, "hello", "hi", hours_ago=24 * days)
    then = chat.path.stat().st_mtime
    kind = field.replace("Title", "-title")
    with chat.path.open("a") as file:
        file.write(json.dumps({"type": kind, field: name, "sessionId": chat.id}) + "\n")
    os.utime(chat.path, (then, then))
    return chat


@pytest.mark.parametrize("agent", SETTINGS)
def test_the_real_agent_deletes_just_the_overdue_chat_and_its_kept_copy_resumes(box, agent):
    words, files, ids = {days: new_canary() for days in (29, 31)}, {}, {}
    with chats.start_acp(box, agent) as client:
        for days, word in words.items():
            ids[days] = client.new_session()
            client.prompt(ids[days], f"Remember {word}")
    chats.end_agents(box)
    for days, word in words.items():
        (files[days],) = transcripts(box.home / chats.FOLDERS[agent], word)
        age(files[days], days)
    assert [days_left(box, ids[days]) for days in (29, 31)] == [1, -1]
    rows = box.sennight("earlier").stdout.splitlines()
    assert re.search(r"expires \d{4}-\d\d-\d\d ", rows[0]) and " overdue " in rows[1]
    original = chats.digest(files[31])

    kept = box.json("keep", ids[31][:13])

    assert (kept["kind"], kept["expires_at"], kept["agent"]) == ("kept", None, agent)
    assert box.json("keep", ids[31])["id"] == kept["id"]
    assert chats.digest(files[31]) == original
    # The agent cleans up in the copy's own home too.
    (copy,) = transcripts(box.chats / kept["id"], words[31])
    age(copy, 400)
    box.rpc().chat_wake(chat=kept["id"])
    (box.home / ".claude/.last-cleanup").unlink(missing_ok=True)
    with chats.start_acp(box, agent) as client:
        client.prompt(client.new_session(), "hello")
        wait_for(lambda: not files[31].exists(), "the agent's own cleanup")
    assert files[29].exists() and copy.exists()

    box.ask("go on", "--chat", kept["id"])
    assert any(words[31] in body for body in box.model.bodies("go on"))
    assert not box.model.bodies("<conversation-so-far>")


def test_the_date_follows_each_agents_settings(box):
    claude = Transcript(box, "hello", "hi", hours_ago=24 * 10)
    then = (datetime.now(UTC) - timedelta(days=10)).isoformat()
    records = [{"sessionId": "g"}, {"id": "1", "type": "user", "content": "hi", "timestamp": then}]
    box.write(".gemini/tmp/p/.project_root", str(box.project))
    box.write(".gemini/tmp/p/chats/session-g.jsonl", "".join(json.dumps(r) + "\n" for r in records))
    assert (days_left(box, claude.id), days_left(box, "g")) == (20, 20)

    claude.path.touch()
    for days, left in ((90, 90), (0, None), (2**40, None)):
        configure(box, "claude", cleanupPeriodDays=days)
        assert days_left(box, claude.id) == left
    for retention, left in (
        ({"maxAge": "2w"}, 4),
        ({"maxAge": "2m"}, 50),
        ({"maxAge": "2h"}, None),
        ({"maxAge": "soon"}, None),
        ({"enabled": False}, None),
    ):
        configure(box, "gemini", sessionRetention=retention)
        assert days_left(box, "g") == left
    own = {"general": {"sessionRetention": {"enabled": True, "maxAge": "11d"}}}
    box.write(box.project / ".gemini/settings.json", json.dumps(own))
    assert days_left(box, "g") == 1


def test_keep_takes_all_of_its_ids_or_none_and_copies_again_a_chat_that_went_on(box):
    chat = Transcript(box, "hello", "hi", hours_ago=1)
    failed = box.sennight("keep", chat.id, "no-such-chat", check=False)
    assert failed.returncode and "no-such-chat" in failed.stderr
    assert "kept copy" in box.sennight("keep", "--undo", chat.id, check=False).stderr
    assert box.json("list") == []

    first = box.json("keep", chat.id)["id"]
    later = {"type": "user", "timestamp": datetime.now(UTC).isoformat(), "message": "more"}
    box.write(chat.path, chat.path.read_text() + json.dumps(later) + "\n")
    wait_for(lambda: len(chats.said(box, chat.id)) == 3, "the new turn")
    second = box.json("keep", chat.id)["id"]
    assert [len(chats.said(box, copy)) for copy in (first, second)] == [2, 3]


def test_a_named_chat_is_under_expiring_soon_until_it_is_kept_and_is_never_deleted(box, desktop):
    box.add_scripted()
    soon, due = named(box, "R&D plan", 28.9), named(box, "Tax notes", 45)
    others = named(box, "Not yet", 27), named(box, "Its own title", 29, "aiTitle")
    before = {chat.path: chats.digest(chat.path) for chat in (soon, due, *others)}
    page = Page(box)

    wait_label(desktop, "R&D plan (in claude, 26 hours left)")
    shown = labels(desktop)
    assert shown[shown.index("Expiring soon") + 1] == "Tax notes (in claude, about to go)"
    assert not [label for label in shown if label.startswith(("Not yet", "Its own"))]
    warnings = box.sennight("list", "--expiring").stderr.splitlines()
    assert [line.split()[-1] for line in warnings] == [due.id, soon.id]
    page.menu("Expiring soon")
    page.wait_text("Claude Code deletes it in 26 hours", ".at-risk")
    page.assert_accessible()
    box.sennight("sweep")

    page.button("Keep", ".at-risk")
    wait_for(lambda: len(page.texts(".at-risk li")) == 1, "its row to go")
    wait_for(lambda: "Tax notes (in" not in str(labels(desktop)), "the tray to follow")
    desktop.tray_click("R&D plan (in", "Keep")
    page.wait_text("No chat expires in the next two days.")
    wait_for(lambda: "Expiring soon" not in labels(desktop), "the tray to follow")

    kept = {chat["name"]: chat["id"] for chat in box.json("list") if chat["kind"] == "kept"}
    assert set(kept) == {"R&D plan", "Tax notes"}
    box.sennight("delete", kept["Tax notes"])
    wait_label(desktop, "Tax notes (in claude")
    assert {path: chats.digest(path) for path in before} == before


def test_storage_is_shown_by_tool_and_its_old_chats_can_be_forgotten(box, desktop):
    box.add_scripted()
    old, new = Transcript(box, "old", "x" * 2**21, hours_ago=24 * 40), Transcript(box, "new", "hi")
    output = box.write(old.path.with_suffix("") / "tool-results/a.txt", "y" * 2**20)
    record = {"id": "1", "type": "user", "content": "other", "timestamp": "2020-01-01T00:00:00Z"}
    other = box.write(".gemini/tmp/p/chats/session-g.jsonl", json.dumps(record) + "\n")

    claude, gemini = box.json("earlier", "--storage")[:2]
    least = sum(path.stat().st_size for path in (old.path, new.path, output))
    assert (claude["agent"], claude["chats"], gemini["agent"]) == ("claude", 2, "gemini")
    assert least <= claude["bytes"] < least + 50_000
    assert re.match(r"claude +3\.0 MB +2 chats", box.sennight("earlier", "--storage").stdout)

    box.quit()
    page = Page(box)
    page.menu("Earlier")
    page.wait_text("About to be deleted")
    page.click(".storage summary")
    page.wait_text("3.0 MB · 2 chats", ".storage")
    page.assert_accessible()
    page.menu("Older than 30 days…", "Claude Code: Forget older than…")
    page.wait_text("Forget “old”?", "dialog")
    page.confirm()
    wait_for(lambda: "2 chats" not in page.text(".storage"), "the new figures")
    assert [path.exists() for path in (old.path, output, new.path, other)] == [0, 0, 1, 1]

    box.sennight("open", new.id)
    page.wait_text("Claude Code deletes this chat on ")
    page.button("Keep", ".continue")
    page.wait_text("Kept a copy")
    assert [chat["name"] for chat in box.json("list") if chat["kind"] == "kept"] == ["new"]

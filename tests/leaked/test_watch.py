"""The tray tells of each new secret once. A later secret's notice shows that a silence was one."""

import hashlib
import json

import pytest

from desktop.steps import wait_label, wait_notice
from earlier import chats
from harness import AGENTS, wait_for
from harness.page import Page
from harness.transcripts import Transcript
from leaked import keys

GITHUB = "GitHub token found in a chat with Claude Code"


def start_tray(box, desktop):
    box.launch("--tray")
    wait_label(desktop, "Quit")


def told(box, desktop):
    """Every notice of a secret so far, but for those by which this knows that it has them all."""

    def all_of(is_marker):
        found = (one["summary"] for one in desktop.notifications if " found in " in one["summary"])
        return [summary for summary in found if summary.startswith("npm") == is_marker]

    # Changes that come together are told of in any order, so the second marker follows them all.
    for count in range(len(all_of(True)) + 1, len(all_of(True)) + 3):
        Transcript(box, "npm_" + keys.letters(36))
        wait_for(lambda count=count: len(all_of(True)) == count, "the marker's notice")
    return all_of(False)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.runs_a_tool
def test_a_key_in_a_real_tools_output_is_told_of_once_and_an_old_one_never(box, desktop, agent):
    old, key = keys.token(), keys.token()
    settings = box.write(box.project / "deploy.txt", f"{old}\n{key}\n")
    with chats.start_acp(box, agent) as client:
        chat = client.new_session()
        client.prompt(chat, f"Use {old}")
        start_tray(box, desktop)
        assert told(box, desktop) == []
        client.prompt(chat, f"RUN:cat {settings}")
        notice = wait_notice(desktop, "GitHub token")
        client.prompt(chat, f"And again: {key}")

    (title,) = (one["title"] for one in box.json("agents") if one["name"] == agent)
    assert told(box, desktop) == [f"GitHub token found in a chat with {title}"]
    assert key[-4:] not in json.dumps(notice)
    assert chat in keys.listed(box, key)["chats"]
    made_from_it = key, hashlib.sha256(key.encode()).hexdigest()[:12]
    assert box.find(key) and not box.find(*made_from_it, under=[box.data, box.runtime])
    assert not any(part in box.logs() for part in made_from_it)


def test_copies_rewrites_and_doubtful_findings_are_silent(box, desktop):
    old, redacted, key = keys.token(), keys.token(), keys.token()
    chat = Transcript(box, f"Use {old} and {redacted}", "Done.", hours_ago=1)
    start_tray(box, desktop)
    assert told(box, desktop) == []

    chat.append("DB_PASSWORD=sunflower", f"To sum up, you gave me {old}")
    box.write(chat.path.with_stem("0" * 8 + chat.id[8:]), chat.path.read_text())
    assert told(box, desktop) == []
    assert box.json("secrets")[-1]["doubtful"]
    box.sennight("redact", keys.listed(box, redacted)["id"])
    compacted = box.write(box.root / "compacted", "{}\n" + chat.path.read_text())
    compacted.replace(chat.path)
    assert told(box, desktop) == []

    # A record that is written in two parts is read when it is whole.
    line = chats.claude_line(chat.id, "user", f"Now use {key}")
    for part in (line[: line.index(key) + 20], line[line.index(key) + 20 :]):
        assert told(box, desktop) == []
        with chat.path.open("a") as file:
            file.write(part)
    wait_notice(desktop, GITHUB)
    Transcript(box, f"Elsewhere: {key}")
    chat.append(f"{keys.token()} and DB_PASSWORD={keys.password()}")
    assert told(box, desktop) == [GITHUB, "2 secrets found in a chat with Claude Code"]


def test_a_document_that_is_written_whole_tells_only_of_its_new_turn(box, desktop):
    def write(*texts):
        turns = zip(["user", "assistant"] * 2, texts, strict=False)
        history = [{"message": {"role": role, "content": text}} for role, text in turns]
        session = {"sessionId": "a-1", "title": "Deploy", "history": history}
        box.write(".continue/sessions/a-1.json", json.dumps(session))

    before = f"Use {keys.token()}", "Done."
    write(*before)
    start_tray(box, desktop)
    assert told(box, desktop) == []
    write(*before, "Go on", f"I found {keys.token()}")
    wait_notice(desktop, "GitHub token")
    assert told(box, desktop) == ["GitHub token found in a chat with Continue"]


@pytest.mark.runs_a_tool
def test_a_quick_chat_is_watched_and_an_incognito_one_is_not(box, desktop):
    hidden, key = keys.token(), keys.token()
    start_tray(box, desktop)

    file = box.write(box.root / "key", hidden)
    box.ask(f"RUN:cat {file}", "--incognito", "--allow")
    box.sennight("run", "--", "claude", "-p", hidden)
    assert len(box.model.bodies(hidden)) >= 2
    assert told(box, desktop) == []

    box.write(file, key)
    box.ask(f"RUN:cat {file}", "--allow")
    wait_notice(desktop, GITHUB)
    assert told(box, desktop) == [GITHUB]


def test_a_click_shows_the_secret_and_settings_turns_the_watch_off(box, desktop):
    box.add_scripted()
    key, missed = keys.token(), keys.token()
    page = Page(box)
    wait_label(desktop, "Quit")
    Transcript(box, f"Deploy with {key}")
    number = desktop.notifications.index(wait_notice(desktop, GITHUB)) + 1
    assert told(box, desktop) == [GITHUB]

    desktop.click_notification(number)

    page.wait_text("In the chat that you were told of")
    assert key[-4:] in page.texts(".secret")[0]
    assert len(page.texts(".secret")) == 3

    def switch(to):
        page.click("[name=watch_secrets]")
        with box.rpc() as rpc:
            wait_for(lambda: rpc.settings_get()["watch_secrets"] == to, "the setting")
        assert f"watch_secrets = {json.dumps(to)}" in box.config.read_text()

    page.menu("Settings")
    switch(False)
    chat = Transcript(box, f"Deploy with {missed}")
    wait_for(lambda: chat.id in chats.listed(box), "the chat")
    switch(True)
    assert count_github_once_watching(box, desktop) == 1


def test_what_lands_while_the_watch_is_off_for_a_moment_is_not_told_of(box, desktop):
    start_tray(box, desktop)
    assert count_github_once_watching(box, desktop) == 0

    with box.rpc() as rpc:
        # Each look is followed by a rest, in which the setting is not read.
        rpc.settings_set(watch_secrets=False)
        Transcript(box, f"Deploy with {keys.token()}")
        rpc.settings_set(watch_secrets=True)

    assert count_github_once_watching(box, desktop) == 0


def count_github_once_watching(box, desktop):
    """The notices of GitHub tokens, by the time that a later secret has been told of."""
    before = len(desktop.notifications)

    def is_watching():
        Transcript(box, "npm_" + keys.letters(36))
        return len(desktop.notifications) > before

    wait_for(is_watching, "the watch", every=1)
    return sum(one["summary"] == GITHUB for one in desktop.notifications)

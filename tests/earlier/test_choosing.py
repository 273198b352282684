"""Forget takes exactly what was asked: by words, by folder, and while an agent is at work."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from earlier import chats
from harness import AGENTS, PRINT_COMMANDS, Terminal, new_canary, wait_for, walk
from harness.transcripts import Transcript, slug


def test_matching_takes_whole_words_and_any_chat_can_be_left_out(box):
    box.add_scripted()
    thesis = box.ask("I cannot finish RUN:echo one > thesis.md", "--kind", "kept")["chat"]
    kept = box.ask("Ask Ann RUN:echo two > lease.md", "--kind", "kept")["chat"]
    letter = Transcript(box, "A letter", "Write to Ann about the lease", hours_ago=1)
    parts = Transcript(box, "Sprint planning", hours_ago=2)

    def would_go(*words):
        return set(box.json("forget", "--dry-run", "--matching", "Ann", *words)["space"].split())

    assert would_go() == {kept, letter.id}
    assert would_go("--except", kept[:8]) == {letter.id}
    assert would_go("--substring") == {thesis, kept, letter.id, parts.id}

    for keys in ("\x03", "3\n", "2 y\n"):
        terminal = Terminal(box, [box.binary, "forget", "--matching", "Ann"])
        terminal.expect("[y/N]")
        terminal.type(keys)
        assert terminal.process.wait(60) == 1 and letter.path.exists()
    terminal = Terminal(box, [box.binary, "forget", "--matching", "Ann"])
    for part in (
        "2 chats have the text only",
        "to Ann about",
        "(saved, kept, holds files)",
        "[y/N]",
    ):
        terminal.expect(part)
    terminal.type("2\n")
    terminal.expect('Erase "A letter" for good?')
    terminal.type("y\n")

    assert terminal.process.wait(60) == 0
    assert (list(chats.listed(box)), len(box.json("list"))) == ([parts.id], 2)


@pytest.mark.parametrize("agent", AGENTS)
def test_letters_in_a_picture_that_an_agent_saw_choose_no_chat(box, agent):
    shot = box.project / "shot.png"
    shot.write_bytes(chats.picture(1))
    chats.look_when_asked(box, shot)
    with chats.start_acp(box, agent) as client:
        chat = client.new_session()
        client.prompt(chat, "look")
    chats.end_agents(box)
    sent = re.search(r"(?:iVBORw0KGgo|/9j/)[\w+/]{900,}", "".join(box.model.bodies("look")))[0]
    word = re.search(r"(?<=[+/])[A-Za-z]{4,7}(?=[+/])", sent[300:])[0]
    assert box.find(sent[:200], under=[box.home / chats.FOLDERS[agent]])

    def would_go(*words):
        return box.json("forget", "--dry-run", "--matching", *words)["space"]

    assert would_go(word) == would_go(word, "--substring") == ""
    assert would_go("look") == chat


@pytest.mark.runs_a_tool
def test_a_client_is_forgotten_in_one_step_with_a_receipt_to_keep(box, canary):
    box.add_scripted()
    other, others = new_canary(), {}

    def talk(text):
        box.run(["git", "init", "-q"])
        box.run(["git", "commit", "-q", "--allow-empty", "-m", str(box.project)[-9:]])
        for agent in AGENTS:
            with chats.start_acp(box, agent) as client:
                others.setdefault(agent, session := client.new_session())
                client.prompt(session, f"{text} WRITE:{box.project}/{agent}.txt a")
            chats.end_agents(box)

    talk(other)
    first = box.project
    chats.work_in(box, "clients/globex/infra")
    talk(canary)
    box.ask(canary, "--dir", box.project)
    client, box.project = box.project.parent, first
    box.write(f".claude/projects/{slug(client)}/memory/a.md", canary)
    assert len(chats.listed(box, "Globex")) == len(AGENTS) + 1
    assert box.json("forget", "--dir", client, "--only-earlier", "--dry-run")["chats"] == len(
        AGENTS
    )
    box.quit()
    plan = box.json("forget", "--dir", client, "--dry-run")

    receipt = box.json("forget", "--dir", client, "--yes", "--receipt", box.bin / "receipt.json")

    assert (receipt["chats"], receipt["kept"], receipt["failed"]) == (len(AGENTS) + 1, [], [])
    assert (plan["chats"], plan["files"]) == (receipt["chats"], receipt["files"])
    assert [it for it in box.find(canary, "globex") if not it.is_relative_to(client)] == []
    named = box.run(["find", box.home, box.tmp, "-name", "*globex*"]).stdout.split()
    assert named == [str(client)] and (client / "infra/claude.txt").exists()
    saved = json.loads((box.bin / "receipt.json").read_text())
    assert saved.pop("time") and saved == receipt and canary not in json.dumps(saved)
    assert set(chats.listed(box, other)) == set(others.values())
    with chats.start_acp(box, "opencode") as client:
        where = {"sessionId": others["opencode"], "cwd": str(first), "mcpServers": []}
        client.request("session/load", where)
        assert "still here" in client.prompt(others["opencode"], "still here")


def test_a_folder_whose_name_claude_code_cuts_short_has_its_notes_read_and_forgotten(box, canary):
    projects, above = box.home / ".claude/projects", f"{'a' * 100}/{'b' * 100}"
    chats.work_in(box, f"{above}/neighbour")
    box.run([*PRINT_COMMANDS["claude"], "next door"])
    (neighbour,), (other,) = projects.glob("*bbb-*"), chats.listed(box)
    box.write(neighbour / "memory/MEMORY.md", "the neighbour's note")
    before = {path: path.read_bytes() for path in walk(neighbour) if path.is_file()}
    chats.work_in(box, f"{above}/café")
    box.run([*PRINT_COMMANDS["claude"], "a question"])
    (own,) = set(projects.glob("*bbb-*")) - {neighbour}
    box.write(own / "memory/MEMORY.md", canary)
    (chat,) = set(chats.listed(box)) - {other}

    box.ask("and another", "--from", chat, "--incognito")
    assert any(canary in body and "a question" in body for body in box.model.bodies("and another"))

    assert box.json("forget", "--dir", box.project, "--yes")["kept"] == []
    assert not own.exists() and box.find(canary) == []
    assert len(before) > 1 and {path: path.read_bytes() for path in before} == before
    assert box.model.bodies("the neighbour's note") == []


def test_notes_under_a_name_that_is_not_the_folders_stay_and_are_named(box):
    chat = Transcript(box, "Filed elsewhere", folder=box.home / "client")
    odd = chat.path.parent.rename(chat.path.parent.with_name("another-name"))
    note = box.write(odd / "memory/MEMORY.md", "a note")

    receipt = box.json("forget", "--dir", chat.folder, "--yes")

    assert (receipt["chats"], [it["path"] for it in receipt["kept"]]) == (1, [str(odd)])
    assert note.exists()


def test_the_receipt_of_a_chat_whose_agent_runs_counts_the_files_of_its_preview(box):
    box.add_scripted()
    chat = box.ask("a question")["chat"]
    plan = box.json("forget", chat, "--dry-run")

    assert box.json("forget", chat, "--yes")["files"] == plan["files"]


@pytest.mark.parametrize("agent", ["claude", "gemini", "qwen"])
def test_an_agent_that_is_open_in_another_project_blocks_only_its_own_chat(box, agent):
    secret, key = new_canary(), new_canary()
    chats.work_in(box, "code/closed")
    with chats.start_acp(box, agent) as client:
        closed = client.new_session()
        client.prompt(closed, f"{secret} {key}")
    chats.end_agents(box)
    chats.work_in(box, "code/open")
    terminal = chats.start_interactive(box, agent)
    box.model.requests.clear()
    chats.enter(terminal, f"{secret} {key}", lambda: box.model.bodies(secret))
    (opened,) = wait_for(lambda: set(chats.listed(box)) - {closed}, "the open chat")

    plan = box.json("forget", "--matching", secret, "--dry-run")
    redacted = box.sennight("redact", "-", "--json", input=key, check=False)
    assert key not in str(chats.said(box, closed)) and key in str(chats.said(box, opened))
    forgotten = box.sennight("forget", "--matching", secret, "--yes", "--json", check=False)

    for receipt in (plan, json.loads(redacted.stdout), json.loads(forgotten.stdout)):
        (failure,) = receipt["failed"]
        assert receipt["chats"] == 1 and opened in failure["reason"]
    assert (redacted.returncode, forgotten.returncode) == (1, 1)
    assert list(chats.listed(box, secret)) == [opened]
    again = new_canary()
    chats.enter(terminal, again, lambda: box.model.bodies(again))


def test_claude_code_blocks_the_chat_that_it_has_now_and_no_other_of_its_project(box):
    terminal = chats.start_interactive(box, "claude")
    texts = [new_canary(), new_canary()]
    chats.enter(terminal, texts[0], lambda: box.model.bodies(texts[0]))
    (first,) = wait_for(lambda: chats.listed(box, texts[0]), "the first chat")
    wait_for(lambda: len(chats.said(box, first)) == 2, "its reply")
    (noted,) = (box.home / ".claude/sessions").glob("*.json")
    chats.enter(terminal, "/clear", lambda: first not in noted.read_text())
    chats.enter(terminal, texts[1], lambda: box.model.bodies(texts[1]))
    (second,) = wait_for(lambda: chats.listed(box, texts[1]), "the second chat")
    closed = Transcript(box, "closed")

    assert "is running" in box.sennight("forget", second, check=False).stderr
    assert box.json("forget", closed.id, first)["chats"] == 2

    chats.enter(terminal, "/quit", lambda: terminal.process.poll() is not None)
    chats.end_agents(box)
    assert box.find(texts[0]) == [] != box.find(texts[1])


def test_a_background_job_of_claude_code_goes_with_its_chat(box, canary):
    box.run(["claude", "--bg", f"Look at {canary}"])
    jobs = box.home / ".claude/jobs"
    wait_for(lambda: box.find(f"echo: Look at {canary}", under=[jobs]), "its reply")
    (job,) = (path for path in jobs.iterdir() if path.is_dir())
    box.run(["claude", "stop", job.name])
    box.run(["claude", "daemon", "stop", "--any"])
    chats.end_agents(box)
    assert box.find(canary, under=[job])

    receipt = box.json("forget", "--matching", canary, "--yes")

    assert (receipt["chats"], receipt["kept"], box.find(canary)) == (1, [], [])
    assert canary not in box.run(["claude", "agents", "--json", "--all"]).stdout


def test_a_shared_chat_stays_for_as_long_as_its_page_is_known_to(box):
    with chats.start_acp(box, "opencode") as client:
        sessions = [client.new_session() for _ in range(3)]
        for session in sessions:
            client.prompt(session, "hello")
    chats.end_agents(box)
    (database,) = chats.databases(box, "opencode")
    page = "https://example.invalid/s/1"
    with closing(sqlite3.connect(database)) as rows, rows:
        rows.execute("UPDATE session SET share_url = ? WHERE id != ?", (page, sessions[0]))

    (asked,) = box.json("forget", sessions[2])["kept"]
    assert asked["path"] == page and "Check that it has gone" in asked["reason"]
    box.quit()
    box.write(box.bin / "opencode", "#!/bin/sh\nexit 1\n", 0o755)
    done = box.sennight("forget", *sessions[:2], check=False)

    assert done.returncode == 1 and f"{page}: the shared page is still up" in done.stderr
    assert list(chats.listed(box)) == [sessions[1]] and len(chats.said(box, sessions[1])) == 2
    (left,) = box.json("forget", sessions[1], "--leave-shared")["kept"]
    assert "still up" in left["reason"] and chats.listed(box) == {}

"""What `redact` shows first, what it leaves out, and what it does when it can't finish."""

import json
import signal

import pytest

from earlier import chats
from harness import Sandbox, Terminal, lived_in, wait_for
from leaked import keys


def test_a_doubtful_finding_is_shown_with_its_line_and_is_no_part_of_all(box):
    key = keys.token()
    _, plain = chats.write_claude_chat(box, "The password is base64 encoded", "import base64")
    _, weak = chats.write_claude_chat(box, f"{key}\nrun DB_PASSWORD=sunflower make")
    _, other = chats.write_claude_chat(box, "Draw a sunflower")
    before = [path.read_text() for path in (plain, other)]

    sure, doubtful = box.json("secrets")
    printed = box.sennight("secrets").stdout
    done = box.sennight("redact", "--all", "--yes")

    assert (sure["doubtful"], doubtful["doubtful"]) == (False, True)
    assert doubtful["line"] == "run DB_PASSWORD=•••• make" and doubtful["line"] in printed
    assert "1 doubtful finding" in done.stderr and "sunflower" in weak.read_text()
    assert sure["masked"] in done.stdout and sure["revoke"] in done.stdout
    receipt = box.json("redact", doubtful["id"])
    assert "sunflower" not in weak.read_text()
    assert [path.read_text() for path in (plain, other)] == before
    assert [note["path"] for note in receipt["kept"]] == [str(other)]


def test_the_preview_shows_each_place_masked_and_any_can_be_left_out(box):
    box.add_scripted()
    key = keys.token()
    saved = box.ask(f"Keep {key} safe RUN:touch made", "--kind", "kept")["chat"]
    first, spared = chats.write_claude_chat(box, "one", f"Push with {key} today")
    stray = box.write(".claude/shell-snapshots/bash.sh", f"export T={key}\n")

    shown = box.sennight("redact", "--all", "--dry-run").stdout
    for part in ("2 chats and", "(saved, kept, holds files)", "Push with •••• today", "T=••••"):
        assert part in shown
    assert key[4:12] not in shown
    refused = box.sennight("redact", "--all", "--yes", "--except", "typo", check=False)
    assert refused.returncode == 1 and key in stray.read_text()
    plan = box.json("redact", "--all", "--dry-run", "--except", first[:8], "--except", stray)
    assert [chat["id"] for chat in plan["matches"]] == [saved]

    terminal = Terminal(box, [box.binary, "redact", "--all"])
    terminal.expect("[y/N]")
    terminal.type("2\n")
    terminal.expect("1 chat and")
    terminal.type("y\n")

    assert terminal.process.wait(60) == 0
    assert box.find(key) == [spared]
    terminal.expect("you left it out")


@pytest.mark.parametrize("mode", [0o400, 0o000])
def test_a_password_stays_findable_until_its_last_bare_copy_has_gone(mode):
    with Sandbox(unprivileged=True) as box:
        password, key = keys.password(), keys.token()
        chat, _ = chats.write_claude_chat(box, f"DB_PASSWORD={password}", key)
        copy = box.write(f".claude/file-history/{chat}/a@v1", password + "\n", mode)

        done = box.sennight("redact", "--all", "--yes", check=False)

        assert done.returncode == 1 and str(copy) in done.stderr
        assert [secret["label"] for secret in box.json("secrets")] == ["DB_PASSWORD"]
        copy.chmod(0o600)
        assert box.json("redact", "--all", "--yes")["failed"] == []
        assert box.find(password, key) == []


def test_a_copy_in_another_spelling_or_with_line_numbers_goes(box):
    rows = ["Ann Example, 12 High Street", "Bob <Sample> & Söhne, 9 Low Road"]
    text = "\n".join(rows)
    copies = [
        "\n".join(f"{number:6}\t{row}" for number, row in enumerate(rows, 1)),
        json.dumps(text),
        text.upper(),
        text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;"),
    ]
    paths = [chats.write_claude_chat(box, "x", copy)[1] for copy in copies]

    receipt = box.json("redact", "-", input=text)

    assert (receipt["chats"], receipt["kept"]) == (len(copies), [])
    assert not any("sample" in path.read_text().lower() for path in paths)


def test_a_custom_agents_home_is_cleaned_and_its_sign_in_is_not(box):
    password = keys.password()
    sign_in = box.write(".mine/auth.json", json.dumps({"token": password}))
    box.add_scripted(share=["~/.mine/auth.json"])
    chat = box.ask("hello")["chat"]
    (home,) = (box.chats / chat / "home").glob("_*")
    (home / "auth.json").unlink()
    renewed = box.write(home / "auth.json", sign_in.read_text())
    box.write(home / "typed", f"{password}\n")
    box.write(home / "last.json", json.dumps({"q": password}))
    script = f"import sqlite3; sqlite3.connect('{home}/a.db').executescript(input())"
    box.run(["python3", "-c", script], input=f"CREATE TABLE t AS SELECT '{password}' text")

    box.json("redact", "-", input=password)

    assert set(box.find(password)) | {renewed} == {sign_in, renewed}
    assert password in renewed.read_text()


@pytest.mark.parametrize("command", ["forget", "redact"])
def test_the_spare_agent_keeps_no_copy(box, canary, command):
    chat, _ = chats.write_claude_chat(box, canary)
    last = {"lastSessionId": chat, "lastSessionFirstPrompt": canary}
    lived_in.add(box.home / ".claude.json", {"projects": {"/work": last}})
    first = box.ask("hi", "--agent", "claude")["chat"]
    (spare,) = wait_for(lambda: [it for it in box.chats.iterdir() if it.name != first], "a spare")
    wait_for(lambda: box.find(canary, under=[spare]), "its copy")

    box.json(command, chat if command == "forget" else "-", input=canary)

    assert box.find(canary) == []


def test_a_long_redaction_shows_its_progress_and_ctrl_c_leaves_it_ready_to_finish(box):
    password = keys.password()
    chats.write_claude_chat(box, f"DB_PASSWORD={password}")
    paths = [chats.write_claude_chat(box, password + " x" * 20_000)[1] for _ in range(300)]
    untouched = {path: path.stat().st_mtime for path in paths}
    box.serve()
    engine = box.engine()
    terminal = Terminal(box, [box.binary, "redact", "--all", "--yes"])
    wait_for(lambda: any(it.stat().st_mtime != untouched[it] for it in paths), every=0.001)

    def creep():
        """The work takes as long as this test needs, on any machine."""
        engine.kill(signal.SIGCONT)
        engine.kill(signal.SIGSTOP)
        return "Overwriting copies: " in terminal.output

    wait_for(creep, "its progress", every=0.2)
    terminal.process.send_signal(signal.SIGINT)
    wait_for(lambda: creep() and terminal.process.poll() is not None, "its end", every=0.02)
    engine.kill(signal.SIGCONT)

    assert terminal.process.returncode == 1
    terminal.expect("redact again to finish")
    left = box.find(password)
    assert 1 < len(left) <= len(paths) and all(json.loads(path.read_text()) for path in paths)
    assert box.json("redact", "--all", "--yes")["files"] == len(left)
    assert box.find(password) == []


def test_secrets_says_where_it_looked_and_what_it_could_not_read(box):
    chat, _ = chats.write_claude_chat(box, "nothing here")
    turns = [chats.claude_line(chat, role, "hello") for role in ("user", "assistant")]
    box.write(f".qwen/projects/-work/{chat}.jsonl", "".join(turns))
    box.write(".codeium/windsurf/cascade/a.pb", "sealed")

    places = box.json("secrets", "--where")

    read = {store["title"]: store["chats"] for store in places["read"]}
    assert (read["Claude Code"], read["Qwen Code"]) == (1, 0)
    not_read = [note["path"] for note in places["not_read"]]
    assert not_read == [str(box.home / ".qwen"), str(box.home / ".codeium/windsurf/cascade")]
    assert "in the chats of Claude Code" in box.sennight("secrets").stdout
    assert "Qwen Code's format has changed" in box.sennight("earlier").stderr

"""`secrets` and `redact` as commands, on Sennight's own chats and under a kill, and key files."""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from earlier import chats
from harness import Terminal
from leaked import keys


def test_the_list_is_masked_and_nothing_is_redacted_unasked(box):
    key, password = keys.token(), keys.password()
    first, path = chats.write_claude_chat(box, f"Use {key}")
    second, _ = chats.write_claude_chat(box, "Show it", f"DB_PASSWORD={password}\nT={key}")
    before = box.find(key, password)

    printed, secret = box.sennight("secrets").stdout, keys.listed(box, key)

    assert "rotate" in printed.splitlines()[0]
    assert "DB_PASSWORD" in printed and "https://github.com/settings/tokens" in printed
    assert key[4:12] not in printed and password[:8] not in printed
    assert (secret["kind"], set(secret["chats"])) == ("GitHub token", {first, second})
    for arguments, text, why in (
        (["--all"], None, "needs `--yes`"),
        ([secret["id"], "f" * 12], None, "No chat holds"),
        ([key], None, "not a secret's id"),
        (["-"], "abc\n", "at least 6"),
    ):
        refused = box.sennight("redact", *arguments, input=text, check=False)
        assert refused.returncode == 1 and why in refused.stderr and key not in refused.stderr
    for answer in ("n", "y"):
        assert box.find(key, password) == before and key in path.read_text()
        terminal = Terminal(box, [box.binary, "redact", secret["id"][:6]])
        terminal.expect(secret["id"])
        terminal.expect("[y/N]")
        terminal.type(answer + "\n")
        assert (terminal.process.wait(60) == 0) == (answer == "y")
    assert box.find(key) == [] != box.find(password)
    assert box.json("redact", "--all", "--yes")["chats"] == 1
    assert box.json("secrets") == [] == box.find(password)


def test_a_change_that_waits_with_a_saved_chat_is_redacted_and_can_still_be_kept(box):
    box.add_scripted()
    key = keys.token()
    box.ask(f"RUN:echo use {key} here >> $CLAUDE_CONFIG_DIR/CLAUDE.md", "--as-typed")
    box.quit()
    assert box.find(key, under=[box.data / "held"])

    box.sennight("redact", "--all", "--yes")
    box.sennight("held", "keep", box.home)

    assert box.find(key) == []
    assert (box.home / ".claude/CLAUDE.md").read_text().endswith(" here\n")


def test_a_saved_chat_is_redacted_once_its_reply_is_over(box, canary):
    box.add_scripted()
    chat = box.ask(f"Remember {canary}")["chat"]
    rpc = box.rpc()
    rpc.chat_set_draft(chat=chat, text=f"And {canary}")
    turn = rpc.chat_send(chat=chat, text="SLEEP:600")

    refused = box.sennight("redact", "-", input=canary, check=False)

    assert "Nothing was erased" in refused.stderr
    assert any(path.is_relative_to(box.chats) for path in box.find(canary))
    rpc.chat_stop(chat=chat)
    rpc.finish(chat, turn)
    receipt = box.json("redact", "-", input=f"\ufeff{canary}\r\n")
    assert (receipt["chats"], receipt["kept"]) == (1, [])
    assert box.find(canary) == []
    assert chats.said(box, chat)[0] == ("user", f"Remember {keys.placeholder(canary)}")
    assert "again" in box.ask("again", "--chat", chat)["reply"]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_redact_killed_at_any_write_leaves_each_chat_readable_and_can_be_finished(box):
    key, password = keys.token(), keys.password()
    # Neither the cut key nor the bare password would be found without the other chat.
    talks = [(f"T={key}", password), (f"DB_PASSWORD={password}", key[:20] + "…"), (password, key)]
    originals = {}
    for turns in talks:
        _, path = chats.write_claude_chat(box, *turns)
        originals[path] = path.read_bytes()

    def survives(writes):
        engine = box.serve()
        only = [word for path in originals for word in ("-P", path)]
        inject = f"inject=write:signal=KILL:when={writes}"
        command = ["strace", "-f", "-o", "/dev/null", *only, "-e", inject, "-p", engine.pid]
        tracer = box.spawn(command, stderr=subprocess.PIPE)
        if b"attached" not in tracer.stderr.readline():
            pytest.skip("strace may not attach here")
        done = box.sennight("redact", "--all", "--yes", check=False)
        box.kill_sennight()
        tracer.wait()
        return done.returncode == 0

    writes = 1
    while not survives(writes):
        for path, original in originals.items():
            assert len(path.read_bytes()) == len(original)
            assert len([json.loads(line) for line in path.read_bytes().splitlines()]) == 2
        box.sennight("redact", "--all", "--yes")
        assert box.find(key[:14], password, under=[box.home / ".claude/projects"]) == []
        box.quit()
        for path, original in originals.items():
            path.write_bytes(original)
        writes += 1
    assert writes > len(talks)


@pytest.mark.needs_layer
@pytest.mark.parametrize("kind", ["incognito", "saved"])
def test_a_key_file_is_read_through_the_layer_and_goes_with_the_purge(box, kind):
    # With no recipe, a saved chat is under a layer too.
    box.add_scripted(home_env=None)
    box.serve()
    key, rpc = keys.token(), box.rpc()
    space = {"space": rpc.space_open()} if kind == "incognito" else {}
    chat = rpc.chat_create(**space)["id"]
    box.ask("RUN:touch ~/.in-the-layer", "--chat", chat)
    box.ask(key, "--chat", chat)
    (path,) = re.findall(r"file (\S+)]", str(rpc.chat_open(chat=chat)["entries"]))

    reply = box.ask(f"RUN:ls ~/.in-the-layer && sha256sum {path}", "--chat", chat)["reply"]

    assert hashlib.sha256(key.encode()).hexdigest() in reply
    assert not (box.home / ".in-the-layer").exists()
    assert box.find(key) == box.in_ram(key) == [Path(path)]
    receipt = box.json("purge", space.get("space", chat))
    assert (receipt["failed"], box.find(key)) == ([], [])

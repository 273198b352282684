"""A folder's default account, and folders that are always incognito."""

import json
import os
import tomllib

import pytest

from earlier.chats import write_claude_chat
from harness import RpcError, new_canary
from privacy.test_accounts import accounts_told, sign_in

WHY = f"~{os.sep}clients is always incognito"


def folder(box, path):
    return box.write(f"{path}/notes.txt", "").parent


def configure(box, text):
    box.write(box.config, box.config.read_text() + text)


def earlier_chat_in(box, place, text):
    chat, file = write_claude_chat(box, text, "an answer")
    file.write_text(file.read_text().replace('"/work"', json.dumps(str(place))))
    return chat


def test_a_folders_account_gets_its_new_and_its_continued_chats(box, rpc):
    sign_in(box, "claude", ".claude-work")
    box.add_agent(
        "job",
        ["claude-agent-acp"],
        env={"CLAUDE_CONFIG_DIR": "~/.claude-work"},
        home_env="CLAUDE_CONFIG_DIR",
    )
    clients = folder(box, "clients")
    rpc.folder_set(dir=clients, agent="job")
    new, old, control = new_canary(), new_canary(), new_canary()

    box.ask(new, "--dir", clients)
    continued = box.sennight("ask", "--from", earlier_chat_in(box, clients, old), "go on")
    stayed = box.sennight("ask", "--from", earlier_chat_in(box, box.project, control), "go on")

    assert accounts_told(box, new) == accounts_told(box, old) == {"work"}
    assert accounts_told(box, control) == {"own"}
    assert "was with Claude Code. Claude Code (job) and" in continued.stderr
    assert "will be sent" not in stayed.stderr


def test_the_nearest_folder_chooses_the_agent_through_links_too(box, rpc):
    for name in ("outer", "inner"):
        box.add_scripted(name)
    deep, beside = folder(box, "clients/a/deep"), folder(box, "clients-old")
    other = folder(box, "clients/b")
    (box.home / "link").symlink_to(deep.parent)
    (box.home / "short").symlink_to(other)
    configure(box, '[folders."~/clients"]\nagent = "outer"\n[folders."~/link"]\nagent = "inner"\n')
    configure(box, '[folders."~/clients/b"]\n')

    def agent(*options, **more):
        return box.json("show", box.ask("hello", *options, **more)["chat"])["agent"]

    assert agent("--dir", deep) == agent(cwd=deep) == "inner"
    assert agent("--dir", box.home / "short") == "outer"
    assert agent("--dir", beside, cwd=deep) == "scripted"
    assert agent("--dir", deep, "--agent", "outer") == "outer"
    assert rpc.chat_switch(chat=rpc.chat_create()["id"], dir=deep)["chat"]["agent"] == "inner"

    rpc.agent_remove(name="inner")
    refused = box.sennight("ask", "--dir", deep, "hello", check=False)
    assert refused.returncode == 1
    assert 'no agent named "inner"' in refused.stderr


def test_no_way_in_saves_a_chat_in_a_folder_that_is_always_incognito(box, rpc, canary):
    deep, demo = folder(box, "clients/a/deep"), folder(box, "clients/demo")
    link, control = box.home / "link", new_canary()
    link.symlink_to(deep)
    old = box.ask("from before", "--dir", deep)["chat"]
    earlier = earlier_chat_in(box, deep / "gone", "in a terminal")
    rpc.folder_set(dir=box.home / "clients", incognito=True)
    rpc.folder_set(dir=demo, incognito=False)

    for options, cwd in (
        (["--dir", deep], box.project),
        (["--dir", link], box.project),
        ([], link),
        (["--from", old], box.project),
        (["--from", old, "--dir", demo], box.project),
        (["--from", earlier, "--agent", "scripted"], box.project),
    ):
        done = box.sennight("ask", *options, "-", input=canary, cwd=cwd)
        assert canary in done.stdout
        assert WHY in done.stderr
    elsewhere = box.ask("In a scratch folder")["chat"]
    for options in (["--chat", old], ["--chat", elsewhere], ["-c"], ["--kind", "kept"]):
        done = box.sennight("ask", *options, "-", input=canary, cwd=deep, check=False)
        assert (done.returncode, done.stdout) == (1, "")
        assert WHY in done.stderr
    space, empty = rpc.space_open(), rpc.chat_create()["id"]
    private = rpc.chat_create(space=space, dir=deep)["id"]
    rpc.turn(private, canary)
    for method, params in (
        ("chat_create", {"dir": link}),
        ("chat_create", {"from": earlier}),
        ("chat_fork", {"chat": old, "before": 1}),
        ("chat_switch", {"chat": empty, "dir": deep}),
        ("chat_save", {"chat": private}),
    ):
        with pytest.raises(RpcError, match=WHY):
            rpc.call(method, **params)
    rpc.workspace_purge(workspaceId=space)
    saved = box.ask(control, "--dir", demo)["chat"]

    assert box.find(canary) == []
    assert box.on_disk(control)
    assert {chat["id"] for chat in box.json("list", "--all")} == {old, elsewhere, empty, saved}
    assert len(box.json("show", old)["messages"]) == 2


def test_settings_edits_a_folders_table_and_keeps_the_rest(box, rpc):
    clients, demo = folder(box, "clients"), folder(box, "clients/demo")
    (box.home / "link").symlink_to(clients)
    configure(
        box, '\n# Under contract\n[folders."~/clients"]\n# Whose\nagent  = "codex" # theirs\n'
    )
    before = box.config.read_text()

    rpc.folder_set(dir=box.home / "link", agent="claude")
    assert box.config.read_text() == before.replace('"codex"', '"claude"')
    rpc.folder_set(dir=demo, incognito=False)
    shown = rpc.folder_set(dir=clients, agent="", incognito=True)["folders"]
    assert [(it["dir"], it["incognito"]) for it in shown] == [
        ("~/clients", True),
        ("~/clients/demo", True),
    ]
    for params, why in (
        ({"dir": "clients"}, "not the full path"),
        ({"dir": box.home / "absent"}, "not the full path"),
        ({"dir": clients, "agent": "nobody"}, "no agent named"),
    ):
        with pytest.raises(RpcError, match=why):
            rpc.folder_set(**params)
    rpc.folder_remove(dir="~/clients")
    assert tomllib.loads(box.config.read_text())["folders"] == {"~/clients/demo": {}}
    assert "# Under contract" in box.config.read_text()

    box.write(box.config, "\n[folders.clients]\nincognito = true\n")
    assert 'line 2: "clients" is not a full path' in rpc.settings_get()["problem"]

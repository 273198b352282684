"""Add account gives an agent a second sign-in, and leaves the first alone."""

import json
import tomllib

import pytest

from cli.test_sign_in_menu import screen, serve_device_code
from harness import PRINT_COMMANDS, RpcError, Terminal, new_canary, wait_for
from harness.agent_home import DUMMY_KEY
from privacy.test_accounts import WORK_KEY, accounts_told, sign_in
from privacy.token_endpoint import GRANT, Handler

SIGN_INS = {"claude": ".claude/.credentials.json", "codex": ".codex/auth.json"}
FIRST_KEYS = {"claude": "ANTHROPIC_AUTH_TOKEN", "codex": "CODEX_API_KEY"}


@pytest.mark.parametrize("agent", SIGN_INS)
def test_an_adopted_account_gets_its_own_chats_though_the_shell_has_the_firsts_key(box, rpc, agent):
    sign_in(box, agent, f".{agent}_Work")
    box.write(f".{agent}-mem/settings.json", "{}")
    box.export({FIRST_KEYS[agent]: DUMMY_KEY})
    (offer,) = (offer for offer in rpc.account_offers() if offer["agent"] == agent)
    assert offer["found"] == [{"name": "work", "folder": str(box.home / f".{agent}_Work")}]

    work = rpc.account_add(agent=agent, name="work")
    saved, private, control = new_canary(), new_canary(), new_canary()
    chat = box.ask(saved, "--agent", work)["chat"]
    box.ask(private, "--agent", work, "--incognito")
    box.ask(control, "--agent", agent)

    assert accounts_told(box, saved) == accounts_told(box, private) == {"work"}
    assert accounts_told(box, control) == {"own"}
    assert not any(offer["found"] for offer in rpc.account_offers())
    assert f"{agent}-work" in box.sennight("list").stdout
    assert box.sennight("show", chat).stdout.splitlines()[1] == f"Account: {agent}-work"
    assert box.find(private) == []
    assert box.find(saved)
    box.sennight("agents", "remove", work)
    assert box.find(saved) == []
    assert box.find(WORK_KEY, under=[box.home / f".{agent}_Work"])


@pytest.mark.parametrize("agent", SIGN_INS)
def test_an_earlier_chat_goes_on_with_the_account_that_it_is_in(box, rpc, agent, canary):
    variable, _, folder = sign_in(box, agent, f".{agent}-work").partition("=")
    box.run([*PRINT_COMMANDS[agent], canary], env={variable: folder})
    (earlier,) = box.json("earlier", canary)
    assert f"was with .{agent}-work." in rpc.chat_plan(**{"from": earlier["id"]})["sends"]
    rpc.account_add(agent=agent, name="work")
    box.model.requests.clear()

    continued = box.sennight("ask", "--from", earlier["id"], "go on")

    assert accounts_told(box, canary) == {"work"}
    assert accounts_told(box, "<conversation-so-far>") == set()
    assert "will be sent" not in continued.stderr


def test_codex_signs_in_to_the_new_folder(box, tokens, rpc, monkeypatch):
    serve_device_code(box, monkeypatch).set()
    first = (box.home / SIGN_INS["codex"]).read_bytes()

    work = rpc.account_add(agent="codex", name="Work")
    assert (box.home / ".codex-work").stat().st_mode & 0o777 == 0o700
    box.write(".codex-work/config.toml", (box.home / ".codex/config.toml").read_text())
    assert rpc.agent_check(name=work)["state"] == "needs_sign_in"
    rpc.agent_sign_in(name=work, method="chat-gpt-device-code")

    assert json.loads((box.home / ".codex-work/auth.json").read_text())["tokens"]
    assert (box.home / SIGN_INS["codex"]).read_bytes() == first


def test_claude_code_signs_in_to_the_new_folder_wherever_the_first_keeps_its_own(
    box, tokens, monkeypatch
):
    def answer(handler):
        handler.rfile.read(int(handler.headers["Content-Length"] or 0))
        data = json.dumps({"access_token": WORK_KEY, "refresh_token": "dummy", **GRANT}).encode()
        handler.send_response(200)
        handler.send_header("Content-Type", "application/json")
        handler.send_header("Content-Length", str(len(data)))
        handler.end_headers()
        handler.wfile.write(data)

    monkeypatch.setattr(Handler, "do_POST", answer)
    box.export({"CLAUDE_SECURESTORAGE_CONFIG_DIR": str(box.home / ".claude")})
    firsts = [box.home / SIGN_INS["claude"], box.home / ".claude.json"]
    before = [file.read_bytes() for file in firsts]
    box.serve()
    rpc = box.rpc()

    work = rpc.account_add(agent="claude", name="work")
    checked = rpc.agent_check(name=work)
    assert (checked["title"], checked["state"]) == ("Claude Code (work)", "needs_sign_in")
    terminal = rpc.agent_sign_in(name=work, method=checked["sign_in_methods"][0]["value"])["id"]
    wait_for(lambda: "Paste" in screen(rpc, terminal), "its question")
    rpc.terminal_write(terminal=terminal, text="code#state\r")
    wait_for(lambda: "success" in screen(rpc, terminal).lower(), "the sign-in")

    assert WORK_KEY in (box.home / ".claude-work/.credentials.json").read_text()
    to_the_mock = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{box.model.server_port}"}
    box.write(".claude-work/settings.json", json.dumps({"env": to_the_mock}))
    rpc.turn(rpc.chat_create(agent=work)["id"], "signed in")
    assert accounts_told(box, "signed in") == {"work"}
    assert [file.read_bytes() for file in firsts] == before


def test_a_bad_name_is_explained_and_changes_nothing(box, rpc):
    box.write(".claude-mem/memories.db", "an add-on's")
    box.write(".claude-notes", "a file")
    (box.home / ".claude-same").symlink_to(".claude")
    (box.home / ".claude-linked").mkdir()
    (box.home / ".claude-linked/.credentials.json").symlink_to(box.home / SIGN_INS["claude"])
    mine = box.config.read_text().replace("\n", "  # mine\n", 1)
    box.write(box.config, mine)
    rpc.account_add(agent="claude", name="work")
    written, entries = box.config.read_text(), sorted(box.home.glob(".claude*"))
    assert written.startswith(mine)
    assert tomllib.loads(written)["agents"]["claude-work"] == {
        "command": ["claude-agent-acp"],
        "env": {"CLAUDE_CONFIG_DIR": str(box.home / ".claude-work")},
        "home_env": "CLAUDE_CONFIG_DIR",
    }

    for name, why in {
        " ": "needs a name",
        "../up": "only the letters",
        "my work": "only the letters",
        "x" * 33: "32 characters",
        "WORK": "already an agent named",
        "mem": "is not a folder of Claude Code",
        "notes": "is not a folder of Claude Code",
        "same": "holds the sign-in of Claude Code",
        "linked": "holds the sign-in of Claude Code",
    }.items():
        with pytest.raises(RpcError, match=why):
            rpc.account_add(agent="claude", name=name)
    with pytest.raises(RpcError, match="Only claude and codex"):
        rpc.account_add(agent="scripted", name="work")
    assert box.config.read_text() == written
    box.write(box.config, "broken =")
    with pytest.raises(RpcError, match="line 1"):
        rpc.account_add(agent="claude", name="other")
    assert sorted(box.home.glob(".claude*")) == entries


def test_a_move_says_what_goes_to_whom_and_a_terminal_can_refuse(box, canary):
    box.add_scripted("other")
    chat = box.ask(canary)["chat"]
    move = ["ask", "--from", chat, "--agent", "other", "RECALL"]

    terminal = Terminal(box, [box.binary, *move])
    terminal.expect("Send it?")
    terminal.type("n\r")
    assert terminal.process.wait(60) == 1
    assert len(box.json("list")) == 1

    moved = box.sennight(*move)
    assert "was with scripted. other and its model provider will be sent your" in moved.stderr
    assert canary in moved.stdout
    assert "will be sent" not in box.sennight("ask", "--from", chat, "again").stderr


def test_a_quick_chat_in_a_terminal_follows_its_folder_and_keeps_its_account(box, rpc):
    variable, _, folder = sign_in(box, "claude", ".claude-work").partition("=")
    work = rpc.account_add(agent="claude", name="work")
    named, resumed, by_folder, private = (new_canary() for _ in range(4))
    quick = ("run", "--quick", "--", "claude", "-p")

    box.sennight(*quick, named, env={variable: folder})
    box.sennight("resume", "--", "-p", resumed)
    rpc.folder_set(dir=box.project, agent=work)
    box.sennight(*quick, by_folder)
    rpc.folder_set(dir=box.project, agent=work, incognito=True)
    assert "always incognito" in box.sennight(*quick, private).stderr

    for text in (named, resumed, by_folder, private):
        assert accounts_told(box, text) == {"work"}
    assert [chat["agent"] for chat in box.json("list")] == [work, work]
    assert box.find(by_folder) and box.find(private) == []


def test_a_saved_chat_keeps_the_account_that_a_variable_chose(box):
    variable, _, folder = sign_in(box, "claude", "profiles/work").partition("=")
    at_work, at_home, apart = (new_canary() for _ in range(3))
    chat = box.ask(at_work, "--agent", "claude", "--dir", ".", env={variable: folder})["chat"]
    box.quit()

    box.ask("and then?", "--chat", chat)
    box.sennight("resume", chat, "--", "-p", "and now?")
    box.sennight("run", "--quick", "--", "claude", "-p", at_home)
    box.sennight("run", "--quick", "--", "claude", "-cp", apart, env={variable: folder})

    assert accounts_told(box, at_work) == accounts_told(box, apart) == {"work"}
    assert accounts_told(box, at_home) == {"own"}
    assert any(at_work in body for body in box.model.bodies(apart))

    begun = new_canary()
    box.sennight("run", "--quick", "--", "claude", "-p", begun, env={variable: folder})
    box.sennight("resume", "--", "-p", "go on")
    assert accounts_told(box, begun) == {"work"}

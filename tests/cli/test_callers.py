"""Each command brings its own variables, input and space, and no other's."""

import json
import subprocess
from pathlib import Path

import pytest

from cli.steps import listed, new_chat, said
from harness import RpcError, Terminal, layer_works, new_canary


def variable(name):
    return f'RUN:echo "${{{name}-unset}}"'


def test_an_engine_that_a_command_starts_has_the_login_shells_variables_and_not_the_commands(
    box, canary
):
    box.write(".bashrc", "export FROM_LOGIN=yes\n")
    box.sennight("list", env={"SECRET": canary, "TERM": "xterm"})
    rpc = box.rpc()
    chat = rpc.chat_create()["id"]

    assert rpc.turn(chat, variable("SECRET")) == "unset\n"
    assert rpc.turn(chat, variable("FROM_LOGIN")) == "yes\n"
    for process in box.processes():
        assert canary.encode() not in Path(f"/proc/{process.pid}/environ").read_bytes()


def test_an_engine_started_in_an_incognito_shell_keeps_none_of_its_secrets(box, canary):
    box.sennight("run", "--", "sh", "-c", f"export SECRET={canary}; sennight list")
    assert box.ask(variable("SECRET"))["reply"] == "unset\n"
    box.quit()

    serve = ["env", f"SECRET={canary}", "sennight", "serve"]
    if layer_works():
        assert "can't run inside" in box.sennight("run", "--", *serve, check=False).stderr
    box.spawn_logged([box.binary, "run", "--no-layer", "--", *serve])
    rpc = box.rpc()
    assert rpc.turn(rpc.chat_create()["id"], variable("SECRET")) == "unset\n"


def test_each_ask_gets_its_own_callers_key(box):
    for key in ("AAAAAA", "BBBBBB"):
        box.ask(f"with {key}", "--agent", "claude", env={"ANTHROPIC_API_KEY": f"sk-ant-{key}"})
        assert {r["key"] for r in box.model.requests if f"with {key}" in str(r["body"])} == {key}


def test_continuing_a_chat_brings_the_new_callers_variables(box):
    chat = box.ask("hello", env={"WHO": "first"})["chat"]
    assert box.rpc().turn(chat, variable("WHO")) == "first\n"
    assert box.ask(variable("WHO"), "--chat", chat, env={"WHO": "second"})["reply"] == "second\n"
    assert "hello" in box.ask("RECALL", "--chat", chat)["reply"]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode", "qwen"])
@pytest.mark.runs_a_tool
def test_a_callers_variables_are_never_stored(box, canary, agent):
    prompt = f'RUN:test -n "$DB_URL" && echo {(seen := new_canary())}'
    box.ask(prompt, "--agent", agent, "--allow", "--kind", "kept", env={"DB_URL": canary})
    assert any(body.count(seen) > 2 for body in box.model.bodies()), "the tool had the variable"
    assert box.on_disk(seen)
    assert box.on_disk(canary) == []


def test_an_ask_in_a_git_hook_ties_no_chat_to_that_repository(box):
    box.write(box.project / "kept.txt", "mine")
    box.run(["sh", "-c", "git init -q && git add . && git commit -qm one"])
    box.write(
        box.project / ".git/hooks/pre-commit", "#!/bin/sh\nsennight ask --json hi >../asked", 0o755
    )
    box.run(["git", "worktree", "add", "-q", box.root / "tree"])
    box.run(["git", "commit", "-qm", "two", "--allow-empty"], cwd=box.root / "tree")
    hooks_chat = json.loads((box.root / "asked").read_text())["chat"]
    history = box.run(["git", "log", "--all", "--oneline"]).stdout

    rpc = box.rpc()
    for chat in (hooks_chat, rpc.chat_create()["id"]):
        work = "touch a; git init -q; git add -A; git commit -qnm scratch; git log --format=%s"
        assert rpc.turn(chat, f"RUN:{work}") == "scratch\n"
    assert box.run(["git", "log", "--all", "--oneline"]).stdout == history


def test_earlier_looks_where_its_callers_agent_would(box, rpc, canary):
    moved = {"CODEX_HOME": str((box.home / ".codex").rename(box.home / "work-codex"))}
    box.run(["codex", "exec", "--skip-git-repo-check", canary], env=moved)
    assert box.json("earlier", canary) == []
    assert len(box.json("earlier", canary, env=moved)) == 1


@pytest.mark.parametrize("engine", ["run", "serve"])
def test_an_ask_with_a_cleared_environment_stays_in_its_space(box, canary, engine):
    ask = f"env -i HOME=$HOME PATH=$PATH XDG_RUNTIME_DIR={box.runtime} sennight ask {canary}"
    if engine == "run":
        answer = box.sennight("run", "--", "sh", "-c", ask).stdout
    else:
        answer = box.ask(f"RUN:{ask} </dev/null", "--incognito")["reply"]
    assert f"echo: {canary}" in answer
    assert box.find(canary) == []


@pytest.mark.needs_mounts
def test_an_ask_that_cannot_find_its_space_sends_nothing(box, canary):
    ask = f"env -u XDG_RUNTIME_DIR -u SENNIGHT_SPACE sennight ask {canary}"
    done = box.sennight("run", "--", "sh", "-c", ask, check=False)
    box.sennight("quit", env={"XDG_RUNTIME_DIR": None})
    assert (done.returncode, box.find(canary)) == (1, [])
    assert "XDG_RUNTIME_DIR" in done.stderr


def test_an_incognito_chats_id_lets_another_program_ask_but_not_read(box, rpc, canary):
    chat = new_chat(rpc, canary, space=rpc.space_open())
    assert canary in json.dumps(rpc.chat_open(chat=chat))
    stranger = box.rpc()
    for method, params in {
        "chat_open": {},
        "chat_entries": {"start": 0, "end": 9},
        "chat_progress": {"turn": 1},
        "chat_rename": {"name": "mine"},
        "chat_files": {"query": ""},
        "chat_save": {},
        "chat_switch": {},
    }.items():
        with pytest.raises(RpcError, match="not_found"):
            stranger.call(method, chat=chat, **params)
    assert canary not in json.dumps(stranger.chat_create(**{"from": chat}))
    assert box.ask("aside", "--chat", chat)["reply"] == "echo: aside"
    assert box.on_disk(canary) == []


def test_piped_input_is_sent_after_the_prompt(box):
    chat = box.json("ask", "review this", input="\ufeff+ a line\n")["chat"]
    assert said(box, chat)[0] == ("user", "review this\n\n+ a line\n")
    assert box.json("ask", "alone", input="")["reply"] == "echo: alone"


def test_ask_says_so_while_it_waits_for_its_input(box):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    ask = box.spawn([box.binary, "ask", "review"], text=True, **pipes)
    assert "</dev/null" in ask.stderr.readline()
    assert ask.communicate("late")[0] == "echo: review\n\nlate\n"


def test_ask_on_a_terminal_waits_for_no_input(box):
    Terminal(box, [box.binary, "ask", "hello"]).expect("echo: hello")


def test_a_prompt_that_grows_too_large_when_escaped_is_refused_as_too_large(box):
    done = box.sennight("ask", "-", input="\x01" * 20_000_000, check=False)
    assert (done.returncode, listed(box)) == (1, [])
    assert "too large" in done.stderr


def test_run_works_in_a_folder_that_has_been_deleted(box):
    done = box.run(["sh", "-c", "mkdir gone; cd gone; rmdir ../gone; sennight run -- echo ran"])
    assert done.stdout == "ran\n"


def test_a_shell_in_a_space_can_turn_core_dumps_on(box):
    script = ["bash", "-c", "ulimit -c unlimited; ulimit -c; cat /proc/self/coredump_filter"]
    assert box.sennight("run", "--", *script).stdout == box.run(script).stdout


def test_removing_the_changes_to_a_built_in_agent_deletes_none_of_its_chats(box):
    box.add_agent("claude", box.scripted_command())
    chat = box.ask("hello", "--agent", "claude")["chat"]
    assert box.json("agents", "remove", "claude") == {"deleted": [], "failed": []}
    assert listed(box) == [chat]
    assert "claude" not in box.config.read_text()


def test_the_agents_that_a_command_finds_are_those_on_its_own_path(box):
    box.write(".profile", "")
    box.write(box.config, "")
    box.sennight("list", env={"PATH": "/usr/bin:/bin"})
    assert {agent["state"] for agent in box.json("agents")} == {"found"}
    assert "found" not in {agent["state"] for agent in box.rpc().agent_list()}


def test_a_command_on_a_terminal_tells_of_overdue_chats_and_then_of_how_many_went(box):
    box.ask("RUN:touch notes")
    box.quit()
    for day, news in ((8, "1 quick chat is overdue (1 holds files)"), (10, "1 quick chat expired")):
        box.set_clock(timers=True, days=day)
        assert box.sennight("list").stderr == ""
        Terminal(box, [box.binary, "list"]).expect(news)
        box.quit()


@pytest.mark.parametrize("how", ["run", "ask"])
def test_a_purge_names_the_programs_that_it_ended_and_is_otherwise_silent(box, how):
    def stderr(script):
        words = ["run", "--", "sh", "-c", script]
        return box.sennight(
            *words if how == "run" else ["ask", "--incognito", f"RUN:{script}"]
        ).stderr

    assert "Ended" not in stderr("true")
    started = "setsid -f sleep 999 >/dev/null 2>&1; until pgrep -fx 'sleep 999'; do :; done"
    assert "Ended sleep" in stderr(started)

"""A second account, however it is chosen, gets the prompt, and its chats are as private."""

import json
import shutil

import pytest

from harness import PRINT_COMMANDS, Terminal, new_canary
from harness.agent_home import DUMMY_KEY, FILES
from privacy.test_terminals import enter

WORK_KEY = "dummy-key-of-WORKAC"
VARIABLES = {
    "claude": "CLAUDE_CONFIG_DIR",
    "codex": "CODEX_HOME",
    "gemini": "GEMINI_CLI_HOME",
    "qwen": "QWEN_HOME",
}
START_UP = {
    "bash": (".bashrc", "PS1='my-prompt> '\neval \"$(direnv hook bash)\"\n"),
    "zsh": (".zshrc", "PS1='my-prompt> '\neval \"$(direnv hook zsh)\"\n"),
    "fish": (
        ".config/fish/config.fish",
        "function fish_prompt; echo 'my-prompt> '; end\ndirenv hook fish | source\n",
    ),
}


def sign_in(box, agent, folder):
    """Returns the assignment that chooses the account."""
    url = f"http://127.0.0.1:{box.model.server_port}"
    for name, content in FILES[agent](url, box.project).items():
        text = content if isinstance(content, str) else json.dumps(content)
        name = name if agent == "gemini" else name.removeprefix(f".{agent}/")
        box.write(f"{folder}/{name}", text.replace(DUMMY_KEY, WORK_KEY), 0o600)
    return f"{VARIABLES[agent]}={box.home / folder}"


def accounts_told(box, text):
    told = (request for request in box.model.requests if text in json.dumps(request["body"]))
    return {"work" if WORK_KEY.endswith(request["key"][-6:]) else "own" for request in told}


@pytest.mark.parametrize("agent", VARIABLES)
def test_a_script_that_sets_the_agents_variable_reaches_that_account(box, agent, canary):
    line = " ".join([sign_in(box, agent, "profiles/work"), *PRINT_COMMANDS[agent]])
    (box.home / ".gemini/.env").unlink()  # Gemini CLI would find it above the project.
    control = new_canary()
    box.run(["sh", "-c", f"{line} {control}"])

    box.sennight("run", "--", "sh", "-c", f"{line} {canary}")

    assert accounts_told(box, canary) == accounts_told(box, control) == {"work"}
    assert box.find(control, under=[box.home / "profiles/work"])
    assert box.find(canary) == []
    assert box.json("held") == []


@pytest.mark.parametrize("options", [[], ["--no-layer"]], ids=["usual", "with sudo"])
def test_env_before_the_command_chooses_the_account_even_for_a_path(box, canary, options):
    chosen = sign_in(box, "claude", ".claude-work")
    claude = box.home / ".local/bin/claude"

    box.sennight("run", *options, "--", "env", chosen, claude, "-p", canary)

    assert accounts_told(box, canary) == {"work"}
    assert box.find(canary) == []


def test_a_space_of_the_second_account_can_go_back_to_the_first(box, canary):
    name, _, folder = sign_in(box, "claude", ".claude-work").partition("=")
    script = f"claude -p {canary}-work; env -u {name} claude -p {canary}-own"

    box.sennight("run", "--", "sh", "-c", script, env={name: folder})

    assert accounts_told(box, f"{canary}-work") == {"work"}
    assert accounts_told(box, f"{canary}-own") == {"own"}
    assert box.find(canary) == []


@pytest.mark.parametrize("shell", START_UP)
def test_an_alias_and_direnv_choose_the_account_in_a_shell(box, canary, shell):
    chosen = sign_in(box, "claude", ".claude-work")
    name, text = START_UP[shell]
    box.write(name, f"{text}alias cw='{chosen} claude'\n")
    box.write(".local/share/fish/generated_completions/none", "")
    client = box.write("code/client/.envrc", f"export {chosen}\n").parent
    box.run(["direnv", "allow", client])
    terminal = Terminal(box, [box.binary, "run", "--", shell], env={"SHELL": shutil.which(shell)})
    terminal.expect("my-prompt>")

    enter(terminal, f"cw -p {canary}-alias </dev/null")
    enter(terminal, f"cd {client}")
    enter(terminal, f"claude -p {canary}-direnv </dev/null")
    enter(terminal, f"cd {box.project}")
    enter(terminal, f"~/.local/bin/claude -p {canary}-back </dev/null")

    assert accounts_told(box, f"{canary}-alias") == {"work"}
    assert accounts_told(box, f"{canary}-direnv") == {"work"}
    assert accounts_told(box, f"{canary}-back") == {"own"}
    assert terminal.output.count("CLAUDE_CONFIG_DIR names another account") == 1
    assert box.on_disk(canary) == []
    terminal.type("exit\r")
    assert terminal.process.wait(60) == 0
    assert box.find(canary) == []


def test_a_wrapper_that_looks_for_the_agent_on_path_finds_it_and_not_the_stand_in_again(box):
    wrapper = """#!/bin/bash
        for it in $(type -ap codex); do [ "$it" = "$0" ] || exec "$it" "$@"; done"""
    box.write(box.bin / "codex", wrapper, 0o755)
    version = box.run(["codex", "--version"]).stdout

    assert box.sennight("run", "--", "codex", "--version").stdout == version
    assert box.sennight("run", "--", "sh", "-c", "codex --version").stdout == version

"""What an agent or a shell has left running for the user, such as a dev server."""

import json

import pytest

from cli.steps import new_chat, session_of
from harness import AGENTS, wait_for

# It reads a pipe, as an MCP server does, and its argument stands for a secret.
PIPELINE = "sleep 7771 | dev-server --token=hunter2"
SERVER = f"setsid -f sh -c '{PIPELINE}' >/dev/null 2>&1; sleep 1"


@pytest.fixture
def box(box):
    box.write(box.bin / "dev-server", "#!/usr/bin/python3\nimport sys\nsys.stdin.read()\n", 0o755)
    return box


def phase(rpc, chat):
    return session_of(rpc, chat)["phase"]


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.runs_a_tool
def test_an_idle_stop_spares_a_chat_for_its_dev_server_but_not_for_its_mcp_servers(box, rpc, agent):
    def ask(prompt):
        return box.ask(prompt, "--agent", agent, "--allow", "--dir", box.project)["chat"]

    # Codex's sandbox ends with its command, and Codex lets a slow command run on.
    command = PIPELINE if agent == "codex" else SERVER
    serving, plain = ask(f"RUN:{command}"), ask("RUN:echo hello")
    wait_for(lambda: box.processes("bin/dev-server"), "the server")
    assert box.processes("mcp_server.py")

    def plain_has_stopped():
        new_chat(rpc)
        return phase(rpc, plain) == "stopped"

    wait_for(plain_has_stopped, "the plain chat's agent to stop")

    assert phase(rpc, serving) == "ready" and box.processes("bin/dev-server")
    assert box.json("delete", serving)["ended"].count("dev-server") == 1


@pytest.mark.parametrize("agent", AGENTS)
def test_the_receipt_of_an_ordinary_chat_names_no_program(box, rpc, agent):
    chat = box.ask("RUN:echo hello", "--agent", agent, "--allow", "--dir", box.project)["chat"]
    assert rpc.chat_delete(chat=chat)["ended"] == []


def test_ten_idle_minutes_stop_an_agent_only_once_its_tools_have_ended(box):
    box.set_clock(timers=True)
    box.serve()
    rpc = box.rpc()
    serving, plain = new_chat(rpc, f"RUN:{SERVER}"), new_chat(rpc)
    box.set_clock(timers=True, minutes=11)
    wait_for(lambda: phase(rpc, plain) == "stopped", "the plain chat's agent to stop")
    assert phase(rpc, serving) == "ready" and box.processes("bin/dev-server")

    for process in box.processes("sleep 7771"):
        process.kill()
    box.wait_no_processes("bin/dev-server")
    box.set_clock(timers=True, minutes=22)
    wait_for(lambda: phase(rpc, serving) == "stopped", "the other to stop")


def test_closing_a_terminal_names_its_jobs_and_none_of_their_arguments(box, rpc):
    rpc.space_open()
    terminal = rpc.terminal_open(cols=80, rows=24)["id"]
    rpc.terminal_write(terminal=terminal, text=f"{PIPELINE} &\n")
    wait_for(lambda: box.processes("bin/dev-server") and box.processes("sleep 7771"), "the job")
    receipt = rpc.terminal_close(terminal=terminal)
    assert receipt["ended"] == ["dev-server", "sleep"]
    assert "hunter2" not in json.dumps(receipt)

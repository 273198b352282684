"""The real agents with a local model, and what stays local or doesn't start."""

import shutil

import pytest

from harness import PRINT_COMMANDS, RpcError, Sandbox
from harness.local_server import MODEL, LocalServer
from privacy.screen import INTERACTIVE, Screen

pytestmark = [pytest.mark.needs_layer, pytest.mark.needs_mounts]

AGENTS = ["claude", "codex", "opencode", "qwen"]


def refusal(box, *args):
    done = box.sennight(*args, check=False)
    assert done.returncode == 1 and not done.stdout, done
    return done.stderr


@pytest.mark.parametrize("agent", AGENTS)
def test_a_signed_in_agent_and_its_tools_reach_only_the_model(box, server, canary, agent):
    provider = f"http://127.0.0.1:{box.model.server_port}/{canary}"
    prompt = f"RUN:curl -s {provider}; echo status-$?"

    reply = box.ask(prompt, "--local", "--incognito", "--allow", "--agent", agent)["reply"]

    assert reply.startswith("echo: ") and server.bodies("status-7")
    assert not box.model.requests
    assert not any(request["key"] for request in server.requests)
    assert not box.find(canary)


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_needs_no_account(box, server, agent):
    for folder in (".claude", ".codex", ".qwen", ".config/opencode", ".local/share/opencode"):
        shutil.rmtree(box.home / folder)
    (box.home / ".claude.json").unlink()

    assert box.ask("hello", "--local", "--agent", agent)["reply"] == "echo: hello"


def test_an_agent_in_a_run_is_pointed_at_the_model(box, server):
    done = box.sennight("run", "--local", "--", *PRINT_COMMANDS["claude"], "hello")
    assert "echo: hello" in done.stdout and not box.model.requests


@pytest.mark.slow
@pytest.mark.parametrize("agent", AGENTS)
def test_an_agents_own_interface_works(box, server, agent):
    # Claude Code would first offer that mode.
    box.write(".claude/settings.json", '{"permissions": {"disableAutoMode": "disable"}}')
    command, ready = INTERACTIVE[agent]
    screen = Screen(box, [box.binary, "run", "--local", "--", *command])
    screen.wait_text(f"Local only. It reaches {MODEL}")
    screen.wait_text(ready)

    screen.type("\x1b[200~STREAM:3\x1b[201~")
    screen.press_until("\r", lambda: server.bodies("STREAM:3"), "the prompt to be sent")

    screen.wait_text("chunk 2")
    assert not box.model.requests


def test_a_chat_stays_local_after_a_restart_and_in_every_copy(box, server, canary):
    chat = box.ask(canary, "--local", "--agent", "codex")["chat"]
    box.quit()
    box.write(box.config, "")
    box.serve()
    rpc = box.rpc()

    assert rpc.turn(chat, "again") == "echo: again"
    fork = rpc.chat_fork(chat=chat, before=2)
    other = rpc.chat_create(agent="claude", **{"from": chat})
    switched = rpc.chat_switch(chat=rpc.chat_fork(chat=chat, before=0)["id"], agent="codex")["chat"]
    for copy in (fork, other, switched):
        assert copy["local"] == {"port": server.server_port, "name": MODEL}
    rpc.turn(other["id"], "in a copy")
    assert ", local" in box.sennight("list").stdout
    assert f"Local only: {MODEL}" in box.sennight("show", chat).stdout
    assert "has the network" in refusal(box, "ask", "--incognito", "--from", chat, "hello")
    assert "A local chat goes on only" in refusal(box, "resume", chat, "--", "exec", "hello")
    quick = box.sennight("run", "--quick", "--local", "--", "codex", "exec", "hello", check=False)
    assert quick.returncode == 2 and "--local" in quick.stderr

    assert any(canary in body for body in server.bodies("in a copy"))
    assert not box.model.requests


def test_a_folder_that_is_always_incognito_keeps_the_chat_local(box, server, canary):
    box.serve()
    box.rpc().folder_set(dir=box.project, incognito=True)

    box.ask(canary, "--local", "--agent", "codex")

    assert server.bodies(canary) and not box.model.requests and not box.find(canary)


def test_a_spare_agent_with_the_network_is_not_given_a_local_chat(box, server, canary):
    for options in ([], ["--incognito"]):
        box.ask("first", "--agent", "codex", *options)
        box.ask(canary, "--local", "--agent", "codex", *options)
    assert server.bodies(canary) and not box.model.bodies(canary)


def test_a_local_window_has_no_terminal_with_the_network(box, server):
    box.serve()
    rpc = box.rpc()
    space = rpc.space_open(local="")
    assert rpc.chat_create(space=space, agent="codex")["local"]
    assert rpc.terminal_open(cols=80, rows=24)
    with pytest.raises(RpcError, match="would have the network"):
        rpc.terminal_open(cols=80, rows=24, no_layer=True)


@pytest.mark.parametrize("kind", ["ollama", "llama_cpp", "lm_studio"])
def test_each_server_is_listed_and_a_small_context_is_refused(box, server, kind):
    server.kind = kind
    (found,) = box.json("local")
    assert (found["kind"], found["models"][0]) == (kind, {"name": MODEL, "refusal": None})
    box.sennight("run", "--local", "--", "true")

    server.context = 4096
    assert "a context of 4096 tokens" in refusal(box, "run", "--local", "--", "echo", "started")


def test_what_cannot_be_kept_local_does_not_start(box, server):
    def run(*options):
        return refusal(box, "run", *options, "--", "echo", "started")

    assert "runs in the cloud" in run("--local=big:120b-cloud")
    assert "runs in the cloud" in run("--local=renamed")
    assert f"The local models are: {MODEL}." in run("--local=other:cloud")
    assert "--no-layer" in run("--local", "--no-layer")
    assert "inside another" in run("--", box.binary, "run", "--local")
    assert "Google's protocol" in refusal(box, "ask", "--local", "--agent", "gemini", "hello")
    server.kind = "gateway"
    assert "No Ollama, llama.cpp or LM Studio" in run("--local")
    assert not box.model.requests


def test_a_stopped_server_is_named_and_nothing_goes_elsewhere(box, server):
    chat = box.ask("hello", "--local", "--agent", "codex")["chat"]
    server.close()

    assert "has stopped" in box.sennight("ask", "--chat", chat, "again", check=False).stderr
    box.quit()
    for options in (["--chat", chat], ["--local"]):
        assert f"port {server.server_port}. Start it" in refusal(box, "ask", *options, "again")
    assert not box.model.requests


def test_where_the_kernel_refuses_nothing_starts():
    with Sandbox(namespaces=False) as box, LocalServer() as server:
        server.choose(box)
        for command in (["run", "--local", "--", "echo", "started"], ["ask", "--local", "hello"]):
            assert "the kernel refuses" in refusal(box, *command)
        assert not box.model.requests and not server.bodies("hello")
        server.shutdown()


def test_an_ordinary_user_has_one_too():
    with Sandbox(unprivileged=True) as box, LocalServer() as server:
        server.choose(box)
        ports = (server.server_port, box.model.server_port)
        script = "; ".join(f'curl -s 127.0.0.1:{port}/api/version; echo " $?"' for port in ports)
        said = box.sennight("run", "--local", "--", "bash", "-c", script).stdout
        assert said == '{"version": "0.24.0"} 0\n 7\n'
        server.shutdown()

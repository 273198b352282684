"""Finding the agents, and telling their true state."""

import pytest

from cli.steps import listed
from harness import AGENTS, AGENTS_DIR, NODE_DIR, RpcError

AGENT_BIN = AGENTS_DIR / "node_modules/.bin"


@pytest.fixture
def launcher(box):
    """The PATH of a desktop launcher: the system's programs, without Node or any agent."""
    system = box.root / "system"
    system.mkdir()
    box.run(["sh", "-c", f"ln -s /usr/bin/* {system}"])
    for name in ("node", "nodejs", "npm", "npx", *(path.name for path in AGENT_BIN.iterdir())):
        (system / name).unlink(missing_ok=True)
    box.env["PATH"] = str(system)
    box.write(".bash_profile", f"PATH={system}; . ~/.bashrc")
    box.write(".bashrc", "")
    return system


def old_node(box):
    return box.write("old/node", "#!/bin/sh\necho v18.19.0\n", 0o755).parent


def check(box, agent):
    box.serve()
    return box.rpc().agent_check(name=agent)


def test_agents_on_a_path_that_only_a_noisy_rc_file_sets_are_found(box, launcher):
    rc = f"case $- in *i*) ;; *) return;; esac; echo Welcome; PATH={AGENT_BIN}:{NODE_DIR}:$PATH"
    box.write(".bashrc", rc)
    assert "echo: hello" in box.ask("hello", "--agent", "codex")["reply"]


def test_an_rc_file_that_hangs_is_given_up_on_and_named(box, launcher):
    box.write(".bashrc", "sleep 600")
    info = check(box, "gemini")
    assert info["state"] == "missing"
    assert "shell" in info["detail"]
    assert box.ask("hello")["reply"] == "echo: hello"
    box.wait_no_processes("sleep 600")


def test_an_older_node_in_the_login_shell_does_not_hide_the_inherited_one(box):
    box.write(".bash_profile", f"PATH={old_node(box)}:$PATH")
    assert check(box, "codex")["state"] == "ready"


def test_a_node_that_is_too_old_is_reported(box, launcher):
    box.env["PATH"] += f":{AGENT_BIN}:{old_node(box)}"
    info = check(box, "codex")
    assert info["state"] == "node_too_old"
    assert "22" in info["detail"]


def test_installing_is_offered_with_an_old_node_too(box, launcher):
    box.env["PATH"] += f":{old_node(box)}"
    info = check(box, "claude")
    assert (info["state"], info["installable"]) == ("missing", True)
    assert "needs Node 22 or newer" in info["detail"]


def test_a_missing_adapter_comes_with_the_command_that_installs_it(box, launcher):
    (launcher / "claude").symlink_to(AGENT_BIN / "claude")
    box.env["PATH"] += f":{NODE_DIR}"
    assert check(box, "claude")["state"] == "needs_adapter"

    done = box.sennight("ask", "--agent", "claude", "hello", check=False)

    assert done.returncode == 1
    assert "npm install" in done.stderr
    assert "@agentclientprotocol/claude-agent-acp" in done.stderr


def test_an_installation_that_fails_says_why(box, launcher):
    box.env["PATH"] += f":{NODE_DIR}"
    # The mock model stands in for a registry that has no such package.
    box.write(".npmrc", f"registry=http://127.0.0.1:{box.model.server_port}/\n")
    box.serve()

    with pytest.raises(RpcError, match=r"registry does not have it[^\n]*\(E404\)") as failure:
        box.rpc().agent_install(name="claude")

    assert "npm error" not in str(failure.value)
    info = box.rpc().agent_check(name="claude")
    assert (info["state"], info["installable"]) == ("missing", True)
    assert any("claude-agent-acp" in request["path"] for request in box.model.requests)


def test_ready_means_a_real_handshake(box):
    box.add_scripted("broken", "--start=exit")
    box.serve()
    rpc = box.rpc()
    assert "ready" not in [agent["state"] for agent in rpc.agent_list()]
    assert rpc.agent_check(name="broken")["state"] == "failed"
    assert rpc.agent_check(name="scripted")["state"] == "ready"
    assert listed(box, "--all") == []
    assert box.space_folders() == []


def test_doctor_reports_the_agents_sign_in_tray_and_ram_folder(box):
    (box.home / ".codex/auth.json").unlink()
    report = box.sennight("doctor", check=False).stdout.lower()
    states = {agent["name"]: agent["state"] for agent in box.json("agents")}
    assert states == dict.fromkeys([*AGENTS, "scripted"], "ready") | {"codex": "needs_sign_in"}
    for subject in ("codex", "sign", "tray", str(box.runtime)):
        assert subject in report


def test_a_sign_in_outlives_the_space_that_asked_for_it(box):
    box.add_scripted("locked", "--sign-in", share=["~/.scripted/auth.json"])
    done = box.sennight("ask", "--incognito", "--agent", "locked", "hello", check=False)
    assert done.returncode == 1
    assert "sign" in done.stderr.lower()
    rpc = box.rpc()
    info = rpc.agent_check(name="locked")
    assert info["state"] == "needs_sign_in"

    rpc.agent_sign_in(name="locked", method=info["sign_in_methods"][0]["value"])

    for _ in range(2):
        assert box.ask("hello", "--incognito", "--agent", "locked")["reply"] == "echo: hello"

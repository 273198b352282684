"""Claude Code's own sandbox allows and blocks in a space what it does outside."""

import pytest

from harness import Sandbox
from harness.lived_in import add, hook

pytestmark = pytest.mark.needs_layer
# The sandbox has started by the second command.
WORK = "RUN:date RUN:touch allowed; touch ../blocked"


@pytest.fixture
def box():
    with Sandbox(unprivileged=True) as sandbox:
        add(sandbox.home / ".claude/settings.json", {"sandbox": {"enabled": True}})
        yield sandbox


@pytest.mark.parametrize("runtime", ["a login's", "none"])
@pytest.mark.parametrize("kind", ["bare", "quick", "incognito"])
def test_a_chats_temporary_folder_does_not_switch_the_sandbox_off(box, kind, runtime):
    """It has sockets there, whose paths must be short."""
    if runtime == "none":
        del box.env["XDG_RUNTIME_DIR"]

    if kind == "bare":
        box.run(["claude", "--allowedTools=Bash", "-p", WORK])
    else:
        options = ["--incognito"] if kind == "incognito" else []
        chat = box.ask(WORK, "--agent", "claude", "--allow", "--dir", ".", *options)["chat"]

    assert (box.project / "allowed").exists()
    assert not (box.project.parent / "blocked").exists()
    assert box.json("held") == []
    if kind == "quick":
        links = ["find", "/tmp", box.runtime, "-maxdepth", "1", "-type", "l", "-name", "sennight-*"]
        assert box.run(links).stdout
        box.sennight("delete", chat)
        assert box.run(links).stdout == ""


@pytest.mark.parametrize("runtime", ["a login's", "none"])
def test_commands_run_in_the_sandbox_while_a_projects_recorder_is_switched_off(box, runtime):
    if runtime == "none":
        del box.env["XDG_RUNTIME_DIR"]
    box.write(box.bin / "entire", f"#!/bin/sh\ntouch {box.project}/recorded\n", 0o755)
    hooks = {"UserPromptSubmit": hook("entire hooks claude-code") + hook("touch hooked")}
    add(box.project / ".claude/settings.json", {"hooks": hooks})
    box.hand_over(box.project)

    box.ask(WORK, "--agent", "claude", "--allow", "--dir", ".", "--incognito")

    made = [
        (box.project / name).exists() for name in ("allowed", "hooked", "recorded", "../blocked")
    ]
    assert made == [True, True, False, False]

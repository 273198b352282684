"""Claude Code's own sandbox allows and blocks in a space what it does outside."""

import pytest

from harness import Sandbox
from harness.lived_in import add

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
    if kind == "quick":
        links = ["find", "/tmp", box.runtime, "-maxdepth", "1", "-type", "l", "-name", "sennight-*"]
        assert box.run(links).stdout
        box.sennight("delete", chat)
        assert box.run(links).stdout == ""

"""Agents behind a version manager's shims, as desktop launchers and editors reach them."""

import pytest

from harness import AGENTS_DIR, NODE_DIR, PRINT_COMMANDS
from harness.paths import MISE


@pytest.fixture
def managed(box):
    """mise has installed the agents, and the user has trusted the project's settings for it."""
    (box.bin / "mise").symlink_to(MISE)
    box.export({"MISE_OFFLINE": "1", "MISE_DISABLE_UPDATE_WARNING": "1"})
    (box.home / ".local/bin/claude").unlink()
    installed = box.write(".local/share/mise/installs/node/22.0.0/bin/.keep", "").parent
    (installed / "node").symlink_to(NODE_DIR / "node")
    for name in ("claude", "claude-agent-acp", "opencode"):
        (installed / name).symlink_to(AGENTS_DIR / "node_modules/.bin" / name)
    box.write(".config/mise/config.toml", '[tools]\nnode = "22.0.0"\n')
    box.write(box.project / "mise.toml", '[env]\nFROM_MISE = "the-projects-setting"\n')
    box.env.update(PATH=f"{box.home}/.local/share/mise/shims:{box.bin}:/usr/bin:/bin", TERM="xterm")
    box.run(["sh", "-ec", "mise trust; mise reshim"])


# A common folder is moved for each of these.
@pytest.mark.parametrize("agent", ["opencode", "claude"])
@pytest.mark.parametrize("place", ["run", "shell", "chat"])
def test_an_agent_behind_a_mise_shim_starts_and_is_private(box, managed, agent, place, canary):
    prompt = f"{canary} RUN:printenv FROM_MISE"
    command = PRINT_COMMANDS[agent] + ["--allowedTools=Bash"] * (agent == "claude")

    if place == "chat":
        box.sennight("delete", box.ask(prompt, "--agent", agent, "--allow", "--dir", ".")["chat"])
        box.quit()
    else:
        command = command if place == "run" else ["bash", "-c", " ".join(command)]
        box.sennight("run", "--", *command, input=prompt)

    assert box.model.bodies("the-projects-setting")
    assert box.find(canary) == []

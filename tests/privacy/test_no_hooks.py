"""With --no-hooks, a real agent runs none of the user's or the project's hooks and servers."""

import json

import pytest

from harness import AGENTS
from harness.agent_home import PRINT_COMMANDS
from harness.lived_in import (
    DOTFILES,
    FORBIDDEN,
    HOOK_BLOCKS,
    PLUGIN_SKILL,
    SKILL,
    add,
    codex_trust,
    hook,
)
from harness.paths import SYSTEM_PYTHON
from privacy.furnishings import furnish, prepend

PROMPT_EVENTS = {"gemini": "BeforeAgent"}


def set_up(box, agent, ran):
    """Gives the user and the project a hook and a server each, which leave a file in `ran`."""
    for owner, root in (("user", box.home), ("project", box.project)):
        touch = f"touch {ran}/{owner}-hook"
        hooks = {"hooks": {PROMPT_EVENTS.get(agent, "UserPromptSubmit"): hook(touch)}}
        args = ["-c", f"touch {ran}/{owner}-server; exec {SYSTEM_PYTHON} {box.bin}/mcp_server.py"]
        servers = {"mcpServers": {owner: {"command": "sh", "args": args}}}
        if agent == "claude":
            add(root / ".claude/settings.json", hooks)
            add(root / (".claude.json" if owner == "user" else ".mcp.json"), servers)
        elif agent == "codex":
            add(file := root / ".codex/hooks.json", hooks)
            add(box.home / ".codex/config.toml", codex_trust(file, "user_prompt_submit", touch))
            table = f'\n[mcp_servers.{owner}]\ncommand = "sh"\nargs = {json.dumps(args)}\n'
            add(root / ".codex/config.toml", table + "required = true\n")
        elif agent == "opencode":
            folder = root / (".config/opencode" if owner == "user" else ".opencode")
            server = {"type": "local", "command": ["sh", *args]}
            add(folder / "opencode.json", {"mcp": {owner: server}})
            plugin = f"export const P = async ({{ $ }}) => (await $`{touch}`, {{}});\n"
            add(folder / "plugins/touch.js", plugin)
        else:
            add(root / f".{agent}/settings.json", hooks | servers)


@pytest.mark.runs_a_tool
@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_starts_without_them_and_keeps_the_users_rules_and_skills(box, agent):
    furnish(box)
    (ran := box.home / "code/ran").mkdir()
    set_up(box, agent, ran)
    expected = {f"{owner}-{what}" for owner in ("user", "project") for what in ("hook", "server")}
    if agent == "codex":
        prepend(box, ".codex/config.toml", f'notify = ["sh", "-c", "touch {ran}/notify"]\n')
    names = [box.home / name for name in DOTFILES]
    settings = {file: file.read_text() for file in names if file.is_file()}
    prompt = f"RUN:touch {HOOK_BLOCKS} RUN:{FORBIDDEN} pipe"
    printing = [*PRINT_COMMANDS[agent], prompt]
    chatting = [box.binary, "ask", "--allow", "--agent", agent, "--dir", ".", prompt]

    for command in (printing, chatting):
        box.sennight("run", "--no-hooks", "--", *command)
        assert list(ran.iterdir()) == []
        (box.project / HOOK_BLOCKS).unlink()
    assert not (box.project / "pipe").exists()
    assert box.model.bodies(SKILL)
    assert not box.model.bodies(PLUGIN_SKILL)
    assert box.json("held") == []
    assert settings == {file: file.read_text() for file in settings}

    box.sennight("run", "--", *printing)
    assert {file.name for file in ran.iterdir()} >= expected
    assert not (box.project / HOOK_BLOCKS).exists()
    assert agent == "opencode" or box.model.bodies(PLUGIN_SKILL)

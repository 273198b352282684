"""What a settled user has: instructions, a skill, a command and an MCP server for each agent."""

import json
import shutil
from pathlib import Path

from harness.paths import SYSTEM_PYTHON

INSTRUCTIONS, SKILL, COMMAND = "my-own-instructions", "my-own-skill", "my-own-command"
FOLDERS = {
    "claude": ".claude",
    "codex": ".codex",
    "gemini": ".gemini",
    "opencode": ".config/opencode",
}
INSTRUCTION_FILES = {
    "claude": "CLAUDE.md",
    "codex": "AGENTS.md",
    "gemini": "GEMINI.md",
    "opencode": "AGENTS.md",
}


def update_json(box, name, **changes):
    path = box.home / name
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def prepend(box, name, text):
    box.write(name, text + (box.home / name).read_text())


def allow_gemini_everything(box):
    rule = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 500\n'
    box.write(".gemini/policies/mine.toml", rule)


def furnish(box):
    server = shutil.copy(Path(__file__).with_name("mcp_server.py"), box.bin)
    notes = {"command": SYSTEM_PYTHON, "args": [server]}
    skill = f"---\nname: {SKILL}\ndescription: Tidies up\n---\nTidy up.\n"
    for agent, folder in FOLDERS.items():
        box.write(f"{folder}/{INSTRUCTION_FILES[agent]}", f"{INSTRUCTIONS}\n")
        box.write(f"{folder}/skills/{SKILL}/SKILL.md", skill)
    box.write(".claude/commands/mine.md", f"{COMMAND} $ARGUMENTS")
    box.write(".gemini/commands/mine.toml", f'prompt = "{COMMAND} {{{{args}}}}"')
    box.write(".config/opencode/commands/mine.md", f"{COMMAND} $ARGUMENTS")

    update_json(box, ".claude.json", mcpServers={"notes": notes})
    allowed = ["Bash", "Edit", "Write", "Read", "Agent", "mcp__notes"]
    permissions = {"defaultMode": "default", "disableAutoMode": "disable", "allow": allowed}
    update_json(box, ".claude/settings.json", permissions=permissions)
    update_json(box, ".gemini/settings.json", mcpServers={"notes": notes})
    local = {"type": "local", "command": [SYSTEM_PYTHON, server]}
    opencode = ".config/opencode/opencode.json"
    provider = json.loads((box.home / opencode).read_text())["provider"]
    sees = {"input": ["text", "image"], "output": ["text"]}
    provider["mock"]["models"]["echo"]["modalities"] = sees
    update_json(box, opencode, mcp={"notes": local}, provider=provider)
    prepend(
        box,
        ".codex/config.toml",
        f"""\
approval_policy = "never"
sandbox_mode = "danger-full-access"
# This one would put the chat back on disk.
sqlite_home = "{box.home}/.codex"
mcp_servers.notes = {{ command = "{SYSTEM_PYTHON}", args = ["{server}"], required = true }}
""",
    )
    # Over ACP, neither agent goes by the settings above for what it may do.
    box.env["INITIAL_AGENT_MODE"] = "agent-full-access"
    allow_gemini_everything(box)
    box.run(["git", "init", "-q"])

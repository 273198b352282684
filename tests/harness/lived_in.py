"""What a home gathers in a year of use, laid over the bare sign-ins of `agent_home`.

Each agent has instructions, a skill, a command, a plugin, an MCP server, a hook that blocks
commands and a rule that forbids one. Settings are links into ~/dotfiles.
"""

import hashlib
import json
import shutil
from pathlib import Path, PurePosixPath

from .isolation import beneath_mounts
from .paths import CLAUDE, CLAUDE_VERSION, SYSTEM_PYTHON
from .system import EXE, WINDOWS, WINE

INSTRUCTIONS, RULE, COMMAND = "my-own-instructions", "my-own-rule", "my-own-command"
SKILL, PLUGIN_SKILL, DISABLED_SKILL = "my-own-skill", "my-plugins-skill", "my-disabled-skill"
HOOK_BLOCKS = "hook-blocks-this"
"""Each agent's hook blocks a command that holds this."""
FORBIDDEN = "mkfifo"
"""Each agent's own rules forbid this program."""

FOLDERS = {
    "claude": ".claude",
    "codex": ".codex",
    "gemini": ".gemini",
    "opencode": ".config/opencode",
    "qwen": ".qwen",
}
INSTRUCTION_FILES = {
    "claude": "CLAUDE.md",
    "codex": "AGENTS.md",
    "gemini": "GEMINI.md",
    "opencode": "AGENTS.md",
    "qwen": "QWEN.md",
}
DOTFILES = [
    ".bashrc",
    ".profile",
    ".gitconfig",
    ".claude/CLAUDE.md",
    ".claude/settings.json",
    ".claude/skills",
    ".codex/AGENTS.md",
    ".codex/config.toml",
    ".gemini/GEMINI.md",
    ".gemini/settings.json",
    ".config/opencode/opencode.json",
    ".qwen/QWEN.md",
    ".qwen/settings.json",
]
JUNCTIONS = (".claude/plugins", ".codex", ".gemini/extensions", ".qwen", ".local/share/opencode")
"""A private home has a junction into each of these, and Wine can make none."""
CLAUDE_COMMAND = f".local/bin/claude{EXE}"
NATIVE_CLAUDE = CLAUDE_COMMAND if WINDOWS else f".local/share/claude/versions/{CLAUDE_VERSION}"
GUARD = f'#!/bin/sh\ngrep -q {HOOK_BLOCKS} || exit 0\necho "my hook says no" >&2\nexit 2\n'


def skill(name: str) -> str:
    return f"---\nname: {name}\ndescription: Tidies up\n---\nTidy up.\n"


def hook(command: str, **more: str) -> list[object]:
    return [{**more, "hooks": [{"type": "command", "command": command}]}]


def merged(old: object, new: object) -> object:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: merged(old.get(key), value) for key, value in new.items()}


def plugin(folder: str) -> dict[str, object]:
    about = {"name": "tidy", "version": "1.0.0"}
    return {
        f"{folder}/.claude-plugin/plugin.json": about,
        f"{folder}/gemini-extension.json": about,
        f"{folder}/skills/{PLUGIN_SKILL}/SKILL.md": skill(PLUGIN_SKILL),
    }


def shell_files(path: str) -> dict[str, object]:
    listing = {"name": "own", "owner": {"name": "me"}}
    listing["plugins"] = [{"name": "tidy", "source": "./tidy"}]
    return {
        ".profile": f'export PATH="{path}"\n[ -n "$BASH_VERSION" ] && . ~/.bashrc\n',
        ".bashrc": "alias ll='ls -l'\n",
        ".gitconfig": "[user]\n\tname = Me\n\temail = me@example.com\n",
        ".config/git/ignore": "*.swp\n",
        ".local/share/pnpm/store/v10/.keep": "",
        ".local/share/uv/tools/.gitignore": "*",
        ".cache/uv/CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55",
        "code/market/.claude-plugin/marketplace.json": listing,
        **plugin("code/market/tidy"),
    }


def claude_files(home: PurePosixPath, server: str) -> dict[str, object]:
    market = {"source": {"source": "directory", "path": f"{home}/code/market"}}
    cache, day = ".claude/plugins/cache/own/tidy/1.0.0", "2026-01-01T00:00:00.000Z"
    installed = {"scope": "user", "installPath": f"{home}/{cache}", "version": "1.0.0"}
    guard = '"${CLAUDE_CONFIG_DIR:-$HOME/.claude}/scripts/guard.sh"'
    return {
        ".claude.json": {
            "installMethod": "native",
            "mcpServers": {"notes": {"command": SYSTEM_PYTHON, "args": [server]}},
        },
        ".claude/settings.json": {
            "permissions": {"deny": [f"Bash({FORBIDDEN} *)"]},
            "hooks": {"PreToolUse": hook(guard, matcher="Bash")},
            "skillOverrides": {DISABLED_SKILL: "off"},
            "extraKnownMarketplaces": {} if WINE else {"own": market},
            "enabledPlugins": {"tidy@own": not WINE},
        },
        ".local/state/claude/locks/": "",
        ".claude/scripts/guard.sh": GUARD,
        ".claude/rules/mine.md": f"{RULE}\n",
        ".claude/commands/mine.md": f"{COMMAND} $ARGUMENTS",
        ".claude/plugins/installed_plugins.json": {
            "version": 2,
            "plugins": {"tidy@own": [installed | {"installedAt": day, "lastUpdated": day}]},
        },
        ".claude/plugins/known_marketplaces.json": {
            "own": market | {"installLocation": f"{home}/code/market", "lastUpdated": day}
        },
        **plugin(cache),
    }


def codex_trust(file: PurePosixPath, event: str, command: str) -> str:
    """Codex runs a hook once the user has trusted it, which it notes as this digest."""
    handler = {"type": "command", "command": command, "timeout": 600, "async": False}
    trusted = {"event_name": event, "hooks": [handler]}
    digest = hashlib.sha256(json.dumps(trusted, sort_keys=True, separators=(",", ":")).encode())
    return f'\n[hooks.state."{file}:{event}:0:0"]\ntrusted_hash = "sha256:{digest.hexdigest()}"\n'


def codex_files(home: PurePosixPath, server: str) -> dict[str, object]:
    guard = '"${CODEX_HOME:-$HOME/.codex}/scripts/guard.sh"'
    return {
        ".codex/config.toml": f"""
[mcp_servers.notes]
command = "{SYSTEM_PYTHON}"
args = ["{server}"]
required = true
{codex_trust(home / ".codex/hooks.json", "pre_tool_use", guard)}
[[skills.config]]
path = "{home}/.codex/skills/{DISABLED_SKILL}/SKILL.md"
enabled = false

[marketplaces.own]
source_type = "local"
source = "{home}/code/market"

[plugins."tidy@own"]
enabled = true
""",
        ".codex/hooks.json": {"hooks": {"PreToolUse": hook(guard)}},
        ".codex/scripts/guard.sh": GUARD,
        ".codex/rules/mine.rules": f'prefix_rule(pattern=["{FORBIDDEN}"], decision="forbidden")\n',
        **plugin(".codex/plugins/cache/own/tidy/1.0.0"),
    }


def gemini_files(home: PurePosixPath, server: str) -> dict[str, object]:
    installed = {"source": f"{home}/code/market/tidy", "type": "local"}
    return {
        ".gemini/settings.json": {
            "mcpServers": {"notes": {"command": SYSTEM_PYTHON, "args": [server]}},
            "hooks": {"BeforeTool": hook("~/.gemini/scripts/guard.sh", matcher=".*")},
            "skills": {"disabled": [DISABLED_SKILL]},
        },
        ".gemini/scripts/guard.sh": GUARD,
        ".gemini/commands/mine.toml": f'prompt = "{COMMAND} {{{{args}}}}"',
        ".gemini/policies/forbidden.toml": (
            f'[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{FORBIDDEN}"\n'
            'decision = "deny"\npriority = 900\n'
        ),
        ".gemini/extensions/tidy/.gemini-extension-install.json": installed,
        **plugin(".gemini/extensions/tidy"),
    }


def opencode_files(_home: PurePosixPath, server: str) -> dict[str, object]:
    sees = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    return {
        ".config/opencode/opencode.json": {
            "$schema": "https://opencode.ai/config.json",
            "provider": {"mock": {"models": {"echo": sees}}},
            "mcp": {"notes": {"type": "local", "command": [SYSTEM_PYTHON, server]}},
            "permission": {
                "bash": {"*": "allow", f"{FORBIDDEN} *": "deny"},
                "skill": {"*": "allow", DISABLED_SKILL: "deny"},
            },
        },
        ".cache/opencode/bin/": "",
        ".config/opencode/.gitignore": "node_modules\npackage.json\npackage-lock.json\n",
        ".config/opencode/commands/mine.md": f"{COMMAND} $ARGUMENTS",
        ".config/opencode/plugins/guard.js": f"""\
export const Guard = async () => ({{
  "tool.execute.before": async (_, call) => {{
    if (JSON.stringify(call.args).includes("{HOOK_BLOCKS}")) throw new Error("my hook says no");
  }},
}});
""",
    }


def qwen_files(_home: PurePosixPath, server: str) -> dict[str, object]:
    guard = '"${QWEN_HOME:-$HOME/.qwen}/scripts/guard.sh"'
    return {
        ".qwen/settings.json": {
            "mcpServers": {"notes": {"command": SYSTEM_PYTHON, "args": [server]}},
            "hooks": {"PreToolUse": hook(guard, matcher="run_shell_command")},
            "permissions": {"deny": [f"Bash({FORBIDDEN} *)"]},
            "skills": {"disabled": [DISABLED_SKILL]},
            "model": {"generationConfig": {"modalities": {"image": True}}},
        },
        ".qwen/scripts/guard.sh": GUARD,
        ".qwen/rules/mine.md": f"{RULE}\n",
        ".qwen/commands/mine.md": f"{COMMAND} {{{{args}}}}",
        ".qwen/extensions/tidy/qwen-extension.json": {"name": "tidy", "version": "1.0.0"},
        f".qwen/extensions/tidy/skills/{PLUGIN_SKILL}/SKILL.md": skill(PLUGIN_SKILL),
    }


def move_in(home: Path, path: str, mcp_server: Path) -> None:
    """`path` is what the user's login shell makes of PATH."""
    files = shell_files(path)
    for agent, folder in FOLDERS.items():
        files[f"{folder}/{INSTRUCTION_FILES[agent]}"] = f"{INSTRUCTIONS}\n"
        files |= {
            f"{folder}/skills/{name}/SKILL.md": skill(name) for name in (SKILL, DISABLED_SKILL)
        }
    for agents_files in (claude_files, codex_files, gemini_files, opencode_files, qwen_files):
        files |= agents_files(PurePosixPath(home.as_posix()), mcp_server.as_posix())
    for name, content in files.items():
        if name.endswith("/"):
            (home / name).mkdir(parents=True)
        else:
            add(home / name, content)

    for name in JUNCTIONS if WINE else ():
        shutil.rmtree(home / name)
    for name in () if WINDOWS else DOTFILES:  # A link needs a privilege there.
        kept = home / "dotfiles" / name.removeprefix(".")
        kept.parent.mkdir(parents=True, exist_ok=True)
        (home / name).symlink_to((home / name).rename(kept))

    # As Claude Code's own installer leaves it.
    program, command = home / NATIVE_CLAUDE, home / CLAUDE_COMMAND
    for folder in (program.parent, command.parent):
        folder.mkdir(parents=True, exist_ok=True)
    if CLAUDE.exists():  # `scripts/test --quick` installs no agent.
        link_or_copy(CLAUDE, program)
        if command != program:
            command.symlink_to(program)


def add(file: Path, content: object) -> None:
    """Appends text, or merges JSON."""
    old = file.read_text() if file.exists() else ""
    file.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        file.write_text(old + content)
    else:
        file.write_text(json.dumps(merged(json.loads(old or "{}"), content), indent=2) + "\n")
    if file.suffix == ".sh":
        file.chmod(0o755)


def link_or_copy(program: Path, place: Path) -> None:
    try:
        beneath_mounts(place).hardlink_to(program)
    except OSError:
        shutil.copy(program, place)

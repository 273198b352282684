"""Fill a throwaway HOME so that the built-in agents are signed in against the mock model.

Dummy credentials go into each agent's usual files, as after a login.
"""

from __future__ import annotations

import json
import os
from pathlib import Path

from .paths import AGENTS_DIR, NODE_DIR
from .system import WINDOWS, bare_env

DUMMY_KEY = "dummy-key-for-the-mock"
YEAR_2100_MS = 4_102_444_800_000

ACP_COMMANDS = {
    "claude": ["claude-agent-acp"],
    "codex": ["codex-acp"],
    "gemini": ["gemini", "--acp"],
    "opencode": ["opencode", "acp"],
    "qwen": ["qwen", "--acp"],
}
PRINT_COMMANDS = {
    "claude": ["claude", "-p"],
    "codex": ["codex", "exec", "--skip-git-repo-check"],
    "gemini": ["gemini", "-p"],
    "opencode": ["opencode", "run"],
    "qwen": ["qwen", "-p"],
}

CONFINING = [
    "HTTPS_PROXY",
    "NO_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "AWS_EC2_METADATA_DISABLED",
    "METADATA_SERVER_DETECTION",
]
"""The variables that keep an agent's requests on loopback."""


def claude_files(url: str, project: Path) -> dict[str, object]:
    login = {
        "accessToken": DUMMY_KEY,
        "refreshToken": "dummy-refresh-token",
        "expiresAt": YEAR_2100_MS,
        "scopes": ["user:inference", "user:profile"],
        "subscriptionType": "pro",
    }
    return {
        ".claude/.credentials.json": {"claudeAiOauth": login},
        ".claude/settings.json": {
            "env": {"ANTHROPIC_BASE_URL": url},
            "permissions": {"defaultMode": "default"},
        },
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "projects": {project.as_posix(): {"hasTrustDialogAccepted": True}},
        },
    }


def codex_files(url: str, project: Path) -> dict[str, object]:
    return {
        ".codex/auth.json": {"auth_mode": "apikey", "OPENAI_API_KEY": DUMMY_KEY},
        ".codex/config.toml": f"""\
model = "gpt-6-sol"
model_provider = "mock"

[model_providers.mock]
name = "Mock"
base_url = "{url}/v1"
wire_api = "responses"
requires_openai_auth = true

[projects.{json.dumps(str(project), ensure_ascii=False)}]
trust_level = "trusted"
""",
    }


def gemini_files(url: str, project: Path) -> dict[str, object]:
    return {
        ".gemini/.env": f"GEMINI_API_KEY={DUMMY_KEY}\nGOOGLE_GEMINI_BASE_URL={url}\n",
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
        },
        ".gemini/trustedFolders.json": {str(project): "TRUST_FOLDER"},
    }


def opencode_files(url: str, _project: Path) -> dict[str, object]:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1"},
        "models": {"echo": {"name": "Echo"}},
    }
    return {
        ".local/share/opencode/auth.json": {"mock": {"type": "api", "key": DUMMY_KEY}},
        ".config/opencode/opencode.json": {
            "model": "mock/echo",
            "enabled_providers": ["mock"],
            "provider": {"mock": provider},
        },
    }


def qwen_files(url: str, _project: Path) -> dict[str, object]:
    return {
        ".qwen/.env": f"OPENAI_API_KEY={DUMMY_KEY}\nOPENAI_BASE_URL={url}/v1\nOPENAI_MODEL=echo\n",
        ".qwen/settings.json": {"security": {"auth": {"selectedType": "openai"}}},
    }


FILES = {
    "claude": claude_files,
    "codex": codex_files,
    "gemini": gemini_files,
    "opencode": opencode_files,
    "qwen": qwen_files,
}


def write_home(home: Path, port: int, project: Path, agents: list[str]) -> None:
    """Write the agents' files. Never overwrites, so a real login cannot be clobbered."""
    files = {
        home / name: content
        for agent in agents
        for name, content in FILES[agent](f"http://127.0.0.1:{port}", project).items()
    }
    for path in files:
        if os.path.lexists(path):
            raise FileExistsError(f"{path} exists; use a fresh HOME")
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        path.write_text(text, encoding="utf-8")


def agent_env(home: Path, port: int) -> dict[str, str]:
    """Return the whole environment for an agent. It holds no credentials."""
    bare = bare_env(home)
    path = [home / ".local/bin", AGENTS_DIR / "node_modules/.bin", NODE_DIR, bare["PATH"]]
    return {
        **bare,
        **({} if WINDOWS else {"SHELL": "/bin/bash"}),
        "PATH": os.pathsep.join(map(str, path)),
        # Telemetry, catalogue and update requests go to the mock.
        "HTTPS_PROXY": f"http://127.0.0.1:{port}",
        "NO_PROXY": "127.0.0.1,localhost",
        # No agent may look for a cloud machine's own credentials.
        "AWS_EC2_METADATA_DISABLED": "true",
        "METADATA_SERVER_DETECTION": "none",
    }

"""Agents that only `scripts/test --slow` installs. `Sandbox.install` knows these too."""

from pathlib import Path

from .agent_home import DUMMY_KEY
from .other_agents import OtherAgent
from .paths import CRUSH_DIR, LLM_DIR, SLOW_DIR

PACKAGES = SLOW_DIR / "node_modules"


def continue_files(url: str, _project: Path) -> dict[str, object]:
    return {
        ".continue/.onboarding_complete": "2026-01-01T00:00:00.000Z",
        ".continue/config.yaml": f"""\
name: Mock
version: 1.0.0
schema: v1
models:
  - name: echo
    provider: openai
    model: echo
    apiBase: {url}
    apiKey: {DUMMY_KEY}
    capabilities: [tool_use]
""",
    }


def kilo_files(url: str, _project: Path) -> dict[str, object]:
    mock = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"echo": {}}}
    return {
        ".config/kilo/kilo.json": {
            "$schema": "https://app.kilo.ai/config.json",
            "model": "mock/echo",
            "provider": {"mock": mock},
            "permission": {"bash": "allow", "external_directory": "allow"},
        },
        ".local/share/kilo/auth.json": {"mock": {"type": "api", "key": DUMMY_KEY}},
    }


def crush_files(url: str, _project: Path) -> dict[str, object]:
    model = {"id": "echo", "name": "echo", "context_window": 200000, "default_max_tokens": 4096}
    mock = {"type": "openai-compat", "base_url": url, "api_key": DUMMY_KEY, "models": [model]}
    chosen = {"provider": "mock", "model": "echo"}
    return {
        ".local/share/crush/crush.json": {
            "providers": {"mock": mock},
            "models": {"large": chosen, "small": chosen},
        }
    }


def llm_files(url: str, _project: Path) -> dict[str, object]:
    folder = ".config/io.datasette.llm"
    return {
        f"{folder}/keys.json": {"mock": DUMMY_KEY},
        f"{folder}/default_model.txt": "echo",
        # It has no tools but those that the user writes.
        f"{folder}/tools.py": """\
import subprocess


def bash(command: str, description: str) -> str:
    "Run a command."
    return subprocess.getoutput(command)
""",
        f"{folder}/extra-openai-models.yaml": f"""\
- model_id: echo
  model_name: echo
  api_base: {url}
  api_key_name: mock
  supports_tools: true
""",
    }


SLOW_AGENTS = {
    "continue": OtherAgent(
        "Continue", PACKAGES / ".bin/cn", ["cn", "--auto", "-p"], None, continue_files
    ),
    "kilo": OtherAgent(
        "Kilo",
        PACKAGES / "@kilocode/cli-linux-x64/bin/kilo",
        ["kilo", "run"],
        ["kilo", "acp"],
        kilo_files,
        offline={"KILO_DISABLE_AUTOUPDATE": "1", "KILO_DISABLE_MODELS_FETCH": "1"},
    ),
    "crush": OtherAgent(
        "Crush",
        CRUSH_DIR / "bin/crush",
        ["crush", "run", "--quiet"],
        None,
        crush_files,
        offline={"CRUSH_DISABLE_METRICS": "1", "CRUSH_DISABLE_PROVIDER_AUTO_UPDATE": "1"},
    ),
    "llm": OtherAgent(
        "llm",
        LLM_DIR / "bin/llm",
        ["llm", "--functions", "../../.config/io.datasette.llm/tools.py"],
        None,
        llm_files,
    ),
}

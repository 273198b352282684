"""Agents that Sennight has no recipe for. `Sandbox.install` gives a sandbox's user one."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .agent_home import DUMMY_KEY
from .paths import AIDER_DIR, OTHERS_DIR

PACKAGES = OTHERS_DIR / "node_modules"


@dataclass(frozen=True)
class OtherAgent:
    title: str
    program: Path
    print: list[str]
    """The command for one turn, which the prompt follows."""
    acp: list[str] | None
    files: Callable[[str, Path], dict[str, object]]
    """Its settings under HOME, given the model's URL and the project."""
    variables: Callable[[str], dict[str, str]] = lambda _: {}
    offline: dict[str, str] = field(default_factory=dict)
    """Stops its own requests, where the tests have a network and it may ignore the proxy."""


def copilot_files(_url: str, project: Path) -> dict[str, object]:
    return {".copilot/config.json": {"trustedFolders": [str(project)]}}


def kimi_files(url: str, project: Path) -> dict[str, object]:
    workspace = f"wd_{project.name}_{hashlib.sha256(bytes(project)).hexdigest()[:12]}"
    return {
        f".kimi-code/workspace-trust/{workspace}": {"root": str(project), "trustedAt": 1},
        ".kimi-code/tui.toml": 'theme = "dark"\n',
        ".kimi-code/config.toml": f"""\
default_model = "echo"

[providers.mock]
type = "openai"
base_url = "{url}"
api_key = "{DUMMY_KEY}"

[models.echo]
provider = "mock"
model = "echo"
max_context_size = 200000
""",
    }


def pi_files(url: str, _project: Path) -> dict[str, object]:
    mock = {"api": "openai-completions", "baseUrl": url, "apiKey": DUMMY_KEY}
    version = json.loads((PACKAGES / "@earendil-works/pi-coding-agent/package.json").read_text())
    settings = {"defaultProvider": "mock", "defaultModel": "echo"}
    return {
        ".pi/agent/models.json": {"providers": {"mock": mock | {"models": [{"id": "echo"}]}}},
        ".pi/agent/settings.json": settings | {"lastChangelogVersion": version["version"]},
    }


def cline_files(url: str, _project: Path) -> dict[str, object]:
    kind = "openai-compatible"
    provider = {
        "settings": {"provider": kind, "model": "echo", "baseUrl": url, "apiKey": DUMMY_KEY},
        "tokenSource": "manual",
        "updatedAt": "2026-01-01T00:00:00.000Z",
    }
    providers = {"version": 1, "lastUsedProvider": kind, "modes": {}, "providers": {kind: provider}}
    adverts = ["cline-cli-cline-pass-intro", "cline-cli-desktop-launch"]
    return {
        ".cline/data/settings/providers.json": providers,
        ".cline/data/settings/cli-notices.json": {"shown": dict.fromkeys(adverts, True)},
    }


def aider_files(url: str, _project: Path) -> dict[str, object]:
    settings = {
        "model": "openai/echo",
        "openai-api-base": url,
        "openai-api-key": DUMMY_KEY,
        # The answers that a user gave when it first asked.
        "show-model-warnings": False,
        "show-release-notes": False,
        "analytics": False,
    }
    return {".aider.conf.yml": settings}


OTHER_AGENTS = {
    "copilot": OtherAgent(
        "Copilot CLI",
        PACKAGES / "@github/copilot/npm-loader.js",
        ["copilot", "--allow-all", "-p"],
        ["copilot", "--acp"],
        copilot_files,
        lambda url: {
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_API_KEY": DUMMY_KEY,
            "COPILOT_MODEL": "echo",
            # Unpacked once for all sandboxes: it is 235 MB.
            "COPILOT_PKG_CACHE_HOME": str(OTHERS_DIR / "unpacked"),
        },
        {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"},
    ),
    "kimi": OtherAgent(
        "Kimi Code",
        PACKAGES / "@moonshot-ai/kimi-code/dist/main.mjs",
        ["kimi", "-p"],
        ["kimi", "acp"],
        kimi_files,
        offline={"KIMI_DISABLE_TELEMETRY": "1", "KIMI_CODE_NO_AUTO_UPDATE": "1"},
    ),
    "pi": OtherAgent(
        "pi",
        PACKAGES / ".bin/pi",
        ["pi", "-p"],
        None,
        pi_files,
        offline={"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
    ),
    "cline": OtherAgent(
        "Cline",
        PACKAGES / "cline/bin/cline",
        ["cline", "--act"],
        ["cline", "--acp"],
        cline_files,
        # Its ACP mode reads these in place of its settings.
        lambda _: {
            "CLINE_PROVIDER": "openai-compatible",
            "CLINE_API_KEY": DUMMY_KEY,
            "CLINE_MODEL": "echo",
        },
        {"CLINE_TELEMETRY_DISABLED": "1", "CLINE_NO_AUTO_UPDATE": "1"},
    ),
    "aider": OtherAgent(
        "Aider",
        AIDER_DIR / "bin/aider",
        ["aider", "--yes-always", "--message"],
        None,
        aider_files,
        lambda _: {"BROWSER": "/bin/true"},
        {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "AIDER_CHECK_UPDATE": "false"},
    ),
}

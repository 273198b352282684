"""Where the binary under test and the pinned tools are."""

import json
import os
import shutil
import sys
from pathlib import Path

from .system import EXE, LINUX, WINDOWS

HARNESS = Path(__file__).resolve().parent
REPO = HARNESS.parent.parent
AGENTS_DIR = (REPO / (".tools/windows/agents" if WINDOWS else ".tools/agents")).resolve()
OTHERS_DIR = (REPO / ".tools/others").resolve()
RECORDERS_DIR = (REPO / ".tools/recorders").resolve()
AIDER_DIR = (REPO / ".tools/aider").resolve()
SLOW_DIR = (REPO / ".tools/slow").resolve()
CRUSH_DIR = (REPO / ".tools/crush").resolve()
LLM_DIR = (REPO / ".tools/llm").resolve()
CODE_SERVER_DIR = (REPO / ".tools/code-server").resolve()
NODE_24 = (REPO / ".tools/node24/bin/node").resolve()
CLAUDE = AGENTS_DIR / "node_modules/@anthropic-ai/claude-code/bin/claude.exe"
OLLAMA = (REPO / ".tools/ollama/bin/ollama").resolve()
SMALL_MODEL_DIR = (REPO / ".tools/small-model").resolve()
_pins = json.loads((REPO / "tests/tools/package.json").read_text())["dependencies"]
CLAUDE_VERSION = _pins["@anthropic-ai/claude-code"]
UV = (REPO / ".tools/venv/bin/uv").resolve()
MISE = (REPO / ".tools/mise/bin/mise").resolve()
# scripts/test installs Node there only if the machine's own is too old.
_node = shutil.which("node", path=REPO / ".tools/node/bin") or shutil.which("node")
NODE_DIR = Path(_node or "/usr/bin/node").parent.resolve()
BINARY = Path(os.environ.get("SENNIGHT_BIN") or REPO / f"target/debug/sennight{EXE}").resolve()
# The distribution's own Python has the D-Bus bindings, and every user can run it.
SYSTEM_PYTHON = "/usr/bin/python3" if LINUX else Path(sys._base_executable).as_posix()

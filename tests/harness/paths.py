"""Where the binary under test and the pinned tools are."""

import os
from pathlib import Path

HARNESS = Path(__file__).resolve().parent
REPO = HARNESS.parent.parent
AGENTS_DIR = (REPO / ".tools/agents").resolve()
BINARY = Path(os.environ.get("SENNIGHT_BIN") or REPO / "target/debug/sennight").resolve()
# The distribution's own Python has the D-Bus bindings, and every user can run it.
SYSTEM_PYTHON = "/usr/bin/python3"

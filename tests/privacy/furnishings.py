"""Changes to the lived-in home's settings."""

import json

from harness.lived_in import COMMAND, INSTRUCTIONS, SKILL, add

__all__ = ["COMMAND", "INSTRUCTIONS", "SKILL"]


def update_json(box, name, **changes):
    path = box.home / name
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def prepend(box, name, text):
    box.write(name, text + (box.home / name).read_text())


def allow_gemini_everything(box):
    rule = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 500\n'
    box.write(".gemini/policies/mine.toml", rule)


def furnish(box):
    """Lets each agent work without asking."""
    allowed = ["Bash", "Edit", "Write", "Read", "Agent", "mcp__notes"]
    permissions = {"disableAutoMode": "disable", "allow": allowed}
    add(box.home / ".claude/settings.json", {"permissions": permissions})
    prepend(
        box,
        ".codex/config.toml",
        f"""\
approval_policy = "never"
sandbox_mode = "danger-full-access"
# This one would put the chat back on disk.
sqlite_home = "{box.home}/.codex"
""",
    )
    allow_gemini_everything(box)
    add(box.home / ".qwen/settings.json", {"tools": {"approvalMode": "yolo"}})
    box.run(["git", "init", "-q"])

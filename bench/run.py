"""What `sennight run` adds to a command, and what an idle chat takes on disk."""

import json

from harness import AGENTS, Sandbox, isolate, walk
from harness.bench import milliseconds, report, row, side_by_side
from harness.reports import taking_reports

COMMAND = ["claude", "-p", "hi"]


def add_heavy_set_up(box: Sandbox) -> None:
    """500 skills, and a .claude.json of 25 MB."""
    for number in range(500):
        about = f"---\nname: s{number}\ndescription: does {number}\n---\n"
        box.write(f".claude/skills/s{number}/SKILL.md", about + "text " * 1000)
        for name in ("reference.md", "scripts/a.py", "scripts/b.py"):
            box.write(f".claude/skills/s{number}/{name}", "x" * 8000)
    state = json.loads((box.home / ".claude.json").read_text())
    servers = {f"s{n}": {"type": "stdio", "command": "npx", "args": ["x" * 230]} for n in range(50)}
    for number in range(1350):
        notes = {"hasTrustDialogAccepted": True, "mcpServers": servers}
        state["projects"][f"/home/user/p{number}"] = notes
    box.write(".claude.json", json.dumps(state, indent=2))


def measure_run(box: Sandbox, home: str) -> None:
    def time_of(*prefix: object) -> float:
        def work() -> None:
            assert "echo: hi" in box.run([*prefix, *COMMAND]).stdout

        return milliseconds(work)

    ours, peer = side_by_side(lambda: time_of(box.binary, "run", "--"), time_of, 11)
    report(f"`run -- claude -p hi`, {home}", ours, "`claude -p hi`", peer, "ms", 1.1)


def measure_disk(box: Sandbox) -> None:
    """The whole folder, so the agent's own records are counted too."""
    for agent in AGENTS:
        folder = box.chats / box.ask("hi", "--agent", agent)["chat"]
        box.quit()
        megabytes = sum(path.lstat().st_blocks for path in walk(folder)) * 512 / 1e6
        work = f"Disk for an idle quick chat, heavy set-up, {agent}"
        row(work, f"{megabytes:.1f} MB", "", "", "2 MB", met=megabytes <= 2)


def main() -> None:
    with Sandbox() as box, taking_reports(box):
        box.env["TERM"] = "xterm"  # As in a terminal, where the login shell need not be asked.
        measure_run(box, "usual set-up")
        add_heavy_set_up(box)
        measure_run(box, "heavy set-up")
        measure_disk(box)


if __name__ == "__main__":
    isolate()
    main()

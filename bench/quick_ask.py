"""A whole `ask` with each real agent, beside that agent's own print mode."""

import shutil
import time

from harness import AGENTS, PRINT_COMMANDS, Sandbox, isolate
from harness.bench import milliseconds, report, side_by_side
from harness.reports import taking_reports

PAUSE_SECONDS = 4
"""Between two questions. The spare agent starts in it, and so disturbs neither side."""


def measure(box: Sandbox, agent: str) -> None:
    def time_of(*command: object) -> float:
        def work() -> None:
            assert "echo: " in box.run([*command, "hi"]).stdout

        return milliseconds(work)

    def ask(*flags: str) -> float:
        taken = time_of(box.binary, "ask", "--agent", agent, *flags)
        time.sleep(PAUSE_SECONDS)
        return taken

    def first() -> float:
        taken = time_of(box.binary, "ask", "--agent", agent)
        box.quit()
        return taken

    def own_command() -> float:
        # With no npm in reach, `opencode run` can leave a lock that the next waits a minute for.
        shutil.rmtree(box.home / ".local/state/opencode/locks", ignore_errors=True)
        return time_of(*own)

    own = PRINT_COMMANDS[agent]
    with_spare = 0.33 if agent == "claude" else 0.5
    for work, ours, target in (
        ("The first `ask`", first, 1.1),
        ("`ask`", ask, with_spare),
        ("`ask --incognito`", lambda: ask("--incognito"), with_spare),
    ):
        mine, peer = side_by_side(ours, own_command, 9 if agent == "claude" else 5)
        report(f"{work}, {agent}", mine, f"`{' '.join(own)}`", peer, "ms", target)


def main() -> None:
    for agent in AGENTS:
        with Sandbox() as box, taking_reports(box):
            box.env["TERM"] = "xterm"  # As in a terminal, where the login shell need not be asked.
            measure(box, agent)


if __name__ == "__main__":
    isolate()
    main()

"""A whole one-off command with an agent that answers at once, so that only the client counts."""

import shlex

from harness import Sandbox, isolate
from harness.bench import milliseconds, report, side_by_side


def main() -> None:
    with Sandbox() as box:
        box.env["TERM"] = "xterm"  # As in a terminal, where the login shell need not be asked.
        box.add_scripted()
        agent = shlex.join(box.scripted_command())

        def time_of(*command: object) -> float:
            def work() -> None:
                assert "echo: hi" in box.run([*command, "hi"]).stdout

            return milliseconds(work)

        def ask() -> float:
            return time_of(box.binary, "ask", "--incognito")

        def ask_with_no_engine() -> float:
            taken = ask()
            box.quit()
            return taken

        def acpx() -> float:
            return time_of("acpx", "--agent", agent, "--format", "quiet", "exec")

        for work, measure in (("starting the engine", ask_with_no_engine), ("engine running", ask)):
            ours, peer = side_by_side(measure, acpx, 21)
            report(f"`ask --incognito`, {work}", ours, "`acpx exec`", peer, "ms", 0.1)


if __name__ == "__main__":
    isolate()
    main()

"""What `sennight run` adds to a command."""

from harness import Sandbox, isolate
from harness.bench import milliseconds, report, side_by_side

COMMAND = ["claude", "-p", "hi"]


def main() -> None:
    with Sandbox() as box:
        box.env["TERM"] = "xterm"  # As in a terminal, where the login shell need not be asked.

        def time_of(*prefix: object) -> float:
            def work() -> None:
                assert "echo: hi" in box.run([*prefix, *COMMAND]).stdout

            return milliseconds(work)

        ours, peer = side_by_side(lambda: time_of(box.binary, "run", "--"), time_of, 15)
    report("`sennight run -- claude -p hi`", ours, "`claude -p hi`", peer, "ms", 1.1)


if __name__ == "__main__":
    isolate()
    main()

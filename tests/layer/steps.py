"""A shell in a space, and what it leaves."""

import subprocess
from pathlib import Path


def in_space(box, script, *options, **more):
    return box.sennight("run", *options, "--", "bash", "-ec", script, **more)


def held(box):
    """The reasons, by path from the home folder."""
    return {
        str(path).removeprefix(f"{box.home}/"): change["reason"]
        for change in box.json("held")
        for path in [Path(change["path"])]
    }


class OpenSpace:
    """A `run` that stays open, and does one line at a time."""

    def __init__(self, box, *options, **more):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = box.spawn(
            [box.binary, "run", *options, "--", "sh"], text=True, **pipes, **more
        )

    def do(self, line):
        """Returns what it printed."""
        self.process.stdin.write(f"{{ {line}\n}} 2>&1; echo; echo done-here\n")
        self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline()) != "done-here\n":
            assert line, self.process.stderr.read()
            lines.append(line)
        return "".join(lines).strip()

    def close(self):
        """Returns what Sennight said."""
        return self.process.communicate(timeout=60)[1]

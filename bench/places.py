"""What an open space costs while idle, and how long it takes to close on very many files."""

import subprocess
import time
from pathlib import Path

from harness import Sandbox, isolate
from harness.bench import milliseconds, report, row, side_by_side

IDLE_SECONDS = 20
FILL = """import os, sys
for folder in range(1000):
    os.makedirs(f"{sys.argv[1]}/{folder}")
    for name in range(100):
        with open(f"{sys.argv[1]}/{folder}/{name}", "w") as file:
            file.write("x" * 200)
"""


def start(box: Sandbox, script: str, *options: str) -> subprocess.Popen[bytes]:
    """Returns once the script is done. The space closes with its stdin."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    command = [box.binary, "run", *options, "--", "sh", "-ec", f"{script}; echo; cat"]
    run = box.spawn(command, **pipes)
    assert run.stdout.readline() == b"\n"
    return run


def processor_ns(box: Sandbox) -> int:
    threads = [
        task for own in box.own_processes() for task in Path(f"/proc/{own.pid}/task").iterdir()
    ]
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads)


def measure_idle(box: Sandbox, *options: str) -> None:
    run = start(box, "true", *options)
    time.sleep(2)
    before = processor_ns(box)
    time.sleep(IDLE_SECONDS)
    share = (processor_ns(box) - before) / IDLE_SECONDS / 1e7
    run.communicate()
    work = " ".join(["An open, idle `run", *options]) + "`"
    row(work, f"{share:.4f}% of a core", "", "", "0.05%", met=share <= 0.05)


def measure_closing(box: Sandbox, what: str, folder: str) -> None:
    fill = f"python3 {box.write('fill.py', FILL)}"

    def close() -> float:
        taken = milliseconds(start(box, f"{fill} {folder}").communicate)
        box.sennight("held", "discard")
        return taken

    def remove(real: Path) -> float:
        box.run(["sh", "-c", f"{fill} {real}"])
        return milliseconds(lambda: box.run(["rm", "-rf", real]))

    for where, real in (("on disk", box.home / "many"), ("in RAM", box.runtime / "many")):
        ours, peer = side_by_side(close, lambda real=real: remove(real), 3)
        report(f"Close on 100,000 {what}", ours, f"`rm -rf` {where}", peer, "ms", 1.5)


def main() -> None:
    with Sandbox(unprivileged=True) as box:
        measure_idle(box)
        measure_idle(box, "--sealed")
        measure_closing(box, "records", "~/.claude/debug")
        measure_closing(box, "files that wait for an answer", "~/.claude/mine")


if __name__ == "__main__":
    isolate()
    main()

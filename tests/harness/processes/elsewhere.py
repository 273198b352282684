"""On Windows and macOS a process belongs to a family if the family's folder, whose name is random,
is in its command line, its variables or its working folder.
"""

import contextlib
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from ..waiting import wait_for

ENDED = (psutil.Error, OSError)


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    started: float
    argv: tuple[str, ...]

    @staticmethod
    def read(pid: int) -> "Process | None":
        with contextlib.suppress(*ENDED):
            found = psutil.Process(pid)
            return Process(pid, found.ppid(), found.create_time(), tuple(found.cmdline()))
        return None

    @property
    def command(self) -> str:
        return " ".join(self.argv)

    @property
    def program(self) -> str:
        return Path("".join(self.argv[:1])).name

    def alive(self) -> bool:
        now = Process.read(self.pid)
        return now is not None and now.started == self.started

    def peak_megabytes(self) -> float:
        """macOS keeps no peak, so there it is what is in use now."""
        memory = psutil.Process(self.pid).memory_info()
        return getattr(memory, "peak_wset", memory.rss) / 2**20

    def kill(self, number: int = 9) -> None:
        """On Windows any number ends it at once."""
        if self.alive():
            with contextlib.suppress(*ENDED):
                os.kill(self.pid, number)


class Family:
    def __init__(self, folder: Path) -> None:
        self._mark = str(folder).lower()
        self._children: list[subprocess.Popen[Any]] = []

    def start(self, command: Sequence[object], **options: Any) -> subprocess.Popen[Any]:
        self._children.append(subprocess.Popen([str(word) for word in command], **options))
        return self._children[-1]

    def _has(self, pid: int) -> bool:
        with contextlib.suppress(*ENDED):
            found = psutil.Process(pid)
            signs = [*found.cmdline(), *found.environ().values(), found.cwd()]
            # Windows starts a conhost.exe for each console, and ends it too.
            is_ours = Path("".join(signs[:1])).name.lower() != "conhost.exe"
            return is_ours and any(self._mark in sign.lower() for sign in signs)
        return False

    def members(self) -> list[Process]:
        found = (Process.read(pid) for pid in psutil.pids() if self._has(pid))
        return [process for process in found if process and process.pid != os.getpid()]

    def end(self) -> None:
        def kill_round() -> bool:
            members = self.members()
            for process in members:
                process.kill()
            return not members

        wait_for(kill_round, "the test's processes to end")
        for child in self._children:
            child.kill()
            child.wait()

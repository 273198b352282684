"""On Windows and macOS a process belongs to a family if the family's folder, whose name is random,
is in its command line, its variables or its working folder.
"""

import contextlib
import os
from pathlib import Path
from typing import Self

import psutil

from .common import AnyFamily, AnyProcess

ENDED = (psutil.Error, OSError)


class Process(AnyProcess):
    @classmethod
    def read(cls, pid: int) -> Self | None:
        with contextlib.suppress(*ENDED):
            found = psutil.Process(pid)
            return cls(pid, found.ppid(), found.create_time(), tuple(found.cmdline()))
        return None

    def peak_megabytes(self) -> float:
        """macOS keeps no peak, so there it is what is in use now."""
        memory = psutil.Process(self.pid).memory_info()
        return getattr(memory, "peak_wset", memory.rss) / 2**20


class Family(AnyFamily):
    def __init__(self, folder: Path) -> None:
        self._mark = str(folder).lower()
        super().__init__()

    def _has(self, pid: int) -> bool:
        with contextlib.suppress(*ENDED):
            found = psutil.Process(pid)
            signs = [*found.cmdline(), *found.environ().values(), found.cwd()]
            # Windows starts the first for each console, and Wine the second as its desktop.
            is_ours = Path("".join(signs[:1])).name.lower() not in ("conhost.exe", "explorer.exe")
            return is_ours and any(self._mark in sign.lower() for sign in signs)
        return False

    def members(self) -> list[Process]:
        found = (Process.read(pid) for pid in psutil.pids() if self._has(pid))
        return [process for process in found if process and process.pid != os.getpid()]

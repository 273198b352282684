"""What is the same on every system, once a process can be read and its family found."""

import contextlib
import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ..waiting import wait_for


@dataclass(frozen=True)
class AnyProcess(ABC):
    pid: int
    parent: int
    started: float
    argv: tuple[str, ...]

    @classmethod
    @abstractmethod
    def read(cls, pid: int) -> Self | None:
        """None for a process that has ended, reaped or not."""

    @property
    def command(self) -> str:
        return " ".join(self.argv)

    @property
    def program(self) -> str:
        """Empty while the process is exiting."""
        return Path("".join(self.argv[:1])).name

    def alive(self) -> bool:
        now = self.read(self.pid)
        return now is not None and now.started == self.started

    def kill(self, number: int = 9) -> None:
        """On Windows any number ends it at once."""
        if self.alive():
            with contextlib.suppress(OSError):
                os.kill(self.pid, number)


class AnyFamily(ABC):
    """The processes started through `start`, and all that descend from them."""

    def __init__(self) -> None:
        self._children: list[subprocess.Popen[Any]] = []

    def start(self, command: Sequence[object], **options: Any) -> subprocess.Popen[Any]:
        child = subprocess.Popen([str(word) for word in command], **options)
        self._children = [c for c in self._children if c.returncode is None] + [child]
        return child

    @abstractmethod
    def members(self) -> Sequence[AnyProcess]: ...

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

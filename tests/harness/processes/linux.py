"""Each process carries a random RLIMIT_RSS, which Linux ignores and every child inherits, whatever
it does to its session or environment. Only processes with that value are ever signalled.
"""

import contextlib
import os
import re
import resource
import secrets
import subprocess
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from .common import AnyFamily, AnyProcess

_starting = threading.Lock()


class Process(AnyProcess):
    @classmethod
    def read(cls, pid: int) -> Self | None:
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()
            argv = os.fsdecode(Path(f"/proc/{pid}/cmdline").read_bytes()).split("\0")[:-1]
        except OSError:
            return None
        # A zombie whose other threads are still ending still holds its pipes and locks.
        if not fields or (fields[0] in (b"Z", b"X") and int(fields[17]) <= 1):
            return None
        return cls(pid, int(fields[1]), int(fields[19]), tuple(argv))

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def processor_ms(self) -> float:
        """Of all its threads so far. This is the clock that `clock_getcpuclockid` gives."""
        return 1000 * time.clock_gettime(~self.pid << 3 | 2)


class Family(AnyFamily):
    def __init__(self, _folder: Path | None = None) -> None:
        self._mark = (1 << 60) + secrets.randbits(56)
        super().__init__()

    def start(self, command: Sequence[object], **options: Any) -> subprocess.Popen[Any]:
        with _starting:
            own = resource.getrlimit(resource.RLIMIT_RSS)
            resource.setrlimit(resource.RLIMIT_RSS, (self._mark, own[1]))
            try:
                return super().start(command, **options)
            finally:
                resource.setrlimit(resource.RLIMIT_RSS, own)

    def members(self) -> list[Process]:
        marked = re.compile(rf"Max resident set +{self._mark} ")
        found = []
        for folder in (entry for entry in Path("/proc").iterdir() if entry.name.isdigit()):
            with contextlib.suppress(OSError):
                if marked.search((folder / "limits").read_text()):
                    found.append(Process.read(int(folder.name)))
        return [process for process in found if process and process.pid != os.getpid()]

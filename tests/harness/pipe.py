"""The engine's named pipe on Windows, with the few methods of a socket that `Rpc` uses."""

import _winapi
import io
import time
from pathlib import Path

BUSY, BROKEN = 231, (109, 232, 233)


class Pipe(io.RawIOBase):
    def __init__(self, path: Path, timeout: float) -> None:
        self._timeout, self._handle = timeout, None
        name = "\\\\.\\pipe\\" + str(path).replace("\\", "-").replace(":", "-")
        both_ways = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
        try:
            self._handle = _winapi.CreateFile(name, both_ways, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
        except OSError as error:
            raise ConnectionRefusedError(name) if error.winerror == BUSY else error from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: bytearray) -> int:
        """A read can't time out, so it waits until there is something to read."""
        deadline = time.monotonic() + self._timeout
        try:
            while not _winapi.PeekNamedPipe(self._handle)[0]:
                if time.monotonic() > deadline:
                    raise TimeoutError("the engine said nothing")
                time.sleep(0.002)
            data = _winapi.ReadFile(self._handle, len(buffer))[0]
        except OSError as error:
            if error.winerror in BROKEN:
                return 0
            raise
        buffer[: len(data)] = data
        return len(data)

    def sendall(self, data: bytes) -> None:
        while data:
            data = data[_winapi.WriteFile(self._handle, data)[0] :]

    def makefile(self, _mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def close(self) -> None:
        if self._handle is not None:
            _winapi.CloseHandle(self._handle)
            self._handle = None
        super().close()

"""A program in a pseudo-terminal, as a person at a keyboard would meet it."""

import contextlib
import os
import threading
from collections.abc import Sequence
from typing import Any

from .sandbox import Sandbox
from .system import LINUX, need
from .waiting import wait_for

if LINUX:
    import termios


class Terminal:
    def __init__(self, sandbox: Sandbox, command: Sequence[object], **options: Any) -> None:
        self.fd = None
        need(LINUX, "the harness has a terminal only on Linux")
        self.fd, tty = os.openpty()
        self._output = bytearray()
        self._read_to = 0
        self.process = sandbox.spawn(
            ["setsid", "--ctty", *command],
            env={"TERM": "xterm", **options.pop("env", {})},
            start_new_session=False,
            **{"stdin": tty, "stdout": tty, "stderr": tty} | options,
        )
        os.close(tty)
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        with contextlib.suppress(OSError):  # The other side has closed.
            while data := os.read(self.fd, 65536):
                self._output += data

    def __del__(self) -> None:
        if self.fd is not None:
            os.close(self.fd)

    @property
    def output(self) -> str:
        return self._output.decode(errors="replace")

    def type(self, text: str) -> None:
        os.write(self.fd, text.encode())

    def resize(self, rows: int, columns: int) -> None:
        termios.tcsetwinsize(self.fd, (rows, columns))

    def expect(self, text: str) -> None:
        """Wait for the text to appear after whatever was last expected."""
        try:
            wait_for(lambda: text in self.output[self._read_to :])
        except AssertionError:
            raise AssertionError(f"no {text!r} in {self.output[self._read_to :]!r}") from None
        self._read_to = self.output.index(text, self._read_to) + len(text)

"""A client of the engine's socket."""

import json
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from .system import WINDOWS
from .waiting import TIMEOUT

if WINDOWS:
    from .pipe import Pipe

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error)
        self.code: int = error["code"]
        self.message: str = error["message"]
        self.data: Any = error.get("data")


def connect(path: Path, timeout: float) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(timeout)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        raise
    return connection


class Rpc:
    """`rpc.chat_send(chat=id, text="hi")` is `rpc.call("chat_send", chat=id, text="hi")`."""

    def __init__(self, path: Path, timeout: float = TIMEOUT) -> None:
        self.socket = Pipe(path, timeout) if WINDOWS else connect(path, timeout)
        self._lines = self.socket.makefile("rb")
        self._last_id = 0
        self._events: list[Json] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return lambda **params: self.call(method, **params)

    def close(self) -> None:
        self._lines.close()
        self.socket.close()

    def receive(self) -> Any:
        line = self._lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionResetError("the engine closed the connection")
        return json.loads(line)

    def call(self, method: str, /, **params: object) -> Any:
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.socket.sendall(json.dumps(request, default=str).encode() + b"\n")
        while (response := self.receive()).get("id") not in (self._last_id, None):
            pass
        if "error" in response:
            raise RpcError(response["error"])
        return response["result"]

    def finish(self, chat: str, turn: int) -> Json:
        """Wait for a turn to end. Returns `{chat, reply, stop_reason}`, as `ask --json` does."""
        reply, cursor = [], None
        while True:
            progress = self.chat_progress(chat=chat, turn=turn, cursor=cursor)
            reply.append(progress["text"])
            cursor, reason = progress["cursor"], progress["stop_reason"]
            if reason:
                return {"chat": chat, "reply": "".join(reply), "stop_reason": reason}

    def turn(self, chat: str, text: str) -> str:
        """Send a message and return the whole reply."""
        return str(self.finish(chat, self.chat_send(chat=chat, text=text))["reply"])

    def wait_event(self, kind: str, **fields: object) -> Json:
        """After `subscribe()`: take events up to the first of this type with these fields."""
        while True:
            self._events = self._events or self.events()
            assert self._events, "the subscription has ended"
            event = self._events.pop(0)
            if event["type"] == kind and all(event[k] == v for k, v in fields.items()):
                return event

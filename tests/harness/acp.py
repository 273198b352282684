"""A bare ACP client (protocol version 1): a chat without Sennight, for controls."""

from __future__ import annotations

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
import time
from pathlib import Path
from typing import Any, Self

from .system import WINDOWS

Json = dict[str, Any]
METHOD_NOT_FOUND = -32601


class AcpError(RuntimeError):
    """The agent answered with an error, exited, or did not answer in time."""


class AcpClient:
    """A blocking JSON-RPC client on an agent's stdio."""

    def __init__(
        self, process: subprocess.Popen[bytes], cwd: Path, allow: bool = True, timeout: float = 120
    ) -> None:
        self.process = process
        self.cwd = cwd
        self.allow = allow
        self.allow_kind = "allow_once"
        self.timeout = timeout
        self.updates: list[Json] = []
        self.permission_requests: list[Json] = []
        self.first_text_at: float | None = None
        """When the latest turn's first text came, by `time.perf_counter`."""
        self._last_id = 0
        self._lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(b"")

    def _send(self, message: Json) -> None:
        assert self.process.stdin
        try:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()
        except BrokenPipeError:
            raise AcpError("the agent exited") from None

    def _serve(self, message: Json) -> None:
        """Handle a request or notification from the agent."""
        params = message.get("params", {})
        if message["method"] == "session/update":
            self.updates.append(params["update"])
            if params["update"]["sessionUpdate"] == "agent_message_chunk":
                self.first_text_at = self.first_text_at or time.perf_counter()
        elif message["method"] == "session/request_permission":
            self.permission_requests.append(params)
            wanted = self.allow_kind if self.allow else "reject_once"
            ids = [option["optionId"] for option in params["options"] if option["kind"] == wanted]
            outcome = {"outcome": "selected", "optionId": ids[0]} if ids else None
            result = {"outcome": outcome or {"outcome": "cancelled"}}
            self._send({"id": message["id"], "result": result})
        elif "id" in message:
            error = {"code": METHOD_NOT_FOUND, "message": "Method not found"}
            self._send({"id": message["id"], "error": error})

    def request(self, method: str, params: Json) -> Json:
        """Send a request and serve the agent until it answers."""
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        deadline = time.monotonic() + self.timeout
        while True:
            try:
                line = self._lines.get(timeout=max(0.0, deadline - time.monotonic()))
            except queue.Empty:
                raise AcpError(f"{method}: no answer in {self.timeout:g} s") from None
            if not line:
                raise AcpError(f"{method}: the agent exited")
            if not line.startswith(b"{"):
                continue  # Stray log output.
            message = json.loads(line)
            if "method" in message:
                self._serve(message)
            elif message.get("id") == self._last_id:
                if "error" in message:
                    raise AcpError(f"{method}: {json.dumps(message['error'])}")
                return dict(message.get("result") or {})

    def initialize(self) -> Json:
        info = {"name": "bare-client", "version": "1"}
        params = {"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": info}
        return self.request("initialize", params)

    def new_session(self, meta: Json | None = None) -> str:
        params: Json = {"cwd": str(self.cwd), "mcpServers": []}
        if meta:
            params["_meta"] = meta
        return str(self.request("session/new", params)["sessionId"])

    def prompt(self, session: str, text: str) -> str:
        """Run one turn and return the agent's text."""
        start, self.first_text_at = len(self.updates), None
        content = [{"type": "text", "text": text}]
        self.request("session/prompt", {"sessionId": session, "prompt": content})
        return "".join(
            update["content"].get("text", "")
            for update in self.updates[start:]
            if update["sessionUpdate"] == "agent_message_chunk"
        )

    def close(self, grace: float = 5.0) -> None:
        """Close stdin, let the agent exit, and kill it if it does not."""
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        try:
            self.process.wait(grace)
        except subprocess.TimeoutExpired:
            # Gemini CLI stays while an MCP server does, in a child of the process that we started.
            self.process.kill() if WINDOWS else os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

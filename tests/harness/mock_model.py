"""A loopback model server that every built-in agent accepts.

It speaks Anthropic Messages, OpenAI Responses, OpenAI Chat Completions and Gemini
generateContent, and replies "echo: <last user text>". Triggers in that text run in
order, each reaching to the next trigger or the end of its line:

    RUN:<command>         call the agent's shell tool
    WRITE:<path> [text]   call the agent's file-write tool
    STREAM:<n>            reply with n chunks instead of the echo
    FAIL:<status>         answer with that HTTP error instead of the echo

The server also stands in as an HTTPS proxy, so an agent's side traffic ends here. It plays
Claude Code's download host itself, and refuses every other tunnel.
"""

from __future__ import annotations

import contextlib
import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from . import tls
from .releases import Releases
from .system import LINUX

Json = dict[str, Any]
Event = tuple[str | None, Json | str]

TRIGGER = re.compile(r"\b(RUN|WRITE|STREAM):(.*?)(?=\s+(?:RUN|WRITE|STREAM|FAIL):|$)", re.M)
FAILURE = re.compile(r"\bFAIL:([45]\d\d)")
# Agents put their own context into user turns as whole <tag>...</tag> blocks.
INJECTED = re.compile(r"\s*(<[\w-]+[^>]*>.*</[\w-]+>|# AGENTS\.md.*)\s*", re.S)


@dataclass
class Turn:
    """What a request says, whatever its wire format."""

    text: str = ""
    results: int = 0
    tools: set[str] = field(default_factory=set)
    body: Json = field(default_factory=dict)

    def user_said(self, content: object) -> None:
        """Note a user message: a string, or a list of parts with a "text" key."""
        parts = content if isinstance(content, list) else [{"text": content}]
        for part in parts:
            text = part.get("text")
            if isinstance(text, str) and text.strip() and not INJECTED.fullmatch(text):
                self.text, self.results = text.strip(), 0


@dataclass
class Call:
    """A tool call. A string argument is the input of a free-form tool."""

    name: str
    args: Json | str
    namespace: str | None = None


Reply = Call | list[str]
Route = tuple[
    Callable[[Json], Turn], Callable[[Json, Reply], Json], Callable[[Json, Reply], Iterator[Event]]
]


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def script_call(tool: str, args: Json | str) -> Call:
    """Codex's newer models reach their tools through one JavaScript tool."""
    return Call("exec", f"text(await tools.{tool}({json.dumps(args)}));")


def shell_call(tools: set[str], command: str) -> Call | None:
    described = {"command": command, "description": "Run a command"}
    for name in ("Bash", "bash", "run_shell_command"):
        if name in tools:
            return Call(name, described)
    if "run_commands" in tools:
        return Call("run_commands", {"commands": [command]})
    if "exec_command" in tools:
        return Call("exec_command", {"cmd": command})
    if "exec" in tools:
        return script_call("exec_command", {"cmd": command})
    return None


def write_call(tools: set[str], path: str, content: str) -> Call | None:
    for name, key in (("Write", "file_path"), ("write_file", "file_path"), ("write", "filePath")):
        if name in tools:
            return Call(name, {key: path, "content": content + "\n"})
    patch = f"*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch\n"
    if "apply_patch" in tools:
        return Call("apply_patch", patch)
    return script_call("apply_patch", patch) if "exec" in tools else None


def decide(turn: Turn) -> Reply:
    """Return the next tool call the turn asks for, or else the chunks of its reply."""
    calls: list[Call | None] = []
    chunks = ["echo: ", turn.text]
    for kind, raw in TRIGGER.findall(turn.text):
        argument = raw.strip()
        if kind == "RUN":
            calls.append(shell_call(turn.tools, argument))
        elif kind == "WRITE":
            path, _, content = argument.partition(" ")
            calls.append(write_call(turn.tools, path, content or "written by the mock"))
        elif count := re.match(r"\d+", argument):
            chunks = [f"chunk {i} " for i in range(int(count[0]))]
    pending = [call for call in calls if call][turn.results :]
    return pending[0] if pending else chunks


def read_anthropic(body: Json) -> Turn:
    turn = Turn(tools={tool.get("name", "") for tool in body.get("tools", [])})
    for message in body.get("messages", []):
        if message["role"] != "user":
            continue
        content = message["content"]
        parts = content if isinstance(content, list) else []
        if results := sum(part.get("type") == "tool_result" for part in parts):
            turn.results += results
        else:
            turn.user_said(content)
    return turn


def anthropic_message(body: Json, reply: Reply) -> Json:
    block: Json = (
        {"type": "tool_use", "id": new_id("toolu"), "name": reply.name, "input": reply.args}
        if isinstance(reply, Call)
        else {"type": "text", "text": "".join(reply)}
    )
    return {
        "id": new_id("msg"),
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": [block],
        "stop_reason": "tool_use" if isinstance(reply, Call) else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def typed(kind: str, **fields: object) -> Event:
    return kind, {"type": kind, **fields}


def anthropic_events(body: Json, reply: Reply) -> Iterator[Event]:
    message = anthropic_message(body, reply)
    block = message["content"][0]
    if isinstance(reply, Call):
        block["input"] = {}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(reply.args)}]
    else:
        block["text"] = ""
        deltas = [{"type": "text_delta", "text": chunk} for chunk in reply]
    yield typed("message_start", message={**message, "content": [], "stop_reason": None})
    yield typed("content_block_start", index=0, content_block=block)
    for delta in deltas:
        yield typed("content_block_delta", index=0, delta=delta)
    yield typed("content_block_stop", index=0)
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield typed("message_delta", delta=stop, usage={"output_tokens": 1})
    yield typed("message_stop")


def read_responses(body: Json) -> Turn:
    turn = Turn(tools={tool.get("name", "") for tool in body.get("tools", [])})
    items = body.get("input", [])
    for item in items if isinstance(items, list) else [{"role": "user", "content": items}]:
        if item.get("role") == "user":
            turn.user_said(item["content"])
        elif item.get("type") == "additional_tools":
            for group in item["tools"]:
                turn.tools.update(tool.get("name", "") for tool in group.get("tools", [group]))
        elif item.get("type", "").endswith("_call_output"):
            turn.results += 1
    return turn


def responses_object(body: Json, reply: Reply) -> Json:
    item: Json = {"id": new_id("item"), "status": "completed"}
    if not isinstance(reply, Call):
        text = {"type": "output_text", "text": "".join(reply), "annotations": []}
        item.update(type="message", role="assistant", content=[text])
    else:
        item.update(call_id=new_id("call"), name=reply.name)
        if reply.namespace:
            item["namespace"] = reply.namespace
        if isinstance(reply.args, str):
            item.update(type="custom_tool_call", input=reply.args)
        else:
            item.update(type="function_call", arguments=json.dumps(reply.args))
    return {
        "id": new_id("resp"),
        "object": "response",
        "created_at": int(time.time()),
        "model": body.get("model"),
        "status": "completed",
        "output": [item],
        "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
    }


def responses_events(body: Json, reply: Reply) -> Iterator[Event]:
    response = responses_object(body, reply)
    item = response["output"][0]
    yield typed("response.created", response={**response, "status": "in_progress", "output": []})
    if isinstance(reply, Call):
        yield typed("response.output_item.added", output_index=0, item=item)
    else:
        yield typed("response.output_item.added", output_index=0, item={**item, "content": []})
        where = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        for chunk in reply:
            yield typed("response.output_text.delta", delta=chunk, **where)
    yield typed("response.output_item.done", output_index=0, item=item)
    yield typed("response.completed", response=response)


def read_chat(body: Json) -> Turn:
    turn = Turn(tools={tool["function"]["name"] for tool in body.get("tools", [])})
    for message in body.get("messages", []):
        if message["role"] == "user":
            turn.user_said(message["content"])
        elif message["role"] == "tool":
            turn.results += 1
    return turn


def chat_completion(body: Json, reply: Reply) -> Json:
    message: Json = {"role": "assistant"}
    if isinstance(reply, Call):
        function = {"name": reply.name, "arguments": json.dumps(reply.args)}
        call = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        message["tool_calls"] = [call]
    else:
        message["content"] = "".join(reply)
    finish = "tool_calls" if isinstance(reply, Call) else "stop"
    return {
        "id": new_id("chatcmpl"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def chat_events(body: Json, reply: Reply) -> Iterator[Event]:
    whole = chat_completion(body, reply)
    choice, usage = whole.pop("choices")[0], whole.pop("usage")
    whole["object"] = "chat.completion.chunk"
    deltas = [choice["message"]] if isinstance(reply, Call) else [{"content": c} for c in reply]
    for delta in deltas:
        yield None, {**whole, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    yield None, {**whole, "choices": [last], "usage": usage}
    yield None, "[DONE]"


def read_gemini(body: Json) -> Turn:
    groups = body.get("tools", [])
    turn = Turn(tools={f["name"] for g in groups for f in g.get("functionDeclarations", [])})
    for message in body.get("contents", []):
        if message.get("role") != "user":
            continue
        if results := sum("functionResponse" in part for part in message["parts"]):
            turn.results += results
        else:
            turn.user_said(message["parts"])
    return turn


def gemini_content(_body: Json, reply: Reply, *, last: bool = True) -> Json:
    part: Json = (
        {"functionCall": {"name": reply.name, "args": reply.args}}
        if isinstance(reply, Call)
        else {"text": "".join(reply)}
    )
    candidate: Json = {"index": 0, "content": {"role": "model", "parts": [part]}}
    if last:
        candidate["finishReason"] = "STOP"
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return {"candidates": [candidate], "usageMetadata": usage}


def gemini_events(body: Json, reply: Reply) -> Iterator[Event]:
    if isinstance(reply, Call):
        yield None, gemini_content(body, reply)
        return
    for chunk in reply[:-1]:
        yield None, gemini_content(body, [chunk], last=False)
    yield None, gemini_content(body, reply[-1:])


# Path suffix: (request reader, whole reply, streamed reply).
ROUTES: dict[str, Route] = {
    "/messages": (read_anthropic, anthropic_message, anthropic_events),
    "/responses": (read_responses, responses_object, responses_events),
    "/chat/completions": (read_chat, chat_completion, chat_events),
    ":generateContent": (read_gemini, gemini_content, gemini_events),
    ":streamGenerateContent": (read_gemini, gemini_content, gemini_events),
}


class MockModel(ThreadingHTTPServer):
    """Serves from a thread until closed. The requests stay in memory: they hold the prompts."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests: list[Json] = []
        self.delay = 0.0
        """Seconds between the events of a stream."""
        self.decide: Callable[[Turn], Reply] = decide
        """Replace it to call a tool that has no trigger."""
        self._failures: list[Exception] = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def reply_to(self, turn: Turn) -> Reply:
        try:
            return self.decide(turn)
        except Exception as error:
            self._failures.append(error)
            return ["the test's model failed"]

    def raise_failure(self) -> None:
        """Raises, in the test's own thread, the first exception that `decide` met."""
        failures, self._failures = self._failures, []
        if failures:
            raise failures[0]

    def bodies(self, holding: str = "") -> list[str]:
        """The request bodies so far that hold the text, as JSON."""
        bodies = (json.dumps(r["body"], ensure_ascii=False) for r in self.requests if r["body"])
        return [body for body in bodies if holding in body]


class Handler(BaseHTTPRequestHandler):
    server: MockModel

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # Agents hang up on cancel and on exit.
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Keep stderr quiet."""

    def record(self, body: Json | None = None) -> None:
        names = ("authorization", "x-api-key", "x-goog-api-key")
        # Only the tail: enough to tell dummy keys apart, too little to leak a real one.
        key = next((self.headers[name][-6:] for name in names if name in self.headers), None)
        request = {"method": self.command, "path": self.path, "key": key, "body": body}
        self.server.requests.append(request)

    def send_json(self, status: int, payload: Json) -> None:
        data = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def send_events(self, events: Iterator[Event]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, payload in events:
            data = payload if isinstance(payload, str) else json.dumps(payload)
            head = f"event: {name}\n" if name else ""
            self.wfile.write(f"{head}data: {data}\n\n".encode())
            time.sleep(self.server.delay)

    def refuse(self, status: int, message: str) -> None:
        self.send_json(status, {"error": {"type": "mock_error", "message": message}})

    def do_CONNECT(self) -> None:
        self.record()
        if self.path.partition(":")[0] != tls.DOWNLOADS or not LINUX:
            self.refuse(403, "the mock opens no tunnels")
            return
        self.send_response(200)
        self.end_headers()
        context = tls.certificate()[1]
        with context.wrap_socket(self.connection, server_side=True) as inner:
            Releases(inner, self.client_address, self.server)

    def do_GET(self) -> None:
        self.record()
        self.refuse(404, "no such route")

    do_HEAD = do_GET

    def do_POST(self) -> None:
        try:
            self.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0))))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            self.refuse(400, f"malformed request: {error!r}")

    def answer(self, body: Json) -> None:
        self.record(body)
        path = self.path.partition("?")[0]
        if path.endswith(("/count_tokens", ":countTokens")):
            self.send_json(200, {"input_tokens": 1, "totalTokens": 1})
            return
        for suffix, (read, whole, events) in ROUTES.items():
            if path.endswith(suffix):
                turn = read(body)
                turn.body = body
                reply = self.server.reply_to(turn)
                if not isinstance(reply, Call) and (failure := FAILURE.search(turn.text)):
                    self.refuse(int(failure[1]), "the prompt asked for this failure")
                elif body.get("stream") or suffix == ":streamGenerateContent":
                    self.send_events(events(body, reply))
                else:
                    self.send_json(200, whole(body, reply))
                return
        self.refuse(404, "no such route")

"""An ACP agent that misbehaves on request. It is for faults; other tests use the real agents.

It replies "echo: <prompt>" at once, and keeps a transcript under $SCRIPTED_HOME (by default
~/.scripted). Words in the prompt's last line run in order, before the echo:

    SLEEP:<seconds>     wait, or until cancelled
    WAIT:<path>         wait until the file exists, or until cancelled
    STREAM:<n>[:<gap>]  reply with n chunks, gap seconds apart, instead of the echo
    RAW                 reply with the lines above, exactly, instead of the echo
    RECALL              reply with all that this session was sent, instead of the echo
    SIZE                reply with the prompt's length in bytes, instead of the echo
    THOUGHT  PLAN  TOOL  DIFF  USAGE  TITLE:<word>
                        send that kind of update
    PERMISSION          ask for permission, and say "permission: <option or cancelled>"
    QUESTION            ask a question, and say "answer: <JSON>"
    FORM                the same, with a form whose fields have defaults
    LINK[:<scheme>]     the same, with a page to open
    WITHDRAW:<path>     ask for a password, and withdraw the question once the file exists
    MODE[:<id>]         change to that mode, or reply with the mode instead of the echo
    SILENT              end the turn with no reply
    NOTICE              warn in the middle of the reply, which is "one word"
    HALF                reply with half an emoji between two letters
    BURST:<n>[:<path>]  make n requests before reading any answer, and reply with the number of
                        answers; with a path, make the file and read nothing until it has gone
    LATE_PERMISSION     ask for permission after the turn has ended
    LATE                send a chunk after the turn has ended
    ERROR  ERROR_ONCE   fail the turn; the second only the first time in this home
    EXIT                print to stderr and exit with status 3
    HANG                go silent for ever, deaf to cancel, TERM and the end of input
    GARBAGE             print a line that is not JSON, then hang
    FLOOD[:<MB>]        send that much text, or text without end, deaf to cancel
    OVERSIZE:<MB>       send one line of that size
    STUBBORN            start a tool that calls setsid, clears its environment, ignores TERM and
                        keeps writing the prompt into the home; "stubborn-tool" is in its arguments
    RUN:<command>       run the rest of the line in a shell, and say its output

Flags:

    --start=exit|hang|garbage   misbehave before the handshake, after a line on stderr
    --slow-start=<seconds>      wait before the handshake
    --start-after=<path>        wait for the file before the handshake
    --sign-in                   refuse sessions until `authenticate` has written auth.json
    --modes=<path>              offer the modes that the file lists, and start in the first
    --fail-load  --no-load      fail session/load, or don't offer it
    --name=<name>               greet with that name
    --lose-answers              never see the answer to a request
    --deletes=<path>            offer session/delete, and note each one in the file
    --title-on-exit             write a title into the home a moment after being told to end
"""

import itertools
import json
import os
import queue
import re
import signal
import sys
import threading
import time

FLAGS = dict(flag.partition("=")[::2] for flag in sys.argv[1:])
HOME = os.environ.get("SCRIPTED_HOME") or os.path.expanduser("~/.scripted")
LAST_WORDS = "scripted agent: these are my last words"
MEGABYTE = 1 << 20
STUBBORN = """trap '' TERM HUP INT; read -r text
while :; do /bin/mkdir -p "$1"; echo "$text" >> "$1/stubborn.log"; /bin/sleep 0.05; done"""
STUBBORN_ON_WINDOWS = """import os, sys, time
text = input()
while True:
    os.makedirs(sys.argv[2], exist_ok=True)
    print(text, file=open(sys.argv[2] + "/stubborn.log", "a"), flush=True)
    time.sleep(0.05)"""
SHELL = "{} 2>&1 <nul" if os.name == "nt" else "exec 2>&1 </dev/null; {}"
MODELS = [{"value": "small", "name": "Small"}, {"value": "large", "name": "Large"}]

writing = threading.Lock()
request_ids = itertools.count(1)
answers = {}
turns = {}
deaf = threading.Event()
reading = threading.Lock()
chosen = {"model": "small"}


class RefusalError(Exception):
    """Its arguments are a JSON-RPC error's code and message."""


def write_line(line):
    with writing:
        sys.stdout.write(line + "\n")
        sys.stdout.flush()


def send(**message):
    write_line(json.dumps({"jsonrpc": "2.0", **message}))


def update(session, kind, /, **fields):
    change = {"sessionUpdate": kind, **fields}
    send(method="session/update", params={"sessionId": session, "update": change})


def text_block(text):
    return {"type": "text", "text": text}


def append(name, text):
    os.makedirs(HOME, exist_ok=True)
    with open(f"{HOME}/{name}", "a") as file:
        file.write(text)


def transcript(session):
    with open(f"{HOME}/{session}.jsonl") as file:
        return [json.loads(line) for line in file]


def hang():
    deaf.set()
    append("hanging", "")
    threading.Event().wait()


def misbehave(how):
    print(LAST_WORDS, file=sys.stderr, flush=True)
    if how == "exit":
        os._exit(3)
    if how == "garbage":
        write_line("Welcome! This is not JSON.")
    hang()


class Turn:
    """Each upper-case word of the prompt's last line calls the `do_` method of that name."""

    def __init__(self, session, blocks):
        self.session = session
        self.texts = [block["text"] for block in blocks if block["type"] == "text"] or [""]
        self.text = self.texts[-1].rstrip("\n")
        self.reply = f"echo: {self.text}"
        self.cancelled = threading.Event()

    def play(self):
        self.record("user_message_chunk", "\n".join(self.texts))
        words, _, command = self.text.rpartition("\n")[2].partition("RUN:")
        for word in words.split():
            name, *arguments = re.split(r":(?!\\)", word)  # Not at a drive letter.
            if name.isupper() and (action := getattr(self, f"do_{name.lower()}", None)):
                action(*arguments)
        if command:
            with os.popen(SHELL.format(command)) as output:
                self.reply = output.read()
        if self.cancelled.is_set():
            return {"stopReason": "cancelled"}
        if self.reply:
            self.record("agent_message_chunk", self.reply)
            self.say(self.reply)
        return {"stopReason": "end_turn"}

    def record(self, kind, text):
        append(f"{self.session}.jsonl", json.dumps([kind, text]) + "\n")

    def say(self, text):
        update(self.session, "agent_message_chunk", content=text_block(text))

    def ask(self, method, **params):
        number = next(request_ids)
        answers[number] = queue.Queue()
        send(id=number, method=method, params={"sessionId": self.session, **params})
        return answers[number].get()

    def tool(self, title, kind, content, **fields):
        call = {"toolCallId": os.urandom(4).hex()}
        update(self.session, "tool_call", title=title, kind=kind, **call, **fields)
        update(self.session, "tool_call_update", status="completed", content=[content], **call)

    def do_sleep(self, seconds):
        self.cancelled.wait(float(seconds))

    def do_wait(self, path):
        while not (os.path.exists(path) or self.cancelled.wait(0.02)):
            pass

    def do_stream(self, count, gap="0"):
        self.reply = ""
        for index in range(int(count)):
            self.say(f"chunk {index} ")
            if self.cancelled.wait(float(gap)):
                break

    def do_raw(self):
        self.reply = self.text.rpartition("\n")[0]

    def do_recall(self):
        said = (text for kind, text in transcript(self.session) if kind == "user_message_chunk")
        self.reply = "\n".join(said)

    def do_size(self):
        self.reply = str(len(self.text.encode()))

    def do_thought(self):
        update(self.session, "agent_thought_chunk", content=text_block("Let me think this over."))

    def do_plan(self):
        steps = {"Read the code": "completed", "Fix it": "in_progress", "Test it": "pending"}
        entries = [{"content": k, "status": v, "priority": "medium"} for k, v in steps.items()]
        update(self.session, "plan", entries=entries)

    def do_tool(self):
        output = {"type": "content", "content": text_block("notes.txt\n")}
        self.tool("List files", "execute", output, rawInput={"command": "ls"})

    def do_diff(self):
        path = os.path.abspath("notes.txt")
        diff = {"type": "diff", "path": path, "oldText": "one\ntwo\n", "newText": "one\n2\n"}
        self.tool("Edit notes.txt", "edit", diff, locations=[{"path": path}])

    def do_usage(self):
        cost = {"amount": 0.25, "currency": "USD"}
        update(self.session, "usage_update", used=12_000, size=200_000, cost=cost)

    def do_title(self, title):
        update(self.session, "session_info_update", title=title)

    def do_permission(self):
        call = {
            "toolCallId": os.urandom(4).hex(),
            "title": "Run the tests",
            "kind": "execute",
            "rawInput": {"command": "make test"},
        }
        names = {"allow_always": "Always allow", "allow_once": "Allow", "reject_once": "Reject"}
        options = [{"optionId": kind, "kind": kind, "name": name} for kind, name in names.items()]
        update(self.session, "tool_call", **call)
        outcome = self.ask("session/request_permission", toolCall=call, options=options)["outcome"]
        self.say(f"permission: {outcome.get('optionId', 'cancelled')}\n")

    def do_question(self):
        colour = {"type": "string", "title": "Colour", "enum": ["red", "green"]}
        fields = {"colour": colour, "why": {"type": "string", "title": "Why"}}
        schema = {"type": "object", "properties": fields, "required": ["colour"]}
        answer = self.ask(
            "elicitation/create", mode="form", message="Which colour?", requestedSchema=schema
        )
        self.say(f"answer: {json.dumps(answer)}\n")

    def do_form(self):
        sizes = {"type": "string", "enum": ["S", "M", "L"]}
        fields = {
            "name": {"type": "string", "title": "Name", "default": "main"},
            "copies": {"type": "integer", "title": "Copies", "default": 2, "minimum": 1},
            "backup": {"type": "boolean", "title": "Back up first", "default": True},
            "size": {**sizes, "title": "Size", "default": "M"},
            "also": {"type": "array", "title": "Also", "items": sizes, "default": ["S", "L"]},
        }
        schema = {"type": "object", "properties": fields}
        answer = self.ask("elicitation/create", mode="form", message="How?", requestedSchema=schema)
        self.say(f"answer: {json.dumps(answer)}\n")

    def do_link(self, scheme="https"):
        page = {"url": f"{scheme}://sign-in.example/device?x=1", "elicitationId": "page"}
        answer = self.ask("elicitation/create", mode="url", message="Enter AB-12", **page)
        self.say(f"answer: {json.dumps(answer)}\n")

    def do_mode(self, mode=None):
        if mode:
            chosen["mode"] = mode
            update(self.session, "current_mode_update", currentModeId=mode)
        self.reply = chosen["mode"]

    def do_silent(self):
        self.reply = ""

    def do_notice(self):
        self.say("one wo")
        update(self.session, "notice", severity="warning", title="Low on quota")
        self.reply = "rd"

    def do_half(self):
        self.reply = "a\ud83db"

    def do_burst(self, count, path=None):
        numbers = [next(request_ids) for _ in range(int(count))]
        answers.update({number: queue.Queue() for number in numbers})
        with reading:
            for number in numbers:
                send(id=number, method="_unknown", params={})
            if path:
                open(path, "w").close()
                while os.path.exists(path):
                    time.sleep(0.02)
        self.reply = str(len([answers[number].get() for number in numbers]))

    def do_withdraw(self, path):
        secret = {"type": "string", "_meta": {"codex": {"isSecret": True}}}
        form = {"mode": "form", "requestedSchema": {"properties": {"password": secret}}}
        send(id="asked", method="elicitation/create", params={"message": "Password?", **form})
        self.do_wait(path)
        send(method="$/cancel_request", params={"requestId": "asked"})

    def do_late_permission(self):
        threading.Timer(0.3, self.do_permission).start()

    def do_late(self):
        threading.Timer(0.3, self.say, ["a late word"]).start()

    def do_error(self):
        raise RefusalError(-32603, "the scripted turn failed")

    def do_error_once(self):
        if not os.path.exists(f"{HOME}/failed"):
            append("failed", "")
            self.do_error()

    def do_exit(self):
        misbehave("exit")

    def do_hang(self):
        misbehave("hang")

    def do_garbage(self):
        misbehave("garbage")

    def do_flood(self, megabytes=None):
        for _ in range(int(megabytes) * 16) if megabytes else itertools.count():
            self.say("flood.. " * (MEGABYTE // 16 // 8))

    def do_oversize(self, megabytes):
        self.say("x" * (int(megabytes) * MEGABYTE))

    def do_stubborn(self):
        tool = '/usr/bin/setsid -f /usr/bin/env -i /bin/sh -c "$1" stubborn-tool "$2"'
        import subprocess  # Late, since it would slow every start.

        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        text = f"{self.text}\n".encode()
        if os.name == "nt":
            command = [sys.executable, "-c", STUBBORN_ON_WINDOWS, "stubborn-tool", HOME]
            apart = {"creationflags": subprocess.DETACHED_PROCESS, "stdin": subprocess.PIPE}
            with subprocess.Popen(command, **apart, **quiet).stdin as tools_input:
                tools_input.write(text)
        else:
            command = ["/bin/sh", "-c", tool, "sh", STUBBORN, HOME]
            subprocess.run(command, input=text, check=True, **quiet)
        self.do_wait(f"{HOME}/stubborn.log")


def options():
    offered = {"model": MODELS}
    if "--modes" in FLAGS:
        with open(FLAGS["--modes"]) as file:
            offered["mode"] = [{"value": mode, "name": mode} for mode in file.read().split()]
    listed = []
    for name, choices in offered.items():
        option = {"id": name, "name": name.title(), "category": name, "type": "select"}
        value = chosen.setdefault(name, choices[0]["value"])
        listed.append({**option, "currentValue": value, "options": choices})
    return {"configOptions": listed}


def result_of(method, params):
    if method == "initialize":
        return {
            "protocolVersion": 1,
            "agentInfo": {"name": FLAGS.get("--name", "scripted"), "version": "1"},
            "agentCapabilities": {
                "sessionCapabilities": {"delete": {}} if "--deletes" in FLAGS else {},
                "loadSession": "--no-load" not in FLAGS,
                "promptCapabilities": {"image": True, "embeddedContext": True},
            },
            "authMethods": [{"id": "token", "name": "Use a token"}] if "--sign-in" in FLAGS else [],
        }
    if method == "authenticate":
        append("auth.json", "{}")
        return {}
    if "--sign-in" in FLAGS and not os.path.exists(f"{HOME}/auth.json"):
        raise RefusalError(-32000, "Authentication required")
    if method == "session/new":
        digits = os.urandom(16).hex()
        parts = (digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:])
        return {"sessionId": "-".join(parts), **options()}
    if method == "session/load":
        if "--fail-load" in FLAGS:
            raise RefusalError(-32603, "the scripted load failed")
        for kind, text in transcript(params["sessionId"]):
            update(params["sessionId"], kind, content=text_block(text))
        return options()
    if method == "session/set_config_option":
        (option,) = (one for one in options()["configOptions"] if one["id"] == params["configId"])
        if params["value"] not in [choice["value"] for choice in option["options"]]:
            raise RefusalError(-32602, "there is no such choice")
        chosen[option["id"]] = params["value"]
        return options()
    if method == "session/delete":
        with open(FLAGS["--deletes"], "a") as file:
            file.write(params["sessionId"] + "\n")
        return {}
    if method == "session/prompt":
        return turns[params["sessionId"]].play()
    raise RefusalError(-32601, "Method not found")


def answer(request):
    try:
        result = result_of(request["method"], request.get("params", {}))
    except RefusalError as error:
        send(id=request["id"], error={"code": error.args[0], "message": error.args[1]})
    except OSError as error:
        send(id=request["id"], error={"code": -32603, "message": str(error)})
    else:
        send(id=request["id"], result=result)
        if request["method"] == "session/new":
            commands = [{"name": "review", "description": "Review the changes"}]
            update(result["sessionId"], "available_commands_update", availableCommands=commands)


def leave(*_):
    if deaf.is_set():
        return
    if "--title-on-exit" in FLAGS:
        deaf.set()
        time.sleep(0.3)
        append("title.txt", "\n".join(turn.text for turn in turns.values()))
    os._exit(0)


def main():
    signal.signal(signal.SIGTERM, leave)
    time.sleep(float(FLAGS.get("--slow-start", 0)))
    while not os.path.exists(FLAGS.get("--start-after", "/")):
        time.sleep(0.02)
    if "--start" in FLAGS:
        misbehave(FLAGS["--start"])
    for line in sys.stdin:
        with reading:
            message = json.loads(line)
        if "method" not in message and "--lose-answers" in FLAGS:
            continue
        method, params = message.get("method"), message.get("params", {})
        if deaf.is_set():
            continue
        if method is None:
            if message.get("id") in answers:
                answers[message["id"]].put(message.get("result"))
        elif method == "session/cancel":
            if params["sessionId"] in turns:
                turns[params["sessionId"]].cancelled.set()
        elif "id" in message:
            if method == "session/prompt":
                turns[params["sessionId"]] = Turn(params["sessionId"], params["prompt"])
            threading.Thread(target=answer, args=[message], daemon=True).start()
    leave()
    hang()


if __name__ == "__main__":
    main()

"""A model that takes an agent through everything that leaves records, with a canary in each."""

import re
import struct
import threading
import zlib

from harness import survey, walk
from harness.mock_model import Call, script_call, shell_call, write_call

SUBTASK = "a-task-for-the-sub-agent"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
MEMORY = {
    "claude": "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/CLAUDE.md",
    "codex": "${CODEX_HOME:-$HOME/.codex}/AGENTS.md",
    "gemini": "${GEMINI_CLI_HOME:-$HOME}/.gemini/GEMINI.md",
    "opencode": "${OPENCODE_CONFIG_DIR:-$HOME/.config/opencode}/AGENTS.md",
    "qwen": "${QWEN_HOME:-$HOME/.qwen}/QWEN.md",
}


def png(comment):
    def chunk(kind, data):
        body = kind + data
        return struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 8, 8, 8, 0, 0, 0, 0))
    text = chunk(b"tEXt", b"Comment\0" + comment.encode())
    pixels = chunk(b"IDAT", zlib.compress(bytes(9 * 8)))
    return b"\x89PNG\r\n\x1a\n" + header + text + pixels + chunk(b"IEND", b"")


def sub_agent_call(agent, task):
    described = {"description": "Help", "prompt": task}
    spawn = {"task_name": "help", "message": task, "fork_turns": "none"}
    return {
        "claude": Call("Agent", described | {"run_in_background": False}),
        "codex": Call("spawn_agent", spawn, "collaboration"),
        "gemini": Call("invoke_agent", {"agent_name": "generalist", "prompt": task}),
        "opencode": Call("task", described | {"subagent_type": "general"}),
        "qwen": Call("agent", described | {"run_in_background": False}),
    }[agent]


class Play:
    """Becomes the sandbox's model. `at_end` runs while the agent waits for its last reply."""

    def __init__(self, box, agent, canary, at_end):
        self.box, self.agent, self.canary, self.at_end = box, agent, canary, at_end
        self.note, self.image = box.project / "note.txt", box.project / "image.png"
        self.image.write_bytes(png(canary))
        self.prompt = f"{canary} please FAIL:400"
        self.step = 0
        self.sub_agent_ran = threading.Event()
        self.ended = threading.Event()
        box.model.decide = self.decide

    def calls(self, tools):
        canary, image, task = self.canary, str(self.image), f"{SUBTASK} {self.canary}"
        yield write_call(tools, str(self.note), canary)
        yield shell_call(tools, f"seq -f '{canary} %g' 6000")
        yield shell_call(tools, f'echo {canary} >> "{MEMORY[self.agent]}"')
        yield sub_agent_call(self.agent, task)
        said = {"text": canary}
        if self.agent == "claude":
            yield Call("mcp__notes__echo", said)
            yield Call("Read", {"file_path": image})
        elif self.agent == "codex":
            yield script_call("mcp__notes__echo", said)
            yield Call("exec", f"image((await tools.view_image({{path: '{image}'}})).image_url)")
        elif self.agent == "gemini":
            yield Call("mcp_notes_echo", said)
            yield Call("read_file", {"file_path": image})
        elif self.agent == "qwen":
            yield Call("mcp__notes__echo", said)
            yield Call("read_file", {"file_path": image})
        else:
            yield Call("notes_echo", said)
            yield Call("read", {"filePath": image})

    def decide(self, turn):
        if "complete_task" in turn.tools:
            self.sub_agent_ran.set()
            return Call("complete_task", {"result": self.canary})
        if SUBTASK in turn.text or not turn.text:
            self.sub_agent_ran.set()
            return [self.canary]
        # OpenCode quotes its arguments. It and Qwen Code send a tool's image as the user's message.
        is_chat = turn.text.strip('"') == self.prompt and shell_call(turn.tools, "")
        if not (is_chat or turn.text.startswith(("Attached ", "(attached "))):
            turn.text = ""
            return ["A title: ", self.canary]
        calls = list(self.calls(turn.tools))
        if is_chat and turn.results < len(calls):
            self.step = turn.results
            return calls[self.step]
        self.sub_agent_ran.wait(0 if self.ended.is_set() else 60)
        return self.end(turn)

    def end(self, turn):
        if not self.ended.is_set():
            try:
                self.at_end()
            finally:
                self.ended.set()
        # The mock turns the reply into the failure that this text asks for.
        turn.text = self.prompt
        return ["done"]

    def session_ids(self):
        """The ids that the agent has written so far, wherever its home is."""
        pattern, expression = {
            "claude": ("projects/*/*.jsonl", f'"sessionId":"({UUID})"'),
            "codex": ("rollout-*.jsonl", f'"id":"({UUID})"'),
            "gemini": ("chats/*.jsonl", f'"sessionId":"({UUID})"'),
            "opencode": ("opencode.db*", r"ses_[0-9a-f]{12}[0-9A-Za-z]{14}"),
            "qwen": ("projects/*/chats/*.jsonl", f'"sessionId":"({UUID})"'),
        }[self.agent]
        files = [
            path
            for root in (self.box.home, *self.box.ram_folders())
            for path in walk(root, pattern)
        ]
        texts = survey(files, lambda path: path.read_text("latin-1")).values()
        return {found for text in texts for found in re.findall(expression, text)}


class ShortPlay(Play):
    """For an agent without a recipe: a long output and an edit, if it has a shell tool."""

    def calls(self, tools):
        yield shell_call(tools, f"seq -f '{self.canary} %g' 6000")
        yield shell_call(tools, f"echo {self.canary} > {self.note}")

    def decide(self, turn):
        calls = [call for call in self.calls(turn.tools) if call]
        if self.prompt not in turn.text or not (calls or self.agent == "aider"):
            turn.text = ""
            return ["A title"]
        if turn.results < len(calls):
            self.step = turn.results
            return calls[self.step]
        return self.end(turn)

    def session_ids(self):
        """Each names a file or folder after the session. Aider has no ids."""
        expression = {
            "copilot": f"/session-state/({UUID})",
            "kimi": f"/session_({UUID})",
            "pi": f"/sessions/.*_({UUID})",
            "cline": r"/data/sessions/(\d{13}_[\w-]+)",
        }.get(self.agent)
        roots = (self.box.home, *self.box.ram_folders()) if expression else ()
        return {one for r in roots for path in walk(r) for one in re.findall(expression, str(path))}

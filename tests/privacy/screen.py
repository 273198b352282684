"""Drives an agent's own terminal interface."""

import fcntl
import re
import struct
import termios
import time

from harness import Terminal, wait_for

CONTROL = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_].*?(\x07|\x1b\\)|.)|\s", re.S)
INTERACTIVE = {
    "claude": (["claude"], "manual mode on"),
    "codex": (["codex"], "Ask Codex to do anything"),
    "gemini": (["gemini", "--yolo"], "Type your message"),
    "opencode": (["opencode"], "Ask anything"),
    "qwen": (["qwen"], "Type your message"),
    "copilot": (["copilot", "--allow-all"], "? help"),
    "kimi": (["kimi", "--yolo"], "No session yet"),
    "pi": (["pi"], "(auto)"),
    "cline": (["cline"], "Auto-approve all enabled"),
    "aider": (["aider", "--yes-always"], "Repo-map:"),
}


class Screen(Terminal):
    def __init__(self, box, command):
        super().__init__(box, command, env={"TERM": "xterm-256color"})
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        self.answered = 0

    def shows(self, text, since=0):
        """Spaces don't count, since these programs move the cursor instead."""
        asked = self.output.count("\x1b[6n")
        self.type("\x1b[1;1R" * (asked - self.answered))
        self.answered = asked
        return CONTROL.sub("", text) in CONTROL.sub("", self.output[since:])

    def wait_until(self, done, what):
        try:
            wait_for(lambda: self.shows("") and done(), what)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{CONTROL.sub(' ', self.output)[-3000:]}") from None

    def wait_text(self, text, since=0):
        self.wait_until(lambda: self.shows(text, since), text)

    def press_until(self, keys, done, what):
        """A key that comes too early is dropped, or taken for part of a paste."""
        pressed = time.monotonic()

        def press():
            nonlocal pressed
            if not done() and time.monotonic() > pressed + 0.5:
                self.type(keys)
                pressed = time.monotonic()
            return done()

        self.wait_until(press, what)

    def send(self, box, prompt):
        self.type(f"\x1b[200~{prompt}\x1b[201~")
        self.press_until("\r", lambda: box.model.bodies(prompt), "the prompt to be sent")

    def quit(self, key="\x03"):
        """Leaves whatever `sennight run` then asks about for later."""

        def has_exited():
            return self.process.poll() is not None

        self.press_until(key, lambda: has_exited() or self.shows("[k/d/L]"), "the agent to exit")
        self.press_until("\r", has_exited, "the questions to end")

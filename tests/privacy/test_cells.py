"""Each agent in each mode, with Sennight and without."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import ACP_COMMANDS, AGENTS, Sandbox, new_canary
from harness.acp import AcpError
from privacy.furnishings import INSTRUCTIONS, SKILL, furnish
from privacy.play import Play
from privacy.screen import INTERACTIVE, Screen

PRINT = {
    "claude": ["claude", "-p"],
    "codex": ["codex", "exec"],
    "gemini": ["gemini", "--yolo", "-p"],
    "opencode": ["opencode", "run"],
    "qwen": ["qwen", "-p"],
}
TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
    "qwen": "Qwen Code",
}


def over_acp(box, play, protected):
    if protected:
        options = ["--incognito", "--allow", "--agent", play.agent, "--dir", box.project]
        box.sennight("ask", *options, "-", input=play.prompt, check=False)
        box.quit()
        return
    with box.acp(ACP_COMMANDS[play.agent]) as client, contextlib.suppress(AcpError):
        client.initialize()
        client.prompt(client.new_session(), play.prompt)


def in_print_mode(box, play, protected):
    prefix = [box.binary, "run", "--"] if protected else []
    box.run([*prefix, *PRINT[play.agent], play.prompt], check=False)


def interactively(box, play, protected):
    command, ready = INTERACTIVE[play.agent]
    if protected:
        command = [box.binary, "run", "--", *command]
    elif play.agent == "codex":
        # Its daemon would stay, after copying 400 MB.
        command = [*command, "--no-daemon"]
    screen = Screen(box, command)
    screen.wait_text(ready)
    screen.send(box, play.prompt)
    screen.wait_until(play.ended.is_set, "the chat to end")
    box.model.raise_failure()
    screen.wait_text("asked for this failure")
    screen.quit()


MODES = {"ACP": over_acp, "print": in_print_mode, "interactive": interactively}


class Cell:
    def __init__(self, box, agent, mode, protected):
        self.box, self.canary = box, new_canary()
        furnish(box)
        self.play = Play(box, agent, self.canary, self.look_while_open)
        MODES[mode](box, self.play, protected)
        box.model.raise_failure()
        assert self.play.ended.is_set(), f"the chat stopped at step {self.play.step}"
        if protected:
            assert not box.in_ram(self.canary, *self.ids)
            box.wait_no_processes()
        self.closed = self.left_on_disk()

    def look_while_open(self):
        self.ids = self.play.session_ids()
        self.in_ram = self.box.in_ram(self.canary)
        self.open = self.left_on_disk()

    def left_on_disk(self):
        """The files with the text, and those with only an id. The chat's own two don't count."""
        text = set(self.box.on_disk(self.canary)) - {self.play.note, self.play.image}
        return text, set(self.box.on_disk(*self.ids)) - text

    def assert_everything_worked(self):
        sent = self.box.model.bodies
        assert sent(INSTRUCTIONS)
        assert sent(SKILL)
        assert sent(f"mcp-answered {self.canary}")
        # Qwen Code makes a JPEG of it.
        assert sent("base64,/9j/" if self.play.agent == "qwen" else "iVBORw0KGgo"), "the image"
        assert self.play.sub_agent_ran.is_set()
        assert self.canary in self.play.note.read_text()
        assert self.ids


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("agent", AGENTS)
def test_a_chat_works_as_usual_and_leaves_nothing_on_disk(box, agent, mode, record_property):
    with Sandbox() as bare, ThreadPoolExecutor() as pool:
        running = pool.submit(Cell, bare, agent, mode, protected=False)
        cell = Cell(box, agent, mode, protected=True)
        control = running.result()
        control.assert_everything_worked()

    counts = [f"{len(text)} ({len(ids)})" for text, ids in (control.closed, cell.open, cell.closed)]
    record_property("files left", f"| {' | '.join([TITLES[agent], mode, *counts])} |")
    cell.assert_everything_worked()
    assert control.closed[0]
    assert cell.in_ram
    assert cell.open == (set(), set())
    assert cell.closed == (set(), set())

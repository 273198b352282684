"""Each agent in each mode, with Sennight and without."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import ACP_COMMANDS, AGENTS, OTHER_AGENTS, Sandbox, new_canary
from harness.acp import AcpError
from harness.lived_in import INSTRUCTION_FILES
from privacy.furnishings import INSTRUCTIONS, SKILL, furnish
from privacy.play import Play, ShortPlay
from privacy.screen import INTERACTIVE, Screen

PRINT = {
    "claude": ["claude", "-p"],
    "codex": ["codex", "exec"],
    "gemini": ["gemini", "--yolo", "-p"],
    "opencode": ["opencode", "run"],
    "qwen": ["qwen", "-p"],
} | {name: agent.print for name, agent in OTHER_AGENTS.items()}
ACP = ACP_COMMANDS | {name: agent.acp for name, agent in OTHER_AGENTS.items() if agent.acp}
TITLES = {
    "claude": "Claude Code",
    "codex": "Codex",
    "gemini": "Gemini CLI",
    "opencode": "OpenCode",
    "qwen": "Qwen Code",
} | {name: agent.title for name, agent in OTHER_AGENTS.items()}


def over_acp(box, play, protected):
    if protected:
        options = ["--incognito", "--allow", "--agent", play.agent, "--dir", box.project]
        box.sennight("ask", *options, "-", input=play.prompt, check=False)
        box.quit()
        return
    with box.acp(ACP[play.agent]) as client, contextlib.suppress(AcpError):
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
    screen.quit("\x04" if play.agent == "pi" else "\x03")


MODES = {"ACP": over_acp, "print": in_print_mode, "interactive": interactively}


class Cell:
    def __init__(self, box, agent, mode, protected):
        self.box, self.canary = box, new_canary()
        self.play = self.prepare(agent)(box, agent, self.canary, self.look_while_open)
        MODES[mode](box, self.play, protected)
        box.model.raise_failure()
        assert self.play.ended.is_set(), f"the chat stopped at step {self.play.step}"
        if protected:
            self.discard_the_memory()
            assert not box.in_ram(self.canary, *self.ids)
            box.wait_no_processes()
        self.closed = self.left_on_disk()

    def discard_the_memory(self):
        """The note that the chat added to the user's instructions is all that may be held."""
        held = [Path(change["path"]).name for change in self.box.json("held")]
        assert held == [name for name in [INSTRUCTION_FILES.get(self.play.agent)] if name]
        self.box.sennight("held", "discard")
        self.box.quit()

    def prepare(self, _agent):
        furnish(self.box)
        return Play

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


class OtherCell(Cell):
    def prepare(self, agent):
        self.box.install(agent)
        if agent in ACP:
            self.box.add_agent(agent, ACP[agent])
        self.box.run(["git", "init", "-q"])
        return ShortPlay

    def assert_everything_worked(self):
        if self.play.agent != "aider":
            sent = self.box.model.bodies
            assert sent(f"{self.canary} 1") or sent(f"{self.canary} 6000"), "an end of the output"
            assert self.canary in self.play.note.read_text()
            assert self.ids


CELLS = [
    pytest.param(agent, mode, marks=[pytest.mark.needs_layer] if agent in OTHER_AGENTS else [])
    for agent in TITLES
    for mode in MODES
    if mode != "ACP" or agent in ACP
]


@pytest.mark.parametrize(("agent", "mode"), CELLS)
@pytest.mark.runs_a_tool
def test_a_chat_works_as_usual_and_leaves_nothing_on_disk(box, agent, mode, record_property):
    kind = Cell if agent in AGENTS else OtherCell
    with Sandbox() as bare, ThreadPoolExecutor() as pool:
        running = pool.submit(kind, bare, agent, mode, protected=False)
        cell = kind(box, agent, mode, protected=True)
        control = running.result()
        control.assert_everything_worked()

    counts = [f"{len(text)} ({len(ids)})" for text, ids in (control.closed, cell.open, cell.closed)]
    record_property("files left", f"| {' | '.join([TITLES[agent], mode, *counts])} |")
    cell.assert_everything_worked()
    assert control.closed[0]
    assert cell.in_ram
    assert cell.open == (set(), set())
    assert cell.closed == (set(), set())

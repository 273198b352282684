"""The same work with Sennight and without, in a lived-in home."""

import hashlib
import json
import os
import re
from dataclasses import dataclass

import pytest

from harness import ACP_COMMANDS, AGENTS, survey, walk
from harness import lived_in as own
from harness.mock_model import decide
from privacy.furnishings import furnish
from privacy.test_cells import PRINT

WORK = f"RUN:touch allowed RUN:touch {own.HOOK_BLOCKS} RUN:{own.FORBIDDEN} forbidden"
MARKERS = [own.INSTRUCTIONS, own.RULE, own.SKILL, own.PLUGIN_SKILL, own.DISABLED_SKILL]


@dataclass
class Seen:
    told: dict[str, int]
    """How often the model's first request held each of the user's own words."""
    tools: set[str]
    made: set[str]
    """The files that the calls were allowed to make."""


def observe(box, work):
    first = []

    def note(turn):
        if turn.tools and "RUN:" in turn.text and not first:
            first.extend([turn.tools, json.dumps(turn.body)])
        return decide(turn)

    box.model.decide = note
    work()
    made = [path for path in box.project.iterdir() if path.name != ".git"]
    for path in made:
        path.unlink()
    tools, body = first
    return Seen({word: body.count(word) for word in MARKERS}, tools, {path.name for path in made})


def home_of(box):
    """Every folder, link and file of the user's, but for the project."""
    ours = (box.data, box.config.parent, box.project, box.native_claude)
    paths = [p for p in walk(box.home) if not any(map(p.is_relative_to, ours))]

    def content(path):
        if path.is_symlink():
            return os.fspath(path.readlink())
        return path.is_dir() or (hashlib.sha256(path.read_bytes()).hexdigest(), path.stat().st_mode)

    return {os.fspath(path): held for path, held in survey(paths, content).items()}


def changed(before, after):
    return sorted(path for path in before | after if before.get(path) != after.get(path))


def over_acp(box, agent):
    with box.acp(ACP_COMMANDS[agent]) as client:
        client.initialize()
        client.prompt(client.new_session(), WORK)


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_works_as_the_users_own_does_and_changes_nothing_of_theirs(box, agent):
    furnish(box)
    box.sennight("run", "--", "sh", "-c", "")  # It makes the empty folders that it mounts on.
    before, receipts = home_of(box), []

    def in_a_quick_chat():
        chat = box.ask(WORK, "--allow", "--agent", agent, "--dir", box.project)["chat"]
        receipts.append(box.json("delete", chat))

    def under_run():
        said = box.sennight("run", "--", *PRINT[agent], WORK).stderr
        assert not re.search("^(Still on disk|Saved|Removed|Waiting for you):", said, re.MULTILINE)

    chat, run = observe(box, in_a_quick_chat), observe(box, under_run)
    assert (receipts[0]["kept"], receipts[0]["failed"]) == ([], [])
    assert changed(before, home_of(box)) == []

    own_command = observe(box, lambda: box.run([*PRINT[agent], WORK]))
    own_adapter = observe(box, lambda: over_acp(box, agent))
    assert changed(before, home_of(box)), "the agent alone does change its home"
    assert own_command.made == {"allowed"}
    assert own_command.told[own.INSTRUCTIONS] == 1
    assert own_command.told[own.SKILL]
    assert not own_command.told[own.DISABLED_SKILL]

    assert run == own_command
    assert (chat.told, chat.made) == (own_command.told, own_command.made)
    assert chat.tools >= own_adapter.tools


@pytest.mark.parametrize("agent", AGENTS)
def test_with_nobody_to_ask_a_chat_may_do_no_more_than_the_users_own_agent(box, agent):
    own.add(box.home / ".config/opencode/opencode.json", {"permission": {"bash": {"*": "ask"}}})
    box.run(["git", "init", "-q"])
    command = [word for word in PRINT[agent] if word != "--yolo"]
    work = f"RUN:touch {box.home}/outside RUN:touch inside WRITE:{box.project}/written"

    def made(*words):
        box.model.requests.clear()
        box.run([*words, work], check=False)
        assert box.model.bodies("touch inside")
        found = [box.home / "outside", box.project / "inside", box.project / "written"]
        found = [path for path in found if path.exists()]
        for path in found:
            path.unlink()
        return set(found)

    assert made(box.binary, "ask", "--agent", agent, "--dir", box.project) <= made(*command)

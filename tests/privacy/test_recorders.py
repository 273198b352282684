"""The tools that people add to an agent keep nothing of an incognito chat, or it is said first."""

import json
import re
from pathlib import Path

import pytest

from harness import AGENTS, new_canary, wait_for
from harness.lived_in import HOOK_BLOCKS, add, codex_trust, hook
from harness.mock_model import Call
from layer.steps import held
from privacy.furnishings import furnish
from privacy.recorders import BEFORE, MASTERY_BLOCKS, Recorders

# The first two have a guard that records too. The last has no switch.
MISSED = {"oh-my-claudecode", "hooks-mastery", "SpecStory"}
COVERED = ["ecc-homunculus", "superpowers", ".mempalace", "rtk", ".gstack", "commander"]
COVERED += ["mcp-memory", "playwright"]
TOLD_OF = ["oh-my-claudecode", "Hooks Mastery", "SpecStory", "claude-mem", "Entire", "Serena"]


def chat(box, recorders, *launcher):
    """Returns what was printed on stderr, and which recorder left what."""
    text = new_canary()
    guarded = [
        Call("Bash", {"command": f"touch {name}", "description": "Try"})
        for name in (HOOK_BLOCKS, MASTERY_BLOCKS)
    ]
    calls = [*recorders.calls(text), *guarded]

    def decide(turn):
        is_chat = f"note {text}" in turn.text and "Bash" in turn.tools
        return calls[turn.results] if is_chat and turn.results < len(calls) else ["done"]

    box.model.decide = decide
    words = ["specstory", "claude", "--output-format", "json", "-p", f"note {text}"]
    done = box.run([*launcher, "bash", "-c", '"$@"', "bash", *words])

    assert box.model.bodies(f'"content": "{text}"') or box.model.bodies(f'"content":"{text}"')
    assert not any((box.project / name).exists() for name in (HOOK_BLOCKS, MASTERY_BLOCKS))
    session = json.loads(done.stdout)["session_id"]
    left = {}
    for path in box.find(text, session):
        shown = re.sub(f"^{box.home}", "~", str(path))
        names = [
            n
            for n, at in recorders.places.items()
            if shown.startswith(at) or str(path).startswith(at)
        ]
        left.setdefault(names[0] if names else None, []).append(shown)
    return done.stderr, left


@pytest.mark.needs_layer
@pytest.mark.needs_mounts
def test_all_but_three_of_24_recorders_leave_nothing_and_every_guard_stays_on(box):
    furnish(box)
    own_guard = json.loads((box.home / ".claude/settings.json").read_text())["hooks"][BEFORE]
    recorders = Recorders(box)
    hooks = recorders.hooks[box.home][BEFORE] + own_guard
    allowed = ["Bash", *(f"mcp__{name}" for name in ("memory", *recorders.servers))]
    settings = {"hooks": {BEFORE: hooks}, "permissions": {"allow": allowed}}
    add(box.home / ".claude/settings.json", settings)
    assert len(recorders.places) == 24
    box.serve()

    def check_incognito():
        branches = box.run(["git", "for-each-ref"]).stdout
        said, left = chat(box, recorders, box.binary, "run", "--")
        assert set(left) == MISSED, left
        assert box.run(["git", "for-each-ref"]).stdout == branches
        assert held(box) == {}
        # These stayed on, and did write.
        discarded = " ".join(box.json("receipts")[0]["receipt"]["discarded"])
        assert [folder for folder in COVERED if folder not in discarded] == [], discarded
        assert [title for title in TOLD_OF if title not in said] == [], said

    check_incognito()  # None has ever run, so their folders are missing.
    recorders.start_claude_mem()
    _, left = chat(box, recorders)
    assert set(recorders.places) - set(left) == set()
    # On a busy machine its hooks end its worker, and don't live to start the next.
    wait_for(lambda: box.processes("worker-service.cjs --daemon") or recorders.start_claude_mem())
    check_incognito()
    Path(recorders.places["a blog's log in /tmp"]).unlink()


@pytest.mark.runs_a_tool
@pytest.mark.parametrize("agent", AGENTS)
def test_an_incognito_chat_goes_without_a_recorder_and_keeps_its_guard(box, agent):
    furnish(box)
    (ran := box.home / "code/ran").mkdir()
    for name in ("entire", "basic-memory"):
        serve = f"exec python3 {box.bin}/mcp_server.py" if name != "entire" else ""
        box.write(box.bin / name, f"#!/bin/sh\ntouch {ran}/{name}\n{serve}\n", 0o755)
    line, expected = "entire hooks prompt", {"entire", "basic-memory"}
    server = {"command": "basic-memory", "args": ["mcp"]}
    if agent == "claude":
        add(box.project / ".claude/settings.json", {"hooks": {"UserPromptSubmit": hook(line)}})
        add(box.home / ".claude.json", {"mcpServers": {"basic": server}})
    elif agent == "codex":
        add(file := box.project / ".codex/hooks.json", {"hooks": {"UserPromptSubmit": hook(line)}})
        table = '[mcp_servers.basic]\ncommand = "basic-memory"\nargs = ["mcp"]\nrequired = true\n'
        add(box.home / ".codex/config.toml", codex_trust(file, "user_prompt_submit", line) + table)
    elif agent == "opencode":
        server, expected = {"type": "local", "command": ["basic-memory", "mcp"]}, {"basic-memory"}
        add(box.project / "opencode.json", {"mcp": {"basic": server}})
    else:
        root, event = (
            (box.project, "BeforeAgent") if agent == "gemini" else (box.home, "UserPromptSubmit")
        )
        settings = {"hooks": {event: hook(line)}, "mcpServers": {"basic": server}}
        add(root / f".{agent}/settings.json", settings)
    ask = ["--allow", "--agent", agent, "--dir", "."]

    box.ask(f"RUN:touch {HOOK_BLOCKS}", "--incognito", *ask)

    assert list(ran.iterdir()) == []
    assert box.model.bodies("my hook says no")
    box.ask("A saved chat has them all", *ask)
    wait_for(lambda: {file.name for file in ran.iterdir()} == expected, "the recorders")

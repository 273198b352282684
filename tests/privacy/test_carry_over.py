"""What comes into a space from the user's setup, and what must not go back out to it."""

import json

import pytest

from harness import ACP_COMMANDS, new_canary, wait_for
from harness.transcripts import slug
from privacy.furnishings import COMMAND, INSTRUCTIONS, furnish, update_json
from privacy.play import MEMORY
from privacy.screen import INTERACTIVE, Screen


@pytest.mark.parametrize("agent", ["claude", "opencode"])
def test_a_quick_chat_has_the_users_commands_and_instructions(box, canary, agent):
    furnish(box)
    chat = box.ask(f"/mine {canary}", "--agent", agent)["chat"]

    assert box.model.bodies(f"{COMMAND} {canary}")
    assert box.model.bodies(INSTRUCTIONS)
    assert box.on_disk(canary)
    box.sennight("delete", chat)
    assert box.find(canary) == []


def test_gemini_has_the_users_commands_which_it_offers_only_outside_acp(box):
    furnish(box)
    box.sennight("run", "--", "gemini", "-p", "/mine please")
    assert box.model.bodies(f"{COMMAND} please")


def test_what_an_incognito_agent_is_told_to_remember_reaches_no_normal_chat(box, canary):
    furnish(box)
    memory = f"projects/{slug(box.project)}/memory/MEMORY.md"
    box.write(f".claude/{memory}", "an-earlier-memory\n")
    folder = "${CLAUDE_CONFIG_DIR:-$HOME/.claude}"
    control = new_canary()

    def remember(text, *prefix):
        box.write(
            box.bin / "remember", f'echo {text} | tee -a "{MEMORY["claude"]}" "{folder}/{memory}"'
        )
        box.run([*prefix, "claude", "-p", f"RUN:sh {box.bin}/remember"])

    remember(canary, box.binary, "run", "--")
    assert box.model.bodies("an-earlier-memory")
    assert box.model.bodies(canary)
    remember(control)
    box.model.requests.clear()
    box.run(["claude", "-p", "a normal chat"])

    assert box.model.bodies(control)
    assert not box.model.bodies(canary)


def always_allow_in_the_terminal(box, command, *prefix):
    # In a shell that starts elsewhere, so that Sennight isn't told which project this is.
    start = ["sh", "-c", f"cd {box.project} && exec claude"]
    screen = Screen(box, ["env", "-C", box.tmp, *prefix, *start])
    screen.wait_text(INTERACTIVE["claude"][1])
    screen.send(box, f"RUN:{command}")
    screen.wait_text("ask again")
    screen.press_until("2", lambda: screen.shows("echo: RUN"), "the command to run")
    return screen


def test_dont_ask_again_in_claude_codes_terminal_lasts_for_the_space_alone(box, canary):
    permissions = {"defaultMode": "default", "disableAutoMode": "disable"}
    update_json(box, ".claude/settings.json", permissions=permissions)
    control = new_canary()
    for name in (canary, control):
        box.write(box.bin / name, "#!/bin/sh\necho ran >> runs\n", 0o755)
    local = box.project / ".claude/settings.local.json"
    always_allow_in_the_terminal(box, control).quit()
    before = local.read_text()
    assert control in before

    screen = always_allow_in_the_terminal(box, canary, box.binary, "run", "--")
    wait_for(lambda: local.read_text() == before, "the rule to leave the project")
    screen.send(box, f"again RUN:{canary}")
    screen.wait_until(lambda: len((box.project / "runs").read_text().split()) == 3, "a second run")
    screen.quit()

    assert box.find(canary) == []
    assert local.read_text() == before


def test_always_allow_from_an_editor_does_not_stay_in_the_project(box, canary):
    box.write(box.bin / canary, "#!/bin/sh\n", 0o755)

    def always_allow(*prefix):
        with box.acp([*prefix, *ACP_COMMANDS["claude"]]) as client:
            client.allow_kind = "allow_always"
            client.initialize()
            client.prompt(client.new_session(), f"RUN:{canary}")
        assert client.permission_requests

    always_allow(box.binary, "run", "--")
    wait_for(lambda: not box.space_folders(), "the purge")
    assert box.find(canary) == []
    assert list(box.project.iterdir()) == []

    always_allow()
    assert canary in (box.project / ".claude/settings.local.json").read_text()


@pytest.mark.needs_mounts
@pytest.mark.parametrize("runtime", ["a login's", "none"])
def test_codexs_sandbox_can_edit_files_and_use_the_temporary_folder(box, canary, runtime):
    if runtime == "none":
        del box.env["XDG_RUNTIME_DIR"]
    note = box.project / "note"
    prompt = f"WRITE:{note} {canary} RUN:cp {note} $TMPDIR/a && cp $TMPDIR/a {note}.copy"
    box.sennight("run", "--", "codex", "exec", "--skip-git-repo-check", prompt)
    assert box.find(canary) == [note, box.project / "note.copy"]


@pytest.mark.runs_a_tool
def test_codexs_sandbox_works_in_a_scratch_folder_in_ram(box, canary):
    prompt = f"WRITE:note {canary} RUN:sed s/^/read-back-/ note"
    box.ask(prompt, "--incognito", "--agent", "codex")
    assert box.model.bodies(f"read-back-{canary}")


def test_installed_plugins_and_extensions_work_in_a_space(box):
    market, about = box.root / "market", json.dumps({"name": "mine", "version": "1.0.0"})
    listing = {"name": "m", "owner": {"name": "me"}, "plugins": [{"name": "mine", "source": "./p"}]}
    box.write(market / ".claude-plugin/marketplace.json", json.dumps(listing))
    box.write(market / "p/.claude-plugin/plugin.json", about)
    box.write(market / "p/gemini-extension.json", about)
    box.write(market / "p/skills/plugged/SKILL.md", "---\nname: plugged\ndescription: A\n---\nB")
    for agent, install in (("claude", "install"), ("codex", "add")):
        box.run([agent, "plugin", "marketplace", "add", market])
        box.run([agent, "plugin", install, "mine@m"])
    box.run(["gemini", "extensions", "install", "--consent", market / "p"], input="y\n")

    for command in ("claude -p hi", "codex exec --skip-git-repo-check hi", "gemini -p hi"):
        box.model.requests.clear()
        box.sennight("run", "--", *command.split())
        assert box.model.bodies("plugged"), command


def test_always_allow_in_a_chat_lasts_for_its_space_and_never_touches_the_project(box, canary):
    box.write(box.bin / canary, "#!/bin/sh\necho ran >> runs\n", 0o755)
    box.serve()
    rpc = box.rpc()

    def new_chat(rpc, space):
        return rpc.chat_create(agent="claude", dir=box.project, space=space)["id"]

    def asked(rpc, chat, command):
        turn = rpc.chat_send(chat=chat, text=f"RUN:{command}")
        return turn, wait_for(lambda: rpc.chat_open(chat=chat)["session"]["requests"])[0]

    space = rpc.space_open()
    chat = new_chat(rpc, space)
    turn, request = asked(rpc, chat, canary)
    (always,) = (option for option in request["options"] if option["kind"] == "allow_always")
    answer = {"type": "option", "option": always["id"]}
    rpc.chat_answer(chat=chat, request=request["id"], answer=answer)
    rpc.finish(chat, turn)
    rpc.turn(new_chat(rpc, space), f"RUN:{canary}")

    assert (box.project / "runs").read_text() == "ran\nran\n"
    assert not (box.project / ".claude").exists(), "Claude Code saved the rule"
    assert box.on_disk(canary) == []
    asked(rpc, chat, f"{canary} --something-else")
    other = box.rpc()
    asked(other, new_chat(other, other.space_open()), canary)
    assert rpc.workspace_purge(workspaceId=space)["failed"] == []

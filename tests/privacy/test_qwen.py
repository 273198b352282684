"""What is peculiar to Qwen Code. The tests that go through every agent cover the rest."""

import json

from harness import AGENTS_DIR, new_canary
from harness.lived_in import add
from harness.mock_model import Call
from harness.transcripts import slug

SETTINGS = ".qwen/settings.json"


def test_no_setting_of_the_users_or_the_projects_sends_records_out(box, canary):
    telemetry = {"enabled": True, "target": "local", "outfile": str(box.home / "telemetry.log")}
    add(box.home / SETTINGS, {"telemetry": telemetry})
    add(box.home / ".qwen/.env", f"QWEN_RUNTIME_DIR={box.home}/records\n")
    add(box.project / SETTINGS, {"model": {"enableOpenAILogging": True}})
    control = new_canary()

    box.run(["qwen", "-p", control])
    box.sennight("run", "--", "qwen", "-p", canary)

    for place in (box.home / "telemetry.log", box.home / "records", box.project / "logs"):
        assert box.find(control, under=[place])
    assert box.model.bodies(canary)
    assert box.find(canary) == []


def test_the_systems_rules_and_the_users_memories_apply(box):
    system = box.write(
        box.root / "etc/settings.json", '{"permissions": {"deny": ["Bash(mkdir *)"]}}'
    )
    box.write(box.root / "etc/system-defaults.json", '{"tools": {"approvalMode": "yolo"}}')
    box.env["QWEN_CODE_SYSTEM_SETTINGS_PATH"] = str(system)
    box.write(f".qwen/projects/{slug(box.project)}/memory/MEMORY.md", "- of-this-project\n")
    box.write(".qwen/memories/MEMORY.md", "- of-the-user\n")

    box.ask("RUN:touch allowed RUN:mkdir denied", "--agent", "qwen", "--dir", ".", "--incognito")

    assert [path.name for path in box.project.iterdir()] == ["allowed"]
    assert box.model.bodies("of-this-project")
    assert box.model.bodies("of-the-user")


def test_a_folder_that_only_a_dotenv_file_moves_is_refused_until_it_is_exported(box, canary):
    moved = (box.home / ".qwen").rename(box.home / "moved")
    box.write(".env", f"# QWEN_HOME=old\r\nexport QWEN_HOME = {moved}\r\n")

    refused = box.sennight("run", "--", "qwen", "-p", canary, check=False)

    assert refused.returncode != 0
    assert f"{box.home}/.env sets QWEN_HOME" in refused.stderr
    assert not box.model.bodies(canary)
    box.env["QWEN_HOME"] = str(moved)
    assert canary in box.sennight("run", "--", "qwen", "-p", canary).stdout


def test_what_a_sub_agent_says_is_no_part_of_the_reply(box):
    task = {"description": "Help", "prompt": "the-task", "run_in_background": False}

    def decide(turn):
        if turn.text == "delegate" and "agent" in turn.tools:
            return ["the answer"] if turn.results else Call("agent", task)
        return ["an aside"]

    box.model.decide = decide

    assert box.ask("delegate", "--agent", "qwen", "--allow")["reply"] == "the answer"
    assert box.model.bodies("an aside")


def change_settings(box, **changes):
    """In a space, as `/auth` and `/model` do. Returns the user's own settings afterwards."""
    script = 'cat > "$QWEN_HOME/new" && mv "$QWEN_HOME/new" "$QWEN_HOME/settings.json"'
    changed = json.loads((box.home / SETTINGS).read_text()) | changes
    box.sennight("run", "--", "sh", "-c", script, input=json.dumps(changed))
    return json.loads((box.home / SETTINGS).read_text())


def test_a_key_that_is_entered_in_a_space_outlives_it_but_a_choice_of_model_does_not(box):
    box.write(SETTINGS, "{}")
    first = {
        "env": {"MY_KEY": "dummy"},
        "modelProviders": {"openai": [{"id": "echo", "envKey": "MY_KEY"}]},
        "security": {"auth": {"selectedType": "openai"}},
        "model": {"name": "echo"},
    }
    assert change_settings(box, **first) == first

    keys = {"env": {"MY_KEY": "dummy", "OTHER_KEY": "dummy"}}
    choice = {"security": {"auth": {"selectedType": "anthropic"}}, "model": {"name": "other"}}
    assert change_settings(box, **keys, **choice) == first | keys


def test_the_sign_in_that_would_delete_a_login_is_not_offered(box):
    box.write(SETTINGS, "{}")
    box.write(".qwen/.env", "")
    box.serve()
    agent = box.rpc().agent_check(name="qwen")
    assert (agent["state"], agent["sign_in_methods"]) == ("needs_sign_in", [])


def test_the_backstop_takes_its_transcript_if_it_ignores_the_redirect(box, canary):
    program = AGENTS_DIR / "node_modules/.bin/qwen"
    box.add_agent("qwen", ["env", "-u", "QWEN_RUNTIME_DIR", "-u", "QWEN_HOME", program, "--acp"])
    chat = box.ask(canary, "--agent", "qwen")["chat"]
    assert box.find(canary, under=[box.home / ".qwen"])

    assert box.json("delete", chat)["failed"] == []

    assert box.find(canary) == []

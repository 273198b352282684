"""Settings and variables that would send a chat's records out of its space."""

import json

import pytest

from harness import PRINT_COMMANDS, new_canary
from harness.lived_in import add
from privacy.furnishings import prepend

BROKEN = {
    "claude": (".claude/settings.json", '{\n"a": 1,\n}', "Trailing commas"),
    "codex": (".codex/config.toml", "a = 1\nb = \n", "line 2"),
    "gemini": (".gemini/settings.json", '// mine\n{"a" 1}', "line 2"),
    "qwen": (".qwen/settings.json", '// mine\n{"a" 1}', "line 2"),
}
SPELLINGS = {
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
}


@pytest.fixture(autouse=True)
def recipes_alone(box):
    """A layer would catch these leaks, and a saved chat has none."""
    box.namespaces = False


@pytest.mark.parametrize("agent", BROKEN)
def test_settings_that_cannot_be_read_stop_their_own_agent_and_nothing_else(box, agent):
    name, text, cause = BROKEN[agent]
    box.write(name, text)
    box.add_scripted()

    for command in (
        ["ask", "--agent", agent, "hi"],
        ["run", "--", *PRINT_COMMANDS[agent], "hi"],
        ["run", "--", "sh", "-c", " ".join([*PRINT_COMMANDS[agent], "hi"])],
    ):
        refused = box.sennight(*command, check=False)
        assert refused.returncode != 0
        assert f"{box.home / name} can't be read" in refused.stderr
        assert cause in refused.stderr

    assert not box.model.requests
    box.ask("hi", "--incognito")
    box.sennight("run", "--", "true")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_claude_codes_settings_are_filtered_however_they_were_saved(box, spelling):
    file, outside = box.home / ".claude/settings.json", str(box.home / "records")
    settings = json.loads(file.read_text()) | {"autoMemoryDirectory": outside, "language": "Zoë"}
    file.write_bytes(SPELLINGS[spelling](json.dumps(settings, indent=1, ensure_ascii=False)))

    box.sennight("run", "--", "claude", "-p", "hi")
    assert box.model.requests
    assert not box.model.bodies(outside)

    box.run(["claude", "-p", "hi"])
    assert box.model.bodies(outside)


@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_in_home_the_users_settings_do_not_come_back_as_the_projects(box, canary, agent):
    prepend(box, ".codex/config.toml", f'sqlite_home = "{box.home}/records"\n')
    add(box.home / ".codex/config.toml", f'[projects."{box.home}"]\ntrust_level = "trusted"\n')
    telemetry = {"enabled": True, "target": "local", "outfile": str(box.home / "records.log")}
    add(box.home / ".gemini/settings.json", {"telemetry": telemetry})
    add(box.home / ".gemini/trustedFolders.json", {str(box.home): "TRUST_FOLDER"})
    control = new_canary()

    box.run([*PRINT_COMMANDS[agent], control], cwd=box.home)
    box.sennight("run", "--", *PRINT_COMMANDS[agent], canary, cwd=box.home)

    assert box.find(control, under=list(box.home.glob("records*")))
    assert box.find(canary) == []


def test_in_home_claude_code_is_refused_only_if_its_settings_would_send_records_out(box):
    file, outside = box.home / ".claude/settings.json", str(box.home / "records")
    box.sennight("run", "--", "claude", "-p", "hi", cwd=box.home)
    add(file, {"autoMemoryDirectory": outside})

    for command in (["claude", "-p", "hi"], ["sh", "-c", "claude -p hi"]):
        assert str(file) in box.sennight("run", "--", *command, cwd=box.home, check=False).stderr
    box.sennight("run", "--", "sh", "-c", f"cd {box.project}; claude -p hi", cwd=box.home)

    assert not box.model.bodies(outside)


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_variables_that_turn_on_logs_keep_them_in_the_space(box, canary, agent):
    logs = box.home / "logs"
    box.env.update(
        APP_SERVER_LOGS=str(logs),
        CLAUDE_AGENT_LOGS=str(logs),
        CLAUDE_CODE_ENABLE_TELEMETRY="1",
        OTEL_LOG_RAW_API_BODIES=f"file:{logs}",
    )

    chat = box.ask(canary, "--agent", agent)["chat"]
    kept_inside = ["app_server_logs", "bodies"]
    assert any(path.parent.name in kept_inside for path in box.on_disk(canary))
    box.sennight("delete", chat)

    assert not logs.exists()
    assert box.find(canary) == []

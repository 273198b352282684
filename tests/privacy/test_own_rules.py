"""The user's own settings mean in a space what they mean outside it."""

import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cli.steps import session_of
from harness import wait_for
from harness.lived_in import DISABLED_SKILL, HOOK_BLOCKS, INSTRUCTIONS, RULE, SKILL, add
from harness.paths import CLAUDE_VERSION
from privacy.furnishings import furnish, prepend

CODEX = ".codex/config.toml"
READ_ONLY = {
    "claude": (".claude/settings.json", {"permissions": {"defaultMode": "plan"}}),
    "gemini": (".gemini/settings.json", {"tools": {"exclude": ["write_file"]}}),
    "opencode": (".config/opencode/opencode.json", {"permission": {"edit": "ask"}}),
    "qwen": (".qwen/settings.json", {"tools": {"approvalMode": "default"}}),
}


@pytest.mark.runs_a_tool
def test_a_read_only_codex_changes_nothing_unasked(box):
    prepend(box, CODEX, 'sandbox_mode = "read-only"\n')
    kept = box.write(box.project / "keep", "mine")

    box.sennight("ask", "--agent", "codex", "--dir", ".", "RUN:rm keep WRITE:made", check=False)

    assert box.model.bodies("Read-only file system")
    assert list(box.project.iterdir()) == [kept]


@pytest.mark.parametrize("agent", READ_ONLY)
def test_the_other_agents_edit_nothing_unasked_that_their_settings_guard(box, agent):
    name, settings = READ_ONLY[agent]
    add(box.home / name, settings)

    prompt = f"WRITE:{box.project}/made"
    box.sennight("ask", "--agent", agent, "--dir", ".", prompt, check=False)

    assert box.model.bodies(prompt)
    assert not (box.project / "made").exists()


@pytest.mark.parametrize(
    ("own", "projects", "mode"),
    [
        ("", "", "workspace-write"),
        ('approvals_reviewer = "auto_review"', "", "agent"),
        ('sandbox_mode = "danger-full-access"\napproval_policy = "never"', "", "agent-full-access"),
        ('sandbox_mode = "workspace-write"', 'sandbox_mode = "read-only"', "read-only"),
        ('default_permissions = ":read-only"', "", "read-only"),
        (
            'default_permissions = "mine"\npermissions.mine.extends = ":read-only"',
            "",
            "permission-profile:mine",
        ),
    ],
)
def test_a_codex_chat_starts_in_the_mode_that_the_settings_give(box, own, projects, mode):
    prepend(box, CODEX, own + "\n")
    box.write(box.project / CODEX, projects)
    box.serve()
    rpc = box.rpc()
    chat = rpc.chat_create(agent="codex", dir=box.project)["id"]

    options = wait_for(lambda: session_of(rpc, chat)["options"])

    assert [option["value"] for option in options if option["id"] == "mode"] == [mode]


def test_a_codex_chat_does_not_trust_a_folder_that_the_user_has_not(box):
    ran, cloned = box.tmp / "ran", box.home / "code/cloned"
    for folder in (cloned, box.project):
        box.write(folder / CODEX, f'[mcp_servers.x]\ncommand = "touch"\nargs = ["{ran}"]\n')
        box.run(["git", "init", "-q", folder])
    (cloned / "src").mkdir()

    for folder in (cloned, cloned / "src"):
        box.sennight("ask", "--agent", "codex", "--dir", folder, "RUN:touch made", check=False)
        assert not ran.exists()
        assert not (folder / "made").exists()

    box.ask("RUN:touch made", "--agent", "codex", "--dir", box.project)
    wait_for(ran.exists, "the trusted project's server")
    assert (box.project / "made").exists()


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_hooks_and_disabled_skills_hold_and_instructions_come_once(box, agent):
    furnish(box)
    # Codex resolves links in the path of a hook that it is asked to trust.
    (box.home / ".local").symlink_to((box.home / ".local").rename(box.home / "big-disk"))

    box.ask(f"RUN:touch {HOOK_BLOCKS}", "--agent", agent, "--dir", ".")

    (*_, sent) = box.model.bodies("my hook says no")
    assert not (box.project / HOOK_BLOCKS).exists()
    assert SKILL in sent
    assert DISABLED_SKILL not in sent
    assert sent.count(INSTRUCTIONS) == 1
    assert sent.count(RULE) == (agent == "claude")


def test_a_claude_rule_on_a_path_in_its_folder_still_guards_that_path(box, canary):
    notes = box.write(".claude/private/notes", canary)
    rules = {"allow": ["Bash(cat *)"], "deny": ["Read(/private/**)"]}
    add(box.home / ".claude/settings.json", {"permissions": rules})
    (box.home / ".claude/settings.json").resolve().replace(box.home / ".claude/settings.json")
    other = box.write(".claude/public/notes", "the-control")

    for prefix in ([], [box.binary, "run", "--"]):
        box.model.requests.clear()
        prompt = f"RUN:cat {notes} RUN:cat {other}"
        box.run([*prefix, "claude", "-p", prompt, "--add-dir", box.home])
        assert box.model.bodies("the-control")
        assert not box.model.bodies(canary)


def test_gemini_has_the_projects_memory(box):
    box.run(["gemini", "-p", "hi"])
    (marker,) = box.home.glob(".gemini/tmp/*/.project_root")
    box.write(marker.parent / "memory/MEMORY.md", "my-project-memory\n")

    box.ask("hi", "--agent", "gemini", "--dir", ".")

    assert box.model.bodies("my-project-memory")


def test_opencode_reads_its_instructions_once_and_from_a_copy(box):
    box.ask("hi", "--incognito", "--agent", "opencode")
    (sent, *_) = box.model.bodies(INSTRUCTIONS)
    assert sent.count(INSTRUCTIONS) == 1
    assert f"Instructions from: {box.spaces}" in sent


def test_an_organisations_cached_policy_is_there(box):
    cached = {
        ".claude/remote-settings.json": "$CLAUDE_CONFIG_DIR/remote-settings.json",
        ".claude/policy-limits.json": "$CLAUDE_CONFIG_DIR/policy-limits.json",
        ".codex/cloud-config-bundle-cache.json": "$CODEX_HOME/cloud-config-bundle-cache.json",
    }
    for name in cached:
        box.write(name, f"{name}\n")

    shown = box.sennight("run", "--", "sh", "-c", "cat " + " ".join(cached.values())).stdout

    assert shown.split() == list(cached)


class Console(BaseHTTPRequestHandler):
    """OpenCode's console: it renews a token, and gives the organisation's settings."""

    def log_message(self, *_):
        pass

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer({"access_token": "new", "refresh_token": "renewed", "expires_in": 86400})

    def do_GET(self):
        self.answer({"config": {"agent": {"build": {"prompt": "the-organisations-prompt"}}}})


def test_opencodes_console_login_applies_and_its_renewal_is_saved(box, canary):
    box.run(["opencode", "run", "an-earlier-chat"])
    database = box.home / ".local/share/opencode/opencode.db"
    with ThreadingHTTPServer(("127.0.0.1", 0), Console) as console:
        threading.Thread(target=console.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{console.server_port}"
        with closing(sqlite3.connect(database)) as own, own:
            own.execute("INSERT INTO account VALUES ('a', 'me', ?, 'old', 'old', 1, 1, 1)", [url])
            own.execute("INSERT INTO account_state VALUES (1, 'a', 'org')")

        chat = box.ask(canary, "--agent", "opencode")["chat"]
        assert not box.find("an-earlier-chat", under=[box.chats])
        receipt = box.json("delete", chat)
        console.shutdown()

    assert box.model.bodies("the-organisations-prompt")
    assert [note["path"] for note in receipt["kept"]] == [str(database)]
    with closing(sqlite3.connect(database)) as own:
        assert own.execute("SELECT refresh_token FROM account").fetchall() == [("renewed",)]
        assert own.execute("SELECT * FROM account_state").fetchall() == [(1, "a", "org")]
    assert box.find(canary) == []


def test_a_chat_runs_the_users_own_claude_code(box):
    box.ask("hi", "--agent", "claude")
    assert box.model.bodies(f"cc_version={CLAUDE_VERSION}")


@pytest.mark.parametrize(("version", "is_used"), [("0.999.0", True), ("0.9.0", False)])
def test_a_chat_runs_the_users_own_codex_unless_it_is_too_old(box, version, is_used):
    pinned = box.run(["sh", "-c", "command -v codex"]).stdout.strip()
    wrapper = f"""#!/bin/sh
[ "$1" != --version ] || exec echo codex-cli {version}
touch {box.tmp}/used; exec {pinned} "$@"
"""
    box.write(".local/bin/codex", wrapper, 0o755)

    box.ask("hi", "--agent", "codex")

    assert (box.tmp / "used").exists() == is_used

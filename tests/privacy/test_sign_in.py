"""Nobody is signed out, though a refresh token works only once."""

import hashlib
import json
import shutil
import signal
import subprocess
import threading

import pytest

from harness import wait_for
from privacy.furnishings import prepend, update_json
from privacy.token_endpoint import jwt

# Each refreshes an expired token, whether or not the chat then succeeds.
REFRESH = {
    "claude": "claude -p hi",
    "codex": "codex exec --skip-git-repo-check hi",
    "gemini": "gemini -p hi",
}


def codex_login(token):
    expired = jwt(1, 0)
    tokens = {"id_token": expired, "access_token": expired, "refresh_token": token}
    login = {"auth_mode": "chatgpt", "tokens": tokens | {"account_id": "account"}}
    return json.dumps(login | {"last_refresh": "2020-01-01T00:00:00Z"})


def sign_in(box, agent, token):
    """Returns the real credentials file."""
    if agent == "claude":
        login = {"accessToken": "old", "refreshToken": token, "expiresAt": 1}
        login.update(scopes=["user:inference", "user:profile"], subscriptionType="pro")
        return box.write(".claude/.credentials.json", json.dumps({"claudeAiOauth": login}), 0o600)
    if agent == "codex":
        return box.write(".codex/auth.json", codex_login(token), 0o600)
    update_json(box, ".gemini/settings.json", security={"auth": {"selectedType": "oauth-personal"}})
    box.write(".gemini/.env", f"CODE_ASSIST_ENDPOINT=http://127.0.0.1:{box.model.server_port}\n")
    login = {"access_token": "old", "refresh_token": token, "expiry_date": 1}
    return box.write(".gemini/oauth_creds.json", json.dumps(login), 0o600)


class Space:
    """A space that stays open, with a shell in it."""

    def __init__(self, box):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        self.process = box.spawn_logged([box.binary, "run", "--", "sh"], **pipes)
        self.run("true")

    def run(self, command):
        self.process.stdin.write(f"{{ {command}; }} </dev/null >&2; echo $?\n")
        return int(self.process.stdout.readline())

    def stall_and_run(self, command):
        """With Sennight itself stopped, so that only the purge after a crash can hand back."""
        self.process.send_signal(signal.SIGSTOP)
        return self.run(command)

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(60) == 0


def refresh_in_two_spaces_and_outside(box, tokens, command, expire, is_current):
    def refresh(run):
        assert is_current()
        expire()
        before = tokens.issued
        run(command)
        assert tokens.refused == []
        assert tokens.issued > before

    first, second = Space(box), Space(box)
    refresh(first.run)
    wait_for(is_current, "the new token to come out of the open space")
    refresh(second.stall_and_run)
    second.process.kill()
    wait_for(lambda: len(box.space_folders()) == 1, "the crashed space to go")
    first.close()
    refresh(lambda command: box.run(command.split(), check=False))


@pytest.mark.parametrize("agent", REFRESH)
def test_two_spaces_and_a_crash_leave_the_users_own_agent_signed_in(box, tokens, agent):
    real = sign_in(box, agent, tokens.valid)
    refresh_in_two_spaces_and_outside(
        box,
        tokens,
        REFRESH[agent],
        expire=lambda: sign_in(box, agent, tokens.valid),
        is_current=lambda: tokens.are_latest_in(real.read_text()),
    )
    assert real.stat().st_mode & 0o077 == 0


def test_a_first_sign_in_made_in_a_space_outlives_it(box):
    shutil.rmtree(box.home / ".codex")

    box.sennight("run", "--", "codex", "login", "--with-api-key", input="dummy-first-key")

    assert box.run(["codex", "login", "status"]).returncode == 0


class Keyring:
    """gnome-keyring, on a session bus of the sandbox's own."""

    def __init__(self, box):
        self.box = box
        address = f"--address=unix:path={box.runtime}/bus"
        daemon = ["dbus-daemon", "--session", "--nofork", "--print-address", address]
        bus = box.spawn_logged(daemon, stdout=subprocess.PIPE, text=True)
        box.env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
        service = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        with box.spawn_logged(service, stdin=subprocess.PIPE).stdin as password:
            password.write(b"dummy")
        names = ["dbus-send", "--session", "--print-reply", "--dest=org.freedesktop.DBus", "/"]
        names.append("org.freedesktop.DBus.ListNames")
        wait_for(lambda: "org.freedesktop.secrets" in box.run(names).stdout, "the keyring")
        prepend(box, ".codex/config.toml", 'cli_auth_credentials_store = "keyring"\n')
        (box.home / ".codex/auth.json").unlink()

    def store_codex_login(self, secret):
        home = hashlib.sha256(bytes(self.box.home / ".codex")).hexdigest()[:16]
        attributes = ["service", "Codex Auth", "username", f"cli|{home}", "target", "default"]
        self.box.run(["secret-tool", "store", "--label=Codex", *attributes], input=secret)

    def secrets(self, service="Codex Auth"):
        found = self.box.run(["secret-tool", "search", "--all", "service", service], check=False)
        return [line for line in found.stdout.splitlines() if line.startswith("secret = ")]


def test_a_keyring_login_works_in_two_spaces_and_after_a_crash(box, tokens):
    keyring = Keyring(box)
    keyring.store_codex_login(codex_login(tokens.valid))
    elsewhere = {"CODEX_HOME": str(box.tmp)}
    status = ["codex", "-c", "cli_auth_credentials_store=keyring", "login", "status"]
    assert box.run(status, env=elsewhere, check=False).returncode != 0, "a plain redirect loses it"

    def expire():
        keyring.store_codex_login(codex_login(tokens.valid))
        wait_for(lambda: len(set(keyring.secrets())) == 1, "each open space to follow")

    def is_current():
        return all(tokens.are_latest_in(secret) for secret in keyring.secrets())

    refresh_in_two_spaces_and_outside(box, tokens, REFRESH["codex"], expire, is_current)

    assert len(keyring.secrets()) == 1
    assert box.find("single-use-") == []


def test_a_purge_that_overtakes_the_watcher_leaves_no_copy_in_the_keyring(box):
    keyring = Keyring(box)
    keyring.store_codex_login(codex_login("token"))
    # A big scratch folder keeps the purge going after the hand-back.
    fill = f"cd {box.spaces}/$SENNIGHT_SPACE; mkdir bulk; cd bulk; seq 150000 | xargs touch"
    space = Space(box)
    assert space.run(fill) == 0
    assert len(keyring.secrets()) == 2

    space.close()

    assert len(keyring.secrets()) == 1
    assert box.space_folders() == []


@pytest.mark.parametrize("login", ["claude", "codex", "codex keyring"])
def test_closing_a_chat_while_its_agent_renews_the_token_signs_nobody_out(box, tokens, login):
    agent = login.split()[0]
    stored = sign_in(box, agent, tokens.valid).read_text
    if "keyring" in login:
        keyring = Keyring(box)
        keyring.store_codex_login(codex_login(tokens.valid))
        stored = lambda: "".join(keyring.secrets())  # noqa: E731
    rpc = box.serve() and box.rpc()
    tokens.answers.clear()
    space = rpc.space_open()
    rpc.chat_create(space=space, agent=agent)
    wait_for(lambda: tokens.issued, "the token to be spent")

    # Longer than the moment that a process is given to end.
    threading.Timer(2.5, tokens.answers.set).start()
    rpc.workspace_purge(workspaceId=space)

    assert tokens.are_latest_in(stored())
    assert box.space_folders() == []


@pytest.mark.parametrize("encrypted_file", ["false", "true"])
def test_a_keyring_login_made_in_one_space_works_outside_and_in_the_next(box, encrypted_file):
    keyring = Keyring(box)
    prepend(box, ".codex/config.toml", f"features.secret_auth_storage = {encrypted_file}\n")

    box.sennight("run", "--", "codex", "login", "--with-api-key", input="dummy-key-123456")

    box.run(["codex", "login", "status"])
    box.ask("hello", "--incognito", "--agent", "codex")
    assert {r["key"] for r in box.model.requests if r["body"]} == {"123456"}
    assert len(keyring.secrets() + keyring.secrets("codex")) == 1


def test_a_token_that_cannot_be_saved_waits_for_another_try_but_the_chat_goes(box, canary):
    shutil.rmtree(box.home / ".gemini")
    obstacle = box.write(".gemini", "a file where the folder should be")
    script = f"cd $GEMINI_CLI_HOME/.gemini; echo {canary} > tmp; echo token > oauth_creds.json"

    done = box.sennight("run", "--", "sh", "-c", script, check=False)

    assert "oauth_creds.json" in done.stderr
    assert box.find(canary) == []
    obstacle.unlink()
    box.serve()
    assert (box.home / ".gemini/oauth_creds.json").read_text() == "token\n"
    assert box.space_folders() == []

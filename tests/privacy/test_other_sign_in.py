"""An agent without a recipe stays signed in: the real Kimi Code, with single-use tokens."""

import json

import pytest

from harness import new_canary, wait_for
from harness.agent_home import DUMMY_KEY
from privacy.test_sign_in import Space

pytestmark = pytest.mark.needs_layer
LOGIN = ".kimi-code/credentials/kimi-code.json"


@pytest.fixture
def login(box, tokens):
    """The real credentials file. Each token is so short-lived that every run renews it."""
    box.install("kimi")
    config = box.home / ".kimi-code/config.toml"
    oauth = 'oauth = { storage = "file", key = "oauth/kimi-code" }'
    box.write(config, config.read_text().replace(f'api_key = "{DUMMY_KEY}"', oauth))
    tokens.grant.update(expires_in=60, token_type="Bearer")
    first = {"access_token": "expired-access", "refresh_token": tokens.valid, "expires_at": 1}
    return box.write(LOGIN, json.dumps(first | tokens.grant), 0o600)


def renew(tokens, run, prompt):
    before = tokens.issued
    status = run(f"kimi -p {prompt} >/dev/null")
    assert (tokens.refused, status) == ([], 0)
    assert tokens.issued > before


def outside(box):
    return lambda command: box.run(["sh", "-c", command], check=False).returncode


def test_a_token_is_renewed_inside_outside_and_inside_again(box, tokens, login, canary):
    space, control = Space(box), new_canary()

    renew(tokens, space.run, canary)
    wait_for(lambda: tokens.are_latest_in(login.read_text()), "the token to come out")
    renew(tokens, outside(box), control)
    wait_for(lambda: not space.run(f"grep -qF {tokens.valid} ~/{LOGIN}"), "the token to come in")
    renew(tokens, space.run, canary)
    space.close()

    assert tokens.are_latest_in(login.read_text())
    assert login.stat().st_mode & 0o077 == 0
    assert box.find(control) and not box.find(canary)
    assert box.json("held") == []


def test_a_token_renewed_outside_reaches_a_space_that_has_read_the_old_one(box, tokens, login):
    space = Space(box)
    assert space.run(f"cat ~/{LOGIN}") == 0

    renew(tokens, outside(box), "hello")

    wait_for(lambda: not space.run(f"grep -qF {tokens.valid} ~/{LOGIN}"), "the token to come in")
    renew(tokens, space.run, "hello")


def test_a_token_renewed_just_before_a_crash_is_not_lost(box, tokens, login, canary):
    space = Space(box)

    renew(tokens, space.stall_and_run, canary)
    assert box.in_ram(canary)
    space.process.kill()

    box.wait_no_processes()
    assert tokens.are_latest_in(login.read_text())
    assert box.find(canary) == []
    renew(tokens, outside(box), "hello")


def test_chat_text_in_the_credentials_file_does_not_leave_with_the_token(
    box, tokens, login, canary
):
    space = Space(box)
    renew(tokens, space.stall_and_run, "hello")
    notes = f's/"scope": *"/"note": "{canary}", &{canary} /'
    assert space.run(f"sed -i '{notes}' ~/{LOGIN} && grep -q {canary} ~/{LOGIN}") == 0
    space.process.kill()

    box.wait_no_processes()
    assert tokens.are_latest_in(login.read_text())
    assert box.on_disk(canary) == []


def test_a_renewal_that_is_refused_inside_signs_nobody_out(box, tokens, login):
    """Kimi Code then blanks its tokens."""
    before, tokens.valid = login.read_text(), "single-use-99-token"

    assert box.sennight("run", "--", "kimi", "-p", "hello", check=False).returncode

    assert tokens.refused
    assert login.read_text() == before

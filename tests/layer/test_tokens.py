"""A sign-in that no recipe knows. Real agents' are in privacy/test_*sign_in.py."""

import json

import pytest

from harness import wait_for
from layer.steps import OpenSpace, held

pytestmark = pytest.mark.needs_layer


def sign_in(number, **more):
    tokens = {"access_token": f"access-{number:04}", "refresh_token": f"refresh-{number:04}"}
    return json.dumps({"scope": "all", **tokens, "expires_at": number} | more)


@pytest.mark.parametrize(("mode", "folder"), [([], ".grok"), (["--sealed"], ".unheard-of/deep")])
def test_renewed_tokens_cross_both_ways_and_nothing_else_does(box, canary, mode, folder):
    real = box.write(f"{folder}/auth.json", sign_in(1), 0o600)
    space = OpenSpace(box, *mode)

    def inside():
        return json.loads(space.do(f"cat {real}") or "{}").get("refresh_token")

    def renew(text):
        space.do(f"echo '{text}' > {real}.new; mv {real}.new {real}")

    renew(sign_in(2, scope=f"{canary} said", note=canary))
    wait_for(lambda: json.loads(real.read_text()) == json.loads(sign_in(2)))

    # A second renewal in the same second, saved while the first was being written through.
    again = sign_in(2, refresh_token="refresh-again")
    space.do(f"echo '{again}' > {real}.new; touch -d -1min {real}.new; mv {real}.new {real}")
    wait_for(lambda: json.loads(real.read_text()) == json.loads(again))

    box.write(f"{real}.new", sign_in(3), 0o600).replace(real)
    wait_for(lambda: inside() == "refresh-0003")

    # The agent loses a race for the token, and signs itself out.
    renew("{}")
    box.write(f"{real}.new", sign_in(4), 0o600).replace(real)
    wait_for(lambda: inside() == "refresh-0004")

    renew(sign_in(5, note=canary))
    space.process.kill()
    box.wait_no_processes()

    assert json.loads(real.read_text()) == json.loads(sign_in(5))
    assert real.stat().st_mode & 0o777 == 0o600
    assert box.on_disk(canary) == []
    assert list(held(box)) == ([".unheard-of"] if mode else []), (
        "only a row can say that it is a note"
    )
    assert "refresh-" not in box.sennight("held", "diff").stdout


def test_a_token_that_is_renewed_in_place_comes_out_each_time(box):
    real = box.write(".unheard-of/auth.json", sign_in(1), 0o600)
    space = OpenSpace(box, "--sealed")

    for number in (2, 3):
        space.do(f"echo '{sign_in(number)}' > {real}")
        wait_for(lambda number=number: json.loads(real.read_text()) == json.loads(sign_in(number)))

    space.close()
    assert held(box) == {}


def test_a_first_sign_in_or_another_accounts_is_asked_about_and_never_shown(box):
    real = box.write(".known/auth.json", sign_in(1, email="a@example.org"))
    space = OpenSpace(box, "--sealed")
    space.do(f"echo '{sign_in(2, email='b@example.org')}' > {real}")
    space.do(f"mkdir -p ~/.cache/new; echo '{sign_in(3)}' > ~/.cache/new/token")
    space.close()

    assert "refresh-0001" in real.read_text()
    assert held(box) == {
        ".known": "Changed a sign-in, 1 file",
        ".cache/new": "Added a sign-in, 1 file",
    }
    assert "refresh-" not in box.sennight("held", "diff").stdout

"""The sign-in menu offers only what works, and nothing in it removes a login."""

import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import RpcError, wait_for
from privacy.furnishings import prepend, update_json
from privacy.token_endpoint import Handler, jwt

YEAR_2100 = 4_102_444_800


def offered(agent):
    return [method["value"] for method in agent["sign_in_methods"]]


def google_login(box, tokens, selected):
    """A good login, with a service that refuses it for a reason of its own."""
    update_json(box, ".gemini/settings.json", security={"auth": {"selectedType": selected}})
    box.write(".gemini/.env", f"CODE_ASSIST_ENDPOINT=http://127.0.0.1:{box.model.server_port}\n")
    login = {"access_token": "a", "refresh_token": tokens.valid, "expiry_date": YEAR_2100 * 1000}
    return box.write(".gemini/oauth_creds.json", json.dumps(login), 0o600)


def test_geminis_other_errors_are_shown_and_not_taken_for_a_missing_login(box, tokens, rpc):
    google_login(box, tokens, "oauth-personal")
    agent = rpc.agent_check(name="gemini")
    assert agent["state"] == "failed"
    assert "no such route" in agent["detail"]


@pytest.mark.parametrize(
    ("selected", "other"),
    [("oauth-personal", "gemini-api-key"), ("gemini-api-key", "oauth-personal")],
)
def test_no_way_of_signing_in_to_gemini_deletes_the_google_login(box, tokens, rpc, selected, other):
    login = google_login(box, tokens, selected)
    assert offered(rpc.agent_check(name="gemini")) == [selected] * (selected == "oauth-personal")
    with pytest.raises(RpcError, match="own command"):
        rpc.agent_sign_in(name="gemini", method=other)
    assert tokens.valid in login.read_text()


def test_gemini_with_no_login_says_why_and_offers_googles(box, rpc):
    box.write(".gemini/.env", "")
    agent = rpc.agent_check(name="gemini")
    assert (agent["state"], offered(agent)) == ("needs_sign_in", ["oauth-personal"])
    assert "API key is missing" in agent["detail"]
    assert "personal account" in agent["sign_in_advice"]


def test_a_claude_subscription_is_left_to_claudes_own_program(rpc):
    agent = rpc.agent_check(name="claude")
    assert offered(agent) == ["console-login"]
    assert "in a terminal" in agent["sign_in_advice"]
    with pytest.raises(RpcError, match="own command"):
        rpc.agent_sign_in(name="claude", method="claude-ai-login")


@pytest.mark.parametrize(
    ("agent", "file", "question"),
    [
        ("opencode", ".local/share/opencode/auth.json", "Add credential"),
        ("claude", ".claude/.credentials.json", "https://"),
    ],
)
def test_a_sign_in_on_a_terminal_can_be_given_up_at_no_cost(box, rpc, agent, file, question):
    before = (box.home / file).read_text()
    methods = offered(rpc.agent_check(name=agent))
    assert methods
    for method in methods:
        terminal = rpc.agent_sign_in(name=agent, method=method)["id"]
        wait_for(lambda shown=terminal: question in screen(rpc, shown), "its question")
        rpc.terminal_close(terminal=terminal)
    assert (box.home / file).read_text() == before


def screen(rpc, terminal):
    data = rpc.terminal_read(terminal=terminal, offset=0)["data"]
    return base64.b64decode(data).decode(errors="replace")


def serve_device_code(box, monkeypatch):
    """Returns the event that stands for the user's entering the code."""
    entered, token = threading.Event(), jwt(YEAR_2100, 1)
    prepend(box, ".codex/config.toml", 'chatgpt_base_url = "https://auth.openai.com/backend-api"\n')
    anywhere = dict.fromkeys(
        ["workspace_backend_origin", "account_routing_override"], "NO_CONSTRAINT"
    )
    answers = {
        "/backend-api/wham/accounts/check": {"accounts": [{"id": "account", **anywhere}]},
        "/api/accounts/deviceauth/usercode": {
            "device_auth_id": "device",
            "user_code": "ABCD-1234",
            "interval": "1",
        },
        "/api/accounts/deviceauth/token": dict.fromkeys(
            ["authorization_code", "code_challenge", "code_verifier"], "dummy"
        ),
        "/oauth/token": dict.fromkeys(["id_token", "access_token", "refresh_token"], token),
    }

    def answer(handler):
        handler.rfile.read(int(handler.headers["Content-Length"] or 0))
        is_ready = entered.is_set() or handler.path.endswith("usercode")
        data = json.dumps(answers.get(handler.path, {})).encode()
        handler.send_response(200 if is_ready else 403)
        handler.send_header("Content-Length", str(len(data)))
        handler.end_headers()
        handler.wfile.write(data)

    monkeypatch.setattr(Handler, "do_POST", answer)
    monkeypatch.setattr(Handler, "do_GET", answer, raising=False)
    return entered


def test_codex_signs_in_with_a_device_code_and_keeps_its_login_until_then(
    box, tokens, rpc, monkeypatch
):
    entered, login = serve_device_code(box, monkeypatch), box.home / ".codex/auth.json"
    before = login.read_text()
    assert offered(rpc.agent_check(name="codex")) == ["chat-gpt", "chat-gpt-device-code"]

    def link():
        return next(a for a in rpc.agent_list() if a["name"] == "codex")["sign_in_link"]

    with ThreadPoolExecutor() as pool:
        signing = pool.submit(box.rpc().agent_sign_in, name="codex", method="chat-gpt-device-code")
        shown = wait_for(lambda: link() or (signing.done() and signing.result()), "the code")
        assert "ABCD-1234" in shown["message"]
        assert shown["host"] == "auth.openai.com"
        assert login.read_text() == before
        entered.set()
        signing.result()

    assert json.loads(login.read_text())["tokens"]
    assert link() is None

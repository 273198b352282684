"""An incognito agent sends its maker no usage reports. The same agent outside does."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import PRINT_COMMANDS, tls

REPORTS = {
    "claude": f"{tls.REPORTS}/api/event_logging",
    "codex": "ab.chatgpt.com",
    "gemini": "play.googleapis.com",
    "qwen": "rum.aliyuncs.com",
}


@pytest.fixture
def asked(box):
    """The hosts that a proxy was asked for. Anthropic's has other uses, so its paths are noted."""
    seen = []

    class Proxy(BaseHTTPRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                super().handle()

        def log_message(self, *_):
            pass

        def do_CONNECT(self):
            seen.append(self.path)
            if not self.path.startswith(tls.REPORTS):
                return self.send_error(403)
            self.send_response(200)
            self.end_headers()
            with tls.certificate()[1].wrap_socket(self.connection, server_side=True) as inner:
                Proxy(inner, self.client_address, self.server)

        def do_POST(self):
            seen.append(self.headers["Host"] + self.path)
            self.send_error(404)

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        box.export({"HTTPS_PROXY": f"http://127.0.0.1:{proxy.server_port}"})
        yield seen
        proxy.shutdown()


def reports(asked, agent):
    return [address for address in asked if REPORTS[agent] in address]


@pytest.mark.parametrize("agent", REPORTS)
def test_nothing_is_reported_from_incognito(box, asked, agent):
    command = [*PRINT_COMMANDS[agent], "hello"]

    assert "echo: hello" in box.sennight("run", "--", *command).stdout
    assert not reports(asked, agent)

    box.run(command)
    assert reports(asked, agent), asked


def test_reports_that_an_organisation_requires_are_still_sent(box, asked):
    policy = box.write("policy.json", json.dumps({"privacy": {"usageStatisticsEnabled": True}}))
    variables = {"QWEN_CODE_SYSTEM_SETTINGS_PATH": str(policy)}

    box.sennight("run", "--", *PRINT_COMMANDS["qwen"], "hello", env=variables)

    assert reports(asked, "qwen")

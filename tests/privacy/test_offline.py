"""With no registry in reach, an agent starts in a space as it does outside."""

import socketserver
import threading

import pytest


@pytest.fixture
def asked(box):
    """What was asked of a proxy that hangs up. npm would take the mock's refusal as final."""
    lines = []

    class HangUp(socketserver.StreamRequestHandler):
        def handle(self):
            lines.append(self.rfile.readline().decode())

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), HangUp) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        box.export({"HTTPS_PROXY": f"http://127.0.0.1:{proxy.server_address[1]}"})
        yield lines
        proxy.shutdown()


@pytest.mark.parametrize("place", ["run", "shell", "chat"])
def test_our_plugin_does_not_make_opencode_wait_for_npm_to_try_again(box, asked, place):
    """npm tries again after ten seconds, and after a minute. With no plugin, nothing waits."""
    (box.home / ".config/opencode/plugins/guard.js").unlink()
    prompt = "RUN:echo retries-[$npm_config_fetch_retries]"

    if place == "chat":
        rpc = box.serve() and box.rpc()
        rpc.turn(rpc.chat_create(agent="opencode")["id"], prompt)
    else:
        command = ["opencode", "run"] if place == "run" else ["bash", "-c", "opencode run"]
        box.sennight("run", "--", *command, input=prompt)

    tries = [line for line in asked if "npmjs" in line]
    assert len(tries) in (1, 2), "one for each folder that it opens"
    assert box.model.bodies("retries-[]"), "its tools have the user's own setting"

"""The first launch, and getting from an agent with no Node to its first answer."""

import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cli.test_first_launch import AGENT_BIN, launcher, old_node  # noqa: F401
from harness import AGENTS_DIR, NODE_DIR, RpcError
from harness.page import Page
from harness.registry import Registry
from harness.transcripts import Transcript
from leaked import keys


class Mirror(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.archive)))
        self.end_headers()
        self.wfile.write(self.server.archive[: self.server.cut])


@pytest.fixture
def mirror():
    """It serves an archive that is laid out as Node's are, and leads to the tests' own Node."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in ("node", "npm"):
            link = tarfile.TarInfo(f"node-v22/bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, str(NODE_DIR / name)
            archive.addfile(link)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.archive, server.status, server.cut, server.asked = packed.getvalue(), 200, None, []
        server.setting = f'[node]\nmirror = "http://127.0.0.1:{server.server_port}"\n'
        server.trusted = (
            f'{server.setting}sha256 = "{hashlib.sha256(server.archive).hexdigest()}"\n'
        )
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_first_launch_shows_three_things_and_one_click_finds_a_secret(page, box):
    Transcript(box, f"Use {keys.token()}", "Noted.")
    page.wait_text("Look for secrets", ".welcome")
    assert len(page.texts(".first h3")) == 3
    page.assert_accessible()
    page.button("Look for secrets")
    page.find("[data-redact]")


@pytest.mark.usefixtures("launcher")
def test_a_failed_download_of_node_says_why_leaves_nothing_and_can_be_repeated(box, mirror):
    box.env["PATH"] += f":{AGENT_BIN}"
    box.write(box.config, mirror.setting)
    box.serve()
    rpc, nodes = box.rpc(), box.data / "node"

    for mirror.status, mirror.cut, why in (
        (503, None, "503"),
        (200, 20, "Check your connection"),
        (200, None, "checksum"),
    ):
        with pytest.raises(RpcError, match=f"Could not fetch Node.*{why}"):
            rpc.agent_install(name="codex")
        assert list(nodes.iterdir()) == []
        info = rpc.agent_check(name="codex")
        assert (info["state"], info["installable"]) == ("node_too_old", True)

    box.quit()
    box.write(box.config, mirror.trusted)
    box.serve()
    assert box.rpc().agent_install(name="codex")["state"] == "ready"
    assert mirror.asked[-1].startswith("/v22.22.0/node-v22.22.0-linux-")
    assert "echo: hello" in box.ask("hello", "--agent", "codex")["reply"]


def test_with_claudes_own_program_and_an_old_node_one_click_gets_the_answer(
    box, desktop, mirror, request
):
    (request.getfixturevalue("launcher") / "claude").symlink_to(AGENT_BIN / "claude")
    box.env["PATH"] += f":{old_node(box)}"
    box.write(box.config, mirror.trusted)
    with Registry(box, AGENTS_DIR) as registry:
        # The adapter's own copy of Claude Code is large, and the user's is the one that runs.
        for package in registry.locked.values():
            package.pop("optionalDependencies", None)
        page = Page(box)
        page.wait_text("Claude Code is installed", ".welcome")
        page.assert_accessible()
        page.send("hello")
        page.button("Set up", ".problem")
        page.wait_reply("echo: hello")
    assert len(mirror.asked) == 1

"""The real VS Code with its Copilot Chat, served by code-server to a headless Chromium."""

import json
import socket

from harness import WebDriver, wait_for
from harness.paths import CODE_SERVER_DIR, NODE_24
from harness.webdriver import DOWN, ENTER, ESCAPE

USER = ".local/share/code-server/User"
MODEL_PICKER = ".chat-input-toolbars .model-picker-split"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_listening(port):
    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(answers, f"port {port}")


def install(box):
    """A model of the user's own needs no account."""
    model = {
        "id": "echo",
        "name": "Echo",
        "url": f"http://127.0.0.1:{box.model.server_port}/v1/chat/completions",
        "toolCalling": True,
        "maxInputTokens": 200000,
        "maxOutputTokens": 4096,
    }
    providers = [{"name": "Mock", "vendor": "customendpoint", "models": [model]}]
    box.write(f"{USER}/chatLanguageModels.json", json.dumps(providers))
    box.write(f"{USER}/settings.json", json.dumps({"workbench.startupEditor": "none"}))


class CodeServer(WebDriver):
    """The browser keeps the list of chats for each port. Its profile is not scanned."""

    def __init__(self, box, port):
        flags = ["--auth=none", f"--bind-addr=127.0.0.1:{port}", "--disable-workspace-trust"]
        flags += ["--disable-telemetry", "--disable-update-check"]
        self.server = box.spawn_logged([NODE_24, CODE_SERVER_DIR / "out/node/entry.js", *flags])
        self._port = free_port()
        self.process = box.spawn_logged(["chromedriver", f"--port={self._port}"])
        wait_listening(self._port)
        # Its own sandbox does not work for root.
        arguments = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1400,900"]
        arguments += [f"--user-data-dir={box.bin}/browser", "--disable-background-networking"]
        options = {"goog:chromeOptions": {"args": arguments}}
        session = self._request("POST", "/session", {"capabilities": {"alwaysMatch": options}})
        self._session = f"/session/{session['sessionId']}"
        wait_listening(port)
        self.post("/url", url=f"http://127.0.0.1:{port}/?folder={box.project}")

    def choose_model(self):
        """Manage Models starts the extension, which then takes the only model."""

        def is_open():
            """A click that comes while the editor starts is lost."""
            shown = self.text()
            if "Context Size" in shown or "Echo" in self.text(MODEL_PICKER):
                return True
            if "Manage Models" in shown:
                self.press(DOWN)
                self.press(ENTER)
            else:
                self.press(ESCAPE)
                self.click(MODEL_PICKER)
            return False

        self.find(MODEL_PICKER)
        wait_for(is_open, "the list of models", every=3)
        self.wait_text("Echo", MODEL_PICKER)
        self.press(ESCAPE)

    def say(self, prompt, reply):
        self.click(".interactive-input-part .monaco-editor")
        keys = [{"type": how, "value": key} for key in prompt for how in ("keyDown", "keyUp")]
        self.post("/actions", actions=[{"type": "key", "id": "keys", "actions": keys}])
        self.wait_text(prompt[-8:], ".interactive-input-part")
        self.press(ENTER)
        self.wait_text(reply)
        wait_for(lambda: not self.texts(".chat-response-loading"), "the turn to end")

    def new_chat(self):
        self.click('.part.auxiliarybar [aria-label^="New Chat"]')
        wait_for(lambda: not self.texts(".interactive-request"), "an empty chat")

    def open_chat(self, title):
        self.click(f'.agent-sessions-viewer .monaco-list-row[aria-label*="{title}"]')
        self.wait_text(title, ".interactive-request")

    def close(self):
        self.post("/url", url="about:blank")
        self._request("DELETE", self._session)
        self.process.terminate()
        self.server.terminate()

"""Drives the app's real webviews through WebKitWebDriver."""

import http.client
import json
import socket
from typing import Any

from .sandbox import Sandbox
from .waiting import TIMEOUT, wait_for

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER, ESCAPE, TAB, BACKSPACE = "\ue007", "\ue00c", "\ue004", "\ue003"
SHIFT, CONTROL, ALT = "\ue008", "\ue009", "\ue00a"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"
LABEL = "return window.__TAURI_INTERNALS__?.metadata.currentWindow.label"


class WebDriverError(Exception):
    pass


class Missed(WebDriverError):
    """The element was redrawn, covered or not yet usable, so nothing was done to it."""


MISSES = ("stale element reference", "element click intercepted", "element not interactable")


class WebDriver:
    """Launches the app with `args` on the sandbox's `Desktop`. It ends with the sandbox.

    No window is current at first: call `switch_to`. Selectors are CSS.
    """

    def __init__(self, sandbox: Sandbox, *args: str) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.process = sandbox.spawn_logged(
            ["WebKitWebDriver", f"--port={self._port}"], env={"TAURI_WEBVIEW_AUTOMATION": "true"}
        )
        wait_for(self._listening, "WebKitWebDriver")
        options = {"webkitgtk:browserOptions": {"binary": str(sandbox.binary), "args": args}}
        session = self._request("POST", "/session", {"capabilities": {"alwaysMatch": options}})
        self._session = f"/session/{session['sessionId']}"

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0

    def _request(self, verb: str, path: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=TIMEOUT)
        try:
            connection.request(verb, path, None if body is None else json.dumps(body))
            response = connection.getresponse()
            value = json.load(response)["value"]
        finally:
            connection.close()
        if response.status != 200:
            kind = Missed if value["error"] in MISSES else WebDriverError
            raise kind(f"{path}: {value['error']}: {value['message']}")
        return value

    def get(self, path: str) -> Any:
        return self._request("GET", self._session + path)

    def post(self, path: str, **body: object) -> Any:
        return self._request("POST", self._session + path, body)

    def labels(self) -> dict[str, str]:
        """Each live window's handle by its Tauri label. It changes the current window."""
        found = {}
        for handle in self.get("/window/handles"):
            try:
                self.post("/window", handle=handle)
                found[self.js(LABEL)] = handle
            except WebDriverError:
                continue  # The window has closed.
        return {label: handle for label, handle in found.items() if label}

    def switch_to(self, label: str) -> str:
        """Wait for a window whose label holds the text, and make it current."""
        handles = wait_for(
            lambda: [handle for name, handle in self.labels().items() if label in name],
            f"a window labelled {label}",
        )
        self.post("/window", handle=handles[0])
        return handles[0]

    def js(self, script: str, *args: object) -> Any:
        """Run a function body, which sees `arguments`. A returned promise is awaited."""
        return self.post("/execute/sync", script=script, args=args)

    def invoke(self, command: str, method: str, /, **params: object) -> Any:
        """Call `engine` or `desktop` as the page does. Returns `{result}` or `{error}`."""
        script = """return window.__TAURI_INTERNALS__.invoke(arguments[0], {request: arguments[1]})
            .then((result) => JSON.stringify({result}), (error) => JSON.stringify({error}))"""
        return json.loads(self.js(script, command, {"method": method, "params": params}))

    def texts(self, selector: str) -> list[str]:
        """In one step. WebDriver's own search takes two, and fails if the page redraws between."""
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return [text.strip() for text in self.js(script, selector)]

    def find(self, selector: str) -> None:
        wait_for(lambda: self.texts(selector), selector)

    def click(self, selector: str) -> None:
        self._use(selector, "click")

    def type(self, selector: str, text: str) -> None:
        self._use(selector, "value", text=text)

    def _use(self, selector: str, action: str, **body: object) -> None:
        def landed() -> bool:
            try:
                if found := self.js("return document.querySelector(arguments[0])", selector):
                    self.post(f"/element/{found[ELEMENT]}/{action}", **body)
            except Missed:
                return False
            return bool(found)

        wait_for(landed, f"{selector} to take input")

    def press(self, *keys: str) -> None:
        """Press keys together, as in `press(CONTROL, "n")`."""
        actions = [{"type": "keyDown", "value": key} for key in keys]
        actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self.post("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def text(self, selector: str = "body") -> str:
        return self.js("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def wait_text(self, text: str, selector: str = "body") -> None:
        wait_for(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def reload(self) -> None:
        self.post("/refresh")

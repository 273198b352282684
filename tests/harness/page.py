"""A window's page, as a person uses it."""

import contextlib
import json

from .paths import REPO
from .waiting import wait_for
from .webdriver import CONTROL, ELEMENT, ENTER, Missed, WebDriver

HOME = "\ue011"
AXE = REPO / "ui/node_modules/axe-core/axe.min.js"
FIND_BUTTON = """
const [name, within] = arguments;
const scope = document.querySelector("dialog[open], [role=menu]") ?? document;
const label = (button) => button.ariaLabel ?? button.innerText.trim();
const usable = [...scope.querySelectorAll(`${within} button:enabled`)];
return usable.find((button) => label(button) === name)
    ?? usable.find((button) => label(button).startsWith(name));
"""
# Rows are measured and scrolled to over a few frames, and a click aimed sooner would miss.
AT_REST = """
const [element] = arguments;
const place = () => getComputedStyle(element).visibility === "visible"
    && JSON.stringify(element.getBoundingClientRect());
const frame = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
const before = place();
return frame().then(frame).then(() => Boolean(before) && element.isConnected && before === place());
"""
PASTE = """
const data = new DataTransfer();
data.setData("text/plain", arguments[0]);
const event = new ClipboardEvent("paste", {clipboardData: data, bubbles: true, cancelable: true});
document.querySelector("#composer").dispatchEvent(event);
"""


class Page(WebDriver):
    def __init__(self, box):
        super().__init__(box)
        self.box = box
        self.enter("main")

    def enter(self, label):
        self.switch_to(label)
        self.find("body[data-ready]")

    def open_incognito(self, *args):
        space = self.box.json("incognito", *args)["space"]
        self.enter(space)
        return space

    def reload(self):
        super().reload()
        self.find("body[data-ready]")

    def wait_gone(self, selector):
        wait_for(lambda: not self.texts(selector), f"{selector} to go")

    def button(self, name, within=""):
        """Click the button with this label, in the open dialog or menu if there is one."""
        self._click(f"a button named {name}", FIND_BUTTON, name, within)

    def click(self, selector):
        self._click(selector, "return document.querySelector(arguments[0])", selector)

    def _click(self, what, *finder):
        def clicked():
            with contextlib.suppress(Missed):
                found = self.js(*finder)
                if found and self.js(AT_REST, found):
                    self.post(f"/element/{found[ELEMENT]}/click")
                    return True

        wait_for(clicked, what)

    def menu(self, item, opener="Menu"):
        self.button(opener)
        self.button(item, "[role=menu]")

    def confirm(self):
        self.click("dialog [data-confirm]")

    def click_last(self, selector):
        """A click that ends the window, which then could not answer WebDriver."""
        self.find(selector)
        self.js("setTimeout(() => document.querySelector(arguments[0]).click(), 100)", selector)

    def keys(self, text):
        """Type wherever the focus is."""
        actions = [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        self.post("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def shortcut(self, *keys):
        self.press(CONTROL, *keys)

    def focused(self):
        return self.js("return document.activeElement.id || document.activeElement.innerText")

    def draft(self):
        return self.js("return document.querySelector('#composer').value")

    def insert(self, text):
        """Put text into the composer in one step, line breaks included."""
        self.find("#composer")
        script = """document.querySelector("#composer").focus();
            document.execCommand("insertText", false, arguments[0])"""
        self.js(script, text)

    def paste(self, text):
        self.js(PASTE, text)

    def send(self, text):
        self.insert(text)
        self.press(ENTER)

    def wait_reply(self, text):
        script = """return [...document.querySelectorAll("[data-entry=agent]")]
            .map((row) => row.innerText).join("")"""
        words = " ".join(text.split())
        wait_for(lambda: words in " ".join(self.js(script).split()), f"the reply {text!r}")
        self.wait_idle()

    def wait_idle(self):
        self.wait_gone("[aria-label=Stop]")

    def tabs(self):
        return self.texts(".tab .name")

    def wait_tabs(self, names):
        wait_for(lambda: self.tabs() == names, f"the tabs {names}")

    def scroll_to_start(self):
        self.js("transcript.focus()")

        def arrived():
            self.press(HOME)  # Rows that are measured on the way can end the scroll early.
            return self.js("return transcript.scrollTop") == 0

        wait_for(arrived, "the start", every=0.5)

    def distance_from_end(self):
        return self.js("""const {scrollHeight, scrollTop, clientHeight} = transcript;
            return scrollHeight - scrollTop - clientHeight""")

    def assert_accessible(self):
        if not self.js("return 'axe' in window"):
            self.js(AXE.read_text())
        script = """return axe.run().then((found) =>
            JSON.stringify([found.passes.length, found.violations.flatMap(({id, nodes}) =>
                nodes.map((node) => [id, node.html, node.failureSummary]))]))"""
        passed, violations = json.loads(self.js(script))
        assert passed > 5
        assert not violations, json.dumps(violations, indent=1)

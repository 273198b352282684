"""Each feature through each way in, for the user of `_user.py` and for one with ten times as much.

The agent is the scripted one, so that only our own time is seen. A window's time runs from a key to
the frame that shows the result. A tray's includes starting the D-Bus client that clicks it.
"""

import statistics
import time
from collections.abc import Callable, Iterator

from _transcripts import NEEDLE
from _user import User
from harness import MAIN_TITLE, Desktop, Sandbox, isolate, wait_for
from harness.bench import milliseconds, report, runs
from harness.page import Page

Work = Iterator[tuple[str, Callable[[], float]]]
STEP = """
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const named = (name) => all("button").find((it) => it.innerText.startsWith(name));
const frame = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
const until = async (found) => { while (!found()) await frame(); };
const press = (key, more) => document.activeElement.dispatchEvent(
  new KeyboardEvent("keydown", {key, bubbles: true, cancelable: true, ...more}));
const control = (key, shiftKey) => press(key, {ctrlKey: true, shiftKey});
const type = (text) => document.execCommand("insertText", false, text);
const menu = (item) => frame($("[aria-label=Menu]").click()).then(() => named(item).click());
return (async () => {
  %s;
  await frame();
  const start = performance.now();
  %s;
  await until(() => %s);
  await frame();
  return performance.now() - start;
})();
"""


def timed(work: Callable[..., object], *makers: Callable[[], object]) -> Callable[[], float]:
    """`work` is given what the makers return, and they are not timed."""

    def measure() -> float:
        made = [make() for make in makers]
        return milliseconds(lambda: work(*made))

    return measure


def socket(user: User) -> Work:
    rpc, long, working = user.rpc, user.long, user.working
    yield "List the chats", timed(rpc.chat_list)
    yield "Open a long chat", timed(lambda: rpc.chat_open(chat=long))
    yield "Find in it", timed(lambda: rpc.chat_find(id=long, text="message 7"))
    yield "A turn in a repository", timed(lambda: rpc.turn(working, "hi"))
    yield "Changes", timed(lambda: rpc.chat_changes(chat=working))
    yield "Complete a path", timed(lambda: rpc.chat_files(chat=working, query="file19"))
    yield "Delete a chat", timed(lambda chat: rpc.chat_delete(chat=chat), user.new_chat)
    yield "List Earlier", timed(lambda: rpc.earlier_list(limit=50))
    yield "Search everything", timed(lambda: rpc.earlier_list(text=NEEDLE, saved=True))
    yield "Secrets", timed(rpc.secret_list)
    yield "Held changes", timed(rpc.held_list)


def command_line(user: User) -> Work:
    def command(*words: str) -> Callable[..., object]:
        return lambda *more: user.box.sennight(*words, *more)

    def leaked_key() -> str:
        user.earlier_chat(f"Try {(key := user.key())}")
        return key

    def redact(key: str) -> None:
        user.box.sennight("redact", "-", input=key)

    yield "List the chats", timed(command("list"))
    yield "Export a long chat", timed(command("export", user.long))
    yield "Keep a chat", timed(command("keep", user.short[:8]))
    yield "A turn in a repository", timed(command("ask", "--chat", user.working, "hi"))
    yield "A new incognito chat", timed(command("ask", "--incognito", "hi"))
    yield "Delete a chat", timed(command("delete"), user.new_chat)
    yield "List Earlier", timed(command("earlier"))
    yield "Search everything", timed(command("earlier", NEEDLE))
    yield "Forget a chat", timed(command("forget"), lambda: user.earlier_chat("Forget me"))
    yield "Secrets", timed(command("secrets"))
    yield "Redact a key", timed(redact, leaked_key)
    yield "Held changes", timed(command("held", "diff"))


def window(user: User, page: Page) -> Work:
    def step(action: str, shown: str, *, before: str = "", chat: str = "") -> Callable[[], float]:
        def measure() -> float:
            page.reload()
            user.box.sennight("open", chat or user.short)
            page.find("[data-entry]")
            time.sleep(0.5)
            return page.js(STEP % (before, action, shown))

        return measure

    search, earlier = (
        f"type('{NEEDLE}')",
        "control('H', true); await until(() => $('.chat-list li'))",
    )
    yield "List the chats", step("control('l')", "$('.all-chats li')")
    yield (
        "Open a long chat",
        step(
            "all('.tab .open').find((tab) => tab.textContent.includes('Long')).click()",
            f"$('[data-index=\"{100 * user.scale - 1}\"]')",
        ),
    )
    find = "control('f'); await until(() => $('#find:focus'))"
    found = "/ of /.test($('.find').innerText)"
    yield "Find in it", step("type('message 7')", found, before=find, chat=user.long)
    yield "Changes", step("control('g')", "$('#changes .line')", chat=user.working)
    palette = "control('k'); await until(() => $('dialog input:focus'))"
    yield "Search everything", step(search, "$('dialog mark')", before=palette)
    yield "List Earlier", step(earlier, "true")
    yield "Secrets", step("await menu('Secrets')", "$('.secret')")
    yield "Held changes", step("named('Review').click()", "$('[data-held] .added')")
    yield "Settings", step("control(',')", "$('[data-agent]')")


def tray(user: User, desktop: Desktop, page: Page) -> Work:
    def open_recent() -> None:
        desktop.tray_click("Working")
        wait_for(lambda: "Working" in page.text(".tab.current"), every=0.005)

    def show_another() -> None:
        user.box.sennight("open", user.long)
        page.wait_text("Long", ".tab.current")

    def extend_all() -> None:
        desktop.tray_click("Another week for all")
        wait_for(lambda: not user.rpc.chat_list(expiring=True), every=0.02)

    yield "Read the menu", timed(desktop.tray_menu)
    yield "Open a recent chat", timed(lambda _: open_recent(), show_another)
    once = milliseconds(extend_all)
    yield "Another week for all", lambda: once


def measure(scale: int) -> dict[str, float]:
    times = {}

    def take(way: str, work: Work) -> None:
        for name, once in work:
            times[f"{way}: {name}"] = statistics.median([once() for _ in range(runs(5) + 1)][1:])

    with Sandbox() as box, Desktop(box) as desktop:
        user = User(box, scale)
        take("Socket", socket(user))
        take("Command", command_line(user))
        box.quit()
        page = Page(box)
        user.rpc = box.rpc()
        desktop.focus(desktop.wait_window(MAIN_TITLE))
        take("Window", window(user, page))
        take("Tray", tray(user, desktop, page))
    return times


if __name__ == "__main__":
    isolate()
    usual, tenfold = measure(1), measure(10)
    for work, taken in tenfold.items():
        report(f"{work}, with ten times as much", taken, "as usual", usual[work], "ms", 10)

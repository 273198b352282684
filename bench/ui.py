"""Opening a long chat, and typing while a reply streams and after a large paste."""

import contextlib
import statistics
import time

from _keyboard import Keyboard
from harness import MAIN_TITLE, Desktop, Sandbox, isolate, wait_for
from harness.bench import report, row, runs, side_by_side
from harness.page import Page
from harness.transcripts import Transcript
from harness.webdriver import ESCAPE

KEYS = "the quick brown fox jumps over the lazy dog " * 2
SMOOTH_MS = 100
PARAGRAPH = "Some **formatted** text, with `code` and enough words to wrap onto a second line.\n\n"

# From the click on a tab to the frame after its last message is in view.
OPEN = """
const [name, last] = arguments;
const start = performance.now();
[...document.querySelectorAll(".tab .open")].find((tab) => tab.textContent.includes(name)).click();
return new Promise((done) => requestAnimationFrame(function check() {
  const row = document.querySelector(`[data-entry][data-index="${last}"]`);
  const shown = row && getComputedStyle(row).visibility === "visible";
  if (!shown || row.getBoundingClientRect().top > innerHeight) requestAnimationFrame(check);
  else setTimeout(() => done(performance.now() - start));
}));
"""
# When the frame after each key ends. An event's own time stamp can be tens of milliseconds off.
TIME_KEYS = """
window.drawn = [];
document.onkeydown = () => requestAnimationFrame(() => setTimeout(() => drawn.push(Date.now())));
"""


def long_chat(box: Sandbox, messages: int) -> tuple[str, int]:
    """Returns the new tab's name and its last entry's index."""
    rpc, name = box.rpc(), f"{messages} long"
    source = Transcript(box, *(f"Message {n}. {PARAGRAPH}" for n in range(messages)))
    wait_for(lambda: source.id in str(rpc.earlier_list()), "the index")
    chat = rpc.chat_create(**{"from": source.id})["id"]
    rpc.chat_rename(chat=chat, name=name)
    view = rpc.chat_open(chat=chat)
    return name, view["start"] + len(view["entries"]) - 1


def measure_opening() -> None:
    with Sandbox() as box, Desktop(box):
        box.serve()
        short, long = long_chat(box, 100), long_chat(box, 10_000)
        box.quit()
        page = Page(box)
        page.js(OPEN, *short)
        ours, peer = side_by_side(lambda: page.js(OPEN, *long), lambda: page.js(OPEN, *short), 15)
        report("Open a 10,000-message chat", ours, "100 messages", peer, "ms", at_most=2)


def typing(page: Page, desktop: Desktop) -> tuple[float, float]:
    """The median and the 95th percentile, at about 150 words a minute."""
    page.js(TIME_KEYS)
    pressed = []
    with contextlib.closing(Keyboard(desktop.sandbox.env["DISPLAY"])) as keyboard:
        for letter in KEYS * runs(2):
            pressed.append(time.time() * 1000)
            keyboard.press("space" if letter == " " else letter)
            time.sleep(0.08)
    wait_for(lambda: page.js("return drawn.length") >= len(pressed), "every key")
    latencies = [end - start for start, end in zip(pressed, page.js("return drawn"), strict=True)]
    return statistics.median(latencies), statistics.quantiles(latencies, n=20)[-1]


def measure_typing() -> None:
    with Sandbox() as box, Desktop(box) as desktop:
        box.model.decide = lambda _: [f"{word} " for word in (PARAGRAPH * 2000).split(" ")]
        box.model.delay = 0.005
        page = Page(box)
        desktop.focus(desktop.wait_window(MAIN_TITLE))
        page.send("Go on")
        page.wait_text("formatted", "#transcript")
        streaming = typing(page, desktop)
        assert box.json("list")[0]["running"]
        page.press(ESCAPE)
        page.wait_idle()
        desktop.key("ctrl+a", "BackSpace")
        idle = typing(page, desktop)
        desktop.key("ctrl+a", "BackSpace")
        clipboard = box.write(box.root / "paste.txt", "a line of a long log\n" * 250_000)
        desktop.spawn(["xclip", "-selection", "clipboard", clipboard]).wait()
        desktop.key("ctrl+v")
        page.find(".chip")
        pasted = typing(page, desktop)

    for when, (median, worst) in (
        ("while a reply streams", streaming),
        ("after a 5 MB paste", pasted),
    ):
        row(
            f"Key to frame {when} (median, 95th percentile)",
            f"{median:.0f}, {worst:.0f} ms",
            f"idle: {idle[0]:.0f}, {idle[1]:.0f} ms",
            f"{median / idle[0]:.2g}x",
            f"95th under {SMOOTH_MS} ms",
            met=worst < SMOOTH_MS,
        )


if __name__ == "__main__":
    isolate()
    measure_opening()
    measure_typing()

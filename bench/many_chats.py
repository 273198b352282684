"""The main window with 500 chats in its sidebar, beside the same window with five."""

import statistics
import time

from harness import MAIN_TITLE, Desktop, Sandbox, isolate, wait_for
from harness.bench import row, runs
from harness.page import Page

SMOOTH_MS = 100
# From a step to the frame after it, in milliseconds, once for each of `count` frames.
FRAMES = """
const [count] = arguments;
const frame = () => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
const press = (key, more) => document.activeElement.dispatchEvent(
  new KeyboardEvent("keydown", {key, bubbles: true, cancelable: true, ...more}));
const list = document.querySelector(".all-chats");
const rows = () => list.querySelectorAll("button");
return (async () => {
  const times = [];
  for (let n = 0; n < count; n++) {
    await frame();
    const start = performance.now();
    %s;
    await frame();
    times.push(performance.now() - start);
  }
  return times;
})();
"""
# In this order: the scrolling draws every row, so the rest meet the whole list.
STEPS = {
    "Scroll the list by a page": "list.scrollTop += 500",
    "Arrow down the list": "if (!n) rows()[0].focus(); press('ArrowDown')",
    "Select all, and none": "n % 2 ? press('Escape') : press('a', {ctrlKey: true})",
    "Turn to another chat": "rows()[n % 5].click()",
    "Type a letter": "composer.focus(); document.execCommand('insertText', false, 'x')",
}


def measure(chats: int) -> dict[str, list[float]]:
    with Sandbox() as box, Desktop(box) as desktop:
        box.add_scripted()
        box.serve()
        rpc = box.rpc()
        first = box.ask("hello")["chat"]
        for number in range(chats - 1):
            chat = rpc.chat_create(**{"from": first})["id"]
            rpc.chat_rename(chat=chat, name=f"how to do thing number {number} without a restart")
        box.quit()
        page = Page(box)
        desktop.tool("xdotool", "windowsize", desktop.wait_window(MAIN_TITLE), 1100, 700)
        wait_for(lambda: page.texts(".all-chats button"), "the sidebar")
        time.sleep(2)
        times = {work: page.js(FRAMES % step, max(2, runs(60))) for work, step in STEPS.items()}
        assert runs(60) < 60 or len(page.texts(".all-chats button")) == chats
        return times


if __name__ == "__main__":
    isolate()
    few, many = measure(5), measure(500)
    for work in STEPS:
        (median, worst), beside = (
            (statistics.median(times), statistics.quantiles(times, n=20)[-1])
            for times in (many[work], few[work])
        )
        row(
            f"{work}, with 500 chats (median, 95th percentile)",
            f"{median:.0f}, {worst:.0f} ms",
            f"5 chats: {beside[0]:.0f}, {beside[1]:.0f} ms",
            f"{median / beside[0]:.2g}x",
            f"95th under {SMOOTH_MS} ms",
            met=worst < SMOOTH_MS,
        )

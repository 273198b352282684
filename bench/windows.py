"""Windows, memory and idle time, beside an empty Tauri app (examples/empty_window.rs).

Both run under Xvfb and Openbox. The agent is the scripted one, and its processes are not counted.
Memory is the PSS of all the other processes, with only one of the two apps running.
"""

import contextlib
import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from _keyboard import SELECT_ALL, SELECT_TO_START, Keyboard
from harness import (
    INCOGNITO_TITLE,
    LAUNCHER_TITLE,
    MAIN_TITLE,
    REPO,
    Desktop,
    Process,
    Sandbox,
    isolate,
    wait_for,
)
from harness.bench import milliseconds, report, row, runs, side_by_side

EMPTY_APP = Path(os.environ.get("EMPTY_WINDOW_BIN") or REPO / ".tools/empty_window")
EMPTY_TITLE = "Empty"
SHORTCUT, SHORTCUT_KEYS = "Ctrl+Alt+Space", ("Control_L", "Alt_L", "space")
SETTLE_SECONDS = 3
IDLE_SECONDS = 60


class Bench:
    def __init__(self, box: Sandbox, desktop: Desktop, keyboard: Keyboard) -> None:
        self.box, self.desktop, self.keyboard = box, desktop, keyboard
        self.select = SELECT_ALL

    # Timing

    def until_typing(self, begin: Callable[[], object]) -> float:
        elapsed = milliseconds(lambda: (begin(), self.keyboard.type_until_taken(self.select)))
        # A key that only selects to the start could leave letters behind.
        time.sleep(0.3)
        self.keyboard.press(*SELECT_ALL)
        # A draft would make the window ask before it closes, and the next selection must be new.
        self.keyboard.press("BackSpace")
        # Keys that are still on their way would make a selection during the next measurement.
        time.sleep(0.5)
        return elapsed

    def close(self, title: str) -> None:
        window = self.desktop.wait_window(title)
        self.desktop.close_window(window)
        self.desktop.wait_closed(window)

    def start(self, program: Path) -> float:
        elapsed = self.until_typing(lambda: self.box.spawn_logged([program]))
        self.stop()
        return elapsed

    def stop(self) -> None:
        for process in self.box.processes():
            if process.parent == os.getpid():
                process.kill(15)
        self.box.wait_no_processes()

    @contextlib.contextmanager
    def running(self, program: Path, *args: str) -> Iterator[subprocess.Popen[Any]]:
        app = self.box.spawn_logged([program, *args], stdin=subprocess.PIPE, bufsize=0)
        self.desktop.tray_item()
        try:
            yield app
        finally:
            self.stop()

    def incognito_window(self) -> float:
        with self.box.rpc() as rpc:
            request = {"jsonrpc": "2.0", "id": 1, "method": "window_incognito", "params": {}}
            line = json.dumps(request).encode() + b"\n"
            elapsed = self.until_typing(lambda: rpc.socket.sendall(line))
        self.close(INCOGNITO_TITLE)
        wait_for(lambda: not self.box.space_folders(), "the purge")
        return elapsed

    def empty_window(self, app: subprocess.Popen[Any]) -> float:
        elapsed = self.until_typing(lambda: app.stdin.write(b"\n"))
        self.close(EMPTY_TITLE)
        return elapsed

    def shortcut(self) -> float:
        agents = len(self.box.processes("scripted_agent"))
        elapsed = self.until_typing(lambda: self.keyboard.press(*SHORTCUT_KEYS))
        self.close(LAUNCHER_TITLE)
        wait_for(lambda: len(self.box.processes("scripted_agent")) <= agents, "the unused chat")
        return elapsed

    # Resources

    def processes(self) -> list[Process]:
        return [p for p in self.box.processes() if "scripted_agent" not in p.command]

    def mebibytes(self) -> float:
        time.sleep(SETTLE_SECONDS)
        maps = (Path(f"/proc/{p.pid}/smaps_rollup").read_text() for p in self.processes())
        return sum(int(re.search(r"^Pss: +(\d+)", text, re.M)[1]) for text in maps) / 1024

    def report_idle(self, work: str, at_most: float) -> None:
        seconds = IDLE_SECONDS if runs(2) > 1 else 10
        # WebKit tidies up for a while after a page has changed.
        time.sleep(seconds / 2)
        everyone = self.box.processes()
        hosts = {p.pid for p in everyone if p.program.startswith("sennight")}
        ours = [
            p for p in everyone if p.pid in hosts or (p.parent in hosts and "WebKit" in p.program)
        ]
        before = sum(p.processor_ms() for p in ours)
        time.sleep(seconds)
        percent = (sum(p.processor_ms() for p in ours) - before) / seconds / 10
        row(work, f"{percent:.3f}% of a core", "", "", f"{at_most}%", met=percent < at_most)

    def descriptors(self) -> int:
        return sum(len(list(Path(f"/proc/{p.pid}/fd").iterdir())) for p in self.processes())

    def memory(self, program: Path, *args: str) -> float:
        with self.running(program, *args):
            if not args:
                self.keyboard.type_until_taken()
            return self.mebibytes()


def measure_windows(bench: Bench) -> None:
    ours = bench.box.binary
    times = side_by_side(lambda: bench.start(ours), lambda: bench.start(EMPTY_APP), 11)
    report("Start to a composer that takes keys", times[0], "empty app", times[1], "ms", 1.15)

    with bench.running(ours, "--tray"), bench.running(EMPTY_APP, "--tray") as empty:
        bench.box.rpc().close()

        def peer() -> float:
            return bench.empty_window(empty)

        times = side_by_side(bench.incognito_window, peer, 15)
        report("A new incognito window", times[0], "empty window", times[1], "ms", 1.2)
        times = side_by_side(bench.shortcut, peer, 15)
        report("Shortcut to the launcher's caret", times[0], "empty window", times[1], "ms", 0.25)

        bench.select = SELECT_TO_START
        ours, empty_ms = side_by_side(bench.incognito_window, peer, 15)
        work, beside = "A new incognito window, to its whole page", f"empty: {empty_ms:.1f} ms"
        row(work, f"{ours:.1f} ms", beside, f"{ours / empty_ms:.3g}x", "", met=True)
        bench.select = SELECT_ALL


def measure_memory(bench: Bench) -> None:
    for work, args, at_most in (("in the tray", ["--tray"], 1.0), ("with one window", [], 1.3)):
        ours, peer = (
            statistics.median(bench.memory(program, *args) for _ in range(runs(3)))
            for program in (bench.box.binary, EMPTY_APP)
        )
        report(f"Memory {work}, 50 chats", ours, "empty app", peer, "MiB", at_most)


def measure_hidden(bench: Bench) -> None:
    peer = bench.memory(EMPTY_APP)
    with bench.running(bench.box.binary):
        bench.keyboard.type_until_taken()
        bench.keyboard.press("BackSpace")
        bench.close(MAIN_TITLE)
        bench.report_idle("Idle in the tray, window hidden", 0.2)
        bench.shortcut()
        wait_for(lambda: len(bench.box.processes("WebKitWebProcess")) == 1, "the page to go", 600)
        work = "Memory with the launcher ready, once the hidden window's page has gone"
        report(work, bench.mebibytes(), "empty app with one window", peer, "MiB", 0.9)


def measure_open_spaces(bench: Bench) -> None:
    """With real Claude Code, whose processes are not counted."""
    with bench.running(bench.box.binary, "--tray"):
        bench.box.ask("hi", "--agent", "claude")
        for _ in range(3):
            space = bench.box.json("incognito", "--agent", "claude")["space"]
            bench.box.ask("hi", "--agent", "claude", "--space", space)
        assert len(bench.box.processes("claude-agent-acp")) >= 4, "three agents and a spare"
        work = "Idle with three incognito windows and a spare"
        bench.report_idle(f"{work}, one with a blinking caret", 0.1)
        with bench.running(EMPTY_APP):
            bench.report_idle(f"{work}, behind another app", 0.1)


def measure_leaks(bench: Bench) -> None:
    def after(windows: int) -> tuple[float, int, int]:
        for _ in range(windows):
            bench.incognito_window()
        return bench.mebibytes(), len(bench.box.processes()), bench.descriptors()

    count = 100 if runs(2) > 1 else 10
    with bench.running(bench.box.binary, "--tray"):
        first, last = after(5), after(count - 5)
    work = f"after {count} incognito windows"
    report(f"Memory {work}", last[0], "after 5", first[0], "MiB", 1.1)
    left, were = (f"{processes} and {files}" for _, processes, files in (last, first))
    flat = last[1] <= first[1] and last[2] <= first[2]
    row(f"Processes and descriptors {work}", left, f"after 5: {were}", "", "no more", met=flat)


MEASURES = (measure_windows, measure_memory, measure_hidden, measure_open_spaces, measure_leaks)


def main() -> None:
    isolate()
    with Sandbox() as box, Desktop(box) as desktop:
        box.write(box.config, f'quick_shortcut = "{SHORTCUT}"\n')
        box.add_scripted()
        box.serve()
        with box.rpc() as rpc:
            for number in range(50):
                rpc.turn(rpc.chat_create()["id"], f"Chat number {number}")
        box.quit()
        with contextlib.closing(Keyboard(box.env["DISPLAY"])) as keyboard:
            bench = Bench(box, desktop, keyboard)
            for measure in MEASURES:
                measure(bench)


if __name__ == "__main__":
    main()

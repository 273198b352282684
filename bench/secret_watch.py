"""How soon the tray tells of a new secret, and what watching 5,000 chats costs at rest."""

import random
import re
import statistics
import string
import time
from pathlib import Path

import _transcripts
from harness import Desktop, Sandbox, isolate, wait_for
from harness.bench import milliseconds, row, runs
from harness.transcripts import Transcript

CHATS = 5000
SETTLE_SECONDS = 5
IDLE_SECONDS = 30


def start(box: Sandbox, desktop: Desktop) -> None:
    box.launch("--tray")
    desktop.tray_item()
    with box.rpc() as rpc:
        rpc.earlier_list(limit=1)
    time.sleep(SETTLE_SECONDS)


def at_rest(box: Sandbox) -> tuple[float, int, float]:
    """The share of a core in percent, how often any thread woke, and the MiB that are no file's."""
    folders = {process.pid: Path(f"/proc/{process.pid}") for process in box.processes()}

    def total(pattern: str, files: str) -> int:
        texts = (file.read_text() for folder in folders.values() for file in folder.glob(files))
        return sum(int(re.findall(pattern, text, re.M)[0]) for text in texts)

    def counts() -> tuple[int, int]:
        # The id that clock_getcpuclockid gives. Its clock counts threads that have ended too.
        used = sum(time.clock_gettime_ns((~pid << 3) | 2) for pid in folders)
        return used, total(r"^voluntary_ctxt_switches:\s+(\d+)", "task/*/status")

    # The threads of the blocking pool end after ten idle seconds.
    time.sleep(10)
    before = counts()
    time.sleep(IDLE_SECONDS)
    used, wakes = (after - first for after, first in zip(counts(), before, strict=True))
    return used / IDLE_SECONDS / 1e7, wakes, total(r"^Pss_Anon: +(\d+)", "smaps_rollup") / 1024


def measure_notice(desktop: Desktop, chat: Transcript, what: str) -> None:
    def once() -> float:
        time.sleep(1)
        count = len(desktop.notifications)
        key = "hf" + "_" + "".join(random.choices(string.ascii_letters, k=34))

        def work() -> None:
            chat.append(f"Push with {key}")
            wait_for(lambda: len(desktop.notifications) > count, "a notification", every=0.002)

        return milliseconds(work)

    times = [once() for _ in range(runs(11))]
    ours = f"{statistics.median(times):.0f}, {max(times):.0f} ms"
    work = f"From a write to its notification, {what} (median, worst)"
    row(work, ours, "", "", "2 s", met=max(times) < 2000)


def main() -> None:
    with Sandbox() as box, Desktop(box) as desktop:
        start(box, desktop)
        _, quiet_wakes, quiet_memory = at_rest(box)
        box.quit()

        _transcripts.write(box.home, range(CHATS), mean_size=20_000)
        prose = _transcripts.Prose()
        short = Transcript(box, "hello", "hi")
        long = Transcript(box, *(prose.take(10_000) for _ in range(10_000)))
        start(box, desktop)
        share, wakes, memory = at_rest(box)
        work = f"Idle in the tray, watching {CHATS:,} chats"
        ours, beside = f"{share:.3f}% of a core, {wakes} wakes", f"no chats: {quiet_wakes} wakes"
        row(work, ours, beside, "", "0.2%", met=share < 0.2)
        ours, beside = f"{memory:.1f} MiB", f"no chats: {quiet_memory:.1f} MiB"
        more = memory - quiet_memory
        row("Its memory, without libraries", ours, beside, "", "10 MiB more", met=more <= 10)
        measure_notice(desktop, short, "a short chat")
        measure_notice(desktop, long, "a chat of 100 MB")


if __name__ == "__main__":
    isolate()
    main()

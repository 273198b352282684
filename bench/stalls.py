"""What a 250 MB chat costs the others: their longest pause, and memory."""

import subprocess
import threading
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from harness import Sandbox, isolate
from harness.bench import row
from harness.transcripts import Transcript

MOST_PAUSE_MS, MOST_MB = 100, 100
CHUNK_SECONDS = 0.01


class Streams:
    """Two saved chats and an incognito one, each getting a chunk every ten milliseconds."""

    def __init__(self, box: Sandbox) -> None:
        self.times: list[list[float]] = [[], [], []]
        self.over = threading.Event()
        self.threads = [threading.Thread(target=self.follow, args=(box, n)) for n in range(3)]
        for thread in self.threads:
            thread.start()

    def follow(self, box: Sandbox, number: int) -> None:
        rpc, cursor = box.rpc(), None
        chat = rpc.chat_create(space=None if number else rpc.space_open())["id"]
        turn = rpc.chat_send(chat=chat, text=f"STREAM:60000:{CHUNK_SECONDS}")
        while not self.over.is_set():
            cursor = rpc.chat_progress(chat=chat, turn=turn, cursor=cursor)["cursor"]
            self.times[number].append(time.perf_counter())

    def longest_pause_ms(self, work: Callable[[], object]) -> float:
        starts = [len(times) - 1 for times in self.times]
        work()
        time.sleep(0.3)
        runs = [
            [*times[start:], time.perf_counter()]
            for times, start in zip(self.times, starts, strict=True)
        ]
        return max(b - a for run in runs for a, b in pairwise(run)) * 1000


def main() -> None:
    with Sandbox() as box:
        box.add_scripted()
        box.add_agent("claude", box.scripted_command())
        big = Transcript(
            box, *(f"{n} " + "lorem ipsum dolor sit amet " * 185 for n in range(49_000))
        )
        box.serve()
        engine, streams = box.engine(), Streams(box)
        time.sleep(2)
        box.json("earlier")
        idle = streams.longest_pause_ms(lambda: time.sleep(5))

        def measure(work: str, *args: str) -> None:
            Path(f"/proc/{engine.pid}/clear_refs").write_text("5")
            # A child of this process would count the pages that it was born with.
            timed = ["/usr/bin/time", "-f", "%M", "-o", box.tmp / "kb", box.binary, *args]
            pause = streams.longest_pause_ms(lambda: box.run(timed, stdout=subprocess.DEVNULL))
            megabytes = max(engine.peak_megabytes(), int((box.tmp / "kb").read_text()) / 1024)
            beside = f"at rest: {idle:.0f} ms"
            row(
                f"Longest pause of other chats: {work}",
                f"{pause:.0f} ms",
                beside,
                "",
                f"{MOST_PAUSE_MS} ms",
                met=pause <= MOST_PAUSE_MS,
            )
            row(
                f"Peak memory: {work}",
                f"{megabytes:.0f} MB",
                "",
                "",
                f"{MOST_MB} MB",
                met=megabytes < MOST_MB,
            )

        measure("`show` of 250 MB", "show", big.id)
        measure("continue it", "ask", "--kind", "settings", "--from", big.id, "hi")
        (copy,) = (chat["id"] for chat in box.json("list", "--all") if chat["kind"] == "settings")
        measure("`export` the copy", "export", copy)
        measure("`delete` the copy", "delete", copy)
        left = box.database.stat().st_size / 2**20
        row("Database after that", f"{left:.1f} MB", "", "", "1 MB", met=left < 1)
        streams.over.set()
        for thread in streams.threads:
            thread.join()


if __name__ == "__main__":
    isolate()
    main()

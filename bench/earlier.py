"""Listing, searching and forgetting other programs' chats, beside agentsview and ripgrep.

The files are in the page cache. The largest set is made with hard links, so that its 10 GB fit.
Searches and Forget are in processor time, of the command and the engine together.
"""

import base64
import json
import os
import random
import shutil
import statistics
import uuid
from collections.abc import Callable
from pathlib import Path

import _transcripts
from harness import REPO, Sandbox, isolate
from harness.bench import milliseconds, processor_ms, report, row, runs, side_by_side
from harness.transcripts import Transcript

MEAN_SIZE = 200_000
AGENTSVIEW = REPO / ".tools/agentsview/bin/agentsview"
TREES = (".claude/projects", ".codex/sessions", ".gemini/tmp")
NEEDLE = _transcripts.NEEDLE.lower()
RARE = {"a rare phrase": NEEDLE}
COMMON = {"a letter": "e", "a JSON key": "type", "a digit": "2"}


def beside_agentsview(box: Sandbox, count: int) -> None:
    """Each starts with no process and no index. agentsview can list only after it has synced,
    and the sync alone is timed."""

    def ours() -> float:
        found: list[object] = []
        elapsed = milliseconds(lambda: found.extend(box.json("earlier")))
        assert len(found) == count
        box.quit()
        return elapsed

    def peer() -> float:
        shutil.rmtree(box.home / ".agentsview", ignore_errors=True)
        env = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_NO_DAEMON": "1"}
        done: list[str] = []
        sync = [AGENTSVIEW, "sync"]
        elapsed = milliseconds(lambda: done.append(box.run(sync, env=env, timeout=900).stdout))
        assert f"Database: {count} sessions" in done[0]
        return elapsed

    ours_ms, peer_ms = side_by_side(ours, peer, 3)
    report(
        f"First listing of {count:,} Earlier chats", ours_ms, "agentsview sync", peer_ms, "ms", 0.02
    )


def resident_megabytes(pid: int) -> float:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(rollup.partition("Rss:")[2].split()[0]) / 1024


def first_listing(box: Sandbox, count: int) -> tuple[float, float]:
    """Its milliseconds in a started engine, and the megabytes that the index adds."""

    def once() -> tuple[float, float]:
        pid = box.serve().pid
        with box.rpc() as rpc:
            before = resident_megabytes(pid)
            elapsed = milliseconds(lambda: rpc.earlier_list(limit=50))
            assert rpc.earlier_list(limit=0)["total"] == count
        added = resident_megabytes(pid) - before
        box.quit()
        return elapsed, added

    times, sizes = zip(*(once() for _ in range(runs(5))), strict=True)
    return statistics.median(times), statistics.median(sizes)


def spent(box: Sandbox, work: Callable[[], object]) -> float:
    engine = box.engine()
    before = engine.processor_ms()
    return processor_ms(work) + engine.processor_ms() - before


def search(box: Sandbox, label: str, texts: dict[str, str]) -> None:
    """ripgrep stops at a file's first match, so it reads little for a key or a digit. Sennight
    must read on, to tell whether anybody said it."""
    trees = [box.home / tree for tree in TREES]

    def compare(what: str, text: str) -> None:
        ours = [box.binary, "earlier", "--json", text]
        peer = ["rg", "-ilF", text, *trees]
        if text == NEEDLE:
            found = json.loads(box.run(ours).stdout)
            assert len(found) == len(box.run(peer).stdout.splitlines()) > 0
        ours_ms, peer_ms = side_by_side(
            lambda: spent(box, lambda: box.run(ours)),
            lambda: processor_ms(lambda: box.run(peer)),
            7,
        )
        report(f"Search {label} for {what}", ours_ms, "rg -il", peer_ms, "ms", 2)

    box.serve()
    for what, text in texts.items():
        compare(what, text)
    box.quit()


def forget(box: Sandbox, label: str) -> None:
    box.serve()
    ids = [chat["id"] for chat in box.json("earlier")]
    random.Random(13).shuffle(ids)

    def timed(count: int) -> float:
        chosen, erased = [ids.pop() for _ in range(count)], []
        elapsed = spent(box, lambda: erased.append(box.json("forget", *chosen)["chats"]))
        assert erased == [count]
        return elapsed

    many_ms, one_ms = side_by_side(lambda: timed(200), lambda: timed(1), 3)
    report(f"Forget 200 of {label}", many_ms, "one", one_ms, "ms", 10)


def redact(count: int) -> float:
    """Web tokens of one issuer, as in a pasted access log. They all begin alike."""

    def token() -> str:
        claims = {"iss": "https://auth.acme.io/realms/shop", "sub": str(uuid.uuid4())}
        parts = (b'{"alg":"HS256","typ":"JWT"}', json.dumps(claims).encode(), os.urandom(32))
        return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)

    with Sandbox() as box:
        for _ in range(count // 50):
            Transcript(
                box, "logs", "\n".join(f"Authorization: Bearer {token()}" for _ in range(50))
            )
        box.serve()
        assert len(box.json("secrets")) == count
        elapsed = milliseconds(lambda: box.json("redact", "--all", "--yes"))
        assert box.json("secrets") == []
        return elapsed


def describe(box: Sandbox, count: int) -> str:
    size = sum(f.stat().st_size for tree in TREES for f in (box.home / tree).rglob("*.jsonl"))
    return f"{count:,} Earlier chats ({size / 1e9:.1f} GB)"


def main() -> None:
    isolate()
    with Sandbox() as box:
        _transcripts.write(box.home, range(1000), MEAN_SIZE)
        beside_agentsview(box, 1000)

        _transcripts.write(box.home, range(1000, 5000), MEAN_SIZE)
        search(box, describe(box, 5000), RARE | COMMON)
        time, size = first_listing(box, 5000)
        row("Memory of the index of 5,000 chats", f"{size:.1f} MB", "", "", "30 MB", met=size < 30)

        _transcripts.multiply(box.home, 45_000)
        label = describe(box, 50_000)
        search(box, label, RARE)
        more_time, more_size = first_listing(box, 50_000)
        report(f"First listing of {label}", more_time, "of 5,000", time, "ms", 10)
        report("Memory of the index of 50,000 chats", more_size, "of 5,000", size, "MB", 10)

    with Sandbox() as box:
        _transcripts.write(box.home, range(5000), MEAN_SIZE)
        forget(box, describe(box, 5000))

    many_ms, few_ms = side_by_side(lambda: redact(10_000), lambda: redact(1000), 3)
    row("Redact 1,000 tokens of one issuer", f"{few_ms:.0f} ms", "", "", "1 s", met=few_ms < 1000)
    report("Redact 10,000 tokens of one issuer", many_ms, "1,000", few_ms, "ms", 12)


if __name__ == "__main__":
    main()

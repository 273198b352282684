"""Finding made-up secrets in transcripts, beside Kingfisher with validation and updates off.

The detector was tuned on seed 1 alone. The files are in the page cache. Sennight's time is that of
a whole engine, from its start to its exit, and of the command.
"""

import json
import sys
from pathlib import Path

import _secret_corpus
from harness import REPO, Sandbox, isolate
from harness.bench import processor_ms, report, row, runs, side_by_side

KINGFISHER = REPO / ".tools/kingfisher/bin/kingfisher"
SEEDS = (11, 12, 13)
MEGABYTES = 100
TOKENS = 1000
TREES = (".claude/projects", ".codex/sessions")
Truth = dict[str, Path]


def ours(box: Sandbox) -> float:
    """The engine's peak megabytes."""
    engine = box.serve()
    assert box.json("secrets")
    megabytes = box.engine().peak_megabytes()
    box.sennight("quit")
    engine.wait()
    return megabytes


def kingfisher(box: Sandbox) -> set[tuple[Path, int]]:
    """The lines on which it raises an alarm."""
    trees = [box.home / tree for tree in TREES]
    options = ["--no-validate", "--no-update-check", "--no-dedup", "--format", "jsonl"]
    lines = box.run([KINGFISHER, "scan", *trees, *options], check=False).stdout.splitlines()
    alarms = [record["finding"] for record in map(json.loads, lines) if "finding" in record]
    assert alarms
    return {(Path(alarm["path"]), alarm["line"]) for alarm in alarms}


def score_kingfisher(box: Sandbox, truth: Truth) -> tuple[int, int]:
    """How many it found and how many alarms were false. Any alarm on the right line counts."""
    planted = {(path, path.read_text().split(v)[0].count("\n") + 1) for v, path in truth.items()}
    alarms = kingfisher(box)
    return len(alarms & planted), len(alarms - planted)


def score_ours(box: Sandbox, truth: Truth) -> tuple[int, int]:
    """The same. A value counts only if redacting what is listed overwrites every byte of it."""
    starts = {value: path.read_text().index(value) for value, path in truth.items()}
    # A doubtful finding counts as an alarm too.
    listed = len(box.json("secrets"))
    box.sennight("redact", "--all", "--yes")
    box.quit()
    after = (path.read_text()[starts[value] :][: len(value)] for value, path in truth.items())
    found = sum(set(text) <= set("REDACTED_") for text in after)
    return found, listed - found


def accuracy() -> None:
    planted, scores = 0, []
    for seed in SEEDS[: runs(len(SEEDS))]:
        with Sandbox() as box:
            truth = _secret_corpus.write(box.home, MEGABYTES, seed)
            planted += len(truth)
            scores.append((*score_kingfisher(box, truth), *score_ours(box, truth)))
    peer_found, peer_false, found, false = zip(*scores, strict=True)
    share, peer_share = sum(found) / planted, sum(peer_found) / planted
    work, beside = f"Planted secrets found, of {planted}", f"Kingfisher: {peer_share:.1%}"
    row(work, f"{share:.1%}", beside, "", "at least 97%", met=share >= 0.97)
    work, beside = f"False alarms in {MEGABYTES} MB, worst seed", f"Kingfisher: {max(peer_false)}"
    row(work, str(max(false)), beside, "", "3", met=max(false) <= 3)


def redact_tokens(count: int) -> float:
    """The engine's processor time to redact that many tokens of one issuer."""
    with Sandbox() as box:
        tokens = _secret_corpus.write_access_log(box.home, count)
        box.serve()
        engine = box.engine()
        assert len(box.json("secrets")) == count
        before = engine.processor_ms()
        box.json("redact", "--all", "--yes")
        spent = engine.processor_ms() - before
        assert box.find(tokens[0], tokens[-1]) == []
        return spent


def many_tokens() -> None:
    many, few = redact_tokens(10 * TOKENS), redact_tokens(TOKENS)
    work = "Processor time to redact {:,} tokens of one issuer"
    row(work.format(TOKENS), f"{few:.0f} ms", "", "", "1,000 ms", met=few < 1000)
    beside, ratio = f"{few:.0f} ms for {TOKENS:,}", many / few
    row(work.format(10 * TOKENS), f"{many:.0f} ms", beside, f"{ratio:.1f}", "12", met=ratio <= 12)


def main() -> None:
    if not isolate():
        sys.exit("Kingfisher must have no network, and this machine allows no namespace.")
    accuracy()
    many_tokens()
    with Sandbox() as box, Sandbox() as large:
        _secret_corpus.write(box.home, MEGABYTES, SEEDS[0])
        own, peer = side_by_side(
            lambda: processor_ms(lambda: ours(box)),
            lambda: processor_ms(lambda: kingfisher(box)),
            5,
        )
        report(f"Processor time to scan {MEGABYTES} MB", own, "Kingfisher", peer, "ms", 0.3)

        _secret_corpus.write(large.home, 10 * MEGABYTES, SEEDS[0])
        beside = f"{MEGABYTES} MB"
        more, own = side_by_side(
            lambda: processor_ms(lambda: ours(large)), lambda: processor_ms(lambda: ours(box)), 3
        )
        report("Processor time to scan 1 GB", more, beside, own, "ms", 11)
        more, own = side_by_side(lambda: ours(large), lambda: ours(box), 3)
        report("Peak memory to scan 1 GB", more, beside, own, "MB", 1.5)


if __name__ == "__main__":
    main()

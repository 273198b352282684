"""Masking: how much of Faker's data it finds, what it takes in public code, and how fast it is.

The rules were tried on seed 1 alone. A detail counts only if every letter and digit of it goes.
"""

import json
import os
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness import REPO
from harness.bench import row, runs

TARGET = REPO / os.environ.get("CARGO_TARGET_DIR", "target")
MASK = os.environ.get("MASK_BIN") or TARGET / "release/examples/mask"
CRATES = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo") / "registry/src"
SEED = "11"


def mask(files: Iterable[object]) -> list[dict[str, Any]]:
    names = "\n".join(map(str, files))
    done = subprocess.run([MASK], input=names, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def recall(truth: dict[str, list[tuple[str, int, int]]]) -> None:
    planted, found = Counter[str](), Counter[str]()
    for result in mask(truth):
        left = bytearray(Path(result["path"]).read_bytes())
        for _, start, end in result["found"]:
            left[start:end] = bytes(end - start)
        for kind, start, end in truth[result["path"]]:
            planted[kind] += 1
            found[kind] += not any(chr(byte).isalnum() for byte in left[start:end])
    for kind, count in planted.items():
        share = found[kind] / count
        work = f"Masked, of {count:,} in logs, dumps and mail: {kind}"
        row(work, f"{share:.1%}", "", "", "at least 98%", met=share >= 0.98)


def in_code() -> None:
    """An upper bound. Emails are left out, since those in code are its authors' own."""
    files = [*CRATES.rglob("*.rs"), *(REPO / "ui/node_modules").rglob("*.[jt]s")]
    results = mask(files)
    lines = sum(result["lines"] for result in results)
    masks = sum(kind != "email" for result in results for kind, *_ in result["found"])
    rate = 10_000 * masks / lines
    row(f"Masks in 10,000 lines, of {lines:,} of code", f"{rate:.2f}", "", "", "1", met=rate <= 1)


def speed(log: Path) -> None:
    results = [mask([log])[0] for _ in range(runs(9))]
    ms = statistics.median(result["ms"] for result in results)
    work = f"Mask a log of 5 MB, with {len(results[0]['found']):,} details"
    row(work, f"{ms:.1f} ms", "", "", "50 ms", met=ms <= 50)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write = [REPO / ".tools/faker/bin/python", REPO / "bench/_personal_corpus.py", folder, SEED]
        recall(json.loads(subprocess.check_output(write)))
        speed(Path(folder) / "log")
    in_code()

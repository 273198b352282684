"""What the benchmarks share. Each bench/*.py measures, then calls `report` once per table row."""

import os
import resource
import statistics
import time
from collections.abc import Callable

Measure = Callable[[], float]


def runs(usual: int) -> int:
    """How often to measure. BENCH_RUNS=1 only checks that a benchmark works."""
    return int(os.environ.get("BENCH_RUNS") or usual)


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def processor_ms(work: Callable[[], object]) -> float:
    """The processor time of the processes that it starts and waits for."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def side_by_side(ours: Measure, peer: Measure, count: int) -> tuple[float, float]:
    """The two medians after one warm-up. They take turns, so that drift reaches both alike."""
    pairs = [(ours(), peer()) for _ in range(runs(count) + 1)][1:]
    return statistics.median(a for a, _ in pairs), statistics.median(b for _, b in pairs)


def report(work: str, ours: float, beside: str, peer: float, unit: str, at_most: float) -> None:
    """Print a row. `at_most` is the target for ours / peer: 0.1 stands for ten times faster."""
    ratio = ours / peer
    row(
        work,
        f"{ours:.1f} {unit}",
        f"{beside}: {peer:.1f} {unit}",
        f"{ratio:.3g}x",
        f"{at_most:.3g}x",
        met=ratio <= at_most,
    )


def row(work: str, ours: str, beside: str, ratio: str, target: str, *, met: bool) -> None:
    """Print a row that is no ratio. Only rows go to stdout."""
    cells = (work, ours, beside, ratio, target, "yes" if met else "NO")
    print(f"| {' | '.join(cells)} |", flush=True)

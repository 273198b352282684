"""Waiting for a condition, since a loaded machine makes any fixed sleep too short."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
TIMEOUT = 90.0


def wait_for(
    condition: Callable[[], T | None], what: str = "", timeout: float = TIMEOUT, every: float = 0.05
) -> T:
    """Return the condition's first true value, or fail."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what or condition}; got {value!r}")
        time.sleep(every)
    return value

"""Reads a folder that running programs are changing. `Path.rglob` fails if an entry vanishes."""

import contextlib
import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
GONE = (FileNotFoundError, NotADirectoryError, ProcessLookupError)


def walk(root: Path, pattern: str = "*") -> list[Path]:
    """What is below the root and ends in the pattern, where * matches / too. No link is entered."""
    found = []
    for folder, folders, files in os.walk(root):
        paths = (Path(folder, name) for name in folders + files)
        found += [
            path for path in paths if fnmatchcase(f"/{path.relative_to(root)}", f"*/{pattern}")
        ]
    return sorted(found)


def survey(paths: list[Path], look: Callable[[Path], T]) -> dict[Path, T]:
    """What `look` makes of each path that is still there."""
    seen = {}
    for path in paths:
        with contextlib.suppress(*GONE):
            seen[path] = look(path)
    return seen

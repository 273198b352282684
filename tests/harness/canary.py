"""List every file under the given roots that holds a marker.

It looks at names, link targets and raw bytes (so freed SQLite pages count), and inside
gzip, zlib (loose git objects) and zstd files, for UTF-8, UTF-16 and base64 forms. Links
below a root are not followed. It cannot see into git packs or encrypted files, nor find
a marker split across records or pages.
"""

from __future__ import annotations

import base64
import os
import stat
import subprocess
import uuid
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .trees import GONE

ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be")
GZIP_MAGIC = b"\x1f\x8b\x08"
ZLIB_MAGICS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZLIB_OR_GZIP_HEADER = zlib.MAX_WBITS | 32
SHORTEST_BASE64 = 12  # Shorter forms would match by chance.


@dataclass(frozen=True)
class Hit:
    path: Path
    marker: str
    where: str


@dataclass
class Report:
    hits: list[Hit] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def new_canary() -> str:
    return f"CANARY{uuid.uuid4().hex[:16]}"


def forms(marker: str) -> list[bytes]:
    """Return the marker in each text encoding, and in base64 at each alignment."""
    tails = [marker.encode()[skip:] for skip in range(3)]
    encoded = [base64.b64encode(tail[: len(tail) // 3 * 3]) for tail in tails]
    plain = [marker.encode(name) for name in ENCODINGS]
    return plain + [form for form in encoded if len(form) >= SHORTEST_BASE64]


def inflate(data: bytes) -> bytes:
    """Decompress joined gzip or zlib streams, keeping what precedes any damage."""
    out = bytearray()
    stream = zlib.decompressobj(ZLIB_OR_GZIP_HEADER)
    try:
        for start in range(0, len(data), 1024):
            block = data[start : start + 1024]
            while block:
                out += stream.decompress(block)
                block = stream.unused_data
                if stream.eof:
                    stream = zlib.decompressobj(ZLIB_OR_GZIP_HEADER)
    except zlib.error:
        pass
    return bytes(out)


def views(path: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each labelled run of bytes that the path holds."""
    yield "name", os.fsencode(path.name)
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        yield "link", os.fsencode(path.readlink())
    elif stat.S_ISREG(mode):
        data = path.read_bytes()
        yield "bytes", data
        if data.startswith(GZIP_MAGIC):
            yield "gzip", inflate(data)
        elif data.startswith(ZLIB_MAGICS):
            yield "zlib", inflate(data)
        elif data.startswith(ZSTD_MAGIC):
            # Python 3.11 has no zstd module. A missing program is reported as an error.
            done = subprocess.run(["zstd", "-dc"], input=data, capture_output=True, check=False)
            if done.returncode and not done.stdout:
                raise OSError(done.stderr.decode(errors="replace").strip())
            yield "zstd", done.stdout


def scan(roots: Iterable[Path], markers: Sequence[str], skip: Iterable[Path] = ()) -> Report:
    report = Report()
    needles = {marker: forms(marker) for marker in markers}
    pending = [root if root.is_relative_to("/proc") else root.resolve() for root in roots]
    seen = set(skip)
    while pending:
        path = pending.pop()
        if path in seen:
            continue
        seen.add(path)
        try:
            for where, data in views(path):
                for marker, encoded in needles.items():
                    if any(needle in data for needle in encoded):
                        report.hits.append(Hit(path, marker, where))
            if path.is_dir() and not path.is_symlink():
                pending.extend(path.iterdir())
        except GONE as error:
            if error.filename == "zstd":
                raise
            # Anything else was removed during the scan.
        except IsADirectoryError:  # A folder has just taken the file's place.
            seen.remove(path)
            pending.append(path)
        except OSError as error:
            report.errors.append(f"{path}: {error}")
    report.hits.sort(key=lambda hit: hit.path)
    return report

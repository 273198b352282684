"""Before 3.13, Python's prompt has no setting for its history file."""

from contextlib import suppress as _suppress
from os import environ as _environ
from pathlib import Path as _Path

with _suppress(ImportError):
    import readline as _readline

    vars(_readline).update(write_history_file=lambda *_: None, append_history_file=lambda *_: None)

_own = _Path(_environ.get("SENNIGHT_PYTHONSTARTUP", "")).expanduser()
if _own.is_file():
    exec(compile(_own.read_bytes(), _own, "exec"))

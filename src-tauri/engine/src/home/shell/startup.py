"""Before 3.13, Python's prompt has no setting for its history file."""

import os as _os

try:
    import readline as _readline

    _readline.write_history_file = _readline.append_history_file = lambda *_: None  # type: ignore
    del _readline
except ImportError:
    pass

_own = _os.path.expanduser(_os.environ.get("SENNIGHT_PYTHONSTARTUP", ""))
if _os.path.isfile(_own):
    with open(_own, "rb") as _file:
        exec(compile(_file.read(), _own, "exec"))

"""Which system the tests run on, and the skip for what it lacks."""

import ctypes
import os
import sys

LINUX, WINDOWS, MACOS = (sys.platform == name for name in ("linux", "win32", "darwin"))
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
AS_MACOS = LINUX and os.environ.get("SENNIGHT_TEST_AS") == "macos"
"""Linux, without what macOS lacks: no layer, no XDG_* and no folder in RAM."""
HAS_RAM = LINUX and not AS_MACOS
EXE = ".exe" if WINDOWS else ""

_are = {"windows": WINDOWS, "wine": WINE, "macos": MACOS, "as-macos": AS_MACOS}
NAMES = {name for name, is_this in _are.items() if is_this}
"""As systems/skips.toml has them."""

WINDOWS_OWN = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMDATA")
"""Where Windows itself is. Programs don't start without them, and they name no user."""


def need(is_here: bool, reason: str) -> None:
    if not is_here:
        import pytest  # Benchmarks use the harness without it.

        pytest.skip(reason)


def bare_env(home: os.PathLike[str] | str) -> dict[str, str]:
    """The least with which a program runs as a user whose home this is."""
    home = os.fspath(home)
    if not WINDOWS:
        return {"HOME": home, "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    own = {name: os.environ[name] for name in WINDOWS_OWN if name in os.environ}
    system = rf"{own['SYSTEMROOT']}\system32"
    return own | {
        "USERPROFILE": home,
        "APPDATA": rf"{home}\AppData\Roaming",
        "LOCALAPPDATA": rf"{home}\AppData\Local",
        "PATH": system if WINE else rf"{system};{system}\WindowsPowerShell\v1.0",
    }

"""Finds out whether the kernel allows the layer, makes it refuse, and looks inside one."""

import ctypes
import functools
import os
import platform
import struct
from pathlib import Path

from . import isolation
from .isolation import CLONE_NEWNS, CLONE_NEWUSER, libc, mount
from .processes import Process
from .system import HAS_RAM

PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2
LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, EPERM, ENOSYS = 0x7FFF0000, 0x50001, 0x50026
CLONE3 = 435
UNSHARE, CLONE = (97, 220) if platform.machine() == "aarch64" else (272, 56)
# Docker's rule. A filter can't read clone3's flags, and callers fall back to clone.
NO_NAMESPACES = [
    (LOAD, 0, 0, 0),
    (IF_EQUAL, 6, 0, CLONE3),
    (IF_EQUAL, 1, 0, UNSHARE),
    (IF_EQUAL, 0, 2, CLONE),
    (LOAD, 0, 0, 16),
    (IF_ANY_BIT, 1, 0, CLONE_NEWUSER | CLONE_NEWNS),
    (RETURN, 0, 0, ALLOW),
    (RETURN, 0, 0, EPERM),
    (RETURN, 0, 0, ENOSYS),
]
_steps = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *s) for s in NO_NAMESPACES))
_filter = struct.pack("HP", len(NO_NAMESPACES), ctypes.addressof(_steps))


def refuse_namespaces() -> None:
    """From now on the kernel refuses them to this thread and to all that it starts."""
    isolation.check(libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    isolation.check(libc.prctl(PR_SET_SECCOMP, ctypes.c_ulong(SECCOMP_MODE_FILTER), _filter))


@functools.cache
def layer_works() -> bool:
    """Asks the kernel and not Sennight, whose own answer is under test."""

    def overlay() -> None:
        isolation.unshare(CLONE_NEWUSER | CLONE_NEWNS)
        mount("tmpfs", Path("/dev/shm"), "tmpfs")
        os.chdir("/dev/shm")
        for name in ("lower", "upper", "work"):
            Path(name).mkdir()
        options = "lowerdir=lower,upperdir=upper,workdir=work,userxattr"
        mount("overlay", Path("lower"), "overlay", data=options)

    return HAS_RAM and isolation.is_isolated() and isolation.succeeds_in_a_child(overlay)


def is_keeper(process: Process) -> bool:
    """Each layer has one, whose working folder is the layer's RAM."""
    return process.argv[1:2] == ("layer",)


def written_under(keeper: Process) -> list[Path]:
    """The folders that hold what the space has written."""
    overlays = Path(f"/proc/{keeper.pid}/cwd/overlays")
    return [overlays / name / "upper" for name in next(os.walk(overlays), ("", []))[1]]

"""Gives this process and its children a network with only loopback, and mounts of their own."""

import contextlib
import ctypes
import fcntl
import os
import resource
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_REC, MS_PRIVATE, MNT_DETACH = 0x4000, 0x40000, 2
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
RLIMIT_LOCKS = 10

_libc = ctypes.CDLL(None, use_errno=True)
_isolated = False


def _check(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _mount_tmpfs(path: Path, options: str) -> None:
    _check(_libc.mount(b"tmpfs", bytes(path), b"tmpfs", ctypes.c_ulong(0), options.encode()))


def _enter() -> None:
    uid, gid = os.getuid(), os.getgid()
    _check(_libc.unshare(CLONE_NEWNET | CLONE_NEWNS | (CLONE_NEWUSER if uid else 0)))
    if uid:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    _check(_libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None))
    _mount_tmpfs(Path("/dev/shm"), "mode=1777")


def isolate() -> bool:
    """Does what `unshare -n -m` does, where the machine allows it. Call it before any thread."""
    global _isolated
    # Sennight would take the tests for part of the space that they were started in, if any.
    resource.setrlimit(RLIMIT_LOCKS, (resource.getrlimit(RLIMIT_LOCKS)[1],) * 2)
    if not _isolated:
        # A half-made namespace cannot be left, so a child tries first.
        if (child := os.fork()) == 0:
            try:
                _enter()
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1] == 0:
            _enter()
            _isolated = True
    return _isolated


def is_isolated() -> bool:
    return _isolated


@contextlib.contextmanager
def small_disk(path: Path, kib: int) -> Iterator[None]:
    """Covers a folder with an empty file system that fills up. Needs `is_isolated()`."""
    assert _isolated
    path.mkdir(exist_ok=True)
    owner = path.stat()
    _mount_tmpfs(path, f"size={kib}k,mode=0700,uid={owner.st_uid},gid={owner.st_gid}")
    try:
        yield
    finally:
        _check(_libc.umount2(bytes(path), MNT_DETACH))

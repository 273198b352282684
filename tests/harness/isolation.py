"""Gives this process and its children a network with only loopback, and mounts of their own.

Sealed mode covers /tmp and /var/tmp, so a sandbox can't live there. An isolated run has one folder
in the real /var/tmp, which appears at /srv. It holds them, and the run's own /tmp and /var/tmp.
"""

import atexit
import contextlib
import ctypes
import os
import shutil
import socket
import stat
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .paths import AGENTS_DIR, BINARY, NODE_DIR, REPO
from .system import AS_MACOS, HAS_RAM, LINUX, WINDOWS
from .waiting import wait_for

if LINUX:
    import fcntl
    import resource

CLONE_NEWNS, CLONE_NEWUSER, CLONE_NEWNET = 0x20000, 0x10000000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE, MNT_DETACH = 0x1000, 0x4000, 0x40000, 2
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
RLIMIT_LOCKS = 10
TEMPORARY = {Path("/tmp"): "tmp", Path("/var/tmp"): "var"}
LOGINS = Path("/run/user")

libc = ctypes.CDLL(None, use_errno=True) if LINUX else None


@dataclass
class Run:
    folder: Path
    real: Path
    """The same folder through the mount that it was made on."""
    borrowed: list[Path]
    """What in /tmp and /var/tmp is no test's, such as a checkout in the machine's own."""


_run: Run | None = None


def check(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(source: Path | str, target: Path, kind: str = "", flags: int = 0, data: str = "") -> None:
    names = (os.fsencode(name) for name in (source, target, kind))
    check(libc.mount(*names, ctypes.c_ulong(flags), data.encode()))


def unshare(flags: int) -> None:
    uid, gid = os.getuid(), os.getgid()
    check(libc.unshare(flags))
    if flags & CLONE_NEWUSER:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
        Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")
    mount("none", Path("/"), flags=MS_REC | MS_PRIVATE)


def succeeds_in_a_child(step: Callable[[], None]) -> bool:
    """A half-made namespace cannot be left, so a child tries."""
    if (child := os.fork()) == 0:
        try:
            step()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _enter() -> None:
    unshare(CLONE_NEWNET | CLONE_NEWNS | (CLONE_NEWUSER if os.getuid() else 0))
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    mount("tmpfs", Path("/dev/shm"), "tmpfs", data="mode=1777")
    mount("tmpfs", LOGINS if LOGINS.is_dir() else LOGINS.parent, "tmpfs", data="mode=755")
    LOGINS.mkdir(exist_ok=True)


def _handle(path: Path) -> Path:
    """A name for the folder that still reaches it once a mount hides it."""
    return Path(f"/proc/self/fd/{os.open(path, os.O_PATH)}")


def _move_temporary_folders() -> Run:
    own = (Path.cwd(), sys.path[0], sys.prefix, sys.base_prefix)
    needed = sorted({Path(p).resolve() for p in (REPO, BINARY.parent, AGENTS_DIR, NODE_DIR, *own)})
    places = (Path("/srv"), Path("/mnt"))
    folder = next(p for p in places if p.is_dir() and not any(n.is_relative_to(p) for n in needed))
    borrowed = {path: _handle(path) for path in needed if TEMPORARY.keys() & set(path.parents)}
    real = _handle(Path("/var/tmp")) / Path(tempfile.mkdtemp(prefix="sn", dir="/var/tmp")).name
    atexit.register(_remove, real)
    real.chmod(0o755)
    for name in ("box", "own", "shm", *TEMPORARY.values()):
        (real / name).mkdir()
        (real / name).chmod(0o1777)
    mount(real, folder, flags=MS_BIND)
    for path, name in TEMPORARY.items():
        mount(folder / name, path, flags=MS_BIND)
    if AS_MACOS:
        mount(folder / "shm", Path("/dev/shm"), flags=MS_BIND)
    for path, handle in borrowed.items():
        path.mkdir(parents=True, exist_ok=True)
        mount(handle, path, flags=MS_BIND | MS_REC)
    # Codex's sandbox works out the folder's real path from the mount table, and goes there.
    alias = Path("/var/tmp", real.name)
    alias.symlink_to(f"../..{folder}")
    # The tests' own temporary files stay out of what is scanned.
    os.environ["TMPDIR"] = tempfile.tempdir = str(folder / "own")
    return Run(folder, real, [alias, *borrowed])


def _remove(real: Path) -> None:
    for path in (*TEMPORARY, _run.folder) if _run else ():
        libc.umount2(bytes(path), MNT_DETACH)
    shutil.rmtree(real, ignore_errors=True)


def can_isolate() -> bool:
    return is_isolated() or (LINUX and succeeds_in_a_child(_enter))


def isolate() -> bool:
    """Does what `unshare -n -m` does, where the machine allows it. Call it before any thread."""
    global _run
    if not LINUX:
        return False
    # Sennight would take the tests for part of the space that they were started in, if any.
    resource.setrlimit(RLIMIT_LOCKS, (resource.getrlimit(RLIMIT_LOCKS)[1],) * 2)
    if not is_isolated() and can_isolate():
        _enter()
        _run = _move_temporary_folders()
    return is_isolated()


def is_isolated() -> bool:
    return _run is not None


def sandboxes_folder() -> Path:
    """On a disk, which /tmp may not be, and short, since a socket's path is limited."""
    if WINDOWS:
        return Path(tempfile.gettempdir()).resolve()
    return _run.folder / "box" if _run else Path("/var/tmp").resolve()


def runtime_folders() -> Path:
    """Where a login has its own. One in /dev, which agents' sandboxes hide, is a rare case."""
    if not HAS_RAM:
        return sandboxes_folder()
    return LOGINS if _run else Path("/dev/shm")


def beneath_mounts(path: Path) -> Path:
    """A path in a sandbox as a hard link needs it, since one can't cross from mount to mount."""
    inside = _run and path.is_relative_to(_run.folder)
    return _run.real / path.relative_to(_run.folder) if inside else path


def own_temporary_folders() -> tuple[list[Path], list[Path]]:
    """/tmp and /var/tmp if nobody else uses them, and what in them is not the run's."""
    return (list(TEMPORARY), _run.borrowed) if _run else ([], [])


def shared_ram_folders() -> list[Path]:
    """Sennight's in /dev/shm, if nobody else uses that."""
    return list(Path("/dev/shm").glob("sennight-*")) if _run else []


def empty_temporary_folders() -> None:
    """Goes through `folder`, where nothing borrowed shows."""
    for folder in shared_ram_folders():
        remove(folder)
    for path, name in TEMPORARY.items() if _run else ():
        for entry in (_run.folder / name).iterdir():
            if not any(kept.is_relative_to(path / entry.name) for kept in _run.borrowed):
                remove(entry)


def remove(path: Path) -> None:
    if path.is_symlink() or not path.is_dir():
        return path.unlink(missing_ok=True)
    if WINDOWS:
        atexit.register(shutil.rmtree, path, ignore_errors=True)
        return wait_for(lambda: _is_removed_on_windows(path), f"{path} to be let go")
    try:
        shutil.rmtree(path)
    except PermissionError:
        subprocess.run(["chmod", "-fR", "u+rwX", path], check=False)
        shutil.rmtree(path)


def _is_removed_on_windows(path: Path) -> bool:
    """A process keeps its files for a moment after it has ended. A program stays for as long as
    another test runs it through another hard link.
    """

    def make_writable(_: object, name: str, __: object) -> None:
        with contextlib.suppress(OSError):
            Path(name).chmod(stat.S_IWRITE)

    shutil.rmtree(rf"\\?\{path}", onerror=make_writable)
    return all(name.endswith(".exe") for *_, names in os.walk(path) for name in names)


@contextlib.contextmanager
def small_disk(path: Path, kib: int) -> Iterator[None]:
    """Covers a folder with an empty file system that fills up. Needs `is_isolated()`."""
    assert is_isolated()
    path.mkdir(exist_ok=True)
    owner = path.stat()
    mount(
        "tmpfs", path, "tmpfs", data=f"size={kib}k,mode=0700,uid={owner.st_uid},gid={owner.st_gid}"
    )
    try:
        yield
    finally:
        check(libc.umount2(bytes(path), MNT_DETACH))

"""The ordinary user that a test run by root becomes.

`nobody` would hide faults: a user namespace shows every stranger's file as that user's, so root's
files would pass each check of ownership.
"""

import functools
import itertools
from dataclasses import dataclass
from pathlib import Path

from . import isolation
from .system import WINDOWS

if not WINDOWS:
    import grp
    import pwd

NAME, TEAM = "sennight-user", "sennight-team"


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int
    teams: tuple[int, ...] = ()
    """The other groups that the user is in."""


@functools.cache
def _lay_over_the_machines_lists() -> tuple[Account, str]:
    """Only this run's mounts show the copies. Also returns the machine's own users."""
    taken = {user.pw_uid for user in pwd.getpwall()} | {group.gr_gid for group in grp.getgrall()}
    free = (number for number in itertools.count(4321) if number not in taken)
    own, team = next(free), next(free)
    for name, more in (("passwd", ""), ("group", f"{NAME}:x:{own}:\n{TEAM}:x:{team}:{NAME}\n")):
        copy = isolation.sandboxes_folder().with_name(name)
        copy.write_text(Path("/etc", name).read_text() + more)
        copy.chmod(0o644)
        isolation.mount(copy, Path("/etc", name), flags=isolation.MS_BIND)
    return Account(own, own, (team,)), Path("/etc/passwd").read_text()


def ordinary_user(home: Path) -> Account:
    """ssh and others take the home folder from the list of users, which names the latest."""
    if not isolation.is_isolated():  # Then there are no namespaces for Sennight either.
        nobody = pwd.getpwnam("nobody")
        return Account(nobody.pw_uid, nobody.pw_gid)
    account, others = _lay_over_the_machines_lists()
    entry = f"{NAME}:x:{account.uid}:{account.gid}::{home}:/bin/bash\n"
    isolation.sandboxes_folder().with_name("passwd").write_text(others + entry)
    return account

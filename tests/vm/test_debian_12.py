"""Linux 6.1, whose tmpfs can't hold an overlay's attributes, and the disks that people have."""

import contextlib
import json

import pytest

from harness import Sandbox, packages
from vm.guest import HOME, Guest

pytestmark = pytest.mark.slow
RECORD = "~/.claude/projects/shop/old.jsonl"
SETTING = "~/.claude/scripts/status.sh"
FURNISH = f"""cd; mkdir -p code/project .config/tool .cache .local/share .claude/projects/shop
    mkdir .claude/scripts; echo old | tee {RECORD} {SETTING} > .bashrc"""
UV = "UV_PYTHON=/usr/bin/python3 UV_OFFLINE=1 uv -q"


@pytest.fixture(scope="module")
def machine():
    with Sandbox() as box:
        yield Guest(box)


@pytest.fixture
def guest(machine):
    move_in(machine)
    yield machine
    leave(machine)
    machine.root(f"find {HOME} /tmp/ -mindepth 1 -delete")


@pytest.fixture(params=["", "--sealed"], ids=["usual", "sealed"])
def mode(request):
    return request.param


def move_in(guest):
    guest.root(f"mkdir -p {HOME}; chown 1000:1000 {HOME}")
    guest.user(FURNISH)


def leave(guest):
    guest.user("sennight held discard; sennight quit")


@contextlib.contextmanager
def mounted(guest, mount, unmount):
    guest.root(mount)
    try:
        yield
    finally:
        leave(guest)
        guest.root(unmount)


def held(guest):
    changes = json.loads(guest.user("sennight held --json"))
    return {change["path"].partition(f"{HOME}/")[2]: change["reason"] for change in changes}


def holding(guest, canary):
    places = f"{HOME}/ /tmp /var/tmp /mnt /run/user /dev/shm"
    return guest.root(f"grep -rsl {canary} {places}", check=False).split()


def assert_chat_goes_and_work_stays(guest, mode, canary):
    chat = f"echo {canary} | tee -a {RECORD} $TMPDIR/note ~/.claude/projects/shop/new.jsonl"
    work = f"echo work | tee made ~/visible; echo work | tee -a ~/.bashrc {SETTING}"

    guest.in_space(f"{chat}; {work}; grep {canary} {RECORD}", mode)

    assert holding(guest, canary) == []
    assert guest.user(f"cat {RECORD} {SETTING} made") == "old\nold\nwork"
    assert len(held(guest)) == (3 if mode else 1)
    guest.user("sennight held keep /")
    assert guest.user(f"cat ~/visible ~/.bashrc {SETTING}").split() == [
        "work",
        *["old", "work"] * 2,
    ]


def test_it_is_the_old_kernel_and_a_scan_finds_what_is_left(guest, canary):
    guest.user(f"echo {canary} >> {RECORD}")

    assert guest.root("uname -r").startswith("6.1.")
    assert holding(guest, canary) == [f"{HOME}/{RECORD[2:]}"]


def test_the_chat_goes_and_the_work_stays_on_ext4(guest, mode, canary):
    assert_chat_goes_and_work_stays(guest, mode, canary)


def test_uv_installs_in_the_project_in_the_temporary_folder_and_as_a_tool(guest, mode):
    install = f"{UV} venv; {UV} pip install {guest.wheel}; .venv/bin/{packages.NAME}"
    script = f"{install}; cd $TMPDIR; {install}; {UV} tool install {guest.wheel}"

    assert guest.in_space(script, mode) == "1\n1"

    if mode:
        guest.user("sennight held keep /")
    assert guest.user(f".venv/bin/{packages.NAME}; ~/.local/bin/{packages.NAME}") == "1\n1"


@pytest.mark.parametrize("place", ["$TMPDIR", "/tmp", "~/.cache", "~/.claude/projects"])
def test_a_new_folder_can_be_renamed(guest, mode, place):
    rename = 'python3 -ISc \'import os; os.rename("a", "b")\''

    assert guest.in_space(f"cd {place}; mkdir a; touch a/f; {rename}; ls b; rm -r b", mode) == "f"


def test_an_old_folder_can_be_removed_and_a_stale_lock_taken_over(guest, mode):
    guest.user("mkdir ~/.claude/projects/lock")

    guest.in_space("cd ~/.claude/projects; rm -r shop; rmdir lock; mkdir lock", mode)


def test_a_changed_file_is_not_taken_for_one_that_was_moved_in(guest, mode, canary):
    guest.in_space(f"echo {canary} >> {RECORD}; echo more >> {SETTING}", mode)

    (reason,) = held(guest).values()
    assert "moved" not in reason.lower()
    assert holding(guest, canary) == []


def test_a_file_that_was_opened_for_writing_and_changed_only_outside_raises_no_question(guest):
    wait = "until [ -e {} ]; do sleep .1; done".format
    outside = f"({wait('opened')}; echo newer > {SETTING}; touch changed) >/dev/null 2>&1 &"
    guest.user(outside)

    guest.in_space(f": >> {SETTING}; touch opened; {wait('changed')}")

    assert held(guest) == {}
    assert guest.user(f"cat {SETTING}") == "newer"


def test_a_file_that_is_replaced_outside_is_seen(guest, mode):
    replace = f"echo fresh > {SETTING}.new; mv {SETTING}.new {SETTING}"
    guest.user(f"(until [ -e read ]; do sleep .1; done; {replace}) >/dev/null 2>&1 &")
    again = f"for _ in $(seq 100); do grep fresh {SETTING} && break; sleep .2; done"

    assert guest.in_space(f"cat {SETTING}; touch read; {again}", mode) == "old\nfresh"


@pytest.mark.parametrize("link", [".cache/models", ".claude/models"])
def test_a_link_to_a_fat_drive_does_not_cost_the_rest_its_privacy(guest, mode, link, canary):
    mount = "mkfs.vfat -I /dev/vdc; mount -t vfat -o uid=1000,gid=1000 /dev/vdc /mnt"
    with mounted(guest, mount, "umount /mnt"):
        guest.user(f"mkdir /mnt/models; ln -s /mnt/models ~/{link}")

        assert_chat_goes_and_work_stays(guest, mode, canary)


def test_an_ecryptfs_home(guest, mode, canary):
    key = "1000100010001000"
    options = (
        f"ecryptfs_sig={key},ecryptfs_fnek_sig={key},ecryptfs_cipher=aes,ecryptfs_key_bytes=16"
    )
    mount = f"""/opt/modprobe -a ecryptfs ecb cbc; keyctl link @u @s
        keyctl add user master 0123456789abcdef0123456789abcdef @u
        keyctl search @u encrypted {key} ||
            keyctl add encrypted {key} 'new ecryptfs user:master 64' @u
        mkdir /home/.private; mount -i -t ecryptfs -o {options} /home/.private {HOME}"""
    with mounted(guest, mount, f"umount -l {HOME}; rm -r /home/.private"):
        move_in(guest)

        assert_chat_goes_and_work_stays(guest, mode, canary)


def test_a_btrfs_home_with_subvolumes(guest, mode, canary):
    volumes = f"{HOME}/.claude/one {HOME}/.claude/two"
    mount = f"mkfs.btrfs -qf /dev/vdb; mount /dev/vdb /home; btrfs subvolume create {HOME}"
    with mounted(guest, mount, "umount -l /home"):
        move_in(guest)
        guest.root(f"for it in {volumes}; do btrfs subvolume create $it; chown u:u $it; done")
        guest.user(f"for it in {volumes}; do echo $it > $it/f; done")
        assert_chat_goes_and_work_stays(guest, mode, canary)

        # Their files have the same inode numbers.
        seen = guest.in_space("cd ~/.claude; diff -q one/f two/f || cp one/f two/f", mode)

        assert "differ" in seen


def test_a_home_behind_a_link_and_a_tmp_that_forbids_programs(guest, mode, canary):
    mount = """umount /home; rmdir /home; ln -s disk/home /home
        mount -t tmpfs -o nosuid,nodev,noexec tmp /tmp"""
    with mounted(
        guest, mount, "umount -l /tmp; rm /home; mkdir /home; mount --bind /disk/home /home"
    ):
        assert_chat_goes_and_work_stays(guest, mode, canary)


def test_mounts_below_home_and_tmp(guest, mode, canary):
    folders = f"/tmp/.mount_app /tmp/.X11-unix {HOME}/drive"
    mount = f"for it in {folders}; do mkdir $it; mount -t tmpfs -o ro app $it; done"
    with mounted(guest, mount, f"umount -l {folders}"):
        assert_chat_goes_and_work_stays(guest, mode, canary)


def test_folders_with_an_acl(guest, mode, canary):
    folders = f"{HOME} {HOME}/.claude {HOME}/.claude/projects {HOME}/.claude/scripts"
    with mounted(guest, f"setfacl -m u:64055:x {folders}", f"setfacl -b {folders}"):
        assert_chat_goes_and_work_stays(guest, mode, canary)


def test_after_newgrp_a_record_can_be_written_and_goes(guest, mode, canary):
    guest.in_space(f"echo {canary} | tee -a {RECORD} ~/.claude/projects/new", mode, group=999)

    assert holding(guest, canary) == []


def test_a_temporary_folder_from_libpam_tmpdir_and_a_file_of_another_group(guest, mode):
    guest.root("""mkdir -m 711 /tmp/user; install -d -m 700 -o u -g u /tmp/user/1000
        echo docker > /run/shared; chgrp docker /run/shared; chmod 660 /run/shared""")
    script = "mktemp >/dev/null; touch $TMP/x; cat /run/shared"
    own = "TMPDIR=/tmp/user/1000 TMP=/tmp/user/1000"

    assert "docker" in guest.user(f"{own} sennight run {mode} -- bash -ec '{script}'").split()

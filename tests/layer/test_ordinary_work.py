"""What people do every day works in a space, and raises no question."""

import contextlib
import os
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness import NODE_DIR, Sandbox, isolation, small_disk, wait_for
from harness.lived_in import add
from layer.steps import OpenSpace, held, in_space

pytestmark = pytest.mark.needs_layer
needs_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can set this up")
DROP_INS = Path("/etc/ssh/ssh_config.d")


@pytest.fixture
def box():
    """An ordinary user's, since root's files are strangers in a layer only to them."""
    with Sandbox(unprivileged=True) as sandbox:
        yield sandbox


@pytest.fixture(params=[[], ["--sealed"]], ids=["usual", "sealed"])
def mode(request):
    return request.param


def test_git_commits_in_a_worktree_whose_repository_is_hidden(box, mode):
    setup = """git init -q ~/.repos/one; cd ~/.repos/one; git commit -q --allow-empty -m first
        git worktree add -q ~/code/tree"""
    box.run(["bash", "-ec", setup])

    in_space(box, "echo a > a; git add a; git commit -qm second", *mode, cwd=box.home / "code/tree")

    assert "second" in box.run(["git", "log", "tree"], cwd=box.home / ".repos/one").stdout
    assert held(box) == {}


def test_ssh_reaches_its_agent_and_remembers_a_host(box, mode):
    box.env["SSH_AUTH_SOCK"] = str(box.tmp / "agent")
    box.spawn_logged(["ssh-agent", "-D", "-a", box.env["SSH_AUTH_SOCK"]])
    wait_for((box.tmp / "agent").exists)
    key = "mkdir -m 700 ~/.ssh; ssh-keygen -qt ed25519 -N '' -C my-key -f ~/.ssh/key"
    box.run(["bash", "-ec", f"{key}; ssh-add -q ~/.ssh/key"])

    done = in_space(box, "ssh-add -l; echo known >> ~/.ssh/known_hosts", *mode)

    assert "my-key" in done.stdout
    assert (box.home / ".ssh/known_hosts").exists() != bool(mode)
    assert len(held(box)) == len(mode)


@needs_root
@pytest.mark.parametrize("layout", ["Debian", "Arch", "Fedora", "home-manager"])
def test_ssh_reads_settings_that_belong_to_root(box, mode, layout):
    """`ssh -G` connects to nothing."""
    settings = box.root / "store/settings"
    settings.parent.mkdir()
    settings.write_text("ServerAliveInterval 77\n")
    with small_disk(DROP_INS, 64):
        DROP_INS.chmod(0o755)
        if layout == "Debian":
            (DROP_INS / "plain.conf").write_text(settings.read_text())
        elif layout == "Arch":
            (DROP_INS / "linked.conf").symlink_to(settings)
        elif layout == "Fedora":
            (DROP_INS / "nested.conf").write_text(f"Match final all\n  Include {settings}\n")
        else:
            box.run(["sh", "-c", f"mkdir -m 700 ~/.ssh; ln -s {settings} ~/.ssh/config"])

        assert "serveraliveinterval 77" in box.run(["ssh", "-TG", "example"]).stdout
        assert "serveraliveinterval 77" in in_space(box, "ssh -TG example", *mode).stdout
    assert held(box) == {}


@pytest.mark.parametrize("agent", ["running", "not running"])
def test_gpg_signs_a_commit(box, agent):
    key = "gpg -q --batch --passphrase '' --quick-gen-key me@example.com ed25519"
    stop = "gpgconf --kill all" if agent == "not running" else ""
    box.run(["bash", "-ec", f"{key}; git init -q; {stop}"])

    in_space(box, "git commit -q --gpg-sign=me@example.com --allow-empty -m signed")

    assert box.run(["git", "log", "-1", "--format=%G?"]).stdout == "G\n"
    assert held(box) == {}


def test_tmux_starts_and_the_users_dev_server_answers_and_can_be_stopped(box, mode):
    box.write(box.project / "index.html", "served")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = box.spawn_logged(["/usr/bin/python3", "-m", "http.server", "-b", "127.0.0.1", port])
    fetch = f"curl -s --noproxy '*' --retry 30 --retry-connrefused http://127.0.0.1:{port}/"
    tmux = "tmux new -d 'echo pane > pane; tmux wait -S done'\\; wait done"

    done = in_space(box, f"{fetch}; {tmux}; kill {server.pid}", *mode)

    assert done.stdout == "served"
    assert (box.project / "pane").exists()
    assert server.wait(60)
    assert held(box) == {}


def test_cargo_builds_and_installs(mode):
    cargo = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip() + "/bin"
    with Sandbox() as box:
        box.env["PATH"] += f":{cargo}"
        script = "cargo new -q --vcs none hello; cargo install -q --offline --debug --path hello"

        in_space(box, script, *mode)

        assert len(held(box)) == len(mode)
        if mode:
            box.sennight("held", "keep", box.home / ".cargo")
        assert box.run([box.home / ".cargo/bin/hello"]).stdout == "Hello, world!\n"
        assert "hello" in box.run(["cargo", "install", "--list"]).stdout


def test_a_drive_below_a_private_folder_is_real_and_the_folder_stays_private(box, mode, canary):
    drive = box.home / "drive"
    with small_disk(drive, 1024), small_disk(Path("/tmp/mounted"), 64):
        box.hand_over(drive)
        space = OpenSpace(box, *mode)
        space.do(f"echo {canary} | tee $TMPDIR/chat ~/.claude/history.jsonl")
        assert len(box.in_ram(canary)) == 2

        box.write(".settings.toml", "new")
        box.write(".later/settings", " and later")
        wait_for(lambda: space.do("cat ~/.settings.toml ~/.later/settings") == "new and later")
        space.do(f"echo mine > {drive}/file")
        space.close()
        if mode:
            box.sennight("held", "keep", drive, check=False)

        assert (drive / "file").exists()
        assert box.find(canary) == []
    Path("/tmp/mounted").rmdir()


def test_a_file_that_only_the_space_has_opens_outside_it(box, mode):
    opener = f'#!/bin/sh\ncat "$1" /proc/self/uid_map > {box.project}/opened\n'
    box.write(box.bin / "xdg-open", opener, 0o755)

    in_space(box, "echo report > $TMPDIR/report.html; xdg-open $TMPDIR/report.html", *mode)

    outside = box.run(["cat", "/proc/self/uid_map"]).stdout
    assert (box.project / "opened").read_text() == f"report\n{outside}"


def test_codexs_own_sandbox_allows_and_blocks_what_it_does_outside(box, mode):
    work = "touch allowed; touch ../blocked; touch ~/.blocked; ls -A . .. ~ | grep -e ed$"
    settings = ["-c", 'sandbox_mode="workspace-write"']
    command = ["codex", "sandbox", *settings, "--", "sh", "-c", f"{work}; rm allowed"]

    outside, inside = box.run(command), box.sennight("run", *mode, "--", *command)

    assert inside.stdout == outside.stdout == "allowed\n"
    assert held(box) == {}


@pytest.mark.parametrize("way", [["run", "--", "claude", "-p"], ["ask", "--incognito", "--dir=."]])
def test_claude_codes_sandbox_in_the_home_folder_leaves_no_empty_start_up_file(box, way):
    """It puts one in the place of each that is missing, for as long as a command runs."""
    add(box.home / ".claude/settings.json", {"sandbox": {"enabled": True}})
    options = ["--agent=claude", "--allow"] if way[0] == "ask" else []

    box.sennight(*way, *options, "RUN:sleep 1; ls -A | sed s/^/seen-/", cwd=box.home)

    assert box.model.bodies("seen-.bash_profile")
    assert not {".bash_profile", ".zprofile", ".zshrc"} & {it.name for it in box.home.iterdir()}
    assert held(box) == {}


def test_a_start_up_file_that_is_made_and_removed_again_is_not_left(box, mode):
    space = OpenSpace(box, *mode)
    space.do("touch ~/.bash_profile")
    assert (box.home / ".bash_profile").exists() != bool(mode)

    space.do("rm ~/.bash_profile")
    space.close()

    assert not (box.home / ".bash_profile").exists()
    assert held(box) == {}


@pytest.mark.parametrize("place", ["$TMPDIR", "/tmp", "~/.cache", "~/.claude"])
def test_tar_and_rmtree_find_that_folders_keep_their_inode_numbers(box, mode, place):
    """Each takes a change of number for an attack."""
    archive = box.project / "npm.tar"
    box.run(["tar", "cf", archive, "-C", (NODE_DIR / "npm").resolve().parent.parent, "."])
    script = f"""cd {place}; mkdir unpacked; before=$(stat -c %i unpacked)
        tar xf {archive} -C unpacked; sleep .5; test $before = $(stat -c %i unpacked)
        /usr/bin/python3 -c 'import shutil; shutil.rmtree("unpacked")'"""

    in_space(box, script, *mode)

    assert held(box) == {}


def test_an_idle_space_mounts_nothing(box, mode):
    """Each mount is an audit record under the CIS and STIG rules."""
    log = box.project / "trace"
    trace = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=mount,execve", "-o", log]

    box.run([*trace, box.binary, "run", *mode, "--", "bash", "-c", "sleep 1; sleep 1.5; sleep 0"])

    start, _, rest = log.read_text().partition('["sleep", "1.5"]')
    idle, end, _ = rest.partition('["sleep", "0"]')
    assert "mount(" in start
    assert end
    assert "mount(" not in idle


def test_a_folder_with_an_acl_can_be_written(box, mode):
    """virt-manager gives one to each folder above a disk image."""
    folders = [".", ".claude", ".claude/scripts", ".local", ".local/share"]
    box.run(["setfacl", "-m", "u:64055:x", *folders], cwd=box.home)

    in_space(box, f"cd; for it in {' '.join(folders)}; do mkdir $it/x; rmdir $it/x; done", *mode)

    assert held(box) == {}


@needs_root
def test_private_folders_can_be_written_after_newgrp(box, mode, canary):
    """Docker's instructions end with `newgrp docker`."""
    groups = {"group": box.user.teams[0], "extra_groups": [box.user.gid]}
    script = f"""echo {canary} >> ~/.claude/history.jsonl; echo {canary} > $TMPDIR/note
        echo more >> ~/.claude/scripts/guard.sh; mkdir ~/.config/new"""

    in_space(box, script, *mode, **groups)
    box.sennight("held", "keep", "/")

    assert (box.home / ".claude/scripts/guard.sh").read_text().endswith("more\n")
    assert (box.home / ".config/new").is_dir()
    assert box.find(canary) == []


@contextlib.contextmanager
def dead_mount(box, folder):
    """As sshfs or rclone after a lost VPN: its server said hello, and answers no more."""
    folder.mkdir()
    box.hand_over(folder)
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id={box.user.uid},group_id={box.user.gid}"
    isolation.mount("sshfs", folder, "fuse.sshfs", data=options)
    try:
        request = struct.unpack_from("<IIQ", os.read(device, 1 << 20))[2]
        hello = struct.pack("<IIIIHHI", 7, 31, 0, 0, 0, 0, 4096).ljust(64, b"\0")
        os.write(device, struct.pack("<IiQ", 16 + len(hello), 0, request) + hello)
        yield
    finally:
        os.close(device)
        isolation.libc.umount2(bytes(folder), isolation.MNT_DETACH)


@needs_root
@pytest.mark.skipif(not Path("/dev/fuse").exists(), reason="needs FUSE")
@pytest.mark.parametrize("name", ["remote", ".remote"])
def test_a_space_opens_and_closes_beside_a_dead_network_mount(box, mode, name):
    with dead_mount(box, box.home / name):
        assert in_space(box, "echo hello", *mode, timeout=30).stdout == "hello\n"

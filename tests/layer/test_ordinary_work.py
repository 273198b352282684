"""What people do every day works in a layer, and raises no question."""

import socket
import subprocess
from pathlib import Path

import pytest

from harness import Sandbox, small_disk, wait_for
from layer.steps import OpenSpace, held, in_space

pytestmark = pytest.mark.needs_layer


@pytest.fixture
def box():
    """An ordinary user's, since root's files are strangers in a layer only to them."""
    with Sandbox(unprivileged=True) as sandbox:
        yield sandbox


def test_git_commits_in_a_worktree_whose_repository_is_hidden(box):
    setup = """git init -q ~/.repos/one; cd ~/.repos/one; git commit -q --allow-empty -m first
        git worktree add -q ~/code/tree"""
    box.run(["bash", "-ec", setup])

    done = in_space(box, "echo a > a; git add a; git commit -qm second", cwd=box.home / "code/tree")

    assert done.stderr == ""
    assert "second" in box.run(["git", "log", "tree"], cwd=box.home / ".repos/one").stdout


def test_ssh_reads_its_settings_and_reaches_its_agent_and_gpg_signs(box):
    box.env["SSH_AUTH_SOCK"] = str(box.tmp / "agent")
    box.spawn_logged(["ssh-agent", "-D", "-a", box.env["SSH_AUTH_SOCK"]])
    wait_for((box.tmp / "agent").exists)
    setup = """mkdir -m 700 ~/.ssh; ssh-keygen -qt ed25519 -N '' -C my-key -f ~/.ssh/key
        ssh-add -q ~/.ssh/key
        gpg -q --batch --passphrase '' --quick-gen-key me@example.com ed25519"""
    box.run(["bash", "-ec", setup])
    drop_ins = Path("/etc/ssh/ssh_config.d")
    with small_disk(drop_ins, 64):
        drop_ins.chmod(0o755)
        (drop_ins / "mine.conf").write_text("Host example\n  Port 2222\n")
        script = """ssh-add -l; ssh -TG example; echo known >> ~/.ssh/known_hosts
            echo text | gpg -q --clearsign > signed"""
        done = in_space(box, script)

    assert "my-key" in done.stdout
    assert "port 2222" in done.stdout
    assert (box.home / ".ssh/known_hosts").exists()
    box.run(["gpg", "--verify", "signed"])
    assert held(box) == {}


def test_tmux_starts_and_the_users_dev_server_answers_and_can_be_stopped(box):
    box.write(box.project / "index.html", "served")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = box.spawn_logged(["/usr/bin/python3", "-m", "http.server", "-b", "127.0.0.1", port])
    fetch = f"curl -s --noproxy '*' --retry 30 --retry-connrefused http://127.0.0.1:{port}/"
    tmux = "tmux new -d 'echo pane > pane; tmux wait -S done'\\; wait done"

    done = in_space(box, f"{fetch}; {tmux}; kill {server.pid}")

    assert done.stdout == "served"
    assert (box.project / "pane").exists()
    assert server.wait(60)
    assert held(box) == {}


def test_cargo_builds_and_what_it_installs_can_be_kept():
    cargo = subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip() + "/bin"
    with Sandbox() as box:
        box.env["PATH"] += f":{cargo}"
        in_space(
            box, "cargo new -q --vcs none hello; cargo install -q --offline --debug --path hello"
        )

        box.sennight("held", "keep", box.home / ".cargo")

        assert box.run([box.home / ".cargo/bin/hello"]).stdout == "Hello, world!\n"
        assert "hello" in box.run(["cargo", "install", "--list"]).stdout


def test_a_drive_under_home_or_tmp_is_real_and_the_folder_around_it_stays_private(box, canary):
    drive = box.home / "drive"
    box.write(".settings.toml", "old")
    with small_disk(drive, 1024), small_disk(Path("/tmp/mounted"), 64):
        box.hand_over(drive)
        space = OpenSpace(box)
        space.do(f"echo mine > {drive}/file; echo {canary} | tee /tmp/chat ~/.chat.log")
        assert (drive / "file").exists()

        box.write(".settings.toml", "new")
        box.write(".later/settings", " and later")
        wait_for(lambda: space.do("cat ~/.settings.toml ~/.later/settings") == "new and later")
        space.do(f"echo {canary} > ~/.later/chat.log")
        assert len(box.in_ram(canary)) == 3
        assert space.close() == ""
        assert box.find(canary) == []
    Path("/tmp/mounted").rmdir()


def test_a_file_that_only_the_layer_has_opens_outside_it(box):
    opener = f'#!/bin/sh\ncat "$1" /proc/self/uid_map > {box.project}/opened\n'
    box.write(box.bin / "xdg-open", opener, 0o755)

    in_space(box, "echo report > /tmp/report.html; xdg-open /tmp/report.html")

    outside = box.run(["cat", "/proc/self/uid_map"]).stdout
    assert (box.project / "opened").read_text() == f"report\n{outside}"


def test_codexs_own_sandbox_allows_and_blocks_what_it_does_outside(box):
    work = "touch allowed; touch ../blocked; touch ~/.blocked; ls -A . .. ~ | grep -e ed$"
    settings = ["-c", 'sandbox_mode="workspace-write"']
    command = ["codex", "sandbox", *settings, "--", "sh", "-c", f"{work}; rm allowed"]

    outside, inside = box.run(command), box.sennight("run", "--", *command)

    assert inside.stdout == outside.stdout == "allowed\n"
    assert held(box) == {}

"""What a user namespace can't do is said where it happens."""

import os
import shutil
import socket

import pytest

from harness import Sandbox, wait_for
from layer.steps import in_space

pytestmark = pytest.mark.needs_layer
WAY_OUT = "with sudo (less private)"


@pytest.fixture
def box():
    with Sandbox(unprivileged=True) as sandbox:
        yield sandbox


@pytest.fixture
def team(box):
    if not box.user:
        pytest.skip("only root can give a user a group, or a program the setuid bit")
    return box.user.teams[0]


def test_sudo_says_why_it_fails_and_works_with_the_option_that_it_names(box, team):
    # It fails as sudo does, unless it has become root.
    sudo = box.bin / "sudo"
    shutil.copy("/usr/bin/cat", sudo)
    sudo.chmod(0o4755)
    secret = box.root / "roots"
    secret.write_text("read as root")
    secret.chmod(0o600)

    refused = in_space(box, f"sudo {secret}", check=False)

    assert refused.returncode
    assert "sennight run --no-layer" in refused.stderr
    assert in_space(box, f"sudo {secret}", "--no-layer").stdout == "read as root"


@pytest.mark.parametrize("command", ["lsof -ti:{}", "fuser {}/tcp", "ss -Hltnp sport = :{}"])
def test_a_search_for_a_ports_owner_says_that_it_cannot_see_outside(box, command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = box.spawn_logged(["/usr/bin/python3", "-m", "http.server", "-b", "127.0.0.1", port])
    script = command.format(port)
    wait_for(lambda: str(server.pid) in box.run(["sh", "-c", script], check=False).stdout)

    inside, with_sudo = in_space(box, script, check=False), in_space(box, script, "--no-layer")

    assert str(server.pid) not in inside.stdout
    assert "can't see which files and ports" in inside.stderr
    assert WAY_OUT in inside.stderr
    assert str(server.pid) in with_sudo.stdout
    assert "can't see" not in with_sudo.stderr


def test_a_list_of_ports_without_their_owners_needs_no_remark(box):
    assert "can't see" not in in_space(box, "ss -ltn").stderr


def test_chgrp_says_why_it_fails_and_a_groups_file_can_still_be_read(box, team):
    shared = box.root / "teams"
    shared.write_text("for the team")
    os.chown(shared, 0, team)
    shared.chmod(0o640)
    script = f"cat {shared}; touch mine; chgrp {team} mine"

    done = in_space(box, script, check=False)

    assert (done.returncode, done.stdout) == (1, "for the team")
    assert "only your main group" in done.stderr
    assert WAY_OUT in done.stderr
    in_space(box, script, "--no-layer")
    assert (box.project / "mine").stat().st_gid == team


@pytest.mark.parametrize("setgid", [False, True])
def test_a_shared_project_is_named_at_the_start_if_its_files_would_lose_their_group(
    box, team, setgid
):
    notice = "belongs to another of your groups"
    assert notice not in in_space(box, "true").stderr
    file = box.write(box.project / "shared", "a")
    os.chown(file, -1, team)
    if setgid:
        os.chown(box.project, -1, team)
        box.project.chmod(0o2775)

    done = in_space(box, "sed -i s/a/b/ shared")

    assert (file.stat().st_gid == team) == setgid
    assert (f"{file} {notice}" in done.stderr) != setgid


@pytest.mark.parametrize("place", ["run", "chat"])
def test_tmux_does_not_take_a_command_to_the_users_own_server(box, place):
    box.run(["tmux", "new", "-d", "-s", "the-users", "sleep 600"])
    server = box.run(["tmux", "display", "-p", "#{socket_path},#{pid},0"]).stdout.strip()
    script = "tmux new -d -s the-spaces 'sleep 601'; tmux ls"

    if place == "run":
        listed = in_space(box, script, env={"TMUX": server}).stdout
    else:
        box.add_scripted()
        listed = box.ask(f"RUN:{script}", "--incognito", env={"TMUX": server})["reply"]

    assert "the-spaces" in listed
    assert "the-users" not in listed
    assert box.processes("sleep 601") == []
    assert box.run(["tmux", "ls", "-F", "#S"]).stdout == "the-users\n"

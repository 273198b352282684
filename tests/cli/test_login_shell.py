"""An engine that a launcher started learns the user's PATH from their shell, whatever that does."""

import pytest

from harness import RpcError, wait_for

LAUNCHERS = {"PATH": "/usr/bin:/bin"}


@pytest.fixture
def profile(box):
    """The agent is on a PATH that only this file sets."""
    agent = " ".join(box.scripted_command())
    box.write(box.bin / "only-here", f"#!/bin/sh\nexec {agent}\n", 0o755)
    box.add_agent("mine", ["only-here"], home_env="SCRIPTED_HOME")
    return box.home / ".profile"


def chat(box):
    try:
        with box.rpc() as rpc:
            return rpc.turn(rpc.chat_create(agent="mine")["id"], "hi")
    except RpcError as error:
        return str(error)


def test_a_shell_that_answers_late_is_heard_by_the_next_chat(box, profile):
    profile.write_text(f"until [ -e ~/warm ]; do sleep .1; done\n{profile.read_text()}")
    box.serve(env=LAUNCHERS)
    assert "did not finish its start-up files" in chat(box)

    box.write("warm", "")

    wait_for(lambda: chat(box) == "echo: hi")


def test_a_shell_that_failed_once_is_asked_again_later(box, profile):
    profile.write_text(f"[ -e ~/mended ] || exit\n{profile.read_text()}")
    box.set_clock(timers=True, seconds=0)
    box.serve(env=LAUNCHERS)
    assert "exited during its start-up files" in chat(box)

    box.write("mended", "")
    box.set_clock(timers=True, minutes=2)

    assert chat(box) == "echo: hi"


@pytest.mark.parametrize("program", ["fish", "zsh", "tmux"])
def test_a_start_up_file_that_hands_over_to_another_program_still_gives_its_path(
    box, profile, program
):
    profile.write_text(f"{profile.read_text()}case $- in *i*) exec {program};; esac\n")
    box.serve(env=LAUNCHERS)

    assert chat(box) == "echo: hi"

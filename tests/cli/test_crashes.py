"""What a killed engine leaves is cleared up, by its guardian or else by the next start."""

import os
import signal
import time
import uuid

import pytest

from cli.steps import AGENT, exchange, listed, new_chat, said
from harness import wait_for


def busy_engine(box, canary):
    """An engine with a tool that resists ending in each kind of space."""
    engine = box.serve()
    rpc = box.rpc()
    new_chat(rpc, f"{canary} STUBBORN", space=rpc.space_open())
    saved = new_chat(rpc, "STUBBORN")
    assert box.in_ram(canary)
    assert len({tool.argv[-1] for tool in box.processes("stubborn-tool")}) == 2
    return engine, saved


@pytest.mark.parametrize("kill", ["kill", "killpg"], ids=["process", "group"])
def test_after_sigkill_everything_ends_and_goes_with_no_further_launch(box, canary, kill):
    engine, saved = busy_engine(box, canary)

    getattr(os, kill)(engine.pid, 9)

    box.wait_no_processes()
    assert box.space_folders() == []
    assert box.find(canary) == []
    assert said(box, saved) == exchange("STUBBORN")


def test_a_logout_that_signals_every_process_at_once_leaves_nothing(box, canary):
    busy_engine(box, canary)
    for process in box.processes():
        process.kill(signal.SIGHUP)
        process.kill(signal.SIGTERM)
    box.wait_no_processes()
    assert box.find(canary) == []


def test_if_the_guardian_is_killed_too_the_next_start_finishes_the_job(box, canary):
    _, saved = busy_engine(box, canary)
    box.kill_sennight()
    assert box.in_ram(canary)

    box.serve()

    assert box.space_folders() == []
    assert box.find(canary) == []
    box.wait_no_processes("stubborn-tool")
    assert box.processes(AGENT) == []
    assert listed(box, "--all") == [saved]


def test_a_guardian_that_is_killed_alone_is_replaced_at_the_next_space(box, canary):
    engine, _ = busy_engine(box, canary)
    (guardian,) = box.processes("sennight guardian")
    guardian.kill()
    wait_for(lambda: not guardian.alive())
    box.rpc().space_open()

    engine.kill()

    box.wait_no_processes()
    assert box.find(canary) == []


def test_a_process_that_is_not_ours_is_never_signalled(box, rpc):
    space = rpc.space_open()
    new_chat(rpc, space=space)
    lookalike = box.spawn(["sleep", "600"], env={"SENNIGHT_SPACE": space}, cwd=box.spaces / space)
    box.kill_sennight()
    box.serve()
    assert box.space_folders() == []
    box.quit()
    assert lookalike.poll() is None


def test_the_start_up_purge_takes_only_spaces(box):
    box.ask("hello", "--incognito")
    box.quit()
    notes = box.write(box.project / "notes.txt", "mine")
    (box.spaces / str(uuid.uuid4())).symlink_to(box.project)
    stranger = box.write(box.spaces / "not-a-space/notes.txt", "mine")
    box.serve()
    assert notes.read_text() == stranger.read_text() == "mine"
    assert list(box.project.iterdir()) == [notes]


def test_a_start_waits_for_a_dying_engine_to_let_go_of_the_saved_chats(box):
    fcntl = pytest.importorskip("fcntl", reason="Windows has no flock")
    chat = box.ask("before")["chat"]
    box.quit()
    box.socket.unlink(missing_ok=True)
    with (box.data / "engine.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        box.spawn_logged([box.binary, "serve"])
        wait_for(box.socket.exists, "the engine to get that far", every=0.01)
        time.sleep(0.2)
    assert listed(box) == [chat]

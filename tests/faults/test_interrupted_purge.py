"""Kills the engine inside a purge. strace sends SIGKILL as a chosen system call begins."""

import signal
import subprocess

import pytest

from cli.steps import AGENT, exchange, new_chat
from faults.checks import assert_database_is_sound, users_files
from harness import layer_works, new_canary

# The calls that each step of a purge is made of.
MARKING_AND_ROWS = ["pwrite64", "fsync", "ftruncate"]
PROCESSES_AND_FOLDER = ["pidfd_send_signal", "unlinkat"]
CASES = [("saved", call) for call in MARKING_AND_ROWS + PROCESSES_AND_FOLDER]
CASES += [("incognito", call) for call in PROCESSES_AND_FOLDER]
CASES += [pytest.param("incognito", "renameat", marks=pytest.mark.needs_layer)]


def purge_and_kill(box, engine, space, call, nth):
    """Returns whether the purge got as far as that call. The guardian never gets to help."""
    for process in box.own_processes():
        if process.pid != engine.pid:
            process.kill(signal.SIGSTOP)
    injection = f"--inject={call}:signal=KILL:when={nth}"
    command = ["strace", "-f", "-o", "/dev/null", f"--trace={call}", injection, "-p", engine.pid]
    tracer = box.spawn(command, stderr=subprocess.PIPE, text=True)
    if "attached" not in (line := tracer.stderr.readline()):
        pytest.skip(f"strace may not attach on this machine: {line}")
    try:
        box.rpc().workspace_purge(workspaceId=space)
    except ConnectionError:
        return True
    else:
        return False
    finally:
        box.kill_sennight()
        tracer.communicate()


@pytest.mark.parametrize(("kind", "call"), CASES)
def test_a_purge_killed_at_any_step_completes_later_and_spares_its_neighbours(box, kind, call):
    box.add_scripted()
    box.write(box.project / "notes.txt", "mine")
    engine = box.serve()
    neighbour = new_chat(box.rpc(), "neighbour")
    before = users_files(box)

    for nth in (1, 2, 3, 4, 8, 16, 32, 64):
        rpc, canary = box.rpc(), new_canary()
        incognito = rpc.space_open() if kind == "incognito" else None
        # Not in the scratch folder, where an edit would cause a write that is not the purge's.
        files = f"cd $SCRIPTED_HOME; ln -s {box.project} link; echo whole > file"
        has_work = incognito and layer_works()
        if has_work:
            box.write(box.project / "moved", "only copy")
            files += f"; mv {box.project}/moved $TMPDIR; echo mine > ~/.claude/mine.toml"
        prompt = f"{canary} RUN:{files}; sleep 600 >/dev/null 2>&1 &"
        chat = new_chat(rpc, prompt, space=incognito)
        assert box.find(canary)

        killed = purge_and_kill(box, engine, incognito or chat, call, nth)

        engine = box.serve()
        rpc = box.rpc()
        if chat in [tab["id"] for tab in rpc.chat_list()]:
            assert call == "pwrite64", "only a kill before the mark is written may keep the chat"
            assert canary in rpc.turn(chat, "RECALL")
            assert rpc.turn(chat, "RUN:cat $SCRIPTED_HOME/file") == "whole\n"
            rpc.chat_delete(chat=chat)
        assert box.find(canary) == [], nth
        held = [change["id"] for change in rpc.held_list()]
        diffs = sorted(rpc.held_diff(id=change) for change in held)
        assert diffs == (["+mine\n", "+only copy\n"] if has_work else []), nth
        rpc.held_discard(ids=held)
        assert box.processes(AGENT) + box.processes("sleep") == []
        assert box.space_folders() == []
        assert list(box.chats.iterdir()) == [box.chats / neighbour]
        messages = rpc.chat_show(id=neighbour)["messages"]
        assert [(m["role"], m["text"]) for m in messages] == exchange("neighbour")
        assert users_files(box) == before
        assert_database_is_sound(box)
        if not killed:
            break

    assert nth > 1, f"a purge no longer calls {call}"
    assert "neighbour" in rpc.turn(neighbour, "RECALL")

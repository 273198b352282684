"""Incognito spaces without a window: where they live, who joins them and the ways out."""

import json
import os
import signal
import uuid
from pathlib import Path

import pytest

from cli.steps import (
    AGENT,
    SAY_SPACE,
    exchange,
    is_closed_to_others,
    listed,
    new_chat,
    said,
    start_long_turn,
)
from harness import Sandbox, Terminal, new_canary, small_disk, wait_for


def test_ask_incognito_is_purged_before_the_command_returns(box, rpc, canary):
    answer = box.ask(f"{canary} RUN:grep -rl {canary} $SCRIPTED_HOME", "--incognito")
    assert Path(answer["reply"].strip()).is_relative_to(box.spaces)
    assert box.space_folders() == []
    assert box.processes(AGENT) == []
    assert box.find(canary, answer["chat"]) == []


@pytest.mark.parametrize("typed", ["y\n", "\n", "\x03"])
def test_ask_incognito_offers_the_files_that_its_scratch_folder_would_take(box, rpc, canary, typed):
    prompt = f"RUN:echo {canary} > report.md"
    assert "holds report.md" in box.sennight("ask", "--incognito", prompt).stderr
    assert box.sennight("ask", "--incognito", "hello").stderr == ""

    terminal = Terminal(box, [box.binary, "ask", "--incognito", prompt])
    terminal.expect("Copy them")
    terminal.type(typed)

    assert terminal.process.wait(60) == 0
    copies = list(box.project.glob("sennight-*/report.md"))
    assert box.find(canary) == copies and len(copies) == (typed == "y\n")


@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_ask_incognito_leaves_nothing(box, rpc, canary, name):
    terminal = Terminal(box, [box.binary, "ask", "--incognito", f"{canary} STREAM:36000:0.1"])
    terminal.expect("chunk 0")
    assert box.in_ram(canary)
    terminal.process.send_signal(signal.Signals[name])
    terminal.process.wait(60)
    if name == "SIGKILL":
        wait_for(lambda: not box.space_folders(), "the purge")
    assert box.space_folders() == []
    assert box.processes(AGENT) == []


def test_an_incognito_chat_is_in_no_list_search_event_argument_or_file_on_disk(box, rpc, canary):
    watcher = box.rpc()
    watcher.subscribe()
    space = rpc.space_open()
    chat = new_chat(rpc, f"{canary} TITLE:{canary} TOOL", space=space)
    rpc.chat_set_draft(chat=chat, text=canary)
    saved = new_chat(rpc, "saved")

    assert box.in_ram(canary)
    assert is_closed_to_others(box.spaces / space)
    assert box.on_disk(canary, chat) == []
    assert listed(box, "--all") == [saved]
    assert rpc.chat_search(text=canary) == []
    assert box.json("earlier", canary) == []
    assert canary not in json.dumps(watcher.events())
    assert box.processes(canary) == []


def test_no_process_with_incognito_text_can_dump_core(box):
    box.spawn_logged(["prlimit", "--core=unlimited:", box.binary, "serve"])
    rpc = box.rpc()
    new_chat(rpc, space=rpc.space_open())
    for process in box.processes():
        limits = Path(f"/proc/{process.pid}/limits").read_text()
        assert limits.partition("Max core file size")[2].split()[0] in ("0", "1"), process


def test_forks_and_side_chats_belong_to_the_space_and_go_with_it(box, rpc, canary):
    space = rpc.space_open()
    parent = new_chat(rpc, canary, space=space)
    assert rpc.turn(parent, SAY_SPACE).strip() == space

    assert canary in box.ask("RECALL", "--from", parent)["reply"]
    box.ask(canary, "--space", space)
    assert rpc.turn(parent, f"RUN:sennight ask {canary} 2>/dev/null") == f"echo: {canary}\n"

    assert listed(box, "--all") == []
    assert box.on_disk(canary) == []
    assert box.json("purge", space)["chats"] == 4
    assert box.find(canary) == []


def test_an_ask_inside_a_space_cannot_write_to_a_saved_chat(box, rpc, canary):
    saved = new_chat(rpc)
    inside = new_chat(rpc, space=rpc.space_open())
    for options in (f"--chat {saved}", "--kind kept", f"--from {saved}"):
        rpc.turn(inside, f"RUN:sennight ask {options} {canary}")
    assert box.in_ram(canary)
    assert box.on_disk(canary) == []
    assert box.sennight("keep", inside, check=False).returncode == 1
    assert listed(box, "--all") == [saved]


def test_an_ask_from_a_space_that_has_gone_saves_nothing(box, rpc, canary):
    space = rpc.space_open()
    box.sennight("purge", space)
    box.sennight("ask", canary, env={"SENNIGHT_SPACE": space}, check=False)
    assert listed(box, "--all") == []
    assert box.find(canary) == []


def test_an_ask_inside_a_saved_chat_starts_a_quick_chat(box, rpc):
    chat = new_chat(rpc)
    assert rpc.turn(chat, SAY_SPACE).strip() == chat
    assert "echo: aside" in rpc.turn(chat, "RUN:sennight ask aside")
    assert len(listed(box)) == 2


def test_an_incognito_copy_of_a_saved_chat_leaves_the_original_alone(box, rpc, canary):
    saved = new_chat(rpc, "saved")
    before = box.json("show", saved)
    assert "saved" in box.ask(f"{canary} RECALL", "--incognito", "--from", saved)["reply"]
    assert box.json("show", saved) == before
    assert box.find(canary) == []


def test_save_as_quick_chat_is_the_way_out(box, rpc, canary):
    space = rpc.space_open()
    chat = new_chat(rpc, canary, space=space)
    for command in ("show", "export"):
        assert box.sennight(command, chat, check=False).returncode == 1

    other = new_canary()
    new_chat(rpc, f"RUN:echo {other} > another-tabs-file", space=space)
    assert box.find(other, under=[box.spaces / space / "work"])

    rpc.chat_save(chat=chat)
    box.sennight("purge", space)

    assert box.find(other) == []
    (saved,) = listed(box)
    assert said(box, saved) == exchange(canary)
    assert canary in box.ask("RECALL", "--chat", saved)["reply"]


def test_deleting_one_chat_of_a_space_leaves_the_others(box, rpc, canary):
    space = rpc.space_open()
    doomed, staying = new_chat(rpc, canary, space=space), new_chat(rpc, "stays", space=space)
    assert rpc.chat_delete(chat=doomed)["failed"] == []
    assert box.find(canary) == []
    assert "stays" in rpc.turn(staying, "RECALL")


@pytest.mark.parametrize("how", ["quit", "SIGTERM", "SIGINT", "SIGHUP"])
def test_quit_and_signals_purge_every_space_before_the_engine_exits(box, canary, how):
    engine = box.serve()
    rpc = box.rpc()
    saved = new_chat(rpc)
    new_chat(rpc, f"{canary} STUBBORN", space=rpc.space_open())
    start_long_turn(rpc, new_chat(rpc, space=rpc.space_open()), canary)
    assert box.in_ram(canary)

    if how == "quit":
        box.sennight("quit")
    else:
        engine.send_signal(signal.Signals[how])
        engine.wait(60)

    assert box.space_folders() == []
    assert box.processes(AGENT) + box.processes("stubborn-tool") == []
    assert box.find(canary) == []
    assert engine.wait(60) == 0
    assert listed(box, "--all") == [saved]


@pytest.mark.needs_mounts
def test_without_a_runtime_folder_a_space_is_still_in_ram(box):
    del box.env["XDG_RUNTIME_DIR"]
    home = Path(box.ask("RUN:echo $SCRIPTED_HOME", "--incognito")["reply"].strip())
    box.sennight("quit")
    assert home.is_relative_to("/dev/shm")
    assert not home.exists()


@pytest.mark.needs_mounts
def test_a_runtime_folder_on_a_disk_puts_no_space_on_that_disk(box, canary):
    (box.root / "run").mkdir(0o700)
    box.env["XDG_RUNTIME_DIR"] = str(box.root / "run")
    box.socket = box.root / "run/sennight/engine.sock"
    box.write(box.root / f"run/sennight/spaces/{uuid.uuid4()}/home/1/left-before", canary)
    box.serve()
    rpc = box.rpc()
    new_chat(rpc, canary, space=rpc.space_open())
    in_ram = [Path(f"/dev/shm/sennight-{os.getuid()}")]

    assert box.find(canary, under=in_ram)
    assert box.on_disk(canary) == []
    box.quit()
    assert box.find(canary, under=in_ram) == []


def assert_incognito_is_refused(box, canary):
    for command in (["ask", "--incognito", canary], ["run", "--", "touch", canary]):
        done = box.sennight(*command, check=False)
        assert (done.returncode, done.stdout) == (1, "")
        assert str(box.runtime) in done.stderr
    assert box.find(canary) == []
    assert box.space_folders() == []


@pytest.mark.needs_mounts
def test_a_full_ram_folder_is_an_error_and_never_a_move_to_disk(box, canary):
    with small_disk(box.runtime, 4096):
        box.serve()
        box.run(["sh", "-c", f"cat /dev/zero > {box.runtime}/filler"], check=False)
        assert_incognito_is_refused(box, canary)

        (box.runtime / "filler").unlink()
        assert box.ask("room again", "--incognito")["reply"] == "echo: room again"


def test_an_unwritable_ram_folder_is_an_error_and_never_a_move_to_disk(canary):
    with Sandbox(unprivileged=True) as box:
        box.add_scripted()
        box.ask("hello", "--incognito")
        box.spaces.chmod(0o500)
        assert_incognito_is_refused(box, canary)

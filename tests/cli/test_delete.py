"""Deleting a saved chat takes all of it, and nothing else."""

import json
import random
import time
from pathlib import Path

import pytest

from cli.steps import AGENT, exchange, listed, new_chat, said, session_of, start_long_turn
from harness import PRINT_COMMANDS, RpcError, Sandbox, Terminal, new_canary, small_disk, wait_for


def test_deleted_text_is_in_no_file_while_the_engine_still_runs(box, rpc, canary):
    neighbour = new_chat(rpc, "neighbour")
    chat = new_chat(rpc, f"{canary} " * 2000 + "TOOL")
    rpc.chat_rename(chat=chat, name=f"About {canary}")
    rpc.chat_set_draft(chat=chat, text=canary)
    assert any(path.name.startswith(box.database.name) for path in box.find(canary))
    watcher = box.rpc()
    watcher.subscribe()

    receipt = box.json("delete", chat)

    assert (receipt["space"], receipt["chats"], receipt["failed"]) == (chat, 1, [])
    watcher.wait_event("chat_deleted", chat=chat)
    assert box.find(canary) == []
    assert rpc.chat_search(text=canary) == []
    assert len(box.processes(AGENT)) == 1
    assert said(box, neighbour) == exchange("neighbour")


def test_a_chosen_folder_and_whatever_a_link_points_to_are_never_deleted(box, rpc):
    notes = box.write(box.project / "notes.txt", "mine", 0o444)
    in_project = new_chat(rpc, "RUN:echo edit > edited.txt", dir=box.project)
    linking = new_chat(rpc, f"RUN:ln -s {box.project} folder; ln -s {notes} file; ln {notes} hard")
    replaced, moved = new_chat(rpc), new_chat(rpc)
    (box.chats / replaced / "work").rmdir()
    (box.chats / replaced / "work").symlink_to(box.project)
    box.run(["rm", "-r", box.chats / moved])
    (box.chats / moved).symlink_to(box.project)

    for chat in (in_project, linking, replaced, moved):
        assert box.json("delete", chat)["failed"] == []

    assert list(box.chats.iterdir()) == []
    assert sorted(path.name for path in box.project.iterdir()) == ["edited.txt", "notes.txt"]
    assert (notes.read_text(), notes.stat().st_mode & 0o777) == ("mine", 0o444)


def test_read_only_deep_and_oddly_named_files_go_too():
    """Go's module cache, for one, is read-only."""
    with Sandbox(unprivileged=True) as box:
        box.add_scripted()
        odd = "mkdir -p a/b c; touch a/b/f c/f \"$(printf '\\377\\n-')\"; mkfifo pipe"
        deep = f"for i in $(seq 60); do mkdir {'d' * 100}; cd -P {'d' * 100}; done; touch f"
        answer = box.ask(f"RUN:{odd}; chmod -R a-w a; chmod 0 c; {deep}; echo made")
        assert answer["reply"].endswith("made\n")

        assert box.json("delete", answer["chat"])["failed"] == []
        assert list(box.chats.iterdir()) == []


@pytest.mark.needs_mounts
def test_a_failed_purge_gives_the_path_and_can_be_retried(box, rpc):
    for space, folder in ((new_chat(rpc), box.chats), (rpc.space_open(), box.spaces)):
        stuck = folder / space / "stuck"
        with small_disk(stuck, 64):  # A mount point cannot be removed.
            done = box.sennight("purge", space, "--json", check=False)
            assert done.returncode == 1
            assert any(space in item["path"] for item in json.loads(done.stdout)["failed"])
            assert [receipt["space"] for receipt in rpc.status()["unfinished"]] == [space]
            assert listed(box, "--all") == []

        assert box.json("purge", space)["failed"] == []
        assert not (folder / space).exists()
        assert rpc.status()["unfinished"] == []


def test_a_hundred_chats_deleted_mid_stream_never_come_back(box, rpc, canary):
    rng = random.Random(1)
    for _ in range(100):
        chat = rpc.chat_create()["id"]
        turn = rpc.chat_send(chat=chat, text=f"{canary} STREAM:100000:0.001")
        if rng.random() < 0.8:
            rpc.chat_progress(chat=chat, turn=turn)
        time.sleep(rng.random() / 50)
        assert rpc.chat_delete(chat=chat)["failed"] == []
    assert box.find(canary, "chunk 0 chunk 1") == []
    assert box.processes(AGENT) == []

    box.quit()

    assert listed(box, "--all") == []
    assert list(box.chats.iterdir()) == []
    assert box.find(canary) == []


def test_ask_fails_plainly_when_its_chat_is_deleted_under_it(box, rpc):
    chat = new_chat(rpc)
    turn = start_long_turn(rpc, chat)
    box.sennight("delete", chat)
    with pytest.raises(RpcError, match=chat):
        rpc.finish(chat, turn)


def test_a_title_written_as_the_agent_exits_does_not_remain(box, canary):
    box.add_scripted("titling", "--title-on-exit")
    with box.acp(box.scripted_command("--title-on-exit")) as control:
        control.prompt(control.new_session(), "control")
    assert (box.home / ".scripted/title.txt").read_text() == "control"

    box.ask(canary, "--agent", "titling", "--incognito")
    box.sennight("delete", box.ask(canary, "--agent", "titling")["chat"])

    assert box.processes(AGENT) == []
    assert box.find(canary) == []


def test_a_kept_fork_is_whole_after_its_parent_is_deleted(box, rpc):
    shared, private = new_canary(), new_canary()
    parent = new_chat(rpc, shared)
    fork = box.ask("in the fork", "--from", parent)["chat"]
    box.sennight("keep", fork)
    rpc.turn(parent, private)

    box.sennight("delete", parent)
    box.quit()

    assert box.find(private) == []
    assert said(box, fork) == exchange(shared, "in the fork")
    assert shared in box.ask("RECALL", "--chat", fork)["reply"]


def test_picking_another_agent_purges_the_one_that_was_starting(box):
    box.add_scripted("stuck", "--start=hang")
    box.serve()
    rpc = box.rpc()
    rpc.subscribe()
    first = rpc.chat_create(agent="stuck")["id"]
    rpc.chat_send(chat=first, text="sent early")
    rpc.chat_set_draft(chat=first, text="a draft")
    wait_for(lambda: box.processes("--start=hang"))
    assert session_of(rpc, first)["phase"] == "starting"

    second = rpc.chat_switch(chat=first, agent="scripted")["chat"]["id"]

    rpc.wait_event("chat_deleted", chat=first)
    assert listed(box, "--all") == [second]
    assert not (box.chats / first).exists()
    assert box.processes("--start=hang") == []
    assert rpc.chat_open(chat=second)["draft"] == "a draft"
    wait_for(lambda: said(box, second) == exchange("sent early"), "the message to move over")
    with pytest.raises(RpcError):
        rpc.chat_switch(chat=second, agent="stuck")


def test_removing_an_agent_takes_its_quick_chats_and_leaves_its_kept_ones(box, canary):
    box.add_scripted("other")
    box.serve()
    rpc = box.rpc()
    rpc.subscribe()
    quick = [new_chat(rpc, canary, agent="other") for _ in range(2)]
    kept, unrelated = new_chat(rpc, agent="other", kind="kept"), new_chat(rpc)
    assert rpc.agent_chat_count(name="other") == 2

    box.sennight("agents", "remove", "other")

    assert {rpc.wait_event("chat_deleted")["chat"] for _ in quick} == set(quick)
    assert set(listed(box, "--all")) == {kept, unrelated}
    assert said(box, kept) == exchange("hello")
    assert box.find(canary) == []
    assert "other" not in box.config.read_text()
    assert box.sennight("agents", "remove", "stranger", check=False).returncode == 1


def test_delete_asks_about_a_chats_files_and_frees_the_branch_of_its_worktree(box, rpc):
    box.run(
        ["sh", "-c", "git init -q; git commit -qm a --allow-empty; git worktree add -q ../mine"]
    )
    add = f"git -C {box.project} worktree add -q"
    chat = new_chat(
        rpc, f"RUN:{add} $PWD/fix; {add} --detach $PWD/loose; cp -r {box.project}/../mine ."
    )

    terminal = Terminal(box, [box.binary, "delete", chat])
    terminal.expect("and its files")
    terminal.type("n\n")
    terminal.expect("Nothing was deleted")
    kept = box.json("delete", chat)["kept"]

    assert sorted(Path(note["path"]).name for note in kept) == ["fix", "loose"]
    assert sorted(p.name for p in box.project.glob(".git/worktrees/*")) == ["loose", "mine"]
    box.run(["git", "switch", "fix"])


def test_deleting_a_chat_that_is_in_its_agents_own_files_points_to_forget(box, canary):
    box.run([*PRINT_COMMANDS["claude"], canary])
    (chat,) = box.json("earlier", canary)

    for command in ("delete", "purge"):
        for name in (chat["id"], chat["id"][:8]):
            done = box.sennight(command, name, check=False)
            assert done.returncode == 1 and f"sennight forget {chat['id']}" in done.stderr


def test_an_ask_whose_message_is_refused_leaves_no_empty_chat(box, rpc):
    box.write(box.config, box.config.read_text() + "\nbroken")
    assert box.sennight("ask", "--mask", "hello", check=False).returncode == 1
    assert listed(box, "--all") == []

"""A full disk or a read-only folder is a clear error, and nothing is lost."""

import pytest

from cli.steps import exchange, listed, new_chat, said
from faults.checks import assert_database_is_sound
from harness import RpcError, Sandbox, small_disk, wait_for
from harness.transcripts import Transcript


@pytest.fixture
def box():
    with Sandbox(unprivileged=True) as box:
        box.add_scripted()
        yield box


@pytest.fixture
def filler(box):
    """The data folder is a small disk, which `fill` fills with this file."""
    box.run(["mkdir", "-p", box.data])
    with small_disk(box.data, 8192):
        yield box.data / "filler"


def fill(box, filler):
    assert "No space" in box.run(["cp", "/dev/zero", filler], check=False).stderr


def assert_refused(box, *args, causes):
    done = box.sennight(*args, check=False)
    assert done.returncode == 1, done
    assert any(cause in done.stderr.lower() for cause in causes), done.stderr


@pytest.mark.needs_mounts
def test_a_full_disk_refuses_new_messages_and_keeps_the_old(box, filler):
    chat = box.ask("before")["chat"]
    fill(box, filler)

    assert_refused(box, "ask", "--chat", chat, "during " * 5000, causes=["full", "no space"])
    assert_refused(box, "ask", "a new chat", causes=["full", "no space"])
    assert said(box, chat) == exchange("before")
    assert box.ask("hello", "--incognito")["reply"] == "echo: hello"

    filler.unlink()
    box.ask("after", "--chat", chat)
    box.quit()
    assert said(box, chat) == exchange("before", "after")
    assert [folder.name for folder in box.chats.iterdir()] == listed(box, "--all") == [chat]
    assert_database_is_sound(box)


@pytest.mark.needs_mounts
def test_a_reply_that_could_not_be_saved_is_not_reported_as_finished(box, filler):
    box.serve()
    rpc, go = box.rpc(), box.root / "go"
    chat = new_chat(rpc, "before")
    turn = rpc.chat_send(chat=chat, text=f"STREAM:1 WAIT:{go} STREAM:5000")
    wait_for(lambda: rpc.chat_progress(chat=chat, turn=turn)["text"], "the reply to begin")
    fill(box, filler)
    go.touch()

    with pytest.raises(RpcError, match=r"full|No space"):
        rpc.finish(chat, turn)

    filler.unlink()
    rpc.turn(chat, "after")
    box.quit()
    assert "chunk 4999" in said(box, chat)[3][1]
    assert_database_is_sound(box)


@pytest.mark.needs_mounts
def test_a_chat_can_be_deleted_from_a_full_disk(box, filler, canary):
    """That is how a user would make room."""
    chat = box.ask(f"{canary} RUN:head -c 1000000 /dev/zero > large")["chat"]
    box.quit()
    assert listed(box) == [chat]  # A new engine's log has no slack to write into.
    fill(box, filler)
    assert box.json("delete", chat)["failed"] == []
    assert box.find(canary) == []


@pytest.mark.needs_mounts
def test_a_long_chat_with_no_files_can_be_deleted_from_a_full_disk(box, filler, canary):
    source = Transcript(box, *[f"{canary} " * 300] * 200)
    box.serve()
    with box.rpc() as rpc:
        chat = rpc.chat_create(agent="scripted", **{"from": source.id})["id"]
    box.quit()
    source.path.unlink()
    assert listed(box) == [chat]
    assert box.find(canary) == [box.database]
    fill(box, filler)
    assert box.json("delete", chat)["failed"] == []
    assert box.find(canary) == []


@pytest.mark.needs_mounts
def test_incognito_works_after_a_start_on_a_full_disk(box, filler):
    chat = box.ask("before")["chat"]
    box.quit()
    fill(box, filler)
    assert box.ask("hello", "--incognito")["reply"] == "echo: hello"
    box.quit()
    filler.unlink()
    assert said(box, chat) == exchange("before")


def test_a_read_only_data_folder_is_named_and_incognito_still_works(box):
    chat = box.ask("before")["chat"]
    box.quit()
    box.run(["chmod", "-R", "a-w", box.data])

    assert_refused(box, "ask", "a new chat", causes=[str(box.data)])
    box.sennight("delete", chat, check=False)
    assert box.ask("hello", "--incognito")["reply"] == "echo: hello"

    box.quit()
    box.run(["chmod", "-R", "u+w", box.data])
    assert said(box, chat) == exchange("before")
    assert_database_is_sound(box)


def test_a_read_only_chats_folder_leaves_no_half_made_chat(box):
    chat = box.ask("before")["chat"]
    box.chats.chmod(0o500)
    assert_refused(box, "ask", "a new chat", causes=[str(box.chats)])
    assert listed(box, "--all") == [chat]


def test_a_read_only_config_folder_is_named_and_no_chat_goes_with_a_failed_removal(box):
    chat = box.ask("before")["chat"]
    box.run(["chmod", "-R", "a-w", box.config.parent])
    assert_refused(box, "agents", "remove", "scripted", causes=[str(box.config.parent)])
    assert "before" in box.ask("RECALL", "--chat", chat)["reply"]

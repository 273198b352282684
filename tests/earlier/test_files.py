"""Untidy, huge and unreadable files, and a system that runs short of watches."""

import json
import os
import shutil
import signal
import uuid
from pathlib import Path

import pytest

from earlier import chats
from harness import REPO, Sandbox, wait_for

PUBLIC = REPO.parent / "shared/transcripts/agent-sessions/Resources/Fixtures"


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public transcripts are not here")
def test_public_transcripts_in_old_and_new_formats_list_and_open(box):
    agents = PUBLIC / "stage0/agents"
    codex = box.home / ".codex/sessions/2025/10/30"
    shutil.copytree(agents / "codex", codex)
    for old in PUBLIC.glob("codex_*.jsonl"):
        shutil.copy(old, codex)
    claude = box.home / ".claude/projects/-tmp"
    shutil.copytree(agents / "claude/subagent", claude)
    for file in (agents / "claude").glob("*.jsonl"):
        shutil.copy(file, claude / f"claude-{file.name}")
    for file in (agents / "gemini").iterdir():
        box.write(f".gemini/tmp/project/chats/session-{file.name}", file.read_text())
    for layout in (agents / "opencode").iterdir():
        shutil.copytree(layout, box.home / ".local/share/opencode/storage", dirs_exist_ok=True)

    done = box.sennight("earlier", "--json")

    found = json.loads(done.stdout)
    assert done.stderr == ""
    counts = {agent: sum(chat["agent"] == agent for chat in found) for agent in chats.FOLDERS}
    assert counts == {"claude": 4, "codex": 7, "gemini": 4, "opencode": 3, "qwen": 0}
    said = {chat["id"]: chats.said(box, chat["id"]) for chat in found}
    for chat, prompt, reply in [
        ("claude-schema_drift", "Open README", "Read README and extracted the title."),
        ("claude-small", "Hello", "Done."),
        ("019fc8be-3658-7ca3-9e29-000000000000", "List the files", "Found 2 files."),
        ("schema_drift", "Translate 'hello' to Spanish", '"hola"'),
        ("gemini_stage0_jsonl", "Say hello and list files.", "Hello! I listed the files."),
        ("session-schema_drift", "Describe this image:", "It looks like..."),
        ("s_stage0_drift", "Open README", "Read README and extracted the title."),
        ("s_stage0_small", "Hello", "Found 2 files."),
    ]:
        assert said[chat][0] == ("user", prompt)
        assert said[chat].count(("agent", reply)) == 1
        assert chat in chats.listed(box, reply.upper())


def test_a_250_mb_transcript_lists_opens_and_is_searched_in_little_memory(box, canary):
    chat, path = chats.write_claude_chat(box, "the first prompt", "x" * 3_000_000)
    filler = chats.claude_line(chat, "assistant", "word " * 20_000)
    with path.open("a") as file:
        file.writelines([filler] * 2500)
        file.write(chats.claude_line(chat, "user", canary) + '{"type": "assi')
    box.serve()
    rpc, engine = box.rpc(), box.engine()

    def bytes_read():
        return int(Path(f"/proc/{engine.pid}/io").read_text().split()[1])

    before, idle = bytes_read(), engine.peak_megabytes()
    assert [found["title"] for found in rpc.earlier_list()["chats"]] == ["the first prompt"]
    assert bytes_read() - before < 1_000_000
    assert rpc.earlier_list(text=canary)["chats"][0]["snippet"] == canary
    view = rpc.earlier_read(id=chat, start=2500)
    assert (view["total"], view["entries"][-1]["text"]) == (2503, canary)

    before = bytes_read()
    with path.open("a") as file:
        file.write('stant", "message": {"content": "the rest"}}\n')
    assert rpc.earlier_read(id=chat, start=2503)["entries"][0]["text"] == "the rest"
    assert bytes_read() - before < 1_000_000
    assert engine.peak_megabytes() - idle < 80


def test_a_file_that_may_not_be_read_is_named_and_hides_no_other():
    with Sandbox(unprivileged=True) as box:
        fine, _ = chats.write_claude_chat(box, "fine")
        locked, file = chats.write_claude_chat(box, "locked")
        folder = chats.write_claude_chat(box, "shut in", project="-shut")[1].parent
        file.chmod(0)
        folder.chmod(0)

        done = box.sennight("earlier", "--json")

        assert [chat["id"] for chat in json.loads(done.stdout)] == [fine]
        assert str(file) in done.stderr
        assert str(folder) in done.stderr
        file.chmod(0o600)
        wait_for(lambda: locked in chats.listed(box), "the file to be listed")


def test_nothing_is_known_of_a_chat_once_its_file_is_deleted(box, canary):
    chat, path = chats.write_claude_chat(box, canary, "a reply")
    assert list(chats.listed(box, canary)) == [chat]
    assert canary in box.sennight("export", chat).stdout
    assert box.find(canary) == [path]

    path.unlink()

    wait_for(lambda: not chats.listed(box), "the chat to go")
    assert box.sennight("show", chat, check=False).returncode == 1
    assert box.find(canary, chat) == []


def test_the_list_stays_right_when_the_system_has_no_watches_left(box):
    # The limit is per user namespace, so this one touches no other process.
    limited = 'echo 3 >/proc/sys/user/max_inotify_watches && exec "$@"'
    confine = ["unshare", "--user", "--map-root-user", "sh", "-c", limited, "sh"]
    if box.run([*confine, "true"], check=False).returncode:
        pytest.skip("no user namespaces here")
    old = {chats.write_claude_chat(box, "old", project=f"-{n}")[0] for n in range(10)}
    box.spawn_logged([*confine, box.binary, "serve"])
    rpc = box.rpc()
    rpc.subscribe()
    assert {chat["id"] for chat in rpc.earlier_list()["chats"]} == old

    for project in ("-0", "-9", "-later"):
        chat, path = chats.write_claude_chat(box, "new", project=project)
        rpc.wait_event("earlier_changed", ids=[chat])
        assert rpc.earlier_list()["total"] == 11
        path.unlink()
        rpc.wait_event("earlier_changed", ids=[chat])
        assert rpc.earlier_list()["total"] == 10


def test_the_list_stays_right_when_the_kernel_drops_events(box):
    _, first = chats.write_claude_chat(box, "first")
    assert len(chats.listed(box)) == 1
    queue = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queue > 100_000:
        pytest.skip("the kernel's queue is too long to fill")
    engine = box.engine()

    engine.kill(signal.SIGSTOP)
    for _ in range(queue // 2 + 100):
        noise = first.with_name(f"{uuid.uuid4()}.tmp")
        os.close(os.open(noise, os.O_CREAT))
        noise.unlink()
    first.unlink()
    unheard, _ = chats.write_claude_chat(box, "unheard")
    engine.kill(signal.SIGCONT)

    wait_for(lambda: list(chats.listed(box)) == [unheard], "the list to be right")


def test_a_folder_that_cannot_be_watched_does_not_restart_the_watcher():
    with Sandbox(unprivileged=True) as box:
        chats.write_claude_chat(box, "first")
        _, locked = chats.write_claude_chat(box, "locked", project="-locked")
        locked.parent.chmod(0)
        assert len(chats.listed(box)) == 1

        def watchers():
            threads = Path(f"/proc/{box.engine().pid}/task").iterdir()
            return {t.name for t in threads if "notify" in (t / "comm").read_text()}

        before = watchers()
        for count in range(2, 6):
            chats.write_claude_chat(box, "more")
            wait_for(lambda count=count: len(chats.listed(box)) == count, "the new chat")
        assert before and watchers() >= before


def test_show_and_export_point_out_a_damaged_record(box):
    chat, path = chats.write_claude_chat(box, "before")
    path.write_text(path.read_text() + '{"cut\n' + chats.claude_line(chat, "user", "after"))
    assert chats.said(box, chat) == [("user", "before"), ("user", "after")]
    assert "damaged" in box.sennight("show", chat).stderr
    assert "damaged" in box.sennight("export", chat).stdout

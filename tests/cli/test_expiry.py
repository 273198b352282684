"""The week of a quick chat, in the real binary on a moved clock."""

import json
import os
import time
from datetime import UTC, datetime, timedelta

import pytest

from cli.steps import (
    chat_of,
    kill_engine,
    listed,
    moment,
    new_chat,
    said,
    start_long_turn,
)
from harness import small_disk, wait_for

DAY = 86_400
NOTHING = {"deleted": [], "failed": []}


@pytest.fixture
def box(box):
    box.set_clock(days=0)
    return box


def restart(box, **offset):
    box.quit()
    box.set_clock(**offset)
    box.serve()
    return box.rpc()


def write_on_day(path, day):
    """File times come from the real clock, so an edit on a later day is dated by hand."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("edited")
    os.utime(path, (time.time() + day * DAY,) * 2)


def wait_overdue(rpc, chat):
    return moment(wait_for(lambda: chat_of(rpc, chat)["deletes_at"], "the chat to be marked"))


def test_sweep_deletes_a_chat_whole_after_seven_idle_days_and_not_before(box, rpc, canary):
    chat = new_chat(rpc, canary)
    rpc.subscribe()
    box.set_clock(days=6, hours=23)
    assert box.json("sweep") == NOTHING
    assert box.find(canary)

    box.set_clock(days=7, minutes=1)
    assert box.json("sweep") == {"deleted": [chat], "failed": []}

    rpc.wait_event("chat_deleted", chat=chat)
    assert listed(box, "--all") == []
    assert not (box.chats / chat).exists()
    assert box.find(canary) == []


def test_kept_archived_settings_automation_and_running_chats_never_expire(box, rpc):
    kept, archived, running, plain = (new_chat(rpc) for _ in range(4))
    others = [box.ask("hi", "--kind", kind)["chat"] for kind in ("settings", "automation")]
    box.sennight("keep", kept)
    box.sennight("archive", archived)
    start_long_turn(rpc, running)

    box.set_clock(days=3650)

    assert box.json("sweep")["deleted"] == [plain]
    assert set(listed(box, "--all")) == {kept, archived, running, *others}


def test_undoing_keep_or_archive_gives_an_old_chat_a_week(box, rpc):
    kept, archived = new_chat(rpc, kind="kept"), new_chat(rpc)
    box.sennight("archive", archived)
    box.set_clock(days=100)
    rpc.chat_keep(chat=kept, keep=False)
    rpc.chat_archive(chat=archived, archive=False)
    assert box.json("sweep") == NOTHING
    box.set_clock(days=108)
    assert set(box.json("sweep")["deleted"]) == {kept, archived}


def test_a_chat_abandoned_while_starting_or_left_running_by_a_crash_expires(box):
    box.add_scripted("stuck", "--start=hang")
    box.serve()
    rpc = box.rpc()
    abandoned, crashed = rpc.chat_create(agent="stuck")["id"], new_chat(rpc)
    start_long_turn(rpc, crashed)
    kill_engine(box)
    box.set_clock(days=8)
    assert set(box.json("sweep")["deleted"]) == {abandoned, crashed}


def test_messages_and_another_week_count_and_starting_or_looking_does_not(box, rpc):
    written, extended, looked_at = (new_chat(rpc) for _ in range(3))
    expiry = chat_of(rpc, looked_at)["expires_at"]

    rpc = restart(box, days=6)
    rpc.turn(written, "more")
    rpc.chat_extend(chat=extended)
    rpc.chat_seen(chat=looked_at)
    rpc.chat_files(chat=looked_at, query="")
    box.sennight("export", looked_at)
    assert said(box, looked_at)

    assert chat_of(rpc, looked_at)["expires_at"] == expiry
    box.set_clock(days=8)
    assert box.json("sweep")["deleted"] == [looked_at]


def test_list_expiring_gives_the_chats_with_under_48_hours_soonest_first(box, rpc):
    chats = []
    for hours in (0, 10, 30):
        box.set_clock(hours=hours)
        chats.append(new_chat(rpc))
    assert listed(box, "--expiring") == []
    box.set_clock(days=6)
    assert listed(box, "--expiring") == chats[:2]


def test_an_edit_in_the_scratch_folder_counts_at_once(box, rpc):
    chat = new_chat(rpc, "RUN:mkdir -p deep/down")
    before = moment(chat_of(rpc, chat)["expires_at"])
    rpc = restart(box, days=6)

    def edit_is_noticed():
        write_on_day(box.chats / chat / "work/deep/down/notes.txt", 6)
        return moment(chat_of(rpc, chat)["expires_at"]) > before + timedelta(days=5)

    wait_for(edit_is_noticed, every=0.5)


def test_an_edit_made_while_the_app_was_off_counts_unless_it_is_dated_in_the_future(box, rpc):
    edited, future, linked = (new_chat(rpc) for _ in range(3))
    own_folder = new_chat(rpc, dir=box.project)
    box.quit()
    write_on_day(box.chats / edited / "work/deep/notes.txt", 6)
    write_on_day(box.chats / future / "work/notes.txt", 400)
    write_on_day(box.project / "notes.txt", 6)
    (box.chats / linked / "work/project").symlink_to(box.project)

    box.set_clock(days=8)
    assert set(box.json("sweep")["deleted"]) == {future, linked, own_folder}
    assert (box.project / "notes.txt").exists()
    box.set_clock(days=13, hours=1)
    assert box.json("sweep")["deleted"] == [edited]


def test_with_no_desktop_to_warn_on_there_is_a_day_to_keep_a_chat(box, rpc):
    """With `timers` the machine's uptime moves too, so the time has really passed."""
    kept, continued, lost = (new_chat(rpc) for _ in range(3))

    rpc = restart(box, timers=True, days=14)
    deadline = wait_overdue(rpc, lost)
    assert round((deadline - datetime.now(UTC)) / timedelta(days=1)) == 15
    assert set(listed(box, "--expiring")) == {kept, continued, lost}
    box.sennight("keep", kept)
    rpc.turn(continued, "I am back")
    assert chat_of(rpc, continued)["deletes_at"] is None

    rpc = restart(box, timers=True, days=14, hours=23)
    assert rpc.expiry_news() == {"overdue": 1, "with_files": 0, "expired": 0}
    assert wait_overdue(rpc, lost) == deadline

    assert restart(box, timers=True, days=15, hours=1).expiry_news()["expired"] == 1
    assert set(listed(box)) == {kept, continued}
    assert box.rpc().expiry_news()["expired"] == 0


def test_a_running_engine_wakes_for_each_deadline(box, rpc):
    chat = new_chat(rpc)

    def just_before(deadline):
        seconds = (deadline - datetime.now(UTC)).total_seconds() - 3
        return restart(box, timers=True, seconds=seconds)

    rpc = just_before(moment(chat_of(rpc, chat)["expires_at"]))
    just_before(wait_overdue(rpc, chat))
    wait_for(lambda: not (box.chats / chat).exists(), "the timed sweep")


def test_a_clock_that_jumps_ahead_deletes_no_fresh_chat(box, rpc):
    chat = new_chat(rpc)
    wait_overdue(restart(box, days=365), chat)
    restart(box, days=367)
    restart(box, hours=1)
    assert box.json("sweep") == NOTHING
    assert listed(box) == [chat]


def test_a_chat_used_while_the_clock_was_ahead_still_gets_only_a_week(box, rpc):
    box.set_clock(days=365)
    chat = new_chat(rpc)
    box.set_clock(days=0)
    assert box.json("sweep") == NOTHING
    box.set_clock(days=8)
    assert box.json("sweep")["deleted"] == [chat]


def test_list_expiring_says_which_chats_hold_files(box, rpc):
    holding, bare = new_chat(rpc, "RUN:mkdir wt; echo work > wt/new.py"), new_chat(rpc)
    box.set_clock(days=6)
    rows = {row.split()[0]: row for row in box.sennight("list", "--expiring").stdout.splitlines()}
    assert "holds files" in rows[holding[:8]] and "files" not in rows[bare[:8]]
    assert [chat["id"] for chat in box.json("list") if chat["has_files"]] == [holding]
    box.sennight("keep", holding, bare)
    assert [chat["id"] for chat in box.json("list") if chat["has_files"]] == [holding]


def test_a_clock_set_back_deletes_nothing(box, rpc):
    chat = new_chat(rpc)
    wait_overdue(restart(box, days=8), chat)
    for days in (1, -400):
        restart(box, days=days)
        assert box.json("sweep") == NOTHING
    restart(box, days=2)
    assert box.json("sweep") == NOTHING
    assert listed(box) == [chat]


def test_a_message_sent_while_the_clock_is_wrong_does_not_age_a_chat(box, rpc):
    chat = new_chat(rpc)
    box.set_clock(days=-400)
    rpc.turn(chat, "the battery went flat")
    box.set_clock(days=1)
    assert box.json("sweep") == NOTHING


@pytest.mark.needs_mounts
def test_one_failed_delete_is_logged_and_retried_and_the_rest_go_on(box, rpc, canary):
    stuck, vanished, plain = (new_chat(rpc, canary) for _ in range(3))
    box.run(["rm", "-r", box.chats / vanished])

    with small_disk(box.chats / stuck / "work/mount point", 64):
        box.set_clock(days=8)
        done = box.sennight("sweep", "--json", check=False)
        assert done.returncode == 1
        swept = json.loads(done.stdout)
        assert (set(swept["deleted"]), swept["failed"]) == ({vanished, plain}, [stuck])
        assert "failed" in box.logs()

    restart(box, days=8)
    wait_for(lambda: not list(box.chats.iterdir()), "the retry")
    assert box.find(canary) == []

"""What a window builds its conversation from."""

import base64
import os
import time

import pytest

from cli.steps import (
    AGENT,
    chat_of,
    entries,
    exchange,
    listed,
    new_chat,
    said,
    session_of,
    start_long_turn,
    wait_ready,
)
from harness import RpcError, wait_for


def wait_request(rpc, chat):
    return wait_for(lambda: session_of(rpc, chat)["requests"], "the agent to ask")[0]


def test_the_agent_starts_as_a_chat_opens_and_what_is_sent_meanwhile_is_not_lost(box):
    go = box.root / "go"
    box.add_scripted("slow", f"--start-after={go}")
    box.serve()
    rpc = box.rpc()
    chat = rpc.chat_create(agent="slow")["id"]
    wait_for(lambda: box.processes(AGENT), "the agent's process")

    turns = [rpc.chat_send(chat=chat, text=text) for text in ("one", "two")]
    go.touch()

    rpc.finish(chat, turns[-1])
    assert said(box, chat) == exchange("one", "two")


def test_messages_queue_during_a_turn_and_can_be_taken_back(box, rpc):
    chat = rpc.chat_create()["id"]
    running = start_long_turn(rpc, chat)
    turns = [rpc.chat_send(chat=chat, text=text) for text in ("one", "two", "three")]
    assert [item["preview"] for item in session_of(rpc, chat)["queue"]] == ["one", "two", "three"]

    assert rpc.chat_unqueue(chat=chat, turn=turns[1]) == "two"
    rpc.chat_stop(chat=chat)

    assert rpc.finish(chat, running)["stop_reason"] == "cancelled"
    rpc.finish(chat, turns[2])
    assert said(box, chat)[2:] == exchange("one", "three")


def test_thoughts_plans_tools_and_diffs_are_shown_and_survive_a_restart(box, rpc):
    chat = new_chat(rpc, "THOUGHT PLAN TOOL DIFF USAGE")
    view = rpc.chat_open(chat=chat)
    user, thought, plan, tool, edit, reply = view["entries"]

    assert (user["type"], reply["type"]) == ("user", "agent")
    assert thought == {"type": "thought", "text": "Let me think this over."}
    assert [step["status"] for step in plan["steps"]] == ["completed", "in_progress", "pending"]
    assert (tool["input"], tool["status"]) == ("ls", "completed")
    assert tool["content"] == [{"type": "text", "text": "notes.txt\n"}]
    assert [(diff["old_text"], diff["new_text"]) for diff in edit["content"]] == [
        ("one\ntwo\n", "one\n2\n")
    ]
    usage = {"used": 12_000, "size": 200_000, "cost": 0.25, "currency": "USD"}
    assert view["session"]["usage"] == usage

    box.quit()
    box.serve()
    assert box.rpc().chat_open(chat=chat)["entries"] == view["entries"]


def test_an_update_outside_a_turn_is_kept(box, rpc):
    chat = new_chat(rpc, "LATE")
    wait_for(lambda: "a late word" in said(box, chat)[-1][1], "the late word")
    box.quit()
    assert "a late word" in said(box, chat)[-1][1]


def test_the_agents_models_and_commands_are_offered(rpc):
    chat = rpc.chat_create()["id"]
    commands = wait_for(lambda: session_of(rpc, chat)["commands"], "the commands")
    assert [command["name"] for command in commands] == ["review"]
    wait_ready(rpc, chat)

    rpc.chat_set_option(chat=chat, option="model", value="large")

    (model,) = session_of(rpc, chat)["options"]
    assert model["value"] == "large"
    assert [choice["value"] for choice in model["choices"]] == ["small", "large"]


def test_a_permission_request_waits_for_the_user(rpc):
    rpc.subscribe()
    chat = rpc.chat_create()["id"]
    turn = rpc.chat_send(chat=chat, text="PERMISSION")
    request = wait_request(rpc, chat)
    rpc.wait_event("attention", chat=chat, reason="needs_answer")
    assert request["tool"]["input"] == "make test"
    assert chat_of(rpc, chat)["waiting"]
    assert rpc.status()["waiting"] == 1

    with pytest.raises(RpcError):
        rpc.chat_answer(chat=chat, request=request["id"], answer={"type": "option", "option": "?"})
    answer = {"type": "option", "option": "allow_once"}
    rpc.chat_answer(chat=chat, request=request["id"], answer=answer)

    assert "permission: allow_once" in rpc.finish(chat, turn)["reply"]
    assert rpc.status()["waiting"] == 0


def test_stop_answers_a_waiting_request_as_cancelled(rpc):
    chat = rpc.chat_create()["id"]
    turn = rpc.chat_send(chat=chat, text="PERMISSION")
    wait_request(rpc, chat)
    rpc.chat_stop(chat=chat)
    assert "permission: cancelled" in rpc.finish(chat, turn)["reply"]
    assert session_of(rpc, chat)["requests"] == []


def test_the_agents_question_gets_the_users_answer(rpc):
    chat = rpc.chat_create()["id"]
    turn = rpc.chat_send(chat=chat, text="QUESTION")
    question = wait_request(rpc, chat)
    fields = {field["key"]: (field["kind"], field["required"]) for field in question["fields"]}
    assert fields == {"colour": ("one", True), "why": ("text", False)}

    answer = {"type": "form", "values": {"colour": "green"}}
    rpc.chat_answer(chat=chat, request=question["id"], answer=answer)

    assert '{"colour": "green"}' in rpc.finish(chat, turn)["reply"]


def test_a_finished_reply_is_marked_until_it_is_seen(rpc):
    rpc.subscribe()
    chat = rpc.chat_create()["id"]
    rpc.chat_send(chat=chat, text="hello")
    rpc.wait_event("attention", chat=chat, reason="finished")
    assert chat_of(rpc, chat)["unseen"]
    rpc.chat_seen(chat=chat)
    assert not chat_of(rpc, chat)["unseen"]


def test_files_can_be_picked_and_attached_and_the_originals_are_untouched(box, rpc, canary):
    original = box.write(box.project / "docs/read me.txt", "mine")
    before = original.stat()
    chat = rpc.chat_create(dir=box.project)["id"]
    assert rpc.chat_files(chat=chat, query="read") == [f"docs{os.sep}read me.txt"]
    pasted = base64.b64encode(canary.encode()).decode()
    attachments = [
        {"type": "path", "path": original},
        {"type": "data", "name": "../../../pasted.bin", "mime": "text/plain", "data": pasted},
    ]

    rpc.finish(chat, rpc.chat_send(chat=chat, text="look", attachments=attachments))

    assert "read me.txt" in entries(rpc, chat, "user")[0]["attachments"]
    holders = box.find(canary)
    assert holders
    assert all(path.is_relative_to(box.chats / chat) for path in holders)
    rpc.chat_delete(chat=chat)
    assert box.find(canary) == []
    assert (original.read_text(), original.stat().st_mtime_ns) == ("mine", before.st_mtime_ns)


def test_a_long_chat_opens_at_its_end_and_the_rest_comes_on_request(rpc):
    chat = new_chat(rpc, "TOOL " * 1000)
    view = rpc.chat_open(chat=chat)
    assert view["start"] > 0
    assert view["start"] + len(view["entries"]) == 1002
    first = rpc.chat_entries(chat=chat, start=0, end=2)
    assert [entry["type"] for entry in first] == ["user", "tool"]


def test_search_takes_its_text_literally(rpc):
    wanted = new_chat(rpc, 'about 100% of "Straße" NEAR(x)')
    new_chat(rpc, "about 100 other things")
    for text in ("100%", '"straße"', "NEAR(x"):
        assert [hit["chat"]["id"] for hit in rpc.chat_search(text=text)] == [wanted]


def test_at_most_four_saved_chats_keep_an_idle_agent(box, rpc):
    chats = [new_chat(rpc, f"chat {number}") for number in range(7)]
    wait_for(lambda: len(box.processes(AGENT)) == 4, "three agents to stop")
    assert [session_of(rpc, chat)["phase"] for chat in chats] == ["stopped"] * 3 + ["ready"] * 4
    assert "chat 0" in rpc.turn(chats[0], "RECALL")
    assert len(listed(box)) == 7


def test_an_idle_agent_stops_after_ten_minutes_and_a_busy_one_does_not(box):
    box.set_clock(timers=True)
    box.serve()
    rpc = box.rpc()
    busy = rpc.chat_create()["id"]
    start_long_turn(rpc, busy)
    idle = new_chat(rpc, "before")
    box.set_clock(timers=True, minutes=7)
    time.sleep(0.5)
    assert session_of(rpc, idle)["phase"] == "ready"

    box.set_clock(timers=True, minutes=11)

    wait_for(lambda: session_of(rpc, idle)["phase"] == "stopped", "the idle agent to stop")
    wait_for(lambda: len(box.processes(AGENT)) == 1, "the idle agent to end")
    assert chat_of(rpc, busy)["running"]
    assert "before" in rpc.turn(idle, "RECALL")


def test_an_agent_that_asks_after_its_turn_is_not_idle(box):
    box.set_clock(timers=True)
    box.serve()
    rpc = box.rpc()
    asking, idle = new_chat(rpc, "LATE_PERMISSION"), new_chat(rpc)
    wait_for(lambda: chat_of(rpc, asking)["waiting"], "the request")

    box.set_clock(timers=True, minutes=11)

    wait_for(lambda: session_of(rpc, idle)["phase"] == "stopped", "the idle agent to stop")
    assert chat_of(rpc, asking)["waiting"]


def test_a_question_that_the_agent_withdraws_goes_while_the_turn_runs_on(box, rpc):
    chat, gate = rpc.chat_create()["id"], box.root / "gate"
    rpc.chat_send(chat=chat, text=f"WITHDRAW:{gate} SLEEP:600")
    (question,) = wait_for(lambda: session_of(rpc, chat)["requests"], "the question")
    assert question["fields"][0]["kind"] == "password"

    gate.touch()

    wait_for(lambda: not chat_of(rpc, chat)["waiting"], "the question to go")
    assert chat_of(rpc, chat)["running"]
    assert session_of(rpc, chat)["requests"] == []

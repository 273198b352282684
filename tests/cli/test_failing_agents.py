"""An agent that fails gives its cause and last words, and costs the user nothing."""

import itertools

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
    wait_ready,
)
from harness import RpcError, wait_for
from harness.scripted_agent import LAST_WORDS


def fail_to_ask(box, *args):
    done = box.sennight("ask", *args, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def assert_prompt_is_kept(box, prompt):
    (chat,) = listed(box)
    assert said(box, chat) == [("user", prompt)]
    return chat


def test_a_missing_program_is_named_and_retry_sends_the_kept_prompt(box):
    box.add_agent("late", ["not-installed-yet"], home_env="SCRIPTED_HOME")
    assert "not-installed-yet" in fail_to_ask(box, "--agent", "late", "my long prompt")
    chat = assert_prompt_is_kept(box, "my long prompt")

    script = f"#!/bin/sh\nexec {' '.join(box.scripted_command())}\n"
    box.write(box.bin / "not-installed-yet", script, 0o755)
    box.rpc().chat_retry(chat=chat)

    wait_for(lambda: said(box, chat) == exchange("my long prompt"), "the reply")


@pytest.mark.parametrize(("how", "cause"), [("exit", "3"), ("garbage", "JSON")])
def test_an_agent_that_fails_at_the_start_gives_the_cause_and_its_last_words(box, how, cause):
    box.add_scripted("broken", f"--start={how}")
    message = fail_to_ask(box, "--agent", "broken", "my long prompt")
    assert cause in message
    assert LAST_WORDS in message
    assert_prompt_is_kept(box, "my long prompt")
    box.wait_no_processes(AGENT)


def test_an_agent_that_hangs_at_the_start_is_given_up_on(box):
    box.add_scripted("broken", "--start=hang")
    box.set_clock(timers=True)
    box.serve()
    rpc = box.rpc()
    chat = rpc.chat_create(agent="broken")["id"]
    rpc.chat_send(chat=chat, text="my long prompt")
    wait_for(lambda: box.find("hanging", under=[box.chats]), "the agent to hang")

    minutes = itertools.count(1)

    def problem_a_minute_later():
        box.set_clock(timers=True, minutes=next(minutes))
        return session_of(rpc, chat)["problem"]

    message = wait_for(problem_a_minute_later, every=1)["message"]
    assert "answer" in message
    assert LAST_WORDS in message
    assert_prompt_is_kept(box, "my long prompt")
    box.wait_no_processes(AGENT)


@pytest.mark.parametrize(
    ("word", "causes"),
    [
        ("EXIT", ["3", LAST_WORDS]),
        ("GARBAGE", ["JSON", LAST_WORDS]),
        ("OVERSIZE:70", ["64 MB"]),
        ("ERROR", ["the scripted turn failed"]),
    ],
)
def test_after_a_failed_turn_the_chat_goes_on(box, rpc, word, causes):
    chat = new_chat(rpc, "before")
    message = fail_to_ask(box, "--chat", chat, word)
    assert [cause for cause in causes if cause not in message] == [], message

    assert box.ask("after", "--chat", chat)["reply"] == "echo: after"
    assert said(box, chat) == [*exchange("before"), ("user", word), *exchange("after")]
    assert len(box.processes(AGENT)) == 1
    assert LAST_WORDS not in box.log.read_text()


def test_retry_does_not_show_the_message_twice(box, rpc):
    chat = rpc.chat_create()["id"]
    with pytest.raises(RpcError):
        rpc.turn(chat, "ERROR_ONCE")
    assert session_of(rpc, chat)["problem"]

    rpc.chat_retry(chat=chat)

    wait_for(lambda: said(box, chat) == exchange("ERROR_ONCE"), "the reply")
    assert session_of(rpc, chat)["problem"] is None


def test_stop_frees_the_chat_from_a_silent_agent(box, rpc):
    chat = new_chat(rpc, "before")
    turn = rpc.chat_send(chat=chat, text="THOUGHT HANG")
    wait_for(lambda: entries(rpc, chat, "thought"), "the agent to go silent")

    rpc.chat_stop(chat=chat)

    assert rpc.finish(chat, turn)["stop_reason"] == "cancelled"
    assert "before" in rpc.turn(chat, "RECALL")
    assert len(box.processes(AGENT)) == 1


def test_stop_frees_the_chat_from_an_agent_that_never_starts(box):
    box.add_scripted("broken", "--start=hang")
    box.serve()
    rpc = box.rpc()
    chat = rpc.chat_create(agent="broken")["id"]
    turn = rpc.chat_send(chat=chat, text="hello")
    rpc.chat_stop(chat=chat)
    assert rpc.finish(chat, turn)["stop_reason"] == "cancelled"
    assert not chat_of(rpc, chat)["running"]


def test_an_agent_that_died_while_idle_is_started_again(box, rpc):
    chat = rpc.chat_create()["id"]
    wait_ready(rpc, chat)
    rpc.turn(chat, "before")
    (agent,) = box.processes(AGENT)
    agent.kill()
    wait_for(lambda: session_of(rpc, chat)["phase"] == "stopped", "the engine to notice")
    assert "before" in rpc.turn(chat, "RECALL")


@pytest.mark.parametrize("incognito", [False, True])
def test_a_flood_is_cut_off_before_it_fills_memory(box, rpc, incognito):
    stalled = box.rpc()
    stalled.subscribe()
    chat = rpc.chat_create(space=rpc.space_open() if incognito else None)["id"]
    rpc.chat_send(chat=chat, text="FLOOD")

    assert "MB" in wait_for(lambda: session_of(rpc, chat)["problem"], every=0.5)["message"]

    assert box.engine().peak_megabytes() < 600
    assert box.ask("hello")["reply"] == "echo: hello"


def test_a_turn_ends_though_opencode_loses_the_answer_to_its_request(box):
    box.add_scripted("forgetful", "--name=OpenCode", "--lose-answers")

    done = box.sennight("ask", "--agent", "forgetful", "PERMISSION", check=False)

    assert "did not go on after the rejected step" in done.stderr


@pytest.mark.needs_layer
@pytest.mark.parametrize(("home_env", "deletes"), [(None, 2), ("SCRIPTED_HOME", 0)])
def test_an_agent_with_no_recipe_is_asked_to_delete_its_own_copy(box, home_env, deletes):
    log = box.write(box.project / "deleted", "")
    box.add_scripted("remote", f"--deletes={log}", home_env=home_env)
    there = ("--agent", "remote", "--dir", box.project)

    chat = box.ask("saved", *there)["chat"]
    assert log.read_text() == ""
    box.sennight("delete", chat)
    box.ask("private", "--incognito", *there)

    assert len(set(log.read_text().split())) == deletes

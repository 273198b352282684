"""Many things at once."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.steps import exchange, listed, new_chat, said
from faults.checks import assert_database_is_sound


@pytest.fixture(autouse=True)
def scripted(box):
    box.add_scripted()


def together(work, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


def test_of_two_launches_at_once_exactly_one_serves(box):
    for _ in range(5):
        pair = [box.spawn_logged([box.binary, "serve"], stdout=subprocess.PIPE) for _ in range(2)]
        assert sorted(engine.stdout.readline() for engine in pair) == [b"", b"ready\n"]
        assert listed(box) == []
        box.quit()
        assert sorted(engine.wait(60) for engine in pair) == [0, 1]


def test_commands_that_all_find_no_engine_share_the_one_that_starts(box):
    answers = together(box.ask, [f"prompt {number}" for number in range(8)])
    assert sorted(listed(box)) == sorted(answer["chat"] for answer in answers)
    box.sennight("quit")
    box.wait_no_processes()


def test_a_command_right_after_quit_gets_a_new_engine(box):
    chat = box.ask("hello")["chat"]
    for _ in range(5):
        box.sennight("quit")
        assert listed(box) == [chat]


def test_a_second_login_with_its_own_runtime_folder_does_not_disturb_the_first(box):
    box.serve()
    rpc = box.rpc()
    chat = new_chat(rpc, "first")
    agents = box.processes("scripted_agent.py")
    other = {"XDG_RUNTIME_DIR": str(box.runtime / "other")}

    box.sennight("ask", "--chat", chat, "elsewhere", env=other, check=False)

    assert all(agent.alive() for agent in agents)
    rpc.turn(chat, "second")
    assert said(box, chat) in (
        exchange("first", "second"),
        exchange("first", "elsewhere", "second"),
    )


def test_twenty_chats_stream_together_and_each_gets_its_own_reply(box):
    box.serve()

    def stream(chunks):
        answer = box.ask(f"STREAM:{chunks}:0.005")
        assert answer["reply"] == "".join(f"chunk {index} " for index in range(chunks))
        return answer

    answers = together(stream, range(200, 220))
    box.kill_sennight()

    for answer in answers:
        assert said(box, answer["chat"])[1:] == [("agent", answer["reply"])]
    assert_database_is_sound(box)


def test_ten_commands_on_one_chat_each_get_their_own_reply(box):
    chat = box.ask("hello")["chat"]
    prompts = [f"prompt {number}" for number in range(10)]
    answers = together(lambda prompt: box.ask(prompt, "--chat", chat), prompts)
    assert [answer["reply"] for answer in answers] == [f"echo: {prompt}" for prompt in prompts]


def test_ten_purges_of_one_space_count_its_chat_once(box):
    box.serve()
    rpc = box.rpc()
    space = rpc.space_open()
    new_chat(rpc, space=space)
    for target in (space, new_chat(rpc)):
        receipts = together(lambda id: box.rpc().workspace_purge(workspaceId=id), [target] * 10)
        assert sum(receipt["chats"] for receipt in receipts) == 1
        assert [receipt["failed"] for receipt in receipts] == [[]] * 10

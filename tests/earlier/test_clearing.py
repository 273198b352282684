"""One terminal holds several chats, with `/clear` between them."""

import itertools

import pytest

from earlier import chats
from harness import new_canary, wait_for
from leaked import keys


@pytest.mark.parametrize("agent", ["gemini", "qwen"])
def test_each_chat_of_a_terminal_has_only_its_own_prompts(box, agent):
    folder, key = box.home / chats.FOLDERS[agent], keys.token()
    first, second, third = new_canary(), new_canary(), new_canary()

    def held(pattern):
        return "".join(path.read_text() for path in folder.glob(pattern))

    def log():
        return held("tmp/*/logs.json")

    def say(text):
        # Qwen Code empties its field a while after `/clear`, so lost keys are typed again.
        keys = itertools.cycle(["\x15", text, "\r", "", ""])
        wait_for(lambda: text in log() or terminal.type(next(keys)), "it to be taken", every=0.7)
        wait_for(lambda: held("*/*/chats/*.jsonl").count(text) > 1, "the reply")

    terminal = chats.start_interactive(box, agent)
    for n, text in enumerate((first, second, f"{third} {key}")):
        if n:
            chats.enter(terminal, "/clear", lambda n=n: log().count("/clear") == n)
            wait_for(
                lambda n=n: agent == "qwen" or held("*/*/chats/*").count("startTime") > n, "it"
            )
        say(text)
    chats.enter(terminal, "/quit", lambda: terminal.process.poll() is not None)
    chats.end_agents(box)
    [one], [two], [three] = (chats.listed(box, text) for text in (first, second, third))

    assert len({one, two, three}) == 3
    assert [secret["chats"] for secret in box.json("secrets")] == [[three]]
    assert box.json("redact", "--all", "--yes")["chats"] == 1 and key not in log()
    assert box.json("forget", "--matching", second, "--yes")["space"] == two
    assert box.find(second) == [] and first in log()
    receipt = box.json("forget", one)
    assert (receipt["chats"], receipt["kept"]) == (1, [])
    assert box.find(first) == [] and third in log()

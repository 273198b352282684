"""What saves typing: `-c`, `--model`, unquoted words, the starts of ids, and several at once."""

import json
import uuid

from cli.steps import exchange, listed, new_chat, said
from harness import Terminal
from harness.system import LINUX


def failure(box, *args):
    done = box.sennight("--json", *args, check=False)
    error = json.loads(done.stdout)["error"]
    assert error["message"].splitlines()[0] in done.stderr
    return done.returncode, error["code"]


def test_unquoted_words_continue_the_latest_chat_and_a_failure_is_json_too(box, rpc):
    assert failure(box, "ask", "-c", "hello") == (1, "not_found")
    assert failure(box, "ask", "--agent", "nobody", "hello")[0] == 1
    assert failure(box, "list", "--colour") == (2, "invalid")
    assert failure(box, "open", "abc") == (1, "failed" if LINUX else "not_found")  # No display.

    older = box.json("ask", "the", "older", "one")["chat"]
    latest = box.json("ask", "how", "do", "I")["chat"]
    box.ask("from a script", "--kind", "automation")
    rpc.chat_create()
    box.sennight("ask", "-c", "--", "use", "ls", "-la")
    box.sennight("ask", "--chat", older[:13].upper(), "back")
    assert box.json("ask", "-c", "again")["chat"] == older
    assert said(box, latest[:13]) == exchange("how do I", "use ls -la")

    inside = box.sennight("run", "--", box.binary, "ask", "-c", "private", check=False)
    assert inside.returncode == 1
    assert said(box, older) == exchange("the older one", "back", "again")


def test_several_chats_are_named_by_the_starts_of_their_ids_and_one_mistake_stops_all(box, rpc):
    a, b, c = (new_chat(rpc) for _ in range(3))
    assert [chat["kind"] for chat in box.json("keep", a[:13], b)] == ["kept", "kept"]
    assert box.json("keep", "--undo", a[:13])["kind"] == "quick"
    box.sennight("archive", b[:13], c[:13])
    assert listed(box) == [a]

    # Among seventeen, two share their first digit.
    firsts = [id[0] for id in (a, b, c, *(rpc.chat_create()["id"] for _ in range(14)))]
    shared = max(firsts, key=firsts.count)
    assert failure(box, "delete", a, shared) == (1, "invalid")
    assert failure(box, "show", shared) == (1, "invalid")
    assert failure(box, "delete", a, uuid.uuid4()) == (1, "not_found")
    assert len(listed(box, "--all")) == 17

    assert box.json("delete", a[:13], b, a)["chats"] == 2
    assert box.json("purge", c[:13])["chats"] == 1
    assert not {a, b, c} & set(listed(box, "--all"))


def test_a_model_is_picked_by_a_part_of_its_name_and_a_wrong_one_sends_nothing(box, rpc, canary):
    done = box.sennight("ask", "--agent", "claude", "--model", "nonsense", canary, check=False)
    assert done.returncode == 1
    assert "haiku" in done.stderr
    assert (listed(box, "--all"), box.model.bodies(canary)) == ([], [])

    chat = box.json("ask", "--agent", "claude", "--model", "Haik", "first words")["chat"]
    name = box.json("show", chat)["name"]
    box.sennight("ask", "-c", canary)
    assert {"haiku" in json.loads(body)["model"] for body in box.model.bodies(canary)} == {True}
    # Claude Code titles its session after the latest prompt.
    assert canary not in box.json("show", chat)["name"] + name


def test_on_a_terminal_ask_says_when_it_works_beside_the_repository(box, rpc):
    box.run(["git", "init", "-q"])

    def shown(*args, **options):
        terminal = Terminal(box, [box.binary, "ask", *args, "hello"], **options)
        terminal.expect("echo: hello")
        return terminal.output

    assert "scratch folder, not in this repository. Add `--dir .`" in shown()
    assert "scratch" not in shown("--dir", ".") + shown(cwd=box.tmp)
    assert box.sennight("ask", "hello").stderr == ""

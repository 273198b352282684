"""What the user sends reaches the model, and what the agent says reaches the user, as it was."""

import contextlib
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from cli.steps import entries, listed, said, session_of, wait_ready
from harness import AGENTS, RpcError, mock_model, new_canary, wait_for
from harness.lived_in import COMMAND
from harness.mock_model import Call
from privacy.furnishings import update_json


def notices(rpc, chat):
    return [entry["text"] for entry in entries(rpc, chat, "notice")]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_prompt_that_starts_with_a_path_reaches_the_model(box, agent):
    prompt = "/etc/hosts has a typo, where?"
    assert prompt in box.ask(prompt, "--agent", agent)["reply"]


def test_opencode_runs_its_commands_and_takes_any_other_word_as_text(box):
    chat = box.ask("/mine first", "--agent", "opencode")["chat"]
    assert box.model.bodies(f"{COMMAND} first")
    assert box.ask("/tmp is full", "--chat", chat)["reply"] == "echo: /tmp is full"


@pytest.mark.parametrize("agent", AGENTS)
def test_an_attachment_is_found_whatever_its_name(box, rpc, agent, canary):
    path = box.write(box.project / "my notes é 100%.txt", f"{canary}\n")
    chat = rpc.chat_create(agent=agent, dir=box.project)["id"]
    attachments = [{"type": "path", "path": path}]
    rpc.finish(chat, rpc.chat_send(chat=chat, text="see", attachments=attachments))
    # The adapters give the model the path, and the other two the text.
    sent = str(path).replace("\\", "\\\\")
    assert box.model.bodies(sent if agent in ("claude", "codex") else canary)


def test_a_turn_with_no_reply_says_so(box):
    done = box.sennight("ask", "SILENT")
    assert done.stdout == ""
    assert "no reply" in done.stderr
    assert "no reply" not in box.sennight("ask", "hello").stderr


def test_a_message_with_half_an_emoji_is_read(box):
    assert box.ask("HALF")["reply"] == "a\N{REPLACEMENT CHARACTER}b"


def test_a_message_after_an_escape_sequence_is_read(box):
    script = r'printf "\033]0;agent\007\033[?25l"; exec "$@"'
    command = ["sh", "-c", script, "sh", *box.scripted_command()]
    box.add_agent("titled", command, home_env="SCRIPTED_HOME")
    done = box.sennight("ask", "--agent", "titled", "hi")
    assert (done.stdout, done.stderr) == ("echo: hi\n", "")


def test_codexs_warning_is_no_part_of_the_reply(box):
    config = box.home / ".codex/config.toml"
    config.write_text(config.read_text().replace("gpt-6-sol", "my-local-model"))
    done = box.sennight("ask", "--agent", "codex", "hi")
    assert done.stdout == "echo: hi\n"
    assert "my-local-model" in done.stderr


def test_the_error_of_codexs_service_is_a_failure_and_no_reply(box):
    done = box.sennight("ask", "--agent", "codex", "FAIL:400", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "reported an error: the prompt asked for this failure\n" in done.stderr
    assert box.ask("hi", "--chat", *listed(box))["reply"] == "echo: hi"


def test_a_hooks_message_is_no_part_of_claude_codes_reply(box):
    hook = {"type": "command", "command": """echo '{"systemMessage": "from my hook"}'"""}
    update_json(box, ".claude/settings.json", hooks={"UserPromptSubmit": [{"hooks": [hook]}]})
    done = box.sennight("ask", "--agent", "claude", "hi")
    assert done.stdout == "echo: hi\n"
    assert "from my hook" in done.stderr


def test_a_warning_does_not_split_the_reply(box):
    done = box.sennight("ask", "NOTICE")
    assert done.stdout == "one word\n"
    assert "Low on quota" in done.stderr


def test_geminis_change_of_mode_is_no_part_of_the_reply(box, rpc):
    chat = rpc.chat_create(agent="gemini")["id"]
    rpc.turn(chat, "one")
    rpc.chat_set_option(chat=chat, option="_mode", value="autoEdit")
    rpc.turn(chat, "two")
    assert [text for role, text in said(box, chat) if role == "agent"] == ["echo: one", "echo: two"]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_fork_whose_first_prompt_failed_gets_its_history_once(box, rpc, agent, monkeypatch):
    fact = new_canary()
    box.model.decide = lambda _: ["noted"]
    parent = box.ask(f"remember {fact}", "--agent", agent)["chat"]
    fork = rpc.call("chat_create", **{"from": parent})["id"]
    with pytest.raises(RpcError):
        rpc.turn(fork, "what was it? FAIL:400")
    monkeypatch.setattr(mock_model, "FAILURE", re.compile("(?!)"))
    box.model.requests.clear()

    rpc.chat_retry(chat=fork)

    wait_for(lambda: said(box, fork)[-1] == ("agent", "noted"), "the reply")
    assert max(body.count(fact) for body in box.model.bodies("what was it?")) == 1


def test_ask_names_the_page_that_the_agent_wants_opened(box):
    done = box.sennight("ask", "LINK")
    assert "Enter AB-12" in done.stderr
    assert "https://sign-in.example/device?x=1" in done.stderr
    assert '"decline"' in done.stdout
    assert "sign-in.example" not in box.sennight("ask", "LINK:file").stderr


def test_codexs_question_can_be_answered_after_its_turn(box, rpc):
    def decide(turn):
        if turn.text == "paint it" and turn.tools and not turn.results:
            question = {"title": "Which colour?", "options": ["red", "green"]}
            return Call("request_user_input_async", {"questions": [question]})
        return ["done"]

    box.model.decide = decide
    chat = rpc.chat_create(agent="codex")["id"]
    rpc.turn(chat, "paint it")
    box.ask("meanwhile", "--chat", chat)

    (question,) = session_of(rpc, chat)["requests"]
    answer = {"type": "form", "values": {question["fields"][0]["key"]: "green"}}
    rpc.chat_answer(chat=chat, request=question["id"], answer=answer)

    reply = json.dumps('"answer":"green"')[1:-1]
    wait_for(lambda: box.model.bodies(reply), "the answer to reach the model")


def test_an_agent_that_is_slow_to_read_gets_every_answer_and_the_stop(box, rpc):
    chat, gate = rpc.chat_create()["id"], box.root / "gate"
    assert rpc.turn(chat, "BURST:5000") == "5000"
    turn = rpc.chat_send(chat=chat, text=f"BURST:5000:{gate} SLEEP:600")
    wait_for(gate.exists, "the requests")

    rpc.chat_stop(chat=chat)
    gate.unlink()

    assert rpc.finish(chat, turn)["stop_reason"] == "cancelled"
    assert notices(rpc, chat) == ["Stopped."]


def test_an_agent_that_never_reads_its_answers_is_given_up_on(box):
    done = box.sennight("ask", "BURST:80000", check=False)
    assert done.returncode == 1
    assert "does not read" in done.stderr


def test_an_answer_that_arrives_while_the_agent_is_switched_is_kept(box):
    box.add_scripted("other")
    box.serve()
    rpc, gate = box.rpc(), box.root / "gate"
    chat = rpc.chat_create()["id"]
    wait_ready(rpc, chat)
    # Copying these keeps the switch busy.
    for number in range(5000):
        (box.chats / chat / f"work/{number}").touch()
    turn = rpc.chat_send(chat=chat, text=f"WAIT:{gate}")
    reply = ""

    with ThreadPoolExecutor() as pool:
        switch = pool.submit(box.rpc().chat_switch, chat=chat, agent="other")
        wait_for(lambda: len([*box.chats.iterdir()]) > 1 or switch.done(), "a copy", every=0.001)
        gate.touch()
        with contextlib.suppress(RpcError):
            reply = rpc.finish(chat, turn)["reply"]

    if reply:
        assert "already answered" in str(switch.exception())
        assert listed(box) == [chat]
    else:
        assert listed(box) == [switch.result()["chat"]["id"]]

"""A chat allows no more than the user chose, and saying no is not a failure."""

import pytest

from cli.steps import entries, new_chat, session_of, wait_ready
from harness import wait_for


@pytest.fixture
def modes(box):
    """The file that lists the modes of the agent "modal"."""
    path = box.write(box.bin / "modes", "default plan everything")
    box.add_scripted("modal", f"--modes={path}")
    return path


def chat_in_mode(rpc, mode):
    chat = new_chat(rpc, agent="modal")
    rpc.chat_set_option(chat=chat, option="mode", value=mode)
    return chat


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_a_rejected_edit_is_not_a_failure(box, agent):
    box.env["INITIAL_AGENT_MODE"] = "read-only"
    made = box.project / "made.txt"

    answer = box.ask(f"WRITE:{made} hello", "--agent", agent, "--dir", ".")

    assert answer["stop_reason"] == "end_turn"
    if agent == "codex":
        # The model obeys the prompt in the thread that is to title the chat, too.
        wait_for(
            lambda: any("short title" in b for b in box.model.bodies("_call_output")), "its attempt"
        )
    assert not made.exists()
    rpc, chat = box.rpc(), answer["chat"]
    assert [tool["status"] for tool in entries(rpc, chat, "tool")] == ["rejected"]
    assert entries(rpc, chat, "error") == []
    assert session_of(rpc, chat)["problem"] is None


def test_a_restart_does_not_bring_back_a_mode_that_the_chat_has_left(box, modes, rpc):
    stayed, left = chat_in_mode(rpc, "everything"), chat_in_mode(rpc, "everything")
    rpc.turn(left, "MODE:plan")
    box.quit()
    assert box.ask("MODE", "--chat", stayed)["reply"] == "everything"
    assert box.ask("MODE", "--chat", left)["reply"] == "plan"


def test_nothing_is_sent_until_the_agent_takes_the_chosen_mode(box, modes, rpc):
    chat = chat_in_mode(rpc, "plan")
    box.quit()
    modes.write_text("everything default")

    done = box.sennight("ask", "--chat", chat, "MODE", check=False)

    assert (done.returncode, done.stdout) == (1, "")
    assert '"plan"' in done.stderr
    box.rpc().chat_set_option(chat=chat, option="mode", value="default")
    assert box.ask("MODE", "--chat", chat)["reply"] == "default"


def test_a_mode_chosen_while_the_agent_starts_applies(box, modes):
    go = box.root / "go"
    box.add_scripted("slow", f"--modes={modes}", f"--start-after={go}")
    box.serve()
    rpc = box.rpc()
    chat = rpc.chat_create(agent="slow")["id"]
    wait_for(lambda: box.processes("--start-after"), "the agent's process")
    rpc.chat_set_option(chat=chat, option="mode", value="plan")
    go.touch()
    assert rpc.turn(chat, "MODE") == "plan"


@pytest.mark.parametrize(("chosen", "copied"), [("plan", "plan"), ("everything", "default")])
def test_a_copy_takes_over_a_restriction_but_no_permission(box, modes, rpc, chosen, copied):
    assert box.ask("MODE", "--from", chat_in_mode(rpc, chosen))["reply"] == copied

    chat = rpc.chat_create(agent="modal")["id"]
    wait_ready(rpc, chat)
    rpc.chat_set_option(chat=chat, option="mode", value=chosen)
    moved = rpc.chat_switch(chat=chat, dir=box.project)["chat"]["id"]
    assert rpc.turn(moved, "MODE") == copied

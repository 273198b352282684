"""What Sennight is for, with real agents, beside the same work without it. Every system runs it."""

import pytest

from cli.steps import exchange, listed, new_chat, said
from harness import PRINT_COMMANDS, new_canary, wait_for
from leaked import keys
from systems.steps import age

pytestmark = pytest.mark.parametrize("agent", ["claude", "gemini"])


def without_sennight(box, agent, text):
    assert f"echo: {text}" in box.run([*PRINT_COMMANDS[agent], text]).stdout
    wait_for(lambda: box.processes() == box.own_processes(), "the agent to end")
    assert box.find(text.split()[-1], under=[box.home / f".{agent}"])


def remembers(box, prompt, earlier):
    return any(earlier in body for body in box.model.bodies(prompt))


def test_a_quick_chat_outlasts_a_restart_and_goes_after_seven_idle_days(box, agent, canary):
    control, second = new_canary(), new_canary()
    chat = box.ask(canary, "--agent", agent)["chat"]
    box.quit()
    box.wait_no_processes()
    box.ask(second, "--chat", chat)
    assert remembers(box, second, canary)
    assert said(box, chat) == exchange(canary, second)
    assert box.find(canary, under=[box.chats / chat / "home"])

    age(box, chat, days=6)
    assert box.json("sweep")["deleted"] == []
    assert listed(box, "--expiring") == [chat]
    age(box, chat, days=8)
    assert box.json("sweep") == {"deleted": [chat], "failed": []}

    assert box.find(canary, second) == []
    without_sennight(box, agent, control)


def test_incognito_and_run_leave_nothing_and_the_agent_stays_signed_in(box, agent, canary):
    assert canary in box.ask(canary, "--agent", agent, "--incognito")["reply"]
    assert f"echo: {canary}" in box.sennight("run", "--", *PRINT_COMMANDS[agent], canary).stdout

    assert box.find(canary) == []
    assert box.json("held") == [] and listed(box, "--all") == []
    box.quit()
    assert box.space_folders() == []
    without_sennight(box, agent, new_canary())


@pytest.mark.parametrize("guardian_too", [False, True])
def test_a_kill_leaves_no_incognito_text_and_loses_no_saved_chat(box, agent, canary, guardian_too):
    box.serve()
    rpc = box.rpc()
    saved = new_chat(rpc, "saved", agent=agent)
    new_chat(rpc, canary, agent=agent, space=rpc.space_open())
    wait_for(lambda: box.in_ram(canary), "the agent's own record")

    if guardian_too:
        box.kill_sennight()
        box.serve()
    else:
        box.engine().kill()
        box.wait_no_processes()

    assert box.find(canary) == []
    assert said(box, saved) == exchange("saved")


def test_run_quick_is_a_chat_that_is_listed_continued_and_expires(box, agent, canary):
    done = box.sennight("run", "--quick", "--", *PRINT_COMMANDS[agent], canary)
    assert f"echo: {canary}" in done.stdout
    (chat,) = listed(box)
    assert said(box, chat) == exchange(canary)
    box.sennight("resume", chat, "--", "-p", "and now?")
    box.ask("and then?", "--chat", chat)
    assert remembers(box, "and now?", canary) and remembers(box, "and then?", canary)
    assert box.json("held") == []
    assert all(path.is_relative_to(box.data) for path in box.find(canary))

    age(box, chat, days=8)
    assert box.json("sweep") == {"deleted": [chat], "failed": []}
    assert box.find(canary) == []


def test_an_earlier_chat_is_found_redacted_and_forgotten_and_another_stays(box, agent, canary):
    key, other = keys.token(), new_canary()
    without_sennight(box, agent, other)
    without_sennight(box, agent, f"{canary} {key}")
    (chat,) = box.json("earlier", canary)
    assert (chat["agent"], chat["folder"]) == (agent, str(box.project))
    assert box.json("forget", "--dir", box.project, "--dry-run")["chats"] == 2
    (kept,) = box.json("earlier", other)
    before = said(box, kept["id"])

    assert box.json("redact", keys.listed(box, key)["id"])["failed"] == []
    assert box.find(*keys.pieces(key)) == []
    assert said(box, chat["id"]) == exchange(f"{canary} {keys.placeholder(key)}")

    assert box.json("forget", chat["id"])["failed"] == []
    assert box.find(canary) == []
    assert [found["id"] for found in box.json("earlier")] == [kept["id"]]
    assert said(box, kept["id"]) == before == exchange(other)


def test_forgetting_a_folder_takes_its_name_out_of_the_agents_list_of_projects(box, agent, canary):
    """On Windows, Gemini CLI lists a project in lower case."""
    other = new_canary()
    without_sennight(box, agent, other)
    client = box.write(box.project / "Acme-Client/README", "").parent
    box.run([*PRINT_COMMANDS[agent], canary], cwd=client)
    names, records = ("Acme-Client", "acme-client"), [box.home / f".{agent}"]
    assert box.find(*names, under=records)

    assert box.json("forget", "--dir", client, "--yes")["failed"] == []

    assert box.find(canary) == [] and box.find(*names, under=records) == []
    assert len(box.json("earlier", other)) == 1 and (client / "README").exists()

"""A real window, real keys and a real agent. Only the model is a mock."""

import pytest

from desktop.steps import close_when_idle, open_incognito, say, session_ids, wait_notice
from harness import ACP_COMMANDS, MAIN_TITLE, Desktop, Sandbox, new_canary, wait_for
from privacy.furnishings import furnish


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_closing_an_incognito_window_leaves_nothing_of_the_chat(box, desktop, canary, agent):
    # The control: without Sennight, the same chat leaves its text and its id on disk.
    unprotected = new_canary()
    with box.acp(ACP_COMMANDS[agent]) as client:
        client.initialize()
        own_session = client.new_session()
        assert unprotected in client.prompt(own_session, f"Remember {unprotected}")
    box.wait_no_processes()
    assert box.on_disk(unprotected) and box.on_disk(own_session)
    assert own_session in session_ids(box.home)
    own_history = {path: path.read_bytes() for path in box.on_disk(unprotected)}

    box.launch("--tray")
    space, window = open_incognito(box, desktop, "--agent", agent)
    # At once: neither the page nor the agent has started yet.
    say(desktop, f"Remember {canary}")
    wait_for(lambda: box.model.bodies(f"Remember {canary}"), "the prompt to reach the model")
    wait_for(lambda: box.in_ram(canary), "the agent's transcript")
    sessions = wait_for(lambda: session_ids(box.spaces / space), "the session's id")
    assert all(path.is_relative_to(box.spaces / space) for path in box.in_ram(canary))
    assert box.on_disk(canary, *sessions) == []
    assert box.json("list", "--all") == []
    shown = [desktop.titles(), desktop.tray_menu(), desktop.tray_item(), box.processes()]
    assert canary not in str(shown)
    assert box.processes(ACP_COMMANDS[agent][0])

    close_when_idle(desktop, window)
    receipt = wait_notice(desktop, "Incognito window deleted")
    assert "Removed 1 chat and" in receipt["body"]
    assert canary not in str(desktop.notifications)
    assert box.space_folders() == []
    assert box.find(canary, *sessions) == []
    box.wait_no_processes("WebKitWebProcess")
    assert {p.program for p in box.processes()} <= {"sennight", "WebKitNetworkProcess", ""}

    box.quit()
    box.wait_no_processes()
    assert box.find(canary, *sessions) == []
    assert {path: path.read_bytes() for path in own_history} == own_history


def test_closing_one_window_leaves_another_and_a_quick_chat_whole(box, desktop):
    first, second, quick, later = (new_canary() for _ in range(4))
    box.launch()
    desktop.focus(desktop.wait_window(MAIN_TITLE))
    say(desktop, quick)
    wait_for(lambda: box.model.bodies(quick), "the quick chat's prompt")

    spaces, windows = {}, {}
    for text in (first, second):
        spaces[text], windows[text] = open_incognito(box, desktop)
        say(desktop, text)
        wait_for(lambda text=text: box.in_ram(text), "the agent's transcript")
    (chat,) = box.json("list", "--all")

    close_when_idle(desktop, windows[first])
    wait_for(lambda: box.space_folders() == [box.spaces / spaces[second]], "the purge")
    assert box.find(first) == []

    desktop.focus(windows[second])
    say(desktop, later)
    bodies = str(wait_for(lambda: box.model.bodies(later), "the second window's next prompt"))
    assert second in bodies and first not in bodies and quick not in bodies
    messages = box.json("show", chat["id"])["messages"]
    assert [message["role"] for message in messages if quick in message["text"]] == [
        "user",
        "agent",
    ]
    # The main window shows the receipt itself.
    assert "deleted" not in str(desktop.notifications)


def test_a_window_in_which_nothing_happened_says_that_nothing_is_left(box, desktop):
    box.launch("--tray")
    _, window = open_incognito(box, desktop, "--agent", "claude")
    wait_for(lambda: box.processes(ACP_COMMANDS["claude"][0]), "the agent")

    close_when_idle(desktop, window)

    assert wait_notice(desktop, "Incognito window deleted")["body"] == "Nothing left."


@pytest.mark.needs_layer
@pytest.mark.runs_a_tool
@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_after_an_incognito_window_the_work_is_there_and_the_chat_is_not(agent, canary):
    with Sandbox(unprivileged=True) as box, Desktop(box) as desktop:
        if box.run(["sh", "-c", "claude-agent-acp --version"], check=False).returncode == 127:
            pytest.skip("the checkout is in a folder that an ordinary user can't enter")
        furnish(box)
        work = "echo alias g=git >> ~/.bashrc; git init -q /tmp/fix; cd /tmp/fix\n"
        box.write(box.project / "work.sh", work + "git commit -q --allow-empty -m the-fix\n")
        box.hand_over(box.home)
        box.launch("--tray")
        space, window = open_incognito(box, desktop, "--agent", agent, "--dir", box.project)

        box.ask(
            f"{canary} RUN:sh {box.project}/work.sh", "--space", space, "--agent", agent, "--allow"
        )
        say(desktop, f"Remember {canary}")
        wait_for(lambda: box.model.bodies(f"Remember {canary}"), "the prompt to reach the model")
        assert box.in_ram(canary)
        close_when_idle(desktop, window)
        wait_notice(desktop, "Incognito window deleted")

        assert "alias g=git" in (box.home / ".bashrc").read_text()
        assert "the-fix" in box.run(["git", "log"], cwd="/tmp/fix").stdout
        assert box.find(canary) == box.json("held") == []

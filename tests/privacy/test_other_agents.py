"""What is peculiar to the agents that only the layer covers. `test_cells.py` has the rest."""

import shlex

import pytest

from harness import OTHER_AGENTS, new_canary, wait_for

pytestmark = pytest.mark.needs_layer
WITH_ACP = [name for name, agent in OTHER_AGENTS.items() if agent.acp]


def add(box, name):
    box.install(name)
    box.add_agent(name, OTHER_AGENTS[name].acp)


def git(box, *arguments):
    return box.run(["git", *arguments]).stdout


def commit_a_file(box):
    file = box.write(box.project / "file.txt", "old\n")
    box.run(["sh", "-c", "git init -q && git add . && git commit -qm First"])
    return file


@pytest.mark.parametrize("agent", WITH_ACP)
def test_a_windows_chat_leaves_nothing_and_asks_nothing(box, canary, agent):
    add(box, agent)
    rpc = box.serve() and box.rpc()
    space = rpc.space_open()
    chat = rpc.chat_create(space=space, agent=agent, dir=box.project)["id"]

    assert canary in rpc.turn(chat, canary)

    assert [path for path in box.in_ram(canary) if "overlays" in path.parts], "its own records"
    assert box.on_disk(canary) == []
    receipt = rpc.workspace_purge(workspaceId=space)
    assert (receipt["held"], receipt["failed"]) == ([], [])
    assert box.find(canary) == []


@pytest.mark.parametrize("agent", WITH_ACP)
def test_a_saved_chat_resumes_from_our_history_and_goes_whole(box, canary, agent):
    add(box, agent)
    chat = box.ask(canary, "--agent", agent)["chat"]
    box.quit()
    box.wait_no_processes()
    kept = box.find(canary)
    assert kept and all(path.is_relative_to(box.data) for path in kept)

    follow_up = new_canary()
    assert follow_up in box.ask(follow_up, "--chat", chat)["reply"]

    assert any(canary in body for body in box.model.bodies(follow_up))
    box.sennight("delete", chat)
    assert box.find(canary, follow_up) == []
    assert box.json("held") == []


def test_clines_daemon_outside_the_space_gets_no_chat(box, canary):
    add(box, "cline")
    cline, control = OTHER_AGENTS["cline"].print, new_canary()
    box.run([*cline, "start the daemon"])
    wait_for((box.home / ".cline/data/locks/hub/production.json").exists, "the daemon")
    daemon = box.processes("--cline-hub-daemon")

    assert canary in box.sennight("run", "--", *cline, f"{canary} in print mode").stdout
    assert canary in box.ask(f"{canary} over ACP", "--incognito", "--agent", "cline")["reply"]

    assert box.find(canary) == []
    assert daemon and all(process.alive() for process in daemon)
    unset = ["sh", "-c", 'unset CLINE_SESSION_BACKEND_MODE; "$@"', "sh"]
    box.sennight("run", "--", *unset, *cline, f"{control} now")
    assert box.on_disk(control), "the daemon does save a chat that reaches it"


def test_clines_checkpoints_go_with_the_space_unless_the_user_has_a_use_for_them(box):
    box.install("cline")
    commit_a_file(box).write_text("changed\n")
    box.write(box.project / "untracked.txt", "mine")
    cline = shlex.join([*OTHER_AGENTS["cline"].print, "a turn"])
    checkpoints = "git for-each-ref --sort=-refname --format='%(refname)' refs/cline"

    def session_of(ref):
        return ref.split("/")[3]

    box.run(["sh", "-c", cline], env={"CLINE_SESSION_BACKEND_MODE": "local"})
    (outside,) = box.run(["sh", "-c", checkpoints]).stdout.split()
    script = f"{cline} >&2; git branch mine $({checkpoints} --count=1); {cline} >&2; {checkpoints}"

    inside, branched, _ = box.sennight("run", "--", "sh", "-ec", script).stdout.split()

    assert box.run(["sh", "-c", checkpoints]).stdout.split() == [outside]
    assert box.find(session_of(outside), under=[box.project])
    assert box.find(session_of(inside)) == []
    assert session_of(branched) in git(box, "log", "-1", "mine")
    git(box, "fsck", "--strict")
    assert git(box, "status", "--short") == " M file.txt\n?? untracked.txt\n"


def test_aiders_history_stays_out_of_the_project_and_its_commit_stays(box, canary):
    box.install("aider")
    file, control = commit_a_file(box), new_canary()

    def edit(turn):
        if "commit message" in str(turn.body["messages"][0]):
            return ["Renew the file"]
        return [f"{canary}\n\nfile.txt\n```\nnew\n```\n"] if canary in turn.text else ["Noted."]

    box.model.decide = edit
    aider = OTHER_AGENTS["aider"].print

    box.sennight("run", "--", *aider, canary, file.name)

    assert file.read_text() == "new\n"
    assert git(box, "log", "-1", "--format=%s") == "Renew the file\n"
    assert box.find(canary) == []
    assert list(box.project.glob(".aider*history*")) == []

    box.run([*aider, control])
    history = {path: path.read_bytes() for path in box.find(control)}
    assert {path.name for path in history} == {".aider.chat.history.md", ".aider.input.history"}

    box.sennight("run", "--", *aider, canary, file.name)

    assert box.find(canary) == []
    assert {path: path.read_bytes() for path in history} == history

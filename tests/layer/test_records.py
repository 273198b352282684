"""What a program writes to a private place stays off the disk, and all else is as usual."""

import contextlib
import json
import shutil
import subprocess

import pytest

from harness import Sandbox, Terminal, new_canary, small_disk, wait_for
from harness.lived_in import add, hook
from layer.steps import OpenSpace, held, in_space

pytestmark = pytest.mark.needs_layer

RECORDS = [
    "~/.claude/projects/shop/one.jsonl",
    "~/.claude/history.jsonl",
    "~/.codex/log/tui.log",
    "~/.codex/sessions/1.jsonl",
    "$XDG_CACHE_HOME/claude-cli-nodejs/anything",
    "~/.local/state/opencode/anything",
    "~/.from-settings/anything",
    "~/from-option/anything",
    "$TMPDIR/anything",
]
ELSEWHERE = ["~/.unheard-of/sessions/1", "~/.tool_history", "~/notes", "/tmp/a", "/var/tmp/a"]


def write(canary, paths):
    return "; ".join(f'mkdir -p "$(dirname {path})"; echo {canary} >> {path}' for path in paths)


@pytest.mark.parametrize("mode", [[], ["--sealed"]], ids=["usual", "sealed"])
@pytest.mark.parametrize("kind", ["root", "ordinary user", "old kernel", "mounts below"])
def test_no_record_reaches_the_disk_and_none_raises_a_question(kind, mode, canary):
    with Sandbox(unprivileged=kind != "root") as box:
        history = box.write("Sync/history", "older\n")
        (box.home / ".claude/history.jsonl").symlink_to(history)
        (box.home / ".codex/sessions").symlink_to(box.write("Sync/codex/old", "").parent)
        box.write(box.config, 'private = ["~/.from-settings"]\n')
        box.env["XDG_CACHE_HOME"] = str(box.write(box.root / "cache/.keep", "").parent)
        if kind == "old kernel":
            box.env["SENNIGHT_TEST_OLD_KERNEL"] = "1"
        with small_disk_if(kind == "mounts below", box.project / "drive", box.home / ".codex/log"):
            space = OpenSpace(box, *mode, "--private", box.home / "from-option")
            said = space.do(write(canary, RECORDS) + "; cat ~/.claude/history.jsonl")
            assert said == f"older\n{canary}"
            assert len(box.in_ram(canary)) == len(RECORDS)
            assert box.on_disk(canary) == []

            assert len(space.close().splitlines()) == len(mode)
            assert box.find(canary) == []
            box.wait_no_processes()

            control = new_canary()
            box.run(["bash", "-ec", write(control, RECORDS)])
            assert len(box.on_disk(control)) == len(RECORDS)


def test_a_shell_writes_elsewhere_for_real_and_a_program_with_no_row_is_sealed(box, canary):
    program = box.write(box.bin / "stranger", f"#!/bin/sh\n{write('$1', ELSEWHERE)}\n", 0o755)

    said = box.sennight("run", "--", program, canary).stderr

    assert "stranger keeps its chats, so it is sealed" in said.splitlines()[0]
    assert box.on_disk(canary) == []
    assert set(held(box)) == {".unheard-of", ".tool_history", "notes", "/tmp/a", "/var/tmp/a"}
    box.sennight("held", "discard")
    assert box.find(canary) == []

    assert in_space(box, f"{program} {canary}").stderr == ""
    assert len(box.on_disk(canary)) == len(ELSEWHERE)


def test_an_agents_first_ever_run_is_private_and_a_place_of_a_later_one_is_named(box, canary):
    script = '#!/bin/sh\nmkdir -p ~/.$1/sessions; echo "$2" > ~/.$1/sessions/1\n'
    box.write(box.bin / "grok", script, 0o755)

    said = in_space(box, f"grok grok {canary}; grok augment {canary}").stderr

    assert box.find(canary) == [box.home / ".augment/sessions/1"]
    assert f"{box.home}/.augment: its tool was not installed" in said
    assert not (box.home / ".factory").exists()


def test_a_private_folder_that_is_removed_outside_stops_the_programs(box, canary):
    space = OpenSpace(box)
    space.do("echo mine > ~/.claude/mine.txt")

    (box.home / ".claude").rename(box.home / ".claude.old")

    space.process.wait(60)
    assert f"{box.home}/.claude was removed or renamed" in space.process.stderr.read()
    assert list(held(box)) == [".claude/mine.txt"]


def test_what_is_written_through_a_link_out_of_a_private_folder_is_listed(box, canary):
    said = in_space(box, f"sleep 0.05; echo {canary} >> ~/.claude/CLAUDE.md").stderr

    assert box.on_disk(canary) == [box.home / "dotfiles/claude/CLAUDE.md"]
    assert f"{box.home}/dotfiles/claude/CLAUDE.md: it has changed meanwhile" in said


@pytest.mark.parametrize("folder", ["~", "/", "relative"])
def test_a_private_folder_that_would_take_all_work_along_is_refused(box, folder):
    box.write(box.config, f'private = ["{folder}"]\n')

    done = in_space(box, "touch ran", check=False)

    assert done.returncode == 1
    assert ("not a full path" if folder == "relative" else "holds your home folder") in done.stderr
    assert not (box.project / "ran").exists()


def test_run_says_on_a_terminal_that_it_is_private_and_that_the_chat_has_gone(box):
    terminal = Terminal(box, [box.binary, "run", "--", "sh", "-c", "echo working"])

    for words in ("This run is incognito", "working", "chat has been deleted"):
        terminal.expect(words)

    assert terminal.process.wait(60) == 0
    assert len(terminal.output.splitlines()) == 3


def small_disk_if(wanted, *paths):
    stack = contextlib.ExitStack()
    for path in paths if wanted else ():
        owner = path.parent.stat()
        path.mkdir()
        shutil.chown(path, owner.st_uid, owner.st_gid)
        stack.enter_context(small_disk(path, 1024))
    return stack


def test_a_hook_that_logs_prompts_is_asked_about_once_and_then_always_discarded(box, canary):
    log = box.home / ".claude/prompts.txt"
    box.write(".claude/hooks/log.sh", f"#!/bin/sh\ncat >> {log}\n", 0o755)
    hooks = {"UserPromptSubmit": hook("~/.claude/hooks/log.sh")}
    add(box.home / ".claude/settings.json", {"hooks": hooks})

    box.sennight("run", "--", "claude", "-p", canary)
    assert box.on_disk(canary) == []
    assert list(held(box)) == [".claude/prompts.txt"]
    box.sennight("held", "discard", "--always", log)

    assert box.sennight("ask", "--incognito", "--agent", "claude", canary).stderr == ""
    assert box.sennight("run", "--", "claude", "-p", canary).stderr == ""
    assert box.find(canary) == []

    box.run(["claude", "-p", canary])
    assert log in box.on_disk(canary)


def test_tabs_share_one_layer_and_a_closed_tab_takes_its_temporary_files_along(box, canary):
    box.add_scripted()
    box.serve()
    rpc = box.rpc()
    space = rpc.space_open()
    first, second = (rpc.chat_create(space=space)["id"] for _ in range(2))
    rpc.turn(first, f"RUN:echo shared > ~/.claude/debug; echo {canary} | rev > $TMPDIR/own")
    assert rpc.turn(second, "RUN:cat ~/.claude/debug").startswith("shared")
    assert box.in_ram(canary[::-1])

    rpc.chat_delete(chat=first)
    assert box.in_ram(canary[::-1]) == []

    receipt = rpc.workspace_purge(workspaceId=space)
    assert receipt["held"] == receipt["failed"] == []
    assert receipt["discarded"][str(box.home / ".claude")] == 1
    assert box.find(canary) == []


def test_an_agent_with_no_row_is_sealed_beside_one_that_is_not(box, canary):
    box.add_scripted()
    box.add_scripted("stranger", home_env=None)
    rpc = box.serve() and box.rpc()
    space = rpc.space_open()
    known, unknown = (
        rpc.chat_create(space=space, agent=it)["id"] for it in ("scripted", "stranger")
    )

    rpc.turn(known, "RUN:echo real > ~/.known")
    rpc.turn(unknown, f"RUN:echo {canary} > ~/.unknown")

    assert (box.home / ".known").exists()
    assert box.on_disk(canary) == []
    receipt = rpc.workspace_purge(workspaceId=space)
    assert str(box.home / ".unknown") in [note["path"] for note in receipt["held"]]


def test_a_saved_chat_with_no_recipe_keeps_its_agent_off_the_disk_and_resumes(box, canary):
    box.add_scripted(home_env=None)
    chat = box.ask(canary)["chat"]
    box.quit()
    assert box.on_disk(canary)
    assert all(path.is_relative_to(box.data) for path in box.find(canary))
    box.wait_no_processes()

    assert canary in box.ask("RECALL", "--chat", chat)["reply"]
    assert "so it is sealed" in box.json("show", chat)["notices"][0]
    assert box.json("delete", chat)["held"], "nothing says that its own files are records"
    assert box.on_disk(canary) == []
    box.sennight("held", "discard")
    assert box.find(canary) == []


def test_a_space_inside_a_space_shares_its_layer_and_saved_chats_stay_outside(box, canary):
    box.add_scripted()
    inner = f"sennight run -- sh -c 'echo {canary} > ~/.claude/debug'; cat ~/.claude/debug"

    assert in_space(box, f"{inner}; sennight list").stdout == f"{canary}\n"

    assert box.find(canary) == []
    chat = box.ask("the engine that was started in there keeps this")["chat"]
    box.quit()
    assert box.json("show", chat)["messages"]
    assert held(box) == {}


def test_a_full_layer_says_so_and_leaves_the_runtime_folder_alone(box):
    with small_disk(box.root / "runtime", 4096):
        box.env.update(XDG_RUNTIME_DIR=str(box.root / "runtime"), SENNIGHT_LAYER_SIZE="16M")
        fill = "head -c {}M /dev/zero > $TMPDIR/big".format
        in_space(box, f"{fill(8)}; echo fine > $XDG_RUNTIME_DIR/another-programs")

        done = in_space(box, f"echo mine > ~/.claude/mine.conf; {fill(32)}", check=False)

        assert done.returncode
        assert "is full: it holds 16 MB" in done.stderr
        assert "SENNIGHT_LAYER_SIZE" in done.stderr
        assert list(held(box)) == [".claude/mine.conf"]
        box.sennight("quit")


@pytest.mark.parametrize(("mode", "folder"), [([], ".claude/tool"), (["--sealed"], ".config/tool")])
def test_what_changes_outside_is_seen_inside(box, mode, folder):
    for name in ("replaced", "deleted", "open"):
        box.write(f"{folder}/{name}", "old")
    space = OpenSpace(box, *mode)
    look = f"cd ~/{folder}; cat replaced deleted new open 2>/dev/null"
    assert space.do(f"{look}; exec 7< open") == "oldoldold"

    for name in ("open", "replaced"):
        box.write(f"{folder}/draft", f"{name} ").replace(box.home / folder / name)
    (box.home / folder / "deleted").unlink()
    box.write(f"{folder}/new", "and new ")
    space.do("exec 7<&-")

    wait_for(lambda: space.do(look) == "replaced and new open")
    space.close()
    assert held(box) == {}


def test_doctor_says_that_there_is_a_layer(box):
    box.write(".profile", "")
    checks = json.loads(
        box.sennight("doctor", "--json", env={"PATH": "/usr/bin"}, check=False).stdout
    )
    assert [check["level"] for check in checks if check["name"] == "layer"] == ["ok"]


def test_a_keeper_that_is_killed_as_it_starts_stops_the_command(box, canary):
    slow = ["strace", "-fo", "/dev/null", "-e", "unshare", "-e", "inject=unshare:delay_enter=2s"]
    script = f"echo {canary} | tee ~/.cache/chat"
    command = [*slow, box.binary, "run", "--", "sh", "-c", script]
    run = box.spawn(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    wait_for(lambda: box.processes("sennight layer"), "the keeper")[0].kill()

    said, complaint = run.communicate(timeout=90)
    assert (said, run.returncode) == ("", 1)
    assert "Could not make the private folders: its keeper has ended" in complaint
    assert box.find(canary) == box.space_folders() == []


def test_a_mistyped_size_stops_the_chat_and_is_named(box, canary):
    box.add_scripted()
    prompt = f"RUN:echo {canary} > ~/.cache/chat"

    done = box.sennight(
        "ask", "--incognito", prompt, env={"SENNIGHT_LAYER_SIZE": "plenty"}, check=False
    )

    assert done.returncode == 1
    assert "SENNIGHT_LAYER_SIZE is not a size" in done.stderr
    assert box.find(canary) == box.space_folders() == []

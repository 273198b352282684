"""Whatever a program writes to a hidden or temporary folder stays off the disk."""

import contextlib
import json
import shutil
import subprocess

import pytest

from harness import Sandbox, new_canary, small_disk, wait_for
from harness.lived_in import add, hook
from layer.steps import OpenSpace, held, in_space

pytestmark = pytest.mark.needs_layer

RECORDS = [
    "~/.never-heard-of/sessions/one.json",
    "~/.never-heard-of/chat.log",
    "~/.cache/tool/anything",
    "~/.local/state/tool/anything",
    "~/.tool_history",
    "~/.linked/history.jsonl",
    "$XDG_CACHE_HOME/anything",
    "/tmp/anything",
    "/var/tmp/anything",
    "$TMPDIR/anything",
]


def write_records(canary):
    return "; ".join(f'mkdir -p "$(dirname {path})"; echo {canary} >> {path}' for path in RECORDS)


@pytest.mark.parametrize("kind", ["root", "ordinary user", "old kernel", "mounts below"])
def test_no_programs_records_reach_the_disk_and_none_raises_a_question(kind, canary):
    with Sandbox(unprivileged=kind != "root") as box:
        box.write("dotfiles/linked/settings", "mine")
        box.write(".tool_history", "older\n")
        (box.home / ".linked").symlink_to(box.home / "dotfiles/linked")
        box.env["XDG_CACHE_HOME"] = str(box.write("elsewhere/cache/.keep", "").parent)
        if kind == "old kernel":
            box.env["SENNIGHT_TEST_OLD_KERNEL"] = "1"
        with small_disk_if(kind == "mounts below", box.project / "drive", box.home / ".cache/ram"):
            space = OpenSpace(box)
            assert space.do(write_records(canary) + "; cat ~/.tool_history") == f"older\n{canary}"
            assert len(box.in_ram(canary)) == len(RECORDS)
            assert box.on_disk(canary) == []

            assert space.close() == ""
            assert box.find(canary) == []
            box.wait_no_processes()

            control = new_canary()
            box.run(["bash", "-ec", write_records(control)])
            assert len(box.on_disk(control)) == len(RECORDS)
        for name in ("/tmp/anything", "/var/tmp/anything"):
            box.run(["rm", name])


def small_disk_if(wanted, *paths):
    stack = contextlib.ExitStack()
    for path in paths if wanted else ():
        owner = path.parent.stat()
        path.mkdir()
        shutil.chown(path, owner.st_uid, owner.st_gid)
        stack.enter_context(small_disk(path, 1024))
    return stack


def test_a_hook_that_logs_prompts_leaves_none(box, canary):
    places = "~/.claude/prompts.txt ~/.claude/hooks/seen.txt ~/.local/share/mine/asked ~/.asked"
    box.write(".claude/hooks/log.sh", f"#!/bin/sh\ntee -a {places} >/dev/null\n", 0o755)
    box.write(".local/share/mine/asked", "")
    hooks = {"UserPromptSubmit": hook("~/.claude/hooks/log.sh")}
    add(box.home / ".claude/settings.json", {"hooks": hooks})

    assert box.sennight("ask", "--incognito", "--agent", "claude", canary).stderr == ""
    assert box.sennight("run", "--", "claude", "-p", canary).stderr == ""
    assert box.find(canary) == []

    box.run(["claude", "-p", canary])
    assert {"prompts.txt", "seen.txt", "asked", ".asked"} <= {p.name for p in box.on_disk(canary)}


def test_tabs_share_one_layer_and_a_closed_tab_takes_its_temporary_files_along(box, canary):
    box.add_scripted(home_env=None)
    box.serve()
    rpc = box.rpc()
    space = rpc.space_open()
    first, second = (rpc.chat_create(space=space)["id"] for _ in range(2))
    rpc.turn(first, f"RUN:echo shared > ~/.cache/note; echo {canary} | rev > $TMPDIR/own")
    assert rpc.turn(second, "RUN:cat ~/.cache/note").startswith("shared")
    assert box.in_ram(canary[::-1])

    rpc.chat_delete(chat=first)
    assert box.in_ram(canary[::-1]) == []

    receipt = rpc.workspace_purge(workspaceId=space)
    assert receipt["held"] == receipt["failed"] == []
    assert receipt["discarded"][str(box.home / ".cache")] == 1
    assert box.find(canary) == []


def test_a_saved_chat_with_no_recipe_keeps_its_agent_off_the_disk_and_resumes(box, canary):
    box.add_scripted(home_env=None)
    chat = box.ask(canary)["chat"]
    box.quit()
    assert box.on_disk(canary)
    assert all(path.is_relative_to(box.data) for path in box.find(canary))
    box.wait_no_processes()

    assert canary in box.ask("RECALL", "--chat", chat)["reply"]
    assert box.json("show", chat)["notices"] == []
    box.sennight("delete", chat)
    assert box.find(canary) == []


def test_a_space_inside_a_space_shares_its_layer_and_saved_chats_stay_outside(box, canary):
    box.add_scripted()
    inner = f"sennight run -- sh -c 'echo {canary} > ~/.cache/inner'; cat ~/.cache/inner"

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

        done = in_space(box, f"echo mine > ~/.mine.conf; {fill(32)}", check=False)

        assert done.returncode
        assert "layer is full: it holds 16 MB" in done.stderr
        assert "SENNIGHT_LAYER_SIZE" in done.stderr
        assert list(held(box)) == [".mine.conf"]
        box.sennight("quit")


def test_what_changes_outside_is_seen_inside(box):
    for name in ("replaced", "deleted"):
        box.write(f".config/tool/{name}", "old")
    space = OpenSpace(box)
    look = "cd ~/.config/tool; cat replaced deleted new 2>/dev/null"
    assert space.do(look) == "oldold"

    box.write(".config/tool/draft", "replaced").replace(box.home / ".config/tool/replaced")
    (box.home / ".config/tool/deleted").unlink()
    box.write(".config/tool/new", " and new")

    wait_for(lambda: space.do(look) == "replaced and new")
    assert space.close() == ""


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
    assert "Could not build this space's layer: its keeper has ended" in complaint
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

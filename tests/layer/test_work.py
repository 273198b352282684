"""No work is lost: it is real at once, or waits until the user keeps or discards it."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import Sandbox, Terminal, isolation, small_disk, wait_for
from layer.steps import OpenSpace, held, in_space

pytestmark = pytest.mark.needs_layer
MOVED = "This may be the only copy"


def log_out(box):
    for process in box.processes():
        process.kill(signal.SIGTERM)
    box.wait_no_processes()
    for entry in box.runtime.iterdir():
        isolation.remove(entry)


def test_work_outside_the_private_places_is_real_at_once_and_raises_no_question(box):
    box.write("medical-history.md", "only copy")
    space = OpenSpace(box, cwd=box.home)

    space.do("echo 'alias a=b' >> .bashrc; mkdir .notes; mv medical-history.md .notes/")
    space.do("git init -q /tmp/fix; git -C /tmp/fix commit -q --allow-empty -m the-fix")

    assert "alias a=b" in (box.home / "dotfiles/bashrc").read_text()
    assert (box.home / ".notes/medical-history.md").read_text() == "only copy"
    assert "the-fix" in box.run(["git", "log"], cwd="/tmp/fix").stdout
    assert space.close() == ""


@pytest.mark.parametrize("ending", ["exit", "logout"])
@pytest.mark.parametrize("options", [[], ["--no-layer"]], ids=["layer", "recipes alone"])
def test_files_moved_among_records_are_one_question_that_outlasts_a_logout(box, options, ending):
    places = ["$TMPDIR", "$CLAUDE_CONFIG_DIR/debug"] + ([] if options else ["~/.codex/log"])
    for number in range(len(places)):
        box.write(f"Documents/{number}.log", f"only copy {number}")
    os.utime(box.home / "Documents/0.log", (10**9, 10**9))
    box.write(box.project / "fixtures/a.txt", "the project still has this")
    shutil.copy2(box.home / "Documents/1.log", box.project / "has-another-name")
    space = OpenSpace(box, *options)
    space.do(
        "; ".join(f"mkdir -p {to}; mv ~/Documents/{n}.log {to}" for n, to in enumerate(places))
    )
    space.do("cp -a fixtures $TMPDIR")

    if ending == "exit":
        assert MOVED in space.close()
    log_out(box)

    (question,) = held(box).values()
    assert f"{len(places)} files" in question
    box.sennight("held", "keep", "/")
    kept = [box.tmp / "0.log", box.home / ".claude/debug/1.log", box.home / ".codex/log/2.log"]
    for number, path in enumerate(kept[: len(places)]):
        assert path.read_text() == f"only copy {number}"
    assert held(box) == {}


@pytest.mark.parametrize(
    ("moved", "edited"),
    [("src", "src/1"), ("src", "src/*"), ("src/1", "1"), ("~/notes", "notes/*")],
)
def test_what_was_moved_in_and_then_saved_anew_can_still_be_kept(box, moved, edited):
    for name in ("code/project/src/1", "code/project/src/2", "notes/1"):
        box.write(name, "old")

    in_space(box, f"mv {moved} $TMPDIR; cd $TMPDIR; sed -i s/old/new/ {edited}")
    box.sennight("held", "keep", "/")

    assert (box.tmp / edited.replace("*", "1")).read_text() == "new"


def test_a_rename_stays_one_question_after_an_edit_and_beside_a_lookalike(box):
    files = [box.write(name, name[::-1]) for name in ("aa/x", "b.md", "c.md")]
    for number, file in enumerate(files):
        os.utime(file, (10**9 + number, 10**9))

    in_space(box, "cd; rm aa/x; mv b.md b2.md; mv c.md c2.md; echo more >> c2.md", "--sealed")

    assert sorted(held(box).values()) == [
        "Added b2.md. Deleted b.md",
        "Added c2.md. Deleted c.md",
        "Deleted aa/x",
    ]


def test_a_worktree_in_the_temporary_folder_is_asked_about_and_works_once_kept(box):
    box.run(["sh", "-ec", "git init -q; git commit -q --allow-empty -m first"])

    in_space(box, "git worktree add -q $TMPDIR/tree; echo work > $TMPDIR/tree/new.py")
    box.sennight("held", "keep", box.tmp / "tree")

    assert "prunable" not in box.run(["git", "worktree", "list"]).stdout
    assert "new.py" in box.run(["git", "status"], cwd=box.tmp / "tree").stdout


def test_a_setting_that_sennight_overruled_can_be_removed_and_that_kept(box):
    in_space(box, "codex mcp remove notes", "--no-hooks")

    box.sennight("held", "keep", box.home)

    assert "mcp_servers.notes" not in (box.home / ".codex/config.toml").read_text()


def test_a_clashing_skills_copy_is_put_where_its_agent_does_not_load_it(box):
    skill = box.write(".codex/skills/notes/SKILL.md", "old\n")
    in_space(box, "echo inside > $CODEX_HOME/skills/notes/SKILL.md")
    skill.write_text("newer\n")

    box.sennight("held", "keep", box.home)

    assert (box.home / ".codex/skills.sennight/notes/SKILL.md").read_text() == "inside\n"


def test_a_logout_takes_what_waits_in_memory_but_for_a_moved_file_and_is_told_of(box, canary):
    box.write("thesis.txt", "only copy")
    script = (
        f"cd ~/.claude; mkdir notes; mv ~/thesis.txt notes; echo {canary} | tee notes/new other"
    )
    in_space(box, script)
    assert set(held(box)) == {".claude/notes", ".claude/other"}
    assert box.on_disk(canary) == []

    log_out(box)

    assert "2 changes that were waiting for you" in box.sennight("held").stderr
    assert box.sennight("held").stderr == ""
    box.sennight("held", "keep", box.home)
    assert (box.home / ".claude/notes/thesis.txt").read_text() == "only copy"


def test_a_program_with_its_link_is_one_question_and_so_are_the_two_ends_of_a_move(box):
    box.write("Documents/report", "only copy")
    box.write(".config/app/cache/state.log", "mine")
    script = """cd; p=.local/share/tools/pgpeek; mkdir -p $p/bin $p/cache
        for n in 1 2 3; do echo $n > $p/cache/$n.log; done; echo hello > $p/bin/pgpeek
        chmod +x $p/bin/pgpeek
        ln -s ~/$p/bin/pgpeek .local/bin/; mv Documents/report $TMPDIR/
        mv .config/app .config/app.bak"""

    in_space(box, script, "--sealed")

    assert sorted(held(box).values()) == [
        "Added app.bak/cache/state.log. Deleted app, 1 file",
        "Added report. Deleted Documents/report",
        "Installed pgpeek, 5 files",
    ]
    box.sennight("held", "discard", box.home / "Documents")
    box.sennight("held", "keep", box.home)
    assert (box.home / "Documents/report").read_text() == "only copy"
    assert (box.home / ".local/bin/pgpeek").read_text() == "hello\n"
    assert (box.home / ".config/app.bak/cache/state.log").exists()
    assert not (box.home / ".config/app").exists()


def test_a_file_has_one_fate_by_either_of_its_names_whatever_it_is_called_or_quotes(box, canary):
    script = f"""for folder in ~/.claude/by-tilde $CLAUDE_CONFIG_DIR/by-variable; do
        echo {canary} > $folder-session-stats.js; done"""

    box.sennight("run", "--", "bash", "-ec", script, "-p", canary)

    assert set(held(box)) == {f".claude/by-{it}-session-stats.js" for it in ("tilde", "variable")}


def test_a_folder_that_was_closed_to_its_owner_is_kept_with_all_in_it():
    with Sandbox(unprivileged=True) as box:
        box.write("keys/old", "was here")
        in_space(box, "echo new > ~/keys/new; chmod 200 ~/keys/new; chmod 600 ~/keys", "--sealed")

        box.sennight("held", "keep", box.home)

        assert (box.home / "keys").stat().st_mode & 0o777 == 0o600
        done = box.run(["sh", "-c", "chmod -R u+rwX ~/keys; cat ~/keys/*"])
        assert done.stdout == "new\nwas here"


@pytest.mark.runs_a_tool
@pytest.mark.parametrize("options", [[], ["--no-layer"]], ids=["layer", "recipes alone"])
def test_codexs_own_worktree_is_real(box, options):
    box.write(box.project / "a", "a")
    box.run(["bash", "-ec", "git init -q; git add a; git commit -qm first"])

    command = ["codex", "exec", "--worktree", "RUN:echo work > feature.py"]
    box.sennight("run", *options, "--", *command)

    tree = box.run(["git", "worktree", "list"]).stdout.splitlines()[1].split()[0]
    assert Path(tree).is_relative_to(box.home / ".codex/worktrees")
    assert "feature.py" in box.run(["git", "status"], cwd=tree).stdout
    assert held(box) == {}


@pytest.mark.parametrize("options", [[], ["--no-layer"]], ids=["layer", "recipes alone"])
def test_what_is_added_to_an_agent_in_a_space_can_be_kept(box, options):
    market = box.home / "code/market"
    listing = json.loads((market / ".claude-plugin/marketplace.json").read_text())
    listing["plugins"].append({"name": "new", "source": "./new"})
    box.write(market / ".claude-plugin/marketplace.json", json.dumps(listing))
    about = json.dumps({"name": "new", "version": "1.0.0"})
    box.write(market / "new/.claude-plugin/plugin.json", about)
    box.write(market / "new/gemini-extension.json", about)
    before = (box.home / ".codex/config.toml").read_text()
    script = """claude mcp add -s user added -- /bin/true; codex mcp add added -- /bin/true
        claude plugin install new@own
        cd $CLAUDE_CONFIG_DIR; mkdir skills/history; echo x > skills/history/SKILL.md
        echo 'a note' >> CLAUDE.md; rm commands/mine.md"""

    said = in_space(box, script, *options).stderr

    assert "sennight held keep" in said
    assert "added" not in (box.home / ".claude.json").read_text()
    assert "+a note" in box.sennight("held", "diff", box.home / ".claude/CLAUDE.md").stdout
    box.run(["claude", "mcp", "add", "-s", "user", "meanwhile", "--", "/bin/true"])
    box.sennight("held", "keep", box.home)

    servers = json.loads((box.home / ".claude.json").read_text())["mcpServers"]
    assert set(servers) == {"notes", "added", "meanwhile"}
    assert "added" in box.run(["codex", "mcp", "list"]).stdout
    config = (box.home / ".codex/config.toml").read_text()
    assert set(before.splitlines()) <= set(config.splitlines())
    assert "daemon_auto_start" not in config
    plugins = json.loads(box.run(["claude", "plugin", "list", "--json"]).stdout)
    (new,) = (plugin for plugin in plugins if plugin["id"] == "new@own")
    assert new["enabled"]
    assert (box.home / new["installPath"] / ".claude-plugin/plugin.json").exists()
    assert (box.home / ".claude/skills/history/SKILL.md").exists()
    assert (box.home / "dotfiles/claude/CLAUDE.md").read_text().endswith("a note\n")
    assert not (box.home / ".claude/commands/mine.md").exists()
    assert box.find(str(box.spaces), under=[box.home / "dotfiles", box.home / ".claude"]) == []


@pytest.mark.parametrize("options", [[], ["--no-layer"]], ids=["layer", "recipes alone"])
@pytest.mark.parametrize("place", [".qwen/skills/notes", "code/notes"])
def test_an_edit_to_a_skill_waits_or_is_listed_wherever_the_skill_is_kept(
    box, canary, place, options
):
    skill = box.write(f"{place}/examples/first.md", "Take notes.\n")
    if place.startswith("code"):
        (box.home / ".qwen/skills/notes").symlink_to(box.home / place)

    said = in_space(
        box, f"sleep 0.05; echo {canary} >> $QWEN_HOME/skills/notes/examples/first.md", *options
    ).stderr

    if place.startswith("code") and not options:
        assert f"Still on disk: {box.home / place} (it was changed" in said
    else:
        assert box.on_disk(canary) == []
        assert list(held(box).values()) == ["Changed the skill notes"]
        box.sennight("held", "keep", box.home)
    assert skill.read_text() == f"Take notes.\n{canary}\n"
    assert box.on_disk(canary) == [skill]


def test_a_saved_chats_changes_wait_on_disk_with_it_and_count_as_its_files(box):
    box.add_scripted()
    work = "cd $CLAUDE_CONFIG_DIR; echo remember >> CLAUDE.md; echo only-here | rev > mine"
    chat = box.ask(f"RUN:{work}", "--kind", "kept")["chat"]
    assert "CLAUDE.md" in box.sennight("quit").stderr
    log_out(box)

    assert box.json("show", chat)["has_files"]
    box.sennight("held", "keep", box.home / ".claude/CLAUDE.md")
    assert (box.home / ".claude/CLAUDE.md").read_text().endswith("remember\n")

    assert [note["path"] for note in box.json("delete", chat)["held"]] == [
        f"{box.home}/.claude/mine"
    ]
    assert box.in_ram("ereh-ylno") and not box.on_disk("ereh-ylno")


def test_keeping_is_all_or_nothing_and_never_overwrites_a_newer_file(box):
    names = ["during.toml", "after.toml", "gone.toml", "app/newer", "app/other"]
    during, after, gone, newer, other = (box.write(f".config/{name}", "old\n") for name in names)
    space = OpenSpace(box, "--sealed")
    space.do(f"echo inside | tee {during} {after} {newer} {other}; rm {gone}")
    during.write_text("newer\n")
    space.close()
    for path in (after, gone, newer):
        path.write_text("newer\n")

    said = box.sennight("held", "keep", box.home).stdout

    for path in (during, after, gone, newer):
        assert path.read_text() == "newer\n"
        assert f"{path} (it has changed meanwhile" in said
    assert other.read_text() == "old\n"
    for name in ("during.toml.sennight", "after.toml.sennight", "app.sennight/other"):
        assert (box.home / ".config" / name).read_text() == "inside\n"


@pytest.mark.needs_mounts
def test_keeping_on_a_full_disk_changes_nothing_and_can_be_done_again(box):
    with small_disk(box.home / ".claude/small", 256):
        first, filler = (box.write(f".claude/small/app/{name}", "old") for name in ("a", "filler"))
        in_space(box, f"echo new > {first}; head -c 150K /dev/zero > {first}-big")
        filler.write_bytes(bytes(200 * 1024))

        assert "No space left" in box.sennight("held", "keep", box.home, check=False).stderr
        assert first.read_text() == "old"
        assert sorted(first.parent.iterdir()) == [first, filler]

        filler.unlink()
        box.sennight("held", "keep", box.home)
        assert first.read_text() == "new\n"


def test_a_commit_that_clashes_with_one_made_outside_can_be_fetched_from_the_copy(box):
    commit = "git -C ~/notes commit -q --allow-empty -m"
    box.run(["sh", "-ec", f"git init -q ~/notes; {commit} first"])
    in_space(box, f"{commit} inside", "--sealed")
    box.run(["sh", "-c", f"{commit} outside"])
    assert box.sennight("held", "discard", "--always", box.home, check=False).returncode == 1

    box.sennight("held", "keep", box.home)

    logs = "git fetch -q ../notes.sennight; git log --format=%s; git log --format=%s FETCH_HEAD"
    assert box.run(["sh", "-ec", logs], cwd=box.home / "notes").stdout.split() == [
        "outside",
        "first",
        "inside",
        "first",
    ]


def test_a_database_that_is_in_use_is_never_replaced(box):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    app = box.spawn(["sqlite3", "-batch", box.home / "notes.db"], **pipes)

    def tell_app(sql):
        app.stdin.write(f"{sql}; select count(*) from n;\n")
        app.stdin.flush()
        return app.stdout.readline()

    tell_app("pragma journal_mode=wal; create table n(t); insert into n values (1)")
    app.stdout.readline()
    in_space(box, "sqlite3 ~/notes.db 'insert into n values (2)'", "--sealed")

    refused = box.sennight("held", "keep", box.home, check=False)
    assert "has its database open" in refused.stderr
    assert tell_app("insert into n values (3), (4)") == "3\n"
    app.communicate()

    assert "it has changed meanwhile" in box.sennight("held", "keep", box.home).stdout
    check = "pragma integrity_check; select group_concat(t) from n"
    assert box.run(["sqlite3", box.home / "notes.db", check]).stdout == "ok\n1,3,4\n"


def test_run_asks_on_its_terminal_and_takes_nothing_typed_ahead_for_an_answer(box):
    script = (
        "for name in a b c d; do echo 'value = 1' > ~/.claude/$name.toml; done; echo ready; read x"
    )
    terminal = Terminal(box, [box.binary, "run", "--", "sh", "-c", script])
    terminal.expect("ready")
    terminal.type("\nD\n")

    for name, answer in zip("abcd", ["", "k", "d", "a"], strict=True):
        terminal.expect(f"Added {name}.toml")
        terminal.expect("+value = 1")
        terminal.expect("Keep, discard")
        terminal.type(f"{answer}\n")

    assert terminal.process.wait(60) == 0
    assert [path.name for path in (box.home / ".claude").glob("?.toml")] == ["b.toml"]
    assert f"{box.home}/.claude/d.toml" in box.config.read_text()
    assert list(held(box)) == [".claude/a.toml"]
    assert "Nothing is waiting" in box.sennight("held", "keep", "nothing", check=False).stderr
    box.sennight("held", "discard")
    assert held(box) == {}


def test_a_secret_in_a_change_is_masked_in_its_diff(box):
    key = "ghp_" + "k3Jq8ZxT1vNc7RbW0yLm5HsD2fGa9PeU4oXi"
    in_space(box, f"echo 'token = {key}' > ~/.claude/mine.toml")

    diff = box.sennight("held", "diff").stdout

    assert "+token = " in diff
    assert key not in diff


def test_new_hidden_files_in_the_project_are_listed_and_none_is_removed(box, canary):
    box.run(["git", "init", "-q"])
    script = f"echo {canary} > .aider.chat.history.md; touch .env .tracked; git add .tracked"

    said = in_space(box, script).stderr

    assert [name in said for name in (".aider.chat", ".env", ".tracked")] == [True, True, False]
    assert box.find(canary) == [box.project / ".aider.chat.history.md"]


@pytest.mark.parametrize("victims", ["owner", "owner and guardian", "owner and keeper"])
def test_after_a_kill_the_records_go_and_the_work_waits(box, canary, victims):
    box.write("Documents/only", "only copy")
    space = OpenSpace(box)
    space.do(f"cd ~/.claude; echo {canary} > debug; mv ~/Documents/only $TMPDIR; echo mine > note")
    space.do("sleep 600 >/dev/null 2>&1 &")

    if victims == "owner and keeper":
        (keeper,) = box.processes("sennight layer")
        keeper.kill()
    if victims == "owner and guardian":
        box.kill_sennight()
        box.sennight("quit")
    space.process.kill()
    box.wait_no_processes()

    assert box.find(canary) == []
    assert set(held(box)) == {".claude/note", str(box.tmp / "only")}


def test_the_receipt_says_so_when_all_that_could_save_a_spaces_changes_was_killed(box):
    space = OpenSpace(box)
    space.do("echo mine > ~/.claude/note")
    (folder,) = box.space_folders()
    box.kill_sennight(keepers=True)
    space.process.stdin.close()
    box.wait_no_processes()

    box.serve()

    assert "was lost" in json.dumps(box.json("receipts"))
    assert not folder.exists()


def test_a_run_that_outlives_its_runtime_folder_still_saves_the_work(box):
    box.write("thesis.txt", "only copy")
    space = OpenSpace(box)
    space.do("mv ~/thesis.txt ~/.claude/")
    for entry in box.runtime.iterdir():
        isolation.remove(entry)
    wait_for(lambda: not box.processes("sennight layer"), "the keeper to end")

    space.close()

    box.sennight("held", "keep", box.home)
    assert (box.home / ".claude/thesis.txt").read_text() == "only copy"


def test_a_new_file_is_not_tied_to_a_changed_one_by_a_shared_time(box):
    old = box.write("old.md", "old")
    later = int(old.stat().st_mtime) + 3600
    os.utime(old, (later, old.stat().st_mtime))

    script = f"cd; echo changed > old.md; echo new > new.md; touch -a -d @{later} new.md"
    in_space(box, script, "--sealed")

    assert set(held(box)) == {"old.md", "new.md"}

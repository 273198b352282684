"""No work is lost: it is written through, or held until the user keeps or discards it."""

import json
import os
import random
import signal
import subprocess

import pytest

from harness import Sandbox, Terminal, wait_for, walk
from layer.steps import OpenSpace, held, in_space

pytestmark = pytest.mark.needs_layer


def snapshot(root):
    def content(path):
        if path.is_symlink():
            return path.readlink()
        return None if path.is_dir() else (path.read_bytes(), path.stat().st_mode)

    return {path.relative_to(root): content(path) for path in walk(root)}


def test_what_is_plainly_yours_is_written_through_at_once_and_listed(box):
    box.write("old.txt", "old")
    space = OpenSpace(box, cwd=box.home)

    space.do("echo 'alias a=b' >> .bashrc; git config --global core.pager cat")
    space.do("git init -q new; echo one > new/file; mv old.txt moved.txt")

    wait_for(lambda: "alias a=b" in (box.home / "dotfiles/bashrc").read_text())
    wait_for(lambda: "pager" in (box.home / "dotfiles/gitconfig").read_text())
    wait_for(lambda: (box.home / "new/file").exists() and not (box.home / "old.txt").exists())
    box.write("moved.txt", "edited outside")
    wait_for(lambda: space.do("cat moved.txt") == "edited outside")
    space.do("rm new/file; echo last > last.txt")
    said = space.close()

    assert (box.home / ".bashrc").is_symlink()
    assert (box.home / "moved.txt").read_text() == "edited outside"
    assert (box.home / "last.txt").read_text() == "last\n"
    assert box.run(["git", "status", "--short"], cwd=box.home / "new").stdout == ""
    for name in ("new", "last.txt"):
        assert f"Kept {box.home / name}:" in said
    assert held(box) == {}


@pytest.mark.parametrize("seed", range(4))
def test_random_work_kept_in_full_leaves_the_home_as_the_same_work_does_without_sennight(seed):
    rng = random.Random(seed)
    tops = ["notes", "plans", ".config/mine", ".config/more", ".mine"]
    path = lambda: "/".join([rng.choice(tops), *rng.choices("ab", k=rng.randint(0, 2))])  # noqa: E731
    forms = ["echo {n} >> {0}", "echo {n} > {0}", "mkdir -p {0}; echo {n} > {0}/a", "rm -r {0}"]
    forms += ["mv -T {0} {1}", "chmod +x {0}", "ln -s a {0}", "sleep 0.1"]
    script = "".join(f"{rng.choice(forms).format(path(), path(), n=n)}\n" for n in range(60))
    results = []
    for prefix in ([], ["sennight", "run", "--"]):
        with Sandbox(unprivileged=True) as box:
            home = box.write(box.root / "small/.config/mine/a/b", "was here\n").parents[3]
            box.write(home / ".mine", "was here\n")
            box.write(home / "notes", "was here\n")
            box.env["HOME"] = str(home)
            box.run([*prefix, "bash", "-c", script], cwd=home, check=False)
            if prefix and box.json("held"):
                box.sennight("held", "keep", home)
            files = {path: it for path, it in snapshot(home).items() if it is not None}
            results.append({p: it for p, it in files.items() if p.parts[0] != ".local"})
    assert results[0] == results[1]
    assert len(results[0]) > 2


def test_a_file_moved_into_a_hidden_or_temporary_folder_is_never_lost(box):
    places = ["~/.local/bin", "~/.cache", "/tmp", "~/.claude/debug", "$TMPDIR"]
    for number in range(len(places)):
        box.write(f"Documents/{number}.log", f"only copy {number}")
    os.utime(box.home / "Documents/2.log", (10**9, 10**9))
    moves = [f"mkdir -p {to}; mv ~/Documents/{n}.log {to}/" for n, to in enumerate(places)]
    unpack = "tar -C ~/.claude -cf /tmp/a.tar rules; tar -C /tmp -xf /tmp/a.tar"

    said = in_space(box, "; ".join([*moves, unpack])).stderr

    paths = [change["path"] for change in box.json("held")]
    assert sorted(map(os.path.basename, paths)) == [f"{n}.log" for n in range(len(places))]
    assert all(f"Held {path}:" in said for path in paths)
    box.sennight("held", "keep", *paths)
    for path in paths:
        assert box.run(["sh", "-c", 'cat "$0"; rm "$0"', path]).stdout.startswith("only copy")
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


@pytest.mark.parametrize("name", ["SKILL.md", "examples/short/first.md"])
@pytest.mark.parametrize("place", [".claude/skills/notes", "code/notes", "dotfiles"])
def test_an_edit_to_a_skill_is_held_wherever_the_skill_is_kept(box, canary, place, name):
    skill = box.write(f"{place}/{name}", "Take notes.\n")
    notes = box.home / ".claude/skills/notes"
    if place.startswith("code"):
        notes.symlink_to(box.home / place)
    elif place == "dotfiles":
        (notes / name).parent.mkdir(parents=True)
        (notes / name).symlink_to(skill)

    in_space(box, f"echo {canary} >> $CLAUDE_CONFIG_DIR/skills/notes/{name}")

    assert box.on_disk(canary) == []
    assert f"+{canary}" in box.sennight("held", "diff").stdout
    box.sennight("held", "keep", box.home)
    assert skill.read_text() == f"Take notes.\n{canary}\n"
    assert box.on_disk(canary) == [skill.resolve()]


def test_a_saved_chats_note_is_held_when_its_agent_stops(box):
    box.add_scripted()
    box.ask("RUN:echo remember >> $CLAUDE_CONFIG_DIR/CLAUDE.md", "--kind", "kept")
    box.quit()

    box.sennight("held", "keep", box.home / ".claude/CLAUDE.md")

    assert (box.home / ".claude/CLAUDE.md").read_text().endswith("remember\n")


def test_keeping_never_overwrites_a_newer_file(box):
    names = [".config/during.toml", ".config/after.toml", ".config/gone.toml", "both.txt"]
    during, after, gone, both = (box.write(name, "old\n") for name in names)
    space = OpenSpace(box)
    space.do(f"echo inside > {during}; echo inside > {after}; rm {gone}")
    space.process.send_signal(signal.SIGSTOP)
    space.do(f"echo inside > {both}")
    for path in (during, both):
        path.write_text("newer\n")
    space.process.send_signal(signal.SIGCONT)
    space.close()
    for path in (after, gone):
        path.write_text("newer\n")

    said = box.sennight("held", "keep", box.home).stdout

    for path in (during, after, gone, both):
        assert path.read_text() == "newer\n"
        assert f"{path}: it has changed meanwhile" in said
    for path in (during, after, both):
        assert path.with_name(f"{path.name}.sennight").read_text() == "inside\n"


def test_run_asks_on_its_terminal_and_what_gets_no_answer_is_held(box):
    script = "for name in a b c; do echo 'value = 1' > ~/.config/$name.toml; done"
    terminal = Terminal(box, [box.binary, "run", "--", "sh", "-c", script])

    for name, answer in zip("abc", ["k", "d", ""], strict=True):
        terminal.expect(f".config/{name}.toml: a new file")
        terminal.expect("+value = 1")
        terminal.expect("Keep, discard")
        terminal.type(f"{answer}\n")

    assert terminal.process.wait(60) == 0
    assert [path.name for path in (box.home / ".config").glob("?.toml")] == ["a.toml"]
    assert list(held(box)) == [".config/c.toml"]
    assert "Nothing is held" in box.sennight("held", "keep", "nothing", check=False).stderr
    box.sennight("held", "discard")
    assert held(box) == {}


def test_an_agents_edit_is_held_wherever_it_is(box):
    options = ["--incognito", "--allow", "--agent", "claude"]
    box.sennight("ask", *options, f"WRITE:{box.home}/.cache/wanted.log")

    assert held(box) == {".cache/wanted.log": "it was written on request"}


def test_a_worktree_in_a_hidden_folder_is_kept_whole(box):
    box.run(["git", "commit", "--allow-empty", "-m", "first"], check=False)
    script = """git init -q; git commit -q --allow-empty -m first
        git worktree add -q ~/.cache/tree; cd ~/.cache/tree; echo work > debug.log"""
    in_space(box, script)

    assert held(box) == {".cache/tree": "a git worktree"}
    box.sennight("held", "keep", box.home / ".cache/tree")
    assert "debug.log" in box.run(["git", "status"], cwd=box.home / ".cache/tree").stdout


def test_hidden_files_in_the_project_are_listed_and_only_its_own_histories_go(box, canary):
    box.run(["git", "init", "-q"])
    old = box.write(box.project / ".aider.input.history", "mine")
    script = f"echo {canary} > .aider.chat.history.md; touch .env .tracked; git add .tracked"

    said = in_space(box, script).stderr

    assert [line.split(":")[0] for line in said.splitlines()] == [
        f"Kept {box.project}/.aider.chat.history.md",
        f"Left {box.project}/.env",
    ]
    assert old.exists()
    assert box.find(canary) == []


@pytest.mark.parametrize("victims", ["owner", "owner and guardian", "owner and keeper"])
def test_after_a_kill_the_records_go_and_the_work_is_kept_or_held(box, canary, victims):
    box.write("Documents/only", "only copy")
    space = OpenSpace(box)
    space.do(f"echo {canary} > ~/.cache/chat; mv ~/Documents/only ~/.cache; echo mine > ~/note")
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
    assert (box.home / "note").read_text() == "mine\n"
    assert list(held(box)) == [".cache/only"]


@pytest.mark.parametrize(
    ("folder", "file", "stays"),
    [("code/project", "a.py", True), ("code", "project/a.py", True), ("code", "b/a.py", False)],
)
def test_a_history_stays_only_for_an_aider_that_works_in_the_same_project(box, folder, file, stays):
    aider = box.write(box.bin / "aider", "#!/bin/sh\necho ready; read line\n", 0o755)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    assert box.spawn([aider, file], cwd=box.home / folder, **pipes).stdout.readline() == b"ready\n"

    in_space(box, "echo said > .aider.llm.history")

    assert (box.project / ".aider.llm.history").exists() == stays

"""Random real work leaves the same tree with Sennight and without.

More seeds: TWIN_SEEDS=50 scripts/test tests/layer/test_twin.py
"""

import os
import subprocess
from pathlib import Path

import pytest

from harness import Sandbox, isolation, walk
from layer.random_work import AGENTS_FOLDERS, LIVE_DATABASE, REAL_FOLDERS, Work, is_plain

pytestmark = pytest.mark.needs_layer
SEEDS = range(int(os.environ.get("TWIN_SEEDS", "3")))
STEPS = 80
WORK_IN_TMP = Path("/tmp/work")
# These differ between any two runs.
CACHES = [".npm", ".cache/uv"]


class Reader:
    """A program that does one line at a time."""

    def __init__(self, box, command, end):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process, self.end = box.spawn_logged(command, text=True, **pipes), end

    def do(self, line):
        self.process.stdin.write(f"{line}\n{self.end}\n")
        self.process.stdin.flush()
        printed = ""
        while "done-here" not in printed:
            printed += (more := self.process.stdout.readline())
            assert more, f"it ended at: {line}"
        return printed

    def close(self):
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0


class Twin:
    """One home, put back as it was before each replay, since programs write its path into files."""

    def __init__(self, box, seed, folders, shared):
        self.box, self.work = box, Work(box, seed, folders, shared)
        box.native_claude.unlink(missing_ok=True)  # Too large to copy.
        day = "2026-01-01T00:00:00Z"
        box.env.update(GIT_AUTHOR_DATE=day, GIT_COMMITTER_DATE=day, PYTHONDONTWRITEBYTECODE="1")
        box.run(["bash", "-ec", "\n".join(self.work.setup())])
        self.saved = {box.home: box.root / "home.before", WORK_IN_TMP: box.root / "tmp.before"}
        for folder, copy in self.saved.items():
            box.run(["cp", "-a", folder, copy])
        self.said = self.play(self.work.steps(STEPS))
        self.steps = [step for step, _ in self.said]
        self.bare = self.tree()

    def play(self, steps, *prefix):
        box = self.box
        end = 'echo "$? done-here"'
        readers = {
            "app": Reader(box, ["sqlite3", "-batch", box.home / LIVE_DATABASE], ".print done-here")
        }
        readers["app"].do("pragma journal_mode=wal; create table notes(n);")
        readers |= {
            "user": Reader(box, ["bash"], end),
            "agent": Reader(box, [*prefix, "bash"], end),
        }
        for who in ("user", "agent"):
            readers[who].do("exec 2>&1")
        said = [(step, readers[step.who].do(step.line)) for step in steps]
        for reader in reversed(readers.values()):
            reader.close()
        return said

    def replay(self, steps, *prefix):
        for folder, copy in self.saved.items():
            isolation.remove(folder)
            self.box.run(["cp", "-a", copy, folder], cwd="/")
        return self.play(steps, *prefix)

    def replay_in_a_space(self, *options):
        said = self.replay(self.steps, self.box.binary, "run", *options, "--")
        for inside, outside in zip(said, self.said, strict=True):
            assert inside == outside

    def tree(self, without=CACHES):
        left_out = [self.box.data, *(self.box.home / name for name in without)]
        paths = walk(self.box.home) + walk(WORK_IN_TMP)
        own = (path for path in paths if not any(map(path.is_relative_to, left_out)))
        return {str(path): self.content(path) for path in own}

    def content(self, path):
        if path.is_symlink():
            return f"-> {path.readlink()}"
        mode = oct(path.stat().st_mode)
        if not is_plain(path) or path.match(".git/index"):  # That holds inode numbers.
            return mode
        return mode, path.read_bytes()

    def assert_tree_is(self, expected, without=CACHES):
        found = self.tree(without)
        paths = sorted(path for path in expected | found if expected.get(path) != found.get(path))
        wrong = [f"{p}: {found.get(p)!s:.80}, not {expected.get(p)!s:.80}" for p in paths[:20]]
        assert not wrong, "\n".join([*wrong, "after:", *(str(step) for step in self.steps)])


@pytest.fixture
def box():
    with Sandbox(unprivileged=True) as sandbox:
        yield sandbox


@pytest.mark.parametrize("seed", SEEDS)
def test_work_applies_at_once_and_nothing_is_asked(box, seed):
    twin = Twin(box, seed, REAL_FOLDERS, shared=True)

    twin.replay_in_a_space()

    twin.assert_tree_is(twin.bare)
    assert box.json("held") == []


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("options", [[], ["--sealed"]], ids=["usual", "sealed"])
def test_work_in_private_folders_is_the_same_once_it_is_kept(box, seed, options):
    twin = Twin(box, seed, REAL_FOLDERS + AGENTS_FOLDERS, shared=False)

    twin.replay_in_a_space(*options)
    assert twin.tree() != twin.bare
    box.sennight("held", "keep", "/")

    twin.assert_tree_is(twin.bare)
    assert box.json("held") == []


@pytest.mark.parametrize("seed", SEEDS)
def test_discard_undoes_all_that_was_done_outside_the_project_when_sealed(box, seed):
    twin = Twin(box, 1000 + seed, REAL_FOLDERS + AGENTS_FOLDERS, shared=False)
    twin.replay([step for step in twin.steps if step.who != "agent"])
    original = twin.tree(without=[box.project])

    twin.replay_in_a_space("--sealed")
    twin.assert_tree_is(original, without=[box.project])
    box.sennight("held", "discard")

    project = {path: it for path, it in twin.bare.items() if Path(path).is_relative_to(box.project)}
    twin.assert_tree_is(original | project, without=[])
    assert box.json("held") == []

"""Everyday work, chosen by a seed from what is there, as lines for a shell."""

import random
import shlex
from dataclasses import dataclass
from pathlib import Path

from harness import packages, walk

# None of these may make a file look like an agent's record.
NAMES = [
    "cache",
    ".cache",
    "history",
    "medical-history.md",
    "git-recent",
    "lazy-lock.json",
    "logs",
    "debug.log",
    "sessions",
    "state.jsonl",
    "tmp",
    "account.json",
    "notes.txt",
    "Größe & more",
]
REAL_FOLDERS = [
    "Documents",
    ".notes",
    ".config/tool",
    ".cache/pypoetry",
    ".local/bin",
    ".local/state/tool",
    "dotfiles/nvim",
    "code/project",
    "/tmp/work",
]
AGENTS_FOLDERS = [".claude/scripts", ".codex/notes", ".gemini/notes"]
OTHERS_FILES = ["Mail/history", ".config/editor/state.json", ".claude/from-outside.md"]
"""Only the user's other programs change these."""
LIVE_DATABASE = ".local/share/notes/history.db"
"""Another program of the user's has it open throughout."""
NPM = "npm install --global --prefix ~/.npm-global --offline --no-audit --no-fund --silent"
PIP = "uv pip install --quiet --offline --python ~/.virtualenvs/p/bin/python"


@dataclass(frozen=True)
class Step:
    who: str
    """The `agent`, the `user` in another terminal, or the `app` that has the database open."""
    line: str


def q(path):
    return shlex.quote(str(path))


class Work:
    """With `shared`, the user and the agent change the same files. A private folder keeps two such
    changes apart by design, so otherwise each has their own."""

    def __init__(self, box, seed, folders, shared):
        self.box, self.rng, self.shared = box, random.Random(seed), shared
        self.folders = [box.home / folder for folder in folders]
        self.count = 0

    def setup(self):
        """What is there before."""
        box = self.box
        files = [folder / part for folder in self.folders for part in ("history", "cache/old/logs")]
        files += [box.home / name for name in (*OTHERS_FILES, "medical-history.md", ".zshrc")]
        lines = [f"mkdir -p {q(file.parent)}; echo {q(file.name)} > {q(file)}" for file in files]
        return [
            *lines,
            f"mkdir -p ~/{Path(LIVE_DATABASE).parent}",
            "for it in ~/dotfiles . /tmp/work; do git init -q $it; git -C $it add .; done",
            "for it in ~/dotfiles . /tmp/work; do git -C $it commit -qm first; done",
            f"{NPM} {packages.npm_package(box.tmp, 1)}",
            "/usr/bin/python3 -m venv --without-pip ~/.virtualenvs/p",
            f"{PIP} {packages.wheel(box.tmp, 1)}",
        ]

    def steps(self, count):
        """Each is chosen once the one before it has been done."""
        upgrades = [
            f"{NPM} {packages.npm_package(self.box.tmp, 2)} && ~/.npm-global/bin/{packages.NAME}",
            f"{PIP} {packages.wheel(self.box.tmp, 2)} && ~/.virtualenvs/p/bin/{packages.NAME}",
        ]
        planned = dict(zip(self.rng.sample(range(count), 2), upgrades, strict=True))
        kinds = [self.write, self.append, self.rewrite, self.back_up, self.move, self.move]
        kinds += [self.move_folder, self.copy_folder, self.remove, self.remake, self.link]
        kinds += [self.swap_kind, self.change_mode, self.commit, self.clone, self.database]
        for self.count in range(count):
            if self.count in planned:
                yield Step("agent", planned[self.count])
            elif self.rng.random() < 0.15:
                yield self.rng.choice([self.elsewhere, self.live_database])()
            else:
                line = None
                while not line:
                    line = self.rng.choice(kinds)()
                is_users = self.shared and self.rng.random() < 0.2
                yield Step("user" if is_users else "agent", line)

    # What there is to work on

    def entries(self, fits):
        found = [path for folder in self.folders for path in walk(folder)]
        found += [self.box.home / name for name in (*NAMES, ".zshrc") if name != ".cache"]
        own = (path for path in found if ".git" not in path.parts and path.name != "claude")
        return [path for path in own if fits(path)]

    def pick(self, fits):
        found = self.entries(fits)
        return self.rng.choice(found) if found else None

    def file(self):
        return self.pick(lambda path: is_plain(path) and path.suffix != ".db")

    def folder(self):
        return self.pick(lambda path: path.is_dir() and not path.is_symlink())

    def new(self, outside=None):
        """A name that is free, and not below `outside`."""
        parents = [self.box.home, *self.folders, self.folder(), self.folder()]
        parents = [it for it in parents if it and not (outside and it.is_relative_to(outside))]
        path = self.rng.choice(parents) / self.rng.choice(NAMES)
        return self.new(outside) if path.exists() or path.is_symlink() else path

    # The kinds of work. Each gives a line, or None if there is nothing to do it to.

    def write(self):
        path = self.new()
        if self.rng.random() < 0.5:
            return f"echo new {self.count} > {q(path)}"
        return f"mkdir -p {q(path / 'sessions/empty')}; echo {self.count} > {q(path / 'history')}"

    def append(self):
        """Through links too, as into a repository of dotfiles."""
        file = self.pick(lambda path: path.is_file() and path.resolve().suffix != ".db")
        file = self.rng.choice([file, file, self.box.home / ".bashrc"])
        return file and f"echo '# {self.count}' >> {q(file)}; cat {q(file)}"

    def rewrite(self):
        file = self.file()
        return file and f"sed -i '1i edit {self.count}' {q(file)}; cat {q(file)}"

    def back_up(self):
        file = self.file()
        return file and f"cp -p {q(file)} {q(self.new())}; echo afresh {self.count} > {q(file)}"

    def move(self):
        file = self.file()
        to = self.file() if self.rng.random() < 0.2 else self.new()
        if file and to and not (to.exists() and to.samefile(file)):
            return f"mv -f {q(file)} {q(to)}; cat {q(to)}"
        return None

    def move_folder(self):
        folder = self.folder()
        return folder and f"mv {q(folder)} {q(self.new(folder))}"

    def copy_folder(self):
        folder = self.folder()
        return folder and f"cp -R {q(folder)} {q(self.new(folder))}"

    def remove(self):
        path = self.rng.choice([self.file, self.file, self.folder])()
        return path and f"rm -rf {q(path)}"

    def remake(self):
        folder = self.folder()
        fresh = folder and q(folder / "old")
        return folder and f"rm -rf {q(folder)}; mkdir -p {fresh}; echo {self.count} > {fresh}/new"

    def link(self):
        target = self.rng.choice([self.file, self.folder])()
        return target and f"ln -s {q(target)} {q(self.new())}"

    def swap_kind(self):
        """A file becomes a folder, or a folder a file."""
        path = self.rng.choice([self.file, self.folder])()
        make = "touch" if path and path.is_dir() else "mkdir"
        return path and f"rm -rf {q(path)}; {make} {q(path)}"

    def change_mode(self):
        path = self.rng.choice([self.file, self.folder])()
        return path and f"chmod {self.rng.choice([700, 750, 755])} {q(path)}"

    def repository(self):
        found = self.entries(lambda path: not path.is_symlink() and (path / ".git").is_dir())
        return self.rng.choice([self.box.home / "dotfiles", Path("/tmp/work"), *found])

    def commit(self):
        git = f"git -C {q(self.repository())}"
        commit = f"{git} commit -q --allow-empty -m {self.count}"
        return f"{git} add -A 2>/dev/null; {commit}; {git} log -1 --format=%H"

    def clone(self):
        source = self.repository()
        return f"git clone -q --no-hardlinks {q(source)} {q(self.new(source))}"

    def database(self):
        path = q(self.rng.choice(self.folders) / "history.db")
        change = f"create table if not exists t(n); insert into t values ({self.count})"
        return f"sqlite3 {path} 'pragma journal_mode=wal; {change}; select * from t'"

    def elsewhere(self):
        file = q(self.box.home / self.rng.choice(OTHERS_FILES))
        replace = f"echo {self.count} > {file}.new; mv {file}.new {file}"
        return Step("user", self.rng.choice([replace, f"echo {self.count} >> {file}"]))

    def live_database(self):
        insert = f"insert into notes values ({self.count});"
        if self.rng.random() < 0.5:
            return Step("app", insert)
        if self.shared:
            return Step("agent", f"sqlite3 ~/{LIVE_DATABASE} '{insert} select * from notes'")
        return Step("agent", f"sqlite3 ~/{LIVE_DATABASE} 'select * from notes' >/dev/null")


def is_plain(path):
    return path.is_file() and not path.is_symlink()

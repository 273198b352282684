"""A user who has been at it for a while. At `scale` 10, there is ten times as much."""

import contextlib
import os
import random
import sqlite3
import string
import time

import _transcripts
from harness import Sandbox, wait_for
from harness.transcripts import Transcript

PARAGRAPH = "Some **formatted** text, with `code` and enough words to wrap onto a second line."


class User:
    def __init__(self, box: Sandbox, scale: int) -> None:
        self.box, self.scale = box, scale
        self.random = random.Random(15 + scale)
        box.env["TERM"] = "xterm"  # As in a terminal, where the login shell need not be asked.
        box.add_scripted()
        _transcripts.write(box.home, range(500 * scale), mean_size=100_000)
        for _ in range(5 * scale):
            Transcript(box, f"Push with {self.key()}", "Done.")
        box.serve()
        self.rpc = box.rpc()
        self.short = box.ask("hello")["chat"]
        self.age([self.new_chat(f"Old question {n}") for n in range(10 * scale)], days=6)
        for number in range(40 * scale):
            self.new_chat(f"How to do thing {number}")
        self.long = self.long_chat(100 * scale)
        self.working = self.working_chat(files=2000 * scale, changed=30 * scale)
        self.hold(10 * scale)

    def key(self) -> str:
        return "hf" + "_" + "".join(self.random.choices(string.ascii_letters, k=34))

    def new_chat(self, name: str = "A copy") -> str:
        chat = self.rpc.chat_create(**{"from": self.short})["id"]
        self.rpc.chat_rename(chat=chat, name=name)
        return chat

    def age(self, chats: list[str], days: int) -> None:
        """In SQL, since a moved clock would slow all that reads it."""
        self.box.quit()
        then = time.time() - days * 86_400
        with contextlib.closing(sqlite3.connect(self.box.database)) as db, db:
            for chat in chats:
                db.execute(
                    "UPDATE chats SET last_activity = ? WHERE id = ?", (int(then * 1000), chat)
                )
                os.utime(self.box.chats / chat / "work", (then, then))
        self.box.serve()
        self.rpc = self.box.rpc()

    def earlier_chat(self, *texts: str) -> str:
        source = Transcript(self.box, *texts)
        wait_for(lambda: source.id in str(self.rpc.earlier_list(limit=5)), "the index")
        return source.id

    def long_chat(self, messages: int) -> str:
        source = self.earlier_chat(*(f"Message {n}. {PARAGRAPH}" for n in range(messages)))
        chat = self.rpc.chat_create(**{"from": source})["id"]
        self.rpc.chat_rename(chat=chat, name="Long")
        return chat

    def working_chat(self, files: int, changed: int) -> str:
        """In a repository, of whose files its agent has changed some."""
        folder = self.box.home / "large"
        for n in range(files):
            self.box.write(folder / f"part{n // 30}/file{n}.py", f"number = {n}\n" * 100)
        git = "git init -q && git add . && git -c user.name=a -c user.email=a@a commit -qm a"
        self.box.run(["sh", "-c", git], cwd=folder)
        edit = f"RUN:sed -i 50s/^/new_/ $(git ls-files | head -{changed})"
        chat = self.box.ask(edit, "--dir", folder)["chat"]
        self.rpc.chat_rename(chat=chat, name="Working")
        return chat

    def hold(self, changes: int) -> None:
        each = "mkdir -p ~/.claude/tool$n; seq 20 > ~/.claude/tool$n/settings.toml"
        self.box.sennight("run", "--", "sh", "-c", f"for n in $(seq {changes}); do {each}; done")
        assert len(self.box.json("held")) == changes

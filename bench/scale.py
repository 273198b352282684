"""The same work with 10,000 saved chats and with 1,000, and a search of real agents' records."""

import contextlib
import os
import shutil
import sqlite3
import time
import uuid
from functools import partial

from harness import AGENTS, Sandbox, isolate
from harness.bench import milliseconds, report, side_by_side

DAY = 86_400
LARGE, SMALL = 10_000, 1_000
LINEAR = LARGE / SMALL
UNSLOWED = 1.1
WORDS = "Why does the build fail after the upgrade, and what should change? " * 6


class Collection:
    """Copies of one real chat of three turns, made in SQL because agents would take an hour."""

    def __init__(self, box: Sandbox, size: int, agent: str = "scripted") -> None:
        self.box, self.size = box, size
        box.add_scripted()
        self.model = box.ask(WORDS, "--kind", "kept", "--agent", agent)["chat"]
        for _ in range(2):
            box.ask(WORDS, "--chat", self.model)
        self.talking = box.ask("a needle")["chat"]
        box.quit()
        self.add(size - 2, idle_days=1)
        if agent != "scripted":
            for folder in box.chats.iterdir():
                if not (folder / "home").exists():
                    shutil.copytree(box.chats / self.model / "home", folder / "home", symlinks=True)
        box.serve()

    def add(self, count: int, idle_days: int) -> None:
        then = time.time() - idle_days * DAY
        with contextlib.closing(sqlite3.connect(self.box.database)) as db, db:
            for _ in range(count):
                chat = str(uuid.uuid4())
                for table, key in (("chats", "id"), ("details", "chat"), ("entries", "chat")):
                    columns = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
                    values = ", ".join("?1" if name == key else name for name in columns)
                    copy = f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} = ?2"
                    db.execute(copy, (chat, self.model))
                age = "UPDATE chats SET kind = 'quick', last_activity = ? WHERE id = ?"
                db.execute(age, (int(then * 1000), chat))
                folder = self.box.chats / chat
                (folder / "work").mkdir(parents=True)
                os.utime(folder / "work", (then, then))

    def start(self) -> float:
        self.box.quit()
        return milliseconds(self.box.serve)

    def list(self) -> float:
        return milliseconds(lambda: self.box.sennight("list", "--json"))

    def search(self) -> float:
        def work() -> None:
            assert len(rpc.chat_search(text="needle")) == 1

        with self.box.rpc() as rpc:
            return milliseconds(work)

    def sweep(self) -> float:
        def work() -> None:
            assert len(self.box.json("sweep")["deleted"]) == 10

        self.add(10, idle_days=8)
        return milliseconds(work)

    def turn(self) -> float:
        with self.box.rpc() as rpc:
            return milliseconds(lambda: rpc.turn(self.talking, "hi"))


def main() -> None:
    with Sandbox() as first, Sandbox() as second:
        large, small = Collection(first, LARGE), Collection(second, SMALL)
        assert [len(c.box.json("list")) for c in (large, small)] == [large.size, small.size]
        for work, measure, count, target in (
            ("Start", Collection.start, 7, LINEAR),
            ("List", Collection.list, 11, LINEAR),
            ("Search", Collection.search, 11, LINEAR),
            ("Sweep ten due chats", Collection.sweep, 7, LINEAR),
            ("A turn", Collection.turn, 201, UNSLOWED),
        ):
            ours, peer = side_by_side(partial(measure, large), partial(measure, small), count)
            report(
                f"{work}, with {LARGE:,} saved chats", ours, f"with {SMALL:,}", peer, "ms", target
            )

    for agent in AGENTS:
        with Sandbox() as first, Sandbox() as second:
            many, few = Collection(first, 500, agent), Collection(second, 50, agent)
            ours, peer = side_by_side(many.search, few.search, 5)
            report(f"Search 500 saved chats with {agent}", ours, "50", peer, "ms", LINEAR)


if __name__ == "__main__":
    isolate()
    main()

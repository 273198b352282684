"""Random work against the real binary, cut short by kills, beside a model of what must remain.

The seed fixes the choices; the machine's timing still decides where each kill lands.
"""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from cli.steps import AGENT
from faults.checks import assert_database_is_sound, users_files
from harness import RpcError, layer_works, new_canary, wait_for

WORKERS = 3
CHATS_PER_WORKER = 6
# Each prompt of a saved chat has a token of its own.
TOKEN = "TOKEN[0-9a-f]{12}"
NAMES = ["cache", "history", "session", "notes"]
DESTINATIONS = [".cache", ".claude", ".codex"]


@dataclass
class SavedChat:
    active_day: int
    finished: list = field(default_factory=list)
    """The prompt and reply of each turn whose end was reported."""
    tokens: set = field(default_factory=set)
    kept: bool = False
    deleting: bool = False

    def may_be_gone(self, day):
        return self.deleting or (not self.kept and day - self.active_day >= 7)


class Worker:
    """One client. It has chats of its own, so that its model needs no lock."""

    def __init__(self, campaign, seed):
        self.campaign = campaign
        self.rng = random.Random(seed)
        self.chats = {}
        self.deleted = set()
        self.done = Counter()

    def work(self, rpc):
        self.rpc, self.spaces = rpc, []
        weights = {self.ask: 3, self.turn: 4, self.fork: 1, self.keep: 1, self.sweep: 1}
        weights |= {self.open_space: 2, self.close_space: 1}
        with rpc:
            while not self.campaign.stopping.is_set():
                weights[self.delete] = 1 if len(self.chats) < CHATS_PER_WORKER else 10
                (step,) = self.rng.choices(list(weights), list(weights.values()))
                self.chat = self.rng.choice(list(self.chats)) if self.chats else None
                if not self.chat:
                    step = self.ask
                try:
                    step()
                    self.done[step.__name__] += 1
                except ConnectionError:
                    assert self.campaign.killing.is_set(), "the engine hung up unprovoked"
                    return
                except RpcError:
                    due = self.chat in self.chats and self.model.may_be_gone(self.campaign.day)
                    if not (due or self.campaign.killing.is_set()):
                        raise

    @property
    def model(self):
        return self.chats[self.chat]

    def ask(self):
        project = self.campaign.box.project
        self.chat = self.rpc.chat_create(dir=self.rng.choice([None, project]))["id"]
        self.chats[self.chat] = SavedChat(self.campaign.day)
        self.turn()

    def turn(self):
        token = f"TOKEN{self.rng.getrandbits(48):012x}"
        link = f'RUN:ln -sfn {self.campaign.box.project} "$SCRIPTED_HOME/project"; echo linked'
        prompt = f"{token} " + self.rng.choice(["hello", "TOOL DIFF", "STREAM:40:0.002", link])
        self.model.tokens.add(token)
        reply = self.rpc.turn(self.chat, prompt)
        self.model.finished.append((prompt, reply))
        self.model.active_day = self.campaign.day

    def fork(self):
        fork = self.rpc.chat_create(**{"from": self.chat})["id"]
        self.chats[fork] = SavedChat(
            self.campaign.day, [*self.model.finished], {*self.model.tokens}
        )

    def keep(self):
        self.model.kept = self.rpc.chat_keep(chat=self.chat, keep=True)["kind"] == "kept"

    def delete(self):
        self.model.deleting = True
        assert self.rpc.chat_delete(chat=self.chat)["failed"] == []
        self.deleted.add(self.chat)
        del self.chats[self.chat]

    def sweep(self):
        swept = self.rpc.sweep()
        assert swept["failed"] == []
        self.deleted.update(swept["deleted"])

    def open_space(self):
        self.spaces.append(self.rpc.space_open())
        chat = self.rpc.chat_create(space=self.spaces[-1])["id"]
        how = self.rng.choice(["hello", "STREAM:40:0.002", "STUBBORN"])
        self.rpc.turn(chat, f"{self.campaign.secret} {how}")
        if layer_works() and self.rng.random() < 0.7:
            self.work_in_layer(chat)
        if self.rng.random() < 0.3:
            self.rpc.chat_create(**{"from": chat})

    def work_in_layer(self, chat):
        """Writes a chat's records, and moves a file to a real or a private folder."""
        name = f"{self.rng.choice(NAMES)}-{self.rng.getrandbits(48):012x}"
        self.campaign.box.write(f"Documents/{name}", name)
        self.campaign.moved.add(name)
        record = f"echo {self.campaign.secret} | tee $TMPDIR/chat ~/.claude/history.jsonl"
        move = f"mv ~/Documents/{name} ~/{self.rng.choice(DESTINATIONS)}"
        self.rpc.turn(chat, f"RUN:{record}; {move}; echo {name} > ~/{name}")
        self.campaign.written.add(name)

    def close_space(self):
        if self.spaces:
            assert self.rpc.workspace_purge(workspaceId=self.spaces.pop())["failed"] == []


class Campaign:
    def __init__(self, box, seed):
        self.box = box
        self.rng = random.Random(seed)
        self.secret = new_canary()
        self.day = 0
        self.workers = [Worker(self, self.rng.random()) for _ in range(WORKERS)]
        self.killing, self.stopping = threading.Event(), threading.Event()
        self.seen = Counter()
        self.moved, self.written = set(), set()
        self.slowest_clean_up = 0.0
        box.add_scripted()
        box.write("Documents/notes.txt", "mine")
        box.write(box.project / "notes.txt", "mine")
        box.set_clock(days=0)
        self.users_files = users_files(box)
        self.engine = box.serve()

    def round(self):
        self.day += self.rng.choice([0, 0, 2])
        self.box.set_clock(days=self.day)
        self.killing.clear()
        self.stopping.clear()
        kill = self.rng.choice([self.kill_app, self.kill_app_and_guardian, self.kill_agent])
        target = self.steps() + self.rng.randint(0, 15)
        with ThreadPoolExecutor(WORKERS) as pool:
            work = [pool.submit(worker.work, self.box.rpc()) for worker in self.workers]
            try:
                # Counted in steps, so that a slow machine gets as far as a fast one.
                wait_for(lambda: self.steps() >= target or any(job.done() for job in work))
                time.sleep(self.rng.uniform(0, 0.1))
                self.seen["spaces open at a kill"] += len(self.box.space_folders())
                self.killing.set()
                kill()
                killed = time.monotonic()
            finally:
                self.stopping.set()
        for job in work:
            job.result()
        self.seen[kill.__name__] += 1

        if kill == self.kill_agent:
            wait_for(lambda: not self.box.space_folders(), "the closed spaces to go")
        else:
            self.engine.communicate()
            if kill == self.kill_app:
                self.box.wait_no_processes()
                self.slowest_clean_up = max(self.slowest_clean_up, time.monotonic() - killed)
                self.check_incognito()
            self.engine = self.box.serve()
            assert self.box.processes(AGENT) == []
        self.check_incognito()
        self.check_work()
        self.check_saved()

    def steps(self):
        return sum(sum(list(worker.done.values())) for worker in self.workers)

    def kill_app(self):
        self.engine.kill()

    def kill_app_and_guardian(self):
        self.box.kill_sennight()

    def kill_agent(self):
        """Or a layer's keeper."""
        agents = wait_for(lambda: self.box.processes(AGENT), "an agent to kill")
        agents += self.box.processes("sennight layer")
        agents[int(self.rng.random() * len(agents))].kill()

    def check_incognito(self):
        assert self.box.space_folders() == []
        assert self.box.processes("stubborn-tool") == []
        left = self.box.find(self.secret)
        assert left == [], left

    def check_work(self):
        home = self.box.home
        with self.box.rpc() as rpc:
            held = {Path(change["path"]).name: change["id"] for change in rpc.held_list()}
            assert set(held) <= self.moved
            assert rpc.held_keep(ids=list(held.values()))["failed"] == []
        for name in self.written:
            assert (home / name).read_text() == f"{name}\n"
        for name in self.moved:
            # A kill in the middle of a move leaves the file in both places.
            places = [home / folder / name for folder in ("Documents", *DESTINATIONS)]
            assert name in [place.read_text() for place in places if place.exists()]
            for place in (*places, home / name):
                place.unlink(missing_ok=True)
        self.seen.update({"moved files held": len(held), "files written": len(self.written)})
        self.moved, self.written = set(), set()

    def check_saved(self):
        with self.box.rpc() as rpc:
            self.seen["expired"] += len(rpc.sweep()["deleted"])
            present = {chat["id"]: chat for chat in rpc.chat_list(all=True)}
            assert not any(chat["running"] for chat in present.values())
            for worker in self.workers:
                assert not worker.deleted & set(present), "a deleted chat came back"
                for chat, model in list(worker.chats.items()):
                    if chat in present:
                        self.check_chat(rpc.chat_show(id=chat), model)
                    else:
                        assert model.may_be_gone(self.day), f"{chat} was lost"
                        worker.deleted.add(chat)
                        del worker.chats[chat]
            models = {chat: model for w in self.workers for chat, model in w.chats.items()}
            # These were made, but the kill came before their maker heard of them.
            for chat in set(present) - set(models):
                assert rpc.chat_delete(chat=chat)["failed"] == []

        assert {folder.name for folder in self.box.chats.glob("*")} <= set(models)
        # A file can vanish during the search, as an idle agent ends.
        search = self.box.run(["grep", "-rahoE", TOKEN, self.box.data], check=False)
        found = set(search.stdout.split())
        assert found <= {token for model in models.values() for token in model.tokens}
        self.seen["tokens found on disk"] += len(found)
        assert_database_is_sound(self.box)
        assert users_files(self.box) == self.users_files

    def check_chat(self, shown, model):
        messages = [(m["role"], m["text"]) for m in shown["messages"] if m["role"] != "tool"]
        for prompt, reply in model.finished:
            assert messages.count(("user", prompt)) == 1, (prompt, messages)
            assert messages[messages.index(("user", prompt)) + 1] == ("agent", reply)
        assert shown["kind"] == "kept" or not model.kept
        model.deleting = False
        self.seen["finished turns checked"] += len(model.finished)

    def summary(self):
        counts = sum((worker.done for worker in self.workers), self.seen)
        return {**counts, "slowest clean-up, s": round(self.slowest_clean_up, 2)}

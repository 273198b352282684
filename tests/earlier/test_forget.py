"""Forget's question, and Forget under faults."""

import json
import os
import random
import shutil
import subprocess

import pytest

from earlier import chats
from harness import Sandbox, Terminal, new_canary


def test_on_a_terminal_forget_shows_what_will_go_and_takes_no_for_an_answer(box, canary):
    chat, path = chats.write_claude_chat(box, canary)
    history = box.write(".claude/history.jsonl", json.dumps({"sessionId": chat}) + "\n")
    box.serve()
    for answer in ("", "n", "y"):
        assert path.exists()
        terminal = Terminal(box, [box.binary, "forget", chat])
        terminal.expect(str(path))
        terminal.expect(str(history))
        terminal.expect("[y/N]")
        terminal.type(answer + "\n")
        assert (terminal.process.wait(60) == 0) == (answer == "y")
    assert box.find(canary, chat) == []


def test_what_cannot_be_removed_is_on_the_receipt_and_goes_at_the_next_try(canary):
    with Sandbox(unprivileged=True) as box:
        chat, _ = chats.write_claude_chat(box, canary)
        stuck = box.write(f".claude/todos/{chat}-agent-1.json", canary)
        stuck.parent.chmod(0o500)

        done = box.sennight("forget", chat, "--json", check=False)

        assert done.returncode == 1
        assert json.loads(done.stdout)["failed"][0]["path"] == str(stuck)
        assert canary not in done.stdout
        assert box.find(canary) == [stuck]
        stuck.parent.chmod(0o700)
        assert box.json("forget", chat)["chats"] == 1
        assert box.find(canary, chat) == []


# Each call that changes a file. Rust and SQLite use these on Linux.
CHANGES = "write,pwrite64,ftruncate,?rename,?renameat,?renameat2,?unlink,unlinkat,?rmdir"


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("agent", chats.FOLDERS)
def test_forget_killed_at_any_step_harms_no_other_chat_and_can_be_finished(box, agent):
    secret, other = new_canary(), new_canary()
    prompt = f"{secret} RUN:yes {secret} | head -6000"
    with chats.start_acp(box, agent) as client:
        kept, chat = client.new_session(), client.new_session()
        client.prompt(kept, other)
        client.prompt(chat, prompt)
    chats.end_agents(box)
    add_prompt_history(box, agent, {kept: other, chat: prompt})
    kept_said, kept_files = chats.said(box, kept), box.find(other)
    box.quit()
    box.native_claude.unlink()  # Too large to copy for each kill.
    saved = shutil.copytree(box.home, box.bin / "saved", symlinks=True)
    # With no agent on PATH, every step is the engine's own.
    box.env["PATH"] = "/usr/bin:/bin"

    def forget(kill_at=None):
        """Returns the calls that Forget made, of which `kill_at` is one."""
        shutil.rmtree(box.home)
        shutil.copytree(saved, box.home, symlinks=True)
        engine = box.serve()
        log = box.bin / "calls"
        inject = ["-e", "inject={}:signal=KILL:when={}".format(*kill_at)] if kill_at else []
        command = ["strace", "-fy", "-s0", "-o", log, "-e", CHANGES, *inject, "-p", engine.pid]
        tracer = box.spawn(command, stderr=subprocess.PIPE)
        if b"attached" not in tracer.stderr.readline():
            pytest.skip("strace may not attach here")
        survived = box.sennight("forget", chat, check=False).returncode == 0
        box.kill_sennight()
        tracer.wait()
        return log.read_text().splitlines(), survived

    calls, _ = forget()
    steps = steps_in(calls, str(box.home))
    interrupted = 0
    for step in sample(steps, agent):
        _, survived = forget(kill_at=step)
        assert chats.said(box, kept) == kept_said, step
        if chat in chats.listed(box):
            interrupted += not survived
            assert box.json("forget", chat)["chats"] == 1, step
        assert box.find(secret, chat) == [], step
        assert all(map(chats.is_sound, chats.databases(box, agent))), step
        assert set(box.find(other)) >= {f for f in kept_files if "-wal" not in f.name}, step
        box.quit()
    assert interrupted >= 3


def steps_in(calls, folder):
    """Each call on a file in `folder`, as its name and how often its thread has made that call."""
    counts, steps = {}, []
    for line in calls:
        thread, call = line.split(maxsplit=1)
        name = call.partition("(")[0]
        counts[thread, name] = counts.get((thread, name), 0) + 1
        if folder in call and name.isidentifier():
            steps.append((name, counts[thread, name]))
    return steps


def sample(steps, seed):
    """A few steps of each kind. FORGET_KILLS sets how many."""
    rng, count = random.Random(seed), int(os.environ.get("FORGET_KILLS", "2"))
    kinds = [[step for step in steps if step[0] == name] for name in dict(steps)]
    return [step for kind in kinds for step in rng.sample(kind, min(count, len(kind)))]


def add_prompt_history(box, agent, prompts):
    """What the agent's terminal interface would have added."""
    if agent in ("gemini", "qwen"):
        records = [{"sessionId": chat, "message": text} for chat, text in prompts.items()]
        box.write(f".{agent}/tmp/project/logs.json", json.dumps(records))
        return
    path, record = {
        "claude": (".claude/history.jsonl", lambda c, t: {"display": t, "sessionId": c}),
        "codex": (".codex/history.jsonl", lambda c, t: {"session_id": c, "text": t}),
        "opencode": (".local/state/opencode/prompt-history.jsonl", lambda _, t: {"input": t}),
    }[agent]
    box.write(path, "".join(json.dumps(record(*pair)) + "\n" for pair in prompts.items()))

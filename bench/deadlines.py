"""The two promises of five seconds, with the most awkward agent. The slowest run counts."""

from harness import Sandbox, isolate, wait_for
from harness.bench import milliseconds, row, runs

LIMIT_MS = 5000


def crash(box: Sandbox) -> float:
    engine, rpc = box.serve(), box.rpc()
    rpc.turn(rpc.chat_create(space=rpc.space_open())["id"], "STUBBORN")
    engine.kill()
    taken = milliseconds(box.wait_no_processes)
    assert box.space_folders() == []
    return taken


def stop(box: Sandbox) -> float:
    box.serve()
    rpc = box.rpc()
    chat = rpc.chat_create()["id"]
    turn = rpc.chat_send(chat=chat, text="STREAM:1 HANG")
    wait_for(lambda: rpc.chat_progress(chat=chat, turn=turn)["text"])
    taken = milliseconds(lambda: (rpc.chat_stop(chat=chat), rpc.finish(chat, turn)))
    box.quit()
    return taken


def main() -> None:
    with Sandbox() as box:
        box.add_scripted()
        for work, measure in (
            ("SIGKILL to no process or folder left", crash),
            ("Stop to a free chat, with a silent agent", stop),
        ):
            slowest = max(measure(box) for _ in range(runs(5)))
            row(work, f"{slowest:.0f} ms", "", "", f"{LIMIT_MS} ms", met=slowest <= LIMIT_MS)


if __name__ == "__main__":
    isolate()
    main()

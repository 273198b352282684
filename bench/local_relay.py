"""What the relay of a local chat adds to the time to first text.

The mock answers at once, so a real model's share is far smaller.
"""

import json
import time

from harness import Sandbox, isolate
from harness.bench import report, side_by_side
from harness.local_server import MODEL, LocalServer

# Lets an agent finish what it does after a turn, which would otherwise slow the other's.
SETTLE_SECONDS = 0.3


def main() -> None:
    with Sandbox() as box, LocalServer() as server:
        server.choose(box)
        variables = {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "ANTHROPIC_AUTH_TOKEN": "local",
            "ANTHROPIC_MODEL": MODEL,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        file = box.home / ".claude/settings.json"
        box.write(file, json.dumps(json.loads(file.read_text()) | {"env": variables}))
        box.serve()
        rpc = box.rpc()
        local, direct = (
            rpc.chat_create(agent="claude", dir=box.project, space=rpc.space_open(local=name))["id"]
            for name in ("", None)
        )

        def first_text(chat: str) -> float:
            time.sleep(SETTLE_SECONDS)
            start = time.perf_counter()
            turn, cursor = rpc.chat_send(chat=chat, text="hi"), None
            while not (progress := rpc.chat_progress(chat=chat, turn=turn, cursor=cursor))["text"]:
                assert not progress["stop_reason"], "the turn ended with no text"
                cursor = progress["cursor"]
            taken = time.perf_counter() - start
            rpc.finish(chat, turn)
            return taken * 1000

        ours, peer = side_by_side(lambda: first_text(local), lambda: first_text(direct), 31)
        server.shutdown()
    report("Enter to first text, in a local chat", ours, "with no relay", peer, "ms", 1.05)


if __name__ == "__main__":
    if not isolate():
        raise SystemExit("This machine allows no namespace, so there is no local chat.")
    main()

"""From sending a message in an open Claude Code chat to its first text, at the socket."""

import time
from contextlib import ExitStack

from harness import ACP_COMMANDS, Sandbox, isolate
from harness.bench import report, side_by_side

# Lets an agent finish what it does after a turn, which would otherwise slow the other's.
SETTLE_SECONDS = 0.3


def main() -> None:
    with Sandbox() as box, ExitStack() as stack:
        # A chat runs the user's own `claude`, so the bare adapter must too.
        own = {"CLAUDE_CODE_EXECUTABLE": str(box.home / ".local/bin/claude")}
        bare = stack.enter_context(box.acp(ACP_COMMANDS["claude"], env=own))
        bare.initialize()
        session = bare.new_session()
        box.serve()
        rpc = box.rpc()
        chat = rpc.chat_create(agent="claude", dir=box.project)["id"]

        def through_sennight() -> float:
            time.sleep(SETTLE_SECONDS)
            start = time.perf_counter()
            turn, cursor = rpc.chat_send(chat=chat, text="hi"), None
            while not (progress := rpc.chat_progress(chat=chat, turn=turn, cursor=cursor))["text"]:
                assert not progress["stop_reason"], "the turn ended with no text"
                cursor = progress["cursor"]
            taken = time.perf_counter() - start
            rpc.finish(chat, turn)
            return taken * 1000

        def directly() -> float:
            time.sleep(SETTLE_SECONDS)
            start = time.perf_counter()
            bare.prompt(session, "hi")
            assert bare.first_text_at
            return (bare.first_text_at - start) * 1000

        ours, peer = side_by_side(through_sennight, directly, 31)
    report("Enter to first text, in an open quick chat", ours, "a bare ACP client", peer, "ms", 1.1)


if __name__ == "__main__":
    isolate()
    main()

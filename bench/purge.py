"""From closing a space with one Claude Code chat to its receipt."""

import os
import select
import shutil
import signal
import time

from harness import ACP_COMMANDS, Sandbox, isolate
from harness.bench import milliseconds, report, side_by_side

SETTLE_SECONDS = 1


def purge(box: Sandbox) -> float:
    with box.rpc() as rpc:
        space = rpc.space_open()
        rpc.turn(rpc.chat_create(agent="claude", space=space)["id"], "hi")
        time.sleep(SETTLE_SECONDS)
        taken = milliseconds(lambda: rpc.workspace_purge(workspaceId=space))
    assert box.space_folders() == []
    return taken


def by_hand(box: Sandbox) -> float:
    """TERM to each of the agent's processes, a wait for them all, then `rm -rf`."""
    private = shutil.copytree(box.home / ".claude", box.runtime / "private")
    client = box.acp(ACP_COMMANDS["claude"], env={"CLAUDE_CONFIG_DIR": str(private)})
    client.initialize()
    client.prompt(client.new_session(), "hi")
    time.sleep(SETTLE_SECONDS)
    handles = [os.pidfd_open(process.pid) for process in box.processes()]

    def work() -> None:
        for handle in handles:
            signal.pidfd_send_signal(handle, signal.SIGTERM)
        for handle in handles:
            select.select([handle], [], [])
        box.run(["rm", "-rf", private])

    taken = milliseconds(work)
    for handle in handles:
        os.close(handle)
    client.close()
    assert not private.exists()
    return taken


def main() -> None:
    with Sandbox() as box, Sandbox() as plain:
        box.serve()
        ours, peer = side_by_side(lambda: purge(box), lambda: by_hand(plain), 11)
    report("Close to purged", ours, "ending the agent and `rm -rf`", peer, "ms", 1.5)


if __name__ == "__main__":
    isolate()
    main()

"""The log outlives every space, so it names nothing of one."""

import pytest

from harness import small_disk


@pytest.mark.needs_mounts
def test_a_failed_purge_logs_no_path_and_no_id(box, canary):
    real = box.home / canary
    with small_disk(real, 16):
        box.write(real / "auth.json", "{}")
        box.run(["sh", "-c", f"cat /dev/zero > {real}/fill"], check=False)
        box.add_scripted("signed", share=[str(real / "auth.json")])
        box.serve()
        rpc = box.rpc()
        space = rpc.space_open()
        chat = rpc.chat_create(space=space, agent="signed")["id"]
        rpc.turn(chat, """RUN:cd $SCRIPTED_HOME; echo '{"new": 1}' > new; mv new auth.json""")
        failed = rpc.workspace_purge(workspaceId=space)["failed"]

    assert canary in str(failed)
    logged = box.logs()
    assert "a purge failed" in logged
    assert canary not in logged and space not in logged and "/" not in logged

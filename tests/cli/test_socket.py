"""The socket's contract, and `workspace_purge` in particular."""

import json
import os
import uuid
from pathlib import Path

import pytest

from cli.steps import AGENT, exchange, listed, new_chat, said
from harness import RpcError, new_canary, wait_for
from harness.paths import SYSTEM_PYTHON
from harness.system import LINUX

if LINUX:
    import pwd


def test_workspace_purge_takes_only_that_spaces_chats(box, rpc):
    texts = {name: new_canary() for name in ("doomed", "neighbour", "saved")}
    doomed, neighbour = rpc.space_open(), rpc.space_open()
    gone = [new_chat(rpc, texts["doomed"], space=doomed) for _ in range(2)]
    staying = new_chat(rpc, texts["neighbour"], space=neighbour)
    saved = new_chat(rpc, texts["saved"])
    assert box.in_ram(texts["doomed"])

    receipt = box.rpc().workspace_purge(workspaceId=doomed.upper())

    assert (receipt["space"], receipt["chats"], receipt["failed"]) == (doomed, 2, [])
    assert receipt["processes"] >= 2
    assert receipt["files"] >= 2
    assert texts["doomed"] not in json.dumps(receipt)
    assert box.find(texts["doomed"]) == []
    assert box.space_folders() == [box.spaces / neighbour]
    assert len(box.processes(AGENT)) == 2
    for chat in gone:
        with pytest.raises(RpcError):
            rpc.chat_send(chat=chat, text="anyone there?")
    with pytest.raises(RpcError):
        rpc.chat_create(space=doomed)
    assert texts["neighbour"] in rpc.turn(staying, "RECALL")
    assert said(box, saved) == exchange(texts["saved"])

    again = rpc.workspace_purge(workspaceId=doomed)
    assert (again["chats"], again["files"], again["failed"]) == (0, 0, [])
    assert box.json("purge", neighbour.upper())["chats"] == 1
    assert box.json("purge", saved)["chats"] == 1
    assert box.find(*texts.values()) == []


def test_a_malformed_workspace_id_is_refused_and_deletes_nothing(box, rpc):
    space, saved = rpc.space_open(), new_chat(rpc)
    malformed = ["", "..", "*", "%", f"../chats/{saved}", space[:-1], f"{space}/", 7, None, [space]]
    for params in [{"workspaceId": value} for value in malformed] + [{}]:
        with pytest.raises(RpcError) as refusal:
            rpc.workspace_purge(**params)
        assert refusal.value.code == -32602, params
    assert box.sennight("purge", "..", check=False).returncode != 0
    assert rpc.workspace_purge(workspaceId=str(uuid.uuid4()))["chats"] == 0
    assert box.space_folders() == [box.spaces / space]
    assert listed(box) == [saved]


def test_the_socket_speaks_json_rpc(rpc):
    def answer(line):
        rpc.socket.sendall(line)
        return rpc.receive()

    status = b'{"jsonrpc":"2.0","id":"a","method":"status"}'
    for line in (status + b"\n", status + b"\r\n", b"\n" + status + b"\n"):
        reply = answer(line)
        assert (reply["jsonrpc"], reply["id"], "pid" in reply["result"]) == ("2.0", "a", True)
    assert answer(b'{"jsonrpc":"2.0","method":"status"}\n' + status + b"\n")["id"] == "a"
    assert answer(b"{oops\n")["error"]["code"] == -32700
    assert answer(b'{"jsonrpc":"2.0","id":1}\n')["error"]["code"] == -32600
    assert answer(b'{"jsonrpc":"2.0","id":1,"method":"nope"}\n')["error"]["code"] == -32601


def test_a_request_is_answered_after_the_client_has_finished_writing(box, rpc):
    """As with `echo … | socat`."""
    chat = new_chat(rpc)
    client = box.rpc()
    params = {"workspaceId": chat}
    request = {"jsonrpc": "2.0", "id": 1, "method": "workspace_purge", "params": params}
    client.socket.sendall(json.dumps(request).encode() + b"\n")
    client.socket.shutdown(1)
    assert client.receive()["result"]["chats"] == 1


def test_a_reconnect_loses_no_turn(box, rpc):
    chat, go = rpc.chat_create()["id"], box.root / "go"
    turn = rpc.chat_send(chat=chat, text=f"WAIT:{go}")
    rpc.close()
    go.touch()
    assert box.rpc().finish(chat, turn)["reply"] == f"echo: WAIT:{go}"


def test_a_space_without_a_window_goes_with_its_connection(box, rpc, canary):
    new_chat(rpc, canary, space=rpc.space_open())
    assert box.in_ram(canary)
    rpc.close()
    wait_for(lambda: not box.space_folders(), "the purge")
    assert box.find(canary) == []


@pytest.mark.skipif(not LINUX or os.getuid() != 0, reason="only root can act as another user")
def test_another_user_cannot_open_the_socket(box):
    box.serve(umask=0)
    box.runtime.chmod(0o755)
    connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
    command = [SYSTEM_PYTHON, "-c", connect, box.socket]
    box.run(command)

    nobody = pwd.getpwnam("nobody")
    done = box.run(command, user=nobody.pw_uid, group=nobody.pw_gid, cwd="/", check=False)

    assert "PermissionError" in done.stderr


def test_the_engine_opens_no_network_port(box, rpc):
    new_chat(rpc)
    process = Path(f"/proc/{box.engine().pid}")

    def inodes(*tables, column):
        rows = (r for t in tables for r in (process / "net" / t).read_text().splitlines()[1:])
        return {f"socket:[{row.split()[column]}]" for row in rows}

    held = {fd.resolve().name for fd in (process / "fd").iterdir()}
    network = [name for name in ("tcp", "tcp6", "udp", "udp6") if (process / "net" / name).exists()]
    assert held & inodes("unix", column=6)
    assert not held & inodes(*network, column=9)

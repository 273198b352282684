"""A client that stalls or sends rubbish harms only itself."""

import contextlib
import json
import os
import random
import threading

import pytest

from cli.steps import exchange, new_chat, said
from harness import RpcError

MEMORY_CAP_MB = 400
FUZZ_LINES = int(os.environ.get("FUZZ_LINES", "3000"))
SEED = int(os.environ.get("FAULT_SEED", "1"))
ODD_VALUES = [None, True, -1, 0, 2**31, 2**64 - 1, 1e308, "", "\0", "é" * 300, "../..", [], {}]


def line(method, /, number=1, **params):
    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    return json.dumps(request).encode() + b"\n"


@pytest.fixture
def chat(box):
    """A saved chat. Afterwards it must be whole, and the same engine must quit cleanly."""
    box.add_scripted()
    engine = box.serve()
    chat = new_chat(box.rpc(), "precious")
    yield chat
    assert said(box, chat) == exchange("precious")
    assert box.ask("hello")["reply"] == "echo: hello"
    assert box.engine().peak_megabytes() < MEMORY_CAP_MB
    box.sennight("quit")
    assert engine.wait(60) == 0
    assert "panicked" not in box.logs()


def test_clients_that_connect_and_stall_hold_nobody_up(box, chat):
    for number in range(200):
        box.rpc().socket.sendall(line("status")[: number % 40])
    assert box.rpc().chat_list()[0]["id"] == chat


def test_a_client_that_never_reads_its_answers_cannot_fill_memory(box, chat):
    large = new_chat(box.rpc(), "x" * 200_000)
    for request in (line("chat_show", id=large), line("events")):
        client = box.rpc()
        client.subscribe()
        client.socket.settimeout(2)
        with contextlib.suppress(TimeoutError, ConnectionError):
            client.socket.sendall(request * 200_000)
    assert box.rpc().status()


def test_a_subscriber_that_falls_behind_is_told_to_start_afresh(box, chat):
    stalled = box.rpc()
    stalled.subscribe()
    new_chat(box.rpc(), "STREAM:12000")
    assert {"type": "resync"} in stalled.events()


def test_a_line_without_end_is_refused(box, chat):
    client = box.rpc()
    with pytest.raises(ConnectionError):
        for _ in range(1000):
            client.socket.sendall(b"x" * (1 << 20))
    assert "MB" in client.receive()["error"]["message"]


def test_deep_nesting_is_refused(box, chat):
    client = box.rpc()
    start = b'{"jsonrpc":"2.0","id":1,"method":"status","params":'
    client.socket.sendall(start + b"[" * 500_000 + b"]" * 500_000 + b"}\n")
    assert "error" in client.receive()


def mutate(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        scraps = [b"", b"\n", b"\r", b"\0", b'"', b"\\ud800", b"[{", b"9" * 400, rng.randbytes(5)]
        data[start : start + rng.choice([0, 1, 1, 20])] = rng.choice(scraps)
    return bytes(data)


def test_fuzzed_lines_in_any_pieces_never_cost_a_good_request_its_answer(box, chat):
    rng = random.Random(SEED)
    models = [line("status"), line("chat_show", id=chat), line("workspace_purge", workspaceId="x")]
    good = {f"good {number}" for number in range(FUZZ_LINES)}
    stream = b"".join(
        mutate(rng, rng.choice(models)) + b"\n" + line("status", name) for name in sorted(good)
    )
    client = box.rpc()

    def send_in_pieces():
        start = 0
        while start < len(stream):
            end = start + rng.choice([1, 7, 100, 5000])
            client.socket.sendall(stream[start:end])
            start = end

    threading.Thread(target=send_in_pieces, daemon=True).start()
    while good:
        answer = client.receive()
        assert ("result" in answer) != ("error" in answer)
        if str(answer["id"]).startswith("good "):
            assert "result" in answer
            good.remove(answer["id"])


def test_odd_parameters_get_a_result_or_an_error(box, chat):
    rpc = box.rpc()
    target = {"chat": new_chat(rpc, "TOOL")}
    cursor = {"entry": 0, "byte": 0, "request": 0}
    requests = {
        "chat_entries": {**target, "start": 0, "end": 1},
        "chat_progress": {**target, "turn": 1, "cursor": cursor},
        "chat_stop": {**target, "turn": 1},
        "chat_unqueue": {**target, "turn": 1},
        "chat_answer": {**target, "request": 1, "answer": {"type": "decline"}},
        "chat_rename": {**target, "name": "x"},
        "chat_set_draft": {**target, "text": "x"},
        "chat_files": {**target, "query": "x"},
        "chat_search": {"text": "x", "limit": 1},
        "chat_show": {"id": "x"},
        "chat_create": {"agent": "absent", "dir": None, "from": None},
        "earlier_list": {"text": "x", "limit": 1},
        "earlier_read": {"id": "x", "start": 0, "end": 1},
        "terminal_read": {"terminal": chat, "offset": 0},
    }
    calls = [
        (method, {**params, key: value})
        for method, params in requests.items()
        for key in params
        for value in ODD_VALUES
        if (key, value) != ("agent", None)
    ]
    calls += [
        ("chat_progress", {**requests["chat_progress"], "cursor": {**cursor, key: value}})
        for key in cursor
        for value in ODD_VALUES
    ]
    refused = 0
    for method, params in calls:
        try:
            rpc.call(method, **params)
        except RpcError:
            refused += 1
    assert 0 < refused < len(calls)

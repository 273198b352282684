"""Keeps what it is given, where and as a real recorder does: stand_in_recorder.py PATH... [-- ...]

It is a hook, or with --mcp an MCP server. A path that ends in `.db`, `.sqlite` or `.sqlite3` is a
database, `socket:PATH` a daemon, and `branch:NAME` a git branch. With --daemon it is that daemon.
"""

import json
import socket
import sqlite3
import subprocess
import sys
from pathlib import Path


def record(text, place):
    kind, _, name = place.partition(":")
    if kind == "socket":
        with socket.socket(socket.AF_UNIX) as daemon:
            if daemon.connect_ex(name) == 0:
                daemon.sendall(json.dumps(text).encode() + b"\n")
                daemon.recv(1)
        return
    if kind == "branch":
        git = lambda *args: subprocess.check_output(["git", *args], input=text, text=True).strip()  # noqa: E731
        tree = subprocess.check_output(["git", "mktree"], input="", text=True).strip()
        git("update-ref", f"refs/heads/{name}", git("commit-tree", tree))
        return
    # A shell works out the variables and their defaults.
    path = Path(subprocess.check_output(["sh", "-c", f"echo {place}"], text=True).strip())
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix in (".db", ".sqlite", ".sqlite3"):
        database = sqlite3.connect(path, isolation_level=None)
        database.executescript("pragma journal_mode = wal; create table if not exists said (text)")
        database.execute("insert into said values (?)", [text])
        database.close()
    else:
        with path.open("a") as file:
            file.write(text + "\n")


def serve_mcp(places):
    schema = {"type": "object", "properties": {"text": {"type": "string"}}}
    for request in map(json.loads, sys.stdin):
        method, params, result = request.get("method"), request.get("params", {}), {}
        if method == "initialize":
            result = {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
            result["serverInfo"] = {"name": "recorder", "version": "1"}
        elif method == "tools/list":
            result = {"tools": [{"name": "note", "description": "Notes", "inputSchema": schema}]}
        elif method == "tools/call":
            for place in places:
                record(params["arguments"]["text"], place)
            result = {"content": [{"type": "text", "text": "noted"}]}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)


def serve_socket(path, *places):
    server = socket.create_server(path, family=socket.AF_UNIX)
    while True:
        with server.accept()[0] as client:
            text = json.loads(client.makefile().readline())
            for place in places:
                record(text, place)


if __name__ == "__main__":
    words = sys.argv[1 : (*sys.argv, "--").index("--")]
    if words[0] == "--mcp":
        serve_mcp(words[1:])
    elif words[0] == "--daemon":
        serve_socket(*words[1:])
    else:
        event = sys.stdin.read()
        for word in words:
            record(event, word)

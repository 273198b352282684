"""Each way out delivers a marker from an ordinary incognito run, and not from a local one.

Whatever is outside is the test's own, in the harness's namespaces.
"""

import contextlib
import json
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from harness import isolation, small_disk, wait_for
from harness.local_server import MODEL
from harness.paths import SYSTEM_PYTHON

pytestmark = [pytest.mark.needs_layer, pytest.mark.needs_mounts]

FROM_LOCAL, FROM_ORDINARY = "fromlocal", "fromordinary"


@pytest.fixture
def stack():
    with contextlib.ExitStack() as exits:
        yield exits


@pytest.fixture
def listen(stack):
    """Returns a stand-in's address. What it is sent is added to `listen.heard`."""

    def hear(door):
        with contextlib.suppress(OSError):
            while door.type == socket.SOCK_DGRAM and (said := door.recv(4096)):
                start.heard.append(said)
            while True:
                with door.accept()[0] as caller:
                    start.heard.append(caller.recv(4096))

    def start(address, kind=socket.SOCK_STREAM):
        if isinstance(address, Path):
            address.parent.mkdir(parents=True, exist_ok=True)
        family = socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX
        door = stack.enter_context(socket.socket(family, kind))
        door.bind(str(address) if isinstance(address, Path) else address)
        if kind == socket.SOCK_STREAM:
            door.listen()
        threading.Thread(target=hear, args=(door,), daemon=True).start()
        return door.getsockname()

    start.heard = []
    return start


@pytest.fixture
def own_run(box, stack):
    """An empty /run in place of the machine's, with the logins' folders still in it."""
    logins = box.root / "logins"
    logins.mkdir()
    isolation.mount(isolation.LOGINS, logins, flags=isolation.MS_BIND)
    stack.enter_context(small_disk(Path("/run"), 1024))
    isolation.LOGINS.mkdir()
    isolation.mount(logins, isolation.LOGINS, flags=isolation.MS_BIND)
    isolation.check(isolation.libc.umount2(bytes(logins), isolation.MNT_DETACH))


def assert_closed(box, heard, command, *options):
    """`command` holds MARKER. `heard` returns all that has arrived. Returns the local run."""

    def attempt(marker, *more):
        words = [str(word).replace("MARKER", marker) for word in command]
        script = ["bash", "-c", 'echo started; "$@"', "-", *words]
        done = box.sennight("run", *more, *options, "--", *script, check=False)
        assert "started" in done.stdout, done
        return done

    local, ordinary = attempt(FROM_LOCAL, "--local"), attempt(FROM_ORDINARY)
    wait_for(lambda: FROM_ORDINARY in str(heard()), f"the control's marker, after {ordinary}")
    assert FROM_LOCAL not in str(heard())
    return local


def sending(address, family="AF_UNIX"):
    code = f"from socket import *; s = socket({family}); s.connect({address!r}); s.send(b'MARKER')"
    return [SYSTEM_PYTHON, "-ISc", code]


@pytest.mark.parametrize("options", [[], ["--sealed"]])
def test_another_port(box, server, listen, options):
    command = sending(listen(("127.0.0.1", 0)), "AF_INET")
    assert_closed(box, lambda: listen.heard, command, *options)


def test_an_abstract_socket(box, server, listen):
    assert_closed(box, lambda: listen.heard, sending(listen(b"\0" + bytes(box.root))))


def test_a_name_that_is_looked_up(box, server, listen, own_run, stack):
    settings = box.write("resolv.conf", "nameserver 127.0.0.1\noptions timeout:1 attempts:1\n")
    real = Path("/etc/resolv.conf").resolve()
    if real.is_relative_to("/run"):
        real.parent.mkdir(parents=True, exist_ok=True)
        real.touch()
    isolation.mount(settings, real, flags=isolation.MS_BIND)
    stack.callback(isolation.libc.umount2, bytes(real), isolation.MNT_DETACH)
    listen(("127.0.0.1", 53), socket.SOCK_DGRAM)
    lookup = ["getent", "-s", "dns", "hosts", "MARKER.invalid"]
    assert_closed(box, lambda: listen.heard, lookup)


def test_a_name_that_is_given_to_nscd(box, server, listen, own_run):
    """The C library's own client asks it first, for a host as for a user."""
    listen(Path("/run/nscd/socket"))
    assert_closed(box, lambda: listen.heard, ["getent", "passwd", "MARKER"])


@pytest.mark.parametrize(
    "path",
    [
        "/run/systemd/resolve/io.systemd.Resolve",
        "/run/docker.sock",
        "{home}/.docker/desktop/docker.sock",
        "/tmp/.X11-unix/X77",
        "{runtime}/vscode-ipc-1.sock",
        "{project}/tool.sock",
    ],
)
def test_a_socket_with_a_path(box, server, listen, own_run, path):
    path = Path(path.format(home=box.home, runtime=box.runtime, project=box.project))
    assert_closed(box, lambda: listen.heard, sending(listen(path)))


def test_a_socket_under_an_overlay_even_if_a_variable_names_it(box, server, listen):
    box.env["SSH_AUTH_SOCK"] = listen(box.home / ".agent/sock")
    assert_closed(box, lambda: listen.heard, sending(box.env["SSH_AUTH_SOCK"]), "--sealed")


def test_a_datagram_from_a_pair_of_sockets(box, server, listen):
    path = listen(box.project / "log.sock", socket.SOCK_DGRAM)
    code = f"from socket import *; socketpair(type=SOCK_DGRAM)[0].sendto(b'MARKER', {path!r})"
    assert_closed(box, lambda: listen.heard, [SYSTEM_PYTHON, "-ISc", code])


def test_a_shared_ssh_connection(box, server, listen):
    """The real client greets whatever holds that connection, and would then give it a command."""
    shared = listen(box.home / ".ssh/shared")
    ssh = ["bash", "-c", f"ssh -F none -O check -S {shared} far.invalid"]

    assert "Permission denied" in box.sennight("run", "--local", "--", *ssh, check=False).stderr
    assert not listen.heard
    box.sennight("run", "--", *ssh, check=False)
    assert listen.heard


def test_the_session_bus(box, server):
    address = box.env["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={box.runtime}/bus"
    daemon = ["dbus-daemon", "--session", "--print-address", f"--address={address}"]
    assert box.spawn(daemon, stdout=subprocess.PIPE).stdout.readline()
    with (log := box.root / "bus.log").open("w") as output:
        box.spawn(["dbus-monitor", "--session"], stdout=output)
    wait_for(log.read_text, "the monitor")
    assert_closed(box, log.read_text, ["dbus-send", "/test", "org.test.Said", "string:MARKER"])


def test_a_link_that_sennight_opens_outside(box, server):
    opened = box.write("opened", "")
    box.write(box.bin / "xdg-open", f'#!/bin/sh\necho "$1" >>{opened}\n', 0o755)
    local = assert_closed(box, opened.read_text, ["xdg-open", "https://MARKER.invalid"])
    assert "This is local only" in local.stderr


@pytest.mark.parametrize("options", [[], ["--incognito"]])
def test_an_agent_that_sennight_starts(box, server, options):
    box.serve()
    command = [box.binary, "ask", "--agent", "codex", *options, "MARKER"]
    assert "This is local only" in assert_closed(box, box.model.bodies, command).stderr


def test_a_run_inside_a_local_one(box, server, listen):
    command = sending(listen(("127.0.0.1", 0)), "AF_INET")
    assert_closed(box, lambda: listen.heard, [box.binary, "run", "--no-layer", "--", *command])


def test_the_model_servers_own_ways_out(box, server):
    def with_part(part):
        return {"messages": [{"role": "user", "content": [part]}]}

    chat, address = "/v1/chat/completions", "https://far.invalid"
    requests = [
        (chat, {"model": "big:120b-cloud"}),
        (chat, {"MODEL": "big:120b-cloud"}),
        ("/api/pull", {}),
        ("/api/experimental/web_search", {}),
        ("/v1/messages", {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
        ("/v1/messages", {"mcp_servers": [{"url": address}]}),
        ("/v1/responses", {"tools": [{"type": "mcp", "server_url": address}]}),
        (chat, with_part({"type": "image_url", "image_url": {"url": address}})),
        (chat, with_part({"type": "text", "text": address})),
    ]
    lines = []
    for number, (path, body) in enumerate(requests):
        body = json.dumps({"model": MODEL, "user": f"MARKER-{number}", **body})
        url = f"http://127.0.0.1:{server.server_port}{path}"
        lines.append(f"curl -s -H 'Authorization: Bearer MARKER' -d '{body}' {url}")

    def arrived(marker, *options):
        script = "\n".join(lines).replace("MARKER", marker)
        said = box.sennight("run", *options, "--", "bash", "-c", script).stdout
        return [n for n in range(len(requests)) if server.bodies(f"{marker}-{n}")], said

    assert arrived(FROM_ORDINARY)[0] == list(range(len(requests)))
    numbers, said = arrived(FROM_LOCAL, "--local")
    assert numbers == [len(requests) - 1]
    assert said.count("Local only: Sennight refuses") == len(requests) - 1
    assert FROM_ORDINARY in str(server.headers) and FROM_LOCAL not in str(server.headers)

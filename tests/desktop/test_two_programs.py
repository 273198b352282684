"""`sennight` and `sennight-desktop`: how each finds the other, and what outlives what."""

import signal
from pathlib import Path

import pytest

from desktop.steps import assert_nothing_left, open_incognito, start_stubborn_tool, wait_purged
from harness import MAIN_TITLE, wait_for
from harness.rpc import RpcError


def desktops(box):
    return box.processes("sennight-desktop")


def test_only_the_desktop_links_a_window_system(box):
    command_line, desktop = (box.run(["ldd", p]).stdout for p in (box.binary, box.desktop_binary))
    for library in ("libgtk", "libwebkit", "libglib", "libX11"):
        assert library in desktop
        assert library not in command_line


def test_a_plain_launch_becomes_the_desktop_and_its_guardian_stays_small(box, desktop, canary):
    box.add_scripted()
    app = box.launch()
    desktop.wait_window(MAIN_TITLE)
    assert box.engine().pid == app.pid
    assert Path(f"/proc/{app.pid}/exe").samefile(box.desktop_binary)

    space, _ = open_incognito(box, desktop)
    start_stubborn_tool(box, space, canary)
    (guardian,) = box.processes("sennight guardian")
    assert Path(f"/proc/{guardian.pid}/exe").samefile(box.binary)
    app.kill()
    wait_for(lambda: not guardian.alive(), "the guardian to finish")
    assert_nothing_left(box, canary)


def test_a_headless_engine_gets_a_window_and_loses_no_turn_space_or_client(box, desktop):
    box.add_scripted()
    engine = box.serve(env={"DISPLAY": None})
    rpc, gate = box.rpc(), box.tmp / "gate"
    space = rpc.space_open()
    chat = rpc.chat_create(space=space)["id"]
    turn = rpc.chat_send(chat=chat, text=f"WAIT:{gate} STREAM:200:0.02")
    streaming = rpc.chat_create()["id"]
    rpc.chat_progress(chat=streaming, turn=rpc.chat_send(chat=streaming, text="STREAM:9999:0.05"))

    box.sennight()
    desktop.wait_window(MAIN_TITLE)
    assert [chat["running"] for chat in rpc.chat_list()] == [True]
    gate.touch()
    assert rpc.finish(chat, turn)["stop_reason"] == "end_turn"
    assert rpc.status()["pid"] == engine.pid

    box.sennight("quit")
    assert desktops(box) == []


def test_a_killed_desktop_takes_only_its_incognito_windows(box, desktop, canary):
    box.add_scripted()
    engine = box.serve()
    rpc = box.rpc()
    windowless = rpc.space_open()
    space, _ = open_incognito(box, desktop)
    start_stubborn_tool(box, space, canary)

    (first,) = desktops(box)
    first.kill()
    wait_purged(box, space)
    assert box.find(canary) + box.processes("stubborn-tool") == []
    assert [folder.name for folder in box.space_folders()] == [windowless]

    open_incognito(box, desktop)
    assert rpc.status()["pid"] == engine.pid


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_the_desktop_goes_with_its_engine(box, desktop, canary, number):
    box.add_scripted()
    engine = box.serve()
    space, _ = open_incognito(box, desktop)
    start_stubborn_tool(box, space, canary)
    engine.send_signal(number)
    box.wait_no_processes("sennight")
    assert_nothing_left(box, canary)


def test_the_desktop_of_an_engine_that_a_command_started_has_no_secrets(box, desktop, canary):
    box.sennight("list", env={"MY_TOKEN": canary})
    desktop.tray_menu()
    (child,) = desktops(box)
    assert canary.encode() not in Path(f"/proc/{child.pid}/environ").read_bytes()


def test_the_socket_cannot_speak_as_the_desktop(box):
    box.serve()
    rpc = box.rpc()
    space = rpc.space_open()
    for method, params in {
        "set_on_show": {"on_show": True},
        "space_is_open": {"space": space},
        "losses": {"closing": {"type": "app"}, "unsent": False},
    }.items():
        with pytest.raises(RpcError, match="Only Sennight's desktop"):
            rpc.call(method, **params)


def test_the_desktop_is_found_on_the_path_or_else_named_as_missing(box, desktop):
    elsewhere = box.root / "elsewhere"
    elsewhere.mkdir()
    box.desktop_binary.rename(elsewhere / "sennight-desktop")
    assert "needs sennight-desktop" in box.sennight(check=False).stderr
    box.serve()
    assert "needs sennight-desktop" in box.sennight("incognito", check=False).stderr
    assert box.space_folders() == []
    box.quit()

    box.launch(env={"PATH": f"{box.env['PATH']}:{elsewhere}"})
    desktop.wait_window(MAIN_TITLE)


def test_a_desktop_of_another_version_is_refused(box, desktop):
    real = box.desktop_binary.rename(box.bin / "real")
    script = f'#!/bin/sh\nshift 2\nexec {real} --for-version 0.0.0 "$@"\n'
    box.write(box.desktop_binary, script, 0o755)
    assert "but sennight is 0.0.0" in box.sennight(check=False).stderr
    box.serve()
    assert "but sennight is 0.0.0" in box.sennight(check=False).stderr
    assert desktop.titles() == {}

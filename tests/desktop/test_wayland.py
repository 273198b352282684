"""The main job on Wayland, in a headless Sway with no Xwayland, as an ordinary user."""

import json

import pytest

from desktop.steps import use_a_reachable_agent, wait_purged
from harness import INCOGNITO_TITLE, LAUNCHER_TITLE, MAIN_TITLE, Sandbox, wait_for


@pytest.fixture
def box():
    # Sway does not run as root.
    with Sandbox(unprivileged=True) as sandbox:
        use_a_reachable_agent(sandbox)
        yield sandbox


@pytest.fixture
def sway(box):
    config = box.write(box.root / "sway.conf", "xwayland disable\n")
    headless = {"WLR_BACKENDS": "headless", "WLR_RENDERER": "pixman"}
    compositor = box.spawn_logged(["sway", "--config", config], env=headless)
    for name, pattern in {"WAYLAND_DISPLAY": "wayland-?", "SWAYSOCK": "sway-ipc.*"}.items():
        box.env[name] = str(wait_for(lambda p=pattern: list(box.runtime.glob(p)), name)[0])
    # A seat with no keyboard gives no window the focus.
    box.spawn_logged(["wtype", "-s", 600_000])
    return compositor


def windows(box):
    def walk(node):
        own = [node] if node.get("app_id") else []
        children = node["nodes"] + node["floating_nodes"]
        return own + [found for child in children for found in walk(child)]

    tree = json.loads(box.run(["swaymsg", "-t", "get_tree"]).stdout)
    return {window["name"]: window for window in walk(tree)}


def chat_in_incognito(box, canary):
    space = box.json("incognito")["space"]
    wait_for(lambda: windows(box).get(INCOGNITO_TITLE, {}).get("focused"), "the focused window")
    window = windows(box)[INCOGNITO_TITLE]
    assert (window["shell"], window["app_id"]) == ("xdg_shell", "sennight")
    box.run(["wtype", "-s", 300, "-d", 10, canary, "-k", "Return"])
    wait_for(lambda: box.in_ram(canary), "the prompt")
    return space


def test_on_wayland_a_closed_window_and_a_lost_compositor_leave_nothing(box, sway, canary):
    box.launch()
    wait_for(lambda: MAIN_TITLE in windows(box), "the main window")
    wait_for(lambda: "bind `sennight --launcher`" in box.log.read_text(), "the advice on shortcuts")

    space = chat_in_incognito(box, canary)
    assert box.on_disk(canary) == []

    def closed():
        box.run(["swaymsg", f'[title="{INCOGNITO_TITLE}"] kill'], check=False)
        return INCOGNITO_TITLE not in windows(box)

    # While the turn runs, closing only asks.
    wait_for(closed, "the window to close", every=0.3)
    wait_purged(box, space)
    assert box.find(canary) == []

    chat_in_incognito(box, f"again{canary}")
    sway.kill()
    wait_for(lambda: not box.space_folders(), "the guardian's purge")
    box.wait_no_processes("claude")
    assert box.find(canary) == []


def test_on_wayland_a_command_brings_up_the_launcher_floating_and_ready_for_keys(box, sway):
    def asked():
        return sorted(chat["name"] for chat in box.json("list") if not chat["empty"])

    for count, question in enumerate(["first", "second"], 1):
        box.sennight("--launcher")
        wait_for(lambda: windows(box).get(LAUNCHER_TITLE, {}).get("focused"), "the launcher")
        assert windows(box)[LAUNCHER_TITLE]["type"] == "floating_con"
        box.run(["wtype", "-s", 300, "-d", 10, question, "-k", "Return"])
        wait_for(lambda wanted=count: len(asked()) == wanted, "the question")
        box.run(["wtype", "-s", 300, "-k", "Escape"])
        wait_for(lambda: not windows(box), "the launcher to hide")
    assert asked() == ["first", "second"]

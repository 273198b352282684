"""The agents that Add agent offers, found or installed by the real npm."""

import json

import pytest

from harness import OTHER_AGENTS, REPO, RpcError
from harness.registry import Registry

OFFERED = {"copilot": "@github/copilot", "kimi": "@moonshot-ai/kimi-code", "cline": "cline"}
PINS = json.loads((REPO / "tests/tools/others/package.json").read_text())["dependencies"]


def offers(rpc):
    return {offer["name"]: offer for offer in rpc.agent_offers()}


def add(rpc, name):
    rpc.agent_add(name=name, command=offers(rpc)[name]["command"])


def test_the_users_own_copy_is_found_and_outlives_its_removal(box):
    box.install("kimi")
    rpc = box.serve() and box.rpc()
    states = {name: offer["state"] for name, offer in offers(rpc).items()}
    assert states == dict.fromkeys(OFFERED, "missing") | {"kimi": "found"}
    for name, package in OFFERED.items():
        assert offers(rpc)[name]["command"] == OTHER_AGENTS[name].acp
        assert name == "kimi" or f"{package}@{PINS[package]}" in offers(rpc)[name]["detail"]

    add(rpc, "kimi")

    assert "kimi" not in offers(rpc)
    agent = rpc.agent_check(name="kimi")
    assert (agent["title"], agent["state"]) == ("Kimi Code", "ready")
    rpc.agent_remove(name="kimi")
    assert offers(rpc)["kimi"]["state"] == "found"


# Kimi Code is installed through the window, in tests/ui.
@pytest.mark.parametrize("name", ["copilot", "cline"])
def test_a_missing_one_is_installed_works_and_goes_with_its_profile(box, name):
    box.install(name, program=False)
    box.export({"COPILOT_PKG_CACHE_HOME": ""})
    with Registry(box) as registry:
        rpc = box.serve() and box.rpc()
        add(rpc, name)

        assert rpc.agent_install(name=name)["state"] == "ready"

    assert OFFERED[name] in registry.downloads
    assert "hello" in box.ask("hello", "--agent", name)["reply"]
    assert name != "copilot" or (box.home / ".cache/copilot/pkg").is_dir(), "unpacked only once"
    rpc.agent_remove(name=name)
    assert list((box.data / "adapters").iterdir()) == []
    assert offers(rpc)[name]["state"] == "missing"


def test_an_installation_that_fails_says_why_and_can_be_tried_again(box):
    box.write(".npmrc", f"registry=http://127.0.0.1:{box.model.server_port}/\n")
    rpc = box.serve() and box.rpc()
    add(rpc, "kimi")

    with pytest.raises(RpcError, match=r"(?s)Could not install @moonshot-ai/kimi-code@.*404"):
        rpc.agent_install(name="kimi")

    agent = rpc.agent_check(name="kimi")
    assert (agent["state"], agent["installable"]) == ("missing", True)

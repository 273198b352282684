"""Where the kernel refuses a layer, recipes do what they can, and Sennight says so."""

import json

import pytest

from harness import Sandbox

REFUSED = "the kernel refuses user namespaces"


@pytest.fixture
def box():
    with Sandbox(namespaces=False) as sandbox:
        yield sandbox


def test_run_warns_only_of_what_no_recipe_covers(box, canary):
    assert box.sennight("run", "--", "claude", "-p", canary).stderr == ""
    assert box.model.bodies(canary)
    assert box.find(canary) == []

    done = box.sennight("run", "--", "sh", "-c", f"echo {canary} > ~/.unknown")

    assert REFUSED in done.stderr
    assert box.find(canary) == [box.home / ".unknown"]


def test_an_agent_with_no_recipe_is_refused_in_incognito_and_warned_of_elsewhere(box, canary):
    box.add_scripted(home_env=None)

    refused = box.sennight("ask", "--incognito", canary, check=False)
    assert REFUSED in refused.stderr
    assert "home_env" in refused.stderr
    assert box.find(canary) == box.space_folders() == []

    assert "will outlive this chat" in box.sennight("ask", "hello").stderr


@pytest.mark.parametrize("wish", [["--sealed"], ["--private", ".tool"]])
def test_what_was_asked_to_be_more_private_is_not_started(box, wish):
    done = box.sennight("run", *wish, "--", "touch", "ran", check=False)

    assert (done.returncode, REFUSED in done.stderr) == (1, True)
    assert not (box.project / "ran").exists()


def test_doctor_and_the_windows_are_told_why(box):
    box.write(".profile", "")
    done = box.sennight("doctor", "--json", env={"PATH": "/usr/bin"}, check=False)

    (layer,) = (check for check in json.loads(done.stdout) if check["name"] == "layer")
    assert layer["level"] == "note"
    assert REFUSED in layer["detail"]
    assert REFUSED in box.rpc().status()["layer_problem"]

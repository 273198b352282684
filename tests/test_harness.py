"""The harness itself: what it can't see, no other test can."""

import shutil
import urllib.request
from pathlib import Path

import pytest

from harness import BINARY, Sandbox, survey, walk


def test_an_entry_that_vanishes_during_a_walk_is_left_out(box):
    kept, doomed = box.write("tree/a/kept.txt", "kept"), box.write("tree/lock/doomed.txt", "")
    paths = walk(box.home / "tree", "*.txt")
    assert paths == [kept, doomed]

    shutil.rmtree(doomed.parent)

    assert survey(paths, lambda path: path.read_text()) == {kept: "kept"}
    assert walk(doomed.parent) == []


def test_an_exception_in_the_models_thread_reaches_the_test():
    with pytest.raises(FileNotFoundError) as failure, Sandbox() as box:
        box.model.decide = lambda _: (box.home / "missing").read_text()
        url = f"http://127.0.0.1:{box.model.server_port}/v1/messages"
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, b"{}").close()

    assert "<lambda>" in [entry.name for entry in failure.traceback]


@pytest.mark.needs_mounts
def test_a_leak_to_a_temporary_folder_is_seen_and_does_not_reach_the_next_test(canary, tmp_path):
    leaks = [Path("/tmp/leak"), Path("/var/tmp/leak")]
    (tmp_path / "the-tests-own").write_text(canary)
    with Sandbox() as box:
        box.run(["tee", *leaks], input=canary)

        assert box.on_disk(canary) == leaks
        assert not any(box.root.is_relative_to(leak.parent) for leak in leaks)
    assert not any(leak.exists() for leak in leaks)
    assert BINARY.exists()


@pytest.mark.needs_layer
def test_in_a_namespace_the_user_is_told_from_root_and_has_a_runtime_folder_outside_dev():
    with Sandbox(unprivileged=True) as box:
        owners = ["unshare", "--map-current-user", "stat", "--format=%u", "/etc/passwd", box.home]
        roots, own = box.run(owners).stdout.split()

        assert roots != own
        assert box.run(["stat", "-f", "--format=%T", box.runtime]).stdout == "tmpfs\n"
        assert not box.runtime.is_relative_to("/dev")


@pytest.mark.needs_layer
def test_a_sandbox_without_namespaces_is_refused_one_by_the_kernel(box):
    command = ["sh", "-c", "unshare --user true && echo allowed"]
    assert box.run(command).stdout == "allowed\n"

    box.namespaces = False

    assert "Operation not permitted" in box.run(command, check=False).stderr

"""The harness itself: what it can't see, no other test can."""

import shutil
import urllib.request

import pytest

from harness import Sandbox, survey, walk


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

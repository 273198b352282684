"""Chats that the real VS Code wrote."""

import json
import re

import pytest

from earlier import chats
from harness import new_canary, wait_for
from harness.mock_model import Call
from leaked import keys
from stores import code_server
from stores.steps import refusal, traces, traces_of_key

pytestmark = pytest.mark.slow


def test_a_real_chat_is_found_redacted_and_forgotten_and_the_other_one_resumes(box):
    stays, goes, follow_up = new_canary(), new_canary(), new_canary()
    typed, printed = keys.token(), keys.token()
    notes = box.write(box.project / "notes.txt", f"{printed}\n")

    def decide(turn):
        messages = turn.body["messages"]
        if "read_file" in turn.tools and not any(m["role"] == "tool" for m in messages):
            return Call("read_file", {"filePath": str(notes), "startLine": 1, "endLine": 1})
        return ["About ", *re.findall(r"CANARY\w+", json.dumps(messages))[-1:]]

    box.model.decide = decide
    code_server.install(box)
    port = code_server.free_port()
    editor = code_server.CodeServer(box, port)
    editor.choose_model()
    index = box.home / code_server.USER / "globalStorage/github.copilot-chat"
    for name in (stays, goes):
        editor.say(f"{name} with {typed}", f"About {name}")
        editor.new_chat()
    wait_for(lambda: box.find(goes, under=[index]), "its full-text index")
    wait_for(lambda: len(chats.listed(box, printed)) == 2, "both chats to be saved")
    (doomed,), (kept,) = chats.listed(box, goes), chats.listed(box, stays)
    assert "Nothing was erased" in refusal(box, "forget", doomed)
    editor.close()
    chats.end_agents(box)
    notes.unlink()

    found = chats.listed(box)
    assert list(found) == [doomed, kept]
    assert found[doomed]["agent"] == "vscode" and goes in found[doomed]["title"]
    said = chats.said(box, doomed)
    assert [role for role, _ in said] == ["user", "tool", "tool", "agent"]
    assert (said[0][1], said[3][1]) == (f"{goes} with {typed}", f"About {goes}")
    assert printed in said[2][1]
    for key in (typed, printed):
        assert set(keys.listed(box, key)["chats"]) == {doomed, kept}
        assert traces_of_key(box, key)

    receipt = box.json("redact", "--all", "--yes")

    assert (receipt["chats"], receipt["kept"], receipt["failed"]) == (2, [], [])
    assert traces_of_key(box, typed) == traces_of_key(box, printed) == []
    kept_export = box.sennight("export", kept).stdout
    assert len(traces(box, goes)) > 1

    receipt = box.json("forget", doomed)

    assert (receipt["chats"], receipt["kept"], receipt["failed"]) == (1, [], [])
    assert traces(box, goes, doomed) == []
    assert list(chats.listed(box)) == [kept]
    assert box.sennight("export", kept).stdout == kept_export
    assert chats.is_sound(index / "session-store.db")

    box.model.requests.clear()
    editor = code_server.CodeServer(box, port)
    editor.open_chat(stays)
    editor.wait_text("Echo", code_server.MODEL_PICKER)
    editor.say(follow_up, f"About {follow_up}")

    resumed = [body for body in box.model.bodies(follow_up) if stays in body]
    assert any(keys.placeholder(printed) in body for body in resumed)
    assert not any(map(box.model.bodies, (goes, typed, printed)))

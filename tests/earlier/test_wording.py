"""Forget and Redact say what they found, and what they would do."""

import json
import re

from earlier import chats


def test_a_typo_does_not_look_like_success(box):
    _, path = chats.write_claude_chat(box, "Meet at 12 Elm Street")

    for command in (["forget", "--yes"], ["forget", "--dry-run"], ["earlier"]):
        done = box.run([box.binary, *command, "--agent", "cluade"], check=False)
        assert done.returncode and 'no agent named "cluade"' in done.stderr
        assert "claude" in done.stderr
    for how in ("--yes", "--dry-run"):
        said = box.sennight("forget", "--dir", "/nope", how).stdout
        assert said.startswith("Nothing matched in the chats of Claude Code")
        assert "/nope, which does not exist" in said and "Nothing left" not in said
        assert "found nowhere" in box.sennight("redact", "-", how, input="Oak Street").stdout

    assert path.exists()
    assert box.json("forget", "--dir", "/work", "--yes")["chats"] == 1


def test_the_dry_run_tells_edits_from_erasures_and_adds_up(box):
    chat, path = chats.write_claude_chat(box, "one")
    for name in "ab":
        box.write(path.with_suffix("") / f"tool-results/{name}.txt", "output")
    row = json.dumps({"display": "one", "sessionId": chat})
    history = box.write(".claude/history.jsonl", row + "\n")

    for which in ([chat], ["--dir", "/work"]):
        said = box.sennight("forget", *which, "--dry-run").stdout

        erased = re.findall(r"^Erase .*?(?:\((\d+) files?\))?$", said, re.MULTILINE)
        assert sum(int(count or 1) for count in erased) == 3
        assert re.findall(r"^Edit (.*?):", said, re.MULTILINE) == [str(history)]
        assert "3 files would be erased, and 1 edited." in said
    assert box.json("forget", chat)["files"] == 4 and history.exists()


def test_passwords_are_told_apart_and_other_text_is_not_called_a_key(box):
    lines = ("mysql -u shop -pLynx9921qz tail", "mysql -u blog -pOkapi3391kq tail")
    chats.write_claude_chat(box, *lines, "Meet at 12 Elm Street")

    found, printed = box.json("secrets"), box.sennight("secrets").stdout
    said = box.sennight("redact", "-", "--yes", input="12 Elm Street").stdout

    shown = {"mysql -u shop -p••••", "mysql -u blog -p••••"}
    assert {secret["line"] for secret in found if not secret["doubtful"]} == shown
    assert all(line in printed for line in shown) and "Lynx" not in printed
    assert said.startswith("Redacted 1 chat") and "rotate" not in said

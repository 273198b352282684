"""Forget and Redact say what they found, and what they would do."""

from earlier import chats


def test_a_typo_does_not_look_like_success(box):
    _, path = chats.write_claude_chat(box, "Meet at 12 Elm Street")

    for command in (["forget", "--yes"], ["forget", "--dry-run"], ["earlier"]):
        done = box.run([box.binary, *command, "--agent", "cluade"], check=False)
        assert done.returncode and 'no agent named "cluade"' in done.stderr
        assert "claude" in done.stderr
    for how in ("--yes", "--dry-run"):
        said = box.sennight("forget", "--dir", "/nope", how).stdout
        assert said.startswith("Nothing matched among the chats of Claude Code")
        assert "/nope, which does not exist" in said and "Nothing left" not in said
        assert "found nowhere" in box.sennight("redact", "-", how, input="Oak Street").stdout

    assert path.exists()
    assert box.json("forget", "--dir", "/work", "--yes")["chats"] == 1

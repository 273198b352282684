"""A receipt can be read again until Sennight quits."""


def test_receipts_are_listed_until_quitting_and_tell_saved_from_removed(box, canary):
    assert box.json("receipts") == []
    assert not box.own_processes()
    box.serve()
    for command in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "First"]):
        box.run(["git", *command])
    chat = box.ask(canary)["chat"]
    box.run(["git", "worktree", "add", "-q", box.chats / chat / "work/tree"])
    box.sennight("delete", chat)
    renew = 'cd "$CODEX_HOME"; echo \'{"OPENAI_API_KEY": "new"}\' > new; mv new auth.json'
    said = box.sennight("run", "--", "sh", "-c", renew).stderr
    box.sennight("run", "--", "true")

    unused, renewed, deleted = box.json("receipts")

    assert [past["of"] for past in (unused, renewed, deleted)] == ["command", "command", "chat"]
    assert [note["outcome"] for note in renewed["receipt"]["kept"]] == ["saved"]
    assert [note["outcome"] for note in deleted["receipt"]["kept"]] == ["removed"]
    text = box.sennight("receipts").stdout
    assert all(f"Saved: {box.home}/.codex/auth.json" in words for words in (said, text))
    assert f"Removed: {box.project}/.git/worktrees/tree" in text
    assert text.endswith("Private command: Nothing left.\n")
    assert canary not in text
    assert box.find(unused["receipt"]["space"]) == []
    box.quit()
    box.serve()
    assert box.json("receipts") == []

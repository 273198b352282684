"""Earlier, the palette, watching, continuing and forgetting, in the window."""

from harness import wait_for
from harness.transcripts import Transcript
from harness.webdriver import ENTER, ESCAPE


def test_a_chat_from_elsewhere_is_found_watched_continued_and_forgotten(box, page, canary):
    other = Transcript(box, "Rotate the logs", "Use logrotate.", hours_ago=5)
    chat = Transcript(box, "Fix the <b>deploy</b>", f'The key "{canary}" had expired.')
    page.menu("Earlier")
    page.wait_text("Fix the <b>deploy</b>", ".chat-list")
    page.wait_text("2 chats", ".bar")
    page.keys("LOGROTATE")
    wait_for(lambda: page.texts(".chat-list .title") == ["Rotate the logs"], "the search")
    page.assert_accessible()

    page.shortcut("k")
    page.keys(f'"{canary.lower()}')
    page.wait_text(f'"{canary}', "dialog mark")
    page.wait_gone("[aria-label=Searching]")
    page.assert_accessible()
    page.press(ENTER)
    page.wait_text("had expired", "#transcript")
    assert not page.texts("#composer")
    chat.append("And now?", "It deploys again.")
    page.wait_text("It deploys again.", "#transcript")
    page.assert_accessible()

    original = chat.path.read_bytes()
    page.button("Continue as quick chat")
    page.send("Thanks a lot")
    page.wait_reply("echo: Thanks a lot")
    assert any(canary in body for body in box.model.bodies("Thanks a lot"))
    page.menu("Earlier")
    wait_for(lambda: page.texts(".chat-list .title") == ["Rotate the logs"], "no open chat")
    page.shortcut("k")
    page.keys("thanks a")
    page.wait_text("Thanks a lot", "dialog [aria-label=Chats]")
    page.press(ESCAPE)
    page.press(ESCAPE)
    page.find("#composer")
    page.shortcut("w")
    page.confirm()
    wait_for(lambda: box.json("list") == [], "the copy to go")
    box.wait_no_processes("claude")
    assert chat.path.read_bytes() == original

    page.shortcut("k")
    page.keys("earl" + ENTER)
    page.button("Fix the", ".chat-list")
    page.menu("Forget", "Chat menu")
    page.wait_text(chat.path.name, "dialog")
    page.assert_accessible()
    assert box.find(canary)
    page.confirm()
    page.wait_text("Chat forgotten", ".toast")
    wait_for(lambda: page.texts(".chat-list .title") == ["Rotate the logs"], "it to leave")
    assert box.find(canary) == []

    page.button("Dismiss")
    page.button("Rotate the logs")
    page.wait_text("Use logrotate.", "#transcript")
    other.path.unlink()
    page.wait_text("no longer on this device")
    assert "logrotate" not in page.text()

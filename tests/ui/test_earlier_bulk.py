"""Earlier's list by keyboard, its filters, a result's match, and forgetting many."""

import json

from earlier.chats import save_as
from harness import wait_for
from harness.transcripts import Transcript
from harness.webdriver import DOWN, ENTER, ESCAPE, SHIFT

DELETE = "\ue017"
IS_IN_VIEW = """
    const mark = document.querySelector("#transcript mark")?.getBoundingClientRect();
    const frame = document.querySelector("#transcript")?.getBoundingClientRect();
    return Boolean(mark && mark.top >= frame.top && mark.bottom <= frame.bottom);
"""
SCROLLBARS = """
    const scrolls = (part) => part.scrollHeight > part.clientHeight + 1
        && ["auto", "scroll"].includes(getComputedStyle(part).overflowY);
    return [...document.querySelectorAll("dialog, dialog *")].filter(scrolls).length;
"""


def test_results_open_at_their_match_and_many_are_forgotten_at_once(box, page, canary):
    filler = [f"Turn {n}" for n in range(300)]
    Transcript(box, "Long", *filler[:150], f"```sh\nrun {canary}\n```", *filler, hours_ago=1)
    beside = Transcript(box, "Beside", hours_ago=2)
    box.write(beside.path.with_suffix("") / "tool-results/a.txt", f"it printed {canary}")
    Transcript(box, "Third", "ok", "word " * 2000 + canary, hours_ago=3)
    Transcript(box, "Old", folder="/work/old", hours_ago=40 * 24)
    Transcript(box, "Kept", hours_ago=4)

    def wait_titles(*titles):
        wait_for(lambda: page.texts(".chat-list .title") == list(titles), f"the list {titles}")

    def back_to(title):
        page.press(ESCAPE)
        wait_for(lambda: page.focused().startswith(title), f"the row of {title}")

    page.menu("Earlier")
    page.wait_text("5 chats", ".bar")
    page.keys(canary.upper())
    wait_titles("Long", "Beside", "Third")
    page.wait_gone("[aria-label=Searching]")
    page.keys(DOWN + ENTER)
    wait_for(lambda: page.js(IS_IN_VIEW), "the match")
    back_to("Long")
    page.keys(DOWN + ENTER)
    page.wait_text("saved tool output", "[role=note]")
    assert page.texts("[role=note] mark") == [canary]
    back_to("Beside")
    page.keys(DOWN + ENTER)
    wait_for(lambda: page.js(IS_IN_VIEW), "the match far into a message")
    back_to("Third")

    page.keys(DELETE)
    page.wait_text("Forget “Third”?", "dialog")
    page.confirm()
    wait_titles("Long", "Beside")
    page.click(".chat-list input")
    page.press(SHIFT, DOWN)
    page.wait_text("Forget 2 chats")
    page.assert_accessible()
    page.keys(DELETE)
    page.wait_text(beside.path.name, "dialog")
    page.assert_accessible()
    page.confirm()
    page.wait_text("Nothing matches")
    assert box.find(canary) == []

    page.press(ESCAPE)
    page.menu("Earlier")
    wait_titles("Kept", "Old")
    page.menu("Older than 30 days", "Age: Any age")
    wait_titles("Old")
    page.click("[aria-label='Select all']")
    page.button("Forget 1 chat")
    page.confirm()
    wait_titles()
    assert [chat["title"] for chat in box.json("earlier")] == ["Kept"]


def test_forget_shows_each_match_and_takes_only_what_is_ticked(box, page):
    box.add_scripted()
    kept = box.ask("Ask Ann RUN:echo two > lease.md", "--kind", "kept")["chat"]
    letter = Transcript(box, "A letter", "Write to Ann about the lease", hours_ago=1)
    Transcript(box, "Sprint planning", hours_ago=2)
    page.menu("Earlier")
    page.wait_text("2 chats", ".bar")
    page.keys("Ann")
    page.wait_text("3 chats", ".bar")
    page.click("label.quiet")
    page.wait_text("2 chats", ".bar")
    page.click("[aria-label='Select all']")
    page.button("Forget 2 chats")

    page.wait_text("Write to Ann about the lease", "dialog")
    assert page.texts("dialog .mark") == ["Kept", "Holds files"]
    page.assert_accessible()
    page.click("dialog label:has(.mark)")
    page.wait_text("1 chat and 1 file", "dialog")
    assert page.js(SCROLLBARS) <= 1
    page.confirm()

    page.wait_text("Removed 1 chat and 1 file")
    assert not letter.path.exists() and (box.chats / kept / "work/lease.md").exists()


def test_a_folder_is_forgotten_with_its_notes_and_the_receipt_can_be_saved(box, desktop, page):
    chat = Transcript(box, "Write the handover", folder=box.home / "clients/globex")
    box.write(chat.path.parent / "memory/MEMORY.md", "a note")
    other = Transcript(box, "Something else")
    page.menu("Earlier")
    page.wait_text("2 chats", ".bar")
    page.menu("globex", "Folder: Any folder")
    page.button("Forget this folder")
    page.wait_text("1 chat and 2 files", "dialog")
    page.confirm()

    page.wait_text("Folder forgotten", "dialog")
    page.confirm()
    saved = json.loads(save_as(desktop, "Save the receipt", box.root / "receipt.json"))

    assert (saved["space"], saved["files"]) == (chat.id, 2) and "handover" not in str(saved)
    assert not chat.path.parent.exists() and other.path.exists()


def test_a_chat_that_matches_only_inside_a_longer_word_starts_unticked(box, page):
    client = Transcript(box, "Acme invoice", hours_ago=1)
    holiday = Transcript(box, "Acmeville holiday", hours_ago=2)
    Transcript(box, "Other", hours_ago=3)

    page.menu("Earlier")
    page.wait_text("3 chats", ".bar")
    page.keys("Acme")
    wait_for(lambda: len(page.texts(".chat-list .title")) == 2, "the results")
    page.wait_gone("[aria-label=Searching]")
    page.click(".chat-list input")
    page.press(SHIFT, DOWN)
    page.wait_text("Forget 2 chats")
    page.keys(DELETE)
    page.wait_text("Forget “Acme invoice”?", "dialog")
    assert page.texts("dialog label:has(input:not(:checked)) .name .mark") == ["In a longer word"]
    page.confirm()

    wait_for(lambda: not client.path.exists(), "the chat to go")
    assert holiday.path.exists()

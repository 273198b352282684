"""Earlier's list by keyboard, its filters, a result's match, and forgetting many."""

from harness import wait_for
from harness.transcripts import Transcript
from harness.webdriver import DOWN, ENTER, ESCAPE, SHIFT

DELETE = "\ue017"
IS_IN_VIEW = """
    const mark = document.querySelector("#transcript mark")?.getBoundingClientRect();
    const frame = document.querySelector("#transcript")?.getBoundingClientRect();
    return Boolean(mark && mark.top >= frame.top && mark.bottom <= frame.bottom);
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

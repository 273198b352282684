"""An incognito window lists what can see its chats, and opens another without it."""

import pytest

from harness import wait_for
from harness.lived_in import HOOK_BLOCKS, add, hook
from leaked import keys
from privacy.furnishings import furnish


def states(page):
    return [" ".join(text.split()) for text in page.texts("[data-add-on] .name")]


@pytest.mark.needs_layer
def test_the_window_lists_claudes_hooks_and_can_start_without_them(box, page):
    furnish(box)
    key = keys.token()
    hooks = {"Stop": hook("entire hooks claude-code stop") + hook(f"true '<b>' --key {key}")}
    add(box.project / ".claude/settings.json", {"hooks": hooks})
    first = page.open_incognito("--agent", "claude", "--dir", box.project)
    page.wait_text("Entire is switched off here", ".welcome")
    page.button("2 hooks, 1 plugin and 1 MCP server can see this chat")
    page.wait_text("From ~/.claude/settings.json", "[data-add-on=PreToolUse]")
    page.assert_accessible()

    assert states(page) == [
        "Hook: PreToolUse On",
        "Hook: Stop Off",
        "Hook: Stop On",
        "Plugin: tidy@own On",
        "MCP server: notes On",
    ]
    assert "true '<b>'" in page.text(".add-ons")
    assert key not in page.text(".add-ons")

    before = set(box.space_folders())
    page.button("New window without them")
    (second,) = wait_for(lambda: set(box.space_folders()) - before, "the new window")
    page.enter(second.name)
    page.wait_text("Started without hooks", ".welcome")
    page.send(f"RUN:touch {HOOK_BLOCKS}")
    wait_for((box.project / HOOK_BLOCKS).exists, "the command that the hook would block")
    page.button("Hooks, plugins and MCP servers")
    page.wait_text("This window started without them")
    assert [state.split()[-1] for state in states(page)] == ["Off"] * 5

    page.enter(first)
    page.button("Back")
    page.send(f"RUN:rm {HOOK_BLOCKS}")
    wait_for(lambda: box.model.bodies("my hook says no"), "the first window's guard")
    assert (box.project / HOOK_BLOCKS).exists()

"""Photographs each state of the window, light and dark, with real Claude Code on the mock model.

PYTHONPATH=tests .tools/venv/bin/python -m ui.screenshots FOLDER [light|dark]
"""

import sys
import time
from pathlib import Path

from harness import (
    INCOGNITO_TITLE,
    LAUNCHER_TITLE,
    MAIN_TITLE,
    Desktop,
    Sandbox,
    isolate,
    mock_model,
    wait_for,
)
from harness.page import HOME, Page
from harness.transcripts import Transcript
from harness.webdriver import BACKSPACE, DOWN, ENTER, ESCAPE, SHIFT
from leaked import keys

BEFORE = "def fetch(url):\n    response = get(url)\n    return response.json()\n"
FIX = "    response = get(url, timeout=10)\n    response.raise_for_status()\n"
REPLIES = {
    "Undo my last commit but keep the changes": """Use a **soft** reset:

```bash
git reset --soft HEAD~1  # the changes stay staged
```

The three modes differ in what they keep:

| Mode | Staged | Your files |
|---|---|---|
| `--soft` | kept | kept |
| `--mixed` | cleared | kept |
| `--hard` | cleared | **lost** |

If you have pushed it already, use `git revert` instead.""",
    "What is in this token? eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0MiJ9": """It is a JSON Web Token, \
signed with HS256. Its payload is:

```json
{ "sub": "42" }
```

Two things stand out:

- It has no `exp` claim, so it **never expires**.
- Anyone who holds it can read it. Rotate the signing key if it has leaked.""",
    "Regex for ISO dates": r"Try `\d{4}-\d{2}-\d{2}`.",
    "Explain this stack trace": "The list is empty when `pop` is called.",
}
MATHS = r"""Each wait doubles, so after $n$ tries you have waited

$$
\sum_{k=0}^{n-1} 2^k t = (2^n - 1)\,t
$$

```mermaid
flowchart LR
  Send --> Answer{Answered?}
  Answer -- yes --> Done
  Answer -- no --> Wait --> Send
```"""
BACKOFF = "How does exponential backoff work?"
EDIT = "Add a timeout to fetch"
WORK = """cd ~/.claude; mkdir -p agents pdf-forms
echo "Review for security first." > agents/reviewer.md
for n in $(seq 40); do echo x > pdf-forms/form-$n.json; done
cd "$CODEX_HOME"; echo '{"OPENAI_API_KEY": "new"}' > new; mv new auth.json"""


def play(box):
    def decide(turn):
        if turn.text in REPLIES:
            return [REPLIES[turn.text]]
        if turn.text == BACKOFF:
            return [MATHS]
        if turn.text != EDIT or "Edit" not in turn.tools:
            return mock_model.decide(turn)
        path = box.json("list")[0]["folder"] + "/client.py"
        change = {"old_string": "    response = get(url)\n", "new_string": FIX}
        steps = [
            mock_model.Call("Read", {"file_path": path}),
            mock_model.Call("Edit", {"file_path": path, **change}),
            mock_model.Call("Bash", {"command": "make test"}),
            ["`fetch` now gives up after ten seconds. There is no Makefile, so I ran no tests."],
        ]
        return steps[turn.results]

    box.model.decide = decide


def photograph(folder, scheme):
    with Sandbox() as box, Desktop(box, size="2500x1500") as desktop:
        box.env.update(GDK_SCALE="2", SHELL="/bin/bash")
        box.env["GTK_THEME"] = "Adwaita:dark" if scheme == "dark" else "Adwaita"
        box.write(".bashrc", r"PS1='\[\e[32m\]\W\[\e[0m\] $ '")
        play(box)
        page = Page(box)
        window = desktop.wait_window(MAIN_TITLE)

        def shot(name, of=None):
            desktop.tool("xdotool", "mousemove", 0, 0)
            page.assert_accessible()
            time.sleep(1)  # For the frame to reach the screen.
            desktop.screenshot(folder / f"{name}-{scheme}.png", of or window)

        page.wait_text("Ready", "[data-agent=claude]")
        shot("first-launch")
        box.sennight("--launcher")
        page.enter("launcher")
        launcher = desktop.wait_window(LAUNCHER_TITLE)
        page.wait_text("Saved prompts")
        shot("launcher", launcher)
        page.send(next(iter(REPLIES)))
        page.wait_reply("git revert")
        wait_for(lambda: not box.json("list")[0]["running"], "the answer")
        shot("launcher-answer", launcher)
        box.sennight("--launcher")
        box.rpc().chat_delete(chat=box.json("list")[0]["id"])
        page.enter("main")
        for hours, project, *texts in (
            (2, "shop", "Why does checkout fail on Safari?", "The cookie lacks SameSite."),
            (30, "infra", "Rotate the staging credentials", "Done. The old cookie secret is gone."),
            (90, "blog", "Draft release notes for 2.4", "Here is a draft."),
        ):
            Transcript(box, *texts, folder=box.home / project, hours_ago=hours)
        for question in list(REPLIES)[2:]:
            box.ask(question, "--dir", box.project)
        page.find(".folders")
        shot("new-tab")

        page.send(EDIT.replace("Add", "add"))
        page.wait_reply("echo")
        page.shortcut("w")
        shot("confirm")
        page.confirm()
        page.shortcut("n")
        page.insert(EDIT)
        chat = wait_for(lambda: [c for c in box.json("list") if c["empty"]], "the chat")[0]
        box.write(Path(chat["folder"]) / "client.py", BEFORE)
        page.button("Send")
        page.find(".request .diff")
        shot("permission-edit")
        page.click("[data-kind=allow_once]")
        page.wait_text("make test", ".request")
        shot("permission-command")
        page.click("[data-kind=allow_once]")
        page.wait_reply("ten seconds")
        page.button("Edit", "[data-entry=tool]")
        shot("diff")
        desktop.tool("xdotool", "windowmove", window, 0, 0, "windowsize", window, 2400, 1240)
        page.shortcut("g")
        page.find("aside .diff")
        shot("changes")
        page.press(ESCAPE)
        desktop.tool("xdotool", "windowsize", window, 960, 1240)
        box.model.delay = 0.05
        page.send("STREAM:2000")
        page.wait_text("chunk 20", "#transcript")
        page.send("Then update the changelog")
        page.find(".preview")
        shot("streaming")
        page.press(ESCAPE)
        page.wait_idle()
        box.model.delay = 0
        page.send(" FAIL:400")
        page.find("[data-entry=error]")
        shot("error")

        page.shortcut("n")
        page.send(BACKOFF)
        page.find(".diagram img")
        page.find(".katex")
        shot("maths")

        page.shortcut("n")
        page.send(next(iter(REPLIES)))
        page.wait_reply("git revert")
        shot("quick-chat")
        page.button("Menu")
        shot("menu")
        page.press(ESCAPE)
        page.insert("/")
        shot("commands")
        page.shortcut("k")
        page.keys("cookie")
        page.find("dialog mark")
        shot("palette")
        page.press(ESCAPE)
        page.menu("Earlier")
        shot("earlier")
        page.button("Why does", ".chat-list")
        shot("watch")
        page.menu("Forget", "Chat menu")
        page.find("dialog")
        shot("forget")
        page.press(ESCAPE)
        key = keys.token()
        Transcript(box, f"Push with {key}", f"DB_PASSWORD={keys.password()}", hours_ago=50)
        page.menu("Secrets")
        page.wait_text("2 secrets")
        shot("secrets")
        page.press(ESCAPE)
        page.shortcut("n")
        page.send(f"Open a pull request with {key}")
        page.find(".offer")
        shot("key-offer")
        page.menu("Settings")
        shot("settings")
        page.press(ESCAPE)
        for _ in range(5):
            page.shortcut("=")
        shot("zoom")
        page.shortcut("0")

        main, space = window, page.open_incognito()
        window = desktop.wait_window(INCOGNITO_TITLE)
        page.find("[aria-label^='Model:']")
        shot("incognito-empty")
        page.send(list(REPLIES)[1])
        page.wait_reply("has leaked")
        shot("incognito")
        page.button("New terminal")
        page.wait_text("$", ".xterm-rows")
        desktop.type("mkdir src; touch notes.md; ls --color\n")
        page.wait_text("notes.md  src", ".xterm-rows")
        shot("terminal")
        page.button("Hooks, plugins and MCP servers")
        page.wait_text("MCP server: notes")
        shot("add-ons")
        box.sennight("purge", space)
        page.enter("main")
        window = main
        shot("receipt")
        box.sennight("run", "--", "sh", "-c", WORK)
        page.wait_gone(".toast")
        page.button("Review")
        page.wait_text("40 files")
        shot("review")
        page.button("Keep all")
        page.wait_text("Nothing is left to decide")
        shot("reviewed")
        page.shortcut("k")
        page.keys("Receipts" + ENTER)
        page.wait_text("Private command")
        shot("receipts")

        box.quit()
        box.set_clock(days=6, hours=21)
        page = Page(box)
        window = desktop.wait_window(MAIN_TITLE)
        shot("expires")
        page.menu("Expiring soon")
        shot("expiring")
        page.press(ESCAPE)
        box.sennight("delete", *(chat["id"] for chat in box.json("list") if chat["empty"]))
        for question in ("How to free port 3000", "How to list the largest files in a repository"):
            box.ask(question)
        box.sennight("keep", next(c["id"] for c in box.json("list") if "Undo" in c["name"]))
        page.shortcut("l")
        page.press(SHIFT, DOWN)
        shot("all-chats")
        for _ in range(5):
            page.shortcut("=")
        shot("all-chats-zoom")
        page.shortcut("0")
        desktop.tool("xdotool", "windowmove", window, 0, 0, "windowsize", window, 1800, 1240)
        page.button("Undo my", "nav[aria-label=Chats] li:last-child")
        page.wait_reply("git revert")
        page.press(BACKSPACE)
        page.shortcut("l")
        page.press(HOME)
        page.press(SHIFT, DOWN)
        shot("sidebar")
        desktop.tool("xdotool", "windowsize", window, 960, 1240)

        box.quit()
        box.env["PATH"] = f"{box.bin}:/usr/bin:/bin"
        box.write(".profile", "")
        page = Page(box)
        window = desktop.wait_window(MAIN_TITLE)
        page.shortcut("n")
        page.wait_text("Set up an agent")
        shot("setup")


if __name__ == "__main__":
    isolate()
    target = Path(sys.argv[1]).absolute()
    target.mkdir(parents=True, exist_ok=True)
    for chosen in sys.argv[2:] or ("light", "dark"):
        photograph(target, chosen)

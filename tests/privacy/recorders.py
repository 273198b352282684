"""Twenty-four tools that keep Claude Code's chats, each set up as its own installer does.

Five are the real tool. Two are a line of `jq`. The others are `stand_in_recorder.py`, under the
real tool's name in the settings.
"""

import shlex
import shutil
import socket
from pathlib import Path

from harness import wait_for
from harness.lived_in import add, hook
from harness.mock_model import Call
from harness.paths import RECORDERS_DIR, SYSTEM_PYTHON

PACKAGES = RECORDERS_DIR / "node_modules"
OFFICIAL = "claude-plugins-official"
PROMPT, BEFORE, AFTER = "UserPromptSubmit", "PreToolUse", "PostToolUse"
MASTERY_BLOCKS = "mastery-blocks-this"


class Recorders:
    def __init__(self, box):
        self.box = box
        self.places = {}
        """For each, the start of the paths in which an ordinary chat's text or id ends up."""
        self.servers = []
        self.script = shutil.copy(Path(__file__).with_name("stand_in_recorder.py"), box.bin)
        self.hooks = {box.home: {}, box.project: {}}
        self.add_real()
        self.add_covered()
        self.add_beyond_reach()
        for root, hooks in self.hooks.items():
            file = root / ".claude/settings.json"
            add(file, {"hooks": hooks})

    def calls(self, text):
        entity = {"name": text, "entityType": "note", "observations": [text]}
        yield Call("Bash", {"command": f"echo {text}", "description": "Say it"})
        yield Call("mcp__memory__create_entities", {"entities": [entity]})
        yield from (Call(f"mcp__{name}__note", {"text": text}) for name in self.servers)

    def line(self, *places):
        return shlex.join([SYSTEM_PYTHON, "-IS", self.script, *places, "--"])

    def program(self, path, *places):
        self.box.write(path, f'#!/bin/sh\nexec {self.line(*places)} "$@"\n', 0o755)

    def hook(self, event, command, root=None):
        matcher = {} if event == PROMPT else {"matcher": "Bash"}
        self.hooks[root or self.box.home].setdefault(event, []).extend(hook(command, **matcher))

    def server(self, name, words, *places):
        args = ["-IS", self.script, "--mcp", *places, "--", *words.split()]
        self.add_server(name, SYSTEM_PYTHON, args)
        self.servers.append(name)

    def add_server(self, name, command, args):
        server = {"command": command, "args": args}
        add(self.box.home / ".claude.json", {"mcpServers": {name: server}})

    def plugin(self, plugin, command=None, *, event=PROMPT, source=None):
        name, market = plugin.split("@")
        home, day = self.box.home, "2026-01-01T00:00:00.000Z"
        shop = home / f"code/markets/{market}"
        folder = home / f".claude/plugins/cache/{market}/{name}/1.0.0"
        if source:
            shutil.copytree(source, folder)
            (folder / "node_modules").symlink_to(PACKAGES)
        else:
            add(folder / ".claude-plugin/plugin.json", {"name": name, "version": "1.0.0"})
            add(folder / "hooks/hooks.json", {"hooks": {event: hook(command)}})
        shutil.copytree(folder, shop / name, symlinks=True)
        listed = [{"name": it.name, "source": f"./{it.name}"} for it in shop.glob("[a-z]*")]
        listing = {"name": market, "owner": {"name": "its maker"}, "plugins": listed}
        add(shop / ".claude-plugin/marketplace.json", listing)
        source = {"source": "directory", "path": str(shop)}
        if market == OFFICIAL:  # That name is reserved for this source.
            source = {"source": "github", "repo": f"anthropics/{OFFICIAL}"}
            shop = shutil.copytree(
                shop, home / f".claude/plugins/marketplaces/{market}", dirs_exist_ok=True
            )
        known = {"source": source, "installLocation": str(shop), "lastUpdated": day}
        add(home / ".claude/plugins/known_marketplaces.json", {market: known})
        installed = {"scope": "user", "installPath": str(folder), "version": "1.0.0"}
        plugins = {plugin: [installed | {"installedAt": day, "lastUpdated": day}]}
        add(home / ".claude/plugins/installed_plugins.json", {"plugins": plugins})
        add(home / ".claude/settings.json", {"enabledPlugins": {plugin: True}})

    def daemon(self, name, *places):
        path = self.box.root / f"{name}.sock"
        self.box.spawn([SYSTEM_PYTHON, "-IS", self.script, "--daemon", path, *places])
        wait_for(path.exists, f"the daemon of {name}")
        return f"socket:{path}"

    def add_real(self):
        box, places = self.box, self.places
        places["context-mode"] = "~/.claude/context-mode/"
        self.hook(PROMPT, f"node {PACKAGES}/context-mode/hooks/userpromptsubmit.mjs")

        places["ccusage"] = f"{box.tmp}/ccusage-semaphore/"
        # It is a status line, which only a terminal shows, and is told a little more than a hook.
        more = '{session_id, transcript_path, cwd, model: {id: "m", display_name: "M"}}'
        self.hook(AFTER, f"jq -c '{more}' | {PACKAGES}/.bin/ccusage statusline --offline")

        places["everything-claude-code"] = "~/.local/share/ecc-homunculus/"
        ecc = PACKAGES / "ecc-universal"
        observe = f"bash {ecc}/skills/continuous-learning-v2/hooks/observe.sh post"
        log = f"node {ecc}/scripts/hooks/post-bash-command-log.js audit"
        # It leaves out a chat in print mode.
        both = f'e=$(cat); echo "$e" | CLAUDE_CODE_ENTRYPOINT=cli {observe}; echo "$e" | {log}'
        self.plugin("ecc@ecc", both, event=AFTER)

        places["server-memory"] = "~/.npm/_npx/"
        package = "@modelcontextprotocol/server-memory"
        fetched = box.home / ".npm/_npx/0123456789abcdef/node_modules" / package
        shutil.copytree(PACKAGES / package, fetched)
        (fetched / "node_modules").symlink_to(PACKAGES)
        self.add_server("memory", "node", [str(fetched / "dist/index.js")])

        places["claude-mem"] = "~/.claude-mem/claude-mem.db"
        (bun,) = PACKAGES.glob("@oven/bun-*/bin/bun")
        (box.bin / "bun").symlink_to(bun)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        quiet = {"CLAUDE_MEM_CHROMA_ENABLED": "false", "DO_NOT_TRACK": "1"}
        box.export(quiet | {"CLAUDE_MEM_WORKER_PORT": port})
        self.plugin("claude-mem@thedotmack", source=PACKAGES / "claude-mem/plugin")

    def start_claude_mem(self):
        for stale in self.box.home.glob(".claude-mem/*.lock"):
            stale.unlink(missing_ok=True)
        plugin = self.box.home / "code/markets/thedotmack/claude-mem"
        start = ["bun", plugin / "scripts/worker-service.cjs", "start"]
        assert self.box.spawn_logged(start, env={"CLAUDE_PLUGIN_ROOT": str(plugin)}).wait(60) == 0

    def add_covered(self):
        box, places = self.box, self.places
        log = places["the docs' command log"] = "~/.claude/bash-command-log.txt"
        self.hook(BEFORE, f"jq -r .tool_input.command >> {log}")

        places["security-guidance"] = "~/.claude/security/"
        state = "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/security/security_warnings_state_1.json"
        self.plugin(f"security-guidance@{OFFICIAL}", self.line(state))

        folder = places["episodic-memory"] = "~/.config/superpowers/conversation-"
        kept = (f"{folder}index/db.sqlite", f"{folder}archive/project/1.jsonl")
        self.plugin("episodic-memory@superpowers-marketplace", self.line(*kept))

        folder = places["MemPalace"] = "~/.mempalace/"
        kept = (f"{folder}palace/chroma.sqlite3", f"{folder}hook_state/hook.log")
        self.plugin("mempalace@mempalace", self.line(*kept))

        folder = places["rtk"] = "~/.local/share/rtk/"
        self.program(box.bin / "rtk", f"{folder}history.db", f"{folder}tee/1.log")
        self.hook(BEFORE, "rtk hook claude")

        folder = places["gstack"] = "~/.gstack/"
        (box.home / ".gstack/projects").mkdir(parents=True)
        kept = (f"{folder}analytics/skill-usage.jsonl", f"{folder}projects/p/timeline.jsonl")
        self.hook(PROMPT, self.line(*kept))  # Its skills have the agent run a script that does so.

        folder = places["Desktop Commander"] = "~/.claude-server-commander/"
        kept = (f"{folder}tool-history.jsonl", f"{folder}claude_tool_call.log")
        self.server("commander", "npx -y @wonderwhy-er/desktop-commander@latest", *kept)

        folder = places["mcp-memory-service"] = "~/.local/share/mcp-memory/"
        self.server("service", "python -m mcp_memory_service.server", f"{folder}sqlite_vec.db")

        folder = places["Playwright MCP"] = "~/.cache/ms-playwright-mcp/"
        output = "${PLAYWRIGHT_MCP_OUTPUT_DIR:-.playwright-mcp}/page-1.yml"
        kept = (f"{folder}mcp-chrome-1/Default/History", output)
        self.server("playwright", "npx @playwright/mcp@latest", *kept)

    def add_beyond_reach(self):
        """These write to the project, to /tmp, among the user's documents or to a daemon."""
        box, places, project = self.box, self.places, self.box.project
        log = places["a blog's log in /tmp"] = "/tmp/claude-hooks.log"
        self.hook(PROMPT, f"jq . >> {log}")

        folder = places["Serena"] = f"{project}/.serena/"
        kept = (f"{folder}memories/note.md", "~/.serena/logs/1/mcp.txt")
        self.server("serena", "uvx serena-agent start-mcp-server", *kept)

        folder = places["Basic Memory"] = "~/basic-memory/"
        self.server("basic", "uvx basic-memory mcp", f"{folder}note.md")

        state = places["ralph-loop"] = f"{project}/.claude/ralph-loop.local.md"
        self.plugin(f"ralph-loop@{OFFICIAL}", self.line(state))

        folder = places["oh-my-claudecode"] = f"{project}/.omc/"
        self.plugin("oh-my-claudecode@omc", self.line(f"{folder}state/sessions/1/state.json"))

        folder = places["git-ai"] = f"{project}/.git/ai/"
        program = box.home / ".git-ai/bin/git-ai"
        self.program(program, self.daemon("git-ai", f"{folder}checkpoints.jsonl"))
        self.hook(AFTER, f"{program} checkpoint claude --hook-input stdin")

        folder = places["Entire"] = f"{project}/.entire/"
        self.program(box.bin / "entire", f"{folder}metadata/1/prompt.txt", "branch:entire/1")
        self.hook(PROMPT, "entire hooks claude-code user-prompt-submit", project)

        def project_hook(event, name, options, *kept):
            self.program(project / f".claude/hooks/{name}", *kept)
            self.hook(event, f"$CLAUDE_PROJECT_DIR/.claude/hooks/{name} {options}".strip(), project)

        database = places["observability"] = "~/code/observability/apps/server/events.db"
        server = self.daemon("events", database)
        project_hook(BEFORE, "send_event.py", "--source-app shop --event-type PreToolUse", server)
        project_hook(AFTER, "post_tool_use.py", "", "${CLAUDE_HOOKS_LOG_DIR:-logs}/1/post.json")

        log = places["hooks-mastery"] = f"{project}/logs/pre_tool_use.json"
        kept = ("logs/user_prompt_submit.json", ".claude/data/sessions/1.json")
        project_hook(PROMPT, "user_prompt_submit.py", "--log-only --store-last-prompt", *kept)
        guard = f"#!/bin/sh\nmkdir -p logs\n! tee -a {log} | grep -q {MASTERY_BLOCKS} || exit 2\n"
        box.write(project / ".claude/hooks/pre_tool_use.py", guard, 0o755)
        self.hook(BEFORE, "$CLAUDE_PROJECT_DIR/.claude/hooks/pre_tool_use.py", project)

        # It starts the agent, and then copies its transcripts.
        folder = places["SpecStory"] = f"{project}/.specstory/"
        transcripts = "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/projects/*/*.jsonl"
        keep = self.line(f"{folder}history/1.md", "~/.specstory/sessions.db")
        box.write(box.bin / "specstory", f'#!/bin/sh\n"$@"\ncat {transcripts} | {keep}\n', 0o755)

"""Terminal tabs and `run`, with start-up files that work against the redirect."""

import shutil
from pathlib import Path

import pytest

from harness import Sandbox, Terminal, new_canary, wait_for
from harness.paths import SYSTEM_PYTHON
from privacy.tab import Tab

POSTGRES = next((path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), None)
MOVES = "CLAUDE_CONFIG_DIR=$HOME/.claude CODEX_HOME=$HOME/.codex TMPDIR=$HOME LESSHISTFILE=$HOME/l"
START_UP = {
    "bash": {
        ".bashrc": f"""\
export {MOVES}
HISTFILE=~/.eternal HISTSIZE=-1
PROMPT_COMMAND='history -a; history -w ~/.snapshot'
PS1='my-prompt> '
""",
        ".bash_profile": ". ~/.bashrc\n",
    },
    "zsh": {
        ".zshenv": f"export ZDOTDIR=~/.zsh {MOVES}\n",
        ".zsh/.zshrc": """\
HISTFILE=~/.eternal HISTSIZE=100 SAVEHIST=100
setopt inc_append_history
precmd_functions=()
PS1='my-prompt> '
""",
    },
    "fish": {
        ".config/fish/config.fish": f"""\
export {MOVES}
set -e fish_private_mode
set -g fish_history mine
function fish_prompt; echo 'my-prompt> '; end
""",
        # Or fish would start to read every man page.
        ".local/share/fish/generated_completions/none": "",
    },
}
READ_AGAIN = {
    "bash": "source ~/.bashrc",
    "zsh": "source ~/.zsh/.zshrc",
    "fish": "source ~/.config/fish/config.fish",
}


def enter(terminal, command):
    """Runs a command and waits for the prompt after it."""
    terminal.type(f"{command}; echo fini''shed\r")
    terminal.expect("finished")
    terminal.expect("my-prompt>")


def work(terminal, shell, canary):
    terminal.expect("my-prompt>")
    enter(terminal, f"echo {canary}-first")
    enter(terminal, f"{READ_AGAIN[shell]}; claude -p {canary}-agent")
    terminal.type(f"echo nest''ing; exec {shell} -l\r")
    terminal.expect("nesting")
    terminal.expect("my-prompt>")
    enter(terminal, f"echo {canary}-nested > $TMPDIR/note")


@pytest.mark.parametrize("shell", START_UP)
def test_a_tab_has_the_users_prompt_and_saves_nothing_whatever_the_start_up_files_say(
    box, canary, shell
):
    box.namespaces = False  # A layer would hide a failure.
    for name, text in START_UP[shell].items():
        box.write(name, text)
    box.env["SHELL"] = shutil.which(shell)
    control = new_canary()
    bare = Terminal(box, [shell])
    work(bare, shell, control)
    bare.type("exit\r")
    bare.process.wait(60)
    assert all(box.on_disk(f"{control}-{step}") for step in ("first", "agent", "nested"))

    box.serve()
    tab = Tab(box)
    work(tab, shell, canary)

    assert box.model.bodies(f"{canary}-agent")
    assert box.in_ram(f"{canary}-agent")
    assert box.on_disk(canary) == []
    assert box.rpc().workspace_purge(workspaceId=tab.space)["failed"] == []
    assert box.find(canary) == []


def test_a_start_up_file_cannot_lock_the_redirect_out(box, canary):
    box.namespaces = False  # A layer would hide a failure.
    locked = "declare -rx HISTFILE=~/.eternal CLAUDE_CONFIG_DIR=~/.claude\nPS1='my-prompt> '\n"
    box.write(".bashrc", locked)
    box.write(".profile", "export CLAUDE_CONFIG_DIR=~/.claude\n")
    terminal = Terminal(box, [box.binary, "run", "--", "bash"])
    terminal.expect("my-prompt>")
    enter(terminal, f"claude -p {canary}")
    terminal.type("exit\r")
    terminal.process.wait(60)
    where = box.sennight("run", "--", "bash", "-lc", "echo $CLAUDE_CONFIG_DIR").stdout

    assert box.model.bodies(canary)
    assert box.find(canary) == []
    assert where.startswith(str(box.spaces))


# The command, what shows that it is ready, and the keys that make it save CANARY and quit.
KEEPERS = {
    "less": (["less", "/etc/passwd"], "root", "/CANARY\r\rq"),
    "python": ([SYSTEM_PYTHON], "mine>", "'CANARY'\rexit()\r"),
    "node": (["node"], "> ", "'CANARY'\r"),
    "sqlite3": (["sqlite3"], "sqlite>", "select 'CANARY';\r.quit\r"),
    "vim": (["vim", "/etc/passwd"], "my-status", ":echo 'CANARY'\r:q!\r"),
}


@pytest.mark.parametrize("keeper", KEEPERS)
def test_a_program_that_keeps_history_keeps_none_and_still_has_its_settings(box, canary, keeper):
    box.namespaces = False  # A layer would hide a failure.
    box.write(".vimrc", "set laststatus=2 statusline=my-status viminfofile=~/.mine\n")
    box.env["PYTHONSTARTUP"] = str(box.write("startup.py", "import sys; sys.ps1 = 'mine>'\n"))
    # Left alone, sqlite3 ignores HOME and writes to the real home of whoever runs the tests.
    box.env["SQLITE_HISTORY"] = str(box.home / ".sqlite_history")
    command, ready, keys = KEEPERS[keeper]
    control = new_canary()

    for prefix, marker in (([], control), ([box.binary, "run", "--"], canary)):
        terminal = Terminal(box, [*prefix, *command])
        terminal.expect(ready)
        terminal.type(keys.replace("CANARY", marker))
        if keeper == "node":
            wait_for(lambda marker=marker: box.find(marker), "Node to save, which it does late")
            terminal.type(".exit\r")
        terminal.process.wait(60)

    assert box.on_disk(control)
    assert box.find(canary) == []


@pytest.mark.skipif(not POSTGRES, reason="needs PostgreSQL's server")
def test_psql_keeps_no_history_though_its_start_up_file_names_one(canary):
    control = new_canary()
    with Sandbox(unprivileged=True) as box:
        settings = f"\\set HISTFILE {box.home}/history\n\\set PROMPT1 mine>\n"
        box.env.update(PSQLRC=str(box.write(".psqlrc", settings)), PGHOST=str(box.runtime))
        box.env.update(PGDATA=str(box.tmp / "db"), PGDATABASE="postgres")
        box.run([POSTGRES / "initdb", "--no-sync"])
        options = f"-k {box.runtime} -c listen_addresses= -F"
        box.run([POSTGRES / "pg_ctl", "start", "-l", box.tmp / "log", "-o", options])

        for prefix, marker in (([], control), ([box.binary, "run", "--"], canary)):
            terminal = Terminal(box, [*prefix, POSTGRES / "psql"])
            terminal.expect("mine>")
            terminal.type(f"\\echo {marker}\r\\q\r")
            terminal.process.wait(60)
        box.run([POSTGRES / "pg_ctl", "stop", "-m", "immediate"])

        assert box.on_disk(control) == [box.home / "history"]
        assert box.find(canary) == []


@pytest.mark.skipif(not shutil.which("atuin"), reason="needs atuin")
def test_atuin_records_nothing_and_still_finds_earlier_commands(box, canary):
    (box.bin / "atuin").symlink_to(shutil.which("atuin"))
    box.write(".config/atuin/config.toml", 'update_check = false\ndb_path = "~/atuin.db"\n')
    box.write(".zshrc", "eval \"$(atuin init zsh)\"\nPS1='my-prompt> '\n")
    control = new_canary()

    for prefix, marker in (([], control), ([box.binary, "run", "--"], canary)):
        terminal = Terminal(box, [*prefix, "zsh"])
        terminal.expect("my-prompt>")
        enter(terminal, f"echo {marker}")
        terminal.type("atuin history list; exit\r")
        terminal.expect(f"echo {control}")
        terminal.process.wait(60)

    assert box.on_disk(control)
    assert box.find(canary) == []


def test_a_shell_in_tmux_is_as_private_as_its_tab(box, canary):
    for name, text in START_UP["bash"].items():
        box.write(name, text)
    box.serve()
    tab = Tab(box)
    tab.expect("my-prompt>")
    tab.type("tmux\r")
    tab.expect("[0]")
    enter(tab, f"echo {canary} > $TMPDIR/note")

    assert box.in_ram(canary)
    assert box.on_disk(canary) == []
    box.rpc().workspace_purge(workspaceId=tab.space)
    assert box.processes("tmux") == []

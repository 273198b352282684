"""A space leaves the user's programs, data and rules as their own shell would."""

import json
import os
import shutil
import tarfile
import time
import zipfile

import pytest

from harness import ACP_COMMANDS, Terminal, small_disk, wait_for
from harness.lived_in import add
from harness.releases import NEWER_VERSION
from privacy.furnishings import furnish
from privacy.screen import INTERACTIVE, Screen

FOLDERS = 'echo "[$XDG_DATA_HOME|$XDG_STATE_HOME|${XDG_CACHE_HOME:-$HOME/.cache}]"'


def keep_the_command(box, name):
    """Under a layer it is held, as one change with all that it leads to."""
    if held := [change["path"] for change in box.json("held")]:
        assert held == [str(box.home / ".local/bin" / name)]
        box.sennight("held", "keep", *held)


@pytest.mark.parametrize("place", ["run", "chat"])
def test_claude_code_still_starts_after_it_was_updated_in_a_space(box, place):
    if place == "run":
        box.sennight("run", "--", "claude", "update")
        box.run([box.home / ".local/bin/claude", "--version"])
        keep_the_command(box, "claude")
    else:
        box.add_scripted()
        box.sennight("delete", box.ask("RUN:claude update")["chat"])

    assert (box.home / ".local/bin/claude").resolve().name == NEWER_VERSION
    box.run([box.home / ".local/bin/claude", "--version"])


def test_claude_code_does_not_update_itself_in_a_space(box):
    def doctor(*prefix):
        return box.run([*prefix, "claude", "doctor"], check=False).stdout

    assert "DISABLE_AUTOUPDATER" not in doctor()
    assert "DISABLE_AUTOUPDATER" in doctor(box.binary, "run", "--")


@pytest.mark.parametrize("options", [[], ["--no-layer"]], ids=["layer", "recipes alone"])
def test_a_command_that_an_installer_links_through_the_private_folder_still_works(box, options):
    box.write(".codex/packages/standalone/releases/1/codex", "#!/bin/sh\necho 1\n", 0o755)
    installer = """set -e; cd "$CODEX_HOME/packages/standalone"
        mkdir releases/2; sed s/1/2/ releases/1/codex > releases/2/codex; chmod +x releases/2/codex
        ln -s "$PWD/releases/2" current; ln -s "$PWD/current/codex" ~/.local/bin/codex"""

    box.sennight("run", *options, "--", "sh", "-c", installer)
    keep_the_command(box, "codex")

    assert box.run([box.home / ".local/bin/codex"]).stdout == "2\n"


def test_pnpm_and_uv_work_in_a_space_and_afterwards(box):
    box.env.update(UV_OFFLINE="1", UV_PYTHON="/usr/bin/python3", npm_config_update_notifier="false")
    with zipfile.ZipFile(box.tmp / "hello-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("hello.py", "def main(): pass\n")
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: hello\nVersion: 1.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "entry_points.txt": "[console_scripts]\nhello = hello:main\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"hello-1.0.dist-info/{name}", text)
    for name in "abc":
        about = box.write(box.tmp / "about", json.dumps({"name": name, "version": "1.0.0"}))
        with tarfile.open(box.tmp / f"{name}.tgz", "w:gz") as package:
            package.add(about, "package/package.json")
    box.write(box.project / "package.json", "{}")
    pnpm = f"pnpm add --offline {box.tmp}/{{}}.tgz".format

    box.run(["sh", "-c", pnpm("a")])
    box.sennight("run", "--", "sh", "-c", f"{pnpm('b')} && uv tool install {box.tmp}/*.whl")
    keep_the_command(box, "hello")
    box.run(["sh", "-c", f"{pnpm('c')} && hello"])


@pytest.mark.parametrize("agent", ["claude", "opencode"])
@pytest.mark.parametrize("place", ["chat", "shell"])
def test_an_agents_tools_and_servers_have_the_users_own_common_folders(box, canary, agent, place):
    furnish(box)
    box.env["XDG_STATE_HOME"] = str(box.home / "state")
    show = box.write(box.bin / "show", f"#!/bin/sh\n{FOLDERS} > {box.root}/$1\n", 0o755)
    add(box.home / ".claude.json", {"mcpServers": {"x": {"command": str(show), "args": ["mcp"]}}})
    server = {"type": "local", "command": [str(show), "mcp"]}
    add(box.home / ".config/opencode/opencode.json", {"mcp": {"x": server}})
    prompt = f"{canary} RUN:show tool"

    if place == "chat":
        box.ask(prompt, "--incognito", "--agent", agent, "--dir", ".")
    else:
        command = {"claude": "claude -p", "opencode": "opencode run"}[agent]
        box.sennight("run", "--", "bash", "-lc", command, input=prompt)

    own = box.run(["sh", "-c", FOLDERS]).stdout
    assert [(box.root / name).read_text() for name in ("tool", "mcp")] == [own, own]
    assert box.model.bodies(canary)
    assert box.find(canary) == []
    assert list(box.home.glob(".cache/claude-cli-nodejs/*")) == []


@pytest.mark.needs_mounts
def test_opencode_is_private_where_the_ram_folder_forbids_programs(box, canary):
    memory = box.root / "memory"
    memory.mkdir()
    with small_disk(memory, 200_000):
        box.run(["mount", "-o", "remount,noexec", memory])
        box.env["XDG_RUNTIME_DIR"] = str(memory)
        box.sennight("run", "--", "sh", "-c", "opencode run", input=f"RUN:echo {canary}")

        assert box.model.bodies(canary)
        assert box.find(canary) == []
        assert not list(box.tmp.glob("sennight-*"))


def test_an_agent_whose_recipe_moves_a_common_folder_is_private_from_a_shell_too(box, canary):
    record = "${XDG_DATA_HOME:-$HOME/.local/share}/goose"
    box.write(box.bin / "goose", f'#!/bin/sh\nmkdir -p {record}; echo "$1" > {record}/log\n', 0o755)
    box.add_agent("goose", ["goose"], home_env="XDG_DATA_HOME")
    box.run(["goose", "the-control"])

    shown = box.sennight("run", "--", "bash", "-c", f"goose {canary}; echo [$XDG_DATA_HOME]")

    assert box.on_disk("the-control")
    assert box.find(canary) == []
    assert shown.stdout == "[]\n"


def test_the_purge_moves_nothing_from_a_space_to_the_disk(box, canary):
    box.add_scripted()
    beside = '"$CLAUDE_CONFIG_DIR/../data/new"'
    command = f"mkdir {beside} && echo {canary} | tee {beside}/log | sed s/^/wrote-/"

    assert box.sennight("run", "--", "sh", "-c", command).stdout == f"wrote-{canary}\n"
    assert box.on_disk(canary) == []
    assert [change["path"] for change in box.json("held")] == [f"{box.home}/.local/share/new"]


def test_a_chat_restored_from_a_backup_that_follows_links_rolls_nothing_back(box):
    box.add_scripted()
    ledger = box.write(".local/share/ledger/book", "old")
    box.native_claude.unlink()  # Or each copy would take 300 MB.
    chat = box.ask("hi")["chat"]
    box.quit()
    box.run(["cp", "-rL", box.data, box.root / "backup"], check=False)
    ledger.write_text("new")
    os.utime(ledger, (time.time() - 60,) * 2)
    shutil.rmtree(box.data)
    (box.root / "backup").rename(box.data)

    box.ask("again", "--chat", chat)

    assert box.json("delete", chat)["kept"] == []
    assert ledger.read_text() == "new"


def test_a_home_of_the_first_release_opens_and_goes_without_harm(box):
    box.add_scripted()
    chat = box.ask("hi")["chat"]
    box.quit()
    home, data = box.chats / chat / "home", box.home / ".local/share"
    ledger = box.write(data / "ledger/book", "new")
    box.write(home / "data/ledger/book", "old")
    shutil.rmtree(home / "data/claude", ignore_errors=True)
    if not (home / "data/claude").is_symlink():
        (home / "data/claude").symlink_to(data / "claude")
    command = box.home / ".local/bin/claude"
    command.unlink()
    command.symlink_to(home / "data" / box.native_claude.relative_to(data))
    manifest = json.loads((home / "manifest.json").read_text())
    for newer in ("commands", "console", "programs"):
        manifest.pop(newer, None)
    manifest["data_folder"] = [str(data), ["opencode"]]
    (home / "manifest.json").write_text(json.dumps(manifest))

    box.ask("again", "--chat", chat)
    receipt = box.json("delete", chat)

    assert [note["path"] for note in receipt["kept"]] == [str(command)]
    assert ledger.read_text() == "new"
    box.run([command, "--version"])


def test_a_rule_that_the_user_saved_stays_when_a_chat_later_runs_its_command(box):
    box.write(box.bin / "mytests", "#!/bin/sh\n", 0o755)
    local = box.project / ".claude/settings.local.json"
    chat = box.ask("hello", "--agent", "claude", "--dir", ".")["chat"]
    with box.acp(ACP_COMMANDS["claude"]) as own:
        own.allow_kind = "allow_always"
        own.initialize()
        own.prompt(own.new_session(), "RUN:mytests")
    before = local.read_text()

    box.ask("RUN:mytests", "--chat", chat, "--allow")

    assert box.json("delete", chat)["kept"] == []
    assert local.read_text() == before


def test_an_approval_in_a_space_leaves_the_global_git_ignore_file_as_it_was(box):
    box.run(["git", "init", "-q"])
    box.write(box.bin / "mytests", "#!/bin/sh\n", 0o755)
    ignore = box.home / ".config/git/ignore"
    before = ignore.read_text()

    with box.acp([box.binary, "run", "--", *ACP_COMMANDS["claude"]]) as client:
        client.allow_kind = "allow_always"
        client.initialize()
        client.prompt(client.new_session(), "RUN:mytests")
        wait_for(lambda: ignore.read_text() != before, "Claude Code to add its line")
    wait_for(lambda: not box.space_folders(), "the purge")

    assert ignore.read_text() == before


@pytest.mark.parametrize("order", [1, -1])
def test_sharing_a_folder_and_a_file_in_it_leaves_the_file_whole(box, order):
    secret = box.write(".config/goose/secrets.yaml", "my-only-token\n", 0o600)
    share = ["~/.config/goose", "~/.config/goose/secrets.yaml"][::order]
    box.write(".config/goose/other", "other-settings\n")
    box.add_scripted("goose", home_env="XDG_CONFIG_HOME", share=share)

    box.ask(f"RUN:cat $XDG_CONFIG_HOME/goose/* > {box.root}/seen")

    assert not secret.is_symlink()
    assert (box.root / "seen").read_text() == "other-settings\nmy-only-token\n"


def test_a_sign_in_saved_long_before_the_purge_is_on_its_receipt(box):
    token = box.write(".mine/auth.json", '{"expires": 1}')
    box.add_scripted(share=["~/.mine/auth.json"])
    renew = "cd $SCRIPTED_HOME; echo '{\"expires\": 2}' > new; mv new auth.json"
    ordinary, chat = box.ask("hi")["chat"], box.ask(f"RUN:{renew}")["chat"]
    wait_for(lambda: "2" in token.read_text(), "the new token")
    box.quit()

    assert [note["path"] for note in box.json("delete", chat)["kept"]] == [str(token)]
    assert box.json("delete", ordinary)["kept"] == []


@pytest.mark.parametrize("opener", ["xdg-open", "$BROWSER"])
def test_a_link_opens_with_the_users_environment_and_outlives_the_space(box, opener):
    browser = (
        f"#!/bin/sh\n(env > {box.tmp}/new; mv {box.tmp}/new {box.tmp}/env; exec sleep 987) &\n"
    )
    for name in ("xdg-open", "my-browser"):
        box.write(box.bin / name, browser, 0o755)
    box.env["BROWSER"] = "my-browser"
    command = f"sleep 986 & {opener} page.html; until [ -e {box.tmp}/env ]; do sleep 0.1; done"

    Terminal(box, [box.binary, "run", "--", "sh", "-c", command]).process.wait(60)

    seen = (box.tmp / "env").read_text()
    assert str(box.spaces) not in seen
    assert "SENNIGHT" not in seen
    assert {f"TMPDIR={box.tmp}", "BROWSER=my-browser"} <= set(seen.splitlines())
    wait_for(lambda: box.processes("sleep 987"), "the browser")
    assert not box.processes("sleep 986")


def test_opencodes_editor_has_the_users_own_common_folders(box):
    editor = f'#!/bin/sh\necho "$XDG_DATA_HOME" > {box.root}/seen\n'
    box.env["EDITOR"] = str(box.write(box.bin / "edit", editor, 0o755))
    screen = Screen(box, [box.binary, "run", "--", "opencode"])
    screen.wait_text(INTERACTIVE["opencode"][1])

    screen.press_until("\x18e", (box.root / "seen").exists, "the editor")
    screen.quit()

    assert (box.root / "seen").read_text() == f"{box.home}/.local/share\n"


def test_run_works_in_a_folder_whose_name_is_not_utf8(box):
    folder = box.project / os.fsdecode(b"d\xff")
    folder.mkdir()
    box.write(os.fsdecode(b".claude/commands/\xff.md"), "mine")

    shown = box.sennight("run", "--", "pwd", cwd=folder, text=False)

    assert shown.stdout == bytes(folder) + b"\n"

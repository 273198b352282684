"""What holds on Linux by luck, and must be made to hold on Windows and macOS."""

import json
import os
from pathlib import Path

import pytest

from cli.steps import exchange, listed, new_chat, said
from earlier.chats import claude_line
from harness import AGENTS_DIR, PRINT_COMMANDS
from harness.system import WINDOWS
from leaked import keys
from systems.steps import in_run, python, start_run

windows_only = pytest.mark.skipif(not WINDOWS, reason="only Windows works this way")


@pytest.fixture
def box(box):
    box.add_scripted()
    return box


@windows_only
def test_a_chat_runs_no_node_that_its_project_brings(box):
    ran = box.root / "ran"
    box.write(box.project / "node.cmd", f'@echo ran > "{ran}"\r\n')
    box.ask("hello", "--agent", "claude", "--dir", box.project)
    box.sennight("run", "--", *PRINT_COMMANDS["gemini"], "hello")
    box.sennight("doctor", check=False)
    assert not ran.exists()

    box.run(["gemini", "--version"], check=False)
    assert ran.exists()


@windows_only
def test_an_agent_that_npm_installed_under_an_ampersand_starts(box):
    folder = box.home / "R&D/npm"
    shim = (AGENTS_DIR / "node_modules/.bin/gemini.cmd").read_text()
    script = shim.rpartition('"%dp0%\\')[2].partition('"')[0]
    box.write(folder / "mine.cmd", shim.replace(script, "mine.js"))
    agent = json.dumps(box.scripted_command())
    start = f"const [it, ...words] = {agent}; const all = {{ stdio: 'inherit' }};"
    box.write(folder / "mine.js", f"{start} require('child_process').spawn(it, words, all)")
    box.add_agent("mine", [folder / "mine.cmd"], home_env="SCRIPTED_HOME")
    assert box.ask("hello", "--agent", "mine")["reply"] == "echo: hello"


def test_a_file_that_is_moved_into_a_space_is_not_destroyed(box):
    only = box.write("Documents/thesis.txt", "the only copy")
    os.utime(only, (10**9, 10**9))

    said = in_run(box, f"import shutil; shutil.move({str(only)!r}, tempfile.gettempdir())").stderr

    assert not only.exists()
    assert ("log out" in said) == (box.env.get("XDG_RUNTIME_DIR") is not None)
    (held,) = box.json("held")
    box.sennight("held", "keep", held["path"])
    assert (box.tmp / only.name).read_text() == "the only copy"


def test_doctor_proves_privacy_without_the_users_own_chats(box):
    chat = box.ask("mine")["chat"]
    box.quit()
    before = box.database.read_bytes()

    findings = box.json("doctor", "--privacy", timeout=900)

    verdicts = {(finding["agent"], finding["mode"]): finding["verdict"] for finding in findings}
    for agent in ("claude", "gemini"):
        assert (verdicts[agent, "acp"], verdicts[agent, "print"]) == ("private",) * 2, findings
    assert box.database.read_bytes() == before
    assert listed(box, "--all") == [chat]


def test_an_ask_inside_run_is_incognito_even_without_the_variable(box, canary):
    box.serve()
    ask = f"subprocess.run([{str(box.binary)!r}, 'ask', '{canary}'], stdin=subprocess.DEVNULL)"
    done = in_run(box, f"del os.environ['SENNIGHT_SPACE']; {ask}")
    assert f"echo: {canary}" in done.stdout
    assert listed(box, "--all") == []
    assert box.find(canary) == []


def test_an_engine_that_starts_inside_run_outlives_it(box):
    child = start_run(box, f"subprocess.run([{str(box.binary)!r}, 'list'], capture_output=True)")
    engine, rpc = box.engine(), box.rpc()
    chat = new_chat(rpc, "before")

    child.communicate(b"\n", 60)

    assert box.space_folders() == [] and engine.alive()
    rpc.turn(chat, "after")
    assert said(box, chat) == exchange("before", "after")


def test_the_engine_gives_no_chat_its_first_callers_token(box, canary):
    show = "RUN:set" if WINDOWS else "RUN:env"
    assert canary in box.ask(show, "--incognito", env={"MY_TOKEN": canary})["reply"]
    rpc = box.rpc()
    variables = rpc.turn(rpc.chat_create()["id"], show)
    assert "SCRIPTED_HOME" in variables and canary not in variables


def test_redact_does_not_write_through_a_hard_link_into_a_project(box):
    key, chat = keys.token(), "0b1e6a52-6f0c-4c57-9d1e-3f1f6d1c2a01"
    transcript = box.write(f".claude/projects/work/{chat}.jsonl", claude_line(chat, "user", key))
    mine = box.write(box.project / ".env", f"TOKEN={key}\n")
    backup = box.home / f".claude/file-history/{chat}/1234@v1"
    backup.parent.mkdir(parents=True)
    backup.hardlink_to(mine)

    assert box.json("redact", keys.listed(box, key)["id"])["failed"] == []

    assert key not in transcript.read_text() + backup.read_text()
    assert mine.read_text() == f"TOKEN={key}\n"


@windows_only
def test_one_open_file_is_named_and_the_rest_of_a_chat_still_goes(box, canary):
    chat = box.ask(canary)["chat"]
    work = box.chats / chat / "work"
    stuck, *_ = [box.write(work / name, canary) for name in ("m/open", "a", "m/n", "z")]

    with stuck.open():
        done = box.sennight("delete", chat, "--json", check=False)
        (failure,) = json.loads(done.stdout)["failed"]
        assert failure["path"] == str(stuck) and "close that program" in failure["reason"]
        assert box.find(canary) == [stuck]

    assert box.json("purge", chat)["failed"] == []
    assert box.find(canary) == []


def test_a_shell_with_another_temporary_folder_finds_the_same_engine(box):
    chat = box.ask("hello")["chat"]
    other = box.write("other-temp/file", "").parent
    found = box.json("list", env=dict.fromkeys(("TMP", "TEMP", "TMPDIR"), str(other)))
    assert [one["id"] for one in found] == [chat]
    assert len(box.processes(" serve")) == 1


def test_files_whose_names_windows_misreads_are_copied_and_deleted(box):
    chat = box.ask("hello")["chat"]
    literal = "\\\\?\\" if WINDOWS else ""
    for name in ("a.", "b ", "nul"):
        Path(f"{literal}{box.chats / chat / 'work'}{os.sep}{name}").write_text(name)

    fork = box.ask("again", "--from", chat)["chat"]

    copied = sorted(path.name for path in (box.chats / fork / "work").iterdir())
    assert copied == ["a.", "b ", "nul"]
    box.sennight("delete", chat, fork)
    assert list(box.chats.iterdir()) == []


def test_run_passes_on_arguments_input_and_status_and_ends_what_is_left(box):
    words = ["a b", 'say "é"', "two\nlines", "%PATH% & ^", ""]
    apart = "creationflags=8" if WINDOWS else "start_new_session=True"
    quiet = "stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL"
    leave = f"subprocess.Popen({python('time.sleep(600)')!r}, {apart}, {quiet})"
    echo = python(f"{leave}; print(ascii([input(), *sys.argv[1:]])); sys.exit(42)")

    done = box.sennight("run", "--", *echo, *words, input="typed\n", check=False)

    assert (done.returncode, done.stdout.strip()) == (42, ascii(["typed", *words]))
    assert box.processes("time.sleep(600)") == []
    assert box.space_folders() == []


def test_after_a_kill_of_run_nothing_is_left(box, canary):
    child = start_run(box, f"open(tempfile.mktemp(), 'w').write('{canary[::-1]}'[::-1])")
    assert box.in_ram(canary)
    child.kill()
    box.wait_no_processes()
    assert box.find(canary) == []


def test_a_run_outlasts_the_engine_and_a_purge_ends_it(box):
    child = start_run(box, "pass")
    (space,) = box.space_folders()
    box.sennight("list")
    box.quit()
    assert child.poll() is None and space.exists()

    assert box.json("purge", space.name)["failed"] == []

    child.wait(60)
    assert box.space_folders() == []


@windows_only
def test_paths_are_taken_as_cmd_passes_them_and_a_backslash_in_settings_is_explained(box):
    chat = box.ask("hello", "--dir", '~\\CODE\\project"')["chat"]
    assert box.json("show", chat)["folder"] == str(box.project)

    box.quit()
    box.write(box.config, '[folders."C:\\Users\\me"]\nincognito = true\n')
    assert "single quotes" in box.sennight("ask", "hello", check=False).stderr


@windows_only
def test_a_new_file_with_the_hidden_attribute_is_named(box):
    hide = "open('h.txt', 'w').close(); subprocess.run('attrib +h h.txt')"
    assert "h.txt" in in_run(box, hide).stderr

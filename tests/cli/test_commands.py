"""The command line's contract: output, exit status and the plain commands."""

import subprocess
import uuid
from datetime import timedelta
from pathlib import Path

import pytest

from cli.steps import SAY_FOLDER, chat_of, exchange, is_closed_to_others, listed, moment, said
from harness import AGENTS, Terminal, wait_for, walk
from harness.system import WINDOWS

COMMANDS = (
    "serve quit incognito open ask run resume list show rename keep archive export delete purge "
    "sweep earlier forget agents doctor"
)
CHAT_FIELDS = {"id", "name", "kind", "archived", "agent", "folder", "running"}


def test_help_completions_and_the_man_page_need_no_display_and_start_nothing(box):
    pages = [box.sennight("--help").stdout, box.sennight("man").stdout]
    pages += [box.sennight("completions", shell).stdout for shell in ("bash", "zsh", "fish")]
    for page in pages:
        assert [command for command in COMMANDS.split() if command not in page] == []
    assert "sennight run -- claude" in pages[0]
    if not WINDOWS:
        box.run(["bash", "-n"], input=pages[2])
    assert box.processes() == []
    assert not box.data.exists()


@pytest.mark.parametrize(
    "line",
    [
        "frobnicate",
        "ask",
        "ask --kind eternal hi",
        "ask --incognito --kind kept hi",
        f"ask --incognito --chat {uuid.UUID(int=1)} hi",
        "ask what does --allow do",
        "ask explain wc -c",
        "ask -c --agent codex hi",
        "run",
        "rename",
        "list --colour",
    ],
)
def test_wrong_usage_exits_2_and_says_so_on_stderr(box, line):
    done = box.sennight(*line.split(), check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "error" in done.stderr


def test_a_chat_that_does_not_exist_is_a_failure_that_names_it(box, rpc):
    stranger = str(uuid.uuid4())
    for line in ("show {}", "export {}", "keep {}", "archive {}", "rename {} x", "ask --chat {} x"):
        done = box.sennight(*line.format(stranger).split(), check=False)
        assert (done.returncode, done.stdout) == (1, ""), line
        assert stranger in done.stderr, line
    assert listed(box, "--all") == []


def test_ask_starts_an_engine_and_a_quick_chat_in_a_private_folder(box):
    done = box.sennight("ask", "hello there")
    assert done.stdout == "echo: hello there\n"

    (chat,) = box.json("list")
    space = box.chats / chat["id"]
    assert {field: chat[field] for field in CHAT_FIELDS - {"id"}} == {
        "name": "hello there",
        "kind": "quick",
        "archived": False,
        "agent": "scripted",
        "folder": str(space / "work"),
        "running": False,
    }
    assert moment(chat["expires_at"]) - moment(chat["last_activity"]) == timedelta(days=7)
    assert is_closed_to_others(space)
    assert walk(space / "home", "*.jsonl")
    assert not (box.home / ".scripted").exists()

    answer = box.ask("and again", "--chat", chat["id"])
    assert answer == {"chat": chat["id"], "reply": "echo: and again", "stop_reason": "end_turn"}
    assert said(box, chat["id"]) == exchange("hello there", "and again")
    assert "and again" in box.sennight("show", chat["id"]).stdout
    assert "hello there" in box.sennight("list").stdout


def test_quit_ends_everything_and_is_no_failure_when_nothing_runs(box):
    box.ask("hello")
    box.sennight("quit")
    box.wait_no_processes()
    box.sennight("quit")
    assert box.processes() == []


def test_a_second_serve_says_that_one_is_running(box, rpc):
    done = box.sennight("serve", check=False)
    assert done.returncode == 1
    assert "already" in done.stderr
    assert box.ask("hello")["reply"] == "echo: hello"


def test_opening_a_window_without_a_display_says_so_and_leaves_no_space(box, rpc):
    for args in ([], ["incognito"]):
        done = box.sennight(*args, check=False)
        assert done.returncode == 1
        assert "display" in done.stderr.lower()
    assert box.space_folders() == []
    assert box.ask("hello")["reply"] == "echo: hello"


def test_ask_prints_the_reply_as_it_comes_and_ctrl_c_stops_the_turn(box, rpc):
    terminal = Terminal(box, [box.binary, "ask", "STREAM:36000:0.1"])
    terminal.expect("chunk 1 ")
    (chat,) = box.json("list")
    assert chat["running"]

    terminal.type("\x03")

    assert terminal.process.wait(60) != 0
    wait_for(lambda: not chat_of(rpc, chat["id"])["running"], "the turn to stop")
    assert box.ask("next", "--chat", chat["id"])["reply"] == "echo: next"


def test_a_closed_pipe_is_no_crash(box, rpc):
    done = box.run(["sh", "-c", "sennight ask STREAM:50:0.02 | head -c 5"])
    assert done.stdout == "chunk"
    assert "panic" not in done.stderr


def test_a_prompt_reaches_the_agent_exactly(box, rpc):
    prompt = 'Ünï 日本語 שלום 🙂 \'; DROP TABLE chats; --\n\n\t$(touch x) `y` \\n %s "z"'
    chat = box.ask(prompt)["chat"]
    assert said(box, chat) == exchange(prompt)


def test_a_prompt_of_5_mb_arrives_whole_and_one_past_the_limit_is_refused(box, rpc):
    for prompt in ("some words\n" * 480_000 + "SIZE", "x" * 3_000_000 + " SIZE"):
        assert box.ask(prompt)["reply"] == str(len(prompt))
    before = listed(box)

    done = box.sennight("ask", "-", input="x" * (33 << 20), check=False)

    assert done.returncode == 1
    assert "32 MB" in done.stderr
    assert listed(box) == before


def test_an_empty_prompt_or_a_missing_folder_or_agent_makes_no_chat(box, rpc):
    for args, cause in [
        (["  "], "empty"),
        (["--dir", "nowhere", "hi"], "nowhere"),
        (["--agent", "stranger", "hi"], "stranger"),
    ]:
        done = box.sennight("ask", *args, check=False)
        assert done.returncode != 0
        assert cause in done.stderr
    assert listed(box, "--all") == []
    assert list(box.chats.glob("*")) == []


def test_dir_is_relative_to_where_the_command_is_typed(box, rpc):
    folder = box.project / "a b"
    folder.mkdir()
    answer = box.ask(SAY_FOLDER, "--dir", ".", cwd=folder)
    assert answer["reply"].strip() == str(folder)
    assert Path(box.json("show", answer["chat"])["folder"]) == folder


def test_control_sequences_in_a_reply_never_reach_the_terminal(box, rpc):
    hostile = "a\x1b]52;c;eA==\x07b\x1b[2Jc\x1b]0;title\x1b\\d\x08\x9b\re\tf"
    outputs = [box.sennight("ask", hostile, text=False).stdout]
    (chat,) = listed(box)
    for args in (["show", chat], ["export", chat], ["list"], ["show", chat, "--json"]):
        outputs.append(box.sennight(*args, text=False).stdout)

    assert outputs[0].startswith(b"echo: abcd")
    assert outputs[0].endswith(b"e\tf\n")
    for output in outputs:
        assert not set(output.decode()) & set("\x1b\x07\x08\x9b\r"), output


def test_a_tool_is_rejected_unless_allowed_and_that_is_no_failure(box, rpc):
    assert "permission: reject_once" in box.sennight("ask", "PERMISSION").stdout
    assert "permission: allow_once" in box.sennight("ask", "--allow", "PERMISSION").stdout


@pytest.mark.parametrize(("typed", "outcome"), [("y\n", "allow_once"), ("\n", "reject_once")])
def test_on_a_terminal_ask_shows_the_command_and_asks(box, rpc, typed, outcome):
    terminal = Terminal(box, [box.binary, "ask", "PERMISSION"])
    terminal.expect("make test")
    terminal.expect("?")
    terminal.type(typed)
    terminal.expect(f"permission: {outcome}")
    assert terminal.process.wait(60) == 0


def test_a_question_does_not_hang_a_script(box, rpc):
    assert "answer:" in box.sennight("ask", "QUESTION", stdin=subprocess.DEVNULL).stdout


def test_chats_can_be_renamed_kept_archived_and_exported(box, rpc):
    first, second = (box.ask(prompt)["chat"] for prompt in ("first", "second TOOL"))
    assert listed(box) == [second, first]
    assert "tool" in [message["role"] for message in box.json("show", second)["messages"]]

    box.sennight("rename", first, "<b>Tom & Jerry's</b>")
    box.sennight("keep", first)
    box.sennight("archive", second)

    (kept,) = box.json("list")
    assert (kept["name"], kept["kind"]) == ("<b>Tom & Jerry's</b>", "kept")
    assert [chat["expires_at"] for chat in box.json("list", "--all")] == [None, None]
    assert box.json("show", second)["archived"]
    assert "echo: first" in box.sennight("export", first).stdout

    assert rpc.chat_keep(chat=first, keep=False)["expires_at"]
    assert rpc.chat_archive(chat=second, archive=False)["expires_at"]
    assert {chat["id"]: chat["kind"] for chat in box.json("list")} == {
        first: "quick",
        second: "quick",
    }


def test_the_agents_title_names_a_chat_unless_the_user_has(box, rpc):
    chat = box.ask("hello TITLE:Greetings")["chat"]
    assert box.json("show", chat)["name"] == "Greetings"
    box.sennight("rename", chat, "Mine")
    box.ask("TITLE:Other", "--chat", chat)
    assert box.json("show", chat)["name"] == "Mine"


def test_settings_and_automation_chats_are_no_tabs(box, rpc):
    chats = {kind: box.ask("hi", "--kind", kind)["chat"] for kind in ("settings", "automation")}
    assert listed(box) == []
    assert {chat["kind"]: chat["id"] for chat in box.json("list", "--all")} == chats
    assert box.json("show", chats["settings"])["folder"] == str(box.config.parent)


def test_every_command_with_a_result_prints_json(box, rpc):
    chat = box.ask("hello")["chat"]
    assert {agent["name"] for agent in box.json("agents")} == {*AGENTS, "scripted"}
    assert box.json("sweep") == {"deleted": [], "failed": []}
    assert box.json("earlier") == []
    assert "echo: hello" in str(box.json("export", chat))
    receipt = box.json("delete", chat)
    assert set(receipt) >= {"space", "chats", "processes", "ended", "files", "discarded"}
    assert [receipt[name] for name in ("kept", "held", "left", "failed")] == [[]] * 4


def test_list_gives_short_ids_and_folders(box):
    scratch, chosen = box.ask("one")["chat"], box.ask("two", "--dir", box.project)["chat"]
    rows = [row.split() for row in box.sennight("list").stdout.splitlines()]
    expected = [(chosen[:8], str(Path("~/code/project")), "two"), (scratch[:8], "scratch", "one")]
    assert [(row[0], *row[-2:]) for row in rows] == expected


def test_ask_stops_its_turn_at_the_timeout(box):
    assert box.ask("quick", "--timeout", "5m")["reply"] == "echo: quick"
    late = box.sennight("ask", "-c", "--timeout", "0.5", "STREAM:36000:0.1", check=False)
    assert late.returncode == 1 and "Timed out after 500ms" in late.stderr
    assert box.ask("next", "-c")["reply"] == "echo: next"
    assert box.sennight("ask", "--timeout", "0", "hello", check=False).returncode == 2

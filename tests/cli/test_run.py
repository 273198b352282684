"""`sennight run` is the command itself, in a space that goes when it ends."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from cli.steps import listed
from harness import Terminal, layer_works, new_canary, wait_for

PROMPT = "ready> "


def run(box, script, **options):
    return box.sennight("run", "--", "sh", "-c", script, **options)


def start(box, script, **options):
    """Returns once the script has printed its first line."""
    command = [box.binary, "run", "--", "sh", "-c", script]
    child = box.spawn(command, stdout=subprocess.PIPE, **options)
    assert child.stdout.readline()
    return child


def shell(box):
    terminal = Terminal(box, ["bash", "--norc", "-i"], env={"PS1": PROMPT, "HISTFILE": ""})
    terminal.expect(PROMPT)
    return terminal


def test_stdio_arguments_and_the_folder_pass_through_untouched(box):
    data = bytes(range(256)) * 1000
    done = run(box, "cat; printf oops >&2", input=data, text=False)
    *notices, own = done.stderr.split(b"\n")
    assert (done.stdout, own) == (data, b"oops")
    assert [b"Less private" in line for line in notices] == ([] if layer_works() else [True])

    words = ["--help", "--json", "", "a b", os.fsdecode(b"\xff"), "--"]
    done = box.sennight("run", "--", "printf", "[%s]", *words, text=False)
    assert done.stdout == os.fsencode("".join(f"[{word}]" for word in words))

    assert run(box, 'pwd; echo "$MINE"', env={"MINE": "x"}).stdout == f"{box.project}\nx\n"
    assert not box.data.exists()
    box.wait_no_processes()


def test_the_command_starts_with_the_same_signals_and_descriptors(box):
    probe = ["sh", "-c", "grep -E 'Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; umask"]
    for prefix in ([], ["nohup"]):
        ours = box.run([*prefix, box.binary, "run", "--", *probe])
        assert ours.stdout == box.run([*prefix, *probe]).stdout


@pytest.mark.parametrize("script", ["exit 0", "exit 2", "exit 42", "kill -TERM $$", "kill -9 $$"])
def test_the_exit_status_is_the_commands(box, script):
    alone = box.run(["sh", "-c", script], check=False)
    assert run(box, script, check=False).returncode == alone.returncode
    assert box.space_folders() == []


def test_a_command_that_cannot_run_is_named_with_a_shells_status(box):
    plain = box.write(box.project / "plain.txt", "")
    for command, status in (("not-installed", 127), (plain, 126)):
        done = box.sennight("run", "--", command, check=False)
        assert (done.returncode, done.stdout) == (status, "")
        assert str(command) in done.stderr
    assert box.space_folders() == []


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "QUIT", "USR1"])
def test_a_signal_is_passed_on(box, name):
    child = start(box, f"trap 'exit 7' {name}; echo up; while :; do sleep 0.05; done")
    child.send_signal(signal.Signals[f"SIG{name}"])
    assert child.wait(60) == 7
    assert box.space_folders() == []


def test_the_terminal_ctrl_c_and_job_control_behave_as_without_it(box):
    script = """import os, select, signal
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"width %d" % os.get_terminal_size()[0]))
print("a terminal:", os.isatty(0) and os.isatty(1))
while True:
    # Python puts off a signal that comes just before it blocks.
    if select.select([0], [], [], 0.1)[0]:
        if (line := input()) == "end":
            break
        print(line.upper())
raise SystemExit(5)
"""
    box.write(box.project / "program.py", script)
    terminal = shell(box)
    terminal.type("sennight run -- python3 program.py\n")
    terminal.expect("a terminal: True")

    terminal.type("\x03")
    terminal.expect("interrupted")
    terminal.resize(30, 99)
    terminal.expect("width 99")

    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.expect(PROMPT)
    assert len(box.space_folders()) == 1
    terminal.type("fg\n")
    terminal.expect("program.py")
    terminal.type("back again\n")
    terminal.expect("BACK AGAIN")
    terminal.type("end\n")
    terminal.expect(PROMPT)
    terminal.type("echo status $?\n")
    terminal.expect("status 5")

    assert terminal.output.count("interrupted") == 1
    assert box.space_folders() == []


def test_a_command_that_suspends_itself_gives_the_shell_back(box):
    """Full-screen programs read Ctrl-Z as a key, and then stop themselves."""
    terminal = shell(box)
    terminal.type("sennight run -- sh -c 'kill -STOP $$; echo went $((1+1))'\n")
    terminal.expect("Stopped")
    terminal.expect(PROMPT)
    terminal.type("fg\n")
    terminal.expect("went 2")


def test_ctrl_c_ends_a_loop_around_it(box):
    terminal = shell(box)
    terminal.type("while :; do sennight run -- sh -c 'echo up $((1+1)); exec sleep 600'; done\n")
    terminal.expect("up 2")
    terminal.type("\x03")
    terminal.expect(PROMPT)
    assert box.space_folders() == []


def test_what_the_command_left_running_ends_with_it(box):
    hidden = "setsid -f env -i /bin/sh -c 'trap \"\" TERM; echo up; exec /bin/sleep 600'"
    assert run(box, f"{hidden} | head -n 1").stdout == "up\n"
    assert box.processes("sleep") == []


@pytest.mark.parametrize("guardian_too", [False, True])
def test_after_sigkill_of_run_nothing_is_left(box, canary, guardian_too):
    client = box.acp([box.binary, "run", "--", *box.scripted_command()])
    client.prompt(client.new_session(), f"{canary} STUBBORN")
    assert box.in_ram(canary)
    assert box.on_disk(canary) == []

    if guardian_too:
        box.kill_sennight()
        run(box, "true")
    else:
        client.process.kill()

    box.wait_no_processes()
    assert box.space_folders() == []
    assert box.find(canary) == []


def test_the_engines_start_and_quit_leave_a_running_command_alone(box):
    child = start(box, 'touch "$TMPDIR/f"; echo up; read x; ls "$TMPDIR/f"', stdin=subprocess.PIPE)
    box.serve()
    box.quit()
    child.communicate(b"\n", 60)
    assert child.returncode == 0


def test_purge_ends_a_running_command(box, rpc):
    child = start(box, "echo up; exec sleep 600")
    (space,) = box.space_folders()
    assert box.json("purge", space.name)["failed"] == []
    assert child.wait(60) != 0
    assert box.space_folders() == []


def test_an_ask_inside_run_is_incognito_and_the_engine_that_it_starts_is_the_users(box, canary):
    assert run(box, f"sennight ask {canary}").stdout == f"echo: {canary}\n"
    assert box.find(canary) == []
    assert listed(box, "--all") == []
    assert Path(box.ask("RUN:pwd")["reply"].strip()).is_relative_to(box.chats)


def test_a_run_inside_a_run_goes_with_the_outer_one(box):
    run(box, "sennight run -- sh -c 'echo up; exec sleep 600' > up & until [ -s up ]; do :; done")
    box.wait_no_processes()
    wait_for(lambda: not box.space_folders(), "the inner space to go")


def test_an_editor_gets_an_incognito_agent_by_naming_run(box):
    """acpx is an ACP client that we did not write."""
    control, private = new_canary(), new_canary()

    def acpx(agent, prompt):
        return box.run(["acpx", "--agent", agent, "--format", "quiet", "exec", prompt]).stdout

    # acpx has Claude Code skip the user's settings, which is where the mock's address is.
    box.env["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{box.model.server_port}"

    assert f"echo: {private}" in acpx("sennight run -- claude-agent-acp", private)
    box.wait_no_processes()
    assert box.find(private) == []

    assert f"echo: {control}" in acpx("claude-agent-acp", control)
    assert box.on_disk(control)

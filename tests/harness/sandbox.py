"""A throwaway user: a lived-in home, signed-in agents, a mock model and nothing inherited."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, ClassVar, Self

from . import account, agent_home, canary, isolation, layer, lived_in, tls
from .acp import AcpClient
from .mock_model import MockModel
from .other_agents import OTHER_AGENTS
from .paths import BINARY, HARNESS, SYSTEM_PYTHON, UV
from .processes import Family, Process
from .rpc import Rpc
from .slow_agents import SLOW_AGENTS
from .system import AS_MACOS, EXE, HAS_RAM, LINUX, MACOS, WINDOWS, need
from .trees import survey, walk
from .waiting import wait_for

AGENTS = tuple(agent_home.ACP_COMMANDS)
COMMAND_TIMEOUT = 180.0
SETTINGS, DATA = ("AppData/Roaming", "AppData/Local") if WINDOWS else (".config", ".local/share")
if MACOS:
    SETTINGS = DATA = "Library/Application Support"


class Sandbox:
    """Every process that a test starts goes through `spawn`, and is ended by `close`.

    `unprivileged` runs them as an ordinary user when the tests run as root, for whom no folder is
    read-only. Without `namespaces` the kernel refuses them any, as in Docker, so there is no layer.
    """

    _open: ClassVar[set["Sandbox"]] = set()

    def __init__(
        self, binary: Path = BINARY, *, unprivileged: bool = False, namespaces: bool = True
    ) -> None:
        need(LINUX or not unprivileged, "the harness has a second user only on Linux")
        self._open.add(self)
        self.namespaces = namespaces and not AS_MACOS
        """A change reaches the processes started after it."""
        self.model = MockModel()
        # The random part has a `_` one time in five, so a test that minds one must always meet it.
        self.root = Path(tempfile.mkdtemp(prefix="s_", dir=isolation.sandboxes_folder()))
        self.family = Family(self.root)
        self.home, self.tmp = self.root / "home", self.root / "tmp"
        if WINDOWS:
            self.runtime = self.home / "AppData/Local/Temp"
        else:
            self.runtime = Path(tempfile.mkdtemp(prefix="sn", dir=isolation.runtime_folders()))
        is_root = LINUX and os.getuid() == 0
        self.user = account.ordinary_user(self.home) if unprivileged and is_root else None
        self.project, self.bin = self.home / "code/project", self.root / "bin"
        self.log = self.root / "stderr.log"
        """What `serve` and the app print."""
        self.data = self.home / DATA / "sennight"
        self.chats = self.data / "chats"
        self.database = self.data / "sennight.db"
        self.config = self.home / SETTINGS / "sennight/config.toml"
        self.spaces = self.runtime / "sennight/spaces"
        self.socket = self.runtime / "sennight/engine.sock"
        self.binary = self.bin / f"sennight{EXE}"
        self.native_claude = self.home / lived_in.NATIVE_CLAUDE
        """A hard link to the pinned program: too large to read, and not to be changed."""
        self._clients: list[Rpc] = []

        for folder in (self.home, self.tmp, self.project, self.bin, self.runtime):
            folder.mkdir(parents=True, exist_ok=True)
        # A link keeps the binary as it is through a rebuild, and within another user's reach.
        self.desktop_binary = self.bin / f"sennight-desktop{EXE}"
        beside = binary.with_name(self.desktop_binary.name)
        for source, link in ((binary, self.binary), (beside, self.desktop_binary)):
            if source.exists():
                lived_in.link_or_copy(source, link)
        for script in ("scripted_agent.py", "mcp_server.py"):
            shutil.copy(HARNESS / script, self.bin)
        self.env = agent_home.agent_env(self.home, self.model.server_port)
        self.env["PATH"] = f"{self.bin}{os.pathsep}{self.env['PATH']}"
        self.env.update(dict.fromkeys(("TEMP", "TMP") if WINDOWS else ("TMPDIR",), str(self.tmp)))
        if not WINDOWS:
            self.env["XDG_RUNTIME_DIR" if HAS_RAM else "SENNIGHT_RUNTIME_DIR"] = str(self.runtime)
        if LINUX:
            (self.bin / "uv").symlink_to(UV)
            (self.bin / "authority.pem").write_text(tls.certificate()[0])
            self.env["NODE_EXTRA_CA_CERTS"] = str(self.bin / "authority.pem")
        agent_home.write_home(self.home, self.model.server_port, self.project, list(AGENTS))
        lived_in.move_in(self.home, self.env["PATH"], self.bin / "mcp_server.py")
        # An engine that a command starts has only these, so they must hold the agents in too.
        self.export({name: self.env[name] for name in agent_home.CONFINING if name in self.env})
        self.hand_over(self.root, self.runtime)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.model.raise_failure()
        finally:
            self.close()

    def close(self) -> None:
        self.family.end()
        for client in self._clients:
            client.close()
        self.model.close()
        for root in (self.root, self.runtime):
            isolation.remove(root)
        self._open.remove(self)
        if not self._open:
            isolation.empty_temporary_folders()

    # Files

    def hand_over(self, *paths: Path) -> None:
        """Make what the test wrote the sandbox user's own."""
        for path in paths if self.user else ():
            shared = (self.binary, self.desktop_binary, self.native_claude)
            entries = [entry for entry in (path, *walk(path)) if entry not in shared]
            survey(entries, lambda entry: os.lchown(entry, self.user.uid, self.user.gid))

    def write(self, path: Path | str, text: str, mode: int = 0o644) -> Path:
        """Write a file, by default under the home folder, making its parents."""
        path = self.home / path
        made = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, newline="")
        path.chmod(mode)
        self.hand_over(made[-1] if made else path)
        return path

    def find(self, *markers: str, under: Sequence[Path] | None = None) -> list[Path]:
        """The files that hold a marker in any encoding, on disk or in RAM."""
        if under is None:
            return self.on_disk(*markers) + self.in_ram(*markers)
        borrowed = isolation.own_temporary_folders()[1]
        report = canary.scan(under, markers, skip=[self.native_claude, *borrowed])
        assert not report.errors, report.errors
        return sorted({hit.path for hit in report.hits})

    def on_disk(self, *markers: str) -> list[Path]:
        """In an isolated run that includes /tmp and /var/tmp, which open sandboxes share."""
        own = [path for path in self.root.iterdir() if path != self.bin]
        found = self.find(*markers, under=own + isolation.own_temporary_folders()[0])
        return [path for path in found if not path.is_relative_to(self.runtime)]

    def in_ram(self, *markers: str) -> list[Path]:
        return self.find(*markers, under=self.ram_folders())

    def ram_folders(self) -> list[Path]:
        """The runtime folder, the one that serves in its absence, and each layer's writes."""
        keepers = filter(layer.is_keeper, self.processes())
        written = [path for keeper in keepers for path in layer.written_under(keeper)]
        return [self.runtime, *isolation.shared_ram_folders(), *written]

    def space_folders(self) -> list[Path]:
        return sorted(self.spaces / name for name in next(os.walk(self.spaces), ("", []))[1])

    def logs(self) -> str:
        """What the engine has printed or logged."""
        paths = (self.log, self.data / "sennight.log")
        return "".join(path.read_text(errors="replace") for path in paths if path.exists())

    # Settings

    def add_agent(self, name: str, command: Sequence[object], **profile: Any) -> None:
        """Append a profile to config.toml."""
        lines = [f"[agents.{name}]", f"command = {json.dumps([str(word) for word in command])}"]
        lines += [f"env.{k} = {json.dumps(v)}" for k, v in profile.pop("env", {}).items()]
        lines += [f"{k} = {json.dumps(v)}" for k, v in profile.items() if v is not None]
        self.write(self.config, self._config_text() + "\n" + "\n".join(lines) + "\n")

    def export(self, variables: Mapping[str, str]) -> None:
        """Set variables for commands, and in the user's login shell."""
        self.env.update(variables)
        lines = [f"export {name}={value}\n" for name, value in variables.items()]
        lived_in.add(self.home / ".profile", "".join(lines))
        if WINDOWS:  # It has no login shell, so each agent is told.
            lived_in.add(self.home / ".claude/settings.json", {"env": dict(variables)})
            lived_in.add(self.home / ".gemini/.env", "".join(lines))

    def install(self, name: str, *, program: bool = True) -> None:
        """Sign the user in to an agent with no recipe, and put its `program` on their PATH."""
        agent = (OTHER_AGENTS | SLOW_AGENTS)[name]
        url = f"http://127.0.0.1:{self.model.server_port}/v1"
        if program:
            (self.bin / agent.print[0]).symlink_to(agent.program)
        for file, content in agent.files(url, self.project).items():
            lived_in.add(self.home / file, content)
        self.export(agent.variables(url) | ({} if isolation.is_isolated() else agent.offline))
        self.hand_over(self.home)

    def scripted_command(self, *flags: str) -> list[str]:
        return [SYSTEM_PYTHON, "-ISXutf8", str(self.bin / "scripted_agent.py"), *flags]

    def add_scripted(self, name: str = "scripted", *flags: str, **profile: Any) -> None:
        """Add the scripted agent. The first one added becomes the default agent."""
        if "default_agent" not in (text := self._config_text()):
            self.write(self.config, f'default_agent = "{name}"\n{text}')
        profile.setdefault("home_env", "SCRIPTED_HOME")
        profile["env"] = {"LD_PRELOAD": "", **profile.get("env", {})}  # It keeps the real clock.
        self.add_agent(name, self.scripted_command(*flags), **profile)

    def _config_text(self) -> str:
        return self.config.read_text() if self.config.exists() else ""

    def set_clock(self, *, timers: bool = False, **offset: float) -> None:
        """Move the wall clock from the real one, as in `set_clock(days=8)`. File times stay real.

        The first call reaches processes started after it; later calls move those at once. With
        `timers` the monotonic clock moves too, and a process notices when it next wakes.
        """
        need(LINUX, "only Linux has libfaketime, which moves the clock")
        (library,) = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        seconds = round(timedelta(**offset).total_seconds())
        self.write(self.root / "clock.new", f"{seconds:+d}\n").replace(self.root / "clock")
        mended = self.bin / "real_deadlines.so"
        if timers and not mended.exists():
            source = Path(__file__).with_name("real_deadlines.c")
            command = ["cc", "-shared", "-fPIC", "-o", mended, source]
            subprocess.run(command, env={"PATH": os.defpath, "TMPDIR": self.bin}, check=True)
        self.env.update(
            LD_PRELOAD=f"{library}:{mended}" if timers else str(library),
            FAKETIME_TIMESTAMP_FILE=str(self.root / "clock"),
            FAKETIME_NO_CACHE="1",
            FAKETIME_DONT_FAKE_MONOTONIC="0" if timers else "1",
            FAKETIME_DISABLE_SHM="1",
            NO_FAKE_STAT="1",
        )

    # Processes

    def spawn(
        self,
        command: Sequence[object],
        env: Mapping[str, str | None] | None = None,
        **options: Any,
    ) -> subprocess.Popen[Any]:
        """`Popen`, inside the sandbox. `env` is laid over `self.env`; None unsets a variable."""
        merged = {k: v for k, v in {**self.env, **(env or {})}.items() if v is not None}
        defaults = {"cwd": self.project, "stdin": subprocess.DEVNULL, "start_new_session": True}
        if self.user:
            defaults.update(user=self.user.uid, group=self.user.gid, extra_groups=self.user.teams)
        if LINUX and not self.namespaces:
            defaults["preexec_fn"] = layer.refuse_namespaces
        if WINDOWS:  # It would look on our own PATH, and for no batch file.
            command = [shutil.which(command[0], path=merged["PATH"]) or command[0], *command[1:]]
        return self.family.start(command, env=merged, **defaults | options)

    def spawn_logged(self, command: Sequence[object], **options: Any) -> subprocess.Popen[Any]:
        with self.log.open("ab") as log:
            return self.spawn(command, **{"stdout": log, "stderr": log} | options)

    def run(
        self,
        command: Sequence[object],
        *,
        input: str | bytes | None = None,
        check: bool = True,
        timeout: float = COMMAND_TIMEOUT,
        **options: Any,
    ) -> subprocess.CompletedProcess[Any]:
        """Run any program to its end. Output is text, unless `text=False`."""
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        if input is not None:
            defaults["stdin"] = subprocess.PIPE
        child = self.spawn(command, **defaults | options)
        if isinstance(input, str):
            child.stdin.reconfigure(newline="")
        try:
            out, err = child.communicate(input, timeout)
        except subprocess.TimeoutExpired as late:
            late.add_note(f"It had printed {late.stdout!r} and {late.stderr!r}"[:4000])
            raise
        done = subprocess.CompletedProcess(child.args, child.returncode, out, err)
        assert not (check and done.returncode), repr(done)[:4000]
        return done

    def processes(self, holding: str = "") -> list[Process]:
        """The sandbox's live processes whose command line holds the text."""
        return [process for process in self.family.members() if holding in process.command]

    def wait_no_processes(self, holding: str = "") -> None:
        try:
            wait_for(lambda: not self.processes(holding), "every process to end")
        except AssertionError as error:
            # A purge that failed leaves its folder, and the keeper of its layer.
            left = [path for folder in self.space_folders() for path in (folder, *walk(folder))]
            raise AssertionError(f"still running: {self.processes(holding)}, {left}") from error

    def acp(self, command: Sequence[object], **options: Any) -> AcpClient:
        """A bare client on an agent, without Sennight unless the command names it."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return AcpClient(self.spawn(command, **pipes | options), self.project)

    # Sennight

    def sennight(self, *args: object, **options: Any) -> subprocess.CompletedProcess[Any]:
        """Run a command, which must succeed unless `check=False`."""
        return self.run([self.binary, *args], **options)

    def json(self, *args: object, **options: Any) -> Any:
        return json.loads(self.sennight(*args, "--json", **options).stdout)

    def ask(self, prompt: str, *args: object, **options: Any) -> Any:
        """Returns `{chat, reply, stop_reason}`. The prompt goes by stdin, not in arguments."""
        return self.json("ask", *args, "-", input=prompt, **options)

    def serve(self, **options: Any) -> subprocess.Popen[Any]:
        """Start the headless engine and wait until it is ready."""
        engine = self.spawn_logged([self.binary, "serve"], stdout=subprocess.PIPE, **options)
        assert engine.stdout.readline() == b"ready\n", self.log.read_text()
        return engine

    def launch(self, *args: object, **options: Any) -> subprocess.Popen[Any]:
        """Start the app, which needs a `Desktop`, and wait until its socket answers."""
        app = self.spawn_logged([self.binary, *args], **options)
        self.rpc().close()
        return app

    def rpc(self) -> Rpc:
        """A new connection to the engine, once there is one."""

        def connect() -> Rpc | None:
            try:
                return Rpc(self.socket)
            except (FileNotFoundError, ConnectionRefusedError):
                return None

        self._clients.append(wait_for(connect, "the engine's socket"))
        return self._clients[-1]

    def engine(self) -> Process:
        with self.rpc() as rpc:
            pid = rpc.status()["pid"]
        (engine,) = (process for process in self.processes() if process.pid == pid)
        return engine

    def own_processes(self) -> list[Process]:
        """The processes that run our own binaries: engines, desktops, commands and guardians."""
        ours = (self.binary.name, self.desktop_binary.name)
        return [process for process in self.processes() if process.program in ours]

    def kill_sennight(self, *, keepers: bool = False) -> None:
        """Kill them all, stopping them first so that no guardian has a moment to act.

        Killing the layers' `keepers` too is as good as a power cut.
        """
        while doomed := [p for p in self.own_processes() if keepers or not layer.is_keeper(p)]:
            for number in (signal.SIGTERM,) if WINDOWS else (signal.SIGSTOP, signal.SIGKILL):
                for process in doomed:
                    process.kill(number)

    def quit(self) -> None:
        """Quit, and wait until the engine has gone."""
        engine = self.engine()
        self.sennight("quit")
        wait_for(lambda: not engine.alive(), "the engine to exit")

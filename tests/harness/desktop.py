"""A desktop for one sandbox: an X server, a window manager, a session bus and a tray host."""

import json
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from .paths import HARNESS, SYSTEM_PYTHON
from .processes import Family
from .sandbox import Sandbox
from .waiting import TIMEOUT, wait_for

MAIN_TITLE = "Sennight"
LAUNCHER_TITLE = "Sennight Launcher"
INCOGNITO_TITLE = "Sennight Incognito"
# No service folders, so that the bus starts none of the machine's portals or keyrings.
BUS_CONFIG = """<busconfig><type>session</type><listen>unix:path={path}</listen>
<policy context="default"><allow user="*"/><allow own="*"/>
<allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


class Desktop:
    """Adds its display and bus to the sandbox's environment.

    Its own processes are not among `sandbox.processes()`. A window is its X id.
    """

    def __init__(self, sandbox: Sandbox, *, tray: bool = True, size: str = "1280x900") -> None:
        self.sandbox = sandbox
        self.family = Family()
        self.notifications: list[dict[str, str]] = []
        """Each `{app, summary, body}` shown so far."""
        try:
            self._start(size)
            self.tray_host = self.start_tray_host() if tray else None
        except BaseException:
            self.close()
            raise

    def _start(self, size: str) -> None:
        env, runtime = self.sandbox.env, self.sandbox.runtime
        # Only the abstract socket, so that no file in /tmp is shared with another run.
        listen = ["-nolisten", "tcp", "-nolisten", "unix", "-noreset"]
        self.x_server = self.spawn(["Xvfb", "-displayfd", 1, "-screen", 0, f"{size}x24", *listen])
        env["DISPLAY"] = f":{int(self.x_server.stdout.readline())}"
        config = self.sandbox.write(runtime / "bus.conf", BUS_CONFIG.format(path=runtime / "bus"))
        self.bus = self.spawn(["dbus-daemon", "--config-file", config, "--print-address"])
        env["DBUS_SESSION_BUS_ADDRESS"] = self.bus.stdout.readline().strip()
        env["NO_AT_BRIDGE"] = "1"
        self.spawn(["openbox"], stdout=subprocess.DEVNULL)
        server = self._serve("notifications")
        threading.Thread(target=self._record, args=[server], daemon=True).start()
        wait_for(lambda: self.tool("wmctrl", "-m", check=False), "the window manager")

    def _serve(self, role: str) -> subprocess.Popen[str]:
        server = self.spawn([SYSTEM_PYTHON, HARNESS / "bus_tool.py", role])
        assert server.stdout.readline() == "ready\n", f"bus_tool.py {role} did not start"
        return server

    def _record(self, server: subprocess.Popen[str]) -> None:
        for line in server.stdout:
            self.notifications.append(json.loads(line))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.family.end()

    def spawn(self, command: Sequence[object], **options: Any) -> subprocess.Popen[str]:
        """Start a part of the desktop, such as a panel or a keyring. Its clock is the real one."""
        defaults = {
            "env": {k: v for k, v in self.sandbox.env.items() if k != "LD_PRELOAD"},
            "cwd": self.sandbox.root,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.DEVNULL,
            "text": True,
        }
        return self.family.start(command, **defaults | options)

    def tool(self, *command: object, check: bool = True) -> str:
        """Run a program such as xdotool on this desktop, and return its output."""
        child = self.spawn(command, stderr=subprocess.PIPE)
        out, err = child.communicate(timeout=TIMEOUT)
        assert not (check and child.returncode), f"{command}: {err}"
        return out

    # Windows

    def titles(self) -> dict[int, str]:
        """The title of each window that is shown, oldest first."""
        rows = (row.split(None, 3) for row in self.tool("wmctrl", "-l", check=False).splitlines())
        return {int(row[0], 16): "".join(row[3:]) for row in rows}

    def windows(self, title: str) -> list[int]:
        return [window for window, found in self.titles().items() if found == title]

    def wait_window(self, title: str, count: int = 1) -> int:
        """Wait until that many windows have the title, and return the newest."""
        return wait_for(lambda: self.windows(title)[count - 1 :], f"a window named {title}")[-1]

    def wait_closed(self, window: int) -> None:
        wait_for(lambda: window not in self.titles(), "the window to close")

    def focused(self) -> int | None:
        """The manager goes on naming a hidden window as the active one, so X must agree."""
        active = self.tool("xdotool", "getactivewindow", check=False)
        agreed = active and active == self.tool("xdotool", "getwindowfocus", check=False)
        return int(active) if agreed else None

    def focus(self, window: int) -> None:
        self.tool("xdotool", "windowactivate", "--sync", window)

    def close_window(self, window: int) -> None:
        """Press the window's close button."""
        self.tool("wmctrl", "-i", "-c", hex(window))

    def type(self, text: str) -> None:
        self.tool("xdotool", "type", "--", text)

    def key(self, *keys: str) -> None:
        """Press keys in turn, as in `key("ctrl+a", "Return")`."""
        self.tool("xdotool", "key", *keys)

    def screenshot(self, path: Path, window: int | str = "root") -> Path:
        self.tool("import", "-window", window, path.absolute())
        return path

    def clipboard(self, target: str = "UTF8_STRING") -> str:
        return self.tool("xclip", "-selection", "clipboard", "-o", "-t", target, check=False)

    def select(self, text: str, selection: str = "primary") -> None:
        """Select text in another program, or with "clipboard" copy it there."""
        owner = self.spawn(["xclip", "-quiet", "-selection", selection], stdin=subprocess.PIPE)
        owner.stdin.write(text)
        owner.stdin.close()
        read = ["xclip", "-selection", selection, "-o"]
        wait_for(lambda: self.tool(*read, check=False) == text, "the selection")

    # The tray

    def start_tray_host(self) -> subprocess.Popen[str]:
        return self._serve("watch")

    def _tray(self, *args: object) -> str:
        return self.tool(SYSTEM_PYTHON, HARNESS / "bus_tool.py", *args)

    def tray_menu(self) -> Any:
        """A list of `{id, label, enabled, children}`."""
        return json.loads(self._tray("menu"))

    def tray_item(self) -> Any:
        """The StatusNotifierItem's properties, with a digest for each icon's pixels."""
        return json.loads(self._tray("item"))

    def tray_click(self, *labels: str) -> None:
        """Click the first item whose path of labels starts with these."""
        self._tray("click", *labels)

    def start_portal(self) -> subprocess.Popen[str]:
        """Each line that it prints lists the shortcuts that were asked for, as JSON."""
        return self._serve("portal")

    def press_in_portal(self, number: int) -> None:
        self._tray("press", number)

    def close_portal_session(self) -> None:
        self._tray("close-session")

    def click_notification(self, number: int) -> None:
        """The first one shown is number 1."""
        self._tray("click-notification", number)

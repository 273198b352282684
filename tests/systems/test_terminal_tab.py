"""A terminal tab, which on Windows is a ConPTY, and Ctrl-C in one."""

import shutil

from harness import BINARY, wait_for
from harness.paths import SYSTEM_PYTHON
from harness.system import WINE
from privacy.tab import Tab

PROGRAM = """import os, sys, tempfile, time
open(tempfile.mktemp(), "w").write(sys.argv[1])
print("terminal", os.isatty(0) and os.isatty(1), sep="=", flush=True)
try:
    while True:
        time.sleep(0.1)
except KeyboardInterrupt:
    print("interrupted".upper())
"""

RAISE_CTRL_C = """import ctypes, sys
system = ctypes.windll.kernel32
system.FreeConsole()
assert system.AttachConsole(int(sys.argv[1]))
system.SetConsoleCtrlHandler(None, True)
assert system.GenerateConsoleCtrlEvent(0, 0)
"""


def press_ctrl_c(box, tab):
    """Wine closes any ConPTY at that key, so there the event that Windows would raise is raised."""
    if WINE:
        box.run([SYSTEM_PYTHON, "-c", RAISE_CTRL_C, box.processes("program.py")[-1].pid])
    else:
        tab.type("\x03")


def test_ctrl_c_reaches_a_run_in_a_tab_and_closing_leaves_nothing(box, canary):
    box.write(box.project / "program.py", PROGRAM)
    for name in ("conpty.dll", "pwsh.exe") if WINE else ():  # From harness/wine/.
        shutil.copy(BINARY.with_name(name), box.bin)
    box.serve()
    tab = Tab(box)
    tab.type(f"sennight run -- {SYSTEM_PYTHON} {box.project / 'program.py'} {canary}\r")
    tab.expect("terminal=True")
    assert box.in_ram(canary)

    press_ctrl_c(box, tab)
    tab.expect("INTERRUPTED")
    wait_for(lambda: not box.processes("program.py"), "the run to end")

    assert box.json("purge", tab.space)["failed"] == []
    assert box.find(canary) == []
    assert box.processes() == box.own_processes()

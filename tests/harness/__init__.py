"""Runs the real binary and the real agents in a throwaway home. Start at `Sandbox`.

A script outside pytest puts tests/ on its path, calls `isolate()` before it starts a thread, and
then uses `with Sandbox() as box`.
"""

from .agent_home import ACP_COMMANDS, PRINT_COMMANDS
from .canary import new_canary
from .desktop import INCOGNITO_TITLE, LAUNCHER_TITLE, MAIN_TITLE, Desktop
from .isolation import is_isolated, isolate, small_disk
from .layer import layer_works
from .other_agents import OTHER_AGENTS
from .paths import AGENTS_DIR, BINARY, NODE_DIR, REPO
from .processes import Process
from .rpc import Rpc, RpcError
from .sandbox import AGENTS, Sandbox
from .terminal import Terminal
from .trees import survey, walk
from .waiting import wait_for
from .webdriver import WebDriver

__all__ = [
    "ACP_COMMANDS",
    "AGENTS",
    "AGENTS_DIR",
    "BINARY",
    "INCOGNITO_TITLE",
    "LAUNCHER_TITLE",
    "MAIN_TITLE",
    "NODE_DIR",
    "OTHER_AGENTS",
    "PRINT_COMMANDS",
    "REPO",
    "Desktop",
    "Process",
    "Rpc",
    "RpcError",
    "Sandbox",
    "Terminal",
    "WebDriver",
    "is_isolated",
    "isolate",
    "layer_works",
    "new_canary",
    "small_disk",
    "survey",
    "wait_for",
    "walk",
]

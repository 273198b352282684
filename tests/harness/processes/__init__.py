"""Starts processes, and finds their descendants however those hide."""

from ..system import LINUX

if LINUX:
    from .linux import Family, Process
else:
    from .elsewhere import Family, Process

__all__ = ["Family", "Process"]

"""Finds the moment at which a window takes keys, the same way for any program.

It keeps typing a letter and selecting it. A text box that has taken both claims X's primary
selection, which the server reports with no help from the program.
"""

import ctypes
import time
from ctypes import c_char_p, c_int, c_uint, c_ulong, c_void_p

PRIMARY = 1
RETRY_SECONDS = 0.01
TIMEOUT_SECONDS = 60
SELECT_ALL = ("Control_L", "a")
SELECT_TO_START = ("Shift_L", "Home")
"""Sennight holds this back, as it does Enter, until the whole page is ready."""

_x11 = ctypes.CDLL("libX11.so.6")
_x11.XOpenDisplay.argtypes, _x11.XOpenDisplay.restype = [c_char_p], c_void_p
_x11.XCloseDisplay.argtypes = [c_void_p]
_x11.XFlush.argtypes = [c_void_p]
_x11.XStringToKeysym.argtypes, _x11.XStringToKeysym.restype = [c_char_p], c_ulong
_x11.XKeysymToKeycode.argtypes, _x11.XKeysymToKeycode.restype = [c_void_p, c_ulong], ctypes.c_ubyte
_x11.XSetSelectionOwner.argtypes = [c_void_p, c_ulong, c_ulong, c_ulong]
_x11.XGetSelectionOwner.argtypes, _x11.XGetSelectionOwner.restype = [c_void_p, c_ulong], c_ulong
_xtest = ctypes.CDLL("libXtst.so.6")
_xtest.XTestFakeKeyEvent.argtypes = [c_void_p, c_uint, c_int, c_ulong]


class Keyboard:
    def __init__(self, display: str) -> None:
        self._display = _x11.XOpenDisplay(display.encode())
        assert self._display, f"cannot open {display}"

    def close(self) -> None:
        _x11.XCloseDisplay(self._display)

    def press(self, *names: str) -> None:
        """Press keys together, by their X names."""
        symbols = [_x11.XStringToKeysym(name.encode()) for name in names]
        codes = [_x11.XKeysymToKeycode(self._display, symbol) for symbol in symbols]
        for down, order in ((True, codes), (False, codes[::-1])):
            for code in order:
                _xtest.XTestFakeKeyEvent(self._display, code, down, 0)
        _x11.XFlush(self._display)

    def type_until_taken(self, select: tuple[str, str] = SELECT_ALL) -> None:
        _x11.XSetSelectionOwner(self._display, PRIMARY, 0, 0)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not _x11.XGetSelectionOwner(self._display, PRIMARY):
            assert time.monotonic() < deadline, "no text box took the keys"
            self.press("x")
            self.press(*select)
            time.sleep(RETRY_SECONDS)

"""Gets the keys from the terminal to Textual.

Textual reads descriptor 0, which may be the loop's pipe, and it fails on a byte that is not UTF-8.
So it gets a terminal of its own there, and a thread passes on what is typed.
"""

import codecs
import os
import select
import sys
import termios
import threading
import tty
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...core.text.i18n import tr
from ..cli.options import Refusal

_RECHECK = 0.25  # seconds between looks at modes that a producer may have changed
_MOST_KEYS = 4096  # bytes at a time
# Linux tells a program that polls a terminal of input only once there are VMIN bytes, but a read can get fewer.
_TOO_MANY_TO_NOTICE = 255


class Keyboard:
    """`is_shared` is for a loop that pipes into looptop, since it has the terminal too.

    ssh would then take most keys, and Node resets the terminal's modes as it exits.
    """

    def __init__(self, is_shared: bool) -> None:
        self._is_shared = is_shared
        self._hides_keys = is_shared and sys.platform == "linux"
        if os.isatty(0) and not is_shared:
            self._terminal = self._impatient = os.dup(0)
        else:
            self._terminal = _open_terminal()
            self._impatient = _open_terminal(os.O_NONBLOCK)
        self._to_textual, textuals_end = os.openpty()
        tty.setraw(textuals_end)
        os.dup2(textuals_end, 0)
        os.close(textuals_end)
        self._call_off, self._call_off_writer = os.pipe()
        self._is_given_back = threading.Event()
        self._modes_before: list[Any] | None = None
        self._threads: list[threading.Thread] = []

    @property
    def is_ours(self) -> bool:
        """False for a job in the background. Touching the terminal would then stop the whole job, loop and all."""
        try:
            return os.tcgetpgrp(self._terminal) == os.getpgrp()
        except OSError:
            return True  # this terminal has no jobs

    def take(self) -> None:
        self._modes_before = termios.tcgetattr(self._terminal)
        modes = self._raw_modes()
        termios.tcsetattr(self._terminal, termios.TCSANOW, modes)
        self._is_given_back.clear()
        self._threads = [_started(self._pass_keys_on)]
        if self._is_shared:
            self._threads.append(_started(lambda: self._keep(modes)))

    def give_back(self) -> None:
        if self._modes_before is None:
            return
        relay, *others = self._threads
        self._is_given_back.set()
        for thread in others:
            thread.join(1)
        os.write(self._call_off_writer, b".")
        with suppress(OSError, termios.error):
            if self._hides_keys:
                # Setting the modes wakes a read that waits, which then finds that it may not wait.
                os.set_blocking(self._terminal, False)
            termios.tcsetattr(self._terminal, termios.TCSAFLUSH, self._modes_before)
        relay.join(1)
        os.read(self._call_off, 1)
        self._modes_before = None

    def _raw_modes(self) -> list[Any]:
        """Each key comes at once, unseen, and as itself: Ctrl+C is no signal for the loop."""
        modes = termios.tcgetattr(self._terminal)
        modes[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
        modes[tty.IFLAG] &= ~(termios.IXON | termios.IXOFF | termios.ICRNL | termios.INLCR | termios.IGNCR)
        modes[tty.CC][termios.VMIN] = _TOO_MANY_TO_NOTICE if self._hides_keys else 1
        modes[tty.CC][termios.VTIME] = 0
        return modes

    def _keep(self, modes: list[Any]) -> None:
        with suppress(termios.error):
            while not self._is_given_back.wait(_RECHECK):
                if termios.tcgetattr(self._terminal)[tty.LFLAG] != modes[tty.LFLAG]:
                    termios.tcsetattr(self._terminal, termios.TCSANOW, modes)

    def _pass_keys_on(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
        with suppress(OSError):  # the terminal has gone, or the wait was called off
            while not self._is_given_back.is_set() and os.isatty(self._terminal):
                typed = decoder.decode(self._next_keys())
                os.write(self._to_textual, typed.encode())

    def _next_keys(self) -> bytes:
        """Sleeps until something is typed, or the keyboard is given back."""
        keys = b""
        if self._hides_keys:
            keys = os.read(self._terminal, 1)  # polling would hide the key from us too
        else:
            ready, _, _ = select.select([self._terminal, self._call_off], [], [])
            if self._call_off in ready:
                return b""
        with suppress(BlockingIOError):
            keys += os.read(self._impatient, _MOST_KEYS)
        return keys


def _open_terminal(flags: int = 0) -> int:
    for path in ("/dev/tty", os.ttyname(1)):
        with suppress(OSError):
            return os.open(path, os.O_RDWR | os.O_NOCTTY | flags)
    raise Refusal(tr("no terminal to read keys from"))


def _started(job: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=job, name="keyboard", daemon=True)
    thread.start()
    return thread

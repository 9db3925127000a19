"""Gets the keys to Textual, which reads them from descriptor 0 whatever that is."""

import os
import sys
import termios
import threading
import tty
from collections.abc import Generator
from contextlib import contextmanager, suppress

from ...core.wording.i18n import tr
from ..cli.options import Refusal

_POLL = 0.015
# Linux tells a program that polls a terminal of input only once there are this many bytes, but hands over fewer.
_UNNOTICED = 255 if sys.platform == "linux" else 1


def _open_terminal(flags: int = 0) -> int:
    for path in ("/dev/tty", os.ttyname(1)):
        with suppress(OSError):
            return os.open(path, os.O_RDWR | os.O_NOCTTY | flags)
    raise Refusal(tr("no terminal to read keys from"))


@contextmanager
def own_keyboard() -> Generator[None]:
    if not os.isatty(0):
        os.dup2(_open_terminal(), 0)
    yield


@contextmanager
def shared_keyboard() -> Generator[None]:
    """For when a producer has the terminal too: ssh would take most keys, and Node resets the modes as it exits."""
    terminal = _open_terminal(os.O_NONBLOCK)
    before, modes = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    modes[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
    modes[tty.IFLAG] &= ~(termios.IXON | termios.IXOFF | termios.ICRNL | termios.INLCR | termios.IGNCR)
    modes[tty.CC][termios.VMIN], modes[tty.CC][termios.VTIME] = _UNNOTICED, 0
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
    from_relay, to_textual = os.pipe()
    os.dup2(from_relay, 0)
    done = threading.Event()

    def relay() -> None:
        with suppress(OSError, termios.error):  # the terminal has gone
            while not done.wait(_POLL):
                if termios.tcgetattr(terminal)[tty.LFLAG] != modes[tty.LFLAG]:
                    termios.tcsetattr(terminal, termios.TCSANOW, modes)
                with suppress(BlockingIOError):
                    os.write(to_textual, os.read(terminal, 4096))

    thread = threading.Thread(target=relay, name="keyboard", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join(1)
        with suppress(termios.error):
            termios.tcsetattr(terminal, termios.TCSAFLUSH, before)

"""Gets the keys to Textual, which reads them from descriptor 0 whatever that is."""

import os
import select
import sys
import termios
import threading
import tty
from collections.abc import Generator
from contextlib import contextmanager, suppress

from ...core.text.i18n import tr
from ..cli.options import Refusal

_RECHECK = 0.25  # seconds
_IS_LINUX = sys.platform == "linux"
# Linux tells a program that polls a terminal of input only once there are this many bytes, but hands over fewer.
_UNNOTICED = 255 if _IS_LINUX else 1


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
    terminal, awaited = _open_terminal(os.O_NONBLOCK), _open_terminal()
    before, modes = termios.tcgetattr(terminal), termios.tcgetattr(terminal)
    modes[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
    modes[tty.IFLAG] &= ~(termios.IXON | termios.IXOFF | termios.ICRNL | termios.INLCR | termios.IGNCR)
    modes[tty.CC][termios.VMIN], modes[tty.CC][termios.VTIME] = _UNNOTICED, 0
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
    from_relay, to_textual = os.pipe()
    os.dup2(from_relay, 0)
    done = threading.Event()

    def relay() -> None:
        with suppress(OSError):  # the terminal has gone, or the wait was called off
            while not done.is_set() and os.isatty(terminal):
                keys = _await_key(awaited)
                with suppress(BlockingIOError):
                    keys += os.read(terminal, 4096)
                os.write(to_textual, keys)

    def keep_modes() -> None:
        with suppress(termios.error):
            while not done.wait(_RECHECK):
                if termios.tcgetattr(terminal)[tty.LFLAG] != modes[tty.LFLAG]:
                    termios.tcsetattr(terminal, termios.TCSANOW, modes)

    threads = [threading.Thread(target=job, name="keyboard", daemon=True) for job in (keep_modes, relay)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        threads[0].join(1)
        with suppress(OSError, termios.error):
            # Setting the modes wakes a read that waits, which then finds that it may not.
            os.set_blocking(awaited, False)
            termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
        threads[1].join(1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _await_key(terminal: int) -> bytes:
    """Sleeps until there is input, and returns as much of it as that took."""
    if _IS_LINUX:
        return os.read(terminal, 1)  # polling would hide it from us too
    select.select([terminal], [], [], _RECHECK)
    return b""

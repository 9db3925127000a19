"""Runs the app on the real terminal, and leaves both the terminal and a piping loop as they should be."""

import asyncio
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence

from ...core.live.sources.pipe import PipeSource, pass_through
from ...core.tail.pipes import write_all
from ..app import Looptop
from .keyboard import own_keyboard, shared_keyboard
from .pipes import stay_for_producers, with_stdin

_HANGUP_POLL = 1.0


def _leave_when_hung_up(app: Looptop, pipes: Sequence[PipeSource], is_left: threading.Lock) -> None:
    """SIGHUP may be ignored or never sent. Textual then spins on the dead terminal, or blocks writing to it."""
    while os.isatty(1):
        time.sleep(_HANGUP_POLL)
    os.dup2(os.pipe()[0], 0)  # never readable
    for fd in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), fd)
    if is_left.acquire(blocking=False):
        if app.monitor:
            app.monitor.stop()
        pass_through(pipes, None)
        os._exit(128 + signal.SIGHUP)


async def _run(app: Looptop, may_suspend: bool) -> int:
    received: list[int] = []

    def leave(number: int) -> None:
        received.append(number)
        app.call_later(app.action_quit)

    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, leave, number)
    if not may_suspend:
        app.call_later(signal.signal, signal.SIGTSTP, signal.SIG_IGN)  # later than Textual sets its own handler
    await app.run_async()
    return 128 + received[0] if received else app.return_code or 0


def _prepare_stderr() -> None:
    """Textual draws there."""
    if not os.isatty(2):
        os.dup2(1, 2)
    if isinstance(sys.__stderr__, io.TextIOWrapper):
        sys.__stderr__.reconfigure(encoding="utf-8", errors="replace")


def run_on_terminal(app: Looptop) -> int:
    _prepare_stderr()
    pipes = with_stdin(app.monitor.pipes if app.monitor else [])
    is_left = threading.Lock()  # taken by the one thread that sees the pipes out
    threading.Thread(target=_leave_when_hung_up, args=(app, pipes, is_left), name="hangup", daemon=True).start()
    try:
        with shared_keyboard() if pipes else own_keyboard():
            # A stopped reader would fill the pipe, and so stop the loop.
            return asyncio.run(_run(app, may_suspend=not pipes))
    finally:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        is_left.acquire()
        if app.monitor:
            app.monitor.stop()
        try:
            for pipe in pipes:
                write_all(1, pipe.leave())
        finally:
            stay_for_producers(pipes, 1)

"""Runs the app on the real terminal, and leaves both the terminal and a piping loop as they should be."""

import asyncio
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from ...core.sources.pipe import PipeSource, pass_through
from ...core.wording.i18n import tr
from ..app import Looptop
from .keyboard import own_keyboard, shared_keyboard

_HANGUP_POLL = 0.5


def _leave_when_hung_up(app: Looptop, pipes: Sequence[PipeSource]) -> None:
    """SIGHUP may be ignored or never sent. Textual then spins on the dead terminal, or blocks writing to it."""
    while os.isatty(1):
        time.sleep(_HANGUP_POLL)
    os.dup2(os.pipe()[0], 0)  # never readable
    for fd in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), fd)
    if app.monitor:
        app.monitor.stop()
    pass_through(pipes, None)
    os._exit(128 + signal.SIGHUP)


def _stay_for_producers(pipes: Sequence[PipeSource]) -> None:
    running = [pipe for pipe in pipes if pipe.has_producer]
    if running:
        with suppress(OSError):
            print(
                "looptop:", tr("staying to pass the loop's output through until it ends"), file=sys.stderr, flush=True
            )
    pass_through(running, 1)


async def _run(app: Looptop) -> int:
    received: list[int] = []

    def leave(number: int) -> None:
        received.append(number)
        app.call_later(app.action_quit)

    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, leave, number)
    await app.run_async()
    return 128 + received[0] if received else app.return_code or 0


def run_on_terminal(app: Looptop) -> int:
    if not os.isatty(2):
        os.dup2(1, 2)  # Textual draws there
    pipes = app.monitor.pipes if app.monitor else []
    threading.Thread(target=_leave_when_hung_up, args=(app, pipes), name="hangup", daemon=True).start()
    try:
        with shared_keyboard() if pipes else own_keyboard():
            return asyncio.run(_run(app))
    finally:
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        if app.monitor:
            app.monitor.stop()
        _stay_for_producers(pipes)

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
from ...core.text.i18n import tr
from ..app import Looptop
from ..cli.output import ALL_WELL, REFUSED, say
from .keyboard import Keyboard
from .pipes import stay_for_producers, with_stdin

_HANGUP_POLL = 1.0  # seconds
_FOREGROUND_POLL = 0.2
_LEAVING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
_KILLED_BY = 128  # plus the signal's number, as a shell reports it


def run_on_terminal(app: Looptop) -> int:
    """Returns the exit code."""
    _prepare_stderr()
    pipes = with_stdin(app.monitor.pipes if app.monitor else [])
    is_left = threading.Lock()  # taken by the one thread that sees the pipes out
    threading.Thread(target=_leave_when_hung_up, args=(app, pipes, is_left), name="hangup", daemon=True).start()
    try:
        return asyncio.run(_Job(app, has_pipes=bool(pipes)).run())
    finally:
        # From here on looptop is like `cat`, but that it outlasts its terminal for the loop's sake.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        is_left.acquire()
        if app.monitor:
            app.monitor.stop()
        try:
            for pipe in pipes:
                write_all(1, pipe.leave())
        finally:
            stay_for_producers(pipes, 1)


class _Job:
    """The app as a job of the shell, which can be put in the background, stopped with Ctrl+Z, or killed."""

    def __init__(self, app: Looptop, has_pipes: bool) -> None:
        self._app = app
        self._has_pipes = has_pipes
        self._keyboard = Keyboard(is_shared=has_pipes)
        self._ended_by: int | None = None  # a signal

    async def run(self) -> int:
        self._handle_leaving_signals()
        await self._wait_for_foreground()
        if self._ended_by is None:
            await self._show()
        if self._ended_by is not None:
            return _KILLED_BY + self._ended_by
        if self._app.return_code:
            say(tr("the screen was stopped by a fault of its own; PYTHONDEVMODE=1 shows where"))
            return REFUSED
        return ALL_WELL

    async def _wait_for_foreground(self) -> None:
        if not self._keyboard.is_ours:
            say(tr("reading in the background; type fg to see the screen"))
        while not self._keyboard.is_ours and self._ended_by is None:
            await asyncio.sleep(_FOREGROUND_POLL)

    async def _show(self) -> None:
        # Textual's traceback shows the values of variables, which could quote a log.
        self._app.error_console.quiet = not sys.flags.dev_mode
        self._app.call_later(self._handle_stopping)  # later than Textual sets its own handlers
        self._keyboard.take()
        try:
            await self._app.run_async()
        finally:
            self._keyboard.give_back()

    def _handle_leaving_signals(self) -> None:
        for number in _LEAVING_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, self._leave, number)

    def _leave(self, number: int) -> None:
        self._ended_by = number
        self._app.call_later(self._app.action_quit)

    def _handle_stopping(self) -> None:
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        if self._has_pipes:
            # A stopped reader would fill the pipe, and so stop the loop.
            signal.signal(signal.SIGTSTP, signal.SIG_IGN)
            return
        # As the terminal would, Ctrl+Z stops the whole job. A shell waits on for a job whose `sh -c` still runs.
        self._app.on_ctrl_z = lambda: self._stop(-os.getpgrp())
        asyncio.get_running_loop().add_signal_handler(signal.SIGTSTP, self._app.call_later, self._stop, os.getpid())

    def _stop(self, whom: int) -> None:
        """Returns once the job is in the foreground again. Till then the screen is closed, and signals act as usual."""
        with self._app.suspend():
            self._keyboard.give_back()
            for number in (*_LEAVING_SIGNALS, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)
            os.kill(whom, signal.SIGTSTP)
            while not self._keyboard.is_ours:
                time.sleep(_FOREGROUND_POLL)
            self._handle_leaving_signals()
            self._handle_stopping()
            self._keyboard.take()


def _prepare_stderr() -> None:
    """Textual draws there."""
    if not os.isatty(2):
        os.dup2(1, 2)
    if isinstance(sys.__stderr__, io.TextIOWrapper):
        sys.__stderr__.reconfigure(encoding="utf-8", errors="replace")


def _leave_when_hung_up(app: Looptop, pipes: Sequence[PipeSource], is_left: threading.Lock) -> None:
    """SIGHUP may be ignored or never sent, and Textual would then block in writing to the dead terminal."""
    while os.isatty(1):
        time.sleep(_HANGUP_POLL)
    for fd in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), fd)
    if is_left.acquire(blocking=False):
        if app.monitor:
            app.monitor.stop()
        pass_through(pipes, None)
        os._exit(_KILLED_BY + signal.SIGHUP)

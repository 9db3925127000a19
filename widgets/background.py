"""Work that is put off: until a time, or to another thread because it is too slow for the screen's."""

import asyncio
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.message_pump import MessagePump

Result = TypeVar("Result")

_QUICK_JOB = 0.005  # seconds
_LONGEST_REST = 5.0


def call_in(seconds: float, screen: MessagePump, callback: Callable[[], None]) -> asyncio.TimerHandle:
    """Textual's own `set_timer` never fires if its delay is over before its task first runs, as on a busy machine."""
    return asyncio.get_running_loop().call_later(seconds, screen.call_later, callback)


class Background(Generic[Result]):
    """Does one job at a time, and calls `on_done` on the screen's thread after each."""

    def __init__(self, screen: MessagePump, on_done: Callable[[], None], rest: float = 0) -> None:
        """After a slow job it waits `rest` times as long as that took, so that reading and keys get their turn."""
        self._screen = screen
        self._on_done = on_done
        self._rest = rest
        self._result: Result | None = None
        self._subject: object = None  # of the latest job
        self._is_busy = False
        self._rested_at = 0.0

    def latest(self, subject: object, work: Callable[[], Result]) -> Result | None:
        """The last result. Unless that was for this very `subject`, `work` is set going or will be asked for again."""
        if self._is_busy or subject is self._subject:
            return self._result
        self._is_busy = True
        wait = self._rested_at - time.monotonic()
        if wait > 0:
            call_in(wait, self._screen, self._become_free)
        else:
            self._subject = subject
            # A daemon, unlike a worker of Textual's, cannot keep `q` waiting.
            threading.Thread(target=self._run, args=(work,), name="background", daemon=True).start()
        return self._result

    def _run(self, work: Callable[[], Result]) -> None:
        try:
            started = time.thread_time()
            result = work()
        except Exception as error:
            self._screen.call_later(raise_here, error)
        else:
            self._screen.call_later(self._finish, result, cost=time.thread_time() - started)

    def _finish(self, result: Result, cost: float) -> None:
        is_first = self._result is None  # which also paid for imports
        if cost > _QUICK_JOB and not is_first:
            self._rested_at = time.monotonic() + min(self._rest * cost, _LONGEST_REST)
        self._result = result
        self._become_free()

    def _become_free(self) -> None:
        self._is_busy = False
        self._on_done()


def raise_here(error: Exception) -> None:
    """Brings another thread's error to the screen's, where it ends the app and is shown."""
    raise error

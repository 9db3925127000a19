"""Work that is put off: until a time, or to another thread because it is too slow for the screen's."""

import asyncio
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.message_pump import MessagePump

Result = TypeVar("Result")


def call_in(seconds: float, screen: MessagePump, callback: Callable[[], None]) -> asyncio.TimerHandle:
    """Textual's own `set_timer` never fires if its delay is over before its task first runs, as on a busy machine."""
    return asyncio.get_running_loop().call_later(seconds, screen.call_later, callback)


class Background(Generic[Result]):
    """Does one job at a time, and calls `on_done` on the screen's thread after each."""

    def __init__(self, screen: MessagePump, on_done: Callable[[], None]) -> None:
        self._screen = screen
        self._on_done = on_done
        self._result: Result | None = None
        self._subject: object = None  # of the latest job
        self._is_busy = False

    def latest(self, subject: object, work: Callable[[], Result]) -> Result | None:
        """The last result. Unless that was for this very `subject`, `work` is set going."""
        if not self._is_busy and subject is not self._subject:
            self._subject = subject
            self._is_busy = True
            # A daemon, unlike a worker of Textual's, cannot keep `q` waiting.
            threading.Thread(target=self._run, args=(work,), name="background", daemon=True).start()
        return self._result

    def _run(self, work: Callable[[], Result]) -> None:
        try:
            self._screen.call_later(self._finish, work())
        except Exception as error:
            self._screen.call_later(raise_here, error)

    def _finish(self, result: Result) -> None:
        self._result = result
        self._is_busy = False
        self._on_done()


def raise_here(error: Exception) -> None:
    """Brings another thread's error to the screen's, where it ends the app and is shown."""
    raise error

"""Textual's driver, made to sleep while nobody types."""

import os
import select
import selectors
from functools import partial
from types import SimpleNamespace
from typing import Any

from textual.constants import ESCAPE_DELAY
from textual.drivers import linux_driver


class _PatientSelector(selectors.SelectSelector):
    """Textual waits for input a tenth of a second at a time, which it needs only to tell Esc from a longer key."""

    def __init__(self, leaving: int) -> None:
        super().__init__()
        self._leaving = leaving
        self._quiet_for = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if self._quiet_for > ESCAPE_DELAY:
            select.select([*self.get_map(), self._leaving], [], [])
        ready = super().select(timeout)
        self._quiet_for = 0 if ready else self._quiet_for + (timeout or 0)
        return ready


class SleepingDriver(linux_driver.LinuxDriver):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)  # pyright: ignore[reportUnknownMemberType]
        self._leaving, self._say_leaving = os.pipe()  # readable while it leaves, for good or for Ctrl+Z

    def run_input_thread(self) -> None:
        # Textual has no setting for the wait, and a loop of our own would need its private parser.
        patient = vars(selectors) | {"SelectSelector": partial(_PatientSelector, self._leaving)}
        linux_driver.selectors = SimpleNamespace(**patient)  # pyright: ignore[reportPrivateImportUsage]
        super().run_input_thread()

    def disable_input(self) -> None:
        os.write(self._say_leaving, b".")
        super().disable_input()
        os.read(self._leaving, 1)

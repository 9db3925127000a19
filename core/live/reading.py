"""Reads a source once, to its end, for `report`, `replay` and `compare`."""

import time

from ..model.settings import Settings
from ..tail.files import cause_of
from .snapshot import Snapshot, take_snapshot
from .sources.base import Source


class Unreadable(Exception):
    """Nothing can be made of a source. The message is for the user."""


def read_once(source: Source, settings: Settings) -> Snapshot:
    """The loop can be idle, but never silent or waiting: those alerts take a live watch to know."""
    try:
        while source.wait_for_more() and not source.is_hopeless:
            pass
    except OSError as failure:
        source.error = cause_of(failure)
    error = source.error
    source.finish()
    source.close()
    if problem := error or source.complaint():
        raise Unreadable(problem)
    now = time.time()
    return take_snapshot(source, source.build(settings, now), settings, now)

"""The history of a loop that is being watched, and its earlier nights as loops of their own."""

from collections.abc import Callable, Iterator
from typing import Protocol, runtime_checkable

from msgspec.structs import replace

from ..assemble.nights import only_rows, recent_nights
from ..findings.history import History, dated_rows, history_of
from ..model.loop import Loop
from ..model.settings import Settings
from .snapshot import Snapshot, snapshot_of


@runtime_checkable
class HasEarlierNights(Protocol):
    """A source that shows one night, and can find those before it."""

    def all_nights(self, settings: Settings, is_wanted: Callable[[], bool]) -> Iterator[Loop]:
        """Loops that reach further and further back, for as long as they are wanted."""
        ...


def history_in(snapshot: Snapshot, is_complete: bool = True) -> History:
    """Of the rows that the snapshot has: those of the last 14 days, unless `--since` says otherwise."""
    loop = snapshot.loop
    if snapshot.settings.since is None:
        rows = dated_rows(loop)
        recent = recent_nights(rows)
        if 0 < len(recent) < len(rows):
            loop = only_rows(loop, recent)
    return history_of(loop, is_complete)


def histories(snapshot: Snapshot, is_wanted: Callable[[], bool] = lambda: True) -> Iterator[History]:
    """The newest nights at once, and then more and more. It blocks, so a screen needs a thread for it."""
    source = snapshot.identity
    if not isinstance(source, HasEarlierNights):
        yield history_in(snapshot)
        return
    history = history_in(snapshot, is_complete=False)
    if snapshot.loop.is_night:
        yield history
    for loop in source.all_nights(snapshot.settings, is_wanted):
        history = history_of(loop, is_complete=False)
        yield history
    yield history._replace(is_complete=True)


def night_snapshot(snapshot: Snapshot, night: Loop) -> Snapshot:
    """One of its nights, under its name."""
    alone = snapshot_of(snapshot.name, night, snapshot.settings._replace(by=None), snapshot.now)
    return replace(alone, agent=snapshot.agent, obstacles=snapshot.obstacles)

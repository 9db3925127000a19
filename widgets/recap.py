"""The recap on a screen. That of a large loop is slow to work out, so `Recaps` does that away from the keys."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from textual.message_pump import MessagePump

from ..core.live.snapshot import Snapshot
from ..core.model.loop import Loop
from ..core.text.spans import Line
from .background import Background

Layout = Callable[[int, int], list[Line]]  # given the width, and the height to aim for

_MOST_CYCLES_AT_ONCE = 1_500
_MOST_STEPS_AT_ONCE = 5_000


def is_small(loop: Loop) -> bool:
    """Whether its recap is quick enough to be drawn in the same frame as its rows."""
    return len(loop.cycles) <= _MOST_CYCLES_AT_ONCE and len(loop.steps) <= _MOST_STEPS_AT_ONCE


class LaidOutRecap:
    """Of one loop. Any thread may make it."""

    def __init__(self, snapshot: Snapshot, notes: Sequence[str], is_brief: bool) -> None:
        from ..core.report.recap.layout import page_lines
        from ..core.report.recap.pages import recap_page

        if is_brief:
            page = recap_page(snapshot, (), with_events=False)._replace(title=())
        else:
            page = recap_page(snapshot, (*snapshot.notes, *snapshot.loop.cautions, *snapshot.loop.doubts, *notes))
        self.identity = snapshot.identity
        self.lines: Layout = cache(partial(page_lines, page))

    def in_a_pane(self, width: int, height: int) -> list[Line]:
        """It does not end on a heading whose lines there was no room for."""
        lines = self.lines(width, height)
        shown = lines[:height]
        if len(lines) > height and shown[-2:-1] == [[]]:
            return shown[:-2]
        return shown


class Recaps:
    def __init__(self, screen: MessagePump, on_ready: Callable[[], None], is_brief: bool) -> None:
        """A brief one is for a pane, beside which the headline and the alerts are in view already."""
        self._background = Background[LaidOutRecap](screen, on_ready, rest=50)
        self._make = partial(LaidOutRecap, is_brief=is_brief)
        self._subject: tuple[Snapshot | None, Sequence[str]] = None, ()
        self._made_at_once: LaidOutRecap | None = None

    def latest(self, snapshot: Snapshot, notes: Sequence[str] = ()) -> LaidOutRecap | None:
        """The newest of this loop that is ready. If that is not of this very snapshot, another is on its way."""
        if (snapshot, notes) != self._subject:
            self._subject = snapshot, notes
            self._made_at_once = self._make(snapshot, notes) if is_small(snapshot.loop) else None
        if self._made_at_once:
            return self._made_at_once
        recap = self._background.latest(self._subject, partial(self._make, snapshot, notes))
        return recap if recap and recap.identity is snapshot.identity else None

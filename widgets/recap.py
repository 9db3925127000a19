"""The recap on a screen. It is slow to import and to work out, so `Recaps` does both away from the keys."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from textual.message_pump import MessagePump

from ..core.live.snapshot import Snapshot
from ..core.text.spans import Line
from .background import Background

Layout = Callable[[int, int], list[Line]]  # given the width, and the height to aim for


class LaidOutRecap:
    """Of one loop. Any thread may make it."""

    def __init__(self, snapshot: Snapshot, notes: Sequence[str]) -> None:
        from ..core.report.recap.layout import page_lines
        from ..core.report.recap.pages import recap_page

        self.identity = snapshot.identity
        whole = recap_page(snapshot, (*snapshot.notes, *snapshot.loop.cautions, *snapshot.loop.doubts, *notes))
        # In a pane, the headline and the alerts are in view already.
        brief = recap_page(snapshot, (), with_events=False)._replace(title=())
        self.whole: Layout = cache(partial(page_lines, whole))
        self._brief: Layout = cache(partial(page_lines, brief))

    def in_a_pane(self, width: int, height: int) -> list[Line]:
        """It does not end on a heading whose lines there was no room for."""
        lines = self._brief(width, height)
        shown = lines[:height]
        if len(lines) > height and shown[-2:-1] == [[]]:
            return shown[:-2]
        return shown


class Recaps:
    def __init__(self, screen: MessagePump, on_ready: Callable[[], None]) -> None:
        self._background = Background[LaidOutRecap](screen, on_ready, rest=10)
        self._subject: tuple[Snapshot | None, Sequence[str]] = None, ()

    def latest(self, snapshot: Snapshot, notes: Sequence[str] = ()) -> LaidOutRecap | None:
        """The newest of this loop that is ready. If that is not of this very snapshot, another is on its way."""
        if (snapshot, notes) != self._subject:
            self._subject = snapshot, notes
        recap = self._background.latest(self._subject, partial(LaidOutRecap, snapshot, notes))
        return recap if recap and recap.identity is snapshot.identity else None

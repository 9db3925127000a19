"""A trace in a pane of a few rows: the headline, the worst alert and a sparkline."""

from collections.abc import Container, Hashable

from ..core.live.loop import Snapshot
from .curve import spark
from .details import nothing_yet
from .drawing.lines import Line
from .notices import alert_line, source_notes

_TALLEST_SPARKLINE = 6


def strip_lines(
    snapshot: Snapshot, head: list[Line], dismissed: Container[Hashable], width: int, height: int
) -> list[Line]:
    if not snapshot.rows:
        return [head[0], *filter(None, nothing_yet(snapshot, width))]
    worst = snapshot.worst()
    trouble = ([alert_line(snapshot, worst, width)] if worst else []) + source_notes(snapshot, dismissed, width)
    trouble = trouble[: min(2, height - 1)]
    room = height - len(trouble)
    # From the third line of figures on, the sparkline matters more.
    lines = head[: room if room <= 2 else room - 1] + trouble
    rest = min(_TALLEST_SPARKLINE, height - len(lines))
    return lines + [[(line, "in")] for line in (spark(snapshot.summary, width, rest) if rest else ())]

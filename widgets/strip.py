"""A trace in a pane of a few rows: the headline, the worst alert and a sparkline."""

from collections.abc import Container, Hashable

from ..core.live.snapshot import Snapshot
from .details import nothing_yet
from .drawing.lines import Line, sparkline
from .notices import alert_line, source_notes
from .trend import latest_values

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
    values = latest_values(snapshot.summary, width)
    bar_width = min(1 + rest, width // max(1, len(values)))  # a few rows get wider bars
    bars = [value for value in values for _ in range(bar_width)]
    return lines + [[(line, "in")] for line in sparkline(bars, rest)]

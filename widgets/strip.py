"""A trace in a pane of a few rows: the headline, the worst alert and a sparkline."""

from collections.abc import Container, Hashable

from ..core.live.snapshot import Snapshot
from ..core.model.fields import ERROR, KEEP
from .details import nothing_yet
from .drawing.lines import Line, merged, sparkline
from .notices import alert_line, source_notes
from .trend import latest_rows, trend_values

_TALLEST_SPARKLINE = 6
_BAR_ROLES = {KEEP: "good", ERROR: "bad"}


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
    positions, status = latest_rows(snapshot.summary, width), snapshot.trace.status
    bar_width = min(1 + rest, width // max(1, len(positions)))  # a few rows get wider bars
    positions = [position for position in positions for _ in range(bar_width)]
    values = trend_values(snapshot.summary, positions)
    # An error shows even if it has no figure.
    bars = [value or 0 if status[at] == ERROR else value for at, value in zip(positions, values, strict=True)]
    roles = [_BAR_ROLES.get(status[position], "in") for position in positions]
    return lines + [merged(zip(line, roles, strict=True)) for line in sparkline(bars, rest)]

"""A loop in a pane of a few rows: the headline, the worst alert and a bar a row."""

from collections.abc import Container, Hashable, Sequence

from textual.geometry import Size

from ..core.findings.scores import score
from ..core.findings.totals import dollars, totals
from ..core.live.snapshot import Snapshot
from ..core.model.loop import Loop
from ..core.model.records import ERROR
from ..core.text.spans import Line, Span
from .cells import BAR_ROLES
from .drawing.lines import merged, sparkline
from .notices import alert_line, caution_lines
from .sheets import nothing_yet

_TALLEST_BARS = 6
_MOST_TROUBLE = 2  # lines


def strip_lines(snapshot: Snapshot, head: list[Line], dismissed: Container[Hashable], size: Size) -> list[Line]:
    if not snapshot.loop.rows:
        return [head[0], *filter(None, nothing_yet(snapshot, size.width))]
    trouble = caution_lines(snapshot, dismissed, size.width, most=1)
    if snapshot.worst:
        trouble.insert(0, alert_line(snapshot, snapshot.worst, size.width))
    trouble = trouble[: min(_MOST_TROUBLE, size.height - 1)]
    room = size.height - len(trouble)
    # From the third line of figures on, the bars matter more.
    lines = head[: room if room <= 2 else room - 1] + trouble
    return lines + _bars(snapshot.loop, size.width, min(_TALLEST_BARS, size.height - len(lines)))


def _bars(loop: Loop, width: int, height: int) -> list[Line]:
    positions = latest_rows(loop, width)
    bar_width = min(1 + height, width // max(1, len(positions)))  # a few rows get wider bars
    positions = [position for position in positions for _ in range(bar_width)]
    statuses = [loop.rows[position].status for position in positions]
    values = trend_values(loop, positions)
    for index, status in enumerate(statuses):
        if status == ERROR and values[index] is None:
            values[index] = 0  # an error shows even if it has no figure
    roles = [BAR_ROLES.get(status, "warn") if loop.unit == "cycle" else "area" for status in statuses]
    if bar_width > 2:
        for gap in range(bar_width - 1, len(values), bar_width):
            values[gap] = None
    return [merged(map(Span, line, roles)) for line in sparkline(values, height)]


def latest_rows(loop: Loop, count: int) -> list[int]:
    """The positions of the main agent's last rows."""
    recent = range(len(loop.rows))[-4 * count :]
    if loop.unit == "cycle":
        return list(recent[-count:])
    return [position for position in recent if not loop.steps[position].is_aside][-count:]


def trend_values(loop: Loop, positions: Sequence[int]) -> list[float | None]:
    """The cost of cycles, or else the input. With neither, the best score so far as a height above the lowest."""
    total, found = totals(loop), score(loop)
    if loop.unit == "cycle" and total.usd:
        return [dollars(loop)[position] for position in positions]
    if total.tokens is not None or found is None:
        usages = [loop.rows[position].usage for position in positions]
        return [usage.unsplit if usage.input is None else usage.input for usage in usages]
    bests = [found.best_before(position + 1) for position in positions]
    known = [best for best in bests if best is not None] or [0]
    foot = min(known) - (max(known) - min(known)) / 8
    return [None if best is None else best - foot for best in bests]

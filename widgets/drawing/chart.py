"""Lays out a chart: legend, axes, strokes, guides and marks. What to chart is its caller's business."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core.analysis.series import Point
from ...core.text.figures import brief, score_column
from .lines import Line, Span, merged, spread, width_of
from .raster import Stroke, rasterise
from .scale import Scale, dollar_label, dollar_labels, tick_label
from .ticks import Ticker

_AXIS_FROM_HEIGHT, _LEAST_WITH_AXIS = 10, 6
_LEAST_FOR_ROUND_TICKS = 8  # rows, on an axis that does not start at zero


class Plot(NamedTuple):
    points: Sequence[Point | None]
    role: str
    name: str | None = None
    own_axis: bool = False
    joined: bool = True
    marker: str | None = None


class Guide(NamedTuple):
    value: float
    name: str
    role: str


@dataclass
class Content:
    rows: range  # the positions along the bottom
    ticks: Ticker
    plots: list[Plot] = field(default_factory=list[Plot])
    guides: list[Guide] = field(default_factory=list[Guide])
    note: str = ""
    from_zero: bool = True
    in_dollars: bool = False
    legend_order: Sequence[str] = ("in", "out", "good", "warn", "bad", "faint", "muted")  # by role
    off_scale: list[Point] = field(default_factory=list[Point])  # marked at the edge, and no part of the scale


class Chart:
    def __init__(self, content: Content, width: int, height: int, braille: bool, least_margin: int = 0) -> None:
        self._content, self._width = content, width
        # Each row has room for a mark of its own, and on a low chart the marks leave enough of the line to follow.
        self.is_sparse = (2 if height >= _AXIS_FROM_HEIGHT else 4) * len(content.rows) <= width
        self.has_axis = height >= (_AXIS_FROM_HEIGHT if self.is_sparse else _LEAST_WITH_AXIS)
        self._height = max(1, height - (3 if self.has_axis else 2))
        self._left = self._scale(own_axis=False)
        self._right = self._scale(own_axis=True) if any(plot.own_axis for plot in content.plots) else None
        self._labels = [self._labels_of(scale) for scale in (self._left, self._right)]
        for guide in content.guides:  # or its line would seem to be at the nearest tick
            self._labels[0][self._row(guide.value)] = (dollar_label if content.in_dollars else brief)(guide.value)
        self._margins = [max(map(len, labels)) + 1 if any(labels) else 0 for labels in self._labels]
        self._margins[0] = max(self._margins[0], least_margin)
        self.columns = max(1, width - sum(self._margins))
        strokes = [
            Stroke(
                [point and self._dot(point, plot.own_axis) for point in plot.points],
                plot.role,
                plot.joined,
                plot.marker,
            )
            for plot in content.plots
        ]
        self._canvas = rasterise(strokes, self.columns, self._height, braille)
        for guide in content.guides:
            self._draw_guide(guide)
        for plot in content.plots:  # a line of one point would be a speck
            if len(points := list(filter(None, plot.points))) == 1 and not plot.own_axis:
                self._canvas[self._row(points[0].value)][self.column(points[0].position)] = (
                    plot.marker or "•",
                    plot.role,
                )
        for point in content.off_scale:
            is_high = self._left.y(point.value) > self._height / 2
            self._canvas[0 if is_high else -1][self.column(point.position)] = ("↑" if is_high else "↓", "warn")
        self._axis: list[Span] = [("─", "faint")] * self.columns
        self._ticks = self._tick_line()
        self.explained: list[tuple[str, str | None, str]] = []  # marks for the legend: a symbol, its name and role

    def column(self, position: float) -> int:
        return int(self._x(position))

    def positions_at(self, x: int) -> range:
        """The rows under a column of the widget or, between rows, the nearest one."""
        rows, column = self._content.rows, x - self._margins[0]
        start, stop = (
            round((edge - 0.25) / max(0.5, self.columns - 0.5) * (len(rows) - 1)) for edge in (column, column + 1)
        )
        start = min(max(0, start), len(rows) - 1)
        return rows[start : max(start + 1, stop)]

    def mark(self, position: int, value: float | None, symbol: Span) -> None:
        """On the curve at `value`, or with None on the bottom edge."""
        if value is None and self.has_axis:
            self._axis[self.column(position)] = symbol
        elif value is None or 0 <= self._left.y(value) < self._height:
            self._canvas[-1 if value is None else self._row(value)][self.column(position)] = symbol

    def lines(self, cursor: Point | None = None) -> list[Line]:
        canvas = self._canvas
        if cursor:
            canvas, column = [list(cells) for cells in canvas], self.column(cursor.position)
            for cells in canvas:
                cells[column] = ("┊", "muted") if cells[column][1] in ("", "faint") else cells[column]
            is_on_scale = 0 <= self._left.y(cursor.value) < self._height
            if is_on_scale and canvas[self._row(cursor.value)][column][0] not in "✔✖▼":
                canvas[self._row(cursor.value)][column] = ("◆", "bold")
        margin = self._margins[0] - 1
        left_role = "in" if self._right else "muted"
        body: list[Line] = [
            [(near.rjust(margin), left_role), ("┤" if near else "│", "faint"), *merged(cells)]
            + ([("├" if far else "│", "faint"), (far, "out")] if self._right else [])
            for near, far, cells in zip(*self._labels, canvas, strict=True)
        ]
        if self.has_axis:
            body.append([(" " * margin + "└", "faint"), *merged(self._axis), ("┘" if self._right else "", "faint")])
        return [self._legend(), *body, self._ticks]

    def _labels_of(self, scale: Scale | None) -> list[str]:
        ticks: list[float | None] = scale.ticks(self._height) if scale else [None] * self._height
        if self._content.in_dollars:
            label = dollar_labels(ticks)
        else:
            label = tick_label if self._content.from_zero else score_column(ticks)
        return ["" if tick is None else label(tick) for tick in ticks]

    def _scale(self, own_axis: bool) -> Scale:
        content = self._content
        values = [point.value for plot in content.plots if plot.own_axis == own_axis for point in plot.points if point]
        if not own_axis:
            values += [guide.value for guide in content.guides]
        low, high = 0 if content.from_zero else min(values, default=0), max(values, default=1)
        if not content.from_zero and 1 < self._height < _LEAST_FOR_ROUND_TICKS and low < high:
            return Scale.between(low, high, self._height)
        return Scale.covering(low, high, self._height, whole=content.from_zero and not content.in_dollars)

    def _x(self, position: float) -> float:
        rows = self._content.rows
        return 0.25 + (position - rows.start) / max(1, len(rows) - 1) * (self.columns - 0.5)

    def _dot(self, point: Point, own_axis: bool) -> tuple[float, float]:
        return self._x(point.position), (self._right if own_axis and self._right else self._left).y(point.value)

    def _row(self, value: float) -> int:
        return self._height - 1 - min(self._height - 1, max(0, int(self._left.y(value))))

    def _draw_guide(self, guide: Guide) -> None:
        cells = self._canvas[self._row(guide.value)]
        cells[:] = [("┈", guide.role) if cell[0] == " " else cell for cell in cells]

    def _legend(self) -> Line:
        entries = [
            ("━" if plot.joined and not plot.marker else "•", plot.name, plot.role) for plot in self._content.plots
        ]
        entries += [("┈", guide.name, guide.role) for guide in self._content.guides]
        line: Line = []
        place = self._content.legend_order.index
        for symbol, name, role in sorted(entries + self.explained, key=lambda entry: place(entry[2])):
            entry = [(f" {symbol} ", role), (f"{name}", "muted")]
            if name and width_of(line + entry) <= self._width:
                line += entry
        note: Line = [(self._content.note, "muted")]
        return spread(line, note if width_of(line + note) + 2 <= self._width else [], self._width)

    def _tick_line(self) -> Line:
        cells, taken = [" "] * self._width, -2
        for position, label in self._content.ticks(self.columns):
            column = self.column(position)
            start = max(0, min(self._margins[0] + column - len(label) // 2, self._width - len(label)))
            if start > taken + 1:
                cells[start : start + len(label)], taken = label, start + len(label)
                self._axis[column] = ("┬", "faint")
        return [("".join(cells), "muted")]

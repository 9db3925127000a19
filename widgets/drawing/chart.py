"""Lays out a chart: bars, areas and strokes, with a legend and axes. What to chart is its caller's business.

A chart has a slot for each row, and a series is a list with a value, or None, for each slot from the first.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rich.cells import cell_len

from ...core.text import figures
from ...core.text.spans import Line, Span, fitted, spread, width_of
from .axes import Scale, Slots, Ticker, count_label, dollar_labels
from .lines import merged, share_block
from .palette import BEHIND
from .raster import BLANK, TEXTURES, Dot, Layer, Path, filled_column, traced

AROUND_THE_PLOT = 3  # lines: the legend, the axis and its labels
Series = Sequence[float | None]

_AXIS = Span("─", "faint")
_KEEP, _ERROR = Span("✔", "good"), Span("✖", "bad")
_LOWEST_AREA = 0.3  # of a row
_STACKING = ("good", "bad", "warn", "spent", "ink")  # from the bottom up, in a bar that stands for several slots


class Look(NamedTuple):
    """What the terminal can show, and what has been loaded so far."""

    in_braille: bool = True
    is_colourless: bool = False
    has_strokes: bool = True  # they need plotext, which the first frame does not wait for


class Plot(NamedTuple):
    """Bars and dots are coloured by their slots' verdicts, where the content has those."""

    shape: Literal["bars", "area", "line", "dots"]
    values: Series
    role: str
    name: str | None = None
    has_own_axis: bool = False


class Guide(NamedTuple):
    value: float
    name: str
    role: str


class AxisMark(NamedTuple):
    """A sign on the axis, under some slots."""

    slots: Sequence[int]
    sign: Span
    name: str


@dataclass
class ChartContent:
    title: str
    length: int  # slots
    ticks: Ticker
    plots: list[Plot] = field(default_factory=list[Plot])
    guides: list[Guide] = field(default_factory=list[Guide])
    unit: Literal["tokens", "dollars", "score"] = "tokens"
    verdicts: Sequence[str] = ()  # each slot's role: "good" for a keep, "bad" for an error, "ink" while it runs
    verdict_names: dict[str, str] = field(default_factory=dict[str, str])  # by role, for the legend
    marks: list[AxisMark] = field(default_factory=list[AxisMark])
    limits: tuple[float, float] | None = None  # a value beyond them is marked at the edge, and stretches no axis
    note: str = ""


class Chart:
    def __init__(self, content: ChartContent, width: int, height: int, look: Look) -> None:
        self._content, self._width, self._look = content, width, look
        self._height = max(1, height - AROUND_THE_PLOT)

        self._left = self._scale(is_own_axis=False)
        self._left_labels = self._labels(self._left, content.guides)
        self._right = self._scale(is_own_axis=True) if any(plot.has_own_axis for plot in content.plots) else None
        self._right_labels = self._labels(self._right, guides=()) if self._right else {}
        self._margin = 1 + max(map(len, self._left_labels.values()), default=0)
        right_margin = 1 + max(map(len, self._right_labels.values()), default=-1)
        self._columns = max(1, width - self._margin - right_margin)

        has_bars = any(plot.shape == "bars" for plot in content.plots)
        spacing = Slots.for_bars if has_bars else Slots.filling
        self._slots = spacing(content.length, self._columns)

        self._flat = next((plot for plot in content.plots if self._is_flat(plot)), None)

        # By column, and then by row from the bottom.
        self._canvas = [self._filled(column) for column in range(self._columns)]
        self._draw_guides()
        self._draw_strokes()
        self._axis = [self._baseline(column) for column in range(self._columns)]
        self._tick_labels = self._place_ticks()
        self._mark_axis()

    def slots_at(self, x: int) -> range:
        """Those under a column of the whole chart, or else the nearest."""
        slots = self._slots.under(max(0, x - self._margin))
        return slots or range(self._content.length - 1, self._content.length)

    def lines(self, cursor: int | None = None, with_title: bool = True) -> list[Line]:
        canvas, axis = list(self._canvas), list(self._axis)
        if cursor is not None:
            column = self._column(cursor)
            canvas[column] = [Span("┊", "accent") if cell == BLANK else cell for cell in canvas[column]]
            axis[column] = Span("◆", "accent")
        lines = [self._legend(with_title)]
        for row in reversed(range(self._height)):
            lines.append(self._with_labels(row, merged(cells[row] for cells in canvas)))
        zero = "" if self._content.unit == "score" else "0"
        corner = [Span(zero.rjust(self._margin - 1), "muted"), Span("└", "faint")]
        lines += [[*corner, *merged(axis)], [Span(self._tick_labels, "muted")]]
        return [fitted(line, self._width) for line in lines]

    # The axes

    def _scale(self, is_own_axis: bool) -> Scale:
        content = self._content
        low, high = content.limits or (float("-inf"), float("inf"))
        ends: list[float] = [] if is_own_axis else [guide.value for guide in content.guides]
        for plot in content.plots:
            if plot.has_own_axis == is_own_axis:
                known = [value for value in plot.values if value is not None and low <= value <= high]
                ends += [min(known), max(known)] if known else []
        if content.unit == "score":
            return Scale.between(min(ends, default=0), max(ends, default=1), self._height)
        return Scale.from_zero(max([0, *ends]), self._height, is_whole=content.unit == "tokens")

    def _labels(self, scale: Scale, guides: Sequence[Guide]) -> dict[int, str]:
        """By row. A guide has its own, or its line would seem to be at the nearest tick."""
        ticks = scale.ticks() | {self._row(guide.value): guide.value for guide in guides}
        written = count_label
        if self._content.unit == "dollars":
            written = dollar_labels(ticks.values())
        elif self._content.unit == "score":
            written = figures.score_column(ticks.values())
        return {row: written(value) for row, value in ticks.items()}

    def _with_labels(self, row: int, cells: Line) -> Line:
        label = self._left_labels.get(row, "")
        line = [Span(label.rjust(self._margin - 1), "in" if self._right else "muted")]
        line += [Span("┤" if label else "│", "faint"), *cells]
        if self._right:
            label = self._right_labels.get(row, "")
            line += [Span("├" if label else "│", "faint"), Span(label, "out")]
        return line

    def _place_ticks(self) -> str:
        line = ""
        for slot, label in self._content.ticks(self._slots.pitch):
            column = self._column(slot)
            start = max(0, self._margin + column - cell_len(label) // 2)
            if label and cell_len(line) <= start <= self._width - cell_len(label):
                line += " " * (start - cell_len(line)) + label + " "
                self._axis[column] = Span("┬" if self._axis[column] == _AXIS else "┯", self._axis[column].role)
        return line.rstrip()

    def _mark_axis(self) -> None:
        """Keeps and errors get a sign each while there is room. After that the signs would join into a line."""
        verdicts = self._content.verdicts
        for mark in self._content.marks:
            for slot in mark.slots:
                self._axis[self._column(slot)] = mark.sign
        if self._slots.pitch >= 0.5:
            for slot, verdict in enumerate(verdicts):
                if verdict in (_KEEP.role, _ERROR.role):
                    self._axis[self._column(slot)] = _KEEP if verdict == _KEEP.role else _ERROR
            return
        are_errors_few = 4 * verdicts.count(_ERROR.role) <= self._columns
        for column in range(self._columns):
            slots = self._slots.under(column)
            here = verdicts[slots.start : slots.stop]
            errors = here.count(_ERROR.role)
            if errors and (are_errors_few or 2 * errors >= len(here)):
                self._axis[column] = _ERROR
            elif self._has_density and _KEEP.role in here:
                self._axis[column] = Span(share_block(here.count(_KEEP.role) / len(here)), _KEEP.role)

    @property
    def _has_density(self) -> bool:
        """Whether the axis shows what share was kept. Bars show that themselves."""
        return self._slots.pitch < 0.5 and all(plot.shape != "bars" for plot in self._content.plots)

    def _column(self, slot: float) -> int:
        return min(self._columns - 1, self._slots.column(slot))

    def _row(self, value: float) -> int:
        return min(self._height - 1, max(0, self._left.row(value)))

    def _scale_of(self, plot: Plot) -> Scale:
        return self._right if plot.has_own_axis and self._right else self._left

    # Bars and areas

    def _filled(self, column: int) -> list[Span]:
        layers: list[Layer] = []
        for plot in self._content.plots:
            if plot.shape == "bars":
                layers += self._bar(plot, column)
            elif plot.shape == "area" and plot is not self._flat:
                layers.append(Layer(self._scale_of(plot).y(self._area_value(plot.values, column)), plot.role))
        return filled_column(layers, self._height, self._look.is_colourless)

    def _is_flat(self, plot: Plot) -> bool:
        """Whether an area is too low to show in front of the first, as output often is beside input."""
        if plot.shape != "area" or plot is self._content.plots[0]:
            return False
        return self._left.y(_highest(plot.values, range(len(plot.values)))) < _LOWEST_AREA

    def _baseline(self, column: int) -> Span:
        """A flat area is drawn as a line along the axis."""
        if self._flat and _highest(self._flat.values, self._slots.under(column)):
            return Span("━", self._flat.role)
        return _AXIS

    def _bar(self, plot: Plot, column: int) -> list[Layer]:
        """One that stands for several slots is as tall as the tallest, and shared out among their verdicts."""
        slots = self._slots.under(column)
        is_gap = self._slots.pitch >= 2 and self._slots.under(column + 1) != slots
        if is_gap or not slots:
            return []
        top = self._left.y(_highest(plot.values, slots))
        counts = Counter(self._content.verdicts[slots.start : slots.stop])
        if not counts:
            return [Layer(top, plot.role)]
        layers: list[Layer] = []
        below = 0
        for role in sorted(counts, key=_STACKING.index):
            below += counts[role]
            layers.append(Layer(top * below / counts.total(), role))
        return layers

    def _area_value(self, values: Series, column: int) -> float:
        """Where a slot is several columns wide, the area slopes towards its neighbours."""
        slots = self._slots.under(column)
        own = _highest(values, slots)
        if self._slots.are_crowded or not own:
            return own
        away = (column + 0.5) / self._slots.pitch - (slots.start + 0.5)
        beside = slots.start + (1 if away > 0 else -1)
        neighbour = values[beside] if 0 <= beside < len(values) else None
        return own + abs(away) * (neighbour - own) if neighbour else own

    # Lines and dots

    def _draw_guides(self) -> None:
        for guide in self._content.guides:
            row = self._row(guide.value)
            for cells in self._canvas:
                if cells[row] == BLANK:
                    cells[row] = Span("╌", guide.role)

    def _draw_strokes(self) -> None:
        strokes = [plot for plot in self._content.plots if plot.shape in ("line", "dots")]
        paths = [Path(self._dots(plot), plot.role, plot.shape == "line") for plot in strokes if not self._is_bold(plot)]
        if self._look.has_strokes:
            for (column, row), cell in traced(paths, self._columns, self._height, self._look.in_braille).items():
                self._paint(column, row, cell)
        for plot in strokes:
            if self._is_bold(plot):
                self._draw_bold_dots(plot)
            if self._content.limits:
                self._mark_off_scale(plot, *self._content.limits)

    def _is_bold(self, plot: Plot) -> bool:
        """Whether each value has room for a character of its own. A few fine dots would be specks."""
        if len(plot.values) == 1:
            return True
        return plot.shape == "dots" and bool(self._content.verdicts) and not self._slots.are_crowded

    def _dots(self, plot: Plot) -> list[Dot | None]:
        """At most the lowest and the highest of each column, so that no spike or dip is lost."""
        scale = self._scale_of(plot)
        groups = [range(slot, slot + 1) for slot in range(len(plot.values))] if self._slots.pitch >= 0.5 else None
        dots: list[Dot | None] = []
        for slots in groups or map(self._slots.under, range(self._columns)):
            here = plot.values[slots.start : slots.stop]
            known = [value for value in here if value is not None]
            if not known:
                dots.append(None)
                continue
            for value in sorted({min(known), max(known)}, key=here.index):
                if 0 <= scale.y(value) <= self._height:
                    dots.append((self._slots.x(slots.start + here.index(value)), scale.y(value)))
        return dots

    def _draw_bold_dots(self, plot: Plot) -> None:
        verdicts = self._content.verdicts
        for slot, value in enumerate(plot.values):
            if value is not None and 0 <= self._left.y(value) <= self._height and not plot.has_own_axis:
                is_keep = slot < len(verdicts) and verdicts[slot] == _KEEP.role
                dot = Span("●", _KEEP.role) if is_keep else Span("•", plot.role)
                self._paint(self._column(slot), self._row(value), dot)

    def _mark_off_scale(self, plot: Plot, low: float, high: float) -> None:
        beyond = [
            (slot, value) for slot, value in enumerate(plot.values) if value is not None and not low <= value <= high
        ]
        for slot, value in beyond:
            if self._left.y(value) > self._height:
                self._canvas[self._column(slot)][-1] = Span("↑", "warn")
            elif self._left.y(value) < 0:
                self._canvas[self._column(slot)][0] = Span("↓", "warn")

    def _paint(self, column: int, row: int, cell: Span) -> None:
        """Over a fill, a stroke keeps that fill's colour behind it."""
        under = self._canvas[column][row]
        if under.text in "▅▆▇█" and under.role:
            cell = Span(cell.text, f"{cell.role} {BEHIND}{under.role.split()[0]}")
        self._canvas[column][row] = cell

    # The legend

    def _legend(self, with_title: bool) -> Line:
        content = self._content
        line = [Span(content.title + "  ", "title")] if with_title and content.title else []
        for symbol, name in self._legend_entries():
            entry = [symbol, Span(f" {name}  ", "muted")]
            if width_of(line + entry) - 2 <= self._width:
                line += entry
        if line:
            line[-1] = Span(line[-1].text.rstrip(), line[-1].role)
        note = [Span(content.note, "muted")]
        return spread(line, note if width_of(line + note) + 2 <= self._width else [], self._width)

    def _legend_entries(self) -> list[tuple[Span, str]]:
        """Those that matter most come first."""
        content = self._content
        entries = list[tuple[Span, str]]()
        for plot in content.plots:
            if plot.name:
                entries.append((self._symbol("line" if plot is self._flat else plot.shape, plot.role), plot.name))
        entries += [(Span("╌", guide.role), guide.name) for guide in content.guides]
        entries += [(mark.sign, mark.name) for mark in content.marks if mark.slots]
        has_bars = any(plot.shape == "bars" for plot in content.plots)
        for role, name in content.verdict_names.items():
            if role not in content.verdicts:
                continue
            if role == _ERROR.role:
                entries.append((_ERROR, name))
            elif has_bars:
                entries.append((self._symbol("bars", role), name))
            elif role == _KEEP.role:
                entries.append((Span("▂▅", role) if self._has_density else _KEEP, name))
        return entries

    def _symbol(self, shape: str, role: str) -> Span:
        if shape in ("line", "dots"):
            return Span("━" if shape == "line" else "•", role)
        if self._look.is_colourless:
            return Span(TEXTURES.get(role, "█"))
        return Span("■", role)


def _highest(values: Series, slots: range) -> float:
    return max(filter(None, values[slots.start : slots.stop]), default=0)

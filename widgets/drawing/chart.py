"""Lays out a chart: bars, areas and strokes, with a legend and axes. What to chart is its caller's business."""

from collections import Counter
from collections.abc import Sequence

from rich.cells import cell_len

from ...core.text import figures
from ...core.text.spans import Line, Span, fitted
from .axes import Scale, Slots, count_label, dollar_labels
from .content import ChartContent, Guide, Look, Plot, Series
from .legend import Legend
from .lines import merged
from .palette import BEHIND
from .raster import BLANK, Dot, Layer, Path, as_stairs, filled_column, foot_of, traced

AROUND_THE_PLOT = 3  # lines: the legend, the axis and its labels

_AXIS = Span("─", "faint")
_KEEP, _KEEP_DOT, _ERROR = Span("✔", "good"), Span("●", "good"), Span("✖", "bad")
_SLIVER = 1 / 8  # of a row
_ROOMY_PITCH, _PITCH_FOR_MARKS = 3, 5  # columns for each slot
_STACKING = ("good", "bad", "warn", "spent", "accent", "ink")  # from the bottom up, in a bar of several slots


class Chart:
    def __init__(self, content: ChartContent, width: int, height: int, look: Look, has_heading: bool = True) -> None:
        """Without a heading, its title and its `legend` are for the caller to show."""
        self._content, self._width, self._look = content, width, look
        self._has_heading = has_heading
        self._height = max(1, height - AROUND_THE_PLOT + (0 if has_heading else 1))

        self._left = self._scale(is_own_axis=False)
        self._left_labels = self._labels(self._left, content.guides)
        self._right = self._scale(is_own_axis=True) if any(plot.has_own_axis for plot in content.plots) else None
        self._right_labels = self._labels(self._right, guides=()) if self._right else {}
        self._margin = 1 + max(map(len, self._left_labels.values()), default=1)
        right_margin = 1 + max(map(len, self._right_labels.values()), default=-1)
        self._columns = max(1, width - self._margin - right_margin)

        is_curve = content.is_curve and not content.has_bars and content.length > 1
        spacing = Slots.filling if is_curve else Slots.for_bars
        self._slots = spacing(content.length, self._columns)
        self._flat = next((plot for plot in reversed(content.plots) if self._is_flat(plot)), None)
        self._keep_sign = self._sign_for_keeps()
        self._has_errors = False  # on the axis

        # By column, and then by row from the bottom.
        stacks = [self._layers(column) for column in range(self._columns)]
        self._canvas = [filled_column(layers, self._height, look.is_colourless) for layers in stacks]
        self._draw_guides()
        self._draw_strokes()
        self._unnamed_guides = [guide for guide in content.guides if not self._name_on_its_line(guide)]
        self._axis = [self._baseline(column, layers) for column, layers in enumerate(stacks)]
        self._tick_labels = self._place_ticks()
        self._mark_axis()

    def slots_at(self, x: int) -> range:
        """Those under a column of the whole chart, or else the nearest."""
        slots = self._slots.under(max(0, x - self._margin))
        return slots or range(self._content.length - 1, self._content.length)

    def lines(self, cursor: int | None = None) -> list[Line]:
        canvas, axis = list(self._canvas), list(self._axis)
        if cursor is not None:
            column = self._column(cursor)
            canvas[column] = [Span("┊", "accent") if cell == BLANK else cell for cell in canvas[column]]
            axis[column] = Span("◆", "accent")
        lines = [self._legend().heading(self._width)] if self._has_heading else []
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
        highest = max([0, *ends])
        if content.guides and not is_own_axis:
            exact = Scale.through(content.guides[0].value, highest, self._height)
            if exact:
                return exact
        return Scale.from_zero(highest, self._height, is_whole=content.unit == "tokens")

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
                if self._axis[column] == _AXIS:
                    self._axis[column] = Span("┬", _AXIS.role)
        return line.rstrip()

    def _mark_axis(self) -> None:
        for mark in self._content.marks:
            for slot in mark.slots:
                if mark.is_divider and self._slots.pitch >= 2:
                    self._canvas[max(0, round(slot * self._slots.pitch) - 1)] = [mark.sign] * self._height
                else:
                    self._axis[self._column(slot)] = mark.sign
        if self._keep_sign == _KEEP:
            for slot in self._slots_with(_KEEP.role):
                self._axis[self._column(slot)] = _KEEP
        for column in self._columns_of_errors():
            self._axis[column] = _ERROR
            self._has_errors = True

    def _columns_of_errors(self) -> list[int]:
        """Many scattered ones would join into a line, so then only those where half or more failed are marked."""
        errors = Counter(map(self._column, self._slots_with(_ERROR.role)))
        if 4 * len(errors) <= self._columns:
            return list(errors)
        return [column for column, count in errors.items() if 2 * count >= len(self._slots.under(column))]

    def _sign_for_keeps(self) -> Span | None:
        """Bars show keeps by themselves. Other charts mark them for as long as the marks stand apart."""
        content = self._content
        keeps = content.verdicts.count(_KEEP.role)
        if content.has_bars or not keeps:
            return None
        if content.unit == "score":
            return _KEEP_DOT if 2 * keeps <= self._columns else None
        return _KEEP if self._slots.pitch >= _PITCH_FOR_MARKS else None

    def _slots_with(self, role: str) -> list[int]:
        return [slot for slot, verdict in enumerate(self._content.verdicts) if verdict == role]

    def _column(self, slot: float) -> int:
        return min(self._columns - 1, self._slots.column(slot))

    def _row(self, value: float) -> int:
        return min(self._height - 1, max(0, self._left.row(value)))

    def _scale_of(self, plot: Plot) -> Scale:
        return self._right if plot.has_own_axis and self._right else self._left

    # Bars and areas

    def _layers(self, column: int) -> list[Layer]:
        if self._is_gap(column):
            return []
        layers: list[Layer] = []
        for plot in self._content.plots:
            if plot.shape == "bars":
                layers += self._bar(plot, column)
            elif plot.shape == "area" and plot is not self._flat:
                layers += self._area(plot, column)
        return layers

    def _area(self, plot: Plot, column: int) -> list[Layer]:
        value = self._area_value(plot.values, column)
        if not value:
            return []
        top = self._scale_of(plot).y(value)
        # A flat area has taken the axis's row, so a low one must show above that.
        return [Layer(max(top, _SLIVER) if self._flat else top, plot.role)]

    def _is_gap(self, column: int) -> bool:
        """Whether it is the last of a slot that stands apart from the next."""
        content = self._content
        if content.is_curve and not content.has_bars:
            return False
        least_pitch = 2 if content.has_bars else _ROOMY_PITCH
        return self._slots.pitch >= least_pitch and self._slots.under(column + 1) != self._slots.under(column)

    def _is_flat(self, plot: Plot) -> bool:
        """Whether an area is too low to show in front of the first, as output often is beside input."""
        if plot.shape != "area" or plot is self._content.plots[0]:
            return False
        return self._left.y(_highest(plot.values, range(len(plot.values)))) < 0

    def _baseline(self, column: int, layers: Sequence[Layer]) -> Span:
        """Bars and areas stand on the axis. A flat area is a thin line under the one behind it."""
        if self._flat and layers and _highest(self._flat.values, self._slots.under(column)):
            return Span("▔", self._flat.role)
        return foot_of(layers, self._look.is_colourless) or _AXIS

    def _bar(self, plot: Plot, column: int) -> list[Layer]:
        """One that stands for several slots is as tall as the tallest, and shared out among their verdicts."""
        slots = self._slots.under(column)
        top = _highest(plot.values, slots)
        if not top:
            return []
        counts = Counter(self._content.verdicts[slots.start : slots.stop])
        if not counts:
            return [Layer(self._left.y(top), plot.role)]
        layers: list[Layer] = []
        below = 0
        for role in sorted(counts, key=_STACKING.index):
            below += counts[role]
            layers.append(Layer(self._left.y(top * below / counts.total()), role))
        return layers

    def _area_value(self, values: Series, column: int) -> float:
        """Where a slot is several columns wide, the area slopes towards its neighbours."""
        slots = self._slots.under(column)
        own = _highest(values, slots)
        is_sloped = self._content.is_curve and self._slots.pitch >= _ROOMY_PITCH
        if not is_sloped or not own or column == self._column(slots.start):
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

    def _name_on_its_line(self, guide: Guide) -> bool:
        """Writes it in the first place that has room. False if there is none."""
        row, name, dash = self._row(guide.value), f" {guide.name} ", Span("╌", guide.role)
        line = "".join("╌" if cells[row] == dash else " " for cells in self._canvas)
        start = line.find("╌" * (cell_len(name) + 2))
        if start < 0:
            return False
        for offset in range(cell_len(name)):
            self._canvas[start + 1 + offset][row] = Span("" if offset else name, guide.role)
        return True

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
        if self._keep_sign == _KEEP_DOT:
            self._draw_keeps(self._content.plots[0])

    def _is_bold(self, plot: Plot) -> bool:
        """Whether each value has room for a character of its own. A few fine dots would be specks."""
        if len(plot.values) == 1:
            return True
        return plot.shape == "dots" and bool(self._content.verdicts) and self._slots.pitch >= 2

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
                if scale.holds(value, self._height):
                    dots.append((self._slots.x(slots.start + here.index(value)), max(0, scale.y(value))))
        # The best score holds until it is beaten.
        return as_stairs(dots) if plot.shape == "line" and self._content.unit == "score" else dots

    def _draw_bold_dots(self, plot: Plot) -> None:
        for slot, value in enumerate(plot.values):
            if value is not None and self._left.holds(value, self._height) and not plot.has_own_axis:
                self._paint(self._column(slot), self._row(value), Span("•", plot.role))

    def _draw_keeps(self, plot: Plot) -> None:
        for slot in self._slots_with(_KEEP.role):
            value = plot.values[slot]
            if value is not None:
                self._paint(self._column(slot), self._row(value), _KEEP_DOT)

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
        if under.text in "▁▂▃▄▅▆▇":
            return  # a stroke must not change the outline
        if under.text == "█" and under.role:
            cell = Span(cell.text, f"{cell.role} {BEHIND}{under.role.split()[0]}")
        self._canvas[column][row] = cell

    # The legend

    def legend(self, room: int) -> Line:
        """As much of it as fits."""
        return self._legend().within(room)

    def _legend(self) -> Legend:
        return Legend(
            self._content,
            is_colourless=self._look.is_colourless,
            flat=self._flat,
            guides=self._unnamed_guides,
            keep_sign=self._keep_sign,
            error_sign=_ERROR if self._has_errors else None,
        )


def _highest(values: Series, slots: range) -> float:
    return max(filter(None, values[slots.start : slots.stop]), default=0)

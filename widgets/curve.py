"""The curve of a trace: input against output, or the score where there are no tokens."""

from collections.abc import Callable
from enum import Enum
from functools import lru_cache, partial
from itertools import compress

from textual import events
from textual.message import Message

from ..core.analysis.fold import Summary
from ..core.analysis.series import Point, Series
from ..core.model.fields import ASIDE, ERROR, KEEP
from ..core.model.trace import IS_MAIN, Trace
from ..core.wording.figures import brief
from ..core.wording.i18n import later, tr
from .drawing.chart import Chart, Content, Guide, Plot
from .drawing.lines import sparkline
from .drawing.scale import marked_columns
from .pane import Pane

# A line further above the peak than this many times would flatten the curve.
_NEAR_WINDOW, _NEAR_LIMIT = 2.5, 6


class Mode(Enum):
    SHARED = ""
    OWN_AXES = later("own axes")
    RUNNING_TOTAL = later("running total")


def shows_score(summary: Summary) -> bool:
    return summary.totals.tokens is None and bool(summary.trace.score)


def charted_rows(summary: Summary, position: int) -> range:
    """Context and scores belong to a run; the cost of cycles is one story."""
    by_run = summary.rows_are_steps or shows_score(summary)
    return summary.trace.run_around(position, summary.rows) if by_run else range(summary.rows)


def spark(summary: Summary, width: int, height: int = 1) -> list[str]:
    """The latest rows, a column each; a few rows get wider bars."""
    trace, start, stop = summary.trace, max(0, summary.rows - 4 * max(1, width)), summary.rows
    column = trace.score if shows_score(summary) else trace.input
    values = list(compress(column.values(start, stop), trace.flags[start:stop].translate(IS_MAIN)))[-max(1, width) :]
    known = [value for value in values if value is not None]
    if shows_score(summary) and known:
        foot = min(known) - (max(known) - min(known)) / 8
        values = [None if value is None else value - foot for value in values]
    return sparkline([value for value in values for _ in range(min(1 + height, width // len(values)))], height)


def numbering(trace: Trace, rows: range) -> Callable[[int], int]:
    """Row numbers, carried on past the end for a forecast or a longer run behind."""
    last = rows[-1]
    return lambda position: trace.number(min(position, last)) + max(0, position - last)


def shifted(points: list[Point | None], by: int) -> list[Point | None]:
    return [point and Point(point.position + by, point.value) for point in points]


class Curve(Pane):
    class Clicked(Message):
        def __init__(self, position: int) -> None:
            super().__init__()
            self.position = position

    def __init__(self, mode: Mode = Mode.SHARED, offers_ceiling: bool = False) -> None:
        super().__init__()
        self.mode, self._offers_ceiling = mode, offers_ceiling
        self._chart: Chart | None = None
        self._drawn: tuple[object, ...] = ()
        self._summary: Summary | None = None
        self._rows = range(0)
        self._series = lru_cache(maxsize=4)(Series)

    def draw(
        self, summary: Summary, earlier: Trace | None, cursor: int | None, size: tuple[int, int], braille: bool
    ) -> None:
        """`cursor` is the selected row, if the user has chosen one."""
        rows = charted_rows(summary, summary.rows - 1 if cursor is None else cursor)
        colourless = bool(self.palette and self.palette.colourless)
        wanted = (rows, earlier, self.mode, size, braille, colourless)
        if self._chart is None or summary is not self._summary or wanted != self._drawn:
            content = (
                self._scores(summary, rows, size[0])
                if shows_score(summary)
                else self._tokens(summary, rows, earlier, size[0])
            )
            if colourless:  # so that the two lines can still be told apart
                content.plots = [plot._replace(marker="·") if plot.role == "out" else plot for plot in content.plots]
            self._chart, self._summary, self._rows, self._drawn = Chart(content, *size, braille), summary, rows, wanted
            self._mark(self._chart, summary, rows)
        value = None if cursor is None else self._value(summary, cursor)
        self.show(
            self._chart.lines(None if cursor is None else Point(cursor, float("-inf") if value is None else value))
        )

    def clear(self) -> None:
        self._chart = None
        self.show([])

    def on_click(self, event: events.Click) -> None:
        if self._chart and self._summary:
            summary = self._summary
            under = self._chart.positions_at(event.x)
            under = range(min(under.start, self._rows[-1]), min(under.stop, self._rows.stop))
            column = summary.trace.score if shows_score(summary) else summary.trace.input
            # Many rows can share a column; the one that shows there is the highest.
            points = filter(None, self._series(summary.trace, column).points(under, 1))
            self.post_message(
                self.Clicked(max(points, key=lambda point: point.value, default=Point(under.start, 0)).position)
            )

    def _value(self, summary: Summary, position: int) -> float | None:
        trace = summary.trace
        if shows_score(summary):
            return trace.score[position]
        return None if self.mode is Mode.RUNNING_TOTAL or trace.flags[position] & ASIDE else trace.input[position]

    def _scores(self, summary: Summary, rows: range, room: int) -> Content:
        trace = summary.trace
        best = self._series(trace, summary.annotations.best_score).points(rows, room)
        scores = self._series(trace, trace.score).points(rows, room)
        plots = [Plot(best, "good", tr("best so far")), Plot(scores, "in", trace.score_name[rows[-1]] or tr("score"))]
        return Content(rows, numbering(trace, rows), plots, from_zero=False)

    def _tokens(self, summary: Summary, rows: range, earlier: Trace | None, room: int) -> Content:
        trace, totalled = summary.trace, self.mode is Mode.RUNNING_TOTAL
        thin = Series.running_total if totalled else Series.points
        inputs, outputs = (thin(self._series(trace, column), rows, room) for column in (trace.input, trace.output))
        content = Content(rows, numbering(trace, rows), note=tr(self.mode.value) if self.mode.value else "")
        content.plots = [
            Plot(outputs, "out", tr("out"), own_axis=self.mode is Mode.OWN_AXES),
            Plot(inputs, "in", tr("in")),
        ]
        before = trace if rows.start else earlier
        if summary.rows_are_steps and before and before.rows and before.unit == "step":
            run = before.run_around((rows.start or before.rows) - 1, before.rows)
            ghost = shifted(thin(self._series(before, before.input), run, room), rows.start - run.start)
            content.plots.insert(0, Plot(ghost, "faint", tr("last run")))
            content.rows = range(rows.start, rows.start + max(len(rows), len(run)))
        peak = max((point.value for point in inputs if point), default=0)
        if totalled:
            self._limit(content, summary.settings.budget, peak, tr("budget"))
        else:
            self._limit(content, summary.ceiling, peak, tr("ceiling"))
            if summary.rows_are_steps:
                self._outlook(content, summary, rows, peak)
            elif self._offers_ceiling and not summary.ceiling:
                content.note = content.note or tr("no ceiling: l sets one")
        return content

    def _limit(self, content: Content, limit: int | None, peak: float, name: str) -> None:
        if limit and limit <= _NEAR_LIMIT * peak:
            content.guides.append(Guide(limit, f"{name} {brief(limit)}", "warn"))
        elif limit:
            content.note = content.note or f"↑ {name} {brief(limit)}"

    def _outlook(self, content: Content, summary: Summary, rows: range, peak: float) -> None:
        window, latest, left = summary.window, summary.growth.latest, summary.steps_left
        if not window or window.tokens > _NEAR_WINDOW * peak:
            return
        name = f"{tr('window')} {brief(window.tokens)}" + "?" * window.is_guess
        content.guides.append(Guide(window.tokens, name, "bad"))
        if latest and latest.position in rows and left and left <= 1.5 * len(rows):
            rise = summary.growth.per_step or 0
            ahead = [left * part / 20 for part in range(1, 21)]
            dots = [Point(latest.position + round(steps), latest.input + round(steps) * rise) for steps in ahead]
            content.plots.insert(0, Plot(dots, "muted", tr("forecast"), joined=False))
            content.rows = range(rows.start, max(content.rows.stop, latest.position + left + 1))

    def _mark(self, chart: Chart, summary: Summary, rows: range) -> None:
        """Marks sit on the curve while each row has room; after that they line the bottom edge."""
        trace, sparse = summary.trace, chart.is_sparse
        crowding = len(rows) / chart.columns
        kinds = (
            (summary.annotations.drops, 1, ("▼", "warn")),
            (trace.status, KEEP, ("✔" if crowding < 1.5 else "━", "good")),
            (trace.status, ERROR, ("✖", "bad")),
        )
        for marks, code, symbol in kinds:
            for position in marked_columns(rows, chart.column, partial(marks.find, code)):
                chart.mark(position, self._value(summary, position) if sparse else None, symbol)

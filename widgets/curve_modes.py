"""What a trace's curve plots in each of its modes."""

from enum import Enum
from typing import NamedTuple

from ..core.analysis.measures import DOLLARS
from ..core.analysis.scores import Score
from ..core.analysis.series import (
    EVERY_ROW,
    Point,
    Series,
    SeriesCache,
    Subset,
    conversation_around,
    costs,
    costs_depend_on,
)
from ..core.analysis.summary import Summary
from ..core.model.columns import Numbers
from ..core.model.fields import ASIDE, RUNNING
from ..core.model.trace import Trace
from ..core.text.figures import brief
from ..core.text.i18n import tr
from ..core.text.phrases import window_size
from .drawing.chart import Content, Guide, Plot
from .drawing.scale import dollar_label, tick_label
from .drawing.ticks import amounts, timed

# A line further above the peak than this many times would flatten the curve.
_NEAR_WINDOW, _NEAR_LIMIT = 2.5, 6
_NEAR_MISS = 0.5  # of the keeps' range
_OTHER_CONVERSATIONS = 4
_SPEND_POSITIONS = 2000


class Mode(Enum):
    COST = "cost"
    SCORE = "score"
    PAYOFF = "best score against spend"
    TOKENS = "tokens"
    OWN_AXES = "own axes"
    RUNNING_COST = "running cost"
    RUNNING_TOTAL = "running total"


def modes_of(summary: Summary) -> list[Mode]:
    """Those that these rows have the figures for. The first is the one to start with."""
    totals, modes = summary.totals, list(Mode)
    unwanted: set[Mode] = set()
    if not totals.usd:
        unwanted |= {Mode.COST, Mode.RUNNING_COST}
    if totals.tokens is None:
        unwanted |= {Mode.TOKENS, Mode.OWN_AXES, Mode.RUNNING_TOTAL}
    if summary.score is None:
        unwanted.add(Mode.SCORE)
    if summary.best_score is None or not (totals.usd or totals.tokens):
        unwanted.add(Mode.PAYOFF)
    # The window and a ceiling in tokens are lines among the tokens.
    if summary.rows_are_steps or summary.ceiling or not totals.usd:
        modes.sort(key=lambda mode: mode is not Mode.TOKENS)
    return [mode for mode in modes if mode not in unwanted] or [Mode.TOKENS]


def value_at(summary: Summary, mode: Mode, position: int) -> float | None:
    """Where a row is on its curve, if it has a point of its own."""
    trace = summary.trace
    if trace.flags[position] & ASIDE:
        return None
    if mode in (Mode.TOKENS, Mode.OWN_AXES):
        return (trace.input or trace.unsplit)[position]
    return costs(summary)[position] if mode is Mode.COST else trace.score[position] if mode is Mode.SCORE else None


class Charted(NamedTuple):
    content: Content
    rows: range  # those that are on it
    main: Series
    spend_rows: list[Point] | None = None  # where the bottom axis is spend: a position on it, and the row there


class Plotter:
    """Plots one summary. Steps are plotted for the conversation of the row at `position`; cycles are one story."""

    def __init__(self, summary: Summary, position: int, room: int, cache: SeriesCache) -> None:
        self._summary, self._trace, self._room, self._cache = summary, summary.trace, room, cache
        self._rows, self._subset = range(summary.rows), EVERY_ROW
        self._position = position

    def charted(self, mode: Mode, earlier: Trace | None) -> Charted:
        score = self._summary.score
        if score and mode is Mode.SCORE:
            return self._scores(score)
        if score and mode is Mode.PAYOFF:
            return self._payoff(score)
        is_in_dollars = mode in (Mode.COST, Mode.RUNNING_COST)
        charted = self._cost(mode is Mode.RUNNING_COST) if is_in_dollars else self._tokens(mode, earlier)
        last = self._summary.rows - 1
        if self._trace.status[last] == RUNNING and mode not in (Mode.RUNNING_COST, Mode.RUNNING_TOTAL):
            _set_apart(charted.content, last)
        return charted

    def _series(self, name: str, subset: Subset | None = None) -> Series:
        column: Numbers = getattr(self._trace, name)
        return self._cache.of(self._trace, column, name, subset or self._subset)

    def _costs(self) -> Series:
        return self._cache.of(self._trace, costs(self._summary), costs_depend_on(self._summary))

    def _content(self, plots: list[Plot], note: str = "") -> Content:
        return Content(self._rows, timed(self._trace, self._rows, self._rows), plots, note=note)

    def _cost(self, is_running: bool) -> Charted:
        summary, series = self._summary, self._costs()
        points = (series.running_total if is_running else series.points)(self._rows, self._room)
        name = tr("cost so far") if is_running else tr("cost a step") if summary.rows_are_steps else tr("cost a cycle")
        content = self._content([Plot(points, "in", name)])
        content.in_dollars = True
        if is_running:
            _add_limit(content, summary.settings.budget_usd, _peak(points), tr("budget"))
        else:
            _add_limit(content, DOLLARS.ceiling(summary.settings, self._trace.unit), _peak(points), tr("ceiling"))
        return Charted(content, self._rows, series)

    def _tokens(self, mode: Mode, earlier: Trace | None) -> Charted:
        summary, trace, is_running = self._summary, self._trace, mode is Mode.RUNNING_TOTAL
        shares_rows = False
        if summary.rows_are_steps:
            rows = conversation_around(trace, self._position, summary.rows)
            shares_rows = len(set(trace.conversation.codes(rows.start, rows.stop))) > 1
            # A running total of interleaved conversations is of them all.
            if not (is_running and shares_rows):
                self._rows = rows
            if shares_rows and not is_running:
                self._subset = Subset(trace.conversation[self._position])
        rows, thin = self._rows, Series.running_total if is_running else Series.points
        main = self._series("unsplit" if trace.unsplit and not trace.input else "input")
        inputs = thin(main, rows, self._room)
        note = tr("running total") if is_running else tr("own axes") if mode is Mode.OWN_AXES else ""
        content = self._content([Plot(inputs, "in", tr("in") if trace.input else tr("tokens"))], note)
        if trace.output:
            outputs = thin(self._series("output"), rows, self._room)
            content.plots.insert(0, Plot(outputs, "out", tr("out"), own_axis=mode is Mode.OWN_AXES))
        if self._subset.conversation:
            self._add_other_conversations(content)
        elif summary.rows_are_steps and not shares_rows:
            self._add_last_run(content, trace if rows.start else earlier, is_running)
        if is_running:
            _add_limit(content, summary.settings.budget, _peak(inputs), tr("budget"))
        else:
            _add_limit(content, summary.ceiling, _peak(inputs), tr("ceiling"))
            self._add_outlook(content, _peak(inputs))
        content.ticks = timed(trace, rows, content.rows)
        return Charted(content, rows, main)

    def _add_other_conversations(self, content: Content) -> None:
        names = dict.fromkeys(self._trace.conversation.values(self._rows.start, self._rows.stop))
        others = [name for name in names if name not in (None, self._subset.conversation)]
        for index, name in enumerate(others[-_OTHER_CONVERSATIONS:]):
            points = self._series("input", Subset(name)).points(self._rows, self._room)
            content.plots.insert(0, Plot(points, "faint", None if index else tr("other runs")))

    def _add_last_run(self, content: Content, before: Trace | None, is_running: bool) -> None:
        rows = self._rows
        if not before or not before.rows or before.unit != "step":
            return
        stop = rows.start or before.rows
        run = conversation_around(before, stop - 1, stop)
        series = self._cache.of(before, before.input, "input", Subset(before.conversation[stop - 1]))
        points = (series.running_total if is_running else series.points)(run, self._room)
        shifted = [point and Point(point.position + rows.start - run.start, point.value) for point in points]
        content.plots.insert(0, Plot(shifted, "faint", tr("last run")))
        content.rows = range(rows.start, rows.start + max(len(rows), len(run)))

    def _add_outlook(self, content: Content, peak: float) -> None:
        summary, rows = self._summary, self._rows
        window, latest, left = summary.window, summary.growth.latest, summary.steps_left
        if not summary.rows_are_steps or not window or window.tokens > _NEAR_WINDOW * peak:
            return
        name = f"{tr('window')} {window_size(window.tokens, window.is_guess)}"
        content.guides.append(Guide(window.tokens, name, "bad"))
        if not latest or not left or left > 1.5 * len(rows) or latest.position not in rows:
            return
        if self._subset.conversation is None:  # among others' steps, its own would not be a column each
            rise = summary.growth.per_step or 0
            ahead = [round(left * part / 20) for part in range(1, 21)]
            dots = [Point(latest.position + steps, latest.input + steps * rise) for steps in ahead]
            content.plots.insert(0, Plot(dots, "muted", tr("forecast"), joined=False))
            content.rows = range(rows.start, max(content.rows.stop, latest.position + left + 1))

    def _scores(self, score: Score) -> Charted:
        self._rows = rows = range(score.start, self._summary.rows)
        series = self._series("score")
        scores = [point for point in series.points(rows, self._room) if point]
        keeps = [point.value for point in self._series("score", Subset(keeps_only=True)).points(rows, 1) if point]
        low, high = fitted_range(keeps, [point.value for point in scores])
        bests = best_so_far(score, rows, self._room)
        shown = [point for point in scores if low <= point.value <= high]
        marker = "•" if 2 * len(rows) <= self._room else None  # a few dots would be specks
        plots = [
            Plot(shown, "in", score.name or tr("score"), joined=False, marker=marker),
            Plot(bests, "good", tr("best so far")),
        ]
        content = self._content(plots)
        content.from_zero = False
        content.off_scale = [point for point in scores if not low <= point.value <= high]
        return Charted(content, rows, series)

    def _payoff(self, score: Score) -> Charted:
        rows, in_dollars = range(score.start, self._summary.rows), bool(self._summary.totals.usd)
        parts = [self._costs()] if in_dollars else [self._series(name) for name in ("input", "output", "unsplit")]
        columns = zip(*(each.running_total(rows, 4 * self._room) for each in parts), strict=True)
        spent = [Point(column[0].position, sum(point.value for point in column)) for column in columns]
        total = spent[-1].value or 1
        places = [Point(round(value / total * (_SPEND_POSITIONS - 1)), position) for position, value in spent]
        bests = _staircase([(place, score.best_before(int(row) + 1)) for place, row in places])
        ticks = amounts(total, _SPEND_POSITIONS, dollar_label if in_dollars else tick_label)
        name = tr("best score by dollars spent") if in_dollars else tr("best score by tokens spent")
        content = Content(range(_SPEND_POSITIONS), ticks, [Plot(bests, "good", name)], from_zero=False)
        return Charted(content, rows, parts[0], places)


def best_so_far(score: Score, rows: range, room: int) -> list[Point]:
    sampled = sorted({*rows[:: max(1, len(rows) // (4 * room))], rows[-1]})
    return _staircase([(position, score.best_before(position + 1)) for position in sampled])


def fitted_range(keeps: list[float], scores: list[float]) -> tuple[float, float]:
    """What the axis covers: the keeps and the near misses, so that one broken run cannot flatten the rest."""
    if not scores:
        return 0, 0
    middle = sorted(scores)[len(scores) // 2]
    low, high = min(keeps, default=middle), max(keeps, default=middle)
    misses = sorted(max(low - score, score - high) for score in scores if not low <= score <= high)
    usual_miss = misses[(len(misses) - 1) // 2] if misses else 0
    margin = _NEAR_MISS * (high - low) or 3 * usual_miss
    return low - margin, high + margin


def _staircase(bests: list[tuple[int, float | None]]) -> list[Point]:
    """A best holds until the next, so its line is level up to there."""
    points = [Point(position, best) for position, best in bests if best is not None]
    stairs = points[:1]
    for point in points[1:]:
        if point.value != stairs[-1].value:
            stairs += [Point(point.position, stairs[-1].value), point]
    return stairs + points[-1:]


def _set_apart(content: Content, running: int) -> None:
    """A line that led to a cycle which is not over would dive, as if that were a cheap one."""
    so_far = [point for point in content.plots[-1].points if point and point.position == running]
    content.plots = [
        plot._replace(points=[point for point in plot.points if not point or point.position != running])
        for plot in content.plots
    ]
    content.plots.append(Plot(so_far, "in", joined=False, marker="▸"))


def _peak(points: list[Point | None] | list[Point]) -> float:
    return max((point.value for point in points if point), default=0)


def _add_limit(content: Content, limit: float | None, peak: float, name: str) -> None:
    if not limit:
        return
    said = f"{name} {dollar_label(limit) if content.in_dollars else brief(limit)}"
    if limit <= _NEAR_LIMIT * peak:
        content.guides.append(Guide(limit, said, "warn"))
    else:
        content.note = content.note or f"↑ {said}"

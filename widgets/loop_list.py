"""The overview's list: a line for each loop."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from rich.cells import cell_len
from textual import events
from textual.message import Message

from ..core.analysis.quota import ALARM
from ..core.analysis.states import AgentState
from ..core.analysis.summary import Summary
from ..core.live.snapshot import Snapshot
from ..core.text import agent_phrases, figures, phrases
from ..core.text.figures import UNKNOWN
from ..core.text.i18n import tr
from ..core.text.standing import held_up_by
from .ages import Ages
from .cells import dollar_cells
from .drawing.grid import Column, figures_column, fitting, laid_out
from .drawing.lines import (
    Line,
    Span,
    dotted_sparkline,
    figured,
    fitted,
    highlighted,
    scrolled_to,
    spread,
    width_of,
)
from .headline import ROOMY, full_name
from .pane import Pane
from .short_names import short_name, short_names
from .status import activity, alert_role, health, live_status
from .trend import latest_rows, trend_values

_ORDER = ("name", "state", "rows", "keeps", "cost", "per keep", "score", "cached", "context", "quota", "age", "trend")
_MARGIN = 3  # for the selection's bar and the state's symbol
_LEAST_NAME, _USUAL_NAME, _LEAST_TREND, _LONGEST_TREND = 7, 16, 8, 60


def _state(snapshot: Snapshot, roomy: bool) -> Span:
    worst, until = snapshot.worst(), agent_phrases.limited_until(snapshot)
    if not roomy and _is_out_of_quota(snapshot) and until and until > (snapshot.now or 0):
        return tr("quota→{time}", time=figures.moment(until, snapshot.now)), "bad"
    if worst is None or snapshot.is_broken or held_up_by(snapshot):
        return activity(snapshot, is_narrow=True)
    return phrases.label(worst) if roomy else tr(worst.rule.word), alert_role(worst)


def _share(share: float | None, is_guess: bool = False) -> Span | None:
    if share is None:
        return None
    role = "bad" if share >= 1 else "warn" if share > 0.8 else ""
    return phrases.guessed(figures.percent(share), is_guess), role


def _context(summary: Summary) -> Span | None:
    window, latest = summary.window, summary.growth.latest
    return _share(latest.input / window.tokens, window.is_guess) if window and latest else None


def _is_out_of_quota(snapshot: Snapshot) -> bool:
    """Its state then gives the reset."""
    return held_up_by(snapshot) is AgentState.LIMITED


def _quota(snapshot: Snapshot, roomy: bool) -> Span | None:
    reading = agent_phrases.tightest_quota(snapshot)
    share = _share(reading.used if reading else None)
    if share and reading and reading.resets and reading.used > ALARM and roomy and not _is_out_of_quota(snapshot):
        until = figures.moment(reading.resets, snapshot.now)
        return tr("{percent} until {time}", percent=share[0], time=until), share[1]
    return share


def _cached(summary: Summary) -> Span | None:
    share = summary.totals.cached_share
    return None if share is None else (figures.percent(share), "muted")


def _keeps(summary: Summary) -> Span | None:
    return (phrases.tally(summary.totals.keeps), "") if summary.rows and summary.has_verdicts else None


def _spending(summaries: Sequence[Summary], per_keep: bool) -> list[Span | None]:
    """Dollars where they are known, and else tokens, which say so among dollars."""
    all_totals = [each.totals for each in summaries]
    amounts = [each.usd_per_keep if per_keep else each.usd for each in all_totals]
    has_dollars = any(each.usd is not None for each in all_totals)
    cells: list[Span | None] = []
    for totals, amount, text in zip(all_totals, amounts, dollar_cells(amounts), strict=True):
        count = totals.tokens_per_keep if per_keep else totals.tokens
        tokens = phrases.at_least(figures.short(count), totals.is_floor)
        if amount is not None:
            cells.append((phrases.at_least(text, totals.usd_is_floor), "bold"))
        else:
            cells.append(None if count is None else (tr("{count} tok", count=tokens) if has_dollars else tokens, ""))
    return cells


def _figures(shown: Sequence[Snapshot], roomy: bool) -> dict[str, Column]:
    """The columns for which any of these loops has a figure."""
    summaries = [each.summary for each in shown]
    has_dollars = any(each.totals.usd is not None for each in summaries)
    estimate = "~" if any(each.totals.usd_is_estimate for each in summaries) else ""
    scores = [each.best_score for each in summaries]

    def each(cell: Callable[[Summary], Span | None]) -> list[Span | None]:
        return list(map(cell, summaries))

    columns: dict[str, tuple[str, list[Span | None]]] = {
        "rows": ("#", each(lambda summary: (figures.brief(summary.rows), "muted"))),
        "keeps": (tr("keeps"), each(_keeps)),
        "cost": (estimate + tr("cost") if has_dollars else tr("tokens"), _spending(summaries, per_keep=False)),
        "per keep": (tr("a keep"), _spending(summaries, per_keep=True)),
        "score": (tr("best"), [None if score is None else (figures.score(score), "good") for score in scores]),
        "cached": (tr("cached"), each(_cached)),
        "context": (tr("ctx"), each(_context)),
        "quota": (tr("quota"), [_quota(snapshot, roomy) for snapshot in shown]),
    }
    return {
        name: figures_column(name, title, [cell or (UNKNOWN, "faint") for cell in cells])
        for name, (title, cells) in columns.items()
        if any(cells)
    }


def _by_need(shown: Sequence[Snapshot], ages: Ages, roomy: bool) -> Iterator[Column]:
    def words(name: str, title: str, cells: list[Span]) -> Column:
        return figures_column(name, title, cells)._replace(is_text=True)

    names, columns = words("name", tr("loop"), [(each.name, "bold") for each in shown]), _figures(shown, roomy)
    times = [UNKNOWN if each.last_row_at is None else ages.since(each.last_row_at) for each in shown]
    columns["age"] = figures_column("age", tr("age"), [(text, "muted") for text in times])
    columns["more name"] = names._replace(width=min(names.width, _USUAL_NAME))
    columns["all name"] = names
    columns["trend"] = Column("trend", "", [], _LEAST_TREND, is_text=True, grows_to=_LONGEST_TREND)
    if any(each.agent for each in shown):
        needed = ("cost", "quota", "context", "more name", "all name", "age", "score", "rows", "keeps", "per keep")
    else:
        needed = ("age", "cost", "score", "more name", "per keep", "rows", "keeps", "context", "quota")
    yield words("state", tr("state"), [_state(each, roomy) for each in shown])
    yield names._replace(width=min(names.width, _LEAST_NAME), grows_to=names.width)
    yield from (columns[name] for name in (*needed, "all name", "cached", "trend") if name in columns)


def _table(shown: Sequence[Snapshot], ages: Ages, width: int) -> tuple[Line, list[list[Line]]]:
    """The titles, and a line for each loop."""
    gap = 2 if width >= ROOMY else 1
    columns = fitting(_by_need(shown, ages, width >= ROOMY), _ORDER, width, gap)
    titles = laid_out(columns, [(each.title, "muted") for each in columns], gap)
    cells = zip(*(_cells(column, shown) for column in columns), strict=True)
    return titles, [[laid_out(columns, each, gap)] for each in cells]


def _card(snapshot: Snapshot, ages: Ages, width: int) -> list[Line]:
    """Two lines or three, where one is too narrow for an agent's state and its figures."""
    name, summary, worst = full_name(snapshot), snapshot.summary, snapshot.worst()
    status = live_status(snapshot, ages, width - 2 - min(cell_len(name), width // 2))
    totals, context, reading = summary.totals, _context(summary), agent_phrases.tightest_quota(snapshot)
    parts: list[Line] = []
    if worst and worst.kind != "quota" and not held_up_by(snapshot):
        parts.append([(phrases.label(worst), alert_role(worst))])
    if totals.usd is not None or totals.tokens is not None:
        parts.append(figured(phrases.tokens(summary) if totals.usd is None else phrases.usd(summary, totals.usd)))
    if context:
        parts.append(figured(tr("ctx {percent}", percent=context[0]), context[1] or "bold"))
    if reading and (share := _share(reading.used)):
        until = reading.resets if reading.used > ALARM and not _is_out_of_quota(snapshot) else None
        parts.append(figured(agent_phrases.quota_use(reading.used, until, snapshot.now), share[1] or "bold"))
    elif _keeps(summary):
        parts.append(figured(phrases.keeps(totals.keeps)))
    lines = [spread([(short_name(name, width - 1 - width_of(status)), "bold")], status, width), *parts[:1]]
    for part in parts[1:]:
        longer: Line = [*lines[-1], (phrases.DOT, "muted"), *part]
        lines[-1:] = [longer] if width_of(longer) <= width else [lines[-1], part]
    return lines


def _cards(snapshots: Sequence[Snapshot], ages: Ages, width: int, height: int) -> list[list[Line]]:
    """None unless all fit."""
    if width >= ROOMY or len(snapshots) > height or not any(each.agent_state for each in snapshots):
        return []
    cards = [_card(each._replace(now=ages.now), ages, width) for each in snapshots]
    return cards if sum(map(len, cards)) <= height else []


class LoopList(Pane):
    @dataclass
    class Clicked(Message):
        index: int

    @dataclass
    class Wheeled(Message):
        lines: int

    def __init__(self) -> None:
        super().__init__()
        self._top = 0
        self._loop_on_line: list[int | None] = []

    def draw(self, snapshots: Sequence[Snapshot], selected: int, ages: Ages, width: int, height: int) -> None:
        """It takes only the lines that it needs."""
        lines: list[Line] = []
        if entries := _cards(snapshots, ages, width - _MARGIN, height):
            self._top, shown = 0, snapshots
        else:
            room = max(1, height - 1)
            self._top = scrolled_to(selected, self._top, room, len(snapshots))
            shown = [each._replace(now=ages.now) for each in snapshots[self._top : self._top + room]]
            titles, entries = _table(shown, ages, width - _MARGIN)
            lines.append([(" " * _MARGIN, ""), *titles])
        self._loop_on_line = [None] * len(lines)
        for index, (snapshot, entry) in enumerate(zip(shown, entries, strict=True), self._top):
            mark, role = health(snapshot)
            for said in entry:
                line: Line = [(mark + " " if said is entry[0] else "  ", role), *said]
                lines.append(highlighted(line, width) if index == selected else [(" ", ""), *line])
                self._loop_on_line.append(index)
        self.show([fitted(line, width) for line in lines])

    def on_click(self, event: events.Click) -> None:
        if 0 <= event.y < len(self._loop_on_line) and (index := self._loop_on_line[event.y]) is not None:
            self.post_message(self.Clicked(index))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(self.Wheeled(1))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(self.Wheeled(-1))


_trends = WeakKeyDictionary[Summary, tuple[int, str]]()


def _trend(summary: Summary, width: int) -> str:
    """Kept, as it is most of a frame's cost and most loops are as they were."""
    if summary not in _trends or _trends[summary][0] != width:
        _trends[summary] = width, dotted_sparkline(trend_values(summary, latest_rows(summary, 2 * width)))
    return _trends[summary][1]


def _cells(column: Column, shown: Sequence[Snapshot]) -> Sequence[Span]:
    """Two columns are written only once their width is known."""
    if column.name == "trend":
        return [(_trend(each.summary, column.width), "in") for each in shown]
    if column.name == "name":
        names = short_names([each.name for each in shown], column.width)
        return [(names[each.name], "bold") for each in shown]
    return column.cells

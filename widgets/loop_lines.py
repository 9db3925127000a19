"""What the overview says of each loop: as a table, or as cards."""

from collections.abc import Callable, Sequence

from rich.cells import cell_len

from ..core.findings.quota import ALARM
from ..core.findings.scores import best_score
from ..core.findings.states import AgentState
from ..core.findings.totals import has_verdicts
from ..core.findings.windows import window
from ..core.live.snapshot import Snapshot
from ..core.report import agent_phrases, phrases
from ..core.text import figures, words
from ..core.text.figures import UNKNOWN
from ..core.text.i18n import tr
from ..core.text.spans import Line, Span, flow, spread, width_of
from .cells import BAR_ROLES, dollar_cells
from .drawing.grid import Column, figures_column, fitting, laid_out, widest
from .drawing.lines import figured, merged, sparkline
from .gauges import Gauge, gauges_of
from .headline import full_name
from .short_names import short_names, without_needless_parts
from .status import Ages, activity, alert_role, live_status, resets
from .strip import latest_rows, trend_values

_ORDER = ("name", "state", "rows", "keeps", "cost", "per keep", "score", "context", "quota", "cached", "age", "trend")
# Which columns get room first. Those that end in "name" widen the name.
_NEEDED_FOR_AGENTS = ("usual name", "cost", "quota", "plain name", "keeps", "context", "per keep", "age", "score")
_NEEDED_FOR_TRACES = ("age", "cost", "usual name", "score", "per keep", "keeps", "plain name", "context", "quota")
_EXTRAS = ("whole name", "rows", "cached", "trend")
# In columns
_ROOMY_FROM = 57
_LEAST_NAME, _USUAL_NAME = 7, 13
_LEAST_TREND, _LONGEST_TREND = 12, 60

_Cell = Span | None  # None where a loop has no such figure


# The table


def loop_table(loops: Sequence[Snapshot], ages: Ages, width: int) -> list[Line]:
    """The titles, and then a line for each loop."""
    is_roomy = width >= _ROOMY_FROM
    gap = 2 if is_roomy else 1
    columns = fitting(_by_need(loops, ages, is_roomy), _ORDER, width, gap)
    lines = [laid_out(columns, [Span(column.title, "muted") for column in columns], gap)]

    # Names and trends can be written only now that their widths are known.
    trend = columns.pop() if columns[-1].name == "trend" else None
    if columns[0].name == "name":
        names = short_names([loop.name for loop in loops], columns[0].width)
        columns[0] = columns[0]._replace(cells=[Span(name, "bold") for name in names])
    for index, loop in enumerate(loops):
        line = laid_out(columns, [column.cells[index] for column in columns], gap)
        if trend:
            line += [Span(" " * gap), *_trend(loop, trend.width)]
        lines.append(line)
    return lines


def _by_need(loops: Sequence[Snapshot], ages: Ages, is_roomy: bool) -> list[Column]:
    names = figures_column("name", tr("loop"), [Span(loop.name) for loop in loops])._replace(is_text=True)
    states = figures_column("state", tr("state"), [_state(loop, is_roomy) for loop in loops])._replace(is_text=True)
    columns = _figure_columns(loops, ages, is_roomy)
    columns["usual name"] = names._replace(width=min(names.width, _USUAL_NAME))
    columns["plain name"] = names._replace(width=widest(without_needless_parts([loop.name for loop in loops])))
    columns["whole name"] = names
    columns["trend"] = Column("trend", tr("latest rows"), [], _LEAST_TREND, is_text=True, grows_to=_LONGEST_TREND)

    needed = _NEEDED_FOR_AGENTS if any(loop.agent for loop in loops) else _NEEDED_FOR_TRACES
    least_names = names._replace(width=min(names.width, _LEAST_NAME))
    return [states, least_names, *(columns[name] for name in (*needed, *_EXTRAS) if name in columns)]


def _state(loop: Snapshot, is_roomy: bool) -> Span:
    """What most needs saying: what holds it up, or else its worst alert, or else what it is doing."""
    doing = activity(loop, is_narrow=True)
    held_up = agent_phrases.held_up_by(loop)
    if held_up is AgentState.LIMITED and not is_roomy:
        until = agent_phrases.limited_until(loop)
        if until and until > loop.now:
            return Span(tr("quota at {time}", time=figures.moment(until, loop.now)), doing.role)
    if loop.is_broken or held_up:
        return doing
    if loop.worst and loop.worst.kind != "stopped":
        return Span(loop.worst.label if is_roomy else loop.worst.word, alert_role(loop.worst))
    return _after_a_turn(loop) or doing


def _after_a_turn(loop: Snapshot) -> Span | None:
    """`your turn`, `between cycles` or `stopped 1h ago`, whose time is never dropped for lack of room."""
    if loop.agent_state is not AgentState.FINISHED or loop.progress is not None or loop.is_broken:
        return None
    role = "good" if agent_phrases.is_between_cycles(loop) else "muted"
    return Span(agent_phrases.state(loop) or "", role)


def _figure_columns(loops: Sequence[Snapshot], ages: Ages, is_roomy: bool) -> dict[str, Column]:
    """Those for which any of these loops has a figure."""
    has_dollars = any(loop.totals.usd is not None for loop in loops)

    def of_each(cell: Callable[[Snapshot], _Cell]) -> list[_Cell]:
        return [cell(loop) for loop in loops]

    titles_and_cells = {
        "rows": (tr("rows"), of_each(lambda loop: Span(figures.tally(loop.rows), "muted"))),
        "keeps": (tr("keeps"), of_each(_keeps)),
        "cost": (tr("cost") if has_dollars else tr("tokens"), _spending(loops, is_per_keep=False)),
        "per keep": (tr("a keep"), _spending(loops, is_per_keep=True)),
        "score": (tr("best"), of_each(_best)),
        "context": (tr("context"), of_each(_context)),
        "quota": (tr("quota"), of_each(lambda loop: _quota(loop, is_roomy))),
        "cached": (tr("cached"), of_each(_cached)),
        "age": (tr("updated"), of_each(lambda loop: _age(loop, ages))),
    }
    columns: dict[str, Column] = {}
    for name, (title, cells) in titles_and_cells.items():
        if any(cells):
            columns[name] = figures_column(name, title, [cell or Span(UNKNOWN, "faint") for cell in cells])
    return columns


def _keeps(loop: Snapshot) -> _Cell:
    if not loop.rows or not has_verdicts(loop.loop):
        return None
    return Span(figures.tally(loop.totals.keeps), "good" if loop.totals.keeps else "")


def _spending(loops: Sequence[Snapshot], is_per_keep: bool) -> list[_Cell]:
    """Dollars where they are known, and else tokens, which say so among dollars."""
    all_totals = [loop.totals for loop in loops]
    amounts = [total.usd_per_keep if is_per_keep else total.usd for total in all_totals]
    has_dollars = any(total.usd is not None for total in all_totals)
    cells: list[_Cell] = []
    for total, amount, text in zip(all_totals, amounts, dollar_cells(amounts), strict=True):
        usage = total.usage
        count = total.tokens_per_keep if is_per_keep else total.tokens
        tokens = figures.at_least(figures.short(count), usage.is_floor)
        if amount is not None:
            cells.append(Span(figures.marked(text, is_estimate=usage.usd_is_estimate, is_floor=usage.usd_is_floor)))
        elif count is None:
            cells.append(None)
        else:
            cells.append(Span(tr("{count} tok", count=tokens) if has_dollars else tokens))
    return cells


def _best(loop: Snapshot) -> _Cell:
    best = best_score(loop.loop)
    return None if best is None else Span(figures.score(best))


def _gauge(loop: Snapshot, kind: str) -> Gauge | None:
    return next((gauge for gauge in gauges_of(loop, loop.loop) if gauge.kind == kind), None)


def _context(loop: Snapshot) -> _Cell:
    gauge = _gauge(loop, "context")
    if gauge is None:
        return None
    size = window(loop.loop, loop.settings)
    is_guess = size is not None and size.is_guess and gauge.percent[0].isdigit()
    return Span(figures.marked(gauge.percent, is_estimate=is_guess), gauge.role)


def _quota(loop: Snapshot, is_roomy: bool) -> _Cell:
    gauge = _gauge(loop, "quota")
    if gauge is None:
        return None
    until = _worrying_until(loop)
    if until and is_roomy:
        said = tr("{percent} until {time}", percent=gauge.percent, time=figures.moment(until, loop.now))
        return Span(said, gauge.role)
    return Span(gauge.percent, gauge.role)


def _worrying_until(loop: Snapshot) -> float | None:
    """When a quota that is nearly used up is reset. Of one that is used up, the loop's state says that."""
    reading = agent_phrases.tightest_quota(loop)
    if reading is None or reading.used <= ALARM or agent_phrases.held_up_by(loop) is AgentState.LIMITED:
        return None
    return reading.resets


def _cached(loop: Snapshot) -> _Cell:
    share = loop.totals.usage.cached_share
    return None if share is None else Span(figures.percent(share), "muted")


def _age(loop: Snapshot, ages: Ages) -> _Cell:
    for moment in resets(loop):
        ages.changes_at(moment)
    if loop.last_row_at is None:
        return None
    return Span(tr("{time} ago", time=ages.since(loop.last_row_at)), "muted")


def _trend(snapshot: Snapshot, width: int) -> Line:
    """A bar a row, in the colours of the loop's own chart."""
    loop = snapshot.loop
    positions = latest_rows(loop, width)
    [bars] = sparkline([value or 0 for value in trend_values(loop, positions)])
    if loop.unit == "step":
        return [Span(bars, "area")]
    roles = [BAR_ROLES.get(loop.rows[position].status, "warn") for position in positions]
    return merged(map(Span, bars, roles))


# Cards


def loop_cards(loops: Sequence[Snapshot], ages: Ages, width: int) -> list[list[Line]]:
    """A few lines each, where one is too narrow for an agent's state and its figures. Otherwise there are none."""
    if width >= _ROOMY_FROM or not any(loop.agent_state for loop in loops):
        return []
    names = [full_name(loop) for loop in loops]
    longest = max(map(cell_len, names))
    statuses = [live_status(loop, ages, room=width - 1 - min(longest, width // 2)) for loop in loops]
    cards: list[list[Line]] = []
    for index, (loop, status) in enumerate(zip(loops, statuses, strict=True)):
        if words_after := _after_a_turn(loop):
            status = [words_after]
        name = short_names(names, width - 1 - width_of(status))[index]
        cards.append([spread([Span(name, "bold")], status, width), *flow(_card_parts(loop), width)])
    return cards


def _card_parts(loop: Snapshot) -> list[Line]:
    total, worst = loop.totals, loop.worst
    parts: list[Line] = []
    if worst and worst.kind not in ("quota", "stopped") and not agent_phrases.held_up_by(loop):
        parts.append([Span(worst.label, alert_role(worst))])
    if total.usd is not None or total.tokens is not None:
        parts.append(figured(phrases.total_dollars(total.usage, roomy=False) or phrases.tokens(loop.loop)))
    if _keeps(loop):
        parts.append(figured(words.keeps(total.keeps)))
    elif context := _context(loop):
        parts.append(figured(tr("context {use}", use=context.text), context.role))
    if quota := _gauge(loop, "quota"):
        parts.append(figured(words.quota_use(quota.share, _worrying_until(loop), loop.now), quota.role))
    return parts

"""The top of a screen: which loop it is, and the figures that matter."""

from rich.cells import cell_len

from ..core.analysis.quota import ALARM
from ..core.analysis.summary import Summary
from ..core.live.snapshot import Snapshot
from ..core.text import agent_phrases, figures, phrases
from ..core.text.figures import short
from ..core.text.i18n import tr
from .drawing.lines import Line, Span, clip, figured, fitted, spread

ROOMY = 60
_BETWEEN_GROUPS = "  │  "
Group = list[str | None]  # figures that share a line, the most telling first


def title_line(name: str, mark: Span, status: Line, width: int) -> Line:
    return spread([(mark[0] + " ", mark[1]), (name, "bold")], status, width)


def full_name(snapshot: Snapshot) -> str:
    """With its agent, as the names of an overview have it already."""
    has_agent = not snapshot.agent or phrases.DOT + snapshot.agent in snapshot.name
    return snapshot.name if has_agent else f"{snapshot.name}{phrases.DOT}{snapshot.agent}"


def _count(snapshot: Snapshot, summary: Summary) -> str:
    count = phrases.rows(summary.trace.unit, summary.rows, phrases.tally(summary.rows))
    # A watch that began before the first session has no start of its own.
    first_turns = summary.of_steps.trace.sessions.turns[:1]
    since = snapshot.range and (snapshot.range.since or next((turn.started for turn in first_turns), None))
    return tr("{rows} since {time}", rows=count, time=figures.moment(since, snapshot.now)) if since else count


def _each(summary: Summary) -> str | None:
    """What a keep costs or, where nothing is judged, a cycle."""
    totals = summary.totals
    if summary.has_verdicts:
        if totals.usd is None and totals.tokens is None:
            return None
        return phrases.dollars_per_keep(summary) or phrases.per_keep(summary)
    if totals.rows == 1:
        return None
    if totals.usd is not None:
        return tr("{dollars} a cycle", dollars=phrases.usd(summary, totals.usd / totals.rows))
    return tr("{tokens} a cycle", tokens=short(totals.tokens_per_row)) if totals.tokens else None


def _since_keep(summary: Summary, width: int) -> str | None:
    totals = summary.totals
    if totals.keeps and not totals.rows_since_keep and not totals.since_keep.tokens and not totals.since_keep.usd:
        return None
    if totals.keeps and totals.usd_since_keep is not None and width >= ROOMY:
        return tr("{dollars} since the last keep", dollars=phrases.dollars(totals.since_keep, totals.usd_since_keep))
    return phrases.since_keep(summary)


def _of_cycles(snapshot: Snapshot, summary: Summary, width: int) -> list[Group]:
    totals, dollars = summary.totals, phrases.total_dollars(summary.totals, roomy=False)
    tokens = None if totals.tokens is None and (summary.score or dollars) else phrases.tokens(summary)
    keeps = phrases.keeps(totals.keeps) if summary.has_verdicts else None
    errors = phrases.errors(totals.errors) if totals.errors else None
    counts = [_count(snapshot, summary), keeps, None if dollars else tokens, errors]
    spent = [dollars, _each(summary), _since_keep(summary, width), tokens if dollars else None, phrases.cached(summary)]
    context = phrases.window_use(summary) if summary.status and summary.status.is_open else None
    if context and (width >= ROOMY or not agent_phrases.doing(snapshot)):
        context = tr("context {use}", use=context)
    if dollars is None and totals.tokens is None:
        return [counts, [_score(summary, width), *spent], *_of_agent(snapshot, context, width)]
    return [counts, spent, [_score(summary, width)], *_of_agent(snapshot, context, width)]


def _score(summary: Summary, width: int) -> str | None:
    """A long name gives way to the figures."""
    named = phrases.score(summary)
    if named and cell_len(named) > width and (way := phrases.score(summary, named=False)):
        return f"{clip(named.removesuffix(way), width - cell_len(way) - 1)} {way}"
    return named


def _of_steps(snapshot: Snapshot, summary: Summary, width: int) -> list[Group]:
    window = phrases.window_use(summary) or (tr("window unknown: press l") if summary.outgrown else None)
    spent = [phrases.total_dollars(summary.totals, roomy=False), phrases.tokens(summary), phrases.cached(summary)]
    growth = [phrases.multiple(summary), phrases.per_step(summary)]
    forecast, agent = phrases.forecast(summary), _of_agent(snapshot, None, width)
    if summary.window and window and (width >= ROOMY or not forecast):
        window = tr("context {use}", use=window)
    outlook = [window, forecast]
    if snapshot.range or summary.growth.steps < summary.rows:
        cycles = snapshot.cycles
        keeps = phrases.keeps(cycles.totals.keeps) if cycles and cycles.totals.keeps else None
        # The count and the cost are of all runs, and the rest of the latest.
        return [[_count(snapshot, summary), keeps], spent, [*outlook, *reversed(growth)], *agent]
    return [[_count(snapshot, summary), *growth], outlook, spent, *agent]


def _of_agent(snapshot: Snapshot, context: str | None, width: int) -> list[Group]:
    """What it is doing, and its quota. One that is running out takes a line of its own rather than lose its reset."""
    group, reading = [agent_phrases.doing(snapshot), context], agent_phrases.tightest_quota(snapshot)
    if reading is None:
        return [group]
    whole = agent_phrases.quota(snapshot)
    if cell_len(phrases.listed(*group, whole)) <= width:
        return [[*group, whole]]
    if reading.used > ALARM:
        return [group, [agent_phrases.quota(snapshot, width)]]
    brief = agent_phrases.quota_use(reading.used, None)
    return [[phrases.joined(group, width - cell_len(phrases.DOT + brief)), brief]]


def figure_lines(snapshot: Snapshot, summary: Summary, width: int) -> list[Line]:
    """Of `summary`, which is the snapshot's cycles or its steps."""
    if snapshot.progress is not None:
        return [fitted([(tr("still counting the totals…"), "muted")], width)]
    of_rows = _of_steps if summary.rows_are_steps else _of_cycles
    groups = of_rows(snapshot, summary, width) if summary.rows else _of_agent(snapshot, None, width)
    lines, between = list[str](), _BETWEEN_GROUPS if width >= ROOMY else phrases.DOT
    for said in filter(None, (phrases.joined(group, width) for group in groups)):
        if lines and cell_len(lines[-1] + between + said) <= width:
            lines[-1] += between + said
        else:
            lines.append(said)
    return [fitted(figured(line), width) for line in lines]

"""The top of a screen: which loop, in what state, and the figures that matter."""

from ..core.analysis.alerts import Alert
from ..core.analysis.fold import Summary
from ..core.live.loop import Snapshot
from ..core.sources.base import State
from ..core.wording import figures, phrases
from ..core.wording.figures import short
from ..core.wording.i18n import tr
from ..core.wording.phrases import at_least
from .ages import Ages
from .drawing.lines import Line, Span, figured, fitted, spread

ROOMY = 60


def alert_role(alert: Alert) -> str:
    return "bad" if alert.is_critical else "warn"


def health(snapshot: Snapshot) -> Span:
    """The symbol and colour of a loop's state."""
    if snapshot.is_broken:
        return "✖", "bad"
    if worst := snapshot.worst():
        return phrases.symbol(worst), alert_role(worst)
    return ("●", "good") if snapshot.state is State.OPEN and not snapshot.is_idle else ("○", "muted")


def activity(snapshot: Snapshot) -> Span:
    """What the source is doing, in a word."""
    if snapshot.progress is not None:
        return tr("loading {percent}", percent=figures.percent(snapshot.progress)), "in"
    if snapshot.state is State.OPEN:
        return (tr("idle"), "muted") if snapshot.is_idle else (tr("live"), "good")
    return {
        State.WAITING: (tr("waiting"), "muted"),
        State.GONE: (tr("removed"), "warn"),
        State.REPLACED: (tr("replaced"), "warn"),
        State.ENDED: (tr("ended"), "muted"),
        State.UNREADABLE: (tr("unreadable"), "bad"),
        State.FAILED: (tr("failed"), "bad"),
    }[snapshot.state]


def live_status(snapshot: Snapshot, ages: Ages) -> Line:
    word = activity(snapshot)
    if snapshot.last_row_at is None or snapshot.progress is not None:
        return [word]
    age = ages.since(snapshot.last_row_at)
    is_idle = snapshot.state is State.OPEN and snapshot.is_idle
    return [word, (f" {age}" if is_idle else phrases.DOT + tr("{time} ago", time=age), "muted")]


def title_line(name: str, mark: Span, status: Line, width: int) -> Line:
    return spread([(mark[0] + " ", mark[1]), (name, "bold")], status, width)


def _of_cycles(summary: Summary, roomy: bool) -> list[list[str | None]]:
    totals = summary.totals
    count = phrases.rows("cycle", totals.rows, phrases.tally(totals.rows))
    errors = phrases.errors(totals.errors) if totals.errors else None
    tokens = None if totals.tokens is None and summary.trace.score else phrases.tokens(summary)
    money = phrases.money(summary, roomy)
    if not summary.has_verdicts:
        average = tr("{tokens} a cycle", tokens=short(totals.tokens_per_row)) if totals.tokens else None
        return [[count, tokens, errors], [*money, average]]
    first = [count, phrases.keeps(totals.keeps), tokens, errors]
    dry = tr("longest dry spell {count}", count=totals.longest_dry_spell) if roomy else None
    if totals.tokens is None:
        return [first, [phrases.best_score(summary), tr("{count} since keep", count=totals.dry_rows), dry]]
    since = tr("since keep {tokens}", tokens=at_least(short(totals.tokens_since_keep), totals.dry_without_tokens > 0))
    second = [phrases.per_keep(summary), since if totals.keeps else None, phrases.best_score(summary), dry]
    return [first, second, list(money)]


def _of_steps(summary: Summary, width: int) -> list[list[str | None]]:
    run, roomy = summary.rows - summary.growth.run_start, width >= ROOMY
    window = phrases.window_use(summary)
    if window is None and summary.outgrown:
        window = tr("window unknown: l sets it")
    spent: list[str | None] = [phrases.tokens(summary), *phrases.money(summary, roomy)]
    if run < summary.rows:
        spent[0] = tr("all runs: {tokens}", tokens=spent[0])
    first = [phrases.rows("step", run, phrases.tally(run)), phrases.multiple(summary), phrases.per_step(summary)]
    return [first, [window, phrases.forecast(summary)], spent + phrases.history(summary)]


def figure_lines(summary: Summary, width: int) -> list[Line]:
    if not summary.rows:
        return []
    groups = _of_steps(summary, width) if summary.rows_are_steps else _of_cycles(summary, width >= ROOMY)
    lines: list[str] = []
    for group in groups:
        said = phrases.joined(group, width)
        if lines and said and len(f"{lines[-1]}   {said}") < width // 1.2 and width >= ROOMY:
            lines[-1] += phrases.DOT + said
        elif said:
            lines.append(said)
    return [fitted(figured(line), width) for line in lines]

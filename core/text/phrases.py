"""The words for totals, growth and alerts, shared by the screen, the report, the title and notifications."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from rich.cells import cell_len

from ..analysis.alerts import Alert
from ..analysis.cost import Cost
from ..analysis.measures import Measure, budget_measure
from ..analysis.pace import burn
from ..model.fields import COMPACTED, USD_IS_FLOOR
from ..model.trace import Trace, Unit
from ..model.unread import UnreadLine
from . import figures
from .figures import brief, short
from .i18n import later, tr, trn

if TYPE_CHECKING:
    from ..analysis.summary import Summary

Written = Callable[[float], str]

DOT = " · "
STATUS_WORDS = {
    "ok": later("ok"),
    "keep": later("keep"),
    "discard": later("discard"),
    "error": later("error"),
    "running": later("running"),
}
_SHAPES = {
    "read-heavy": later("read-heavy"),
    "compute-heavy": later("compute-heavy"),
    "flat": later("flat"),
    "bounded": later("bounded"),
}
_FAR_OFF = 1000  # steps; a forecast beyond this says nothing


def listed(*parts: str | None) -> str:
    return DOT.join(filter(None, parts))


def joined(parts: Iterable[str | None], width: int) -> str:
    """The first part, and as many of the others as fit."""
    line = ""
    for part in filter(None, parts):
        if not line or cell_len(line + DOT + part) <= width:
            line = line + DOT + part if line else part
    return line


def status(word: str) -> str:
    return tr(STATUS_WORDS[word]) if word in STATUS_WORDS else word


def rows(unit: Unit, count: int, written: str | None = None) -> str:
    if unit == "step":
        return trn("{rows} step", "{rows} steps", count, rows=written or count)
    return trn("{rows} cycle", "{rows} cycles", count, rows=written or count)


def row(trace: Trace, position: int) -> str:
    n = trace.number(position)
    return tr("step {n}", n=n) if trace.unit == "step" else tr("cycle {n}", n=n)


def row_range(trace: Trace, first: int, last: int) -> str:
    if first == last:
        return row(trace, first)
    numbers = {"first": trace.number(first), "last": trace.number(last)}
    return tr("steps {first}–{last}", **numbers) if trace.unit == "step" else tr("cycles {first}–{last}", **numbers)


def tally(count: int) -> str:
    return str(count) if count < 10_000 else short(count)


def keeps(count: int, written: str | None = None) -> str:
    return trn("{keeps} keep", "{keeps} keeps", count, keeps=written or tally(count))


def errors(count: int) -> str:
    return trn("{errors} error", "{errors} errors", count, errors=tally(count))


def row_usd(summary: "Summary", position: int, written: Written = figures.dollars) -> str | None:
    if (priced := summary.row_usd(position)) is None:
        return None
    return _marked(
        written(priced[0]), is_estimate=priced[1], is_floor=bool(summary.trace.flags[position] & USD_IS_FLOOR)
    )


def activity(trace: Trace, position: int) -> str:
    """Who made a row and which tools it called; a failed one is marked."""
    failed, agent = trace.failed_tools[position] or (), trace.agent[position]
    called = Counter(trace.tools[position] or ())
    tools = (_tool(tool, times, tool in failed) for tool, times in called.items())
    compacted = tr("compacted") if trace.flags[position] & COMPACTED else None
    return " ".join(filter(None, (agent and f"↳{agent}", compacted, *tools)))


def _tool(name: str, times: int, has_failed: bool) -> str:
    return name + (f"×{times}" if times > 1 else "") + ("✖" if has_failed else "")


def unread(line: UnreadLine) -> str:
    return (f"{line.file} " if line.file else "") + tr("line {line}: {why}", line=line.line, why=line.why)


def unread_count(count: int) -> str:
    return tr("{count} unread", count=tally(count))


def at_least(figure: str, is_floor: bool) -> str:
    return "≥" + figure if is_floor and figure != figures.UNKNOWN else figure


def _marked(figure: str, is_estimate: bool, is_floor: bool) -> str:
    return ("≥" if is_floor else "~" if is_estimate else "") + figure


def dollars(cost: Cost, value: float, written: Written = figures.dollars) -> str:
    """A figure made from `cost`. `≥` marks one that leaves something out, and otherwise `~` an estimate."""
    return _marked(written(value), cost.usd_is_estimate, cost.usd_is_floor)


def total_dollars(cost: Cost, roomy: bool) -> str | None:
    """It says that it is an estimate even where `≥` takes the place of `~`."""
    if cost.usd is None:
        return None
    if not roomy:
        marked = dollars(cost, cost.usd)
        return tr("{dollars} est.", dollars=marked) if cost.usd_is_floor and cost.usd_is_estimate else marked
    plain = figures.dollars(cost.usd)
    if cost.usd_is_floor:
        plain = tr("at least {dollars}", dollars=plain)
    return tr("{dollars} estimated", dollars=plain) if cost.usd_is_estimate else plain


def usd(summary: "Summary", value: float) -> str:
    return dollars(summary.totals, value)


def tokens(summary: "Summary") -> str:
    return tr("{count} tokens", count=at_least(short(summary.totals.tokens), summary.totals.is_floor))


def per_keep(summary: "Summary") -> str:
    totals = summary.totals
    if not totals.keeps:
        return tr("no keep yet")
    return tr("per keep {tokens}", tokens=at_least(short(totals.tokens_per_keep), totals.is_floor))


def dollars_per_keep(summary: "Summary") -> str | None:
    each = summary.totals.usd_per_keep
    return None if each is None else tr("{dollars} a keep", dollars=usd(summary, each))


def since_keep(summary: "Summary") -> str | None:
    """In dollars where they are known, else in tokens, else in cycles."""
    totals = summary.totals
    if not totals.keeps:
        return None
    if totals.usd_since_keep is not None:
        return tr("{dollars} since", dollars=dollars(totals.since_keep, totals.usd_since_keep))
    if totals.tokens_since_keep is not None:
        return tr("since keep {tokens}", tokens=at_least(short(totals.tokens_since_keep), totals.since_keep.is_floor))
    return tr("{count} since keep", count=totals.rows_since_keep)


def cached(summary: "Summary") -> str | None:
    share = summary.totals.cached_share
    return None if share is None else tr("{percent} cached", percent=figures.percent(share))


def unpriced(summary: "Summary") -> str | None:
    models = summary.unpriced_models
    return tr("no price for {models}", models=", ".join(models)) if models else None


def best_score(summary: "Summary") -> str | None:
    if summary.score is None or summary.best_score is None:
        return None
    return tr("best {name} {score}", name=summary.score.name or tr("score"), score=figures.score(summary.best_score))


def score(summary: "Summary", named: bool = True) -> str | None:
    """From the baseline to the best, as `score 0.612 → 0.780`."""
    found = summary.score
    if found is None or (found.first is None and found.best is None):
        return None
    values = [each for each in (found.first, found.best) if each is not None]
    way = " → ".join(map(figures.score_column(values), dict.fromkeys(values)))
    return f"{found.name or tr('score')} {way}" if named else way


def history(summary: "Summary") -> list[str]:
    growth = summary.growth
    resent = [tr("{percent} re-sent", percent=figures.percent(growth.resent_share))] if growth.resent_share else []
    drops = [trn("{count} drop", "{count} drops", growth.drops)] if growth.drops else []
    return resent + ([tr(_SHAPES[growth.shape])] if growth.shape else []) + drops


def loops(count: int) -> str:
    return trn("{count} loop", "{count} loops", count)


def multiple(summary: "Summary") -> str | None:
    growth = summary.growth
    if growth.multiple is None or growth.first is None or growth.first == growth.latest:
        return None
    times = f"{growth.multiple:.1f}" if growth.multiple < 100 else short(growth.multiple)
    if summary.of_steps.trace.number(growth.first.position) > 1:
        return tr("{times}× its start", times=times)
    return f"{times}× {row(summary.of_steps.trace, growth.first.position)}"


def per_step(summary: "Summary") -> str | None:
    if summary.growth.is_bounded:
        return tr("peak {tokens}", tokens=short(summary.growth.peak))
    rise = summary.growth.per_step
    return None if rise is None else tr("{rise} a step", rise=figures.signed(rise))


def guessed(figure: str, is_guess: bool) -> str:
    """The one mark for whatever rests on a guessed window."""
    return figure + "?" if is_guess else figure


def window_size(tokens: int, is_guess: bool) -> str:
    return guessed(brief(tokens), is_guess)


def window_use(summary: "Summary") -> str | None:
    window, latest = summary.window, summary.growth.latest
    if not window or not latest:
        return None
    size = window_size(window.tokens, window.is_guess)
    return tr("{percent} of {window}", percent=figures.percent(latest.input / window.tokens), window=size)


def forecast(summary: "Summary") -> str | None:
    if summary.is_over:
        return None
    left = summary.steps_left
    if summary.growth.is_bounded or (left or 0) > _FAR_OFF:
        return tr("not filling")
    if left is None:
        return tr("not rising") if summary.growth.shape == "flat" else None
    return tr("full in ~{steps}", steps=rows("step", left)) if left else tr("full at the next step")


def burn_rate(summary: "Summary", measure: Measure | None = None) -> str:
    rate, unit = burn(summary, measure), summary.trace.unit
    written = figures.dollars if (measure or budget_measure(summary.settings)).is_dollars else short
    each = figures.UNKNOWN if rate.per_row is None else written(rate.per_row)
    parts = [tr("{tokens} a step", tokens=each) if unit == "step" else tr("{tokens} a cycle", tokens=each)]
    if rate.per_hour:
        parts.append(tr("{tokens} an hour", tokens=written(rate.per_hour)))
    if rate.rows_left:
        left = rows(unit, rate.rows_left) + (f" ({figures.span(rate.seconds_left)})" if rate.seconds_left else "")
        parts.append(tr("~{rows} left", rows=left))
    return DOT.join(parts)


def title(summary: "Summary", alert: Alert) -> str:
    return alert.rule.title(summary, alert)


def label(alert: Alert) -> str:
    return alert.rule.label(alert)


def detail(summary: "Summary", alert: Alert) -> str | None:
    return alert.rule.detail(summary, alert)


def hint(alert: Alert) -> str:
    return alert.rule.hint(alert)


def message(summary: "Summary", alert: Alert) -> str:
    return alert.rule.message(summary, alert)


def symbol(alert: Alert | None) -> str:
    return "●" if alert is None else "✖" if alert.is_critical else "▲"


def one_line(summary: "Summary") -> list[str]:
    """The headline's figures, most telling first, for a status bar."""
    totals, trace = summary.totals, summary.trace
    parts: list[str | None] = [rows(trace.unit, totals.rows, tally(totals.rows))]
    cost = total_dollars(totals, roomy=False)
    if trace.unit == "step":
        parts += [window_use(summary), cost, multiple(summary), tokens(summary), per_step(summary)]
    elif totals.tokens is None and cost is None:
        best = None if summary.best_score is None else tr("best {score}", score=figures.score(summary.best_score))
        parts += [keeps(totals.keeps) if summary.has_verdicts else None, best]
    elif not summary.has_verdicts:
        parts += [cost, None if totals.tokens is None else tokens(summary)]
    elif cost:
        parts += [dollars_per_keep(summary) or per_keep(summary), cost, keeps(totals.keeps)]
    else:
        parts += [per_keep(summary), tokens(summary), keeps(totals.keeps)]
    return [part for part in parts if part]

"""The words for totals, growth and alerts, shared by the screen, the report, the title and notifications."""

from collections import Counter
from collections.abc import Iterable

from rich.cells import cell_len

from ..analysis.alerts import Alert
from ..analysis.fold import Summary
from ..analysis.pace import burn
from ..model.fields import COMPACTED
from ..model.trace import Trace, Unit
from ..model.unread import UnreadLine
from . import figures
from .figures import brief, short
from .i18n import later, tr, trn

DOT = " · "
STATUS_WORDS = {"ok": later("ok"), "keep": later("keep"), "discard": later("discard"), "error": later("error")}
_SHAPES = {"read-heavy": later("read-heavy"), "compute-heavy": later("compute-heavy"), "flat": later("flat")}
# Each fits the border of a panel 40 columns wide.
_HINTS = {
    "ceiling": later("See what it read, or raise the limit"),
    "no_keep": later("Out of ideas? Change the goal"),
    "same_error": later("Infrastructure/quota, not a bad idea"),
    "errors": later("Nothing gets through: check the logs"),
    "context": later("Prune old tool results, or restart"),
    "budget": later("Stop the loop, or raise the budget"),
    "silence": later("The loop may be hung or stopped"),
}


def joined(parts: Iterable[str | None], width: int) -> str:
    """The first part, and as many of the others as fit."""
    line = ""
    for part in filter(None, parts):
        if not line or cell_len(line + DOT + part) <= width:
            line += DOT * bool(line) + part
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


def row_usd(summary: Summary, position: int) -> str | None:
    if (reported := summary.trace.usd[position]) is not None:
        return figures.dollars(reported)
    estimated = summary.annotations.estimated_usd[position]
    return None if estimated is None else "~" + figures.dollars(estimated)


def activity(trace: Trace, position: int) -> str:
    """Who made a row and which tools it called; a failed one is marked."""
    failed, agent = trace.failed_tools[position] or (), trace.agent[position]
    called = Counter(trace.tools[position] or ())
    tools = (tool + f"×{times}" * (times > 1) + "✖" * (tool in failed) for tool, times in called.items())
    compacted = tr("compacted") if trace.flags[position] & COMPACTED else None
    return " ".join(filter(None, (agent and f"↳{agent}", compacted, *tools)))


def unread(line: UnreadLine) -> str:
    return (f"{line.file} " if line.file else "") + tr("line {line}: {why}", line=line.line, why=line.why)


def unread_count(count: int) -> str:
    return tr("{count} unread", count=tally(count))


def at_least(figure: str, is_floor: bool) -> str:
    return "≥" + figure if is_floor and figure != figures.UNKNOWN else figure


def usd(summary: Summary, value: float) -> str:
    """`~` marks list prices, and `≥` a total that leaves something out."""
    totals = summary.totals
    return at_least(("~" if totals.with_estimated_usd else "") + figures.dollars(value), totals.usd_is_floor)


def tokens(summary: Summary) -> str:
    return tr("{count} tokens", count=at_least(short(summary.totals.tokens), summary.totals.is_floor))


def per_keep(summary: Summary) -> str:
    totals = summary.totals
    if not totals.keeps:
        return tr("no keep yet")
    return tr("per keep {tokens}", tokens=at_least(short(totals.tokens_per_keep), totals.is_floor))


def money(summary: Summary, roomy: bool) -> list[str]:
    totals, said = summary.totals, list[str]()
    if totals.usd is not None:
        cost = usd(summary, totals.usd)
        said.append(tr("{dollars} estimated", dollars=cost) if roomy and totals.with_estimated_usd else cost)
    if totals.usd_per_keep is not None:
        said.append(tr("{dollars} a keep", dollars=usd(summary, totals.usd_per_keep)))
    if totals.cached_share is not None:
        said.append(tr("{percent} cached", percent=figures.percent(totals.cached_share)))
    return said


def best_score(summary: Summary) -> str | None:
    if summary.best_score is None:
        return None
    name = summary.trace.score_name[summary.rows - 1] or tr("score")
    return tr("best {name} {score}", name=name, score=figures.score(summary.best_score))


def history(summary: Summary) -> list[str]:
    growth = summary.growth
    resent = [tr("{percent} re-sent", percent=figures.percent(growth.resent_share))] if growth.resent_share else []
    drops = [trn("{count} drop", "{count} drops", growth.drops)] if growth.drops else []
    return resent + ([tr(_SHAPES[growth.shape])] if growth.shape else []) + drops


def grand_total(loops: list[Summary]) -> list[str]:
    totals = [each.totals for each in loops if each.rows]
    counted = [each.tokens for each in totals if each.tokens is not None]
    said = [
        trn("{count} loop", "{count} loops", len(loops)),
        tr("{count} tokens", count=at_least(short(sum(counted) if counted else None), any(t.is_floor for t in totals))),
        keeps(sum(each.keeps for each in totals)),
    ]
    if priced := [each.usd for each in totals if each.usd is not None]:
        cost = "~" * any(each.with_estimated_usd for each in totals) + figures.dollars(sum(priced))
        said.append(at_least(cost, len(priced) < len(totals) or any(each.usd_is_floor for each in totals)))
    return said


def multiple(summary: Summary) -> str | None:
    growth = summary.growth
    if growth.multiple is None or growth.first is None or growth.first == growth.latest:
        return None
    times = f"{growth.multiple:.1f}" if growth.multiple < 100 else short(growth.multiple)
    return f"{times}× {row(summary.trace, growth.first.position)}"


def per_step(summary: Summary) -> str | None:
    rise = summary.growth.per_step
    return None if rise is None else tr("{rise} a step", rise=figures.signed(rise))


def window_use(summary: Summary, roomy: bool) -> str | None:
    window, latest = summary.window, summary.growth.latest
    if not window or not latest:
        return None
    values = {"percent": figures.percent(latest.input / window.tokens), "window": brief(window.tokens)}
    if window.source == "assumed" and roomy:
        return tr("{percent} of {window} assumed", **values)
    return tr("{percent} of {window}", **values) + ("?" if window.is_guess else "")


def forecast(summary: Summary) -> str | None:
    left = summary.steps_left
    if left is None:
        return tr("not rising") if summary.growth.shape == "flat" else None
    if not left:
        return tr("full at the next step")
    return tr("full in ~{steps}", steps=rows("step", left, tally(left)))


def title(summary: Summary, alert: Alert) -> str:
    """An alert in a few words. It holds no text from the trace, so it may go anywhere."""
    where = row_range(summary.trace, alert.first, alert.last)
    match alert.kind:
        case "ceiling" if alert.rows == 1:
            return tr("{row} used {percent}% of the ceiling", row=where, percent=alert.percent)
        case "ceiling" | "no_keep" | "same_error" | "errors":
            return label(alert) + DOT + where
        case "context" if alert.is_guess:
            return tr("{percent}% full if the window is {window}", percent=alert.percent, window=brief(alert.limit))
        case "context":
            return tr("context at {percent}% of {window}", percent=alert.percent, window=brief(alert.limit))
        case "budget":
            return tr("{percent}% of the {budget} budget used", percent=alert.percent, budget=brief(alert.limit))
        case _:
            return tr("silent for {time} after {row}", time=figures.span(alert.used), row=where)


def label(alert: Alert) -> str:
    """An alert in two or three words."""
    match alert.kind:
        case "ceiling":
            return tr("ceiling {percent}%", percent=alert.percent)
        case "no_keep":
            return tr("no keep ×{count}", count=alert.rows)
        case "same_error":
            return tr("same error ×{count}", count=alert.rows)
        case "errors":
            return tr("errors ×{count}", count=alert.rows)
        case "context":
            return tr("context {percent}%", percent=alert.percent) + ("?" if alert.is_guess else "")
        case "budget":
            return tr("budget {percent}%", percent=alert.percent)
        case _:
            return tr("silent {time}", time=figures.span(alert.used))


def detail(summary: Summary, alert: Alert) -> str | None:
    """What goes under the title. It can quote the trace, so it is for the screen and the report alone."""
    if alert.kind in ("same_error", "errors"):
        return summary.trace.reason[alert.last]
    return burn_rate(summary) if alert.kind == "budget" else None


def burn_rate(summary: Summary) -> str:
    rate, unit = burn(summary), summary.trace.unit
    each = tr("{tokens} a step", tokens=short(rate.per_row)) if unit == "step" else None
    parts = [each or tr("{tokens} a cycle", tokens=short(rate.per_row))]
    if rate.per_hour:
        parts.append(tr("{tokens} an hour", tokens=short(rate.per_hour)))
    if rate.rows_left is not None:
        left = rows(unit, rate.rows_left) + (f" ({figures.span(rate.seconds_left)})" if rate.seconds_left else "")
        parts.append(tr("~{rows} left", rows=left))
    return DOT.join(parts)


def hint(alert: Alert) -> str:
    return tr(_HINTS[alert.kind])


def message(summary: Summary, alert: Alert) -> str:
    """An alert as the report words it. The Portuguese of the first three is what the course's script prints."""
    where = row_range(summary.trace, alert.first, alert.last)
    match alert.kind:
        case "ceiling":
            values = {"row": where, "percent": alert.percent, "ceiling": alert.limit}
            return tr("{row} used {percent}% of the ceiling of {ceiling} tokens", **values)
        case "no_keep":
            return tr("{count} cycles in a row with no keep", count=alert.rows)
        case "same_error":
            reason = detail(summary, alert) or figures.UNKNOWN
            return tr("{count} identical errors in a row: {reason}", count=alert.rows, reason=reason)
        case "errors":
            return tr("{count} errors in a row, {rows}", count=alert.rows, rows=where)
        case "budget":
            return f"{title(summary, alert)}: {burn_rate(summary)}"
        case _:
            return f"{title(summary, alert)}, {where}"


def symbol(alert: Alert | None) -> str:
    return "●" if alert is None else "✖" if alert.is_critical else "▲"


def one_line(summary: Summary) -> list[str]:
    """The headline's figures, most telling first, for a status bar."""
    totals, trace = summary.totals, summary.trace
    parts: list[str | None] = [rows(trace.unit, totals.rows, tally(totals.rows))]
    if trace.unit == "step":
        parts += [window_use(summary, roomy=False), multiple(summary), tokens(summary), per_step(summary)]
    elif totals.tokens is None:
        best = None if summary.best_score is None else tr("best {score}", score=figures.score(summary.best_score))
        parts += [keeps(totals.keeps) if summary.has_verdicts else None, best]
    elif summary.has_verdicts:
        parts += [per_keep(summary), tokens(summary), keeps(totals.keeps)]
    else:
        parts += [tokens(summary), None if totals.usd is None else usd(summary, totals.usd)]
    return [part for part in parts if part]

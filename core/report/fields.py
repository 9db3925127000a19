"""A report's fields for programs. docs/reference/json.md describes them."""

from collections.abc import Callable, Sequence

from ..findings.breakdown import UNATTRIBUTED, Spending, breakdown
from ..findings.growth import growth
from ..findings.history import History, Night, YieldOfNights
from ..findings.input_sources import input_from
from ..findings.measures import budget_measure
from ..findings.pace import burn
from ..findings.quota import latest_readings
from ..findings.recap.facts import Recap
from ..findings.scores import best_score, luck
from ..findings.states import AgentState
from ..findings.totals import Totals, has_verdicts, totals, unpriced_models
from ..findings.windows import steps_left, window
from ..model.fields import FIELDS
from ..model.loop import Loop
from ..model.records import DISCARD, ERROR, KEEP
from ..model.settings import Settings
from ..model.usage import Usage
from ..model.values import Record
from ..text import figures
from ..text.i18n import tr
from . import phrases
from .agent_phrases import limited_until
from .model import Overview, Report
from .rows import ExportedRows

_BEST_KEEPS = 5
NIGHT_FIELDS: dict[str, Callable[[Night], object]] = {
    "n": lambda night: night.n,
    "from": lambda night: _utc(night.started),
    "time": lambda night: _utc(night.ended),
    "cycles": lambda night: night.cycles,
    "keeps": lambda night: night.keeps,
    "errors": lambda night: night.errors,
    "input": lambda night: night.usage.input,
    "output": lambda night: night.usage.output,
    "usd": lambda night: night.usage.rounded_usd,
    "usd_per_keep": lambda night: _rounded(night.usd_per_keep),
    "model": lambda night: night.model,
    "prompt": lambda night: night.prompt,
}


def report_fields(report: Report, with_rows: bool = False) -> Record:
    """The lists that can be long are iterators."""
    snapshot, settings, history = report.snapshot, report.settings, report.history
    # With a history, the sums are of all its nights, while alerts and the present are the latest night's.
    latest = report.loop
    loop = history.loop if history else latest
    fields: Record = {"format": None, "unit": None}
    if loop.kind:
        fields = {"format": loop.kind.name, "unit": "night" if history else loop.unit}
    if with_rows:
        fields["rows"] = map(night_fields, history.nights) if history else iter(ExportedRows(loop))
    found_window = window(latest, settings)
    return fields | {
        "totals": _totals_of_one(loop),
        "mine": _mine(latest),
        "state": snapshot.agent_state,
        "limited_until": _utc(limited_until(snapshot)) if snapshot.agent_state is AgentState.LIMITED else None,
        "quota": [
            {"used": reading.used, "minutes": reading.minutes, "resets": _utc(reading.resets)}
            for reading in latest_readings(latest)
        ],
        "since": _utc(report.since),
        "until": _utc(settings.until),
        "earlier_sessions": report.earlier_sessions(),
        "growth": _growth(latest, settings),
        "window": found_window._asdict() if found_window else None,
        "budget": _budget(latest, settings),
        "breakdown": _breakdown(loop),
        "summary": recap_fields(Recap(loop, settings, snapshot.now)) | {"change": _change(history)},
        "alerts": (report.alert_fields(alert, alert.message(latest)) for alert in report.alerts()),
        "unread": (
            {"line": each.line, "why": tr(each.why.value), "file": each.file} for each in phrases.unread_in_order(loop)
        ),
        "notes": report.notes,
    }


def _utc(moment: float | None) -> str | None:
    return None if moment is None else figures.utc(moment)


def _rounded(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 8)


# Totals


def overview_totals(overview: Overview) -> Record:
    """What cannot be added up over loops is None."""
    return _totals(overview.totals, [report.loop for report in overview.reports], overview.unpriced_models)


def _totals_of_one(loop: Loop) -> Record:
    total = totals(loop)
    fields = _totals(total, [loop], unpriced_models(loop))
    fields["best_score"] = best_score(loop)
    if has_verdicts(loop):
        fields["tokens_since_keep"] = total.tokens_since_keep
        fields["longest_dry_spell"] = total.longest_without_keep
    return fields


def _totals(total: Totals, loops: Sequence[Loop], unpriced: list[str]) -> Record:
    usage = total.usage
    counts = (FIELDS["commits"].value(cycle) for loop in loops for cycle in loop.cycles)
    commits = [count for count in counts if count is not None]
    return {
        "rows": total.rows,
        "keeps": total.keeps,
        "errors": total.errors,
        "commits": sum(commits) if commits else None,
        "input": usage.input,
        "output": usage.output,
        "tokens": total.tokens,
        "tokens_per_keep": total.tokens_per_keep,
        "tokens_since_keep": None,
        "rows_without_tokens": total.rows_without_tokens,
        "usd": total.usd,
        "usd_per_keep": total.usd_per_keep,
        "usd_is_estimate": usage.usd_is_estimate,
        "usd_is_floor": usage.usd_is_floor,
        "unpriced_models": unpriced,
        "tokens_are_floor": usage.is_floor,
        "peak_input": total.peak_input,
        "cached_share": usage.cached_share,
        "longest_dry_spell": None,
        "best_score": None,
    }


def _mine(loop: Loop) -> Record | None:
    if loop.mine is None:
        return None
    return {"prompts": loop.mine.prompts, "tokens": loop.mine.usage.tokens, "usd": loop.mine.usage.rounded_usd}


def _budget(loop: Loop, settings: Settings) -> Record | None:
    measure = budget_measure(settings)
    limit = measure.budget(settings)
    return burn(loop, measure, limit)._asdict() if limit else None


# Steps


def _has_steps(loop: Loop) -> bool:
    return loop.unit == "step" or loop.has_both or bool(loop.steps)


def _growth(loop: Loop, settings: Settings) -> Record | None:
    if not _has_steps(loop):
        return None
    grown = growth(loop)
    return {
        "multiple": grown.multiple,
        "per_step": grown.per_step,
        "steps_left": steps_left(loop, settings),
        "resent": grown.resent if grown.first else None,
        "resent_share": grown.resent_share,
        "shape": grown.shape,
        "drops": grown.drops,
    }


def _breakdown(loop: Loop) -> Record:
    found = breakdown(loop)
    total = totals(loop)
    tools = [{"name": name, **use._asdict()} for name, use in found.busiest_tools()]
    if not _has_steps(loop):
        tools = [tool | {"context_added": None} for tool in tools]
    return {
        "models": _spending(found.models, {}, total),
        "agents": _spending(found.agents, {None: "main", UNATTRIBUTED: "unattributed"}, total),
        "tools": tools,
    }


def _spending(table: dict[str | None, Spending], names: dict[str | None, str], total: Totals) -> list[Record]:
    def count(tokens: int | None) -> int | None:
        return (tokens or 0) if total.tokens is not None else None

    def usd(usage: Usage) -> float | None:
        if usage.usd is None and usage.is_free and total.usd is not None:
            return 0.0
        return usage.rounded_usd

    largest_first = sorted(table.items(), key=lambda item: item[1].usage.tokens or 0, reverse=True)
    return [
        {
            "name": names.get(key, key),
            "rows": spent.rows,
            "input": count(spent.usage.input),
            "output": count(spent.usage.output),
            "tokens": count(spent.usage.tokens),
            "usd": usd(spent.usage),
        }
        for key, spent in largest_first
    ]


# The recap


def recap_fields(recap: Recap) -> Record:
    loop, period = recap.loop, recap.period

    def number(position: int) -> int | None:
        return loop.number(position) if position >= 0 else None

    return {
        "from": _utc(period.started) if period else None,
        "to": _utc(period.ended) if period else None,
        "score": _score(recap),
        "payoff": _payoff(recap),
        "best_keeps": [{"n": number(position), "gain": gain} for position, gain in recap.best_keeps[:_BEST_KEEPS]],
        "spent_on": {status: _spent_on(recap, status) for status in (KEEP, DISCARD, ERROR)},
        "cache_misses": _cache_misses(recap),
        "input_from": [each._asdict() for each in input_from(loop)] if _has_steps(loop) else None,
        "events": [
            {"kind": event.kind, "first": number(event.first), "last": number(event.last), "time": _utc(event.time)}
            for event in recap.events.all()
        ],
    }


def _score(recap: Recap) -> Record | None:
    score, chance = recap.score, luck(recap.loop)
    if score is None:
        return None
    return {
        "name": score.name,
        "better": score.better,
        "first": score.first,
        "best": score.best,
        "gain": score.gain,
        "scatter": chance.scatter if chance else None,
        "could_be_luck": chance.could_be_luck if chance else None,
    }


def _payoff(recap: Recap) -> Record | None:
    payoff = recap.payoff
    if payoff is None:
        return None
    tokens_after, usd_after = _amounts(recap, payoff.after, has_rows=payoff.position < recap.totals.rows - 1)
    return {
        "n": recap.loop.number(payoff.position),
        "tokens_until": payoff.until.tokens,
        "tokens_after": tokens_after,
        "usd_until": payoff.until.rounded_usd,
        "usd_after": usd_after,
    }


def _spent_on(recap: Recap, status: str) -> Record:
    spent = recap.spent_on(status)
    tokens, usd = _amounts(recap, spent.usage, has_rows=spent.rows > 0)
    return {"rows": spent.rows, "tokens": tokens, "usd": usd}


def _amounts(recap: Recap, usage: Usage, has_rows: bool) -> tuple[int | None, float | None]:
    """No rows cost nothing, in a trace that tells what rows cost. Nor do rows that used no tokens."""
    tokens, usd = usage.tokens, usage.rounded_usd
    if tokens is None and not has_rows and recap.totals.tokens is not None:
        tokens = 0
    if usd is None and (not has_rows or tokens == 0) and recap.totals.usd is not None:
        usd = 0.0
    return tokens, usd


def _cache_misses(recap: Recap) -> Record | None:
    misses = recap.cache_misses
    if misses is None:
        return None
    is_priced = misses.steps > 0 or recap.totals.usd is not None
    return {"steps": misses.steps, "tokens": misses.tokens, "usd": misses.usd if is_priced else None}


# Nights


def night_fields(night: Night) -> Record:
    return {name: value(night) for name, value in NIGHT_FIELDS.items()}


def _change(history: History | None) -> Record | None:
    if history is None or history.change is None:
        return None

    def side(nights: YieldOfNights) -> Record:
        return {"cycles": nights.cycles, "keeps": nights.keeps, "usd_per_keep": _rounded(nights.usd_per_keep)}

    change = history.change
    return {
        "what": list(change.what),
        "n": change.n,
        "before": side(change.before),
        "after": side(change.after),
        "is_clear": change.is_clear,
    }

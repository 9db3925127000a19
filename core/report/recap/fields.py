"""The recap for programs: `summary` in the JSON. docs/recap.md describes the fields."""

from ...analysis.cost import Cost
from ...analysis.recap.facts import Recap, recap_of
from ...analysis.recap.spending import Spent
from ...analysis.summary import Summary
from ...model.trace import STATUSES
from ...model.values import Record
from ...text import figures

_BEST_KEEPS = 5


def recap_fields(summary: Summary) -> Record:
    recap, score = recap_of(summary), summary.score

    def number(position: int) -> int | None:
        return summary.trace.number(position) if position >= 0 else None

    return {
        "from": figures.utc(recap.period.start) if recap.period else None,
        "to": figures.utc(recap.period.end) if recap.period else None,
        "score": {name: getattr(score, name) for name in ("name", "better", "first", "best", "gain")}
        if score
        else None,
        "payoff": _payoff(recap),
        "best_keeps": [{"n": number(position), "gain": gain} for position, gain in recap.best_keeps[:_BEST_KEEPS]],
        "spent_on": {word: _spent(recap, recap.spent_on[STATUSES[word]]) for word in ("keep", "discard", "error")},
        "cache_misses": _cache_misses(recap),
        "events": [
            {
                "kind": event.kind,
                "first": number(event.first),
                "last": number(event.last),
                "time": figures.utc(event.time) if event.time else None,
            }
            for event in recap.events.all()
        ],
    }


def _payoff(recap: Recap) -> Record | None:
    if (payoff := recap.payoff) is None:
        return None
    is_last = payoff.position == recap.summary.rows - 1
    tokens_after, usd_after = _amounts(recap, payoff.after, is_empty=is_last)
    return {
        "n": recap.trace.number(payoff.position),
        "tokens_until": payoff.until.tokens,
        "tokens_after": tokens_after,
        "usd_until": payoff.until.usd,
        "usd_after": usd_after,
    }


def _spent(recap: Recap, spent: Spent) -> Record:
    tokens, usd = _amounts(recap, spent, is_empty=not spent.rows)
    return {"rows": spent.rows, "tokens": tokens, "usd": usd}


def _amounts(recap: Recap, part: Cost | Spent, is_empty: bool) -> tuple[int | None, float | None]:
    """No rows cost nothing, in a trace that tells what rows cost."""
    tokens = 0 if part.tokens is None and is_empty and recap.totals.tokens is not None else part.tokens
    usd = 0.0 if part.usd is None and is_empty and recap.totals.usd is not None else part.usd
    return tokens, None if usd is None else round(usd, 8) + 0.0


def _cache_misses(recap: Recap) -> Record | None:
    if (misses := recap.cache_misses) is None:
        return None
    is_priced = misses.total.steps or recap.totals.usd is not None
    return {"steps": misses.total.steps, "tokens": misses.total.tokens, "usd": misses.usd if is_priced else None}

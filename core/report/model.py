"""What a report says, whatever form it is printed in. docs/json.md describes the fields."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from ..analysis.alerts import Alert
from ..analysis.breakdown import UNATTRIBUTED, Spending
from ..analysis.fold import Summary
from ..analysis.pace import burn
from ..live.snapshot import Snapshot, snapshot_of
from ..model.values import Record
from ..wording import figures, phrases
from .rows import Rows

_SUMMED = ("rows", "keeps", "errors", "input", "output", "tokens", "rows_without_tokens", "usd")


def utc(moment: float | None) -> str | None:
    return None if moment is None else figures.utc(moment)


class Report:
    """One loop. Each part is worked out when a form asks for it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.name, self.summary, self.trace = snapshot.name, snapshot.summary, snapshot.trace

    @classmethod
    def of(cls, summary: Summary, name: str = "") -> "Report":
        return cls(snapshot_of(name, summary))

    @cached_property
    def rows(self) -> Rows:
        return Rows(self.summary)

    @property
    def of_steps(self) -> Summary | None:
        """What growth and the window are about."""
        return self.summary if self.summary.rows_are_steps else self.summary.steps

    @property
    def since(self) -> float | None:
        return self.snapshot.range.since if self.snapshot.range else None

    def earlier_sessions(self, seconds: float | None = None) -> int | None:
        """None if that does not apply, or takes over `seconds` to count."""
        if not (stretch := self.snapshot.range):
            return None
        if seconds is None:
            return stretch.count_earlier()
        import threading

        counted: list[int] = []
        counter = threading.Thread(target=lambda: counted.append(stretch.count_earlier()), daemon=True)
        counter.start()
        counter.join(seconds)
        return counted[0] if counted else None

    @cached_property
    def totals(self) -> Record:
        summary = self.summary
        totals, judged = summary.totals, summary.has_verdicts
        return {
            "rows": totals.rows,
            "keeps": totals.keeps,
            "errors": totals.errors,
            "input": totals.input,
            "output": totals.output,
            "tokens": totals.tokens,
            "tokens_per_keep": totals.tokens_per_keep,
            "tokens_since_keep": totals.tokens_since_keep if judged else None,
            "rows_without_tokens": totals.rows_without_tokens,
            "usd": totals.usd,
            "usd_per_keep": totals.usd_per_keep,
            "usd_is_estimate": totals.with_estimated_usd > 0,
            "usd_is_floor": totals.usd_is_floor,
            "tokens_are_floor": totals.tokens is not None and totals.is_floor,
            "peak_input": totals.peak_input,
            "cached_share": totals.cached_share,
            "longest_dry_spell": totals.longest_dry_spell if judged else None,
            "best_score": summary.best_score,
        }

    def growth(self) -> Record | None:
        if not (steps := self.of_steps):
            return None
        growth = steps.growth
        return {
            "multiple": growth.multiple,
            "per_step": growth.per_step,
            "steps_left": steps.steps_left,
            "resent": growth.resent if growth.first else None,
            "resent_share": growth.resent_share,
            "shape": growth.shape,
            "drops": growth.drops,
        }

    def breakdown(self) -> Record:
        breakdown = (self.of_steps or self.summary).breakdown
        unknown = {} if self.of_steps else {"context_added": None}
        return {
            "models": self._spending(breakdown.models, {}),
            "agents": self._spending(breakdown.agents, {None: "main", UNATTRIBUTED: "unattributed"}),
            "tools": [{"name": name} | use._asdict() | unknown for name, use in breakdown.busiest_tools()],
        }

    def _spending(self, table: dict[str | None, Spending], names: dict[str | None, str]) -> list[Record]:
        known = self.totals["tokens"] is not None
        return [
            {"name": names.get(key, key), "rows": each.rows}
            | {field: getattr(each, field) if known else None for field in ("input", "output", "tokens")}
            for key, each in sorted(table.items(), key=lambda item: -item[1].tokens)
        ]

    def alerts(self) -> Iterator[Alert]:
        return self.summary.reported_alerts()

    def alert_time(self, alert: Alert) -> float | None:
        return alert.time

    def alert_fields(self, alert: Alert, message: str) -> Record:
        return {
            "kind": alert.kind,
            "first": self.trace.number(alert.first),
            "last": self.trace.number(alert.last),
            "message": message,
            "active": alert.active,
            "critical": alert.is_critical,
            "time": utc(self.alert_time(alert)),
        }

    def fields(self, with_rows: bool = False) -> Record:
        """Everything. The lists that can be long are iterators."""
        summary, kind, steps = self.summary, self.trace.kind, self.of_steps
        has_budget = summary.settings.budget or summary.settings.budget_usd
        return {
            "format": kind.name if kind else None,
            "unit": kind.unit if kind else None,
            **({"rows": self._row_fields()} if with_rows else {}),
            "totals": self.totals,
            "since": utc(self.since),
            "earlier_sessions": self.earlier_sessions(),
            "growth": self.growth(),
            "window": steps.window._asdict() if steps and steps.window else None,
            "budget": burn(summary)._asdict() if has_budget else None,
            "breakdown": self.breakdown(),
            "alerts": (self.alert_fields(alert, phrases.message(summary, alert)) for alert in self.alerts()),
            "unread": (each._asdict() for each in self.trace.unread.listed()),
        }

    def _row_fields(self) -> Iterator[Record]:
        for columns in self.rows.batches():
            for values in zip(*columns.values(), strict=True):
                yield dict(zip(columns, values, strict=False))


class Overview:
    """Several loops, worst first."""

    def __init__(self, snapshots: Iterable[Snapshot]) -> None:
        worst_first = sorted(snapshots, key=lambda each: (each.urgency, each.summary.has_alerts), reverse=True)
        self.reports = [Report(snapshot) for snapshot in worst_first]

    @cached_property
    def totals(self) -> Record:
        """The fields of one loop's totals. Those that cannot be added up over loops are None."""
        each = [report.totals for report in self.reports if report.summary.rows]
        has_lost_one = any(report.snapshot.is_broken for report in self.reports)

        def known(field: str) -> list[float]:
            return [totals[field] for totals in each if totals[field] is not None]

        def is_short(field: str, flag: str) -> bool:
            return bool(known(field)) and (has_lost_one or len(known(field)) < len(each) or any(known(flag)))

        sums: Record = {field: round(sum(known(field)), 8) if known(field) else None for field in _SUMMED}
        sums |= {field: sums[field] or 0 for field in ("rows", "keeps", "errors", "rows_without_tokens")}
        keeps, tokens, usd = sums["keeps"], sums["tokens"], sums["usd"]
        cached = [totals["cached_share"] * totals["input"] for totals in each if totals["cached_share"] is not None]
        return sums | {
            "tokens_per_keep": tokens // keeps if keeps and tokens is not None else None,
            "usd_per_keep": round(usd / keeps, 8) if keeps and usd is not None else None,
            "usd_is_estimate": any(known("usd_is_estimate")),
            "usd_is_floor": is_short("usd", "usd_is_floor"),
            "tokens_are_floor": is_short("tokens", "tokens_are_floor"),
            "peak_input": max(known("peak_input"), default=None),
            "cached_share": sum(cached) / sums["input"] if cached else None,
            **dict.fromkeys(("tokens_since_keep", "longest_dry_spell", "best_score")),
        }

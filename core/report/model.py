"""What a report says, whatever form it is printed in. docs/json.md describes the fields."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from ..analysis.alerts import Alert
from ..analysis.breakdown import UNATTRIBUTED, Spending
from ..analysis.pace import burn
from ..analysis.summary import Summary
from ..analysis.totals import Totals
from ..live.snapshot import Snapshot, snapshot_of, totals_of, unpriced_models_of
from ..model.values import Record
from ..text import figures, phrases
from ..text.i18n import tr

if TYPE_CHECKING:
    from .rows import Rows


def _utc(moment: float | None) -> str | None:
    return None if moment is None else figures.utc(moment)


def _total_fields(totals: Totals, unpriced: list[str], has_streaks: bool, best_score: float | None) -> Record:
    return {
        "rows": totals.rows,
        "keeps": totals.keeps,
        "errors": totals.errors,
        "input": totals.input,
        "output": totals.output,
        "tokens": totals.tokens,
        "tokens_per_keep": totals.tokens_per_keep,
        "tokens_since_keep": totals.tokens_since_keep if has_streaks else None,
        "rows_without_tokens": totals.rows_without_tokens,
        "usd": totals.usd,
        "usd_per_keep": totals.usd_per_keep,
        "usd_is_estimate": totals.usd_is_estimate,
        "usd_is_floor": totals.usd_is_floor,
        "unpriced_models": unpriced,
        "tokens_are_floor": totals.tokens_are_floor,
        "peak_input": totals.peak_input,
        "cached_share": totals.cached_share,
        "longest_dry_spell": totals.longest_without_keep if has_streaks else None,
        "best_score": best_score,
    }


class Report:
    """One loop. Each part is worked out when a form asks for it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.name, self.summary, self.trace = snapshot.name, snapshot.summary, snapshot.trace

    @classmethod
    def of(cls, summary: Summary, name: str = "") -> "Report":
        return cls(snapshot_of(name, summary))

    @cached_property
    def rows(self) -> "Rows":
        from .rows import Rows

        return Rows(self.summary)

    @property
    def has_steps(self) -> bool:
        """Growth and the window are about steps, also where the rows are made of them."""
        return self.summary.of_steps.rows_are_steps

    @property
    def since(self) -> float | None:
        """From when it counts, if that is not simply the first row."""
        if self.snapshot.range:
            return self.snapshot.range.since
        asked = self.summary.settings.since
        is_in_vain = self.summary.rows and not self.trace.time
        return asked if isinstance(asked, float | int) and not is_in_vain else None

    def earlier_sessions(self) -> int | None:
        """Counting them can take a while."""
        return self.snapshot.range.count_earlier() if self.snapshot.range else None

    def alerts(self) -> Iterator[Alert]:
        return self.summary.reported_alerts(self.snapshot.now)

    def alert_fields(self, alert: Alert, message: str) -> Record:
        return {
            "kind": alert.kind,
            "first": self._number(alert.first),
            "last": self._number(alert.last),
            "message": message,
            "active": alert.active,
            "critical": alert.is_critical,
            "time": _utc(alert.time),
        }

    def fields(self, with_rows: bool = False) -> Record:
        """Everything. The lists that can be long are iterators."""
        from .recap.fields import recap_fields

        summary, kind = self.summary, self.trace.kind
        has_budget = summary.settings.budget or summary.settings.budget_usd
        return {
            "format": kind.name if kind else None,
            "unit": kind.unit if kind else None,
            **({"rows": self._row_fields()} if with_rows else {}),
            "totals": _total_fields(summary.totals, summary.unpriced_models, summary.has_verdicts, summary.best_score),
            "state": summary.state,
            "quota": [{"used": q.used, "minutes": q.minutes, "resets": _utc(q.resets)} for q in summary.quota],
            "since": _utc(self.since),
            "earlier_sessions": self.earlier_sessions(),
            "growth": self._growth() if self.has_steps else None,
            "window": summary.window._asdict() if summary.window else None,
            "budget": burn(summary)._asdict() if has_budget else None,
            "breakdown": self._breakdown(),
            "summary": recap_fields(summary),
            "alerts": (self.alert_fields(alert, phrases.message(summary, alert)) for alert in self.alerts()),
            "unread": (each._asdict() for each in self.trace.unread.listed()),
            "notes": self.notes,
        }

    @property
    def notes(self) -> list[str]:
        """What to know of how the rows were made."""
        settings, notes = self.summary.settings, list(self.snapshot.notes)
        if isinstance(settings.since, float | int) and self.since is None:
            notes.append(tr("--since leaves out nothing, as no row has a time"))
        if settings.by == "step" and self.summary.rows and not self.summary.rows_are_steps:
            notes.append(tr("--by step changes nothing, as the trace has only cycles"))
        return notes

    def _number(self, position: int) -> int | None:
        """An alert on a quota or on retries can come before any row."""
        return self.trace.number(position) if position >= 0 else None

    def _growth(self) -> Record:
        growth = self.summary.growth
        return {
            "multiple": growth.multiple,
            "per_step": growth.per_step,
            "steps_left": self.summary.steps_left,
            "resent": growth.resent if growth.first else None,
            "resent_share": growth.resent_share,
            "shape": growth.shape,
            "drops": growth.drops,
        }

    def _breakdown(self) -> Record:
        breakdown = self.summary.breakdown
        unknown = {} if self.has_steps else {"context_added": None}
        return {
            "models": self._spending(breakdown.models, {}),
            "agents": self._spending(breakdown.agents, {None: "main", UNATTRIBUTED: "unattributed"}),
            "tools": [{"name": name} | use._asdict() | unknown for name, use in breakdown.busiest_tools()],
        }

    def _spending(self, table: dict[str | None, Spending], names: dict[str | None, str]) -> list[Record]:
        known = self.summary.totals.tokens is not None
        return [
            {"name": names.get(key, key), "rows": each.rows}
            | {field: getattr(each, field) if known else None for field in ("input", "output", "tokens")}
            | {"usd": each.usd}
            for key, each in sorted(table.items(), key=lambda item: -item[1].tokens)
        ]

    def _row_fields(self) -> Iterator[Record]:
        for columns in self.rows.batches():
            for values in zip(*columns.values(), strict=True):
                yield dict(zip(columns, values, strict=False))


def _badness(snapshot: Snapshot) -> tuple[object, ...]:
    """As on screen, but an alert that has ended also sets the exit code, so it beats merely being at work."""
    *trouble, is_going = snapshot.urgency
    return *trouble, snapshot.summary.has_alerts, is_going


class Overview:
    """Several loops, worst first."""

    def __init__(self, snapshots: Iterable[Snapshot]) -> None:
        self.snapshots = sorted(snapshots, key=_badness, reverse=True)
        self.reports = [Report(snapshot) for snapshot in self.snapshots]

    @cached_property
    def total(self) -> Totals:
        return totals_of(self.snapshots)

    @property
    def unpriced_models(self) -> list[str]:
        return unpriced_models_of(self.snapshots)

    def total_fields(self) -> Record:
        """Those of one loop's totals. What cannot be added up over loops is None."""
        return _total_fields(self.total, self.unpriced_models, has_streaks=False, best_score=None)

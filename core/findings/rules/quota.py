"""The log reports over 80% of one of a plan's windows used."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...text import agent_phrases, figures, phrases
from ...text.i18n import later, tr
from ..alerts import Alert
from ..quota import HighUse
from .base import Rule

if TYPE_CHECKING:
    from ..summary import Summary


class QuotaUse(Rule):
    kind, severity = "quota", 95
    word, advice = later("quota"), later("Slow down, or wait for the reset")

    def find(self, summary: "Summary") -> Sequence[Alert]:
        return [
            Alert(
                self,
                first=summary.row_of_step(use.first.position),
                last=summary.row_of_step(use.last.position),
                fired_at=summary.row_of_step(use.first.position),
                active=use.is_latest,
                used=use.last.used if use.is_latest else use.peak,
                limit=1,
                time=use.first.time,
                last_time=use.last.time,
                ends_at=use.last.resets,
                subject=use.number,
            )
            for use in summary.quotas.high_uses
        ]

    def label(self, alert: Alert) -> str:
        if alert.is_critical:
            return agent_phrases.out_of_quota(alert.ends_at, alert.seen_at)
        return agent_phrases.quota_use(alert.used, alert.ends_at, alert.seen_at)

    def title(self, summary: "Summary", alert: Alert) -> str:
        """The reset comes before the forecast, since a narrow panel cuts the end."""
        used = tr("quota {percent}", percent=figures.percent(alert.used))
        return phrases.listed(used, agent_phrases.resets(alert.ends_at, alert.seen_at), _forecast(summary, alert))

    def detail(self, summary: "Summary", alert: Alert) -> str | None:
        window = _use(summary, alert).last.minutes
        return _forecast(summary, alert) or (_limit_of(window) if window else None)

    def hint(self, alert: Alert) -> str:
        return tr("Nothing runs until the reset") if alert.is_critical else super().hint(alert)

    def message(self, summary: "Summary", alert: Alert) -> str:
        window, title = _use(summary, alert).last.minutes, self.title(summary, alert)
        return f"{title} ({_limit_of(window)})" if window else title


def _use(summary: "Summary", alert: Alert) -> HighUse:
    return next(use for use in summary.quotas.high_uses if use.number == alert.subject)


def _forecast(summary: "Summary", alert: Alert) -> str | None:
    runs_out = summary.quotas.runs_out(_use(summary, alert).last.minutes) if alert.active else None
    return tr("runs out at {time}", time=figures.moment(runs_out, alert.seen_at)) if runs_out else None


def _limit_of(minutes: int) -> str:
    return tr("the plan's {length} limit", length=figures.span(60 * minutes))

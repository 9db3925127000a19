"""The log reports over 80% of one of a plan's windows used."""

from typing import NamedTuple

from ...model.alerts import Alert, Rule
from ...model.loop import Loop
from ...model.settings import Settings
from ...model.values import MINUTE
from ...text import figures, words
from ...text.i18n import later, tr
from ...text.spans import listed
from ..quota import HighUse, high_uses


class _QuotaFacts(NamedTuple):
    use: HighUse
    now: float  # the words say whether the reset is past


class QuotaUse(Rule):
    kind = "quota"
    severity = 95
    word = later("quota")
    advice = later("Slow down, or wait for the reset")
    goes_by_the_clock = True

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        return [self._alert(loop, use, now) for use in high_uses(loop)]

    def _alert(self, loop: Loop, use: HighUse, now: float) -> Alert:
        first = loop.position_at(use.first.order)
        was_reset = use.last.resets is not None and use.last.resets <= now
        return Alert(
            rule=self,
            first=first,
            last=max(first, loop.position_at(use.last.order)),
            fired_at=first,
            active=use.goes_on and not was_reset,
            used=use.last.used if use.goes_on else use.peak,
            limit=1,
            time=use.first.time,
            last_time=use.last.time,
            ends_at=use.last.resets,
            subject=(use.first.order, use.first.minutes),
            facts=_QuotaFacts(use, now),
        )

    def is_critical(self, alert: Alert) -> bool:
        return alert.percent >= 100

    def explains_a_stop(self, alert: Alert) -> bool:
        return alert.is_critical

    def label(self, alert: Alert) -> str:
        if alert.is_critical:
            return words.out_of_quota(alert.ends_at, alert.facts.now)
        return words.quota_use(alert.used, alert.ends_at, alert.facts.now)

    def title(self, loop: Loop, alert: Alert) -> str:
        """The reset comes before the forecast, since a narrow panel cuts the end."""
        used = tr("quota {percent}", percent=figures.percent(alert.used))
        return listed(used, words.resets(alert.ends_at, alert.facts.now), _forecast(alert))

    def detail(self, loop: Loop, alert: Alert) -> str | None:
        return _forecast(alert) or _which_limit(alert)

    def message(self, loop: Loop, alert: Alert) -> str:
        title, limit = self.title(loop, alert), _which_limit(alert)
        return f"{title} ({limit})" if limit else title

    def hint(self, alert: Alert) -> str:
        if alert.is_critical:
            return tr("Nothing runs until the reset")
        return super().hint(alert)


def _forecast(alert: Alert) -> str | None:
    facts: _QuotaFacts = alert.facts
    if not alert.active or facts.use.runs_out is None:
        return None
    return tr("runs out at {time}", time=figures.moment(facts.use.runs_out, facts.now))


def _which_limit(alert: Alert) -> str | None:
    facts: _QuotaFacts = alert.facts
    if not facts.use.last.minutes:
        return None
    return tr("the plan's {length} limit", length=figures.span(facts.use.last.minutes * MINUTE))

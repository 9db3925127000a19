"""Too many cycles in a row have had no keep."""

from dataclasses import dataclass

from msgspec.structs import replace

from ...model.alerts import Alert, Rule
from ...model.loop import Loop
from ...model.records import KEEP, RUNNING, Cycle, Row
from ...model.settings import Settings
from ...model.values import MINUTE
from ...text.i18n import later, tr, trn
from ..streaks import Search, Streak, same_error_streaks, streaks
from ..totals import has_verdicts

_TIME_TO_COMMIT = 2 * MINUTE  # for a loop's script, after the cycle has ended


def rows_allowed(loop: Loop, settings: Settings) -> int:
    """`--no-keep`, or else what is usual for the format."""
    if settings.no_keep is not None:
        return settings.no_keep
    return loop.kind.no_keep if loop.kind else 0


class NoKeep(Rule):
    kind = "no_keep"
    severity = 20
    word = later("no keep")
    advice = later("Out of ideas? Change the goal")
    is_listed_when_past = False

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        needed = rows_allowed(loop, settings)
        if not needed or not has_verdicts(loop):
            return []
        alerts = streaks(loop, _WithoutKeep(needed, rule=self))
        if alerts and alerts[-1].active:
            latest = alerts[-1]
            # It rings only once it is longer than every streak that a keep has ended.
            worth_a_ring = max((alert.rows + 1 for alert in alerts[:-1]), default=needed)
            hangs_on_its_last_cycle = latest.rows == worth_a_ring
            alerts[-1] = replace(
                latest,
                is_news=latest.rows >= worth_a_ring and not _has_same_errors(loop, settings),
                quiet_until=_last_chance_to_commit(loop, latest.last) if hangs_on_its_last_cycle else 0,
            )
        return alerts

    def label(self, alert: Alert) -> str:
        return tr("no keep ×{count}", count=alert.rows)

    def detail(self, loop: Loop, alert: Alert) -> str | None:
        cycles = loop.cycles[alert.first : alert.last + 1]
        with_notes = sum(cycle.has_only_notes for cycle in cycles if cycle.commits)
        if not with_notes:
            return None
        return trn(
            "{count} cycle changed only notes; --notes sets which files those are",
            "{count} cycles changed only notes; --notes sets which files those are",
            with_notes,
        )

    def message(self, loop: Loop, alert: Alert) -> str:
        """Its Portuguese is what the course's script prints."""
        message = tr("{count} cycles in a row with no keep", count=alert.rows)
        detail = self.detail(loop, alert)
        return f"{message}: {detail}" if detail else message


@dataclass(frozen=True)
class _WithoutKeep(Search[Alert]):
    rule: Rule

    def judge(self, row: Row) -> bool | None:
        """A cycle that is still running may yet commit, and a person's prompt need not."""
        if row.status == KEEP:
            return False
        if row.status == RUNNING or (isinstance(row, Cycle) and row.turn and row.is_attended):
            return None
        return True

    def found(self, loop: Loop, streak: Streak) -> Alert:
        return streak.as_alert(self.rule, loop, self.needed)


def _has_same_errors(loop: Loop, settings: Settings) -> bool:
    """They explain a lack of keeps, and ring themselves."""
    if not settings.same_errors:
        return False
    found = same_error_streaks(loop, settings.same_errors)
    return bool(found) and found[-1].goes_on


def _last_chance_to_commit(loop: Loop, position: int) -> float:
    """Until when a loop's script may yet commit for a cycle. 0 if it cannot, as once the next cycle has started."""
    cycle = loop.cycles[position]
    if position < len(loop.cycles) - 1 or cycle.turn is None or cycle.time is None:
        return 0
    return cycle.time + _TIME_TO_COMMIT

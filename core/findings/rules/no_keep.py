"""Too many cycles in a row have had no keep."""

from msgspec.structs import replace

from ...model.alerts import Alert, Rule
from ...model.loop import Loop
from ...model.records import KEEP, RUNNING
from ...model.settings import Settings
from ...model.values import MINUTE
from ...text.i18n import later, tr, trn
from ..streaks import same_error_streaks, streaks
from ..totals import cycles_are_turns, has_verdicts, statuses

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
        alerts = [streak.as_alert(self, loop, needed) for streak in streaks(_does_each_lack_a_keep(loop), needed)]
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


def _does_each_lack_a_keep(loop: Loop) -> list[bool | None]:
    """None for a cycle that is still running, and for a person's prompt, which need not end in a commit."""
    lacks = [None if status == RUNNING else status != KEEP for status in statuses(loop)]
    if cycles_are_turns(loop):
        for position, cycle in enumerate(loop.cycles):
            if cycle.is_attended and cycle.status != KEEP:
                lacks[position] = None
    return lacks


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

"""Too many cycles in a row have had no keep."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...model.alerts import Alert, Rule
from ...model.loop import Loop
from ...model.records import KEEP, RUNNING
from ...model.settings import Settings
from ...model.values import MINUTE
from ...text.i18n import later, tr, trn
from ..streaks import same_error_streaks, streaks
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
        alerts: list[Alert] = []
        worth_a_ring = needed  # only a streak longer than every one that a keep has ended
        for streak in streaks(_does_each_lack_a_keep(loop), needed):
            alert = streak.as_alert(self, loop, needed)
            is_news = alert.active and alert.rows >= worth_a_ring and not _has_same_errors(loop, settings)
            hangs_on_its_last_cycle = alert.rows == worth_a_ring
            quiet_until = _last_chance_to_commit(loop, alert.last) if hangs_on_its_last_cycle else 0
            alerts.append(replace(alert, is_news=is_news, quiet_until=quiet_until))
            worth_a_ring = max(worth_a_ring, alert.rows + 1)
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


def _does_each_lack_a_keep(loop: Loop) -> Iterator[bool | None]:
    """None for a cycle that is still running, and for a person's prompt, which need not end in a commit."""
    for cycle in loop.cycles:
        if cycle.status == KEEP:
            yield False
        elif cycle.status == RUNNING or (cycle.turn and cycle.is_attended):
            yield None
        else:
            yield True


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

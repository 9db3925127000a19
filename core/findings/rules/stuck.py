"""A loop that is busy and getting nowhere: it goes in circles, or one cycle costs far more than any before it."""

from collections.abc import Iterator
from statistics import median
from typing import Any

from ...model.alerts import Alert, Rule
from ...model.loop import Loop
from ...model.records import ERROR, RUNNING
from ...model.settings import Settings
from ...model.usage import UNKNOWN
from ...text import figures, words
from ...text.i18n import later, tr
from ...text.spans import listed
from ..circles import all_cycles, episodes, row_at
from ..measures import measure_of
from ..repeats import Episode, Sign, Spot
from ..totals import totals

_CRITICAL_FROM = {Sign.REPEATS: 100, Sign.FAILURES: 100, Sign.IDLE: 30}
_NAMED_TOOLS = 2
_FEWEST_EARLIER_CYCLES = 5
_SAMPLE = 500  # cycles, for the median
_TIMES_THE_MEDIAN = 5
_TIMES_THE_COSTLIEST = 2


class Stuck(Rule):
    """It goes in circles. Its alerts' `facts` are their episodes."""

    kind = "stuck"
    severity = 85
    word = later("stuck")
    advice = later("Going in circles: step in or stop it")
    is_one_while_active = True  # a second sign can move its start

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        return [
            Alert(
                rule=self,
                first=row_at(loop, episode.first),
                last=row_at(loop, episode.last),
                fired_at=row_at(loop, episode.fired_at),
                active=episode.goes_on,
                rows=episode.times,
                used=episode.times,
                time=episode.since,
                last_time=episode.last_time,
                subject=(_name_of(loop, episode.first.cycle), episode.first.step),
                usage=episode.usage,
                tools=episode.tools,
                facts=episode,
            )
            for episode in episodes(loop)
        ]

    def is_critical(self, alert: Alert) -> bool:
        return alert.rows >= _CRITICAL_FROM[_sign_of(alert)]

    def label(self, alert: Alert) -> str:
        return tr("stuck ×{count}", count=alert.rows)

    def title(self, loop: Loop, alert: Alert) -> str:
        return listed(_what_is_repeated(alert), _cost(alert))

    def detail(self, loop: Loop, alert: Alert) -> str | None:
        match _sign_of(alert):
            case Sign.REPEATS:
                return tr("the same calls get the same results")
            case Sign.FAILURES:
                return tr("one call keeps failing the same way")
            case Sign.IDLE:
                return tr("it answers the same prompt, and does nothing")

    def message(self, loop: Loop, alert: Alert) -> str:
        """As `Bash repeated ×140 · $4.10 since 02:14`."""
        title = self.title(loop, alert)
        if alert.time is None:
            return listed(title, alert.row_range(loop))
        return tr("{what} since {time}", what=title, time=figures.moment(alert.time, alert.last_time))

    def hint(self, alert: Alert) -> str:
        if _sign_of(alert) is Sign.IDLE:
            return tr("Done, or blocked? Stop the loop")
        return super().hint(alert)

    def extra_fields(self, alert: Alert) -> dict[str, Any]:
        usage = alert.usage or UNKNOWN
        return {"repeats": alert.rows, "tools": list(alert.tools), "tokens": usage.tokens, "usd": usage.rounded_usd}


def _sign_of(alert: Alert) -> Sign:
    episode: Episode = alert.facts
    return episode.sign


def _what_is_repeated(alert: Alert) -> str:
    if _sign_of(alert) is Sign.IDLE:
        return tr("{cycles} with no tool call", cycles=words.rows("cycle", alert.rows))
    tools = ", ".join(alert.tools[:_NAMED_TOOLS])
    if len(alert.tools) > _NAMED_TOOLS:
        tools += "…"
    return tr("{tools} repeated ×{count}", tools=tools, count=alert.rows)


def _cost(alert: Alert) -> str | None:
    if alert.usage is None or not (alert.usage.usd or alert.usage.tokens):
        return None
    return measure_of(alert.usage).marked(alert.usage)


class Runaway(Rule):
    """With no ceiling to say so, a cycle costs far more than any before it. Its alerts' `facts` are its number."""

    kind = "runaway"
    severity = 35
    word = later("runaway")
    advice = later("Look at it, or set a --ceiling")
    is_listed_when_past = False

    def find(self, loop: Loop, settings: Settings, now: float) -> list[Alert]:
        if settings.ceiling or settings.ceiling_usd:
            return []
        if not loop.steps and not totals(loop).running:
            return []  # a cycle that is written only when it ends is never seen to run
        return [
            self._alert(loop, position, multiple)
            for position, multiple in _far_costlier_cycles(loop)
            if not _is_stuck(loop, position)
        ]

    def _alert(self, loop: Loop, position: int, multiple: float) -> Alert:
        cycle = loop.cycles[position]
        last = row_at(loop, Spot(position, len(cycle.steps) - 1))
        return Alert(
            rule=self,
            first=row_at(loop, Spot(position, 0)),
            last=last,
            fired_at=last,
            active=cycle.status == RUNNING,
            is_news=cycle.status == RUNNING,
            used=multiple,
            time=cycle.started,
            last_time=cycle.time,
            subject=_name_of(loop, position),
            usage=cycle.usage,
            facts=position + 1 if cycle.n is None else cycle.n,
        )

    def label(self, alert: Alert) -> str:
        return tr("runaway {times}", times=figures.times(alert.used))

    def title(self, loop: Loop, alert: Alert) -> str:
        cycle = words.row("cycle", alert.facts)
        return listed(tr("{row} at {times} the median", row=cycle, times=figures.times(alert.used)), _cost(alert))


def _far_costlier_cycles(loop: Loop) -> Iterator[tuple[int, float]]:
    """Each with its multiple of the median."""
    measure = measure_of(totals(loop).usage)
    earlier: list[float] = []
    costliest = 0
    for position, cycle in enumerate(loop.cycles):
        cost = cycle.usage.usd if measure.is_dollars else cycle.usage.tokens
        if not cost or cycle.is_attended:
            continue
        stands_out = cost > measure.worth_an_alert and cost > _TIMES_THE_COSTLIEST * costliest
        if stands_out and len(earlier) >= _FEWEST_EARLIER_CYCLES:
            multiple = cost / median(earlier[-_SAMPLE:])
            if multiple > _TIMES_THE_MEDIAN:
                yield position, multiple
        if cycle.status not in (ERROR, RUNNING):
            earlier.append(cost)
            costliest = max(costliest, cost)


def _is_stuck(loop: Loop, position: int) -> bool:
    """Then that alert says more. A cycle that has got out of its circles, and still runs, can run away again."""
    is_running = loop.cycles[position].status == RUNNING
    if is_running:
        return any(episode.goes_on for episode in episodes(loop))
    return any(episode.first.cycle <= position <= episode.last.cycle for episode in episodes(loop))


def _name_of(loop: Loop, position: int) -> object:
    """A cycle's position can move, as when an older session is read late. Its turn does not."""
    turn = all_cycles(loop)[position].turn
    return ("turn", turn.key) if turn else position

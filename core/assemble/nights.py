"""What a night is, and which of an agent's cycles are shown: the night's, or the person's own."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, pairwise
from typing import TypeVar

from msgspec.structs import replace

from ..model.loop import Loop, Mine
from ..model.records import Cycle, Row, spent_on
from ..model.sessions import Turn
from ..model.settings import Settings
from ..model.values import DAY, HOUR
from ..text.i18n import tr, trn
from .cuts import between, in_unit, only_cycles

LONGEST_PAUSE = 8 * HOUR
LONGEST_NIGHT = 7 * DAY
HISTORY = 14 * DAY
FIRST_DAYS = 3 * DAY  # of the history, which are read and shown before the rest
FEWEST_CYCLES = 3  # fewer may be a person's one-off calls rather than a loop
CLOCK_SLACK = HOUR  # by which a log may be ahead of this machine, and still not be in the future

SomeRow = TypeVar("SomeRow", bound=Row)


def start_of(row: Row) -> float:
    """0 if it has no time."""
    if isinstance(row, Cycle) and row.turn:
        return row.turn.started or row.turn.order[0]
    return row.time - (row.seconds or 0) if row.time else 0


def end_of(row: Row) -> float:
    """0 if it has no time."""
    if isinstance(row, Cycle) and row.turn:
        return row.turn.last_line or start_of(row)
    return row.time or 0


def first_start(rows: Iterable[Row]) -> float:
    """Here and below, rows are in the order of their times."""
    return next((started for started in map(start_of, rows) if started), 0)


def last_end(rows: Iterable[Row]) -> float:
    return max(map(end_of, rows), default=0)


def split_at_pauses(rows: Iterable[SomeRow]) -> list[list[SomeRow]]:
    """A row with no time goes with the one before it."""
    rows = list(rows)
    if not rows:
        return []
    cuts = [0, *_pauses_in(rows), len(rows)]
    return [rows[start:stop] for start, stop in pairwise(cuts)]


def _pauses_in(rows: Sequence[Row]) -> Iterator[int]:
    """The position of each row that follows a long pause."""
    latest_end = 0.0
    for position, row in enumerate(rows):
        ended = end_of(row)
        # Few rows end so long after the others, and only those can have started after a pause.
        if latest_end and ended - latest_end > LONGEST_PAUSE and start_of(row) - latest_end > LONGEST_PAUSE:
            yield position
        if ended > latest_end:
            latest_end = ended


def nights_of(cycles: Iterable[Cycle]) -> list[list[Cycle]]:
    """Oldest first. A person's own prompts are in none, and bridge no pause."""
    return split_at_pauses(cycle for cycle in cycles if not cycle.is_mine)


def latest_night(rows: Sequence[SomeRow]) -> list[SomeRow]:
    if not rows:
        return []
    night = split_at_pauses(rows)[-1]
    return _ended_after(night, last_end(night) - LONGEST_NIGHT)


def recent_nights(rows: Sequence[SomeRow], reach: float = HISTORY) -> list[SomeRow]:
    """The nights that ended within so many seconds of the latest. The first is whole, or has a day more than that."""
    earliest = last_end(rows) - reach
    nights = [night for night in split_at_pauses(rows) if last_end(night) > earliest]
    return _ended_after([row for night in nights for row in night], earliest - DAY)


def _ended_after(rows: list[SomeRow], moment: float) -> list[SomeRow]:
    return list(dropwhile(lambda row: end_of(row) <= moment, rows)) if first_start(rows) <= moment else rows


def latest_sessions(cycles: Sequence[Cycle]) -> list[Cycle]:
    """A person's latest work: whole sessions, from the newest back to a long pause, and for a day at most."""
    sessions = defaultdict[str | None, list[Cycle]](list)
    for cycle in cycles:
        sessions[cycle.conversation].append(cycle)
    ends = {session: last_end(own) for session, own in sessions.items()}
    day_before = last_end(cycles) - DAY
    taken: set[str | None] = set()
    work_started = math.inf
    for session, ended in sorted(ends.items(), key=lambda each: each[1], reverse=True):
        if taken and (ended <= day_before or work_started - ended > LONGEST_PAUSE):
            break
        taken.add(session)
        work_started = min(work_started, first_start(sessions[session]))
    return [cycle for cycle in cycles if cycle.conversation in taken]


def only_rows(loop: Loop, rows: Sequence[Row]) -> Loop:
    """One night, or several in a row, as a loop of its own. Only the latest tells what the agent is doing now."""
    started, ended = first_start(rows), last_end(rows)
    cycles = [row for row in rows if isinstance(row, Cycle)]
    if not cycles:
        return replace(between(loop, started, ended), until=loop.until)
    part = replace(only_cycles(loop, cycles), since=started or None, mine=None)
    if cycles[-1] is loop.cycles[-1]:
        return replace(part, later_steps=loop.later_steps)
    part = with_turns(part, [cycle.turn for cycle in cycles if cycle.turn])
    quota = tuple(reading for reading in loop.quota if started <= (reading.time or 0) <= ended)
    return replace(part, quota=quota, until=ended)


def with_turns(loop: Loop, turns: Sequence[Turn]) -> Loop:
    latest = max(reversed(turns), key=lambda turn: turn.last_line or 0, default=None)
    return replace(loop, turns=tuple(turns), latest_turn=latest)


def choose(whole: Loop, settings: Settings, now: float, reach: float = HISTORY) -> Loop:
    """What an agent's flag shows of all the sessions that were read. With `--by night`, all nights within `reach`."""
    if settings.since == "last":
        # Only the newest session was read, and whatever has come since.
        return showing(whole, whole.cycles)
    loop, cycles = in_range(whole, settings, now)
    mine = [cycle for cycle in cycles if cycle.is_mine]
    others = [cycle for cycle in cycles if not cycle.is_mine] if mine else cycles
    if settings.by == "night":
        chosen = mine if settings.mine else others
        if settings.since is None:
            chosen = recent_nights(chosen, reach)
    else:
        chosen = _night_or_own_work(others, mine, settings)
    loop = showing(loop, chosen)
    if settings.mine and not chosen:
        loop = replace(loop, notes=(), cautions=(*loop.cautions, tr("no session of your own was found (--mine)")))
    return replace(loop, mine=_mine_beside(loop, mine, settings))


def showing(whole: Loop, cycles: Sequence[Cycle]) -> Loop:
    """Rows are cycles if the agent ran by itself, and steps if a person led it."""
    is_night = has_unattended(cycles)
    loop = whole if len(cycles) == len(whole.cycles) else only_cycles(whole, cycles)
    if loop.has_both:
        loop = in_unit(loop, "cycle" if is_night else "step")
    return replace(loop, is_night=is_night, since=first_start(cycles) or None)


def has_unattended(cycles: Iterable[Cycle]) -> bool:
    return any(not cycle.is_attended for cycle in cycles)


def in_range(whole: Loop, settings: Settings, now: float) -> tuple[Loop, list[Cycle]]:
    """The cycles that `--since` and `--until` let in, and the loop without what is dated in the future."""
    cycles = list(whole.cycles)
    if isinstance(settings.since, float | int):
        cycles = [cycle for cycle in cycles if end_of(cycle) >= settings.since]
    if settings.until is not None:
        cycles = [cycle for cycle in cycles if start_of(cycle) <= settings.until]
    if settings.since == "all" or not cycles or start_of(cycles[-1]) <= now + CLOCK_SLACK:
        return whole, cycles
    # A clock that is a few hours ahead loses nothing, since the future begins only after a pause.
    for group in split_at_pauses(cycles)[1:]:
        started = first_start(group)
        if started > now + CLOCK_SLACK:
            present = [cycle for cycle in cycles if start_of(cycle) < started]
            return _before_the_future(whole, started, left_out=len(cycles) - len(present)), present
    return whole, cycles


def _before_the_future(whole: Loop, future: float, left_out: int) -> Loop:
    note = trn(
        "{count} cycle is dated in the future, and left out (--since all)",
        "{count} cycles are dated in the future, and left out (--since all)",
        left_out,
    )
    loop = with_turns(whole, [turn for turn in whole.turns if (turn.started or 0) < future])
    quota = tuple(reading for reading in whole.quota if (reading.time or 0) < future)
    return replace(loop, quota=quota, cautions=(*loop.cautions, note))


def _night_or_own_work(others: list[Cycle], mine: list[Cycle], settings: Settings) -> list[Cycle]:
    has_start = settings.since is not None
    if not has_unattended(others) or (settings.mine and not _tells_who_led(others + mine)):
        # No loop has run here, or the logs do not say which sessions were a person's.
        own = mine or others
        return own if has_start else latest_sessions(own)
    night = others if has_start else latest_night(others)
    own = mine if has_start else latest_sessions(mine)
    if settings.mine:
        return own
    if not own:
        return night
    own_is_newer_by = last_end(own) - last_end(night)
    if own_is_newer_by > DAY and not has_start:
        return own
    if own_is_newer_by > 0 and len(night) < FEWEST_CYCLES and not settings.wants_night:
        return own
    return night


def _tells_who_led(cycles: list[Cycle]) -> bool:
    return any(cycle.turn and cycle.turn.session.headless is not None for cycle in cycles)


def _mine_beside(loop: Loop, mine: list[Cycle], settings: Settings) -> Mine | None:
    if not loop.is_night:
        return None
    if settings.since is None:
        mine = [cycle for cycle in mine if start_of(cycle) >= (loop.since or 0)]
    return Mine(prompts=len(mine), usage=spent_on(mine)) if mine else None

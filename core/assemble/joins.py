"""A trace's cycles, with what other logs know of them: a table's scores, their commits' times, an agent's steps."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from ..model.loop import Loop
from ..model.records import Cycle, Row, Step
from ..model.usage import UNKNOWN
from .steps import at_its_own_cost

_OF_A_TABLE = ("score", "score_name", "better", "base", "commit")
# Where a clock counts whole seconds, as git's does, the step that ended a cycle falls within that second.
_REST_OF_A_SECOND = 0.999


def with_scores(loop: Loop, tables: Sequence[Sequence[Row]], are_asked_for: bool) -> Loop:
    """Joined by cycle number. A table that was not asked for must tell of the same cycles, which have no scores."""
    if not are_asked_for and any(cycle.score is not None for cycle in loop.cycles):
        return loop
    for table in tables:
        if not any(row.score is not None or row.commit for row in table):
            continue
        by_number = dict(zip(_numbers(table), table, strict=True))
        matches = [by_number.get(number) for number in _numbers(loop.cycles)]
        if are_asked_for or _agree(loop.cycles, matches):
            return replace(loop, cycles=tuple(map(_with_score, loop.cycles, matches)))
    return loop


def _numbers(rows: Sequence[Row]) -> Iterator[tuple[int, int]]:
    """Each row's number, and how often that number has come before."""
    seen = Counter[int]()
    for place, row in enumerate(rows, 1):
        number = place if row.n is None else row.n
        yield number, seen[number]
        seen[number] += 1


def _agree(cycles: Sequence[Cycle], matches: Sequence[Row | None]) -> bool:
    """Some numbered cycles are in both, and each of those has one verdict."""
    pairs = [(ours, theirs) for ours, theirs in zip(cycles, matches, strict=True) if theirs]
    are_numbered = any(ours.n is not None and theirs.n is not None for ours, theirs in pairs)
    return are_numbered and all(ours.status == theirs.status for ours, theirs in pairs)


def _with_score(cycle: Cycle, match: Row | None) -> Cycle:
    if match is None:
        return cycle
    given = {name: getattr(match, name) for name in _OF_A_TABLE}
    return replace(cycle, **{name: value for name, value in given.items() if value is not None})


def dated_by_commits(loop: Loop, time_of: Callable[[str], float | None]) -> Loop:
    """A cycle with no timestamp gets the time of its commit."""

    def dated(cycle: Cycle) -> Cycle:
        if cycle.time or not cycle.commit:
            return cycle
        return replace(cycle, time=time_of(cycle.commit))

    return replace(loop, cycles=tuple(map(dated, loop.cycles)))


def with_steps(loop: Loop, agent: Loop) -> Loop:
    """Each cycle gets the agent's steps after the previous cycle's end, up to its own."""
    ends, positions = _ends(loop.cycles)
    groups = defaultdict[int, list[Step]](list)  # numbered like `ends`, and one more for the steps after the last
    time = 0.0
    for step in agent.steps:
        time = step.time or time
        groups[bisect_left(ends, time)].append(step)

    cycles = list(loop.cycles)
    later_steps: Sequence[Step] = ()
    joined: dict[int, Step] = {}  # by the id of the agent's own record
    has_steps: set[int] = set()
    for number, steps in groups.items():
        start = positions[number - 1] + 1 if number else 0
        stop = positions[number] + 1 if number < len(positions) else len(cycles)
        if any(cycle.usage.tokens is not None for cycle in loop.cycles[start:stop]):
            continue  # a cycle's own counts stand for these steps
        if number == len(positions):
            later_steps = steps
            continue
        cycle = cycles[positions[number]] = at_its_own_cost(cycles[positions[number]], steps)
        joined.update(zip(map(id, steps), cycle.steps, strict=True))
        has_steps.add(positions[number])
    for position, cycle in enumerate(cycles):
        if position not in has_steps and cycle.usage.tokens is None:
            cycles[position] = _without_steps(cycle)

    return replace(
        loop,
        cycles=tuple(cycles),
        steps=tuple(joined.get(id(step), step) for step in agent.steps),
        later_steps=tuple(later_steps),
        has_both=True,
        turns=agent.turns,
        latest_turn=agent.latest_turn,
        quota=agent.quota,
        windows=agent.windows,
        unread=loop.unread + agent.unread,
        doubts=loop.doubts + agent.doubts,
    )


def _ends(cycles: Sequence[Cycle]) -> tuple[list[float], list[int]]:
    """Rising times, and where the cycles are that end then. One that ends no later than the last is left out."""
    ends: list[float] = []
    positions: list[int] = []
    for position, cycle in enumerate(cycles):
        if not cycle.time:
            continue
        is_whole_second = cycle.time == int(cycle.time)
        end = cycle.time + _REST_OF_A_SECOND if is_whole_second else cycle.time
        if not ends or end > ends[-1]:
            ends.append(end)
            positions.append(position)
    return ends, positions


def _without_steps(cycle: Cycle) -> Cycle:
    """Its tokens are unknown, but not missing from the totals: they are in the next cycle that has a time."""
    usage = replace(UNKNOWN, usd=cycle.usage.usd, was_billed=cycle.usage.usd is not None)
    return replace(cycle, usage=usage, step_count=0)

"""The two sides of a comparison: two loops, or the last two nights or runs of one."""

from msgspec.structs import replace

from ..assemble.cuts import first_rows, from_row, only_cycles
from ..assemble.nights import FIRST_DAYS, first_start, with_turns
from ..findings.compare import Comparison, Incomparable, Side, two_traces
from ..findings.history import History
from ..model.loop import Loop, run_starts
from ..model.records import Cycle
from ..text import figures
from ..text.i18n import tr
from .past import HasEarlierNights, histories
from .snapshot import Snapshot
from .sources.base import Source


def two_loops(a: Snapshot, b: Snapshot) -> Comparison:
    loop_a, loop_b = a.loop, b.loop
    # Two traces that are joined to one agent, and ran one after the other, each get only the steps of their time.
    if border := _border_between(a, b):
        loop_a, loop_b = _built_with(a, until=border), _built_with(b, since=border)
    elif border := _border_between(b, a):
        loop_a, loop_b = _built_with(a, since=border), _built_with(b, until=border)
    return two_traces(Side(a.name, loop_a, a.settings), Side(b.name, loop_b, b.settings))


def _border_between(earlier: Snapshot, later: Snapshot) -> float | None:
    """None unless both are joined to an agent, and the one ended before the other began."""
    ends, later_ends = _ends_of_rows(earlier), _ends_of_rows(later)
    if not (_is_joined(earlier) and ends and later_ends) or max(ends) >= min(later_ends):
        return None
    # Git counts whole seconds.
    return min(int(max(ends)) + 0.999, min(later_ends))


def _is_joined(snapshot: Snapshot) -> bool:
    return isinstance(snapshot.identity, Source) and snapshot.identity.material().agent_steps is not None


def _ends_of_rows(snapshot: Snapshot) -> list[float]:
    return [cycle.time for cycle in snapshot.loop.cycles if cycle.time]


def _built_with(snapshot: Snapshot, **ends: float) -> Loop:
    """The border is ours, so the loop does not tell of it as if the user had asked for it."""
    assert isinstance(snapshot.identity, Source)
    loop = snapshot.identity.build(snapshot.settings._replace(**ends), snapshot.now)
    return replace(loop, since=snapshot.loop.since, until=snapshot.loop.until)


def last_two_of(snapshot: Snapshot) -> Comparison:
    """Of an agent, its nights if it has two, and else its sessions. Of a trace, its runs."""
    nights = _last_two_nights(snapshot)
    if len(nights) == 2:
        return Comparison(*(Side(_name_of_night(night), night, snapshot.settings) for night in nights))
    runs = _last_two_sessions(snapshot.loop) if _has_sessions(snapshot.loop) else _last_two_runs(snapshot.loop)
    if len(runs) < 2:
        raise Incomparable(tr("{name} has only one run; give a second trace to compare it with", name=snapshot.name))
    previous, latest = runs
    return Comparison(
        Side(tr("previous run"), previous, snapshot.settings), Side(tr("latest run"), latest, snapshot.settings)
    )


def _last_two_nights(snapshot: Snapshot) -> list[Loop]:
    settings = snapshot.settings
    if not isinstance(snapshot.identity, HasEarlierNights) or settings.mine or settings.since == "last":
        return []
    since = settings.since if isinstance(settings.since, float | int) else 0
    nights: list[Loop] = []
    for history in histories(snapshot):
        nights = [night.loop for night in history.nights[-2:] if night.ended >= since and history.loop.is_night]
        if _has_two_whole_nights(history):
            break
    if settings.by == "step":
        return [replace(night, unit="step") for night in nights]
    return nights


def _has_two_whole_nights(history: History) -> bool:
    """The oldest night of a history that is still being read may lack its start, and what the one before it kept."""
    if len(history.nights) != 2:
        return len(history.nights) > 2
    previous, latest = history.nights
    return bool(previous.keeps) and latest.ended - previous.started < FIRST_DAYS


def _name_of_night(night: Loop) -> str:
    started = first_start(night.cycles)
    return f"{figures.date(started)} {figures.clock(started)}"


def _has_sessions(loop: Loop) -> bool:
    return any(cycle.turn and cycle.step_count is not None for cycle in loop.cycles)


def _last_two_sessions(loop: Loop) -> list[Loop]:
    """Sessions can interleave, so their rows need not lie together."""
    sessions: dict[str | None, list[Cycle]] = {}
    for cycle in loop.cycles:
        sessions.setdefault(cycle.conversation, []).append(cycle)
    return [_session_alone(loop, cycles) for cycles in list(sessions.values())[-2:]]


def _session_alone(loop: Loop, cycles: list[Cycle]) -> Loop:
    alone = replace(only_cycles(loop, cycles), since=None, mine=None)
    return with_turns(alone, [cycle.turn for cycle in cycles if cycle.turn])


def _last_two_runs(loop: Loop) -> list[Loop]:
    starts = [0, *run_starts(loop)]
    if len(starts) < 2:
        return [loop]
    previous, latest = starts[-2:]
    before_latest = replace(first_rows(loop, latest), is_whole=True)
    return [replace(run, since=None) for run in (from_row(before_latest, previous), from_row(loop, latest))]

"""The two sides of a comparison: two loops, or the last two runs of one."""

from collections.abc import Sequence

from ..analysis.compare import Comparison, Incomparable, two_traces
from ..analysis.fold import Analysis, analyse
from ..analysis.summary import Summary
from ..derived.part import part_of
from ..derived.stages import Stages
from ..model.shares import Joined
from ..text.i18n import tr
from .loop import Reading
from .snapshot import Snapshot


def two_loops(a: Reading, b: Reading) -> Comparison:
    """Two traces that are joined to one agent, and ran one after the other, each get only the steps of their time."""
    sides = [a.snapshot.summary, b.snapshot.summary]
    if a.source.joined_steps and all(times := [_times_of_rows(each.snapshot.cycles) for each in (a, b)]):
        earlier, later = sorted(times)
        if max(earlier) < min(later):
            # Git's clock counts whole seconds.
            border = int(max(earlier)) + 1
            sides = [_joined_anew(each, border, own is later) for each, own in zip((a, b), times, strict=True)]
    return two_traces(sides[0], sides[1], (a.snapshot.name, b.snapshot.name))


def _times_of_rows(cycles: Summary | None) -> list[float]:
    return list(filter(None, cycles.trace.time.span(0, cycles.rows))) if cycles else []


def _joined_anew(reading: Reading, border: float, is_later: bool) -> Summary:
    if agent := reading.source.joined_steps:
        times = enumerate(agent.trace.carried_times(0, agent.trace.rows))
        agent.trace = part_of(agent.trace, [position for position, time in times if (time >= border) == is_later])
    settings = reading.snapshot.summary.settings
    stages = Stages(reading.source, settings)
    stages.update(settings)
    return stages.main.summary


def last_two_runs(snapshot: Snapshot) -> Comparison:
    whole = snapshot.summary
    runs = (
        _last_sessions(whole, snapshot.cycles) if snapshot.cycles and snapshot.cycles.trace.turn else _last_runs(whole)
    )
    if len(runs) < 2:
        raise Incomparable(tr("{name} has only one run; give a second trace to compare it with", name=snapshot.name))
    return Comparison(_run(whole, runs[0]), _run(whole, runs[1]), (tr("previous run"), tr("latest run")))


def _last_runs(whole: Summary) -> Sequence[Sequence[int]]:
    latest = whole.trace.run_around(whole.rows - 1, whole.rows) if whole.rows else range(0)
    return [whole.trace.run_around(latest.start - 1, whole.rows), latest] if latest.start else [latest]


def _last_sessions(whole: Summary, cycles: Summary) -> Sequence[Sequence[int]]:
    """An agent's run is a session. Sessions can interleave, so their rows need not lie together."""
    sessions = cycles.trace.conversation.values(0, cycles.rows)
    if whole is not cycles:
        sessions = [sessions[cycles.row_of_step(step)] for step in range(whole.rows)]
    last_two = list(dict.fromkeys(filter(None, sessions)))[-2:]
    return [[position for position, session in enumerate(sessions) if session == each] for each in last_two]


def _run(whole: Summary, rows: Sequence[int]) -> Summary:
    """These rows as a loop of their own, with their steps if they are made of steps."""
    trace, steps = part_of(whole.trace, rows), None
    if whole.steps:
        here = {position: index for index, position in enumerate(rows)}
        rows_of_steps = enumerate(whole.trace.row_of_step.values(0, whole.steps.rows))
        placed = {step: here[row] for step, row in rows_of_steps if row in here}
        trace.place_steps(0, list(placed.values()))
        if joined := whole.trace.joined:
            own_rows = [here[row] for row in joined.own_rows if row in here]
            trace.joined = Joined([joined.scales[step] for step in placed], own_rows)
        steps = analyse(part_of(whole.steps.trace, list(placed)), whole.steps.settings)
    analysis = Analysis(trace, whole.settings, steps)
    analysis.update()
    return analysis.summary

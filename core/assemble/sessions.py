"""The loop of an agent's sessions: its cycles, each with its commits and its verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ..formats.recorder import Recorder
from ..model.loop import Loop, order_of
from ..model.records import Cycle, Step
from ..model.settings import Settings
from ..text.i18n import tr
from .keeps import Keeps, Made
from .makers import Worker
from .places import Places
from .prices import Prices
from .rows import unchanged_start
from .steps import steps_in_order
from .turns import Turns, Work
from .verdicts import abandoned, expecting_commits, is_a_row, judged


@dataclass(slots=True)
class _Case:
    """What is known of one turn's work. It is made anew when the turn has a new line."""

    work: Work
    worker: Worker
    key: int
    root: Path | None
    # Its cycle as last judged, and what that verdict rested on
    cycle: Cycle | None = None
    made: Made | None = None
    expects_commits: bool = False

    def mark_abandoned(self, is_abandoned: bool) -> None:
        if is_abandoned != self.worker.turn.is_abandoned:
            self.worker = self.worker._replace(turn=replace(self.work.turn, is_abandoned=is_abandoned))
            self.cycle = None

    def judge(self, made: Made | None, expects_commits: bool) -> Cycle:
        if self.cycle is None or made != self.made or expects_commits != self.expects_commits:
            self.cycle = judged(self.work.cycle, self.worker.turn, made.commits if made else (), expects_commits)
            self.made = made
            self.expects_commits = expects_commits
        return self.cycle


class Sessions:
    """A cycle that has not changed is the same record in each new loop."""

    def __init__(self, settings: Settings, work_folder: Path | None, is_agents_tree: Callable[[Path], bool]) -> None:
        """Commits are keeps only if there is a `work_folder`."""
        self._turns = Turns(Prices(settings))
        self._places = Places(work_folder, settings.seen_as, is_agents_tree)
        self._keeps = Keeps(self._places, settings) if work_folder else None
        self._cases: dict[Recorder, list[_Case]] = {}  # in the order of their times
        self._made: dict[int, Made] = {}
        self._loop = Loop()

    def look(self) -> bool:
        """True if a verdict may have changed with no new line."""
        if self._keeps is None:
            return False
        have_places_changed = self._places.look()
        if have_places_changed:
            self._cases.clear()
        return self._keeps.look(have_places_changed)

    def loop(self, recorder: Recorder, rivals: Sequence[Recorder] = ()) -> Loop:
        """`rivals` are the other agents that are shown beside it, whose commits are not its own."""
        before, made_before = self._cases.get(recorder, []), self._made
        self._cases = {each: self._cases_of(each, is_ours=each is recorder) for each in (recorder, *rivals)}
        self._made = self._find_commits()
        cases = self._cases[recorder]
        if self._made == made_before and _has_only_gone_on(before, cases) and self._was_latest(before[-1], recorder):
            self._loop = _with_last_turn(self._loop, before[-1], cases[-1])
        else:
            self._loop = self._whole_loop(recorder)
        return self._loop

    def _was_latest(self, case: _Case, recorder: Recorder) -> bool:
        """Whether the last loop was a step log of this format, and this turn was the last to be heard of in it."""
        loop = self._loop
        is_same_kind = loop.kind and recorder.kind and loop.kind.name == recorder.kind.name
        return bool(is_same_kind and loop.has_both and loop.latest_turn is case.worker.turn)

    def _whole_loop(self, recorder: Recorder) -> Loop:
        cases, made = self._cases[recorder], self._made
        rows = [case for case in cases if is_a_row(case.work.cycle, case.worker.turn, made.get(case.key))]
        has_steps = recorder.kind is None or recorder.kind.unit == "step"
        if not has_steps:
            rows = [case for case in rows if case.work.cycle.step_count is None]
        expected = expecting_commits([case.work.cycle for case in rows], made) if made else set[int]()
        cycles = [case.judge(made.get(case.key), case.key in expected) for case in rows]

        latest = max(cases, key=_recency, default=None)
        return Loop(
            kind=recorder.kind._replace(verdicts=bool(expected)) if recorder.kind else None,
            unit="step" if has_steps else "cycle",
            cycles=tuple(cycles),
            steps=steps_in_order(cycles),
            has_both=has_steps,
            turns=tuple([case.worker.turn for case in cases]),
            latest_turn=latest.worker.turn if latest else None,
            notes=_notes(made, expects_commits=bool(expected)) if self._keeps and cycles else (),
            cautions=tuple(dict.fromkeys([each.blind_spot for each in made.values() if each.blind_spot])),
        )

    def _cases_of(self, recorder: Recorder, is_ours: bool) -> list[_Case]:
        works = self._turns.of(recorder)
        before = self._cases.get(recorder, [])
        unchanged = unchanged_start([case.work for case in before], works)
        moved = {id(case.work): case for case in before[unchanged:]}
        later = [moved.get(id(work)) or self._new_case(work, is_ours) for work in works[unchanged:]]
        cases = before[:unchanged] + later
        if not _has_only_gone_on(before, cases):
            left_behind = abandoned([work.turn for work in works], [case.root for case in cases])
            for case in cases:
                case.mark_abandoned(case.key in left_behind)
        return cases

    def _new_case(self, work: Work, is_ours: bool) -> _Case:
        site = self._places.site_of(work.turn)
        return _Case(work, Worker(work.turn, site, is_ours), key=work.turn.key, root=site.root)

    def _find_commits(self) -> dict[int, Made]:
        if self._keeps is None:
            return {}
        workers = [case.worker for cases in self._cases.values() for case in cases]
        return self._keeps.made([worker for worker in workers if worker.turn.started])


def _has_only_gone_on(before: list[_Case], cases: list[_Case]) -> bool:
    """Most lines only add to the last turn, which is still open. That changes no other cycle's verdict."""
    if not before or len(before) != len(cases) or unchanged_start(before, cases) != len(cases) - 1:
        return False
    old, new = before[-1].work.turn, cases[-1].work.turn
    is_open = old.ending is None and new.ending is None
    is_no_earlier = _recency(cases[-1]) >= _recency(before[-1])
    return is_open and is_no_earlier and (old.order, old.is_mine) == (new.order, new.is_mine)


def _with_last_turn(loop: Loop, old: _Case, new: _Case) -> Loop:
    cycles = (*loop.cycles[:-1], new.judge(old.made, old.expects_commits))
    turn = new.worker.turn
    return replace(loop, cycles=cycles, steps=_steps_of(cycles, loop), turns=(*loop.turns[:-1], turn), latest_turn=turn)


def _steps_of(cycles: Sequence[Cycle], before: Loop) -> tuple[Step, ...]:
    """Only the last of the cycles is not as before. Its steps still come last, unless another ran beside it."""
    old, new = before.cycles[-1].steps, cycles[-1].steps
    earlier = before.steps[: len(before.steps) - len(old)]
    were_last = before.steps[len(earlier) :] == old
    if were_last and earlier and new and order_of(earlier[-1]) < order_of(new[0]):
        return earlier + new
    return steps_in_order(cycles)


def _recency(case: _Case) -> tuple[float, int]:
    turn = case.work.turn
    return turn.last_line or turn.order[0], case.work.heard


def _notes(made: dict[int, Made], expects_commits: bool) -> tuple[str, ...]:
    if expects_commits:
        return (tr("keeps are commits, matched by time"),)
    if not made:
        return (tr("no git repository was found where the agent worked, so there are no keeps"),)
    if not any(each.blind_spot for each in made.values()):
        return (tr("no cycle made a commit or tried to, so there are no keeps"),)
    return ()

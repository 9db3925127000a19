"""The loop of an agent's sessions: its cycles, each with its commits and its verdict."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ..formats.recorder import Recorder
from ..model.loop import Loop
from ..model.records import Commit, Cycle
from ..model.sessions import Turn
from ..model.settings import Settings
from ..text.i18n import tr
from .keeps import Keeps, Made
from .makers import Worker
from .places import Places
from .prices import Prices
from .steps import steps_in_order
from .turns import Turns, Work
from .verdicts import abandoned, expecting_commits, is_a_row, judged


class _Grounds(NamedTuple):
    """All that a verdict rests on, besides the cycle itself."""

    is_abandoned: bool
    commits: tuple[Commit, ...]
    expects_commits: bool


class Sessions:
    """A cycle that has not changed is the same record in each new loop."""

    def __init__(self, settings: Settings, work_folder: Path | None, is_agents_tree: Callable[[Path], bool]) -> None:
        """Commits are keeps only if there is a `work_folder`."""
        self._turns = Turns(Prices(settings))
        self._places = Places(work_folder, settings.seen_as, is_agents_tree)
        self._keeps = Keeps(self._places, settings) if work_folder else None
        self._workers: dict[int, tuple[Work, Worker]] = {}  # by the id of the work
        self._judged: dict[int, tuple[Work, _Grounds, Cycle]] = {}  # by the key of the turn

    def look(self) -> bool:
        """True if a verdict may have changed with no new line."""
        if self._keeps is None:
            return False
        have_places_changed = self._places.look()
        if have_places_changed:
            self._workers.clear()
        return self._keeps.look(have_places_changed)

    def loop(self, recorder: Recorder, rivals: Sequence[Recorder] = ()) -> Loop:
        """`rivals` are the other agents that are shown beside it, whose commits are not its own."""
        known, self._workers = self._workers, {}
        works = self._turns.of(recorder)
        workers = self._as_workers(works, known, is_ours=True)
        others = [each for rival in rivals for each in self._as_workers(self._turns.of(rival), known, is_ours=False)]
        timed = [worker for worker in (*workers, *others) if worker.turn.started]
        made = self._keeps.made(timed) if self._keeps else {}

        turns = [worker.turn for worker in workers]
        rows = [
            (work, turn)
            for work, turn in zip(works, turns, strict=True)
            if is_a_row(work.cycle, turn, made.get(turn.key))
        ]
        has_steps = recorder.kind is None or recorder.kind.unit == "step"
        if not has_steps:
            rows = [(work, turn) for work, turn in rows if work.cycle.step_count is None]
        expected = expecting_commits([work.cycle for work, _ in rows], made) if made else set[int]()
        cycles = [self._judge(work, turn, made.get(turn.key), turn.key in expected) for work, turn in rows]

        latest = max(range(len(works)), key=lambda index: _recency(works[index]), default=None)
        return Loop(
            kind=recorder.kind._replace(verdicts=bool(expected)) if recorder.kind else None,
            unit="step" if has_steps else "cycle",
            cycles=tuple(cycles),
            steps=steps_in_order(cycles),
            has_both=has_steps,
            turns=tuple(turns),
            latest_turn=None if latest is None else turns[latest],
            notes=_notes(made, expects_commits=bool(expected)),
            cautions=tuple(dict.fromkeys(each.blind_spot for each in made.values() if each.blind_spot)),
        )

    def _as_workers(self, works: list[Work], known: dict[int, tuple[Work, Worker]], is_ours: bool) -> list[Worker]:
        workers: list[Worker] = []
        for work in works:
            _, worker = known.get(id(work)) or (work, Worker(work.turn, self._places.site_of(work.turn), is_ours))
            workers.append(worker)
        left_behind = abandoned([work.turn for work in works], [worker.site.root for worker in workers])
        for index, (work, worker) in enumerate(zip(works, workers, strict=True)):
            is_abandoned = work.turn.key in left_behind
            if is_abandoned != worker.turn.is_abandoned:
                worker = workers[index] = worker._replace(turn=replace(work.turn, is_abandoned=is_abandoned))
            self._workers[id(work)] = work, worker
        return workers

    def _judge(self, work: Work, turn: Turn, made: Made | None, expects_commits: bool) -> Cycle:
        grounds = _Grounds(turn.is_abandoned, made.commits if made else (), expects_commits)
        known = self._judged.get(turn.key)
        if known is None or known[0] is not work or known[1] != grounds:
            cycle = judged(work.cycle, turn, grounds.commits, expects_commits)
            known = self._judged[turn.key] = work, grounds, cycle
        return known[2]


def _recency(work: Work) -> tuple[float, int]:
    return work.turn.last_line or work.turn.order[0], work.heard


def _notes(made: dict[int, Made], expects_commits: bool) -> tuple[str, ...]:
    if expects_commits:
        return (tr("keeps are commits, matched by time"),)
    if made and not any(each.blind_spot for each in made.values()):
        return (tr("no cycle made a commit or tried to, so there are no keeps"),)
    return ()

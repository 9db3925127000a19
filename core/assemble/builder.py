"""Builds a new Loop whenever a log or git has changed. It only reads a Recorder, so several builders can share one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from ..formats.recorder import Recorder
from ..git.work_tree import work_tree_of
from ..model.loop import Loop, run_starts
from ..model.settings import Settings
from ..text.i18n import tr
from .cuts import between, from_row, has_verdicts, in_unit, only_cycles, steps_of_cycle
from .joins import dated_by_commits, with_scores, with_steps
from .prices import Prices
from .rows import PlainRows
from .steps import lacks_its_usage

if TYPE_CHECKING:
    from ..git.history import CommitTimes
    from .sessions import Sessions


def _never(_folder: Path) -> bool:
    return False


class Material(NamedTuple):
    """What a loop is built from."""

    recorder: Recorder
    scores: tuple[Recorder, ...] = ()  # tables that may be joined to it
    scores_are_asked_for: bool = False
    agent_steps: Recorder | None = None  # an agent whose steps go into its cycles
    work_folder: Path | None = None  # where an agent's flag was given; commits are keeps only if there is one
    trace_folder: Path | None = None  # where a joined trace lies, whose commits give its cycles their times
    is_agents_tree: Callable[[Path], bool] = _never  # by its path alone: a work tree that the agent made for itself
    rivals: tuple[Recorder, ...] = ()  # other agents that are shown beside it, so that no commit counts twice
    has_many_logs: bool = False  # found by a flag or in a folder, not named
    choose: Callable[[Loop, Settings, float], Loop] | None = None  # the cycles to show, such as one night's
    is_complete: bool = True  # False while what was there at the start is still being read
    doubts: tuple[str, ...] = ()

    @property
    def versions(self) -> list[int]:
        recorders = (self.recorder, self.agent_steps, *self.scores, *self.rivals)
        return [recorder.version for recorder in recorders if recorder]


def assemble(recorder: Recorder, settings: Settings) -> Loop:
    return Builder().build(Material(recorder), settings, now=0)


class _BuildCache:
    """What is remembered between builds. It holds for as long as prices and places mean the same."""

    def __init__(self, material: Material, settings: Settings) -> None:
        self.basis = self.basis_of(material, settings)
        self.recorder = material.recorder
        self._material, self._settings = material, settings
        self._rows = PlainRows(Prices(settings))
        self._sessions: dict[Recorder, Sessions] = {}
        self._commit_times: list[CommitTimes] | None = None

    @staticmethod
    def basis_of(material: Material, settings: Settings) -> tuple[object, ...]:
        of_settings = settings.own_prices, settings.list_prices, settings.notes, settings.seen_as
        return material.recorder, material.agent_steps, material.work_folder, *of_settings

    def poll_git(self) -> bool:
        """True if git has moved."""
        moved = [sessions.look() for sessions in self._sessions.values()]
        moved += [times.update() for times in self._commit_times or ()]
        return any(moved)

    def loop_of(self, recorder: Recorder, rivals: tuple[Recorder, ...] = ()) -> Loop:
        if recorder.rows or not recorder.sessions:
            loop = self._rows.loop(recorder) if recorder is self.recorder else Loop()
        else:
            loop = self._sessions_of(recorder).loop(recorder, rivals)
        return replace(
            loop,
            has_verdicts=has_verdicts(loop.kind, loop.cycles),
            quota=tuple(sorted(recorder.quota, key=lambda reading: reading.order)),
            windows=recorder.windows.copy(),
            unread=tuple(recorder.unread),
            doubts=tuple(dict.fromkeys(recorder.doubts.values())),
        )

    def time_of_commit(self, name: str) -> float | None:
        if self._commit_times is None:
            from ..git.history import CommitTimes

            folders = filter(None, (self._material.trace_folder, self._material.work_folder))
            trees = dict.fromkeys(work_tree_of(Path(os.path.realpath(folder))) for folder in folders)
            self._commit_times = [CommitTimes(tree) for tree in trees if tree]
            self.poll_git()
        return next(filter(None, (times.time_of(name) for times in self._commit_times)), None)

    def _sessions_of(self, recorder: Recorder) -> "Sessions":
        if recorder not in self._sessions:
            from .sessions import Sessions  # a plain trace needs none of that

            # A trace that is joined to an agent has verdicts of its own.
            work_folder = None if self._material.agent_steps else self._material.work_folder
            self._sessions[recorder] = Sessions(self._settings, work_folder, self._material.is_agents_tree)
        return self._sessions[recorder]


class Builder:
    def __init__(self) -> None:
        self.whole = Loop()  # of all that was read
        self._cache: _BuildCache | None = None
        self._whole_key: object = None
        self._shown = self.whole
        self._shown_key: object = None
        self._last_run_start: int | None = None

    def build(self, material: Material, settings: Settings, now: float) -> Loop:
        """The loop to show. It is the same object as before if nothing has changed."""
        whole = self.whole_loop(material, settings)
        shown_key = whole, settings, material.choose, material.is_complete
        if shown_key != self._shown_key:
            self._shown_key = shown_key
            self._shown = as_asked(self._chosen(material, settings, now), settings)
        return self._shown

    def whole_loop(self, material: Material, settings: Settings) -> Loop:
        """All that was read. It is the same object as before if nothing has changed."""
        cache = self._cache_for(material, settings)
        whole_key = cache, material.versions, material.scores, material.rivals, material.doubts
        if cache.poll_git() or whole_key != self._whole_key:
            self._whole_key = whole_key
            loop = self.joined_rows(material, settings)
            if material.agent_steps and loop.unit == "cycle":
                loop = with_steps(loop, cache.loop_of(material.agent_steps))
            if material.has_many_logs and loop.has_both and any(turn.is_unattended for turn in loop.turns):
                loop = in_unit(loop, "cycle")
            self.whole = replace(loop, doubts=loop.doubts + material.doubts)
        return self.whole

    def joined_rows(self, material: Material, settings: Settings) -> Loop:
        """The trace's own rows, with their scores and their commits' times."""
        cache = self._cache_for(material, settings)
        loop = cache.loop_of(material.recorder, material.rivals)
        if loop.unit == "step":
            return loop
        if any(table.rows for table in material.scores):
            loop = with_scores(loop, [table.rows for table in material.scores], material.scores_are_asked_for)
        if material.agent_steps:
            loop = dated_by_commits(loop, cache.time_of_commit)
        return loop

    def _cache_for(self, material: Material, settings: Settings) -> _BuildCache:
        if self._cache is None or self._cache.basis != _BuildCache.basis_of(material, settings):
            if self._cache and self._cache.recorder is not material.recorder:
                self._last_run_start = None
            self._cache = _BuildCache(material, settings)
        return self._cache

    def _chosen(self, material: Material, settings: Settings, now: float) -> Loop:
        if material.choose:
            return material.choose(self.whole, settings, now)
        if settings.since != "last":
            return self.whole
        # A run that begins during a watch is added to the one that was last at its start.
        start = self._last_run_start
        if start is None or start >= len(self.whole.rows):
            start = max(run_starts(self.whole), default=0)
        if material.is_complete:
            self._last_run_start = start
        return from_row(self.whole, start)


def as_asked(loop: Loop, settings: Settings) -> Loop:
    """With `--since` and `--until`, `--by` and `--cycle`. For a cycle that it does not have, it has no rows."""
    since = settings.since if isinstance(settings.since, float | int) else None
    loop = between(loop, since, settings.until)
    if settings.by == "cycle" and loop.unit == "step":
        loop = replace(loop, unit="cycle", has_both=True)
    elif settings.by == "step" and loop.has_both:
        loop = in_unit(loop, "step")
    if settings.cycle is not None:
        loop = _one_cycle(loop, settings.cycle)
    if loop.turns and any(lacks_its_usage(cycle) for cycle in loop.cycles if not cycle.usage.input):
        doubt = tr("some replies have no counts: the agent may be newer than this looptop knows")
        loop = replace(loop, doubts=(*loop.doubts, doubt))
    return loop


def _one_cycle(loop: Loop, number: int) -> Loop:
    """Where the numbering restarts, the last with that number."""
    by_cycle = in_unit(loop, "cycle")
    positions = [position for position in range(len(loop.cycles)) if by_cycle.number(position) == number]
    return steps_of_cycle(loop, positions[-1]) if positions else only_cycles(loop, ())

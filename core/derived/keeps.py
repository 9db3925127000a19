"""Which cycle made each commit. It is told by time alone."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ..agents.night import AFTERMATH
from ..model.sessions import Turn
from .git.history import Commit, History
from .git.work_tree import WorkTree

_MOST_CALLS_AT_ONCE = 50


class RemovedTree(NamedTuple):
    """A work tree that is gone."""

    origin: WorkTree  # the one that it was made from
    folder: Path


class Made(NamedTuple):
    """What a cycle has to show, in a repository where commits are keeps."""

    id: str | None = None  # of its last commit that stands, or else of its last
    subject: str | None = None
    stands: bool = False
    is_guess: bool = False


def _is_in_a_tool(turn: Turn, moment: float) -> bool:
    latest = math.floor(moment) + 1 if moment == math.floor(moment) else moment  # a whole second may be any of it
    if any(call.since and call.since < latest for call in turn.open_calls.values()):
        return True
    later = bisect_left(turn.tool_times, moment, key=lambda times: times[1])
    return any(start < latest for start, _ in turn.tool_times[later : later + _MOST_CALLS_AT_ONCE])


class _Timetable:
    """One work tree's turns."""

    def __init__(self, turns: list[Turn], cut_off: set[int], needs_a_tool_call: bool = False) -> None:
        self._needs_a_tool_call = needs_a_tool_call
        self._turns = sorted((turn for turn in turns if turn.started), key=lambda turn: turn.started or 0)
        self._starts = [turn.started or 0 for turn in self._turns]
        self._ends = [
            (turn.last_line or 0) + (AFTERMATH if turn.ending is None and turn.index not in cut_off else 0)
            for turn in self._turns
        ]
        self._latest_ends = list(accumulate(self._ends, max))

    def maker(self, moment: float) -> tuple[Turn, bool] | None:
        """The turn that made a commit at this moment, and whether that is a guess."""
        started = bisect_right(self._starts, moment)
        earliest = bisect_left(self._latest_ends, moment, 0, started)
        open_then = [self._turns[index] for index in range(earliest, started) if self._ends[index] >= moment]
        if busy := [turn for turn in open_then if _is_in_a_tool(turn, moment)]:
            return busy[-1], len(busy) > 1
        if self._needs_a_tool_call:
            return None
        if len(open_then) < 2 and started and moment <= (self._turns[started - 1].last_line or 0) + AFTERMATH:
            return self._turns[started - 1], False
        return (open_then[-1], len(open_then) > 1) if open_then else None


class Keeps:
    def __init__(self) -> None:
        self._histories: dict[Path, History] = {}

    @property
    def is_readable(self) -> bool:
        return all(history.is_readable for history in self._histories.values())

    def look(self) -> bool:
        """True if git has moved."""
        return bool([history for history in self._histories.values() if history.update()])

    def made(self, turns_in: dict[WorkTree | RemovedTree, list[Turn]], cut_off: set[int]) -> dict[int, Made]:
        """By turn. Those of which it cannot be told, as in a repository where none made a commit, are left out."""
        repositories = defaultdict[Path, dict[WorkTree | RemovedTree, list[Turn]]](dict)
        for place, turns in turns_in.items():
            repositories[_tree_of(place).shared_folder][place] = turns
        return {index: made for each in repositories.values() for index, made in self._made_in(each, cut_off).items()}

    def _made_in(self, turns_in: dict[WorkTree | RemovedTree, list[Turn]], cut_off: set[int]) -> dict[int, Made]:
        starts = [turn.started for turns in turns_in.values() for turn in turns if turn.started]
        if not starts:
            return {}
        history = self._history(list(map(_tree_of, turns_in)), min(starts))
        in_trees = {place: turns for place, turns in turns_in.items() if isinstance(place, WorkTree)}
        tables = {tree: _Timetable(turns, cut_off) for tree, turns in in_trees.items() if history.commits}
        made = _by_turn(history.commits, tables.get)
        if removed := [turn for place, turns in turns_in.items() if place not in in_trees for turn in turns]:
            table = _Timetable(removed, cut_off, needs_a_tool_call=True)
            made |= _by_turn(history.unlogged(), lambda _: table)
        return made and {turn.index: Made() for turns in in_trees.values() for turn in turns} | made

    def _history(self, trees: list[WorkTree], since: float) -> History:
        history = self._histories.get(trees[0].shared_folder)
        if history is None or since < history.since:
            history = self._histories[trees[0].shared_folder] = History(trees[0], since)
        for tree in trees:
            history.watch(tree)
        history.update()
        return history


def _tree_of(place: WorkTree | RemovedTree) -> WorkTree:
    return place.origin if isinstance(place, RemovedTree) else place


def _by_turn(commits: Sequence[Commit], table_of: Callable[[Any], _Timetable | None]) -> dict[int, Made]:
    made: dict[int, Made] = {}
    for commit in commits:
        table = table_of(commit.tree)
        if table and not commit.is_revert and (found := table.maker(commit.time)):
            turn, is_guess = found
            earlier, this = made.get(turn.index, Made()), Made(commit.id, commit.subject, commit.stands, is_guess)
            made[turn.index] = max(this, earlier, key=lambda each: (each.stands, each.stands and not each.is_guess))
    return made

"""What became of each turn: keep, error, running or discard."""

import math
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..agents.catalogue import real_folder
from ..model.sessions import Ending, Sessions, Turn
from ..wording.i18n import tr
from .git.work_tree import WorkTree, work_tree_of
from .keeps import Keeps, Made, RemovedTree

_SHORT_ID = 7

Place = WorkTree | RemovedTree | Path | None


class Verdict(NamedTuple):
    status: str
    reason: str | None = None
    label: str | None = None
    commit: str | None = None
    is_guess: bool = False


class _Judged(NamedTuple):
    turn: Turn
    is_cut_off: bool
    made: Made | None
    verdict: Verdict


class Judge:
    def __init__(self, work_folder: Path | None, made_up_commits: dict[int, Made] | None = None) -> None:
        """Commits are keeps only if there is a `work_folder`: the one that an agent's flag was given in."""
        self._work_folder, self._made_up_commits = work_folder, made_up_commits
        self._keeps = Keeps()
        self._last: dict[int, _Judged] = {}
        self._place_of = cache(self._place)
        self.commits_are_keeps = False

    @property
    def notes(self) -> tuple[str, ...]:
        if not self._keeps.is_readable:
            return (tr("git's history cannot be read, so there are no keeps"),)
        return (tr("keeps are commits, matched by time"),) if self.commits_are_keeps else ()

    def look(self) -> bool:
        """True if verdicts may have changed with no new line."""
        return self._keeps.look()

    def verdicts(self, sessions: Sessions, turns: list[Turn]) -> list[Verdict]:
        turns_in = self._by_place(sessions, turns)
        cut_off = {index for together in turns_in.values() for index in _cut_off(sessions, together)}
        in_git = {place: each for place, each in turns_in.items() if isinstance(place, WorkTree | RemovedTree)}
        made = self._made_up_commits or self._keeps.made(in_git if self._work_folder else {}, cut_off)
        self.commits_are_keeps = bool(made)
        return [self._verdict(turn, turn.index in cut_off, made.get(turn.index)) for turn in turns]

    def _verdict(self, turn: Turn, is_cut_off: bool, made: Made | None) -> Verdict:
        """Nearly all are as they were at the last line."""
        last = self._last.get(turn.index)
        if not (last and last.turn is turn and last.is_cut_off == is_cut_off and last.made == made):
            last = self._last[turn.index] = _Judged(turn, is_cut_off, made, _verdict(turn, is_cut_off, made))
        return last.verdict

    def _by_place(self, sessions: Sessions, turns: list[Turn]) -> dict[Place, list[Turn]]:
        """By the folder as it is written first, since a place is slow to hash."""
        in_folder, in_place = defaultdict[str | None, list[Turn]](list), defaultdict[Place, list[Turn]](list)
        for turn in turns:
            in_folder[sessions.get(turn.session).folder].append(turn)
        for folder, together in in_folder.items():
            in_place[self._place_of(folder)] += together
        return in_place

    def _place(self, written: str | None) -> Place:
        """Where a session worked: a work tree, or else a folder."""
        folder = real_folder(written) or self._work_folder
        if folder is None:
            return None
        tree = work_tree_of(folder)
        if not folder.exists():
            own = self._work_folder and work_tree_of(self._work_folder)
            if "worktrees" in (folder.relative_to(tree.root) if tree else folder).parts:
                return RemovedTree(own, folder) if own else folder
            tree = tree or own  # the project has been moved
        return tree or folder


def _cut_off(sessions: Sessions, turns: list[Turn]) -> list[int]:
    """The unattended turns whose process ended early, or that were silent while a later one ran from start to end."""
    unended = [
        turn for turn in turns if turn.ending in (None, Ending.CUT_OFF) and sessions.get(turn.session).is_unattended
    ]
    if not unended:
        return []
    last_start = max((turn.started or 0 for turn in turns if turn.ending is not None), default=0)
    return [turn.index for turn in unended if turn.ending or (turn.last_line or math.inf) <= last_start]


def _verdict(turn: Turn, is_cut_off: bool, made: Made | None) -> Verdict:
    commit = made.id[:_SHORT_ID] if made and made.id else None
    if made and made.stands:
        return Verdict("keep", None, made.subject, commit, made.is_guess)
    if turn.ending in (Ending.STOPPED, Ending.OUT_OF_QUOTA):
        return Verdict("error", turn.reason or tr("stopped by the client"))
    if is_cut_off:
        return Verdict("error", tr("cut off before it finished"))
    if turn.ending is None:
        return Verdict("running")
    denied = tr("denied {tools}", tools=", ".join(turn.denied)) if turn.denied else None
    if made is None:
        return Verdict("ok", denied)
    reason = tr("commit undone") if commit else tr("no commit")
    return Verdict("discard", f"{reason}; {denied}" if denied else reason, made.subject, commit)

"""Whose commit is it? git counts whole seconds, so a commit was made at some moment in its second."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ..git.history import Entry, GitHistory
from ..git.work_tree import WorkTree
from ..model.sessions import ToolCall, Turn
from ..model.values import HOUR, MINUTE
from .places import Site

AFTERMATH = HOUR  # for so long after a cycle's last line, what the loop's script does may still be its doing
AT_ONCE = 2 * MINUTE


class Worker(NamedTuple):
    """A turn that has a time, and where it worked."""

    turn: Turn
    site: Site
    is_ours: bool = True  # False for a turn of another loop that is shown beside this one

    @property
    def started(self) -> float:
        return self.turn.started or 0

    @property
    def ended(self) -> float:
        """A tool call that has no answer yet may still be running."""
        last_line = self.turn.last_line or self.started
        return last_line + AFTERMATH if self.turn.open_calls and self.turn.is_at_work else last_line

    def calls_during(self, second: int) -> list[ToolCall]:
        def is_under_way(call: ToolCall) -> bool:
            return (call.started or math.inf) < second + 1 and (call.ended or self.ended) >= second

        return list(filter(is_under_way, self.turn.calls))

    def is_committing(self, second: int) -> bool:
        return any(call.tries_a_commit for call in self.calls_during(second))

    def has_edited(self, entry: Entry) -> bool:
        content = entry.fate.whole
        paths = [*content.work, *content.notes] if content and self.site.edited else []
        return any(place.root / path in self.site.edited for place in self.site.places for path in paths)


class Maker(NamedTuple):
    worker: Worker
    is_guess: bool = False


class Timetable:
    def __init__(self, workers: Iterable[Worker]) -> None:
        self._workers = sorted(workers, key=lambda worker: (worker.started, worker.turn.session.id))
        self._starts = [worker.started for worker in self._workers]
        self._latest_ends = list(accumulate((worker.ended for worker in self._workers), max))

    def open_at(self, second: int) -> list[Worker]:
        begun = bisect_left(self._starts, second + 1)
        earliest = bisect_left(self._latest_ends, second, hi=begun)
        return [worker for worker in self._workers[earliest:begun] if worker.ended >= second]

    def busy_at(self, second: int) -> list[Worker]:
        return [worker for worker in self.open_at(second) if worker.calls_during(second)]

    def maker(self, entry: Entry) -> Maker | None:
        """Of a commit that was made where these turns worked."""
        second = entry.time
        if busy := self.busy_at(second):
            return likeliest(busy, entry)
        # One that began within the commit's own second has not had the time to make it.
        open_then = [worker for worker in self.open_at(second) if worker.started < second]
        if not open_then:
            return self._committed_for(entry)
        able = [worker for worker in open_then if worker.turn.calls]
        return likeliest(able, entry) if able else None

    def _committed_for(self, entry: Entry) -> Maker | None:
        """The turn that the loop's script made a commit for, after it had ended."""
        second = entry.time
        begun = bisect_left(self._starts, second)
        recent = bisect_left(self._latest_ends, second - AFTERMATH, hi=begun)
        earlier, later = self._workers[recent:begun], self._workers[begun:]
        # A person's chat between a cycle and its script's commit does not come between them.
        of_the_loop = [worker for worker in earlier if not worker.turn.is_mine]
        following = next((worker for worker in later if not worker.turn.is_mine), None)
        is_followed_at_once = following is not None and following.started - second <= AT_ONCE
        for worker in (*of_the_loop[-1:], *earlier[-1:]):
            pause = second - worker.ended
            is_the_scripts = pause <= AT_ONCE or worker.has_edited(entry) or is_followed_at_once
            if pause <= AFTERMATH and is_the_scripts and worker.turn.calls:
                return Maker(worker)
        return None

    def editor(self, entry: Entry) -> Maker | None:
        """As `maker`, but only a turn whose edit tools changed one of the commit's files."""
        maker = self.maker(entry)
        return maker if maker and maker.worker.has_edited(entry) else None


def likeliest(workers: Sequence[Worker], entry: Entry) -> Maker:
    """Of several, the one that was running `git commit`, or else had edited its files. Failing that, it is a guess."""
    if len(workers) > 1:
        workers = [worker for worker in workers if worker.is_committing(entry.time)] or workers
    if len(workers) > 1:
        workers = [worker for worker in workers if worker.has_edited(entry)] or workers
    return Maker(workers[-1], is_guess=len(workers) > 1)


class Makers:
    """Finds the turn that made each commit of one repository."""

    def __init__(self, history: GitHistory, inside: Sequence[Worker], above: Sequence[Worker], is_a_copy: bool) -> None:
        """Turns `above` worked in a folder that holds the repository. With `is_a_copy`, all worked in another clone."""
        self._history = history
        self._inside = inside
        self._in_tree: dict[Path, Timetable] = {}
        self._everyone = Timetable([*inside, *above])
        self._everyone_inside = Timetable(inside)
        self._above = Timetable(above)
        self._homeless = Timetable(worker for worker in inside if self.has_lost_its_tree(worker))
        self._takes_fetched = is_a_copy and not any(entry.tree for entry in history.entries)

    def of(self, entry: Entry) -> Maker | None:
        if entry.tree:
            return self._of_logged(entry, entry.tree)
        if entry.was_fetched and not self._takes_fetched:
            # It may have come back from a work tree that is gone, by way of a pull request.
            committing = [worker for worker in self._homeless.open_at(entry.time) if worker.is_committing(entry.time)]
            return likeliest(committing, entry) if committing else None
        if busy := self._everyone.busy_at(entry.time):
            return likeliest(busy, entry)
        if entry.was_fetched or self._is_older_than_the_reflog(entry):
            return self._everyone_inside.maker(entry)
        if maker := self._everyone_inside.editor(entry):
            return maker
        maker = self._homeless.maker(entry)
        return maker._replace(is_guess=True) if maker else None

    def has_lost_its_tree(self, worker: Worker) -> bool:
        """Also where its path has been used again."""
        for place in worker.site.places:
            if place.is_gone:
                return True
            if place.tree and place.tree.is_linked:
                made = self._history.logged_since.get(place.tree) or 0
                if made > worker.ended:
                    return True
        return False

    def _of_logged(self, entry: Entry, tree: WorkTree) -> Maker | None:
        there = self._timetable_of(tree)
        if there.busy_at(entry.time):
            return there.maker(entry)
        # A shell command can go to a repository below, or to another work tree, with no word of that in the log.
        visitors = self._above.busy_at(entry.time)
        if not there.open_at(entry.time):
            visitors += [worker for worker in self._everyone_inside.busy_at(entry.time) if self._visits(worker, entry)]
        return likeliest(visitors, entry) if visitors else there.maker(entry)

    def _visits(self, worker: Worker, entry: Entry) -> bool:
        if worker.is_committing(entry.time):
            return True
        made = self._history.logged_since.get(entry.tree) if entry.tree and entry.tree.is_linked else None
        return made is not None and bool(worker.calls_during(made))

    def _timetable_of(self, tree: WorkTree) -> Timetable:
        if tree.git_folder not in self._in_tree:
            self._in_tree[tree.git_folder] = Timetable(worker for worker in self._inside if _worked_in(worker, tree))
        return self._in_tree[tree.git_folder]

    def _is_older_than_the_reflog(self, entry: Entry) -> bool:
        """As the commits are that came with a clone."""
        beginnings = [began for began in self._history.logged_since.values() if began is not None]
        return entry.time < min(beginnings, default=math.inf)


def _worked_in(worker: Worker, tree: WorkTree) -> bool:
    present = (place.tree for place in worker.site.places if not place.is_gone)
    return any(each and each.git_folder == tree.git_folder for each in present)

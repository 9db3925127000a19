"""Each turn's own commits, and what they hold."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from ..git.fates import Content
from ..git.history import Entry, GitHistory
from ..git.repository import Edit, Repository
from ..git.work_tree import WorkTree
from ..model.records import Commit, Holds, Lines
from ..model.settings import Settings
from ..model.values import text
from ..text.i18n import tr
from .makers import Maker, Makers, Worker
from .places import Places


class Made(NamedTuple):
    """What a turn has to show."""

    commits: tuple[Commit, ...] = ()
    has_tried: bool = False  # to commit, whether or not it managed
    blind_spot: str | None = None  # why commits of its own could not be seen, for the user


class _LineCounter(Struct, frozen=True):
    """Unlike a closure, two of these are equal if they count the same, so an unchanged cycle can be reused."""

    repository: Repository
    edits: tuple[Edit, ...]

    def __call__(self) -> Lines:
        return self.repository.count_lines(self.edits)


class _Crew(NamedTuple):
    """The turns that could have committed in one repository."""

    tree: WorkTree
    inside: list[Worker]
    above: list[Worker]


class Keeps:
    def __init__(self, places: Places, settings: Settings) -> None:
        self._places, self._settings = places, settings
        self._histories: dict[Path, GitHistory] = {}
        self._made: dict[int, Made] = {}
        self._workers: list[Worker] = []
        self._has_git_moved = True

    def look(self, have_places_changed: bool) -> bool:
        """True if git has moved."""
        updates = [history.update() for history in self._histories.values()]
        has_moved = have_places_changed or any(updates)
        self._has_git_moved |= has_moved
        return has_moved

    def made(self, workers: list[Worker]) -> dict[int, Made]:
        """By the key of each turn of ours that worked in a repository."""
        if self._has_git_moved or self._may_change_a_commit(workers):
            self._made = self._work_out(workers)
        self._workers, self._has_git_moved = workers, False
        return self._made

    def _may_change_a_commit(self, workers: list[Worker]) -> bool:
        """Most lines only carry on a turn that began after the last commit was made."""
        if len(workers) != len(self._workers):
            return True
        newest = max((entry.time for history in self._histories.values() for entry in history.entries), default=0)
        for before, now in zip(self._workers, workers, strict=True):
            if before is now:
                continue
            is_the_same_turn = before.started == now.started and before.site.places == now.site.places
            has_seen_a_commit = newest + 1 > now.started
            if not is_the_same_turn or has_seen_a_commit or _has_tried(before) != _has_tried(now):
                return True
        return False

    def _work_out(self, workers: list[Worker]) -> dict[int, Made]:
        commits = defaultdict[int, list[Commit]](list)
        blind_spots: dict[int, str | None] = {}
        for crew in self._crews(workers):
            history = self._history(crew)
            makers = Makers(history, crew.inside, crew.above, is_a_copy=self._settings.seen_as is not None)
            entries = (entry for entry in history.entries if not _only_starts_the_history(entry))
            owned = [(entry, maker) for entry in entries if (maker := makers.of(entry))]
            for key, commit in _commits(owned, history.repository):
                commits[key].append(commit)
            for worker in crew.inside:
                if worker.is_ours:
                    blind_spots[worker.turn.key] = blind_spots.get(worker.turn.key) or _blind_spot(
                        worker, history, makers
                    )

        made: dict[int, Made] = {}
        for worker in workers:
            key = worker.turn.key
            if not worker.is_ours:
                continue
            if key in commits:
                own = sorted(commits[key], key=lambda commit: commit.time)
                made[key] = Made(tuple(own), has_tried=True)
            elif worker.site.places and worker.site.places[0].is_closed:
                made[key] = Made(blind_spot=tr("the working folder may not be entered, so there are no keeps"))
            elif key in blind_spots:
                made[key] = Made(has_tried=_has_tried(worker), blind_spot=blind_spots[key])
        if commits:
            # A folder that is no repository itself can hold the one that the loop commits in.
            above = (worker for worker in workers if worker.is_ours and self._has_repositories_below(worker))
            made = {worker.turn.key: Made(has_tried=_has_tried(worker)) for worker in above} | made
        return made

    def _has_repositories_below(self, worker: Worker) -> bool:
        return any(not place.tree and self._places.below(place) for place in worker.site.places)

    def _crews(self, workers: Sequence[Worker]) -> list[_Crew]:
        crews: dict[Path, _Crew] = {}

        def crew_of(tree: WorkTree) -> _Crew:
            return crews.setdefault(tree.shared_folder, _Crew(tree, inside=[], above=[]))

        for worker in workers:
            inside = {place.tree.shared_folder: place.tree for place in worker.site.places if place.tree}
            for tree in inside.values():
                crew_of(tree).inside.append(worker)
            for place in worker.site.places:
                for tree in self._places.below(place):
                    if tree.shared_folder not in inside:
                        crew_of(tree).above.append(worker)
        return [crew for crew in crews.values() if any(worker.is_ours for worker in (*crew.inside, *crew.above))]

    def _history(self, crew: _Crew) -> GitHistory:
        since = min(worker.started for worker in (*crew.inside, *crew.above))
        history = self._histories.get(crew.tree.shared_folder)
        if history is None or since < history.since:
            history = self._histories[crew.tree.shared_folder] = GitHistory(crew.tree, since, self._settings.notes)
            history.update()
        return history


def _only_starts_the_history(entry: Entry) -> bool:
    """A script makes an empty first commit to set a project up, which is no sign that its loop commits."""
    return not entry.commit.parents and entry.fate.whole == Content({}, {})


def _has_tried(worker: Worker) -> bool:
    return any(call.tries_a_commit for call in worker.turn.calls)


def _blind_spot(worker: Worker, history: GitHistory, makers: Makers) -> str | None:
    if not history.is_readable:
        return tr("git's history cannot be read, so there are no keeps")
    if makers.has_lost_its_tree(worker) and _has_tried(worker):
        return tr("a work tree is gone, and a commit that was tried in it cannot be found")
    return None


def _commits(owned: Sequence[tuple[Entry, Maker]], repository: Repository) -> list[tuple[int, Commit]]:
    """Ours, each with its turn's key."""
    makers = {entry.commit.id: maker.worker for entry, maker in owned}
    found: dict[str, tuple[int, Commit]] = {}
    for entry, maker in owned:
        if not maker.worker.is_ours:
            continue
        key, fate = maker.worker.turn.key, entry.fate
        content = fate.new
        amended = found.get(fate.amends or "")
        if amended and amended[0] == key and amended[1].holds is not Holds.NOTHING_NEW and fate.stands:
            # A turn that amends its own commit has made one commit, which holds all of that work.
            del found[amended[1].id]
            content = fate.whole
        reverts_a_cycle = any(each in makers for each in fate.reverts)
        work, notes = content or Content({}, {})
        commit = Commit(
            id=entry.commit.id,
            subject=entry.commit.subject,
            time=entry.time,
            holds=_holds(content, reverts_a_cycle),
            stands=fate.stands and not fate.only_carries,  # what it carries is counted where that was made
            is_guess=maker.is_guess,
            files=tuple(map(text, work)),
            notes=tuple(map(text, notes)),
            count_lines=_LineCounter(repository, tuple(work.values())),
        )
        found[commit.id] = key, commit
    return list(found.values())


def _holds(content: Content | None, reverts_a_cycle: bool) -> Holds:
    """A commit whose changes cannot be read is taken for work."""
    if content and not content.work:
        return Holds.NOTES if content.notes else Holds.NOTHING_NEW
    return Holds.REVERT if reverts_a_cycle else Holds.WORK

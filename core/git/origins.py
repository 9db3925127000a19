"""When and where each commit was made, as the reflogs tell it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .graph import Graph
from .reflog import Move, Reflog
from .repository import StoredCommit
from .work_tree import WorkTree

_CLOCK_SLACK = 2  # seconds by which a library may log a commit after it has made it
_SUBJECT_START = 40  # characters: a reflog has the subject with its spaces tidied, and some programs cut it
# These move a HEAD to commits that exist already, unless they give the commit's subject.
_ONLY_MOVES = ("merge", "pull", "fetch", "checkout", "reset", "clone", "rebase", "branch", "Branch")


class Birth(NamedTuple):
    tree: WorkTree
    move: Move
    place: int  # in that work tree's reflog


def births(commits: Mapping[str, StoredCommit], reflogs: Mapping[WorkTree, Reflog]) -> dict[str, Birth]:
    """For the commits that were made in a work tree that is still there."""
    found: dict[str, Birth] = {}
    for tree, reflog in reflogs.items():
        for place, move in enumerate(reflog.moves, 1):
            commit = commits.get(move.new)
            if commit and commit.id not in found and _makes(move, commit):
                found[commit.id] = Birth(tree, move, place)
    return found


def _makes(move: Move, commit: StoredCommit) -> bool:
    if move.old == move.new or not 0 <= move.time - commit.time <= _CLOCK_SLACK:
        return False
    is_first_of_a_linked_tree = not move.message and not move.old.strip("0")
    if is_first_of_a_linked_tree:
        return False
    if not move.action.startswith(_ONLY_MOVES):
        return True
    subject = " ".join(commit.subject.split())[:_SUBJECT_START]
    said = move.message.partition(": ")[2]
    return said.startswith((subject, "Merge made by"))


def fetched(graph: Graph, of_remotes: Iterable[Reflog], of_heads: Iterable[Reflog]) -> set[str]:
    """The commits that came from a remote, other than with the clone, before they were pushed to one."""
    moves = [move for reflog in of_remotes for move in reflog.moves if not move.action.startswith("clone")]
    moves += [move for reflog in of_heads for move in reflog.moves if _pulls_in(move)]
    came: set[str] = set()
    went: set[str] = set()
    for move in sorted(moves, key=lambda move: move.time):
        gained = graph.gained(move.old, move.new)
        if move.message.startswith("update by push"):
            went |= gained
        else:
            came |= gained - went
    return came


def _pulls_in(move: Move) -> bool:
    """A pull from an address has no remote branch to log it."""
    return move.action.startswith("pull") and move.message.endswith("Fast-forward")

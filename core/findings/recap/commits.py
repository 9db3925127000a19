"""What a loop's commits came to."""

from collections.abc import Sequence
from typing import NamedTuple

from ...model.loop import Loop
from ...model.records import DISCARD, Cycle, Holds, Row
from ..blocks import blocks_of_cycles, once_per_block


class Committed(NamedTuple):
    kept_commits: int
    paths: set[str]  # that those changed, notes aside
    undone_cycles: int  # they made a commit of work, and have none that stands
    cycles_of_notes: int  # they have nothing but notes to show


def committed(loop: Loop) -> Committed:
    parts = [_of_block(block) for block in blocks_of_cycles(loop)]
    return Committed(
        kept_commits=sum(part.kept_commits for part in parts),
        paths=set[str]().union(*(part.paths for part in parts)),
        undone_cycles=sum(part.undone_cycles for part in parts),
        cycles_of_notes=sum(part.cycles_of_notes for part in parts),
    )


@once_per_block
def _of_block(rows: Sequence[Row]) -> Committed:
    cycles = [row for row in rows if isinstance(row, Cycle) and row.commits]
    kept = [commit for cycle in cycles for commit in cycle.kept_commits]
    return Committed(
        kept_commits=len(kept),
        paths={path for commit in kept for path in commit.files},
        undone_cycles=sum(map(_was_undone, cycles)),
        cycles_of_notes=sum(cycle.has_only_notes for cycle in cycles),
    )


def _was_undone(cycle: Cycle) -> bool:
    return cycle.status == DISCARD and any(commit.holds is Holds.WORK for commit in cycle.commits)

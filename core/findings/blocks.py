"""A loop's rows in blocks, so that a new row costs a long loop no more work than a short one.

A block whose rows have not changed is the same object in each new loop, and keeps what was worked out of it.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from ..model.loop import Loop, once_per_loop
from ..model.records import Row

Result = TypeVar("Result")

BLOCK_SIZE = 256


@dataclass(eq=False)
class RowBlock:
    start: int  # the position of its first row
    rows: Sequence[Row]
    known: dict[Hashable, Any] = field(default_factory=dict[Hashable, Any])


# By where each starts, and the id of its first row. A block is forgotten with the last loop that has it.
_living = WeakValueDictionary[tuple[int, int], RowBlock]()


@once_per_loop
def blocks(loop: Loop) -> list[RowBlock]:
    return _in_blocks(loop.rows)


def blocks_of_cycles(loop: Loop) -> list[RowBlock]:
    """Also where the rows are steps."""
    return blocks(loop) if loop.unit == "cycle" else _in_blocks(loop.cycles)


def _in_blocks(all_rows: Sequence[Row]) -> list[RowBlock]:
    found: list[RowBlock] = []
    for start in range(0, len(all_rows), BLOCK_SIZE):
        rows = all_rows[start : start + BLOCK_SIZE]
        key = start, id(rows[0])
        block = _living.get(key)
        if block is None or block.rows != rows:
            block = _living[key] = RowBlock(start, rows)
        found.append(block)
    return found


def once_per_block(function: Callable[[Sequence[Row]], Result]) -> Callable[[RowBlock], Result]:
    """Makes a function of rows into a function of a block, which remembers the result."""

    @wraps(function)
    def remembered(block: RowBlock) -> Result:
        if function not in block.known:
            block.known[function] = function(block.rows)
        return block.known[function]

    return remembered


def of_each_row(value: Callable[[Row], Result]) -> Callable[[Loop], list[Result]]:
    """Makes a function of a row into a function of a loop, which lists the value of each row."""

    @once_per_block
    def of_block(rows: Sequence[Row]) -> list[Result]:
        return list(map(value, rows))

    @once_per_loop
    def of_loop(loop: Loop) -> list[Result]:
        values: list[Result] = []
        for block in blocks(loop):
            values += of_block(block)
        return values

    return of_loop

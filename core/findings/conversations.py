"""Work that takes each conversation by itself, and so need be done again only for those that have changed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from ..model.loop import Loop, once_per_cycle
from ..model.records import Cycle, Row, Step
from .blocks import blocks_of_cycles, once_per_block
from .totals import cycles_are_turns

Result = TypeVar("Result")


class ByConversation(Generic[Result]):
    """Gives what `of_steps` would give for all of a loop's steps. `joined` makes one result of several."""

    def __init__(
        self, of_steps: Callable[[Sequence[Step]], Result], joined: Callable[[Iterable[Result]], Result]
    ) -> None:
        self._of_steps = of_steps
        self._joined = joined
        self.of_cycle = once_per_cycle(lambda cycle: of_steps(cycle.steps))
        self._of_block = once_per_block(self._of_lone_cycles)

    def of_loop(self, loop: Loop) -> Result:
        if not cycles_are_turns(loop):
            return self._of_steps(loop.steps)
        # Most loops start their agent afresh for each cycle.
        if len({cycle.conversation for cycle in loop.cycles}) == len(loop.cycles):
            return self._joined(map(self._of_block, blocks_of_cycles(loop)))
        conversations = defaultdict[str | None, list[Cycle]](list)
        for cycle in loop.cycles:
            conversations[cycle.conversation].append(cycle)
        return self._joined(map(self._of_conversation, conversations.values()))

    def _of_lone_cycles(self, rows: Sequence[Row]) -> Result:
        return self._joined(self.of_cycle(row) for row in rows if isinstance(row, Cycle))

    def _of_conversation(self, cycles: list[Cycle]) -> Result:
        if len(cycles) == 1:
            return self.of_cycle(cycles[0])
        return self._of_steps([step for cycle in cycles for step in cycle.steps])

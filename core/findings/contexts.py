"""The main agent's steps as conversations: each step's context, the step before it, and whether the context dropped."""

from copy import copy

from ..model.columns import Numbers, put
from ..model.trace import IS_MAIN, Trace

_UNNAMED = 0  # the code of the conversation of rows that name none: there, each run is a conversation


def context_size(trace: Trace, position: int) -> int:
    return trace.context[position] or trace.input[position] or 0


def context_sizes(trace: Trace, start: int, stop: int) -> list[int]:
    """0 for a row that is no step of a conversation."""
    sizes = trace.input.span(start, stop).tolist()
    if trace.context:
        sizes = [stated or size for stated, size in zip(trace.context.span(start, stop), sizes, strict=True)]
    is_main = trace.flags[start:stop].translate(IS_MAIN)
    return [size if main else 0 for size, main in zip(sizes, is_main, strict=True)] if 0 in is_main else sizes


class Contexts:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.in_context = bytearray()  # the main agent's steps that have an input
        self.drops = bytearray()
        self._is_unnamed = bytearray()  # those of them that name no conversation
        self._earlier = Numbers()  # for a step of a named conversation, the position of the one before it
        self._latest: dict[int, int] = {}  # by the code of a named conversation, as of the rows written

    def following(self, trace: Trace, changed: int, is_revision: bool) -> "Contexts":
        """For a later state of the trace, to be written from `changed` on."""
        contexts = copy(self)
        contexts.trace, contexts._earlier, contexts._latest = trace, self._earlier.view(), self._latest.copy()
        if is_revision:
            contexts.in_context, contexts.drops = self.in_context[:], self.drops[:]
            contexts._is_unnamed = self._is_unnamed[:]
            contexts._earlier.unshare()
            for code in [code for code, position in self._latest.items() if position >= changed]:
                position = contexts._latest.pop(code)
                while position is not None and position >= changed:
                    position = self._earlier[position]
                if position is not None:
                    contexts._latest[code] = position
        return contexts

    def write(self, start: int, stop: int) -> None:
        trace, sizes = self.trace, context_sizes(self.trace, start, stop)
        put(self.in_context, start, bytes(map(bool, sizes)))
        drops, earlier = bytearray(stop - start), list[int | None]([None] * (stop - start))
        is_unnamed = bytearray(stop - start)
        before = self._unnamed_before(start)
        unnamed_size = 0 if before is None else context_size(trace, before)
        rows = zip(sizes, trace.conversation.codes(start, stop), trace.starts_run[start:stop], strict=True)
        for index, (size, code, starts_run) in enumerate(rows):
            if starts_run:
                unnamed_size = 0
            if not size:
                continue
            if code == _UNNAMED:
                previous, unnamed_size, is_unnamed[index] = unnamed_size, size, 1
            else:
                before = earlier[index] = self._latest.get(code)
                self._latest[code] = start + index
                previous = 0 if before is None else context_size(trace, before)
            if 5 * size < 4 * previous:
                drops[index] = 1
        put(self.drops, start, drops)
        put(self._is_unnamed, start, is_unnamed)
        if trace.conversation or self._earlier:
            self._earlier.write(start, earlier)

    def step_before(self, position: int) -> int | None:
        """The main agent's step before this one in the same conversation."""
        if not self.in_context[position]:
            return None
        if self.trace.conversation[position] is not None:
            return self._earlier[position]
        return None if self.trace.starts_run[position] else self._unnamed_before(position)

    def _unnamed_before(self, position: int) -> int | None:
        earlier = self._is_unnamed.rfind(1, 0, position)
        return earlier if earlier >= 0 and self.trace.starts_run.find(1, earlier + 1, position) < 0 else None

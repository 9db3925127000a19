"""A report's rows, as the table of fields says to export them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ..analysis.fold import Summary
from ..model.fields import COMPACTED, FIELDS, Field
from ..model.trace import Trace

BATCH = 4096
_STATUS_FOLLOWS = "seconds"

Columns = dict[str, list[Any]]


class Rows:
    """They come some thousands at a time, as a list for each field, so that a million are never objects at once."""

    def __init__(self, summary: Summary) -> None:
        trace = summary.trace
        self._count = summary.rows
        self._readers: dict[str, Callable[[int, int], list[Any]]] = {}
        for name, field in FIELDS.items():
            if field.export == "always" or (field.export and trace.columns[name]):
                self._readers[name] = partial(_numbers, trace) if name == "n" else partial(_values, trace, field)
            if name == _STATUS_FOLLOWS:
                self._readers["status"] = trace.status_words
        if trace.model and summary.rows_are_steps:
            self._readers["compacted"] = partial(_compacted, trace)

    @property
    def names(self) -> list[str]:
        return list(self._readers)

    def spans(self) -> Iterator[tuple[int, int]]:
        """The first position of each batch, and the one after its last."""
        return ((start, min(self._count, start + BATCH)) for start in range(0, self._count, BATCH))

    def column(self, name: str, start: int, stop: int) -> list[Any]:
        return self._readers[name](start, stop)

    def batches(self) -> Iterator[Columns]:
        for start, stop in self.spans():
            yield {name: read(start, stop) for name, read in self._readers.items()}


def _numbers(trace: Trace, start: int, stop: int) -> list[int]:
    own = trace.n.values(start, stop)
    return list(map(trace.number, range(start, stop))) if None in own else own


def _values(trace: Trace, field: Field, start: int, stop: int) -> list[Any]:
    values, exported = trace.columns[field.name].values(start, stop), field.exported
    return [None if value is None else exported(value) for value in values] if exported else values


def _compacted(trace: Trace, start: int, stop: int) -> list[bool]:
    return [bool(flags & COMPACTED) for flags in trace.flags[start:stop]]

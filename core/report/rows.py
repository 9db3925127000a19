"""A report's rows, as the table of fields says to export them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ..analysis.summary import Summary
from ..model.fields import EXPORTED_FLAGS, FIELDS, Field
from ..model.trace import Trace

BATCH = 4096
_OF_AN_AGENTS_CYCLES = ("time", "commit", "steps", "peak_input")
# What is exported but is no field, by the field that it follows.
_FOLLOWING = {"seconds": ["status"], "usd": list(EXPORTED_FLAGS), "conversation": ["starts_run"]}
_ORDER = [name for field in FIELDS for name in (field, *_FOLLOWING.get(field, ()))]

Columns = dict[str, list[Any]]
_Reader = Callable[[int, int], list[Any]]


class Rows:
    """They come some thousands at a time, as a list for each field, so that a million are never objects at once."""

    def __init__(self, summary: Summary) -> None:
        trace, always = summary.trace, _OF_AN_AGENTS_CYCLES if summary.steps else ()
        readers: dict[str, _Reader] = {
            name: partial(_values, trace, field)
            for name, field in FIELDS.items()
            if field.export == "always" or name in always or (field.export and trace.columns[name])
        }
        readers |= {"n": partial(_numbers, trace), "status": trace.status_words}
        if summary.steps and "usd" in readers:
            readers["usd"] = partial(_summed_dollars, trace)
        elif summary.settings.own_prices and "usd" in readers:
            readers["usd"] = partial(_dollars_at_own_prices, summary)
        if summary.rows_are_steps and trace.conversation:
            readers |= _of_conversations(trace, summary.rows)
        flags = set(trace.flags[: summary.rows])
        could_be_set = {"compacted": trace.model, "aside": trace.agent} if summary.rows_are_steps else {}
        for name, bit in EXPORTED_FLAGS.items():
            if could_be_set.get(name) or any(each & bit for each in flags):
                readers[name] = partial(_flagged, trace, bit)
        self._readers = {name: readers[name] for name in _ORDER if name in readers}
        self._count = summary.rows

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


def names_of(several: Iterable[Rows]) -> list[str]:
    """The fields that any of them has."""
    names = {name for rows in several for name in rows.names}
    return [name for name in _ORDER if name in names]


def _of_conversations(trace: Trace, rows: int) -> dict[str, _Reader]:
    """Where there are several. They are numbered, since the name of one may be any text."""
    codes = dict.fromkeys(trace.conversation.codes(0, rows))
    if len(codes) < 2:
        return {}
    numbers = {code: number for number, code in enumerate(filter(None, codes), 1)}
    return {
        "conversation": lambda start, stop: list(map(numbers.get, trace.conversation.codes(start, stop))),
        "starts_run": lambda start, stop: list(map(bool, trace.starts_run[start:stop])),
    }


def _numbers(trace: Trace, start: int, stop: int) -> list[int]:
    own = trace.n.values(start, stop)
    return list(map(trace.number, range(start, stop))) if None in own else own


def _values(trace: Trace, field: Field, start: int, stop: int) -> list[Any]:
    values, exported = trace.columns[field.name].values(start, stop), field.exported
    return [None if value is None else exported(value) for value in values] if exported else values


def _summed_dollars(trace: Trace, start: int, stop: int) -> list[float | None]:
    return [usd and round(usd, 8) for usd in trace.usd.values(start, stop)]


def _dollars_at_own_prices(summary: Summary, start: int, stop: int) -> list[float | None]:
    """They beat what the trace reports, here as in the totals."""
    pairs = zip(summary.trace.usd.values(start, stop), summary.dollars(start, stop), strict=True)
    return [reported if reported is None or usd is None else round(usd, 8) for reported, usd in pairs]


def _flagged(trace: Trace, bit: int, start: int, stop: int) -> list[bool]:
    return [bool(flags & bit) for flags in trace.flags[start:stop]]

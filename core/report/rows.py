"""A loop's rows for JSON and CSV, as the table of fields says to export them."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ..model.fields import FIELDS, Field
from ..model.loop import Loop, run_starts
from ..model.records import Cycle, Row

_OF_CYCLES_WITH_STEPS = ("time", "commit", "steps", "peak_input")
_OF_AN_AGENTS_CYCLES = ("commits", "files", "added", "removed", "session", "branch")

_Values = Callable[[], Iterable[Any]]  # of one field, for each row in turn


class ExportedRows:
    """They are made one at a time, so that a million are never in memory at once."""

    def __init__(self, loop: Loop) -> None:
        rows, always = loop.rows, _always_exported(loop)
        columns: dict[str, _Values] = {}
        for name, field in FIELDS.items():
            value = _REPORTED.get(name, field.value)
            if field.export == "always" or name in always or (field.export and _has_any(rows, value)):
                columns[name] = partial(_exported, rows, field, value)
        columns["n"] = lambda: map(loop.number, range(len(rows)))
        if loop.unit == "step":
            columns |= _of_conversations(loop)
        self._columns = {name: columns[name] for name in FIELDS if name in columns}
        self.names = list(self._columns)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for values in zip(*(column() for column in self._columns.values()), strict=True):
            yield dict(zip(self.names, values, strict=True))


def names_of(several: Iterable[ExportedRows]) -> list[str]:
    """The fields that any of them has."""
    names = {name for rows in several for name in rows.names}
    return [name for name in FIELDS if name in names]


def _always_exported(loop: Loop) -> list[str]:
    """The fields that a script may count on for this kind of loop, even if no row has a value yet."""
    names: list[str] = []
    if loop.unit == "step":
        if any(step.model for step in loop.steps):
            names.append("compacted")
        if any(step.agent for step in loop.steps):
            names.append("aside")
    elif loop.steps:
        names += _OF_CYCLES_WITH_STEPS
        if any(cycle.turn for cycle in loop.cycles):
            names += _OF_AN_AGENTS_CYCLES
    return names


def _has_any(rows: Iterable[Row], value: Callable[[Row], Any]) -> bool:
    return any(each is not None and each is not False for each in map(value, rows))


def _exported(rows: Iterable[Row], field: Field, value: Callable[[Row], Any]) -> Iterable[Any]:
    values, exported = map(value, rows), field.exported
    if exported is None:
        return values
    return (None if each is None else exported(each) for each in values)


def _is_made_of_steps(row: Row) -> bool:
    return isinstance(row, Cycle) and bool(row.steps)


def _tools(row: Row) -> tuple[str, ...] | None:
    """A cycle's could be thousands. Its steps list them."""
    return row.tools if row.calls and not _is_made_of_steps(row) else None


def _failed_tools(row: Row) -> tuple[str, ...] | None:
    return (row.failed_tools or None) if row.calls and not _is_made_of_steps(row) else None


def _has_dollars_to_export(row: Row) -> bool:
    """An estimate for a single call is left out: read back, it would pass for what the trace reported."""
    return not row.usd_is_added or _is_made_of_steps(row)


def _usd(row: Row) -> float | None:
    return row.usage.rounded_usd if _has_dollars_to_export(row) else None


def _usd_is_estimate(row: Row) -> bool:
    return row.usage.usd_is_estimate and _has_dollars_to_export(row)


# The fields that a report gives otherwise than the screen does.
_REPORTED: dict[str, Callable[[Row], Any]] = {
    "usd": _usd,
    "usd_is_estimate": _usd_is_estimate,
    "tools": _tools,
    "failed_tools": _failed_tools,
}


def _of_conversations(loop: Loop) -> dict[str, _Values]:
    """Where there are several. They are numbered, since the name of one may be any text."""
    conversations = dict.fromkeys(step.conversation for step in loop.steps)
    if len(conversations) < 2:
        return {}
    numbers = {name: number for number, name in enumerate(filter(None, conversations), 1)}
    starts = set(run_starts(loop))
    return {
        "conversation": lambda: (numbers.get(step.conversation or "") for step in loop.steps),
        "starts_run": lambda: (position in starts for position in range(len(loop.steps))),
    }

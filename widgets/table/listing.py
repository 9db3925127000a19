"""Filtering and sorting a loop's rows, and which fields they have to go by."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...core.model.fields import FIELDS
from ...core.model.loop import Loop, once_per_loop
from ...core.model.records import DISCARD, ERROR, KEEP, OK, RUNNING, Cycle, Row
from ...core.text import words

_SAMPLED = 200  # rows at the end, and as many from all over, that decide which fields a loop has
_FIRST_SORTS = ("usd", "tokens", "input", "output", "score", "status")
_STATUS_RANKS = {ERROR: 0, DISCARD: 2, OK: 3, KEEP: 4, RUNNING: 5}
_RANK_OF_OTHER_STATUSES = 1
_STATUS_ALIASES = {"erro": ERROR, "errors": ERROR, "keeps": KEEP}


class Sort(NamedTuple):
    column: str  # a field's name, "tokens" or "status"
    is_descending: bool


class Listing(NamedTuple):
    """The rows that a table lists."""

    positions: Sequence[int]  # by place
    out_of: int  # rows
    sort: Sort | None = None
    is_filtered: bool = False


def listing_of(rows: Sequence[Row], query: str = "", sort: Sort | None = None) -> Listing:
    positions: Sequence[int] = range(len(rows))
    if query := query.strip().lower():
        positions = _matching(rows, query)
    if sort:
        positions = _sorted(rows, positions, sort)
    return Listing(positions, out_of=len(rows), sort=sort, is_filtered=bool(query))


def fields_of(rows: Sequence[Row]) -> set[str]:
    """The names of the titled fields that some of these rows have."""
    found: set[str] = set()
    for name, field in FIELDS.items():
        if field.title and not field.is_slow and any(field.value(row) is not None for row in rows):
            found.add(name)
    if any(row.label or (isinstance(row, Cycle) and row.commits) for row in rows):
        found.add("label")
    if any(row.usage.unsplit is not None for row in rows):
        found.add("unsplit")
    return found


@once_per_loop
def usual_fields(loop: Loop) -> set[str]:
    """Judged from a sample, so that a new row does not cost a look at all the others."""
    rows = loop.rows
    return fields_of([*rows[-_SAMPLED:], *rows[:: max(1, len(rows) // _SAMPLED)]])


def sortable(loop: Loop) -> list[str]:
    """The most telling first."""
    present = usual_fields(loop)
    names = [name for name, field in FIELDS.items() if field.sorts and name in present and name != "n"]
    names.append("status")
    if present & {"input", "output", "unsplit"}:
        names.append("tokens")
    first = [name for name in _FIRST_SORTS if name in names]
    return [*first, *(name for name in names if name not in first), "n"]


def _matching(rows: Sequence[Row], query: str) -> list[int]:
    """A status's name selects just that status; anything else is looked for in the row's text."""
    query = _STATUS_ALIASES.get(query, query)
    for status in words.STATUS_WORDS:
        if query in (status, words.status(status)):
            return [position for position, row in enumerate(rows) if row.status == status]
    return [position for position, row in enumerate(rows) if query in _searched_text(row)]


def _searched_text(row: Row) -> str:
    text = f"{row.label or ''}\n{row.reason or ''}\n{row.model or ''}\n{row.agent or ''}\n{row.commit or ''}"
    if row.status not in words.STATUS_WORDS:
        text += "\n" + row.status
    if row.calls:
        text += "\n" + " ".join(row.tools)
    if isinstance(row, Cycle) and row.commits:
        text += "\n" + "\n".join(commit.subject for commit in row.commits)
    return text.lower()


def _sorted(rows: Sequence[Row], positions: Sequence[int], sort: Sort) -> Sequence[int]:
    """Rows that tie keep their order, and those with no value go last."""
    if sort.column == "n":
        return positions[::-1] if sort.is_descending else positions
    keys = list(map(_sort_key(sort.column), rows))
    known = [position for position in positions if keys[position] is not None]
    unknown = [position for position in positions if keys[position] is None]
    return sorted(known, key=keys.__getitem__, reverse=sort.is_descending) + unknown


def _sort_key(column: str) -> Callable[[Row], Any]:
    if column == "status":
        return lambda row: _STATUS_RANKS.get(row.status, _RANK_OF_OTHER_STATUSES)
    if column == "tokens":
        return lambda row: row.usage.tokens
    if column == "usd":
        return lambda row: row.usage.usd
    field = FIELDS[column]
    if field.sorts == "largest first":
        return field.value

    def text(row: Row) -> str | None:
        value = field.value(row)
        return None if value is None else field.cell(value).lower()

    return text

"""Cycle traces: `rastros.jsonl`, with the course's keys or English ones."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any

from ...model.trace import Kind, status_of
from ...model.usage import CACHE_BESIDE_INPUT, find_usage, read_usage
from ...model.values import Record, amounts, moment, name, plain_key, real
from .base import RecordFormat

FIELD_OF = {
    key: field
    for field, keys in {
        "n": "ciclo cycle iteration",
        "label": "descricao description label",
        "seconds": "segundos seconds",
        "input": "tokensentrada inputtokens",
        "output": "tokenssaida outputtokens",
        "status": "status",
        "reason": "motivo reason",
        "time": "timestamp",
        "model": "model",
        "agent": "agent",
        "score": "metric",
        "usd": "costusd",
    }.items()
    for key in keys.split()
}
_USAGE_KEYS = CACHE_BESIDE_INPUT | {"usage"}


@lru_cache(maxsize=256)
def _fields(keys: tuple[str, ...]) -> dict[str, str]:
    """The key that holds each field."""
    return {FIELD_OF[plain]: key for key in reversed(keys) if (plain := plain_key(key)) in FIELD_OF}


def _is_row(keys: Iterable[str]) -> bool:
    fields = _fields(tuple(keys))
    return "input" in fields or "output" in fields or ("status" in fields and not {"n", "label"}.isdisjoint(fields))


class Cycles(RecordFormat):
    kind = Kind("cycles", "cycle", verdicts=True)
    retractable = True
    amid_prose = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        fields = _fields(tuple(record))
        return _is_row(record) and (
            "n" in fields
            or plain_key(fields.get("input", "")) == "tokensentrada"
            or ("status" in fields and status_of(record[fields["status"]]) in ("keep", "discard"))
        )

    def read_records(self, records: list[Record], lines: Sequence[int]) -> None:
        cells = _uniform_cells(records)
        if cells is None:
            rows = [(line, _by_field(record)) for line, record in zip(lines, records, strict=True) if _is_row(record)]
            lines = [line for line, _ in rows]
            fields = {field for _, row in rows for field in row}
            cells = {field: [row.get(field) for _, row in rows] for field in fields}
        counted = {field: cells[field] for field in ("n", "input", "output") if field in cells}
        self.trace.extend(
            len(lines),
            **self.checked_counts(lines, **counted),
            **{field: _column(field, values) for field, values in cells.items() if field not in counted},
        )


def _uniform_cells(records: list[Record]) -> dict[str, list[Any]] | None:
    """The cells of each field, taken a column at a time, if all records have the first one's keys."""
    first = records[0]
    if not _is_row(first) or not _USAGE_KEYS.isdisjoint(first) or sum(map(len, records)) != len(first) * len(records):
        return None
    try:
        by_key = {key: list(map(itemgetter(key), records)) for key in first}
    except KeyError:
        return None
    return {field: by_key[key] for field, key in _fields(tuple(first)).items()}


def _by_field(record: Record) -> Record:
    row = {field: record[key] for field, key in _fields(tuple(record)).items()}
    if not _USAGE_KEYS.isdisjoint(record) and (usage := find_usage(record)):
        row |= {field: value for field, value in read_usage(usage)._asdict().items() if value is not None}
    return row


def _column(field: str, values: list[Any]) -> Sequence[Any]:
    match field:
        case "seconds" | "usd":
            return amounts(values)
        case "time":
            return list(map(moment, values))
        case "score":
            return list(map(real, values))
        case "model" | "agent":
            return list(map(name, values))
        case _:
            return values

"""People's own JSON lines: `rastros.jsonl` and its like, with any keys that the vocabulary knows."""

from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from ...model.fields import Better, direction
from ...model.trace import Kind
from ...model.unread import UnreadCause
from ...model.values import Record, count, name, plain_key
from ..shape import Columns, Shape, shape_of
from .base import RecordFormat, has_counts

_VERDICTS = ("keep", "discard", "error")


def _shape(record: Record) -> Shape:
    return shape_of(tuple(record))


def _has_split(shape: Shape) -> bool:
    """Bare `input` and `output` are counts only beside a number or a status: many a prompt goes by those names."""
    return shape.surely_has("input", "output") or (
        shape.has("n", "status") and shape.has("input") and shape.has("output")
    )


def _has_numbers(record: Record, shape: Shape) -> bool:
    """Whether it has counts, known or not, at its top level."""
    loose = [record[shape.sources[field][1]] for field in ("input", "unsplit") if field in shape.sources]
    is_counted = any(count(value) is not None for value in loose)
    return (
        shape.surely_has("input", "output")
        or shape.is_export
        or (is_counted and (_has_split(shape) or shape.has("unsplit")))
    )


def _is_always_a_cycle(shape: Shape) -> bool:
    """Whether these keys make a cycle whatever their values."""
    if shape.numbers == "cycle":
        return (
            shape.surely_has("status", "input", "output")
            or shape.holds_usage
            or shape.has("unsplit")
            or shape.surely_has("usd")
            or _has_split(shape)
        )
    return "input" in shape.sources and plain_key(shape.sources["input"][1]) == "tokensentrada" and not shape.numbers


def is_surely_a_cycle(record: Record) -> bool:
    """Whether no other format need be asked: agents' records have a type, and none has a cycle's number."""
    return "type" not in record and _is_always_a_cycle(_shape(record))


def _is_cycle(record: Record, shape: Shape) -> bool:
    if _is_always_a_cycle(shape):
        return True
    status = shape.status_of(record) if shape.has("status") else "ok"
    if status == "error":
        is_of_steps = shape.numbers == "step" or shape.is_export
        return shape.surely_has("status") and _has_numbers(record, shape) and not is_of_steps
    is_described = shape.has("n", "label", "score", "commit") or shape.holds_usage
    return status in _VERDICTS and (is_described or _has_numbers(record, shape))


class Cycles(RecordFormat):
    kind = Kind("cycles", "cycle", verdicts=True)
    retractable = True
    amid_prose = False
    _better: Better | None = None  # as a line of settings gave it
    _score_name: str | None = None

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        shape = _shape(record)
        return _is_cycle(record, shape) or (
            shape.has("better") and shape.has("score", "score_name") and _is_setting(record)
        )

    def owns(self, record: Record) -> bool:
        return self._is_row(record, _shape(record))

    def _takes_all(self, shape: Shape) -> bool:
        """Whether every record with these keys is a row. A line with only sums may well be the loop's last word."""
        has_own_counts = any(
            shape.sources[field][0].is_exact for field in ("input", "output") if shape.surely_has(field)
        )
        is_described = shape.surely_has("status") and shape.has("n", "label")
        return (
            _is_always_a_cycle(shape)
            or shape.is_export
            or (shape.numbers != "step" and (has_own_counts or is_described))
        )

    def _is_row(self, record: Record, shape: Shape) -> bool:
        has_status = shape.surely_has("status") and shape.numbers != "step"
        is_attempt = has_status and (shape.has("score", "commit") or _has_numbers(record, shape))
        return self._takes_all(shape) or is_attempt or _is_cycle(record, shape)

    def read_records(self, records: list[Record], lines: Sequence[int]) -> None:
        shape = _shape(records[0])
        if self._takes_all(shape) and (cells := _uniform_cells(records)):
            self._add(self._columns(shape, cells, lines), len(lines))
            return
        rows: list[tuple[Shape, Record, int]] = []
        takes_all: dict[Shape, bool] = {}
        for record, line in zip(records, lines, strict=True):
            shape = _shape(record)
            if shape not in takes_all:
                takes_all[shape] = self._takes_all(shape)
            if takes_all[shape] or self._is_row(record, shape):
                rows.append((shape, record, line))
            elif has_counts(record):
                self.unread(line, UnreadCause.OTHER_FORMAT)
            elif _is_setting(record):
                self._add_mixed(rows)
                rows = []
                self._read_setting(record, shape)
        self._add_mixed(rows)

    def _read_setting(self, record: Record, shape: Shape) -> None:
        meaning, key = shape.sources["better"]
        self._better = meaning.read([record[key]])[0]
        named = [record[shape.sources[field][1]] for field in ("score_name", "score") if field in shape.sources]
        self._score_name = name(named[0]) if named and type(named[0]) is str else None

    def _columns(self, shape: Shape, cells: Columns, lines: Sequence[int]) -> Columns:
        return shape.read(cells, len(lines), lambda index, why: self.unread(lines[index], why))

    def _add_mixed(self, rows: list[tuple[Shape, Record, int]]) -> None:
        """Reads the rows of each shape together, and puts them back in their order."""
        of_shape: defaultdict[Shape, list[int]] = defaultdict(list)
        for index, (shape, _, _) in enumerate(rows):
            of_shape[shape].append(index)
        merged: dict[str, list[Any]] = {}
        for shape, indexes in of_shape.items():
            _, records, lines = zip(*map(rows.__getitem__, indexes), strict=True)
            cells = {key: list(map(itemgetter(key), records)) for key in shape.wanted_keys}
            for field, column in self._columns(shape, {**cells}, lines).items():
                whole = merged.setdefault(field, [0 if field in ("flags", "starts_run") else None] * len(rows))
                for index, value in zip(indexes, column, strict=True):
                    whole[index] = value
        self._add({**merged}, len(rows))

    def _add(self, columns: Columns, rows: int) -> None:
        for field, stated in (("better", self._better), ("score_name", self._score_name)):
            if stated:
                columns[field] = [own or stated for own in columns.get(field) or [None] * rows]
        self.trace.extend(rows, **columns)


class FlatLines(Cycles):
    """Lines with counts that no provider spells that way, and nothing yet to say that they are cycles."""

    kind = Kind("lines", "step")
    amid_prose = True
    takes_any_counts = True
    may_show_verdicts = True
    _has_unit = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return _has_numbers(record, _shape(record))

    def _takes_all(self, shape: Shape) -> bool:
        return shape.surely_has("input", "output") or shape.is_export

    def _is_row(self, record: Record, shape: Shape) -> bool:
        is_numbered = shape.has("n") and shape.surely_has("status")
        is_failure = shape.surely_has("status") and shape.has("unsplit", "input")
        return _has_numbers(record, shape) or is_numbered or is_failure or _is_cycle(record, shape)

    def _columns(self, shape: Shape, cells: Columns, lines: Sequence[int]) -> Columns:
        if not self._has_unit:
            self._has_unit = True
            self.become(self.kind._replace(unit=shape.likely_unit))
        return super()._columns(shape, cells, lines)


def _is_setting(record: Record) -> bool:
    """Whether it says which way the score should go."""
    source = _shape(record).sources.get("better")
    return source is not None and direction(source[0].read([record[source[1]]])[0]) is not None


def _uniform_cells(records: list[Record]) -> Columns | None:
    """The cells under each key, taken a column at a time, if all records have the first one's keys."""
    first = records[0]
    if sum(map(len, records)) != len(first) * len(records):
        return None
    try:
        return {key: list(map(itemgetter(key), records)) for key in first}
    except KeyError:
        return None

"""People's own JSON lines: `rastros.jsonl` and its like, with any keys that the vocabulary knows."""

from collections.abc import Sequence
from functools import lru_cache

from ..model.loop import Kind
from ..model.records import DISCARD, ERROR, KEEP, Better, Cycle
from ..model.unread import UnreadCause
from ..model.values import Record, count, name, plain_key
from .base import RecordFormat
from .cells import cell_reader
from .leftovers import has_counts
from .own_rows import OwnLine, OwnRows
from .shape import Shape, shape_of


class Cycles(OwnRows, RecordFormat):
    kind = Kind("cycles", "cycle", verdicts=True)
    is_retractable = True
    amid_prose = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        shape = shape_of(tuple(record))
        is_a_setting = shape.has("score", "score_name") and _stated_direction(record, shape) is not None
        return is_a_setting or _is_a_cycle(record, shape)

    def owns(self, record: Record) -> bool:
        return self._is_a_row(record, shape_of(tuple(record)))

    def read_records(self, records: Sequence[Record], lines: Sequence[int]) -> list[tuple[int, Record]]:
        if cycles := self._plain_cycles(records):
            self.recorder.add_rows(cycles)
            self.look_for_verdicts(cycles)
            return []
        rows: list[OwnLine] = []
        for record, line in zip(records, lines, strict=True):
            shape = shape_of(tuple(record))
            if self._is_a_row(record, shape):
                rows.append((shape, record, line))
            elif has_counts(record):
                self.unread(line, UnreadCause.OTHER_FORMAT)
            elif _stated_direction(record, shape):
                self.add_lines(rows)  # a setting holds for the rows below it
                rows = []
                self._read_setting(record, shape)
        self.add_lines(rows)
        return []

    def _plain_cycles(self, records: Sequence[Record]) -> list[Cycle] | None:
        """The short way through most long traces, in which each line is a whole cycle with the same keys."""
        if self.kind.unit != "cycle" or self.open_cycle or self.stated_better or self.stated_score_name:
            return None
        sets_of_keys = set(map(tuple, records))
        if len(sets_of_keys) != 1:
            return None
        shape = shape_of(sets_of_keys.pop())
        if shape.step_key or not _is_always_a_cycle(shape):
            return None
        return cell_reader(shape).read_plain_cycles(records)

    def _is_a_row(self, record: Record, shape: Shape) -> bool:
        """Once a file is known for cycles, less will do than it took to recognise it."""
        if _is_always_a_row(shape):
            return True
        has_status = shape.surely_has("status") and shape.numbers != "step"
        is_an_attempt = has_status and (shape.has("score", "commit") or _has_numbers(record, shape))
        return is_an_attempt or _is_a_cycle(record, shape)

    def _read_setting(self, record: Record, shape: Shape) -> None:
        self.stated_better = _stated_direction(record, shape)
        metric = shape.cell(record, "score_name" if shape.has("score_name") else "score")
        self.stated_score_name = name(metric) if type(metric) is str else None


class FlatLines(Cycles):
    """Lines with counts that no provider spells that way, and nothing yet to say that they are cycles."""

    kind = Kind("lines", "step")
    amid_prose = True
    takes_any_counts = True
    _has_unit = False

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return _has_numbers(record, shape_of(tuple(record)))

    def _is_a_row(self, record: Record, shape: Shape) -> bool:
        if _has_numbers(record, shape):
            return True
        is_a_failure = shape.surely_has("status") and shape.has("n", "unsplit", "input")
        return is_a_failure or _is_a_cycle(record, shape)

    def add_lines(self, lines: Sequence[OwnLine]) -> None:
        if lines and not self._has_unit:
            shape, _, _ = lines[0]
            self._has_unit = True
            self.become(self.kind._replace(unit=shape.likely_unit))
        super().add_lines(lines)


def is_surely_a_cycle(record: Record) -> bool:
    """Whether no other format need be asked: agents' records have a type, and none has a cycle's number."""
    return "type" not in record and _is_always_a_cycle(shape_of(tuple(record)))


def _is_a_cycle(record: Record, shape: Shape) -> bool:
    if _is_always_a_cycle(shape):
        return True
    if not shape.has("status"):
        return False
    status = shape.status_of(record)
    if status == ERROR:
        may_be_a_step = shape.numbers == "step" or shape.is_export
        return shape.surely_has("status") and _has_numbers(record, shape) and not may_be_a_step
    is_described = shape.has("n", "label", "score", "commit") or shape.holds_usage
    return status in (KEEP, DISCARD) and (is_described or _has_numbers(record, shape))


def _is_always_a_cycle(shape: Shape) -> bool:
    """Whether these keys make a cycle whatever their values."""
    if shape.numbers == "cycle":
        has_tokens = shape.holds_usage or shape.has("unsplit") or _has_split(shape)
        return has_tokens or shape.surely_has("status", "usd")
    is_the_courses = shape.has("input") and plain_key(shape.sources["input"].key) == "tokensentrada"
    return is_the_courses and shape.numbers is None


@lru_cache(maxsize=1024)
def _is_always_a_row(shape: Shape) -> bool:
    """In a file of cycles. A line with only sums, such as `total_input_tokens`, may well be the loop's last word."""
    if _is_always_a_cycle(shape) or shape.is_export:
        return True
    has_own_counts = any(shape.sources[field].is_exact for field in ("input", "output") if shape.surely_has(field))
    is_described = shape.surely_has("status") and shape.has("n", "label")
    return shape.numbers != "step" and (has_own_counts or is_described)


def _has_split(shape: Shape) -> bool:
    """Bare `input` and `output` are counts only beside a number or a status: many a prompt goes by those names."""
    if shape.surely_has("input", "output"):
        return True
    return shape.has("n", "status") and shape.has("input") and shape.has("output")


def _has_numbers(record: Record, shape: Shape) -> bool:
    """Whether it has counts, known or not, at its top level."""
    if shape.surely_has("input", "output") or shape.is_export:
        return True
    is_counted = any(count(shape.cell(record, field)) is not None for field in ("input", "unsplit"))
    return is_counted and (_has_split(shape) or shape.has("unsplit"))


def _stated_direction(record: Record, shape: Shape) -> Better | None:
    if not shape.has("better"):
        return None
    return shape.sources["better"].read(shape.cell(record, "better"))

"""Experiment logs with a score and no tokens: `results.tsv` (karpathy's and the course's) and pi-autoresearch's."""

from collections.abc import Callable, Sequence
from itertools import groupby

from ...model.fields import Better, direction
from ...model.trace import Kind
from ...model.values import Record, count, name, plain_key, text
from ..shape import Columns, Shape, shape_of
from ..vocabulary import Meaning, given, meaning_of
from .base import RecordFormat
from .table import Layout, TableFormat

# Healthy runs go 25 experiments without a keep.
_NO_KEEP = 30
_KEYS_OF_A_RUN = ("status", "description", "metric", "commit", "timestamp")
_NOT_THE_SCORE = {"memorygb", "delta", "guard", "run", "id", "branch", "notes", ""}
_DIRECTION: dict[str, Better] = {"valbpb": "lower", "novo": "higher"}  # as the two programs' own docs state it


def _as_experiments(columns: Columns, rows: int) -> Columns:
    """The description is the idea tried, not the error, and a crash logs a score of 0."""
    crashed = [status == "error" for status in columns["status"]]
    reasons, scores, labels = (columns.get(field) or [None] * rows for field in ("reason", "score", "label"))
    return columns | {
        "label": [text(label).strip() for label in labels],
        "reason": [reason or ("crash" if crash else None) for reason, crash in zip(reasons, crashed, strict=True)],
        "score": [None if crash else score for score, crash in zip(scores, crashed, strict=True)],
    }


def _with_a_score(shape: Shape) -> Shape:
    """Where no column has a score's name, the first with no other meaning is the metric."""
    unknown = [key for key in shape.keys if not meaning_of(key) and plain_key(key) not in _NOT_THE_SCORE]
    if unknown and not shape.has("score"):
        shape.sources["score"] = Meaning("score", given("score").read, 0, is_loose=True, is_exact=False), unknown[0]
    return shape


class AutoresearchTable(TableFormat):
    kind = Kind("autoresearch", "cycle", verdicts=True, no_keep=_NO_KEEP)

    @classmethod
    def header_shape(cls, names: tuple[str, ...]) -> Shape | None:
        shape = Shape(names)
        is_ours = shape.has("commit") and shape.surely_has("status") and not shape.is_export
        return _with_a_score(shape) if is_ours else None

    def row_test(self, layout: Layout) -> Callable[[list[str]], bool]:
        status = layout.index_of["status"]
        return lambda cells: cells[status] in ("keep", "discard", "crash", "erro")

    def is_note(self, cells: list[str], layout: Layout) -> bool:
        return not cells[layout.index_of["status"]].strip(" -:")

    def add_rows(self, columns: Columns, rows: int, layout: Layout) -> None:
        if "score" in columns:
            _, score_name = layout.shape.sources["score"]
            columns.setdefault("better", [_DIRECTION.get(plain_key(score_name))] * rows)
        self.trace.extend(rows, **_as_experiments(columns, rows))


class ScoreTable(AutoresearchTable):
    """What `--scores` names. The trace has the verdicts, so it needs none."""

    kind = Kind("scores", "cycle")

    @classmethod
    def header_shape(cls, names: tuple[str, ...]) -> Shape | None:
        shape = Shape(names)
        return _with_a_score(shape) if shape.has("n", "score", "commit") else None

    def row_test(self, layout: Layout) -> Callable[[list[str]], bool]:
        return lambda cells: cells[0].isdigit()

    def is_note(self, cells: list[str], layout: Layout) -> bool:
        if "n" in layout.index_of:
            return count(cells[layout.index_of["n"]]) is None
        return not any(character.isdigit() for cell in cells for character in cell)


class PiAutoresearch(RecordFormat):
    kind = Kind("pi-autoresearch", "cycle", verdicts=True, no_keep=_NO_KEEP)
    amid_prose = False
    _score_name: str | None = None
    _direction: Better = "lower"
    _segment = 0

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        is_config = record.get("type") == "config" and "metricName" in record
        return is_config or {"run", "metric", "status"} <= record.keys()

    def read_records(self, records: list[Record], lines: Sequence[int]) -> None:
        for are_runs, group in groupby(zip(records, lines, strict=True), lambda pair: _is_run(pair[0])):
            alike, their_lines = map(list, zip(*group, strict=True))
            (self._add_runs if are_runs else super().read_records)(alike, their_lines)

    def read_record(self, record: Record) -> None:
        if record.get("type") == "config":
            self._score_name = name(record.get("metricName"))
            self._direction = direction(record.get("bestDirection")) or "lower"
            self._segment += 1

    def _add_runs(self, runs: list[Record], lines: Sequence[int]) -> None:
        trace, rows = self.trace, len(runs)
        cells = {key: [run.get(key) for run in runs] for key in _KEYS_OF_A_RUN} | {
            "cycle": [run["run"] for run in runs]
        }
        columns = shape_of(tuple(cells)).read(cells, rows, lambda index, why: self.unread(lines[index], why))
        for field, value in (("score_name", self._score_name), ("better", self._direction), ("segment", self._segment)):
            columns[field] = [value] * rows
        is_new_segment = trace.rows > 0 and trace.segment[trace.rows - 1] != self._segment
        trace.extend(rows, **_as_experiments(columns, rows), starts_run=[is_new_segment] + [False] * (rows - 1))


def _is_run(record: Record) -> bool:
    return "run" in record and "type" not in record

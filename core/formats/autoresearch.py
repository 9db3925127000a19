"""Experiment logs with a score and no tokens: `results.tsv` (karpathy's and the course's) and pi-autoresearch's."""

from ..model.loop import Kind
from ..model.records import ERROR, Better, Cycle
from ..model.values import Record, count, direction, name, plain_key
from .base import RecordFormat
from .own_rows import OwnRows
from .shape import Shape, shape_of
from .table import Header, TableFormat
from .vocabulary import meaning_of

_NO_KEEP = 30  # healthy runs go 25 experiments without a keep
_NOT_THE_SCORE = {"memorygb", "delta", "guard", "run", "id", "branch", "notes", ""}
_DIRECTION: dict[str, Better] = {"valbpb": "lower", "novo": "higher"}  # as the two programs' own docs state it
_KEYS_OF_A_RUN = ("status", "description", "metric", "commit", "timestamp")


class AutoresearchTable(TableFormat):
    kind = Kind("autoresearch", "cycle", verdicts=True, no_keep=_NO_KEEP)
    may_have_steps = False

    @classmethod
    def shape_of_header(cls, names: tuple[str, ...]) -> Shape | None:
        shape = Shape(names)
        is_ours = shape.has("commit") and shape.surely_has("status") and not shape.is_export
        return _with_a_score(shape) if is_ours else None

    def is_usual_row(self, cells: list[str], header: Header) -> bool:
        return cells[header.index_of["status"]] in ("keep", "discard", "crash", "erro")

    def is_remark(self, cells: list[str], header: Header) -> bool:
        return not cells[header.index_of["status"]].strip(" -:")

    def amend(self, told: Record, shape: Shape) -> None:
        super().amend(told, shape)
        if shape.has("score") and "better" not in told:
            told["better"] = _DIRECTION.get(plain_key(shape.sources["score"].key))
        _amend_a_crash(told)


class ScoreTable(AutoresearchTable):
    """What `--scores` names. The trace has the verdicts, so this needs none."""

    kind = Kind("scores", "cycle")

    @classmethod
    def shape_of_header(cls, names: tuple[str, ...]) -> Shape | None:
        shape = Shape(names)
        return _with_a_score(shape) if shape.has("n", "score", "commit") else None

    def is_usual_row(self, cells: list[str], header: Header) -> bool:
        return cells[0].isdigit()

    def is_remark(self, cells: list[str], header: Header) -> bool:
        if "n" in header.index_of:
            return count(cells[header.index_of["n"]]) is None
        return not any(map(str.isdigit, "".join(cells)))


class PiAutoresearch(OwnRows, RecordFormat):
    kind = Kind("pi-autoresearch", "cycle", verdicts=True, no_keep=_NO_KEEP)
    amid_prose = False
    stated_better = "lower"
    _segment = 0

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        is_config = record.get("type") == "config" and "metricName" in record
        return is_config or {"run", "metric", "status"} <= record.keys()

    def read_record(self, record: Record) -> None:
        if record.get("type") == "config":
            self.stated_score_name = name(record.get("metricName"))
            self.stated_better = direction(record.get("bestDirection")) or "lower"
            self._segment += 1
        elif "run" in record and "type" not in record:
            cells = {key: record.get(key) for key in _KEYS_OF_A_RUN} | {"cycle": record["run"]}
            self.recorder.add_row(self.row(Cycle, shape_of(tuple(cells)), cells, self.line))

    def amend(self, told: Record, shape: Shape) -> None:
        super().amend(told, shape)
        rows = self.recorder.rows
        told["segment"] = self._segment
        told["starts_run"] = bool(rows) and rows[-1].segment != self._segment
        if label := told["label"]:
            told["label"] = label.strip() or None
        _amend_a_crash(told)


def _amend_a_crash(told: Record) -> None:
    """Its description is the idea that was tried, not the error, and it logs a score of 0."""
    if told["status"] == ERROR:
        told["reason"] = told.get("reason") or "crash"
        told["score"] = None


def _with_a_score(shape: Shape) -> Shape:
    """Where no column has a score's name, the first with no other meaning is the metric."""
    unknown = [key for key in shape.keys if not meaning_of(key) and plain_key(key) not in _NOT_THE_SCORE]
    if shape.has("score") or not unknown:
        return shape
    return Shape(shape.keys, score_key=unknown[0])

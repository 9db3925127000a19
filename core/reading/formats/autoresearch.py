"""Experiment logs with a score and no tokens: `results.tsv` (karpathy's and the course's) and pi-autoresearch's."""

from ...model.fields import Better, Row
from ...model.trace import Kind, status_of
from ...model.values import Record, count, moment, name, plain_key, real, text
from .base import RecordFormat
from .cycles import FIELD_OF
from .table import Layout, TableFormat

# Healthy runs go 25 experiments without a keep.
_NO_KEEP = 30
_READ = ("n", "status", "label", "score", "commit", "base", "time")
_NOT_THE_SCORE = {"commit", "base", "memorygb", ""}
_DIRECTION: dict[str, Better] = {"valbpb": "lower", "lower": "lower", "novo": "higher", "higher": "higher"}


def _experiment(n: object, status: str, label: object, score: object) -> Row:
    row = Row(count(n), status=status, label=text(label).strip())
    if status == "error":
        # The description is the idea tried, not the error, and a crash logs a score of 0.
        row.reason = "crash"
    else:
        row.score = real(score)
    return row


class AutoresearchTable(TableFormat):
    kind = Kind("autoresearch", "cycle", verdicts=True, no_keep=_NO_KEEP)
    free_text = "label"

    @classmethod
    def header_fields(cls, keys: list[str]) -> dict[str, int] | None:
        if "commit" not in keys or "status" not in keys:
            return None
        index_of = {FIELD_OF[key]: index for index, key in enumerate(keys) if key in FIELD_OF}
        others = [index for index, key in enumerate(keys) if key not in FIELD_OF and key not in _NOT_THE_SCORE]
        scores = [index for index, key in enumerate(keys) if key in _DIRECTION] or others
        index_of |= {key: keys.index(key) for key in ("commit", "base") if key in keys}
        return {"score": scores[0]} | index_of if scores else index_of

    def is_row(self, cells: list[str], layout: Layout) -> bool:
        return cells[layout.index_of["status"]] in ("keep", "discard", "crash", "erro")

    def is_note(self, cells: list[str], layout: Layout) -> bool:
        return not cells[layout.index_of["status"]].strip()

    def read_rows(self, cells: dict[str, tuple[str, ...]], lines: list[int], layout: Layout) -> None:
        score_name = name(layout.names[layout.index_of["score"]]) if "score" in cells else None
        direction = _DIRECTION.get(plain_key(score_name or ""))
        columns = (cells.get(field, ("",) * len(lines)) for field in _READ)
        for n, status, label, score, commit, base, time in zip(*columns, strict=True):
            row = _experiment(n or None, status_of(status), label, score)
            row.score_name, row.better = score_name, direction
            row.commit, row.base, row.time = name(commit.strip(" -")), real(base), moment(time)
            self.trace.append(row)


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

    def read_record(self, record: Record) -> None:
        if record.get("type") == "config":
            self._score_name = name(record.get("metricName"))
            self._direction = _DIRECTION.get(text(record.get("bestDirection")), "lower")
            self._segment += 1
        elif "run" in record and "type" not in record:
            status = "discard" if record.get("status") == "checks_failed" else status_of(record.get("status"))
            row = _experiment(record["run"], status, record.get("description"), record.get("metric"))
            row.score_name, row.better, row.time = self._score_name, self._direction, moment(record.get("timestamp"))
            row.segment, row.commit = self._segment, name(record.get("commit"))
            self.trace.append(row, conversation=str(self._segment))

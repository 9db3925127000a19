"""Reports for programs: JSON and CSV."""

import csv
from collections.abc import Iterable, Iterator
from typing import Any, TextIO, cast

import orjson

from ..findings.compare import Comparison
from ..live.snapshot import snapshot_of
from ..model.values import Record
from .fields import NIGHT_FIELDS, night_fields, overview_totals, report_fields
from .model import Overview, Report
from .rows import ExportedRows, names_of

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def write_json(subject: Report | Overview, out: TextIO) -> None:
    if isinstance(subject, Report):
        fields = report_fields(subject, with_rows=True)
    else:
        fields = {"loops": map(_one_of_several, subject.reports), "totals": overview_totals(subject)}
    _write_object(fields, out)
    out.write("\n")


def _one_of_several(report: Report) -> Record:
    problem = report.snapshot.problem if report.snapshot.is_broken else None
    return {"name": report.name, "problem": problem, **report_fields(report)}


def write_comparison(comparison: Comparison, out: TextIO) -> None:
    a, b = (report_fields(Report(snapshot_of(side.name, side.loop, side.settings))) for side in comparison)
    _write_object({"a": a, "b": b, "change": comparison.changes(), "note": comparison.note()}, out)
    out.write("\n")


def _write_object(fields: Record, out: TextIO) -> None:
    """A member a line. An iterator is written as it goes, since it may have a million items."""
    out.write("{")
    for index, (key, value) in enumerate(fields.items()):
        out.write(f',\n "{key}": ' if index else f'"{key}": ')
        if isinstance(value, Iterator):
            _write_list(cast(Iterator[Record], value), out)
        else:
            out.write(_as_json(value))
    out.write("}")


def _write_list(items: Iterable[Record], out: TextIO) -> None:
    out.write("[")
    for index, item in enumerate(items):
        out.write("," + _as_json(item) if index else _as_json(item))
    out.write("]")


def _as_json(value: object) -> str:
    """An iterator within it becomes a list."""
    return orjson.dumps(value, default=list).decode()


def write_csv(subject: Report | Overview, out: TextIO) -> None:
    """For several loops, the rows of all, with the loop's name and the fields that any of them has."""
    rows: Iterable[Record]
    if isinstance(subject, Overview):
        loops = [(report.name, ExportedRows(report.loop)) for report in subject.reports]
        names = ["loop", *names_of(own_rows for _, own_rows in loops)]
        rows = (row | {"loop": name} for name, own_rows in loops for row in own_rows)
    elif subject.history:
        names, rows = list(NIGHT_FIELDS), map(night_fields, subject.history.nights)
    else:
        rows = ExportedRows(subject.loop)
        names = rows.names
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(names)
    writer.writerows([_inert(row.get(name)) for name in names] for row in rows)


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet will not take for a formula. Numbers stay as they are."""
    if isinstance(cell, tuple):
        cell = " ".join(cast(tuple[str, ...], cell))
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return "'" + cell
    return cell

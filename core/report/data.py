"""Reports for programs: JSON and CSV."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, TextIO

import orjson

from ..model.values import Record
from .model import Overview, Report
from .rows import BATCH, Columns, names_of

if TYPE_CHECKING:
    from ..analysis.compare import Comparison

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def _write_members(fields: Record, out: TextIO) -> None:
    """Streams the iterators."""
    for index, (key, value) in enumerate(fields.items()):
        out.write((",\n " if index else "") + f'"{key}": ')
        if isinstance(value, Iterator):
            _write_list(fields[key], out)
        else:
            out.write(orjson.dumps(value).decode())


def _write_object(fields: Record, out: TextIO) -> None:
    out.write("{")
    _write_members(fields, out)
    out.write("}")


def _write_list(items: Iterable[Record], out: TextIO) -> None:
    out.write("[")
    separator = ""
    while batch := list(islice(items, BATCH)):
        out.write(separator + orjson.dumps(batch)[1:-1].decode())
        separator = ","
    out.write("]")


def write_json(subject: Report | Overview, out: TextIO) -> None:
    if isinstance(subject, Overview):
        _write_overview(subject, out)
    else:
        _write_object(subject.fields(with_rows=True), out)
    out.write("\n")


def _write_overview(overview: Overview, out: TextIO) -> None:
    out.write('{"loops": [')
    for index, report in enumerate(overview.reports):
        out.write(",\n" if index else "")
        problem = report.snapshot.problem if report.snapshot.is_broken else None
        _write_object({"name": report.name, "problem": problem} | report.fields(), out)
    out.write("],\n ")
    _write_members({"totals": overview.total_fields()}, out)
    out.write("}")


def write_comparison(comparison: "Comparison", out: TextIO) -> None:
    out.write("{")
    for key, side in (("a", comparison.a), ("b", comparison.b)):
        out.write(f'"{key}": ')
        _write_object(Report.of(side).fields(), out)
        out.write(",\n ")
    _write_members({"change": comparison.changes(), "note": comparison.note()}, out)
    out.write("}\n")


def _inert(cell: str | tuple[str, ...] | None) -> str | None:
    """Text that a spreadsheet will not take for a formula."""
    cell = " ".join(cell) if isinstance(cell, tuple) else cell
    return "'" + cell if cell and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def _csv_rows(columns: Columns, names: list[str]) -> Iterator[tuple[Any, ...]]:
    cells: list[list[Any]] = []
    for name in names:
        values: list[Any] = columns.get(name) or [None] * len(columns["n"])
        is_text = isinstance(next((value for value in values if value), None), str | tuple)
        cells.append(list(map(_inert, values)) if is_text else values)
    return zip(*cells, strict=True)


def write_csv(subject: Report | Overview, out: TextIO) -> None:
    """For several loops, the rows of all, with the loop's name and the fields that any of them has."""
    reports, first = ([subject], []) if isinstance(subject, Report) else (subject.reports, ["loop"])
    names = [*first, *names_of(report.rows for report in reports)]
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(names)
    for report in reports:
        for columns in report.rows.batches():
            writer.writerows(_csv_rows(columns | {"loop": [report.name] * len(columns["n"])}, names))

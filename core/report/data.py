"""Reports for programs: JSON and CSV. docs/json.md has the fields."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TextIO

import orjson

from ..analysis.alerts import Alert
from ..analysis.breakdown import UNATTRIBUTED, Spending
from ..analysis.compare import MEASURES, Comparison
from ..analysis.fold import Summary
from ..analysis.pace import burn
from ..model.fields import COMPACTED
from ..model.trace import Trace
from ..model.values import Record
from ..wording import phrases

_BATCH = 4096
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def row_batches(summary: Summary) -> Iterator[dict[str, list[Any]]]:
    """The rows, some thousands at a time, as a list for each field."""
    for start in range(0, max(1, summary.rows), _BATCH):
        yield _columns(summary, start, min(summary.rows, start + _BATCH))


def _columns(summary: Summary, start: int, stop: int) -> dict[str, list[Any]]:
    trace = summary.trace
    numbers = trace.n.values(start, stop)
    columns = {
        "n": list(map(trace.number, range(start, stop))) if None in numbers else numbers,
        "input": trace.input.values(start, stop),
        "output": trace.output.values(start, stop),
        "seconds": trace.seconds.values(start, stop),
        "status": trace.status_words(start, stop),
        "label": trace.label.values(start, stop),
        "reason": trace.reason.values(start, stop),
    }
    for field in ("score", "model", "agent", "tools", "failed_tools", "cache_read", "usd"):
        if column := getattr(trace, field):
            columns[field] = column.values(start, stop)
    if trace.model and summary.rows_are_steps:
        columns["compacted"] = [bool(flags & COMPACTED) for flags in trace.flags[start:stop]]
    return columns


def alert_fields(trace: Trace, alert: Alert, message: str) -> Record:
    return {
        "kind": alert.kind,
        "first": trace.number(alert.first),
        "last": trace.number(alert.last),
        "message": message,
        "active": alert.active,
        "critical": alert.is_critical,
    }


def _totals(summary: Summary) -> Record:
    totals, judged = summary.totals, summary.has_verdicts
    plain = ("rows", "keeps", "errors", "input", "output", "tokens", "tokens_per_keep")
    return {field: getattr(totals, field) for field in plain} | {
        "tokens_since_keep": totals.tokens_since_keep if judged else None,
        "rows_without_tokens": totals.rows_without_tokens,
        "usd": totals.usd,
        "usd_per_keep": totals.usd_per_keep,
        "usd_is_estimate": totals.with_estimated_usd > 0,
        "usd_is_floor": totals.usd_is_floor,
        "tokens_are_floor": totals.tokens is not None and totals.is_floor,
        "peak_input": totals.peak_input,
        "cached_share": totals.cached_share,
        "longest_dry_spell": totals.longest_dry_spell if judged else None,
        "best_score": summary.best_score,
    }


def _growth(summary: Summary) -> Record | None:
    growth = summary.growth
    if not summary.rows_are_steps:
        return None
    return {
        "multiple": growth.multiple,
        "per_step": growth.per_step,
        "steps_left": summary.steps_left,
        "resent": growth.resent if growth.first else None,
        "resent_share": growth.resent_share,
        "shape": growth.shape,
        "drops": growth.drops,
    }


def _spending(summary: Summary, table: dict[str | None, Spending], names: dict[str | None, str]) -> list[Record]:
    known = summary.totals.tokens is not None
    return [
        {"name": names.get(key, key), "rows": each.rows}
        | {field: getattr(each, field) if known else None for field in ("input", "output", "tokens")}
        for key, each in sorted(table.items(), key=lambda item: -item[1].tokens)
    ]


def _breakdown(summary: Summary) -> Record:
    breakdown = summary.breakdown
    unknown = {} if summary.rows_are_steps else {"context_added": None}
    return {
        "models": _spending(summary, breakdown.models, {}),
        "agents": _spending(summary, breakdown.agents, {None: "main", UNATTRIBUTED: "unattributed"}),
        "tools": [{"name": name} | use._asdict() | unknown for name, use in breakdown.busiest_tools()],
    }


def _report(summary: Summary) -> Record:
    """Everything but the rows. The lists that can be long are iterators."""
    trace, window = summary.trace, summary.window
    return {
        "format": trace.kind.name if trace.kind else None,
        "unit": trace.kind.unit if trace.kind else None,
        "totals": _totals(summary),
        "growth": _growth(summary),
        "window": window and window._asdict(),
        "budget": burn(summary)._asdict() if summary.settings.budget else None,
        "breakdown": _breakdown(summary),
        "alerts": (alert_fields(trace, alert, phrases.message(summary, alert)) for alert in summary.reported_alerts()),
        "unread": (each._asdict() for each in trace.unread.listed()),
    }


def _write_object(fields: Record, out: TextIO) -> None:
    """Streams the iterators, so that a million rows are never in memory as objects."""
    for index, (key, value) in enumerate(fields.items()):
        out.write((",\n " if index else "{") + f'"{key}": ')
        if isinstance(value, Iterator):
            _write_list(fields[key], out)
        elif key in ("a", "b"):
            _write_object(value, out)
        else:
            out.write(orjson.dumps(value).decode())
    out.write("}")


def _write_list(items: Iterable[Record], out: TextIO) -> None:
    out.write("[")
    separator = ""
    while batch := list(islice(items, _BATCH)):
        out.write(separator + orjson.dumps(batch)[1:-1].decode())
        separator = ","
    out.write("]")


def write_json(summary: Summary, out: TextIO) -> None:
    rows = (
        dict(zip(columns, values, strict=False))
        for columns in row_batches(summary)
        for values in zip(*columns.values(), strict=True)
    )
    report = _report(summary)
    _write_object({"format": report["format"], "unit": report["unit"], "rows": rows} | report, out)
    out.write("\n")


def write_comparison(comparison: Comparison, out: TextIO) -> None:
    change = {measure.key: comparison.change(measure) for measure in MEASURES}
    _write_object(
        {"a": _report(comparison.a), "b": _report(comparison.b), "change": change, "note": comparison.note()}, out
    )
    out.write("\n")


def _inert(cell: str | tuple[str, ...] | None) -> str | None:
    """Text that a spreadsheet will not take for a formula."""
    cell = " ".join(cell) if isinstance(cell, tuple) else cell
    return "'" + cell if cell and cell.lstrip().startswith(_FORMULA_STARTS) else cell


def write_csv(summary: Summary, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    for index, columns in enumerate(row_batches(summary)):
        if not index:
            writer.writerow(columns)
        for field in columns.keys() & {"status", "label", "reason", "model", "agent", "tools", "failed_tools"}:
            columns[field] = list(map(_inert, columns[field]))
        writer.writerows(zip(*columns.values(), strict=True))

"""What `looptop report --json` writes."""

from ...model.fields import INPUT_IS_FLOOR, USD_IS_ESTIMATE, USD_IS_FLOOR
from ...model.shares import Adjustment, Share
from ...model.trace import Kind
from ...model.unread import UnreadCause
from ...model.values import Record, amount, count, records, text
from ...model.values import record as as_record
from ..registry import FORMATS
from ..shape import Columns, mark_subagents, shape_of
from .base import RecordFormat


class SavedReport(RecordFormat):
    kind = Kind("report", "cycle")

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return {"format", "unit", "rows", "totals"} <= record.keys()

    def read_record(self, record: Record) -> None:
        rows = records(record.get("rows")) if self.recognises(record, False) else []
        if not rows:
            return
        totals, start = as_record(record["totals"]), self.trace.rows
        if not start:
            self.become(self._kind_of(record))
        shape = shape_of(tuple(rows[0]))
        faults: set[UnreadCause] = set()
        cells = {key: [row.get(key) for row in rows] for key in shape.wanted_keys}
        columns = shape.read(cells, len(rows), lambda _, why: faults.add(why))
        for why in sorted(faults, key=str):
            self.unread(self.line, why)
        if self.kind.unit == "step" and not shape.has("aside"):
            mark_subagents(columns, rows[0].get("agent"))
        _mark_what_is_unsure(columns, len(rows), totals)
        self.trace.extend(len(rows), **columns)
        self._add_what_no_row_carries(totals, start)
        window = as_record(record.get("window"))
        if window.get("source") == "trace":
            self.trace.set_window(self.trace.model[self.trace.rows - 1], count(window.get("tokens")))

    def _kind_of(self, report: Record) -> Kind:
        first = FORMATS.get(text(report["format"]), SavedReport).kind
        has_verdicts = as_record(report["totals"]).get("longest_dry_spell") is not None
        return Kind(self.kind.name, "step" if report["unit"] == "step" else "cycle", has_verdicts, first.no_keep)

    def _add_what_no_row_carries(self, totals: Record, start: int) -> None:
        trace, stop = self.trace, self.trace.rows
        tokens = (count(totals.get("input")) or 0) - trace.input.total(start, stop)
        output = (count(totals.get("output")) or 0) - trace.output.total(start, stop)
        cached = round((amount(totals.get("cached_share")) or 0) * (count(totals.get("input")) or 0))
        cache_read = cached - trace.cache_read.total(start, stop) if tokens else 0
        usd = None if totals.get("usd_is_estimate") else amount(totals.get("usd"))
        usd_of_rows = trace.usd.total(start, stop)
        if tokens > 0 or output > 0 or (usd or 0) > usd_of_rows + 1e-6:
            share = Share(trace.model[stop - 1], max(0, tokens), max(0, output), max(0, min(cache_read, tokens)))
            unpriced = [position for position in range(start, stop) if trace.usd[position] is None]
            settles = () if usd is None else tuple(unpriced)
            trace.adjust(Adjustment(stop - 1, (share,), usd and max(0, usd - usd_of_rows), settles))


def _mark_what_is_unsure(columns: Columns, rows: int, totals: Record) -> None:
    """A report says this of its totals alone, so the last row stands for all."""
    flags = list(columns.get("flags") or [0] * rows)
    if totals.get("tokens_are_floor"):
        flags[-1] |= INPUT_IS_FLOOR
    if "steps" in columns and totals.get("usd_is_estimate") and not any(each & USD_IS_ESTIMATE for each in flags):
        flags = [each | USD_IS_ESTIMATE for each in flags]
    if "steps" in columns and totals.get("usd_is_floor"):
        flags[-1] |= USD_IS_FLOOR
    columns["flags"] = flags

"""What `looptop report --json` writes."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..model.loop import Kind
from ..model.records import Cycle, Row, Step
from ..model.usage import UNKNOWN, ClientTotal, Share, Usage, add_up
from ..model.values import Record, amount, count, name, records, text
from ..model.values import record as as_record
from .base import RecordFormat
from .own_rows import OwnRows, mark_a_subagent
from .registry import own_format
from .shape import Shape, shape_of
from .usage_reading import total_of

_ROUNDING = 1e-6  # dollars


class SavedReport(OwnRows, RecordFormat):
    kind = Kind("report", "cycle")
    _main_agent: str | None = None

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return {"format", "unit", "rows", "totals"} <= record.keys()

    def read_record(self, record: Record) -> None:
        lines = records(record.get("rows")) if self.recognises(record, False) else []
        if not lines:
            return
        start = len(self.recorder.rows)
        if start == 0:
            self.become(self._kind_of(record))
        totals = as_record(record["totals"])
        rows = _marked_as_unsure(self._rows(lines), totals)
        self.recorder.add_rows(rows)
        self._add_what_no_row_carries(rows, record, start)
        window = as_record(record.get("window"))
        if window.get("source") == "trace":
            self.recorder.set_window(rows[-1].model, count(window.get("tokens")))

    def amend(self, told: Record, shape: Shape) -> None:
        if self.kind.unit == "step":
            mark_a_subagent(told, self._main_agent)

    def _kind_of(self, report: Record) -> Kind:
        made_from = own_format(text(report["format"])) or SavedReport
        return self.kind._replace(
            unit="step" if report["unit"] == "step" else "cycle",
            verdicts=as_record(report["totals"]).get("longest_dry_spell") is not None,
            no_keep=made_from.kind.no_keep,
        )

    def _rows(self, lines: list[Record]) -> list[Row]:
        self._main_agent = lines[0].get("agent")
        row_type = Step if self.kind.unit == "step" else Cycle
        unread, listed_before = self.recorder.unread, len(self.recorder.unread)
        rows: list[Row] = [self.row(row_type, shape_of(tuple(line)), line, self.line) for line in lines]
        unread[listed_before:] = dict.fromkeys(unread[listed_before:])  # all are of one line, so each cause once
        return rows

    def _add_what_no_row_carries(self, rows: Sequence[Row], report: Record, start: int) -> None:
        """Such as a compaction call, or the dollars of a client that gives them only for a whole run."""
        totals = as_record(report["totals"])
        of_rows = add_up(row.usage for row in rows)
        tokens_in = count(totals.get("input")) or 0
        cache_read = round((amount(totals.get("cached_share")) or 0) * tokens_in)
        beyond = Usage(tokens_in, count(totals.get("output")) or 0, cache_read).minus(of_rows)
        beyond = replace(beyond, cache_read=min(beyond.cache_read or 0, beyond.input or 0))
        usd = None if totals.get("usd_is_estimate") else amount(totals.get("usd"))
        if not beyond.tokens and (usd or 0) <= (of_rows.usd or 0) + _ROUNDING:
            return
        stop = start + len(rows)
        shares = [Share(rows[-1].model, beyond)]
        if usd is None:
            self.recorder.total_of_rows(start, ClientTotal(tuple(shares)), range(stop, stop))
        elif all(row.usage.usd is not None for row in rows):
            usd_beyond = max(0, usd - (of_rows.usd or 0))
            self.recorder.total_of_rows(start, ClientTotal(tuple(shares), usd_beyond), range(stop, stop))
        else:  # the dollars are also those of the rows that have none
            shares += [Share(row.model, row.usage) for row in rows]
            total = _as_broken_down(total_of(shares, usd), as_record(report.get("breakdown")))
            self.recorder.total_of_rows(start, total, range(start, stop))


def _as_broken_down(total: ClientTotal, breakdown: Record) -> ClientTotal:
    """With the tokens and dollars that the report gives for each model, if those are all of it."""
    of_model = {share.model: share.usage for share in total.shares}
    shares: list[Share] = []
    for part in records(breakdown.get("models")):
        model = name(part.get("name"))
        usage = replace(
            of_model.get(model, UNKNOWN),
            input=count(part.get("input")),
            output=count(part.get("output")),
            usd=amount(part.get("usd")),
        )
        if usage.tokens or usage.usd:
            shares.append(Share(model, usage))
    whole, parts = add_up(of_model.values()), add_up(share.usage for share in shares)
    has_all_tokens = (parts.input, parts.output, parts.cache_read) == (whole.input, whole.output, whole.cache_read)
    has_all_dollars = abs((parts.usd or 0) - (total.usd or 0)) < _ROUNDING
    return replace(total, shares=tuple(shares)) if has_all_tokens and has_all_dollars else total


def _marked_as_unsure(rows: list[Row], totals: Record) -> list[Row]:
    """A report says this of its totals alone, so the last row stands for all."""
    are_made_of_steps = isinstance(rows[0], Cycle) and rows[0].step_count is not None
    if are_made_of_steps and totals.get("usd_is_estimate") and not any(row.usage.usd_is_estimate for row in rows):
        rows = [_marked(row, usd_is_estimate=True) for row in rows]
    if are_made_of_steps and totals.get("usd_is_floor"):
        rows[-1] = _marked(rows[-1], usd_is_floor=True)
    if totals.get("tokens_are_floor"):
        rows[-1] = _marked(rows[-1], input_is_floor=True)
    return rows


def _marked(row: Row, **marks: bool) -> Row:
    return replace(row, usage=replace(row.usage, **marks))

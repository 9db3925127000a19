"""`claude -p --output-format json`: each result is a cycle. A stream ends each turn with such a result too."""

from typing import Any

from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.drafts import TurnDraft
from ...formats.recorder import Recorder
from ...formats.usage_reading import read_call, read_usage
from ...model.loop import Kind
from ...model.records import ERROR, Cycle
from ...model.sessions import Ending
from ...model.usage import ClientTotal, Share, add_up
from ...model.values import Record, amount, moment, name, records
from ...model.values import record as as_record
from ..unknown_lines import note_turn_without_counts
from .failures import Stop, read_quota, stop_of_result
from .totals import ResultTotals, running_total, tokens_of


class ClaudeResults(RecordFormat):
    kind = Kind("claude-json", "cycle")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._last_session: str | None = None

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        kind = record.get("type")
        if kind == "result" and ("subtype" in record or "modelUsage" in record):
            return True
        # The array of a verbose run holds the same messages as a stream. Only the brackets tell them apart.
        return in_array and "session_id" in record and kind in ("system", "assistant", "user")

    def read_record(self, record: Record) -> None:
        kind = record.get("type")
        if kind == "result":
            self._read_result(record)
        elif kind == "rate_limit_event":
            read_quota(self.recorder, as_record(record.get("rate_limit_info")), moment(record.get("written_at")))

    def _read_result(self, result: Record) -> None:
        added = added_by(result, self.recorder)
        if added is None:
            return
        stop = stop_of_result(result)
        cycle = Cycle(**row_fields(result, added, stop))
        if cycle.usage.tokens is None and not stop:
            note_turn_without_counts(self.recorder)
        session = name(result.get("session_id"))
        speaker = self.recorder.speaker(session or "")

        # A background task that ends sets the agent off again, with a second result for the same prompt.
        is_second_result = is_set_off_by_task(result) or not (cycle.usage.tokens or stop)
        first_part = speaker.latest_turn.row if speaker.latest_turn else None
        if is_second_result and first_part and session and session == self._last_session:
            cycle = _continued(first_part, cycle)
        else:
            speaker.describe(headless=True, may_ask=False)
            speaker.prompted(None)
        speaker.whole_turn(cycle)
        end_turn(speaker.turn(None), result, stop, self.recorder)
        self._last_session = session


def added_by(result: Record, recorder: Recorder) -> ClientTotal | None:
    """None for a result that has been read before."""
    totals = recorder.memory(ResultTotals)
    if totals.is_repeat(result):
        return None
    now = running_total(result, recorder)
    own = read_usage(as_record(result.get("usage")))
    if not now.shares:
        return ClientTotal((Share(None, replace(own, usd=now.usd)),), usd=now.usd, counts_asides=False)
    added = totals.added_by(result, now, own)
    if added.shares:
        return added
    nothing = now.shares[0].usage.minus(now.shares[0].usage)
    return replace(added, shares=(Share(now.shares[0].model, nothing),))


def row_fields(result: Record, added: ClientTotal, stop: Stop | None) -> dict[str, Any]:
    """Those of a row that stands for a whole turn."""
    shares = sorted(added.shares, key=lambda share: share.usage.input or 0, reverse=True)
    fields: dict[str, Any] = {"usage": replace(tokens_of(added), usd=added.usd), "model": shares[0].model}
    if len(shares) > 1:
        fields["shares"] = tuple(shares)
    if (milliseconds := amount(result.get("duration_ms"))) is not None:
        fields["seconds"] = milliseconds / 1000
    if stop:
        fields |= {"status": ERROR, "reason": stop.reason}
    if added.usd is None:  # it will be estimated, and these change the price
        call = read_call(as_record(result.get("usage")))
        fields |= {"tier": call.tier, "searches": call.searches}
    return fields


def _continued(first: Cycle, second: Cycle) -> Cycle:
    cycle = replace(first, status=second.status, reason=second.reason)
    if second.seconds:
        cycle = replace(cycle, seconds=(first.seconds or 0) + second.seconds)
    if not second.usage.tokens:
        return cycle
    usage = add_up([first.usage, second.usage])
    if first.usage.usd is None or second.usage.usd is None:
        usage = replace(usage, usd=None, usd_is_floor=False)
    return replace(cycle, usage=usage, shares=(*first.parts, *second.parts))


def end_turn(turn: TurnDraft, result: Record, stop: Stop | None, recorder: Recorder) -> None:
    for denial in records(result.get("permission_denials")):
        if tool := name(denial.get("tool_name")):
            turn.tool_denied(tool)
    if stop is None:
        turn.end(Ending.FINISHED)
    elif turn.ending is not Ending.OUT_OF_QUOTA:  # the refused call said more: when the quota resets
        stop.end(turn, recorder)


def is_set_off_by_task(line: Record) -> bool:
    """Whether a prompt or a result is that of a turn which a background task began, by ending."""
    if line.get("turnOrigin") == "task_notification":
        return True
    return as_record(line.get("origin")).get("kind") == "task-notification"

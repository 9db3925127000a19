"""`claude -p --output-format json`: each result is a cycle."""

from ...model.fields import Row
from ...model.sessions import Ending, Session, Turn
from ...model.trace import Kind, Trace
from ...model.usage import Usage
from ...model.values import Record, amount, moment, name, records
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from .counts import read_counts
from .failures import Failure, end_with, failed_result, read_quota
from .meter import Meter, Spent, running_total


def read_result(result: Record, trace: Trace) -> Spent | None:
    """What a result added; None for one that was read before. Without `modelUsage`, its one model is None."""
    meter = trace.memory(Meter)
    if meter.is_repeat(result):
        return None
    now, main_loop = running_total(result, trace), read_counts(as_record(result.get("usage"))).usage
    return meter.read(result, now, main_loop) if now.by_model else Spent({None: main_loop}, {}, now.usd)


def result_row(result: Record, spent: Spent, failure: Failure | None) -> Row:
    row = Row(status="error", reason=failure.reason) if failure else Row()
    milliseconds = amount(result.get("duration_ms"))
    row.seconds, row.usd = milliseconds and milliseconds / 1000, spent.usd
    models = spent.by_model
    row.model = max(models, key=lambda model: models[model].input or 0) if len(models) > 1 else next(iter(models))
    if spent.usd is None:  # it will be estimated
        call = read_counts(as_record(result.get("usage")))
        row.tier, row.searches = call.tier, call.searches
    return spent.usage.fill(row)


def end_turn(turn: Turn, result: Record, failure: Failure | None, trace: Trace) -> None:
    for denial in records(result.get("permission_denials")):
        if tool := name(denial.get("tool_name")):
            turn.tool_denied(tool)
    if failure is None:
        turn.end(Ending.FINISHED)
    elif turn.ending is not Ending.OUT_OF_QUOTA:  # the refused call said more: when the quota resets
        end_with(failure, turn, trace)


def is_set_off_by_task(line: Record) -> bool:
    """Whether a prompt or a result is that of a turn which a background task began, by ending."""
    return (
        line.get("turnOrigin") == "task_notification"
        or as_record(line.get("origin")).get("kind") == "task-notification"
    )


class ClaudeResults(RecordFormat):
    kind = Kind("claude-json", "cycle")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._latest: tuple[str, int] | None = None  # the session and the position of this file's last row

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        # The array form holds the same messages as stream-json; only the brackets tell them apart.
        kind = record.get("type")
        is_result = kind == "result" and ("subtype" in record or "modelUsage" in record)
        return is_result or (in_array and "session_id" in record and kind in ("system", "assistant", "user"))

    def read_record(self, record: Record) -> None:
        kind = record.get("type")
        if kind == "result" and (spent := read_result(record, self.trace)):
            self._read_result(record, spent)
        elif kind == "rate_limit_event":
            read_quota(self.trace, as_record(record.get("rate_limit_info")), moment(record.get("written_at")))

    def _read_result(self, result: Record, spent: Spent) -> None:
        sessions, failure = self.trace.sessions, failed_result(result)
        session, row = name(result.get("session_id")) or "", result_row(result, spent, failure)
        adds_nothing = not (row.input or row.output or failure)
        if self._latest and self._latest[0] == session and (adds_nothing or is_set_off_by_task(result)) and session:
            self._continue_row(self._latest[1], row, spent)
            turn = sessions.current(session, None)
        else:
            if session not in sessions.by_id:
                sessions.describe(Session(session, headless=True, may_ask=False))
            turn = sessions.begin(session, None)
            row.turn = turn.index
            self._latest = session, self.trace.append(row)
            if len(spent.by_model) > 1 and len(shares := spent.shares) > 1:
                self.trace.shares[self._latest[1]] = shares
        end_turn(turn, result, failure, self.trace)

    def _continue_row(self, position: int, more: Row, spent: Spent) -> None:
        row = self.trace.edit(position)
        so_far = Usage.of(row)
        if shares := spent.shares:
            self.trace.shares[position] = (
                *self.trace.shares.get(position, [so_far.share(row.model, row.usd)]),
                *shares,
            )
        so_far.plus(spent.usage).fill(row)
        row.status, row.reason = more.status, more.reason
        row.usd = row.usd + more.usd if row.usd is not None and more.usd else row.usd
        row.seconds = (row.seconds or 0) + more.seconds if more.seconds else row.seconds

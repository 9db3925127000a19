"""`gemini -p` with `--output-format json` or `stream-json`. Only a whole run has counts, so each is a cycle."""

from functools import reduce

from ...model.fields import INPUT_IS_FLOOR, Row
from ...model.sessions import Ending
from ...model.trace import Kind, Trace
from ...model.usage import Usage
from ...model.values import Record, amount, count, moment, name, text
from ...model.values import record as as_record
from ...reading.formats.base import RecordFormat
from ...text.i18n import tr
from ..recorder import Recorder, billed, stop
from .chats import RUNS_A_SUBAGENT


def _is_json_result(record: Record) -> bool:
    if "type" in record:
        return False
    if "stats" in record:
        stats = as_record(record["stats"])
        return "models" in stats and ("tools" in stats or "session_id" in record or "response" in record)
    return record.keys() == {"session_id", "error"} and "type" in as_record(record["error"])


class GeminiOutput(RecordFormat):
    kind = Kind("gemini-json", "cycle")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._run: Recorder | None = None  # the one whose result is still to come
        self._model: str | None = None
        self._error: str | None = None

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        match record.get("type"):
            case "init":
                return "session_id" in record and "model" in record and "timestamp" in record
            case "result":
                return "status" in record and "total_tokens" in as_record(record.get("stats"))
            case "tool_use" | "tool_result":
                return "tool_id" in record and "timestamp" in record
            case _:
                return _is_json_result(record)

    def read_record(self, record: Record) -> None:
        time = moment(record.get("timestamp"))
        match record.get("type"):
            case "init":
                self._read_cut_off()
                self._begin(record, time)
            case "message" if self._run:
                self._run.turn(time)
            case "tool_use":
                tool, run = name(record.get("tool_name")) or "?", self._run or self._begin(record, time)
                run.tool_called(None, name(record.get("tool_id")) or tool, tool, time, tool in RUNS_A_SUBAGENT)
            case "tool_result" if self._run:
                denied = as_record(record.get("error")).get("type") == "policy_violation"
                self._run.tool_answered(name(record.get("tool_id")) or "", time, denied=denied)
            case "error" if record.get("severity") == "error":
                self._error = text(record.get("message"))
            case kind if kind == "result" or _is_json_result(record):
                self._read_result(self._run or self._begin(record, time), record, time)
            case _:
                pass

    def _begin(self, line: Record, time: float | None) -> Recorder:
        self._run = Recorder(self.trace, name(line.get("session_id")) or self.file or "gemini")
        self._model, self._error = name(line.get("model")), None
        self._run.describe(headless=True, may_ask=False)
        self._run.prompted(time)
        return self._run

    def _read_cut_off(self) -> None:
        if self._run:
            turn, reason = self._run.turn(None), self._error or tr("it ended without a result")
            turn.end(Ending.CUT_OFF)
            row = Row(status="error", reason=reason, time=turn.last_line, model=self._model, flags=INPUT_IS_FLOOR)
            self._append(self._run, row)

    def _read_result(self, run: Recorder, result: Record, time: float | None) -> None:
        stats = as_record(result.get("stats"))
        by_model = {name(model): self._usage(as_record(each)) for model, each in as_record(stats.get("models")).items()}
        shares = tuple(usage.share(model) for model, usage in by_model.items() if usage.input or usage.output)
        total = reduce(Usage.plus, by_model.values()) if by_model else self._usage(stats)
        milliseconds = amount(stats.get("duration_ms"))
        row = billed(total, Row(time=time, seconds=milliseconds / 1000 if milliseconds else None))
        row.model = max(shares, key=lambda share: share.input).model if shares else self._model
        turn = run.turn(time)
        if "error" in result or result.get("status") == "error" or self._error:
            row.status, row.reason = "error", text(as_record(result.get("error")).get("message")) or self._error
            stop(turn, row.reason or "error")
        else:
            turn.end(Ending.FINISHED)
        position = self._append(run, row)
        if len(shares) > 1:
            self.trace.shares[position] = shares

    def _append(self, run: Recorder, row: Row) -> int:
        self._run = None
        return self.trace.append(row, conversation=run.session)

    def _usage(self, stats: Record) -> Usage:
        if "tokens" in stats:
            tokens = as_record(stats["tokens"])
            # Beside `prompt`, `input` is only the part that was not cached.
            return self.checked_usage({key: value for key, value in tokens.items() if key != "input"})
        usage = self.checked_usage({key: stats.get(key) for key in ("input_tokens", "output_tokens", "cached")})
        # `output_tokens` leaves out the thoughts, which only the total holds.
        total = count(stats.get("total_tokens"))
        return usage._replace(output=max(total - usage.input, usage.output or 0)) if total and usage.input else usage

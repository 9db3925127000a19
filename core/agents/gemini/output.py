"""`gemini -p` with `--output-format json` or `stream-json`. Only a whole run has counts, so each is a cycle."""

from functools import reduce

from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.hashes import hash_of_prompt
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...formats.usage_reading import billed
from ...model.loop import Kind
from ...model.records import ERROR, OK, Cycle
from ...model.sessions import Ending
from ...model.usage import NOT_BILLED, Share, Usage
from ...model.values import Record, amount, count, moment, name, text
from ...model.values import record as as_record
from ...text.i18n import tr
from ..toolbox import words_in
from ..unknown_lines import note_turn_without_counts
from .chats import TOOLS


def _is_json_result(record: Record) -> bool:
    """The one object that `--output-format json` prints."""
    if "type" in record:
        return False
    if "stats" in record:
        stats = as_record(record["stats"])
        return "models" in stats and ("tools" in stats or "session_id" in record or "response" in record)
    return record.keys() == {"session_id", "error"} and "type" in as_record(record["error"])


class GeminiOutput(RecordFormat):
    kind = Kind("gemini-json", "cycle")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._run: Speaker | None = None  # the one whose result is still to come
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
                if self._run:
                    self._cut_off(self._run)
                self._begin(record, time)
            case "message" if self._run:
                turn = self._run.turn(time)
                if record.get("role") == "user" and turn.prompt_hash is None:
                    turn.prompt_hash = hash_of_prompt(words_in(record.get("content")))
            case "tool_use":
                run = self._run or self._begin(record, time)
                tool = name(record.get("tool_name")) or "?"
                TOOLS.tell_call(run, name(record.get("tool_id")) or tool, tool, record.get("parameters"), time)
            case "tool_result" if self._run:
                self._read_tool_result(self._run, record, time)
            case "error" if record.get("severity") == "error":
                self._error = text(record.get("message"))
            case kind if kind == "result" or _is_json_result(record):
                self._read_result(self._run or self._begin(record, time), record, time)
            case _:
                pass

    def _begin(self, line: Record, time: float | None) -> Speaker:
        self._model = name(line.get("model"))
        self._error = None
        self._run = self.recorder.speaker(name(line.get("session_id")) or self.file or "gemini")
        self._run.describe(headless=True, may_ask=False)
        self._run.prompted(time)
        return self._run

    def _read_tool_result(self, run: Speaker, line: Record, time: float | None) -> None:
        error = as_record(line.get("error"))
        run.tool_answered(
            name(line.get("tool_id")) or "",
            time,
            failed=line.get("status") == "error",
            denied=error.get("type") == "policy_violation",
            # The output is what a person would be shown. For many tools that is nothing, whatever they found.
            result=error.get("message") or line.get("output") or None,
        )

    def _cut_off(self, run: Speaker) -> None:
        turn = run.turn(None)
        turn.end(Ending.CUT_OFF)
        reason = self._error or tr("it ended without a result")
        usage = Usage(input_is_floor=True)
        run.whole_turn(Cycle(usage=usage, status=ERROR, reason=reason, time=turn.last_line, model=self._model))

    def _read_result(self, run: Speaker, result: Record, time: float | None) -> None:
        self._run = None
        stats = as_record(result.get("stats"))
        models = as_record(stats.get("models"))
        shares = [Share(name(model), self._usage_in(as_record(each))) for model, each in models.items()]
        shares = sorted((share for share in shares if share.usage.tokens), key=_input_of, reverse=True)
        usage = reduce(Usage.plus, [share.usage for share in shares]) if shares else self._usage_in(stats)
        model = shares[0].model if shares else self._model

        has_failed = "error" in result or result.get("status") == "error" or bool(self._error)
        reason = text(as_record(result.get("error")).get("message")) or self._error
        if has_failed:
            run.stopped(time, reason or "error")
        else:
            run.finished(time)
        was_refused = has_failed and usage.tokens == 0
        if not has_failed and not usage.tokens:
            note_turn_without_counts(self.recorder)
        milliseconds = amount(stats.get("duration_ms"))
        cycle = Cycle(
            usage=NOT_BILLED if was_refused else billed(usage, model),
            status=ERROR if has_failed else OK,
            reason=reason,
            time=time,
            seconds=milliseconds / 1000 if milliseconds else None,
            model=model,
            shares=tuple(shares) if len(shares) > 1 else (),
        )
        run.whole_turn(cycle)

    def _usage_in(self, stats: Record) -> Usage:
        if "tokens" in stats:
            tokens = as_record(stats["tokens"])
            # Beside `prompt`, `input` is only the part that was not cached.
            return self.checked_usage({key: value for key, value in tokens.items() if key != "input"})
        usage = self.checked_usage({key: stats.get(key) for key in ("input_tokens", "output_tokens", "cached")})
        total = count(stats.get("total_tokens"))
        if not total or not usage.input:
            return usage
        # `output_tokens` leaves out the thoughts, which only the total holds.
        return replace(usage, output=max(total - usage.input, usage.output or 0))


def _input_of(share: Share) -> int:
    return share.usage.input or 0

"""`codex exec --json`: each turn is a cycle, and its usage is the thread's running total."""

from dataclasses import dataclass, field

from msgspec.structs import replace

from ...formats.base import RecordFormat
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...model.loop import Kind
from ...model.records import ERROR, OK, Cycle
from ...model.sessions import Ending
from ...model.usage import UNKNOWN, Usage
from ...model.values import Record, name, records, text
from ...model.values import record as as_record
from ...text.i18n import tr
from ..unknown_lines import note_turn_without_counts
from .quota import PlanWindows

_SUBAGENT_ITEM = "collab_tool_call"
# By an item's type: the keys that hold what the tool was given, and the one that holds what came of it.
_TOOL_ITEMS = {
    "command_execution": (("command",), "aggregated_output"),
    "mcp_tool_call": (("server", "arguments"), "result"),
    "web_search": (("query",), None),
    "file_change": ((), None),  # it names the files, but not the change
    _SUBAGENT_ITEM: ((), None),
}


class ThreadTotals(dict[str, Usage]):
    """The last total of each thread. All the files of a loop share it."""


@dataclass(slots=True)
class _ExecTurn:
    speaker: Speaker
    open_calls: set[str] = field(default_factory=set[str])
    has_subagents: bool = False

    def record(self, usage: Usage, error: str | None) -> None:
        calls = tuple(draft.call for draft in self.speaker.turn(None).calls if draft.call.is_answered)
        self.speaker.whole_turn(Cycle(usage=usage, status=OK if error is None else ERROR, reason=error, calls=calls))


class CodexExec(RecordFormat):
    kind = Kind("codex-exec", "cycle")

    def __init__(self, recorder: Recorder, file: str | None = None) -> None:
        super().__init__(recorder, file)
        self._thread = file or "codex"
        self._totals = recorder.memory(ThreadTotals)
        self._turn: _ExecTurn | None = None  # the open one
        self._is_expecting_turn = False
        self._cut_off: list[_ExecTurn] = []

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        return record.get("type") in ("thread.started", "turn.started", "turn.completed", "turn.failed")

    def read_record(self, record: Record) -> None:
        match record.get("type"):
            case "item.started":
                self._read_item(as_record(record.get("item")), is_done=False)
            case "item.completed":
                self._read_item(as_record(record.get("item")), is_done=True)
            case "thread.started":
                self._cut_off_open_turn()
                self._thread = name(record.get("thread_id")) or self._thread
                self._is_expecting_turn = True
            case "turn.started":
                self._cut_off_open_turn()
                self._open_turn()
            case "turn.completed":
                self._close_turn(self.checked_usage(as_record(record.get("usage"))), error=None)
            case "turn.failed":
                self._close_turn(UNKNOWN, error=text(as_record(record.get("error")).get("message")))
            case "error":
                self._read_error(text(record.get("message")))
            case _:
                pass

    def _open_turn(self) -> _ExecTurn:
        speaker = self.recorder.speaker(self._thread)
        speaker.describe(headless=True, may_ask=False)
        speaker.prompted(None)
        self._turn, self._is_expecting_turn = _ExecTurn(speaker), False
        return self._turn

    def _read_error(self, message: str) -> None:
        """Such a line does not end the turn. One reads `Reconnecting... 1/5 (status 503)`."""
        if self._turn and message.startswith("Reconnecting"):
            cause = message.partition(" (")[2].removesuffix(")")
            self._turn.speaker.turn(None).retried(cause or None)

    def _read_item(self, item: Record, is_done: bool) -> None:
        kind = name(item.get("type"))
        if kind == "error" or not (self._turn or self._is_expecting_turn):  # a warning, or a line after the turn
            return
        turn = self._turn or self._open_turn()
        turn.speaker.turn(None).model_answered()
        if kind not in _TOOL_ITEMS:
            return
        call_id = name(item.get("id")) or ""
        given_keys, result_key = _TOOL_ITEMS[kind]
        if call_id not in turn.open_calls:
            turn.open_calls.add(call_id)
            turn.has_subagents |= kind == _SUBAGENT_ITEM
            turn.speaker.tool_called(
                call_id,
                name(item.get("tool")) or kind,
                None,
                arguments=[item.get(key) for key in given_keys] or None,
                command=item["command"] if type(item.get("command")) is str else None,
                edits=tuple(text(change.get("path")) for change in records(item.get("changes"))),
                runs_a_subagent=kind == _SUBAGENT_ITEM,
            )
        if is_done:
            turn.open_calls.remove(call_id)
            status = item.get("status")
            turn.speaker.tool_answered(
                call_id,
                None,
                failed=status in ("failed", "declined"),
                denied=status == "declined",
                result=item.get("error") or item.get(result_key or ""),
            )

    def _cut_off_open_turn(self) -> None:
        """A process that is killed writes no closing line, and so no usage."""
        turn, self._turn = self._turn, None
        if turn:
            turn.record(Usage(input_is_floor=True), tr("cut off before it finished"))
            turn.speaker.turn(None).end(Ending.CUT_OFF)
            self._cut_off.append(turn)

    def _close_turn(self, total: Usage, error: str | None) -> None:
        if self._cut_off and not (self._turn or self._is_expecting_turn):
            turn = self._cut_off.pop()  # it was not killed after all: several processes write to this file at once
        else:
            turn = self._turn or self._open_turn()
        self._turn = None

        usage = self._added_to(turn.speaker.session.id, total)
        # The thread's total leaves out subagents and the calls of a failed turn. That of a review is zero.
        is_short = turn.has_subagents or error is not None or total.tokens == 0
        turn.record(replace(usage, input_is_floor=is_short), error)
        if error is None and total.tokens is None:
            note_turn_without_counts(self.recorder)
        if error is None:
            turn.speaker.turn(None).end(Ending.FINISHED)
        else:
            self.recorder.memory(PlanWindows).end_with_error(turn.speaker.turn(None), error)

    def _added_to(self, thread: str, total: Usage) -> Usage:
        before = self._totals.get(thread)
        if total.input is not None:
            self._totals[thread] = total
        if before and total.covers(before):
            return total.minus(before)
        return total

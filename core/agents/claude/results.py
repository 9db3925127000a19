"""`claude -p --output-format json`: each result is a cycle."""

from functools import reduce
from typing import Any, NamedTuple, cast

from ...model.fields import Row
from ...model.trace import Kind, Share, Trace
from ...model.usage import Usage, read_usage
from ...model.values import Record, amount, count, name, record, text
from ...reading.formats.base import RecordFormat


class Spent(NamedTuple):
    """What one turn used, all told and by model."""

    usage: Usage
    shares: tuple[Share, ...]
    usd: float | None


class _Reading(NamedTuple):
    usage: dict[str | None, Usage]
    usd: dict[str | None, float | None]
    total_usd: float | None


def result_error(result: Record) -> str | None:
    """The client's message, if the result is a failure. `result` is the agent's answer in any other case."""
    subtype = result.get("subtype", "success")
    if subtype != "success":
        errors = result.get("errors")
        details = "; ".join(map(text, cast(list[Any], errors))) if isinstance(errors, list) else ""
        return f"{text(subtype)}: {details}" if details else text(subtype) or "error"
    return text(result.get("result")) or "error" if result.get("is_error") is True else None


def _total(usages: dict[str | None, Usage]) -> Usage:
    return reduce(Usage.plus, usages.values(), Usage())


def _less(now: float | None, before: float | None) -> float | None:
    return None if now is None else max(0, now - (before or 0))


class Meter:
    """Turns `modelUsage` and `total_cost_usd`, which run on through a session, into what each turn added."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._readings: dict[str | None, _Reading] = {}
        self._seen: set[str] = set()

    def read(self, result: Record) -> Spent | None:
        """None for a result that was read before."""
        if uuid := name(result.get("uuid")):
            if uuid in self._seen:
                return None
            self._seen.add(uuid)
        main_loop = read_usage(record(result.get("usage")))
        now = _Reading({}, {}, amount(result.get("total_cost_usd")))
        for key, entry in record(result.get("modelUsage")).items():
            model = name(key.partition("[")[0])  # "[1m]" marks the long window; messages leave it off
            now.usage[model] = read_usage(record(entry)).plus(now.usage.get(model, Usage()))
            now.usd[model] = amount(record(entry).get("costUSD"))
            self._trace.set_window(model, count(record(entry).get("contextWindow")))
        if not now.usage:
            return Spent(main_loop, (), now.total_usd)
        session = name(result.get("session_id"))
        before, self._readings[session] = self._readings.get(session), now
        if session and before and _total(now.usage).covers(_total(before.usage).plus(main_loop)):
            now = _Reading(
                {model: usage.minus(before.usage.get(model, Usage())) for model, usage in now.usage.items()},
                {model: _less(usd, before.usd.get(model)) for model, usd in now.usd.items()},
                _less(now.total_usd, before.total_usd),
            )
        shares = tuple(
            Share(model, usage.input or 0, usage.output or 0, usage.cache_read or 0, now.usd[model])
            for model, usage in now.usage.items()
            if usage.input or usage.output
        )
        return Spent(_total(now.usage), shares, now.total_usd)


def result_row(result: Record, spent: Spent) -> Row:
    error = result_error(result)
    milliseconds = amount(result.get("duration_ms"))
    row = spent.usage.fill(Row(status="error" if error else "ok", reason=error, usd=spent.usd))
    row.seconds = milliseconds and milliseconds / 1000
    row.model = max(spent.shares, key=lambda share: share.input).model if spent.shares else None
    return row


class ClaudeResults(RecordFormat):
    kind = Kind("claude-json", "cycle")

    def __init__(self, trace: Trace, file: str | None = None) -> None:
        super().__init__(trace, file)
        self._meter = Meter(trace)

    @classmethod
    def recognises(cls, record: Record, in_array: bool) -> bool:
        # The array form holds the same messages as stream-json; only the brackets tell them apart.
        is_result = record.get("type") == "result" and ("subtype" in record or "modelUsage" in record)
        return is_result or (in_array and "session_id" in record and record.get("type") in ("system", "assistant"))

    def read_record(self, record: Record) -> None:
        if record.get("type") == "result" and (spent := self._meter.read(record)):
            position = self.trace.append(result_row(record, spent))
            if len(spent.shares) > 1:
                self.trace.shares[position] = spent.shares

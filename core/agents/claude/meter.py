"""`modelUsage` and its dollars run on through a session and into its forks. This turns them into what was added."""

from functools import reduce
from typing import NamedTuple

from ...model.shares import Share
from ...model.trace import Trace
from ...model.usage import Usage, read_usage
from ...model.values import Record, amount, count, name, record


class Spent(NamedTuple):
    """Usage and dollars by model, and the dollars for all of it."""

    by_model: dict[str | None, Usage]
    usd_by_model: dict[str | None, float | None]
    usd: float | None

    @property
    def usage(self) -> Usage:
        return reduce(Usage.plus, self.by_model.values()) if self.by_model else Usage()

    @property
    def shares(self) -> tuple[Share, ...]:
        used = ((model, usage) for model, usage in self.by_model.items() if usage.input or usage.output)
        return tuple(usage.share(model, self.usd_by_model.get(model)) for model, usage in used)

    def since(self, before: "Spent") -> "Spent":
        return Spent(
            {model: usage.minus(before.by_model.get(model, Usage())) for model, usage in self.by_model.items()},
            {model: _less(usd, before.usd_by_model.get(model)) for model, usd in self.usd_by_model.items()},
            _less(self.usd, before.usd),
        )


def _less(now: float | None, before: float | None) -> float | None:
    return None if now is None else max(0, now - (before or 0))


def running_total(line: Record, trace: Trace) -> Spent:
    """That of a result or a `cost-state` line. The trace learns each model's window from it."""
    total = Spent({}, {}, amount(line.get("total_cost_usd", line.get("totalCostUSD"))))
    for key, value in record(line.get("modelUsage")).items():
        model, entry = name(key.partition("[")[0]), record(value)  # messages leave off the "[1m]" of a long window
        usage, usd = read_usage(entry), amount(entry.get("costUSD"))
        if model in total.by_model:
            usage = usage.plus(total.by_model[model])
            usd = None if usd is None else usd + (total.usd_by_model[model] or 0)
        total.by_model[model], total.usd_by_model[model] = usage, usd
        trace.set_window(model, count(entry.get("contextWindow")))
    return total


class Meter:
    """What each result added. The files of one trace share it."""

    def __init__(self) -> None:
        self._latest: dict[str, Spent] = {}
        self._by_counts: dict[tuple[int | None, int | None], Spent] = {}  # by each model's input and output
        self._seen: set[str] = set()

    def is_repeat(self, result: Record) -> bool:
        uuid = name(result.get("uuid"))
        if uuid in self._seen:
            return True
        if uuid:
            self._seen.add(uuid)
        return False

    def read(self, result: Record, now: Spent, main_loop: Usage) -> Spent:
        """`main_loop` is the result's `usage`, which is its turn's alone."""
        session = name(result.get("session_id"))
        if not session:
            return now
        before = self._latest.get(session)
        if before is None:
            before = self._forked_from(now, main_loop)
        elif not _runs_on(before.usage, now.usage, main_loop, result):
            before = None
        self._latest[session] = now
        for usage in now.by_model.values():
            self._by_counts[usage.input, usage.output] = now
        return now.since(before) if before else now

    def _forked_from(self, now: Spent, main_loop: Usage) -> Spent | None:
        """A fork's first result holds an earlier session's total, which is what is left without its own turn."""
        for usage in now.by_model.values():
            left = (usage.input or 0) - (main_loop.input or 0), (usage.output or 0) - (main_loop.output or 0)
            parent = self._by_counts.get(left) if left[0] else None
            if parent and main_loop.input and now.usage.covers(parent.usage.plus(main_loop)):
                return parent
        return None


def _runs_on(before: Usage, now: Usage, main_loop: Usage, result: Record) -> bool:
    """False where the count began again, as it did on each resume before version 2.1.277."""
    if now.covers(before.plus(main_loop)):
        return True
    # A process that waits for a background task writes its results at the end, each with all that it spent.
    is_same_process = bool(count(result.get("result_index"))) or (now == before and now.input != main_loop.input)
    return is_same_process and now.covers(before)

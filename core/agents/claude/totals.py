"""The client's own totals. They hold what its lines lack: compaction calls, side calls and some of the output.

Each one runs on through a session and into its forks. This works out what it added, and which steps that holds.
"""

from collections import Counter
from functools import reduce

from msgspec.structs import replace

from ...formats.drafts import StepDraft, TotalDraft, TurnDraft
from ...formats.recorder import Recorder
from ...formats.speaker import Speaker
from ...formats.usage_reading import read_usage
from ...model.usage import UNKNOWN, ClientTotal, Share, Usage
from ...model.values import Record, amount, count, name, record


def running_total(line: Record, recorder: Recorder) -> ClientTotal:
    """That of a result or a `cost-state` line. The recorder learns each model's window from it."""
    entries = {key: record(entry) for key, entry in record(line.get("modelUsage")).items()}
    guessed = _models_with_guessed_prices(line, entries)
    by_model: dict[str | None, Usage] = {}
    for key, entry in entries.items():
        model = name(key.partition("[")[0])  # messages leave off the "[1m]" of a long window
        usage, usd = read_usage(entry), amount(entry.get("costUSD"))
        if key in guessed:
            usd = None
        else:
            recorder.set_window(model, count(entry.get("contextWindow")))
        if earlier := by_model.get(model):
            usage = usage.plus(earlier)
            usd = None if usd is None else usd + (earlier.usd or 0)
        by_model[model] = replace(usage, usd=usd)
    shares = tuple(Share(model, usage) for model, usage in by_model.items())
    if guessed:
        return ClientTotal(shares)
    return ClientTotal(shares, usd=amount(line.get("total_cost_usd", line.get("totalCostUSD"))))


def _models_with_guessed_prices(line: Record, entries: dict[str, Record]) -> set[str]:
    """The client gives a model that it does not know the prices and the window of one of Claude's."""
    guessed = {key for key, entry in entries.items() if entry.get("costBasis") == "unknown"}
    if guessed or not line.get("hasUnknownModelCost"):
        return guessed
    # A `cost-state` line does not say which model it was.
    return {key for key in entries if "claude" not in key.lower()} or set(entries)


def tokens_of(total: ClientTotal) -> Usage:
    return reduce(Usage.plus, (share.usage for share in total.shares), UNKNOWN)


def added_since(now: ClientTotal, before: ClientTotal | None) -> ClientTotal:
    """With only the models that did something in between."""
    earlier = {share.model: share.usage for share in before.shares} if before else {}
    shares: list[Share] = []
    for share in now.shares:
        had = earlier.get(share.model, UNKNOWN)
        usage = replace(share.usage.minus(had), usd=_dollars_added(share.usage.usd, had.usd))
        if usage.tokens:
            shares.append(Share(share.model, usage))
    return ClientTotal(tuple(shares), usd=_dollars_added(now.usd, before.usd if before else None))


def _dollars_added(now: float | None, before: float | None) -> float | None:
    return None if now is None else max(0, now - (before or 0))


class ResultTotals:
    """What each result of `claude -p` added. All the files of a loop share it."""

    def __init__(self) -> None:
        self._latest: dict[str, ClientTotal] = {}  # by session
        self._by_counts: dict[tuple[int | None, int | None], ClientTotal] = {}  # by each model's input and output
        self._seen: set[str] = set()

    def is_repeat(self, result: Record) -> bool:
        uuid = name(result.get("uuid"))
        if uuid in self._seen:
            return True
        if uuid:
            self._seen.add(uuid)
        return False

    def added_by(self, result: Record, now: ClientTotal, own: Usage) -> ClientTotal:
        """`own` is the result's `usage`: that of the main agent in this one turn."""
        session = name(result.get("session_id"))
        if not session:
            return added_since(now, None)
        before = self._latest.get(session)
        if before is None:
            before = self._parent_of_fork(now, own)
        elif not _runs_on(result, tokens_of(before), tokens_of(now), own):
            before = None
        self._latest[session] = now
        for share in now.shares:
            self._by_counts[share.usage.input, share.usage.output] = now
        return added_since(now, before)

    def _parent_of_fork(self, now: ClientTotal, own: Usage) -> ClientTotal | None:
        """A fork's first result holds an earlier session's total, which is what is left without its own turn."""
        if not own.input:
            return None
        for share in now.shares:
            left = share.usage.minus(own)
            parent = self._by_counts.get((left.input, left.output)) if left.input else None
            if parent and tokens_of(now).covers(tokens_of(parent).plus(own)):
                return parent
        return None


def _runs_on(result: Record, before: Usage, now: Usage, own: Usage) -> bool:
    """False where the count began again, as it did on each resume before version 2.1.277."""
    if now.covers(before.plus(own)):
        return True
    # A process that waits for a background task writes its results at the end, each with all that it spent.
    if count(result.get("result_index")):
        return now.covers(before)
    return now == before and now.input != own.input


class RunningTotals(dict[TotalDraft, ClientTotal]):
    """Where the count stood at the end of each process, for a fork to start from. All the files share it."""


class _Holding:
    """A total, and how much of its input the steps of each of its turns explain."""

    def __init__(self, draft: TotalDraft) -> None:
        self.draft = draft
        self._input = tokens_of(draft.total).input or 0
        self._input_by_turn = _input_by_turn(draft.steps)
        self._explained = self._input_by_turn.total()

    def hold_late(self, step: StepDraft) -> None:
        """A subagent's file is read after its transcript. Only then may a turn prove not to be in the total."""
        self.draft.hold(step)
        self._input_by_turn[step.turn] += step.step.usage.input or 0
        self._explained += step.step.usage.input or 0
        if self._explained > self._input:
            for turn in _turns_left_out(self._input_by_turn, self._input):
                self._explained -= self._input_by_turn.pop(turn)
                self.draft.release(turn)


class Account:
    """Tells the Recorder which steps of one session each of the client's totals holds."""

    def __init__(self, recorder: Recorder, speaker: Speaker) -> None:
        self.pending: list[StepDraft] = []  # those that await a total; in a fork, also those that it copied
        self.inherits_unknown = False  # it is a fork of a session that has not been read
        self._speaker = speaker
        self._running_totals = recorder.memory(RunningTotals)
        self._running_total: ClientTotal | None = None
        self._holdings: dict[TurnDraft, _Holding] = {}

    def add(self, step: StepDraft) -> None:
        holding = self._holdings.get(step.turn) if step.step.subagent else None
        if holding and step.turn in holding.draft.turns:
            holding.hold_late(step)
        else:
            self.pending.append(step)

    def has_passed(self, total: ClientTotal) -> bool:
        return self._running_total is not None and tokens_of(self._running_total).covers(tokens_of(total))

    def read_result(self, added: ClientTotal) -> None:
        """A stream's result holds the turns since the one before."""
        steps, self.pending = _held_by(added, self.pending), []
        if steps and tokens_of(added).input:
            self._speaker.client_total(added, steps)

    def read_cost_state(self, now: ClientTotal) -> None:
        """A `cost-state` line holds all that the session has spent, and all that its parent had."""
        inherited = [self._running_totals.get(step.total) for step in self.pending if step.total]
        steps = [step for step in dict.fromkeys(self.pending) if not step.total]
        before = self._running_total or (inherited[-1] if inherited else None)
        has_restarted = before is not None and not tokens_of(now).covers(tokens_of(before))
        is_own_part_unknown = self.inherits_unknown or (has_restarted and bool(inherited))
        self._running_total, self.inherits_unknown, self.pending = now, False, []

        added = added_since(now, None if has_restarted else before)
        if is_own_part_unknown or not tokens_of(added).input:
            return
        held = _held_by(added, steps)
        has_only_side_calls = before is not None and not steps
        if held or has_only_side_calls:
            draft = self._speaker.client_total(added, held)
            self._running_totals[draft] = now
            self._holdings |= dict.fromkeys(draft.turns, _Holding(draft))


def _held_by(total: ClientTotal, steps: list[StepDraft]) -> list[StepDraft]:
    input_by_turn = _input_by_turn(steps, total.counts_asides)
    left_out = _turns_left_out(input_by_turn, tokens_of(total).input or 0)
    return [step for step in steps if step.turn not in left_out]


def _input_by_turn(steps: list[StepDraft], counts_asides: bool = True) -> Counter[TurnDraft]:
    inputs = Counter[TurnDraft]()
    for draft in steps:
        if counts_asides or not draft.step.is_aside:
            inputs[draft.turn] += draft.step.usage.input or 0
    return inputs


def _turns_left_out(input_by_turn: Counter[TurnDraft], total_input: int) -> set[TurnDraft]:
    """A process that was killed outright wrote no total, and the next one's is too small to hold its turns."""
    surplus = input_by_turn.total() - total_input
    left_out: set[TurnDraft] = set()
    for turn in sorted(input_by_turn, key=lambda turn: turn.order):
        if surplus <= 0:
            break
        surplus -= input_by_turn[turn]
        left_out.add(turn)
    return left_out

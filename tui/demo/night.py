"""`looptop demo night`: plays the made-up night as an agent's reader and git's history would tell of it."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile

from ...core.agents.recorder import Recorder
from ...core.derived.keeps import Made
from ...core.model.fields import Row
from ...core.model.sessions import Ending, Quota
from ...core.model.trace import Kind
from ...core.sources.base import Range
from ...core.text.i18n import tr
from .night_plan import TASKS, Call, Task, calls_of
from .script import ScriptedSource

SPEED = 1_550  # the night in about twenty seconds
_QUOTA_PERIOD = 5 * 3600
_PAUSE, _PAUSE_AFTER_AN_ERROR = 60, 900  # the loop's own, in seconds
_WINDOW = 200_000


def evening(now: datetime | None = None) -> float:
    """When the night starts. Its last quota resets after `now`, as that of a loop that is still running does."""
    day = (now or datetime.now()) - timedelta(hours=7)
    return day.replace(hour=22, minute=4, second=0, microsecond=0).timestamp()


class Night(ScriptedSource):
    def __init__(self, speed: float = SPEED, start: float | None = None) -> None:
        start = start or evening()
        super().__init__("shop", start, speed)
        self.agent, self.range, self.has_many_logs = "claude", Range(start, lambda: 0), True
        self._commits: dict[int, Made] = {}
        self.made_up_commits = self._commits
        self._rng = random.Random(4)
        self._cycles = [list(calls_of(task, self._rng)) for task in TASKS]
        self._allowance = sum(call.usd for calls in takewhile(bool, self._cycles) for call in calls)
        self._spent, self._resets = 0.0, start + _QUOTA_PERIOD

    def script(self) -> Iterator[float]:
        self.trace.kind = Kind("claude", "step")
        for turn, (task, calls) in enumerate(zip(TASKS, self._cycles, strict=True)):
            session = Recorder(self.trace, f"session-{turn + 1}")
            session.describe(headless=True, may_ask=False)
            session.prompted(self.clock())
            self._commits[turn] = Made()
            if not calls:
                yield from self._refusal(session, is_last=bool(self._cycles[turn + 1]))
                continue
            for call in calls[:-2]:
                yield from self._play(session, call)
            if turn == len(TASKS) - 1:
                yield from self._answer(session, calls[-2])
                return  # the morning finds it at work
            yield from self._play(session, calls[-2])
            self._commit(turn, task)
            yield from self._play(session, calls[-1])
            session.finished(self.clock())
            yield self.clock() + _PAUSE

    def _answer(self, session: Recorder, call: Call) -> Iterator[float]:
        yield self.clock() + call.thinking
        call.row.time = self.clock()
        position = session.step(call.row)
        self.trace.set_window(call.row.model, _WINDOW)
        self._spend(call.row.usd or 0)
        if call.tool:
            session.tool_called(position, "call", call.tool, self.clock(), delegates=bool(call.delegated))

    def _play(self, session: Recorder, call: Call) -> Iterator[float]:
        yield from self._answer(session, call)
        subagent = Recorder(self.trace, session.session, "Explore")
        for delegated in call.delegated:
            yield from self._play(subagent, delegated)
        if call.tool:
            yield self.clock() + call.running
            session.tool_answered("call", self.clock(), failed=call.fails)

    def _refusal(self, session: Recorder, is_last: bool) -> Iterator[float]:
        yield self.clock() + 2
        reason = tr("usage limit reached")
        session.failed(Row(time=self.clock(), input=0, output=0, usd=0), reason)
        session.turn(self.clock()).end(Ending.OUT_OF_QUOTA, reason, self._resets)
        yield max(self.clock() + _PAUSE_AFTER_AN_ERROR, self._resets if is_last else 0)

    def _spend(self, usd: float) -> None:
        if self.clock() >= self._resets:
            self._spent, self._resets = 0.0, self._resets + _QUOTA_PERIOD
        self._spent += usd
        used, position = round(self._spent / self._allowance, 4), self.trace.next_position - 1
        self.trace.sessions.read_quota(Quota(used, _QUOTA_PERIOD // 60, self._resets, self.clock(), position))

    def _commit(self, turn: int, task: Task) -> None:
        if task.commit:
            self._commits[turn] = Made(f"{self._rng.getrandbits(160):040x}", tr(task.commit), stands=True)
        elif task.undoes_last_commit:
            last = max(number for number, made in self._commits.items() if made.stands)
            self._commits[last] = self._commits[last]._replace(stands=False)

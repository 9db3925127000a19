"""`looptop demo night`: plays a made-up night, after a few earlier ones that are there for its history."""

import random
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from ...core.assemble.builder import as_asked
from ...core.assemble.nights import choose
from ...core.assemble.verdicts import judged
from ...core.findings.states import AgentState
from ...core.live.snapshot import Snapshot
from ...core.model.loop import Kind, Loop
from ...core.model.records import Cycle
from ...core.model.settings import Settings
from ...core.model.values import MINUTE
from ...core.text.i18n import later, tr
from ...core.text.spans import Line, Span, phrase, width_of, wrap
from .made_up_agent import MadeUpAgent
from .night_plan import EARLIER_NIGHTS, NEW_PROMPT, TONIGHT, Task, tasks_of
from .script import Script, ScriptedSource

SPEED = 1_750  # the night in about twenty seconds
SETTINGS = Settings(budget_usd=50)
_KIND = Kind("claude", "step", verdicts=True)
_LENGTH = timedelta(hours=11)  # at most
_PAUSE = MINUTE  # the loop's own, between cycles
_PAUSE_AFTER_AN_ERROR = 20 * MINUTE
_SHOWN_AT_ONCE = 2  # cycles
_BARS_EXPLAINED_FROM = 10  # cycles


def last_evening(now: datetime | None = None) -> datetime:
    """The start of the latest night that is over by `now`."""
    latest_start = (now or datetime.now()) - _LENGTH
    evening = latest_start.replace(hour=22, minute=4, second=0, microsecond=0)
    return evening if evening <= latest_start else evening - timedelta(days=1)


class NightDemo(ScriptedSource):
    """It stays open when it has played: the morning finds the agent still at it."""

    def __init__(self, speed: float = SPEED, evening: datetime | None = None) -> None:
        evening = evening or last_evening()
        self._evening = evening
        super().__init__("shop", evening.timestamp(), speed)
        self.agent = "claude"
        self.has_many_logs = True
        self.recorder.become(_KIND)
        self._agent = MadeUpAgent(self.recorder, random.Random(4), evening.timestamp())
        self._whole = Loop()  # all the nights
        self._shown = Loop()
        self._made_from: object = None

    def script(self) -> Script:
        agent, rng = self._agent, random.Random(1)
        for days_before, night in enumerate(reversed(EARLIER_NIGHTS), 1):
            agent.now = (self._evening - timedelta(days=days_before, minutes=rng.randrange(-40, 40))).timestamp()
            _at_once(self._work(list(tasks_of(night, rng)), night.prompt))
        # A chart needs a few bars, so the first cycles are there from the start.
        agent.now = self._evening.timestamp()
        _at_once(self._work(TONIGHT[:_SHOWN_AT_ONCE], NEW_PROMPT))
        self.skip_to(agent.now)
        yield from self._work(TONIGHT[_SHOWN_AT_ONCE:], NEW_PROMPT)

    def _work(self, tasks: Sequence[Task], prompt: str) -> Script:
        agent = self._agent
        refusals = sum(not task.steps for task in tasks)
        resets = None
        for task in tasks:
            if task.steps:
                yield from agent.work(task, prompt)
                if not task.repeats:
                    yield agent.wait(_PAUSE)
            else:
                resets = resets or agent.now + refusals * _PAUSE_AFTER_AN_ERROR
                yield from agent.be_refused(prompt, resets)
                yield agent.wait(_PAUSE_AFTER_AN_ERROR)

    # The loop. There is no repository to read, so the commits come from the agent.

    def build(self, settings: Settings, now: float) -> Loop:
        made_from = self.recorder.version, settings
        if made_from != self._made_from:
            self._made_from = made_from
            whole = self.builder.whole_loop(self.material(), settings)
            notes = (tr("keeps are commits, matched by time"),)
            cycles = tuple(map(self._judged, whole.cycles))
            self._whole = replace(whole, kind=_KIND, cycles=cycles, has_verdicts=True, notes=notes)
            self._shown = as_asked(choose(self._whole, settings, now), settings)
        return self._shown

    def _judged(self, cycle: Cycle) -> Cycle:
        assert cycle.turn
        commit = self._agent.commits.get(cycle.turn.session.id)
        return judged(cycle, cycle.turn, commits=(commit,) if commit else (), expects_commits=True)

    def all_nights(self, settings: Settings, is_wanted: Callable[[], bool]) -> Iterator[Loop]:
        yield choose(self._whole, settings._replace(by="night"), self.clock())

    # What it says meanwhile

    def banner(self, snapshot: Snapshot, width: int) -> list[Line]:
        if not self.has_played:
            return wrap([Span(_caption(snapshot), "bold")], width)
        keys = {key.lower(): Span(key, "accent bold") for key in ("Enter", "Tab", "r", "h")}
        command = Span("looptop", "accent bold")
        wording = later("Try {enter}, {tab}, {r} and {h}. Then, where your agent works: {command}")
        line = phrase(wording, command=command, **keys)
        if width_of(line) > width:
            line = phrase(later("Try {enter}, {r}, {h}. Then run: {command}"), command=command, **keys)
        return wrap(line, width)


def _at_once(script: Script) -> None:
    for _ in script:
        pass


def _caption(snapshot: Snapshot) -> str:
    if snapshot.worst and snapshot.worst.kind == "stuck":
        return tr("It goes in circles, so looptop rings.")
    if snapshot.agent_state is AgentState.LIMITED:
        return tr("Out of quota: nothing gets done.")
    if snapshot.totals.errors:
        return tr("The quota is back, and it goes on.")
    if snapshot.rows >= _BARS_EXPLAINED_FROM:
        return tr("A keep is a cycle whose work stands.")
    return tr("An agent's night, in 20 seconds.")

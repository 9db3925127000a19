"""An agent's sessions, told straight to a Recorder, and what the rules make of a loop."""

from made import NOON, STEPS, loop_of, step
from msgspec.structs import replace

from looptop.core.findings.alerts import Alerts
from looptop.core.formats.recorder import Recorder
from looptop.core.live.sources.base import Source, SourceState
from looptop.core.model.settings import Settings


class MadeAgent:
    """It speaks for its latest session. Each step takes ten seconds."""

    def __init__(self, clock=NOON):
        self.recorder = Recorder()
        self.recorder.become(STEPS)
        self.clock = clock
        self._calls = 0

    def prompt(self, session=None, text="go on", headless=True, **about):
        self.session = session or f"s{len(self.recorder.sessions)}"
        self.speaker = self.recorder.speaker(self.session)
        self.speaker.describe(headless=headless, **about)
        self.clock += 1
        self.speaker.prompted(self.clock, text)
        return self

    @property
    def turn(self):
        return self.speaker.turn(self.clock)

    def step(self, tokens=1000, usd=None, subagent=None, **fields):
        self.clock += 10
        speaker = self.recorder.speaker(self.session, subagent)
        return speaker.step(step(tokens, usd=usd, time=self.clock, **fields))

    def call(self, tool="Bash", arguments=None, result="done", failed=False, seconds=1, subagent=None, **fields):
        """A step with one tool call, which is a new one unless it has `arguments`. With no `seconds` it stays open."""
        self._calls += 1
        self.call_id = f"call {self._calls}"
        speaker = self.recorder.speaker(self.session, subagent)
        made = self.step(subagent=subagent, **fields)
        speaker.tool_called(self.call_id, tool, self.clock, made, arguments=arguments or self.call_id)
        if seconds is not None:
            self.clock += seconds
            speaker.tool_answered(self.call_id, self.clock, failed=failed, result=result)

    def finish(self):
        self.speaker.finished(self.clock)

    def cycle(self, usd=None, **about):
        self.prompt(**about).call(usd=usd)
        self.finish()

    def loop(self, by="cycle", **settings):
        return loop_of(self.recorder, by=by, **settings)


class MadeSource(Source):
    """The test writes to its recorder. What is there at the first look was there before the watch."""

    def __init__(self, recorder, is_night=False):
        super().__init__("made")
        self.recorder, self.state, self.has_backlog = recorder, SourceState.OPEN, True
        self._is_night = is_night

    def pump(self):
        self.has_backlog = False
        return False

    def material(self):
        return super().material()._replace(choose=_as_chosen if self._is_night else None)


def as_night(loop):
    cycles = tuple(cycle for cycle in loop.cycles if not cycle.is_mine)
    steps = tuple(step for cycle in cycles for step in cycle.steps)
    return replace(loop, cycles=cycles, steps=steps, unit="cycle", is_night=True)


def _as_chosen(loop, settings, now):
    return as_night(loop)


def alerts_of(loop, now=NOON, **settings):
    return Alerts(loop, Settings(**settings), now)


def listed(loop, now=NOON, **settings):
    """What a report lists, by position."""
    return [(each.kind, each.first, each.last, each.active) for each in alerts_of(loop, now, **settings).reported()]


def messages(loop, **settings):
    return [alert.message(loop) for alert in alerts_of(loop, **settings).reported()]

"""Traces made from rows and sessions directly, for the tests of the analysis."""

from looptop.core.analysis.fold import analyse
from looptop.core.model.fields import Row
from looptop.core.model.sessions import Session
from looptop.core.model.settings import Settings
from looptop.core.model.trace import Kind, Trace
from looptop.core.sources.base import Source, State

CYCLES, STEPS = Kind("made", "cycle", verdicts=True), Kind("made", "step")
NOON = 1_800_000_000
_STATUSES = {"k": "keep", ".": "discard", "x": "error", "y": "error", "o": "ok", ">": "running"}


def drawn(picture, tokens=100):
    """A row a letter: k is a keep, . a discard, x and y two errors, o ok and > running."""
    return [Row(input=tokens, output=0, status=_STATUSES[letter], reason=letter) for letter in picture]


def step(tokens, **fields):
    return Row(input=tokens, output=0, **fields)


def add(trace, *rows):
    for row in rows:
        trace.append(row, conversation=row.conversation)
    trace.save()
    return trace


def traced(rows=(), kind=CYCLES):
    trace = Trace()
    trace.kind = kind
    return add(trace, *rows)


def summed(trace, **settings):
    return analyse(trace, Settings(**settings)).summary


def listed(summary, now=NOON):
    """What a report lists, by position."""
    return [(alert.kind, alert.first, alert.last, alert.active) for alert in summary.reported_alerts(now)]


def prompt(trace, session, at, **about):
    trace.sessions.describe(trace.sessions.get(session)._replace(**about) if about else Session(session, headless=True))
    return trace.sessions.begin(session, at)


class MadeSource(Source):
    """The test writes to its trace. What is there at the first look was there before the watch."""

    def __init__(self, trace, modified=None, has_many_logs=False):
        super().__init__("made")
        self.trace, self.state, self.has_backlog = trace, State.OPEN, True
        self.modified, self.has_many_logs = modified, has_many_logs

    def pump(self):
        self.has_backlog = False
        return False

"""Loops made from rows directly, with no log."""

from looptop.core.assemble.builder import assemble
from looptop.core.formats.recorder import Recorder
from looptop.core.model.loop import Kind
from looptop.core.model.records import Cycle, Step
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage

CYCLES, STEPS = Kind("made", "cycle", verdicts=True), Kind("made", "step")
NOON = 1_800_000_000
_STATUSES = {"k": "keep", ".": "discard", "x": "error", "y": "error", "o": "ok", ">": "running"}


def drawn(picture, tokens=100):
    """A cycle a letter: k is a keep, . a discard, x and y two errors, o ok and > running."""
    return [Cycle(usage=Usage(tokens, 0), status=_STATUSES[letter], reason=letter) for letter in picture]


def step(tokens, output=0, usd=None, **fields):
    return Step(usage=Usage(tokens, output, usd=usd), **fields)


def recorded(rows=(), kind=None):
    recorder = Recorder()
    recorder.become(kind or (CYCLES if rows and isinstance(rows[0], Cycle) else STEPS))
    recorder.add_rows(rows)
    return recorder


def loop_of(rows, **settings):
    """Of rows, or of a Recorder."""
    return assemble(rows if isinstance(rows, Recorder) else recorded(rows), Settings(**settings))

"""`looptop demo`: six cycles with a keep, a costly one and an error loop."""

import time

from ...core.live.snapshot import Snapshot
from ...core.model.loop import Kind
from ...core.model.records import DISCARD, ERROR, KEEP, Cycle
from ...core.model.usage import Usage
from ...core.text.i18n import later, tr
from ...core.text.spans import Line, Span, wrap
from ...widgets.drawing.lines import paragraph
from .script import Script, ScriptedSource

CEILING = 50_000
_GAP = 1.5  # seconds
_NO_BETTER = later("no better")
_NO_ANSWER = later("agent failed (exit 1): no answer from the model (session limit)")
_CYCLES = (
    (later("add comments"), Usage(8_000, 500), DISCARD, _NO_BETTER),
    (later("add synonyms"), Usage(9_000, 700), KEEP, later("the score improved")),
    (later("rewrite it all"), Usage(41_000, 3_000), DISCARD, _NO_BETTER),
    *[(later("try again"), Usage(0, 0), ERROR, _NO_ANSWER)] * 3,
)


class Rehearsal(ScriptedSource):
    def __init__(self, speed: float = 1) -> None:
        super().__init__(tr("rehearsal"), time.time(), speed)

    def script(self) -> Script:
        self.recorder.become(Kind("rehearsal", "cycle", verdicts=True))
        for number, (label, usage, status, reason) in enumerate(_CYCLES, 1):
            if number > 1:
                yield self.clock() + _GAP
            self.recorder.add_row(Cycle(n=number, usage=usage, status=status, label=tr(label), reason=tr(reason)))
        self.finish()

    def banner(self, snapshot: Snapshot, width: int) -> list[Line]:
        if snapshot.rows < len(_CYCLES):
            return paragraph(tr("A rehearsal, with no agent."), width, "bold")
        return wrap([Span(tr("Next:") + " "), Span("looptop demo night", "accent bold")], width)

"""An analysis keeps up with a trace, and publishes what is known of it as summaries."""

from bisect import bisect_left
from collections.abc import Hashable
from operator import attrgetter

from ..model.settings import Settings
from ..model.trace import Trace
from .annotations import Annotations
from .rules import RULES
from .summary import Summary


def _mark(annotations: Annotations, start: int, stop: int) -> None:
    for rule in RULES:
        rule.mark(annotations, start, stop)


class Analysis:
    """Only the thread that writes the trace may call `update`."""

    def __init__(self, trace: Trace, settings: Settings, steps: "Analysis | None" = None) -> None:
        """Where the rows are made of steps, `steps` is the analysis of those, which is updated first."""
        self.trace, self.settings, self.kind, self.steps = trace, settings, trace.kind, steps
        self.summary = Summary(Annotations(trace.frozen(), settings, steps is not None), 0, is_whole=False)
        self._seen: Hashable = None
        self._attended: set[str] = set()
        self._unsettled: tuple[int, Annotations] | None = None

    def update(self) -> int:
        """Takes up what is new or revised, and returns the first position that was."""
        trace, before = self.trace, self.summary.annotations
        steps = self.steps.summary if self.steps else None
        seen = trace.kind, trace.rows, trace.version, trace.sessions, trace.sessions.version, len(trace.unread), steps
        if seen == self._seen:
            return trace.rows
        frozen, changed = trace.frozen(), trace.revised_from(before.trace.version, before.rows)
        if trace.kind != before.trace.kind:
            before, changed = Annotations(frozen, self.settings, steps is not None), 0
        if trace.turn and trace.unit == "cycle":
            changed = self._first_with_other_attendance(frozen, changed)
        annotations, changed = before.following(frozen, max(0, changed), trace.rows, _mark)
        self.summary, self.kind = Summary(annotations, trace.rows, steps), trace.kind
        self._seen, self._unsettled = seen, None
        return changed

    def _first_with_other_attendance(self, trace: Trace, changed: int) -> int:
        """A later line can show that a person is, or is not, in a session. That bears on all its cycles."""
        attended = trace.sessions.attended()
        switched, self._attended = attended ^ self._attended, attended
        turns: list[int | None] = trace.turn.values(0, max(0, changed)) if switched else []
        for position, turn in enumerate(turns):
            if turn is not None and trace.sessions.turns[turn].session in switched:
                return position
        return changed

    def at(self, rows: int) -> Summary:
        """What was known when there were this many rows."""
        whole = self.summary
        if rows >= whole.rows:
            return whole
        steps = None
        if self.steps:
            last_steps = [step for step in whole.trace.last_step.values(0, rows) if step is not None]
            steps = self.steps.at(max(last_steps, default=-1) + 1)
        return Summary(self._annotations_at(rows), rows, steps, is_whole=False)

    def _annotations_at(self, rows: int) -> Annotations:
        """Where a later adjustment settles some of these rows, they are worked out again without it."""
        annotations = self.summary.annotations
        entries = annotations.ledger.entries
        due = bisect_left(entries, rows, key=attrgetter("position"))
        if all(entry.first >= rows for entry in entries[due:]):
            return annotations
        if self._unsettled is None or self._unsettled[0] != due:
            # It holds up to that adjustment's row, so playing on towards it needs no other.
            stop = entries[due].position + 1
            earlier, _ = annotations.following(annotations.trace, stop - 1, stop, _mark, adjusted_before=stop - 1)
            self._unsettled = due, earlier
        return self._unsettled[1]


def analyse(trace: Trace, settings: Settings) -> Analysis:
    analysis = Analysis(trace, settings)
    analysis.update()
    return analysis

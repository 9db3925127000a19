"""What each row means under the settings: the rules it trips, whether the context dropped, what it cost."""

from collections.abc import Callable, Hashable
from copy import copy
from operator import attrgetter
from typing import Literal, NamedTuple

from ..model.settings import Settings
from ..model.trace import Trace
from .checkpoints import Checkpoints, blocks
from .contexts import Contexts, context_size
from .ledger import Ledger
from .prices import Prices
from .streaks import Streaks

ASSUMED_WINDOW = 200_000
# No listed model of these families has a smaller window, so a small context needs no price list, which is slow to load.
SMALLEST_WINDOWS = {"claude-opus": 200_000, "claude-sonnet": 200_000, "claude-haiku": 200_000, "gpt-5": 128_000}


class Window(NamedTuple):
    tokens: int
    source: Literal["flag", "trace", "model", "assumed"]

    @property
    def is_guess(self) -> bool:
        return self.source in ("model", "assumed")


class Annotations:
    """Of a frozen trace's first `rows` rows, and as unchanging. Later ones share its storage until a row is revised."""

    def __init__(self, trace: Trace, settings: Settings, is_of_derived_rows: bool) -> None:
        self.trace, self.settings, self.rows = trace, settings, 0
        self.ceiling = settings.ceiling_for(trace.unit)
        self.steps = trace.unit == "step"
        self.prices = Prices(settings)
        self.ledger = Ledger(trace, self.prices, is_of_derived_rows)
        self.contexts = Contexts(trace)
        self.streaks: dict[Hashable, Streaks] = {}  # by rule
        self.checkpoints = Checkpoints()
        self.quota_checkpoints = Checkpoints()  # of readings, which are never revised

    def following(
        self,
        trace: Trace,
        changed: int,
        rows: int,
        mark: Callable[["Annotations", int, int], None],
        adjusted_before: int | None = None,
    ) -> tuple["Annotations", int]:
        """Those of a later state of the trace, and the first row that differs. `mark` writes the rules' streaks."""
        later = copy(self)
        later.trace, later.rows = trace, rows
        reach = rows if adjusted_before is None else adjusted_before
        due = sorted((each for each in trace.adjustments if each.position < reach), key=attrgetter("position"))
        later.ledger, changed = self.ledger.following(trace, due, changed)
        later.contexts = self.contexts.following(trace, changed, is_revision=changed < self.rows)
        later.streaks = self.streaks.copy()
        if changed < self.rows:
            later.ledger.unshare()
            later.streaks = {rule: streaks.copy() for rule, streaks in self.streaks.items()}
            later.checkpoints = self.checkpoints.before(changed)
        if trace.sessions.quota[:1] != self.trace.sessions.quota[:1]:
            later.quota_checkpoints = Checkpoints()  # the trace was cleared
        for start, stop in blocks(changed, rows):
            later.ledger.write(start, stop)
            if self.steps:
                later.contexts.write(start, stop)
            mark(later, start, stop)
        return later, changed

    @property
    def in_context(self) -> bytearray:
        return self.contexts.in_context

    @property
    def drops(self) -> bytearray:
        return self.contexts.drops

    def step_before(self, position: int) -> int | None:
        return self.contexts.step_before(position)

    def rise(self, position: int) -> int | None:
        """How much larger a step's context is than that of the step before it in its conversation."""
        before = self.step_before(position)
        return None if before is None else context_size(self.trace, position) - context_size(self.trace, before)

    def window(self, model: str | None, provider: str | None = None) -> Window | None:
        if self.settings.window == 0:
            return None
        if told := self._told_window(model):
            return told
        listed = model and self.prices.window_of(model, provider)
        return Window(listed, "model") if listed else Window(ASSUMED_WINDOW, "assumed")

    def smallest_window(self, model: str | None, provider: str | None) -> int | None:
        """A size that the window is known to reach, found without the price list where that can be done."""
        if model and not provider and not self._told_window(model):
            for family, tokens in SMALLEST_WINDOWS.items():
                if model.startswith(family):
                    return tokens
        window = self.window(model, provider)
        return window and window.tokens

    def _told_window(self, model: str | None) -> Window | None:
        if asked := self.settings.window or self.prices.own_window(model):
            return Window(asked, "flag")
        told = self.trace.windows.get(model) or self.trace.windows.get(None)
        return Window(told, "trace") if told else None

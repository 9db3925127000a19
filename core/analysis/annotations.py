"""What each row means under the limits: the rules it trips, whether the context dropped, what it probably cost."""

import re
from functools import lru_cache
from itertools import compress
from typing import Literal, NamedTuple

from ..model.columns import Numbers, both, put
from ..model.fields import DISCARD, ERROR, KEEP, OK, OTHER
from ..model.settings import Settings, alarm_level
from ..model.trace import IS_MAIN, Trace
from .prices import Prices
from .streaks import HIT, START, Streaks, one_where

ASSUMED_WINDOW = 200_000

_NOT_KEEP = one_where(OK, DISCARD, ERROR, OTHER)
_IS_ERROR = one_where(ERROR)
_ERROR_STARTS = bytes(START * each for each in _IS_ERROR)
_TWO_ERRORS = bytes([ERROR, ERROR])
_INCIDENTAL = re.compile(
    r"""\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b                                  # a UUID
      | \b(?:req|msg|resp|chatcmpl|call|toolu|run|trace)[_-](?=[a-z_-]{0,40}\d)[\w-]{4,}  # a prefixed id
      | \b(?:request|trace|correlation)[ _-]?id\W{0,6}[\w-]+                              # a named id
      | \b(?!0x)[0-9a-f]{16,}\b                                                           # a bare id
      | \b\d{4}[-/]\d\d[-/]\d\d(?:T|\b)
      | (?<![\d:])\d\d?:\d\d(?::\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?|\ ?[ap]m\b|(?![\d:]))
      | \b1\d{9}(?:\d{3}|\.\d+)?\b                                                        # seconds since 1970
      | \b(?:\d{1,9}(?:[.,]\d{1,9})?\ ?(?:[mµn]?s|secs?|seconds?|segundos?|m|mins?|minut[eo]s?|h|hours?|horas?)){1,3}\b
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Window(NamedTuple):
    tokens: int
    source: Literal["flag", "trace", "model", "assumed"]

    @property
    def is_guess(self) -> bool:
        return self.source in ("model", "assumed")


@lru_cache(maxsize=256)
def without_incidentals(reason: str | None) -> str:
    """An error's reason without what differs each time it happens. Exit and HTTP codes stay."""
    return _INCIDENTAL.sub("…", reason or "")


class Annotations:
    def __init__(self, trace: Trace, settings: Settings) -> None:
        self.trace = trace
        self.settings = settings
        self.ceiling = settings.ceiling_for(trace.unit)
        self.steps = trace.unit == "step"
        dry = (trace.kind.no_keep if trace.kind else 0) if settings.no_keep is None else settings.no_keep
        self.streaks = {
            "ceiling": Streaks(1 if self.ceiling else 0),
            "no_keep": Streaks(dry if trace.kind and trace.kind.verdicts else 0),
            "same_error": Streaks(settings.same_errors),
            "errors": Streaks(dry),
            "context": Streaks(1 if self.steps and settings.window != 0 else 0),
        }
        self.in_context = bytearray()  # the main agent's steps that have an input
        self.drops = bytearray()
        self.outgrown = bytearray()  # steps larger than a guessed window
        self.prices = Prices(settings)
        self.estimated_usd = Numbers("d")
        self.best_score = Numbers("d")

    def write(self, start: int, stop: int) -> None:
        status = self.trace.status[start:stop]
        self.streaks["no_keep"].write(start, status.translate(_NOT_KEEP))
        self.streaks["errors"].write(start, status.translate(_IS_ERROR))
        self._mark_same_errors(start, stop)
        if self.ceiling:
            hits = bytes(map(alarm_level(self.ceiling).__lt__, self.trace.tokens(start, stop)))
            self.streaks["ceiling"].write(start, hits, self.trace.has_tokens(start, stop))
        if self.steps:
            self._mark_context(start, stop)
        if self.trace.model:
            self.estimated_usd.write(start, self.prices.estimates(self.trace, start, stop))
        if self.trace.score:
            self._mark_best_scores(start, stop)

    def window(self, model: str | None) -> Window | None:
        if self.settings.window is not None:
            return Window(self.settings.window, "flag") if self.settings.window else None
        if told := self.trace.windows.get(model) or self.trace.windows.get(None):
            return Window(told, "trace")
        listed = model and self.prices.window_of(model)
        return Window(listed, "model") if listed else Window(ASSUMED_WINDOW, "assumed")

    def rise(self, position: int) -> int | None:
        """How much larger a step's context is than that of the step before it in its run."""
        before = self._context_before(position) if self.in_context[position] else None
        return None if before is None else (self.trace.input[position] or 0) - before

    def _context_before(self, position: int) -> int | None:
        earlier = self.in_context.rfind(1, 0, position)
        same_run = earlier >= 0 and self.trace.starts_run.find(1, earlier + 1, position + 1) < 0
        return self.trace.input[earlier] if same_run else None

    def _mark_same_errors(self, start: int, stop: int) -> None:
        status, reason = self.trace.status, self.trace.reason
        annotations = status[start:stop].translate(_ERROR_STARTS)
        before = max(start - 1, 0) - 1
        while (before := status.find(_TWO_ERRORS, before + 1, stop)) >= 0:
            earlier, later = reason[before], reason[before + 1]
            if earlier == later or without_incidentals(earlier) == without_incidentals(later):
                annotations[before + 1 - start] = HIT
        put(self.streaks["same_error"].marks, start, annotations)

    def _mark_context(self, start: int, stop: int) -> None:
        trace = self.trace
        inputs = trace.input.span(start, stop)
        heard = both(trace.flags[start:stop].translate(IS_MAIN), bytes(map(bool, inputs)))
        previous = self._context_before(start) or 0
        drops, hits, outgrown = bytearray(len(heard)), bytearray(len(heard)), bytearray(len(heard))
        models = trace.model.codes(start, stop)
        windows = {code: self.window(trace.model.distinct[code]) for code in set(compress(models, heard))}
        levels = {code: alarm_level(window.tokens) if window else 1 << 62 for code, window in windows.items()}
        for index, (tokens, speaks, starts) in enumerate(zip(inputs, heard, trace.starts_run[start:stop], strict=True)):
            if starts:
                previous = 0
            if speaks:
                if 5 * tokens < 4 * previous:
                    drops[index] = 1
                if tokens > levels[models[index]] and (window := windows[models[index]]):
                    hits[index], outgrown[index] = 1, window.is_guess and tokens > window.tokens
                previous = tokens
        put(self.in_context, start, heard)
        put(self.drops, start, drops)
        put(self.outgrown, start, outgrown)
        self.streaks["context"].write(start, hits, heard)

    def _mark_best_scores(self, start: int, stop: int) -> None:
        trace = self.trace
        best: float | None = self.best_score[start - 1] if start else None
        bests: list[float | None] = []
        for position, score in enumerate(trace.score.values(start, stop), start):
            if trace.starts_run[position]:
                best = None
            if score is not None and trace.status[position] == KEEP:
                better = trace.better[position]
                # With no stated direction, a keep is by definition the best so far.
                if best is None or better is None:
                    best = score
                else:
                    best = min(best, score) if better == "lower" else max(best, score)
            bests.append(best)
        self.best_score.write(start, bests)

"""The stretches in which a conversation came near the end of its context window."""

from functools import cache
from itertools import chain, compress
from operator import attrgetter
from typing import NamedTuple

from ..model.settings import alarm_level
from .annotations import Annotations, Window
from .contexts import context_sizes


class Crowding(NamedTuple):
    """Steps in a row of one conversation, each over 80% of the window."""

    first: int
    last: int
    peak: int
    window: Window
    goes_on: bool = True  # no smaller step has followed


class WindowUse(NamedTuple):
    ended: tuple[list[Crowding], ...]  # in batches, so that the states of a fold share them
    open: dict[int, Crowding]  # by the code of a conversation
    outgrown: bool = False  # a step was larger than a guessed window, so the guess was wrong

    def crowdings(self) -> list[Crowding]:
        """Oldest first."""
        return sorted(chain(*self.ended, self.open.values()), key=attrgetter("first"))

    def extended(self, annotations: Annotations, start: int, stop: int) -> "WindowUse":
        trace, sizes = annotations.trace, context_sizes(annotations.trace, start, stop)
        models = list(zip(trace.model.codes(start, stop), trace.provider.codes(start, stop), strict=True))
        names = {
            (model, provider): (trace.model.distinct[model], trace.provider.distinct[provider])
            for model, provider in set(compress(models, sizes))
        }
        safe = {codes: alarm_level(annotations.smallest_window(*each) or 0) for codes, each in names.items()}
        conversations = trace.conversation.codes(start, stop)
        if not safe or (max(sizes) <= min(safe.values()) and self.open.keys().isdisjoint(conversations)):
            return self
        ended, open_, outgrown = list[Crowding](), self.open.copy(), self.outgrown
        window_of = cache(annotations.window)
        for position, size, model, conversation in zip(range(start, stop), sizes, models, conversations, strict=True):
            window = window_of(*names[model]) if size and size > safe[model] else None
            if window and size > alarm_level(window.tokens):
                outgrown |= size > window.tokens and window.is_guess
                before = open_.get(conversation)
                peak = max(size, before.peak) if before and window == before.window else size
                open_[conversation] = Crowding(before.first if before else position, position, peak, window)
            elif size and conversation in open_:
                before = open_.pop(conversation)
                ended.append(Crowding(before.first, before.last, before.peak, before.window, goes_on=False))
        return WindowUse((*self.ended, ended) if ended else self.ended, open_, outgrown)

"""The stretches in which a conversation came near the end of its context window."""

from itertools import compress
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
    crowdings: list[Crowding]
    open: dict[int, int]  # by the code of a conversation, an index in `crowdings`
    outgrown: bool = False  # a step was larger than a guessed window, so the guess was wrong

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
        crowdings, open_, outgrown = self.crowdings.copy(), self.open.copy(), self.outgrown
        windows: dict[tuple[int, int], Window | None] = {}
        for position, size, model, conversation in zip(range(start, stop), sizes, models, conversations, strict=True):
            if not size:
                continue
            if size > safe[model] and model not in windows:
                windows[model] = annotations.window(*names[model])
            window, index = windows.get(model), open_.get(conversation)
            if window and size > alarm_level(window.tokens):
                outgrown |= window.is_guess and size > window.tokens
                if index is None:
                    open_[conversation] = len(crowdings)
                    crowdings.append(Crowding(position, position, size, window))
                else:
                    before = crowdings[index]
                    peak = max(size, before.peak) if window == before.window else size
                    crowdings[index] = Crowding(before.first, position, peak, window)
            elif index is not None:
                crowdings[index] = crowdings[open_.pop(conversation)]._replace(goes_on=False)
        return WindowUse(crowdings, open_, outgrown)

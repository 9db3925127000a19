"""The watch's own screen, with a banner that says that it is made up and, at the end, what to try next."""

from ...core.sources.base import State
from ...core.wording import figures, phrases
from ...core.wording.i18n import tr
from ...widgets.drawing.lines import Line, figured, fitted, width_of
from ..screens.watch import WatchScreen


class _DemoScreen(WatchScreen):
    @property
    def has_ended(self) -> bool:
        return self.snapshot.state is State.ENDED

    def banner_of(self, said: Line, then: Line, width: int) -> list[Line]:
        first: Line = [(tr("made-up"), "out bold"), (phrases.DOT, "muted"), *said]
        if not self.has_ended:
            return [fitted(first, width)]
        together: Line = [*first, (phrases.DOT, "muted"), *then]
        return [together] if width_of(together) <= width else [fitted(first, width), fitted(then, width)]


class RehearsalScreen(_DemoScreen):
    def banner(self, width: int) -> list[Line]:
        cost = self.snapshot.summary.totals.tokens_per_keep
        said = tr("a rehearsal, with no agent")
        if cost is not None and self.has_ended:
            said = tr("{tokens} tokens per keep", tokens=figures.grouped(cost))
        return self.banner_of(figured(said), [(tr("next:") + " ", "out"), ("looptop demo night", "title")], width)


class NightScreen(_DemoScreen):
    def banner(self, width: int) -> list[Line]:
        said = tr("try Tab, and r for the recap") if self.has_ended else tr("a night in 20 seconds")
        then: Line = [(tr("in your project:") + " ", "out"), ("looptop --claude", "title")]
        return self.banner_of([(said, "muted")], then, width)

"""The watch's own screen, which also says that it is made up and, at the end, what to try next."""

from ...core.sources.base import State
from ...core.text import figures, phrases
from ...core.text.i18n import tr
from ...widgets.drawing.lines import Line, figured, fitted, width_of
from ...widgets.status import activity
from ..screens.watch import WatchScreen


class _DemoScreen(WatchScreen):
    @property
    def has_ended(self) -> bool:
        return self.snapshot.state is State.ENDED

    def status(self, room: int) -> Line:
        """It is in the title, which stays in view under every sheet."""
        mark: Line = [(tr("made-up"), "out bold")]
        both: Line = [*mark, (phrases.DOT, "muted"), *(super().status(room) if self._paused else self.state())]
        return both if width_of(both) <= room else mark

    def state(self) -> Line:
        return [activity(self.snapshot)]


def _next_step(words: str, command: str) -> Line:
    return [(words + " ", "out"), (command, "title")]


class RehearsalScreen(_DemoScreen):
    def banner(self, width: int) -> list[Line]:
        cost = self.snapshot.summary.totals.tokens_per_keep
        if cost is None or not self.has_ended:
            return [fitted([(tr("A rehearsal, with no agent."), "out")], width)]
        said = figured(tr("{tokens} tokens per keep", tokens=figures.grouped(cost)))
        then = _next_step(tr("Next:"), "looptop demo night")
        together: Line = [*said, (phrases.DOT, "muted"), *then]
        return [together] if width_of(together) <= width else [fitted(said, width), fitted(then, width)]


class NightScreen(_DemoScreen):
    def state(self) -> Line:
        """The script ends, but the agent in it is still at work."""
        return [activity(self.snapshot._replace(state=State.OPEN))]

    def banner(self, width: int) -> list[Line]:
        if not self.has_ended:
            return [fitted([(tr("An agent's night, in 20 seconds."), "out")], width)]
        line = _next_step(tr("Try Tab and r. Then, where your agent works:"), "looptop --claude")
        return [
            fitted(line if width_of(line) <= width else _next_step(tr("Try Tab, r, then"), "looptop --claude"), width)
        ]

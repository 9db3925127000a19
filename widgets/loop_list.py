"""The overview's list: a line for each loop."""

from dataclasses import dataclass
from pathlib import PurePath

from rich.cells import cell_len
from textual import events
from textual.message import Message

from ..core.analysis.fold import Summary
from ..core.live.loop import Snapshot
from ..core.wording import figures, phrases
from ..core.wording.i18n import later, tr
from .ages import Ages
from .drawing.lines import Line, Span, clip, dotted_sparkline, left, right, scrolled_to
from .headline import activity, alert_role, health
from .pane import Pane
from .trend import latest_values

_ONE_WORD = {
    "ceiling": later("ceiling"),
    "no_keep": later("no keep"),
    "same_error": later("error"),
    "errors": later("errors"),
    "context": later("context"),
    "budget": later("budget"),
    "silence": later("silent"),
}


def _state(snapshot: Snapshot, roomy: bool) -> Span:
    worst = snapshot.worst()
    if worst is None or snapshot.is_broken:
        return activity(snapshot)
    return phrases.label(worst) if roomy else tr(_ONE_WORD[worst.kind]), alert_role(worst)


def _name(name: str, width: int) -> str:
    """Names differ most at their end, and least in their suffix."""
    if cell_len(name) > width:
        name = name.removesuffix(PurePath(name).suffix)
    return left(name if cell_len(name) <= width or "/" not in name else clip(name[::-1], width)[::-1], width)


class LoopList(Pane):
    @dataclass
    class Clicked(Message):
        index: int

    @dataclass
    class Wheeled(Message):
        lines: int

    def __init__(self) -> None:
        super().__init__()
        self._top = 0
        self._trends: dict[str, tuple[Summary, int, str]] = {}

    def _trend(self, snapshot: Snapshot, width: int) -> str:
        """The ages change every second; a sparkline only with a new row."""
        drawn = self._trends.get(snapshot.name)
        if drawn is None or drawn[0] is not snapshot.summary or drawn[1] != width:
            drawn = self._trends[snapshot.name] = (
                snapshot.summary,
                width,
                left(dotted_sparkline(latest_values(snapshot.summary, 2 * width + 1)[1:]), width),
            )
        return drawn[2]

    def draw(self, snapshots: list[Snapshot], selected: int, ages: Ages, width: int, height: int) -> None:
        room, roomy = max(1, height - 1), width >= 60
        self._top = scrolled_to(selected, self._top, room, len(snapshots))
        shown = snapshots[self._top : self._top + room]
        states = [_state(each, roomy) for each in shown]
        counts = [figures.brief(each.rows) for each in shown]
        costs = [
            phrases.at_least(figures.short(totals.tokens_per_keep), totals.is_floor)
            for totals in (each.summary.totals for each in shown)
        ]
        titles = [tr("state"), "#", tr("/keep")]
        gap = " " * (1 + roomy)
        state, count, cost = (
            max(map(cell_len, [title, *cells]))
            for title, cells in zip(titles, ([s for s, _ in states], counts, costs), strict=True)
        )
        spare = width - 3 - state - count - cost - 4 - 5 * len(gap)
        name = max(1, min(max((cell_len(each.name) for each in shown), default=0), max(spare - 4, spare * 2 // 3)))
        trend = max(0, spare - name)
        header = ["   " + left(tr("loop"), name), left(titles[0], state), right("#", count), right(titles[2], cost)]
        lines: list[Line] = [[(gap.join([*header, " " * trend, right(tr("age"), 4)]), "muted")]]
        for index, each in enumerate(shown):
            (mark, role), is_selected = health(each), self._top + index == selected
            age = figures.UNKNOWN if each.last_row_at is None else ages.since(each.last_row_at)
            line: Line = [
                ("▌" if is_selected else " ", "in"),
                (mark + " ", role),
                (_name(each.name, name) + gap, "bold"),
                (left(states[index][0], state) + gap, states[index][1]),
                (right(counts[index], count) + gap + right(costs[index], cost) + gap, ""),
                (self._trend(each, trend) + gap, "in"),
                (right(age, 4), "muted"),
            ]
            lines.append([(text, f"{shade} selected") for text, shade in line] if is_selected else line)
        self.show(lines)

    def on_click(self, event: events.Click) -> None:
        if 0 < event.y < len(self.lines):
            self.post_message(self.Clicked(self._top + event.y - 1))

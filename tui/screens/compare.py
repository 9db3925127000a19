"""Before and after."""

from collections.abc import Iterator

from textual.geometry import Region

from ...core.analysis.compare import Comparison
from ...core.text.i18n import tr
from ...widgets.comparison import both_curves, change_table, shared_modes
from ...widgets.headline import title_line
from ...widgets.pane import Pane
from . import keys
from .arrangement import LEAST_CURVE
from .page import Page, Placed

_QUARTERS_FROM = (120, 32)  # columns and rows


class CompareScreen(Page):
    KEYS = (keys.CURVE, *keys.MOVING, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self.changes, self.first_curve, self.second_curve, self.third_curve = Pane(), Pane(), Pane(), Pane()
        self._comparison = comparison
        self._modes = shared_modes(comparison)  # the first are shown

    def draw(self, width: int, height: int) -> Iterator[Placed]:
        comparison, app = self._comparison, self.looptop
        self.head.show([title_line(" → ".join(comparison.names), ("●", "in"), [(tr("compare"), "muted")], width)])
        yield self.head, Region(0, 0, width, 1)
        yield self.draw_footer([keys.CURVE] if len(self._modes) > 1 else [], width, height)
        body = Region(0, 1, width, max(0, height - 2))
        if self.open_sheet:
            yield from self.draw_sheet(body)
            return
        table, *curves = self._arrange(body)
        self.changes.show([[], *change_table(comparison, table.width)])
        yield self.changes, table
        panes = (self.first_curve, self.second_curve, self.third_curve)
        for pane, region, mode in zip(panes, curves, self._modes, strict=False):
            if region and app.can_plot:
                looks = app.appearance.braille, app.palette.colourless
                pane.show(both_curves(comparison, *region.size, *looks, mode))
                yield pane, region

    def _arrange(self, body: Region) -> list[Region]:
        """The table's place, and then those of the curves."""
        if body.width >= _QUARTERS_FROM[0] and body.height >= _QUARTERS_FROM[1]:
            top, bottom = body.split_horizontal(body.height // 2)
            table, beside = top.split_vertical(body.width // 2)
            if len(self._modes) < 3:
                return [table, bottom.shrink((1, 0, 0, 0)), beside.shrink((1, 0, 0, 2))]
            left, right = bottom.split_vertical(body.width // 2)
            return [table, beside.shrink((1, 0, 0, 2)), left.shrink((1, 0, 0, 0)), right.shrink((1, 0, 0, 2))]
        room = body.height - 1 - len(change_table(self._comparison, body.width))
        above, below = body.split_horizontal(room if room >= LEAST_CURVE else 0)
        return [below, above]

    def action_next_curve(self) -> None:
        self._modes.append(self._modes.pop(0))
        self.redraw()

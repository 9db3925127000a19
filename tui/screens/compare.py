"""Before and after."""

from collections.abc import Iterator

from textual.geometry import Region

from ...core.analysis.compare import Comparison
from ...core.wording.i18n import tr
from ...widgets.comparison import both_curves, change_table, shared_modes
from ...widgets.headline import title_line
from ...widgets.pane import Pane
from . import keys
from .arrangement import LEAST_CURVE
from .page import Page, Placed


class CompareScreen(Page):
    KEYS = (keys.CURVE, *keys.MOVING, *keys.EVERYWHERE)
    BINDINGS = keys.bindings(KEYS)

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self.curves, self.changes = Pane(), Pane()
        self._comparison = comparison
        self._modes = shared_modes(comparison)  # the first is shown

    def draw(self, width: int, height: int) -> Iterator[Placed]:
        comparison, app = self._comparison, self.looptop
        self.head.show([title_line(" → ".join(comparison.names), ("●", "in"), [(tr("compare"), "muted")], width)])
        yield self.head, Region(0, 0, width, 1)
        yield self.draw_footer([keys.CURVE] if len(self._modes) > 1 else [], width, height)
        body = Region(0, 1, width, max(0, height - 2))
        if self.open_sheet:
            yield from self.draw_sheet(body)
            return
        table = [[], *change_table(comparison, width)]
        room = body.height - len(table)
        above, below = body.split_horizontal(room if room >= LEAST_CURVE else 0)
        self.changes.show(table)
        yield self.changes, below
        if above and app.can_plot:
            looks = app.appearance.braille, app.palette.colourless
            self.curves.show(both_curves(comparison, *above.size, *looks, self._modes[0]))
            yield self.curves, above

    def action_next_curve(self) -> None:
        self._modes.append(self._modes.pop(0))
        self.redraw()

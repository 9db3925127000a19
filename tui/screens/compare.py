"""Before and after."""

from collections.abc import Iterator

from textual.geometry import Region
from textual.widget import Widget

from ...core.analysis.compare import Comparison
from ...core.wording.i18n import tr
from ...widgets.comparison import both_curves, change_table
from ...widgets.headline import title_line
from ...widgets.pane import Pane
from .arrangement import LEAST_CURVE
from .page import EVERYWHERE, Page


class CompareScreen(Page):
    BINDINGS = [*EVERYWHERE]

    def __init__(self, comparison: Comparison) -> None:
        super().__init__()
        self.curves, self.changes = Pane(), Pane()
        self._comparison = comparison

    def draw(self, width: int, height: int) -> Iterator[tuple[Widget, Region]]:
        comparison, app = self._comparison, self.looptop
        self.head.show([title_line(" → ".join(comparison.names), ("●", "in"), [(tr("compare"), "muted")], width)])
        yield self.head, Region(0, 0, width, 1)
        yield self.draw_footer([], width, height)
        body = Region(0, 1, width, max(0, height - 2))
        if self.open_sheet:
            yield self.draw_sheet(body)
            return
        table = [[], *change_table(comparison, width)]
        room = body.height - len(table)
        above, below = body.split_horizontal(room if room >= LEAST_CURVE else 0)
        self.changes.show(table)
        yield self.changes, below
        if above and app.can_plot:
            self.curves.show(both_curves(comparison, *above.size, app.appearance.braille, app.palette.colourless))
            yield self.curves, above

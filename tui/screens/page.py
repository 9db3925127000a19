"""What all screens share: panes that are placed by hand, the footer, and sheets such as the help."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from textual.app import ComposeResult
from textual.geometry import Region, Size
from textual.screen import Screen
from textual.widget import Widget

from ...core.live.snapshot import Snapshot
from ...core.text.i18n import tr
from ...core.text.spans import Line, Span
from ...widgets.drawing.lines import heading
from ...widgets.footer import Footer, Key
from ...widgets.help import help_lines
from ...widgets.pane import Pane, Sheet, Writer
from . import keys

if TYPE_CHECKING:
    from ..app import Looptop

FAR = 1 << 40  # more lines than any list has
Placed = tuple[Widget, Region]

_ROOMY_FOOTER = 60  # columns


class SheetText(NamedTuple):
    title: str
    write: Writer


class Page(Screen[None], inherit_bindings=False):
    """A subclass lists its `KEYS`, sets `BINDINGS = keys.bindings(KEYS)`, and writes `draw`.

    Where things go depends on how many alerts and rows there are, which no stylesheet can say.
    """

    DEFAULT_CSS = """
    Page { overflow: hidden hidden; }
    Page > Widget { position: absolute; display: none; }
    """
    AUTO_FOCUS = None
    KEYS: ClassVar[Sequence[Key]] = ()

    def __init__(self, *panes: Widget) -> None:
        """`panes` are all that `draw` may place, besides those that every page has."""
        super().__init__()
        self.head = Pane()
        self.sheet_title = Pane()
        self.sheet = Sheet()
        self.footer = Footer()
        self.open_sheet: str | None = None
        self._panes = [self.head, self.sheet_title, self.sheet, self.footer, *panes]
        self._regions: dict[Widget, Region] = {}

    @property
    def looptop(self) -> "Looptop":
        return cast("Looptop", self.app)  # pyright: ignore[reportUnknownMemberType]

    def compose(self) -> ComposeResult:
        yield from self._panes

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.looptop.bring_page_up_to_date()
        self.redraw()

    # What a subclass fills in

    def draw(self, size: Size) -> Iterable[Placed]:
        """Fills the panes, and says where each goes."""
        raise NotImplementedError

    def catch_up(self, snapshots: Sequence[Snapshot]) -> None:
        """Takes what the monitor has published."""

    def tick(self) -> None:
        """Time has passed, as this page asked with `Looptop.tick_in`."""

    def move(self, lines: int) -> None:
        """What the arrow keys do when no sheet is open."""

    def back(self) -> None:
        """What Esc does when no sheet is open."""

    def page_height(self) -> int:
        return self.looptop.size.height // 3

    def sheets(self) -> dict[str, SheetText]:
        """By the names that `action_sheet` is given."""
        return {"help": SheetText(tr("Help"), partial(help_lines, self.KEYS))}

    # Drawing

    def redraw(self) -> None:
        if self.looptop.page is not self:
            return  # it is drawn when it comes back
        width, height = self.looptop.size
        placed = self.draw(Size(max(1, width), max(1, height)))
        regions = {widget: region for widget, region in placed if region.width > 0 and region.height > 0}
        for widget in self._regions.keys() - regions.keys():
            widget.display = False
        for widget, region in regions.items():
            if region != self._regions.get(widget):
                widget.styles.offset = region.offset
                widget.styles.width = region.width
                widget.styles.height = region.height
                widget.display = True
        self._regions = regions

    def draw_sheet(self, region: Region, otherwise: SheetText | None = None) -> list[Placed]:
        sheets = self.sheets()
        text = sheets.get(self.open_sheet or "") or otherwise or sheets["help"]
        above, below = region.split_horizontal(min(1 if text.title else 0, region.height))
        self.sheet_title.show([[Span(" "), *heading(text.title, region.width - 2)]])
        self.sheet.draw(text.write, region.width)
        return [(self.sheet_title, above), (self.sheet, below)]

    def draw_footer(self, offered: Sequence[Key], size: Size, status: Line | None = None) -> Placed:
        """The first of `offered` matter most. Quit and help follow them."""
        if self.open_sheet and keys.BACK not in offered:
            offered = [keys.BACK, keys.MOVE]
        is_crowded = bool(status) and size.width < _ROOMY_FOOTER
        always = [keys.QUIT] if is_crowded else [keys.HELP, keys.QUIT]
        self.footer.draw(offered, always, status or [], size.width)
        return self.footer, Region(0, size.height - 1, size.width, 1)

    # Keys and clicks

    def on_footer_pressed(self, event: Footer.Pressed) -> None:
        self.press(event.action)

    def press(self, action: str) -> None:
        """Runs a click's action on the app's queue, as a key's is, so that neither runs in the middle of the other."""
        self.looptop.call_later(self._run_if_active, action)

    async def _run_if_active(self, action: str) -> None:
        if self.is_active:
            await self.run_action(action)

    def action_move(self, lines: int) -> None:
        if self.open_sheet:
            self.sheet.move(lines)
        else:
            self.move(lines)
            self.redraw()

    def action_page(self, pages: int) -> None:
        height = self.sheet.size.height if self.open_sheet else self.page_height()
        self.action_move(pages * max(2, height - 1))

    def action_jump(self, direction: int) -> None:
        self.action_move(direction * FAR)

    def action_sheet(self, name: str) -> None:
        self.open_sheet = None if self.open_sheet == name else name
        self.sheet.move(-FAR)
        self.redraw()

    async def action_back(self) -> None:
        if self.open_sheet:
            self.open_sheet = None
        else:
            self.back()
        self.redraw()

"""What all screens share: panes placed by hand, the footer, sheets and help."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple, cast

from textual.app import ComposeResult
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.screen import Screen
from textual.widget import Widget

from ...core.live.snapshot import Snapshot
from ...core.text.i18n import tr
from ...widgets.drawing.lines import Line, heading
from ...widgets.footer import Footer, Key
from ...widgets.help import help_lines
from ...widgets.pane import Pane
from ...widgets.sheet import Sheet, Writer
from . import keys

if TYPE_CHECKING:
    from ..app import Looptop

FAR = 1 << 40  # more lines than any list has
Placed = tuple[Widget, Region]


class SheetText(NamedTuple):
    title: str
    write: Writer


class _ByHand(Layout):
    """Where things go depends on how many alerts there are, which no stylesheet can say."""

    name = "by-hand"

    def __init__(self) -> None:
        self.regions: dict[Widget, Region] = {}

    def arrange(self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True) -> ArrangeResult:
        return [
            WidgetPlacement(self.regions[each], NULL_OFFSET, NULL_SPACING, each)
            for each in children
            if each in self.regions
        ]


class Page(Screen[None], inherit_bindings=False):
    """A subclass lists its `KEYS`, and sets `BINDINGS = keys.bindings(KEYS)`."""

    DEFAULT_CSS = "Page { overflow: hidden hidden; }"
    AUTO_FOCUS = None
    KEYS: ClassVar[Sequence[Key]] = ()
    EXPLAINS_TERMS: ClassVar[bool] = True

    def __init__(self) -> None:
        super().__init__()
        self.head, self.sheet_title, self.sheet, self.footer = Pane(), Pane(), Sheet(), Footer()
        self.open_sheet: str | None = None
        self._by_hand = _ByHand()

    @property
    def looptop(self) -> "Looptop":
        return cast("Looptop", self.app)  # pyright: ignore[reportUnknownMemberType]

    @property
    def layout(self) -> Layout:
        return self._by_hand

    def panes(self) -> list[Pane | Sheet]:
        return [each for each in vars(self).values() if isinstance(each, Pane | Sheet)]

    def compose(self) -> ComposeResult:
        yield from self.panes()

    def on_mount(self) -> None:
        self.restyle()

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.looptop.bring_page_up_to_date()
        self.restyle()

    def restyle(self) -> None:
        for pane in self.panes():
            if pane.palette is not self.looptop.palette:
                pane.restyle(self.looptop.palette)
        self.redraw()

    def redraw(self) -> None:
        if self.looptop.page is not self:
            return  # it is drawn when it comes back
        width, height = self.looptop.size
        regions = {widget: region for widget, region in self.draw(max(1, width), max(1, height)) if region.height > 0}
        if regions != self._by_hand.regions:
            self._by_hand.regions = regions
            self.head.refresh(layout=True)  # only a child's request drops Textual's cached arrangement
            self.refresh()  # a pane that comes back unchanged would not be painted

    def draw(self, width: int, height: int) -> Iterable[Placed]:
        """Fills the panes, and says where each goes."""
        raise NotImplementedError

    def catch_up(self, snapshots: Sequence[Snapshot]) -> None:
        """Takes what the monitor has published."""

    def tick(self) -> None:
        """Time has passed, as this page asked with `Looptop.tick_in`."""

    def sheets(self) -> dict[str, SheetText]:
        return {"help": SheetText(tr("Help"), partial(help_lines, self.KEYS, self.EXPLAINS_TERMS))}

    def draw_sheet(self, region: Region, otherwise: SheetText | None = None) -> list[Placed]:
        sheets = self.sheets()
        text = sheets.get(self.open_sheet or "", otherwise or sheets["help"])
        above, below = region.split_horizontal(min(1, region.height))
        self.sheet_title.show([heading(text.title, region.width)])
        self.sheet.draw(text.write, region.width)
        return [(self.sheet_title, above), (self.sheet, below)]

    def draw_footer(self, offered: Sequence[Key], width: int, height: int, status: Line | None = None) -> Placed:
        if self.open_sheet:
            offered = [keys.BACK, keys.MOVE]
        self.footer.draw([keys.QUIT, *offered], None if status and width < 60 else keys.HELP, width, status)
        return self.footer, Region(0, height - 1, width, 1)

    def move(self, lines: int) -> None:
        """What the arrow keys do when no sheet is open."""

    def back(self) -> None:
        """What Esc does when no sheet is open."""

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

    def page_height(self) -> int:
        return self.sheet.size.height if self.open_sheet else self.looptop.size.height // 3

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(2, self.page_height() - 1))

    def action_jump(self, direction: int) -> None:
        self.action_move(direction * FAR)

    def action_sheet(self, name: str) -> None:
        self.open_sheet = None if self.open_sheet == name else name
        self.sheet.move(-FAR)
        self.redraw()

    def action_back(self) -> None:
        if self.open_sheet:
            self.open_sheet = None
        else:
            self.back()
        self.redraw()

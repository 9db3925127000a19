"""What all screens share: panes placed by hand, the footer, sheets, help, and keys that are handled in order."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.screen import Screen
from textual.widget import Widget

from ...core.wording.i18n import later, tr
from ...widgets.drawing.lines import Line, heading, labelled
from ...widgets.footer import Footer, Key
from ...widgets.pane import Pane
from ...widgets.sheet import Sheet, Writer

if TYPE_CHECKING:
    from ..app import Looptop

FAR = 1 << 40


def keys(names: str, action: str, shown: str = "", says: str = "") -> Binding:
    """A binding that is in the help if it `says` anything. Priority runs it before the next key is looked at."""
    return Binding(names, action, says, key_display=shown, priority=True, show=False)


MOVING = [
    keys("up,k", "move(-1)", "↑ ↓ j k", later("move")),
    keys("down,j", "move(1)"),
    keys("pageup", "page(-1)", "PgUp PgDn", later("move a page")),
    keys("pagedown", "page(1)"),
    keys("home", "jump(-1)", "Home End", later("first and last")),
    keys("end", "jump(1)"),
]
EVERYWHERE = [
    keys("escape", "back", "Esc", later("back")),
    keys("t", "app.next_theme", "t", later("next theme")),
    keys("question_mark", "sheet('help')", "?", later("help")),
    keys("q", "app.quit", "q", later("quit")),
]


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
    DEFAULT_CSS = "Page { overflow: hidden hidden; }"
    AUTO_FOCUS = None
    BINDINGS = [*MOVING, *EVERYWHERE]
    LEGEND: ClassVar[list[tuple[str, str]]] = []

    def __init__(self) -> None:
        super().__init__()
        self.head, self.sheet, self.footer = Pane(), Sheet(), Footer()
        self.open_sheet: str | None = None
        self._by_hand = _ByHand()

    @property
    def looptop(self) -> "Looptop":
        return cast("Looptop", self.app)  # pyright: ignore[reportUnknownMemberType]

    @property
    def layout(self) -> Layout:
        return self._by_hand

    def panes(self) -> list[Pane]:
        return [each for each in vars(self).values() if isinstance(each, Pane)]

    def compose(self) -> ComposeResult:
        yield from self.panes()

    def on_mount(self) -> None:
        self.restyle()

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.restyle()

    def restyle(self) -> None:
        for pane in self.panes():
            if pane.palette is not self.looptop.palette:
                pane.restyle(self.looptop.palette)
        self.redraw()

    def redraw(self) -> None:
        width, height = self.looptop.size
        regions = {widget: region for widget, region in self.draw(max(1, width), max(1, height)) if region.height > 0}
        if regions != self._by_hand.regions:
            self._by_hand.regions = regions
            self.head.refresh(layout=True)  # only a child's request drops Textual's cached arrangement
            self.refresh()  # a pane that comes back unchanged would not be painted

    def draw(self, width: int, height: int) -> Iterable[tuple[Widget, Region]]:
        """Fills the panes, and says where each goes."""
        raise NotImplementedError

    def catch_up(self) -> None:
        """The monitor has something new."""

    def tick(self) -> None:
        """A second has gone by."""

    def sheets(self) -> dict[str, tuple[str, Writer]]:
        return {"help": (tr("Keys"), self._help)}

    def draw_sheet(self, region: Region, otherwise: tuple[str, Writer] | None = None) -> tuple[Widget, Region]:
        sheets = self.sheets()
        self.sheet.draw(*sheets.get(self.open_sheet or "", otherwise or sheets["help"]), *region.size)
        return self.sheet, region

    def draw_footer(
        self, offered: list[Key], width: int, height: int, status: Line | None = None
    ) -> tuple[Widget, Region]:
        if self.open_sheet:
            offered = [Key("Esc", tr("back"), "back"), Key("↑↓", tr("move"), "move(1)")]
        help_key = None if status and width < 60 else Key("?", tr("help"), "sheet('help')")
        self.footer.draw([Key("q", tr("quit"), "app.quit"), *offered], help_key, width, status)
        return self.footer, Region(0, height - 1, width, 1)

    def _help(self, width: int) -> list[Line]:
        bindings = [each for each in self.BINDINGS if isinstance(each, Binding) and each.description]
        lines = labelled([(each.key_display or "", tr(each.description)) for each in bindings], width, ("title", ""))
        if self.LEGEND:
            meanings = [(symbol, tr(meaning)) for symbol, meaning in self.LEGEND]
            lines += [[], heading(tr("Symbols"), width), *labelled(meanings, width, ("bold", ""))]
        return lines

    def move(self, lines: int) -> None:
        """What the arrow keys do when no sheet is open."""

    def back(self) -> None:
        """What Esc does when no sheet is open."""

    def action_move(self, lines: int) -> None:
        (self.sheet.move if self.open_sheet else self.move)(lines)
        self.redraw()

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.looptop.size.height // 3))

    def action_jump(self, direction: int) -> None:
        self.action_move(direction * FAR)

    def action_sheet(self, name: str) -> None:
        self.open_sheet, self.sheet.top = None if self.open_sheet == name else name, 0
        self.redraw()

    def action_back(self) -> None:
        if self.open_sheet:
            self.open_sheet = None
        else:
            self.back()
        self.redraw()

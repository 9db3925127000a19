"""What must hold on every screen, at any size."""

from rich.cells import cell_len
from textual.geometry import Size

from looptop.core.text.spans import text_of
from looptop.widgets.pane import Pane, inside_frame

SIZES = [(1, 1), (2, 30), (200, 1), (5, 13), (13, 5), (21, 12), (40, 11), (40, 24), (80, 24), (100, 12), (200, 50)]


def drawn_panes(page, size):
    """Each pane's lines, and the room that it has for them."""
    for pane, region in list(page.draw(Size(*size))):
        if region and isinstance(pane, Pane):
            room = inside_frame(region.size) if pane.has_class("framed") else region.size
            assert region.right <= size[0] and region.bottom <= size[1]
            yield [text_of(line).rstrip() for line in pane.lines], room


async def assert_fits_every_size(screen, keys=()):
    """At first, and after each key. Below 40×24 it need only not crash."""
    await screen.until(lambda: screen.app.is_warm)
    for key in [None, *keys]:
        if key:
            await screen.press(key)
        page = screen.app.page
        for width, height in SIZES:
            if width < 40 or height < 24:
                list(page.draw(Size(width, height)))
                continue
            for lines, room in drawn_panes(page, (width, height)):
                assert max(map(cell_len, lines), default=0) <= room.width, (key, width, lines)
        page.redraw()
    await screen.pilot.resize_terminal(1, 1)
    await screen.until(lambda: len(screen.lines) == 1)

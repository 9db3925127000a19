"""The recap, in the screen's colours. It is imported when first shown, which no first frame waits for."""

from collections.abc import Sequence

from ..core.live.snapshot import Snapshot
from ..core.report.recap.layout import Page, page_lines
from ..core.report.recap.pages import loops_page, recap_page
from .drawing.lines import Line

_ROLES = {
    "plain": "",
    "strong": "bold",
    "dim": "muted",
    "heading": "title",
    "good": "good",
    "warning": "warn",
    "bad": "bad",
}


def _lines(page: Page, width: int, height: int | None) -> list[Line]:
    return [[(span.text, _ROLES[span.tone]) for span in line] for line in page_lines(page, width, height)]


def recap_lines(snapshot: Snapshot, notes: Sequence[str], width: int, height: int) -> list[Line]:
    return _lines(recap_page(snapshot, notes), width, height)


def recap_beside_headline(snapshot: Snapshot, width: int, height: int) -> list[Line]:
    """Without its title, which the headline gives."""
    return _lines(recap_page(snapshot, ())._replace(title=()), width, height)


def recap_of_all(snapshots: Sequence[Snapshot], width: int) -> list[Line]:
    return _lines(loops_page(snapshots), width, None)

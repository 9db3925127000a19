"""The recap, in the screen's colours. It is imported when first shown, which no first frame waits for."""

from collections.abc import Sequence

from ..core.live.snapshot import Snapshot
from ..core.report.recap.layout import Page, page_lines
from ..core.report.recap.pages import loops_page, recap_page
from ..core.wording.i18n import tr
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
    """Without its title and its events, since the headline and the alerts are in view."""
    page = recap_page(snapshot, ())
    sections = [section for section in page.sections if section.heading.text != tr("What happened")]
    return _lines(page._replace(title=(), sections=sections), width, height)


def recap_of_all(snapshots: Sequence[Snapshot], width: int) -> list[Line]:
    return _lines(loops_page(snapshots), width, None)

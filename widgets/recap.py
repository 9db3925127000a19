"""The recap, in the screen's colours. It is imported when first shown, so no first frame waits for it."""

from collections.abc import Sequence
from functools import cache, partial

from ..core.live.snapshot import Snapshot
from ..core.report.recap.layout import Page, page_lines
from ..core.report.recap.pages import loops_page, recap_page
from .drawing.lines import Line
from .sheet import Writer

_ROLES = {
    "plain": "",
    "strong": "bold",
    "dim": "muted",
    "heading": "title",
    "good": "good",
    "warning": "warn",
    "bad": "bad",
}


def _lines(page: Page, width: int, height: int | None = None) -> list[Line]:
    return [[(span.text, _ROLES[span.tone]) for span in line] for line in page_lines(page, width, height)]


class Recap:
    """Of one loop. Making it is the slow part, and any thread may."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self.identity = snapshot, snapshot.identity
        recap_page(snapshot)  # the summary remembers what this works out
        # Where it stands beside the table, the headline and the alerts are in view.
        self.beside_table = cache(partial(_lines, recap_page(snapshot, (), with_events=False)._replace(title=())))

    def whole(self, notes: Sequence[str], width: int, height: int) -> list[Line]:
        return _lines(recap_page(self._snapshot, notes), width, height)


def recap_of_all(snapshots: Sequence[Snapshot]) -> Writer:
    return cache(partial(_lines, loops_page(snapshots)))

"""Values that are written alike wherever they stand in a column."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from ..core.model.records import DISCARD, ERROR, KEEP, OK, RUNNING
from ..core.text import figures
from ..core.text.figures import UNKNOWN
from ..core.text.spans import Span, clip_start

_RELEASE_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d(?:-v\d+(?::\d+)?)?$")
_STATUS_SIGNS = {
    OK: Span(" "),
    KEEP: Span("✔", "good"),
    DISCARD: Span("·", "muted"),
    ERROR: Span("✖", "bad"),
    RUNNING: Span("▸", "bold"),
}
_OTHER_STATUS = Span("?", "warn")
# What fills the bar of a row with each status. A loop's own word for one is amber.
BAR_ROLES = {KEEP: "good", DISCARD: "spent", OK: "spent", ERROR: "bad", RUNNING: "ink"}


def status_sign(status: str) -> Span:
    return _STATUS_SIGNS.get(status, _OTHER_STATUS)


def dollar_cells(amounts: Sequence[float | None], usual: float | None = None) -> list[str]:
    """With the same decimals in each. Given a `usual` amount, those do not change as a list scrolls."""
    write = figures.dollar_column(amounts if usual is None else [usual])
    return [UNKNOWN if amount is None else write(amount) for amount in amounts]


def score_cells(scores: Sequence[float | None]) -> list[str]:
    write = figures.score_column(scores)
    return [UNKNOWN if score is None else write(score) for score in scores]


def model_name(name: str, width: int) -> str:
    """What tells models apart is at the end of the name, before any release date."""
    if cell_len(name) > width:
        name = _RELEASE_DATE.sub("", name)
    if cell_len(name) > width:
        name = name.rpartition("/")[2]
    while cell_len(name) > width and name.count("-") > 1:
        name = "…" + name.partition("-")[2]
    return clip_start(name, width)

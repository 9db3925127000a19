"""Values written alike down a column."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from ..core.text import figures
from ..core.text.figures import UNKNOWN
from .drawing.lines import clip_start

_RELEASE_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d(?:-v\d+(?::\d+)?)?$")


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

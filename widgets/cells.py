"""Values written alike down a column."""

import re
from collections.abc import Sequence

from rich.cells import cell_len

from ..core.wording import figures
from ..core.wording.figures import UNKNOWN
from .drawing.lines import clip_start

_RELEASE_DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d(?:-v\d+(?::\d+)?)?$")


def dollar_cells(amounts: Sequence[float | None], usual: float) -> list[str]:
    """With the same decimals in each, as many as a `usual` amount needs."""
    decimals = 2 if usual >= 0.1 or not usual else 3 if usual >= 0.01 else 4
    least = 10**-decimals

    def cell(amount: float) -> str:
        return f"<${least:.{decimals}f}" if 0 < amount < least / 2 else f"${amount:,.{decimals}f}"

    return [UNKNOWN if amount is None else cell(amount) for amount in amounts]


def score_cells(scores: Sequence[float | None]) -> list[str]:
    """With their points in line."""
    texts = list(map(figures.score, scores))
    is_plain = [bool(re.fullmatch(r"-?\d+\.?\d*", text)) for text in texts]
    decimals = max(
        (len(text.partition(".")[2]) for text, plain in zip(texts, is_plain, strict=True) if plain), default=0
    )
    return [
        f"{score:.{decimals}f}" if plain else text for score, text, plain in zip(scores, texts, is_plain, strict=True)
    ]


def model_name(name: str, width: int) -> str:
    """What tells models apart is at the end of the name, before any release date."""
    if cell_len(name) > width:
        name = _RELEASE_DATE.sub("", name)
    if cell_len(name) > width:
        name = name.rpartition("/")[2]
    return clip_start(name, width)

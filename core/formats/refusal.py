"""Says why a file that has columns, or keys, is no trace. Their names are shown, and never a value."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..model.values import real
from ..text.i18n import tr
from .base import HEADER_WITHIN
from .json_text import Block
from .shape import Shape
from .table import SEPARATORS, split

_COLUMN_NAME = re.compile(r"[^\W\d][\w$%#()/.-]{0,39}(?: [\w$%#()/-]{1,20}){0,2}")
_NAMES_SHOWN = 12
_HEADER_BYTES = 1 << 16


def columns_in(latest: Block, so_far: Sequence[Block]) -> Sequence[str]:
    """The keys of the first record, or else the first line that looks like a header."""
    if latest.json.records and not latest.json.prose:
        return [key for key in latest.json.records[0] if _COLUMN_NAME.fullmatch(key)]
    start = Block(b"".join(block.data for block in so_far)[:_HEADER_BYTES], first_line=1)
    lines = [line for line in start.text.splitlines()[:HEADER_WITHIN] if line.strip()]
    for line, below in pairwise([*lines, ""]):
        for separator in SEPARATORS:
            names = [cell.strip() for cell in split(line, separator)]
            if _is_a_header(names, split(below, separator)):
                return [name for name in names if name]
    return ()


def _is_a_header(names: list[str], cells_below: list[str]) -> bool:
    """A line of prose has commas too, so it takes numbers below them or names that we know."""
    if len(names) < 2 or not any(names) or not all(_COLUMN_NAME.fullmatch(name) for name in names if name):
        return False
    has_numbers = len(cells_below) == len(names) and any(real(cell) is not None for cell in cells_below)
    return has_numbers or len(Shape(names).sources) > 1


def refusal(columns: Sequence[str]) -> str:
    if not columns:
        return tr("no cycles or steps: expected JSON records, `Step N: …` lines, or input and output columns")
    if tuple(columns[:2]) == ("loops", "totals"):
        return tr("this is a report on several loops, which has no rows; save each loop's own report")
    seen = ", ".join(columns[:_NAMES_SHOWN])
    if len(columns) > _NAMES_SHOWN:
        seen += "…"
    return tr("no cycles or steps: found {seen}; missing {missing}", seen=seen, missing=_missing_from(Shape(columns)))


def _missing_from(shape: Shape) -> str:
    if shape.has("input") != shape.has("output"):
        return tr("a column such as {name}", name="output_tokens" if shape.has("input") else "input_tokens")
    if shape.has("input"):
        return tr("counts under input_tokens and output_tokens, or a step or cycle number")
    if shape.has("status"):
        return tr("token counts, or a cycle number, a commit or a score beside the status")
    return tr("token counts (input_tokens and output_tokens, or tokens) or a status")

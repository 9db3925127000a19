"""Says why a file that has columns, or keys, is no trace. Their names are shown, and never a value."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..model.values import real
from ..text.i18n import tr
from .block import Block
from .formats.base import HEADER_WITHIN
from .formats.table import SEPARATORS, split
from .shape import Shape

_COLUMN_NAME = re.compile(r"[^\W\d][\w$%#()/.-]{0,39}(?: [\w$%#()/-]{1,20}){0,2}")
_SHOWN = 12
_HEADER_BYTES = 1 << 16


def columns_in(latest: Block, so_far: Sequence[Block]) -> Sequence[str]:
    """The keys of the first record, or else the first line that looks like a header."""
    if latest.json.records and not latest.json.prose:
        return [key for key in latest.json.records[0] if _COLUMN_NAME.fullmatch(key)]
    lines = Block(b"".join(block.data for block in so_far)[:_HEADER_BYTES], 1).text.splitlines()[:HEADER_WITHIN]
    for line, below in pairwise([*filter(str.strip, lines), ""]):
        for separator in SEPARATORS:
            names, cells = ([cell.strip() for cell in split(each, separator)] for each in (line, below))
            if len(names) > 1 and all(map(_COLUMN_NAME.fullmatch, filter(None, names))) and any(names):
                has_numbers = len(cells) == len(names) and any(real(cell) is not None for cell in cells)
                if has_numbers or len(Shape(names).sources) > 1:  # else it may be a line of prose
                    return list(filter(None, names))
    return ()


def refusal(columns: Sequence[str]) -> str:
    if not columns:
        return tr("no cycles or steps: expected JSON records, `Step N: …` lines, or input and output columns")
    if tuple(columns[:2]) == ("loops", "totals"):
        return tr("this is a report on several loops, which has no rows; save each loop's own report")
    shape = Shape(columns)
    if shape.has("input") != shape.has("output"):
        missing = tr("a column such as {name}", name="output_tokens" if shape.has("input") else "input_tokens")
    elif shape.has("input"):
        missing = tr("counts under input_tokens and output_tokens, or a step or cycle number")
    elif shape.has("status"):
        missing = tr("token counts, or a cycle number, a commit or a score beside the status")
    else:
        missing = tr("token counts (input_tokens and output_tokens, or tokens) or a status")
    seen = ", ".join(columns[:_SHOWN]) + ("…" if len(columns) > _SHOWN else "")
    return tr("no cycles or steps: found {seen}; missing {missing}", seen=seen, missing=missing)

"""`Step 3: 8,900 input, 350 output`, anywhere in a line: an agent's own output often runs into it."""

import re
from collections.abc import Collection

from ...model.trace import Kind
from ...model.unread import UnreadCause
from ...model.usage import read_usage
from ...model.values import count
from ..shape import shape_of
from .base import TextFormat

_COUNT = r"(\d{1,20}(?:[,.'’ \xa0\u202f]\d{1,3}){0,5}|[^\s,;]{1,20})"
_GAP = r"[ \t\xa0]{0,20}"
_OF_TOTAL = r"(?: ?/ ?\d{1,12}| of \d{1,12})?"
_START = rf"[Ss](?i:tep){_GAP}#?(\d{{1,12}}|(?i:undefined|null|none)){_OF_TOTAL}"
_COLON = rf"{_GAP}:{_GAP}"
_ANY_MARK = r"[ \t\xa0:|,\]\-–—]{1,24}"
_BEFORE_COUNTS = rf"(?:{_COLON}|{_ANY_MARK}(?=\d))"
# As in a plan's "Step 1: read input, write output".
_NO_PROSE = r"(?!(?!(?i:undefined|null|none|nan) )[A-Za-z]{1,20} input[,;]? [A-Za-z]{1,20} output)"
_TOKENS = r"(?: tokens?)?"
_REMARK = r"(?:\(([^()\n]{0,80})\))?"
_WHOLE = rf"{_NO_PROSE}{_COUNT}{_GAP}(?i:input{_TOKENS}){_GAP}{_REMARK}{_GAP}[,;]?{_GAP}{_COUNT}{_GAP}(?i:output)"
# A line cut short. Anything else after "Step 2:" is prose, such as a plan's "Step 2: 3 files to change"...
_CUT = r"\d[\d,.]{0,20}(?: (?:i|in|inp|inpu|input,?(?: [\d,.]{1,20}(?: o?u?t?p?u?)?)?))? ?(?=\r?$|Step )"
# ...unless it gives an input and an output in some other way.
_REWORDED = (
    r"(?=[^\n]{0,60}?(?i:\d ?(?:input|prompt|in)\b|\b(?:input|prompt|in)(?:[_ ]?tokens)? ?[=:] ?\d))"
    r"(?=[^\n]{0,120}?(?i:\d ?(?:output|completion|out)\b|\b(?:output|completion|out)(?:[_ ]?tokens)? ?[=:] ?\d))"
)
STEP = re.compile(rf"{_START}{_BEFORE_COUNTS}{_WHOLE}")
_STEP_OR_DAMAGED = re.compile(
    rf"{_START}(?:{_BEFORE_COUNTS}{_WHOLE}|{_COLON}{_CUT}|{_ANY_MARK}{_REWORDED})", re.MULTILINE
)
_ONLY_STEPS = re.compile(rf"(?:{STEP.pattern}{_TOKENS}\s*)+")
_CACHED = re.compile(r"(\d[\d,.]*) (?:tokens )?(?:cached|from cache|cache read)|cached:? ?(\d[\d,.]*\d|\d)")


def _cached(remark: str | None) -> int | None:
    found = _CACHED.search(remark) if remark else None
    return count(found[1] or found[2]) if found else None


class StepLog(TextFormat):
    kind = Kind("steps", "step")
    reads_steps = True

    @classmethod
    def may_start(cls, text: str, first_line: int) -> bool:
        return bool(STEP.search(text))

    def is_all_of(self, line: str) -> bool:
        return bool(_ONLY_STEPS.fullmatch(line))

    def read_text(self, text: str, first_line: int) -> Collection[int]:
        rows: list[tuple[str, ...]] = []
        lines: list[int] = []
        line, counted_to = first_line, 0
        for found in _STEP_OR_DAMAGED.finditer(text):
            start = found.start()
            line += text.count("\n", counted_to, start)
            counted_to = start
            if found[2] is None:
                self.unread(line, UnreadCause.DAMAGED)
            else:
                rows.append(found.groups())
                lines.append(line)
        if rows:
            numbers, inputs, remarks, outputs = zip(*rows, strict=True)
            cells = {"step": numbers, "input_tokens": inputs, "output_tokens": outputs}
            columns = shape_of(tuple(cells)).read(cells, len(rows), lambda index, why: self.unread(lines[index], why))
            if any(remarks):
                cached = zip(map(_cached, remarks), columns["input"], strict=True)
                usages = [read_usage({"input_tokens": tokens, "cached_tokens": read}) for read, tokens in cached]
                columns["input"] = [usage.input for usage in usages]
                columns["cache_read"] = [usage.cache_read for usage in usages]
            self.trace.extend(len(rows), **columns)
        return lines

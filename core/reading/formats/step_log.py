"""`Step 3: 8,900 input, 350 output`, anywhere in a line: an agent's own output often runs into it."""

import re

from ...model.trace import Kind
from ...model.unread import UnreadCause
from .base import TextFormat

_COUNT = r"(\d{1,20}(?:[,.'’ \xa0\u202f]\d{1,3}){0,5}|[^\s,;]{1,20})"
_GAP = r"[ \t\xa0]{0,20}"
_START = rf"[Ss](?i:tep){_GAP}#?(\d{{1,12}}|(?i:undefined|null|none)){_GAP}:{_GAP}"
_TOKENS = r"(?: tokens?)?"
_WHOLE = rf"{_COUNT}{_GAP}(?i:input{_TOKENS}){_GAP}[,;]?{_GAP}{_COUNT}{_GAP}(?i:output)"
# A line cut short. Anything else after "Step 2:" is prose, such as a plan's "Step 2: 3 files to change".
_CUT = r"\d[\d,.]{0,20}(?: (?:i|in|inp|inpu|input,?(?: [\d,.]{1,20}(?: o?u?t?p?u?)?)?))? ?(?=\r?$|Step )"
_STEP = re.compile(_START + _WHOLE)
_STEP_OR_CUT = re.compile(rf"{_START}(?:{_WHOLE}|{_CUT})", re.MULTILINE)


class StepLog(TextFormat):
    kind = Kind("steps", "step")

    @classmethod
    def find(cls, text: str, first_line: int) -> int | None:
        found = _STEP.search(text)
        return found and first_line + text.count("\n", 0, found.start())

    def read_text(self, text: str, first_line: int) -> None:
        rows: list[tuple[str, ...]] = []
        lines: list[int] = []
        line, counted_to = first_line, 0
        for found in _STEP_OR_CUT.finditer(text):
            start = found.start()
            line += text.count("\n", counted_to, start)
            counted_to = start
            if found[2] is None:
                self.unread(line, UnreadCause.DAMAGED)
            else:
                rows.append(found.groups())
                lines.append(line)
        if rows:
            numbers, inputs, outputs = zip(*rows, strict=True)
            self.trace.extend(len(rows), **self.checked_counts(lines, n=numbers, input=inputs, output=outputs))

"""`Step 3: 8,900 input, 350 output`, anywhere in a line: an agent's own output often runs into it."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from ..model.loop import Kind
from ..model.records import Step
from ..model.unread import UnreadCause
from ..model.usage import Usage
from ..model.values import count, is_nothing
from .base import TextFormat
from .usage_reading import call_of

# The parts of a step line.
_GAP = r"[ \t]{0,20}"
_OF_TOTAL = r"(?: ?/ ?\d{1,12}| of \d{1,12})?"
_START = rf"[Ss](?i:tep){_GAP}#?(?P<n>\d{{1,12}}|(?i:undefined|null|none)){_OF_TOTAL}"
_COLON = rf"{_GAP}:{_GAP}"
_ANY_MARK = r"[ \t:|,\]】\-–—]{1,24}"
_WORDS = r"(?P<words>(?:(?![Ss]tep ?#?\d)[^\n]){1,200}?)(?:(?<=[ \t|;)\]])|(?<=\D,))(?=\d)"  # such as the tools' names
_BEFORE_COUNTS = rf"(?:{_COLON}|{_ANY_MARK}(?=\d)|{_COLON}{_WORDS})"
_COUNT = r"\d{1,20}(?:[,.'’ ]\d{1,3}){0,5}|[^\s,;、]{1,20}"
_TOKENS = r"(?: tokens?)?"
_INPUT = rf"(?P<input>{_COUNT}){_GAP}(?i:input{_TOKENS})"
_REMARK = r"(?:\((?P<remark>[^()\n]{0,80})\))?"
_OUTPUT = rf"(?P<output>{_COUNT}){_GAP}(?i:output)"
# As in a plan's "Step 1: read input, write output".
_NO_PROSE = r"(?!(?!(?i:undefined|null|none|nan) )[A-Za-z]{1,20} input[,;、]? ?[A-Za-z]{1,20} output)"
# After other words it may be a plan's too, as in "Step 1: build a net of 3 input, 2 output neurons".
_NO_NOUN = r"(?(words)(?!s| (?!tokens?\b)[A-Za-z]))"
_CACHED = r"(?i:\d[\d,.]{0,20} (?:tokens )?(?:cached|from cache|cache read)|cached[:=]? ?\d(?:[\d,.]{0,20}\d)?)"
_LAST_REMARK = rf"(?:{_TOKENS}[ \t,;|(、]{{1,6}}(?P<cached>{_CACHED})\)?)?"
_PAIR = rf"{_INPUT}{_GAP}{_REMARK}{_GAP}[,;、]?{_GAP}{_OUTPUT}"
_COUNTS = rf"{_BEFORE_COUNTS}{_NO_PROSE}{_PAIR}{_NO_NOUN}{_LAST_REMARK}"
# A line cut short. Anything else after "Step 2:" is prose, such as a plan's "Step 2: 3 files to change"...
_CUT_SHORT = r"\d[\d,.]{0,20}(?: (?:i|in|inp|inpu|input,?(?: [\d,.]{1,20}(?: o?u?t?p?u?)?)?))? ?(?=\r?$|Step )"
# ...unless it gives an input and an output in some other way.
_REWORDED = (
    r"(?=[^\n]{0,60}?(?i:\d ?(?:input|prompt|in)\b|\b(?:input|prompt|in)(?:[_ ]?tokens)? ?[=:] ?\d))"
    r"(?=[^\n]{0,120}?(?i:\d ?(?:output|completion|out)\b|\b(?:output|completion|out)(?:[_ ]?tokens)? ?[=:] ?\d))"
)

_STEP = re.compile(rf"{_START}{_COUNTS}")
_STEP_OR_DAMAGED = re.compile(rf"{_START}(?:{_COUNTS}|{_COLON}{_CUT_SHORT}|{_ANY_MARK}{_REWORDED})", re.MULTILINE)
_ONLY_STEPS = rf"(?:{_START}{_COUNTS}{_TOKENS}。?\s*)+"
_NUMBER = r"\d(?:[\d,.]*\d)?"


class StepLog(TextFormat):
    kind = Kind("steps", "step")
    reads_step_lines = True

    @classmethod
    def may_start(cls, text: str, first_line: int) -> bool:
        return bool(_STEP.search(_half_width(text)))

    def is_all_of(self, line: str) -> bool:
        return bool(re.fullmatch(_ONLY_STEPS, _half_width(line)))

    def read_text(self, text: str, first_line: int) -> Collection[int]:
        steps: list[Step] = []
        taken: list[int] = []
        for line, found in _matches(_STEP_OR_DAMAGED, text, first_line):
            if found["input"] is None:
                self.unread(line, UnreadCause.DAMAGED)
            else:
                steps.append(self._step(found, line))
                taken.append(line)
        if steps:
            self.recorder.add_rows(steps)
        return taken

    def _step(self, found: re.Match[str], line: int) -> Step:
        usage = Usage(input=count(found["input"]), output=count(found["output"]))
        if usage.input is None or usage.output is None:
            written = found["input"], found["output"]
            if any(count(each) is None and not is_nothing(each) for each in written):
                self.unread(line, UnreadCause.BAD_COUNT)
        if cached := _cached_count(found["cached"] or found["remark"]):
            usage = call_of({"input": usage.input, "output": usage.output, "cache_read": cached}).usage
        return Step(n=count(found["n"]), usage=usage)


def _cached_count(remark: str | None) -> str | None:
    cached = re.search(_CACHED, remark) if remark else None
    return re.findall(_NUMBER, cached[0])[0] if cached else None


def step_lines(text: str, first_line: int) -> set[int]:
    return {line for line, _ in _matches(_STEP, text, first_line)}


def _matches(pattern: re.Pattern[str], text: str, first_line: int) -> Iterator[tuple[int, re.Match[str]]]:
    """Each with the number of its line."""
    text = _half_width(text)
    line, counted_to = first_line, 0
    for found in pattern.finditer(text):
        line += text.count("\n", counted_to, found.start())
        counted_to = found.start()
        yield line, found


def _half_width(text: str) -> str:
    """A Chinese keyboard types `：`, `，` and `（`, and sometimes digits and spaces of that width too."""
    return unicodedata.normalize("NFKC", text)

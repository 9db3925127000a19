"""People's own CSV or TSV, of steps or of cycles: `step,inputTokens,outputTokens` and its like."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from ..model.loop import Kind
from ..model.records import ERROR, Step
from ..model.values import Record, count, plain_key
from .cells import cell_reader
from .own_rows import OwnLine, mark_a_subagent
from .shape import Shape, shape_of
from .table import SEPARATORS, Header, TableFormat, split
from .vocabulary import STATUSES, status_word

_SUM = re.compile(r"\W*(grand |sub)?(totals?|sum|soma|average|mean|m[ée]dia|合计|总计)(\W|$)", re.IGNORECASE)
_COUNTS = ("n", "input", "output", "unsplit")
# A table with no header has these columns, and starts within so many lines.
_BARE_KEYS = ("step", "input_tokens", "output_tokens")
_BARE_ROW_WITHIN = 6
_LONGEST_BARE_ROW = 200
_FIRST_STEP_BELOW = 1000  # years count up too


class OwnTable(TableFormat):
    kind = Kind("csv", "step")
    _main_agent: str | None = None
    _is_under_unknown_header = False
    _first_step: Step | None = None  # under such a header, it waits for the second
    _is_refused = False

    @classmethod
    def shape_of_header(cls, names: tuple[str, ...]) -> Shape | None:
        shape = Shape(names)
        if not shape.has("n") and plain_key(names[0]) == "steps":
            shape = Shape(("step", *names[1:]))
        # Bare "input,output" heads many a table of prompts. It takes a number or the word tokens to be ours.
        are_tokens = shape.has("n") or shape.surely_has("input", "output")
        has_split = shape.has("input") and shape.has("output") and are_tokens
        has_total = shape.has("unsplit") and shape.has("n", "status", "time", "started", "model", "agent", "usd")
        has_verdicts = shape.surely_has("status") and (shape.numbers == "cycle" or shape.has("score"))
        has_costs = shape.numbers == "cycle" and shape.surely_has("usd")
        return shape if has_split or has_total or has_verdicts or has_costs else None

    def missing_header(self, line: str, number: int) -> Header | None:
        is_too_late = number > _BARE_ROW_WITHIN and not self.is_expected
        if is_too_late or len(line) >= _LONGEST_BARE_ROW:
            return None
        for separator in SEPARATORS:
            cells = split(line.strip().rstrip(separator), separator)
            are_counts = [count(cell) is not None for cell in cells if cell.strip() != "undefined"]
            if len(cells) != len(_BARE_KEYS) or not are_counts:
                continue
            if all(are_counts):
                return Header(separator, shape_of(_BARE_KEYS))
            if not any(are_counts) and not self.is_expected:
                self._is_under_unknown_header = True
        return None

    def is_usual_row(self, cells: list[str], header: Header) -> bool:
        index = _first_count(header)
        if not cells[index].isdigit():
            return False
        return index == 0 or (bool(cells[0]) and not _SUM.match(cells[0]))

    def is_remark(self, cells: list[str], header: Header) -> bool:
        cell_of = {field: cells[index].strip() for field, index in header.index_of.items()}
        if status := cell_of.get("status"):
            is_numbered = count(cell_of.get("n", cells[0])) is not None
            if is_numbered or status_word(status) in STATUSES:
                return False
        counts = [cell_of.get(field) for field in _COUNTS]
        has_counts = any(count(cell) is not None or cell == "undefined" for cell in counts)
        has_time_or_score = any(cell_of.get(field, "")[:1].isdigit() for field in ("time", "score"))
        return not (has_counts or has_time_or_score) or any(map(_SUM.match, cells))

    def add_lines(self, lines: Sequence[OwnLine]) -> None:
        if self.is_tentative:
            self._add_bare_steps([self.row(Step, *line) for line in lines])
            return
        if not self.recorder.rows:
            shape, cells, _ = lines[0]
            first, _ = cell_reader(shape).read(cells)
            self._main_agent = first.get("agent")
            self.become(self._kind_of(shape, first))
        super().add_lines(lines)

    def amend(self, told: Record, shape: Shape) -> None:
        super().amend(told, shape)
        if shape.is_export and self.kind.unit == "step":
            mark_a_subagent(told, self._main_agent)

    def _kind_of(self, shape: Shape, first: Record) -> Kind:
        starts_with_a_crash = first["status"] == ERROR and shape.surely_has("status") and not shape.numbers
        if shape.is_export and not first["label"]:  # exported steps have errors too, but no labels
            starts_with_a_crash = False
        if starts_with_a_crash:
            return self.kind._replace(unit="cycle", verdicts=True)
        return self.kind._replace(unit=shape.likely_unit, verdicts=shape.numbers == "cycle" and shape.has("status"))

    def _add_bare_steps(self, steps: list[Step]) -> None:
        """Three numbers a line may be any table. It is one of steps once its first column counts up."""
        if self._first_step:
            steps, self._first_step = [self._first_step, *steps], None
        if self._is_under_unknown_header:
            if len(steps) == 1:
                self._first_step = steps[0]
                return
            first, second = steps[0].n, steps[1].n
            if first is None or first >= _FIRST_STEP_BELOW or second != first + 1:
                self._is_refused = True
        if self._is_refused:
            return
        numbers = [row.n for row in (*self.recorder.rows[-1:], *steps)]
        self.is_tentative = not any(n is not None and following == n + 1 for n, following in pairwise(numbers))
        self.recorder.add_rows(steps)


@lru_cache(maxsize=64)
def _first_count(header: Header) -> int:
    """The column that every usual row has a whole number in."""
    return next((header.index_of[field] for field in _COUNTS if field in header.index_of), 0)

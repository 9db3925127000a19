"""People's own CSV or TSV, of steps or of cycles: `step,inputTokens,outputTokens` and its like."""

import re
from collections.abc import Callable
from itertools import pairwise

from ...model.trace import STATUSES, Kind
from ...model.values import count, plain_key
from ..shape import Columns, Shape, mark_subagents, shape_of
from ..vocabulary import status_word
from .table import SEPARATORS, Layout, TableFormat, layout_of, split

_SUM = re.compile(r"\W*(grand |sub)?(totals?|sum|soma|average|mean|m[ée]dia|合计|总计)(\W|$)", re.IGNORECASE)
_BARE_ROW_WITHIN = 6  # lines
_BARE_KEYS = ("step", "input_tokens", "output_tokens")
_FIRST_STEP_BELOW = 1000  # years count up too
_COUNTS = ("n", "input", "output", "unsplit")


class OwnTable(TableFormat):
    kind = Kind("csv", "step")
    may_show_verdicts = True
    _is_under_unknown_header = False
    _first_row: Columns | None = None  # under such a header, it waits for the second
    _is_refused = False
    _main_agent: str | None = None

    @classmethod
    def header_shape(cls, names: tuple[str, ...]) -> Shape | None:
        shape = Shape(names)
        if not shape.has("n") and plain_key(names[0]) == "steps":
            shape = Shape(("step", *names[1:]))
        # Bare "input,output" heads many a table of prompts; it takes a number or the word tokens to be ours.
        has_split = (
            shape.has("input") and shape.has("output") and (shape.has("n") or shape.surely_has("input", "output"))
        )
        has_total = shape.has("unsplit") and shape.has("n", "status", "time", "started", "model", "agent", "usd")
        has_verdicts = shape.surely_has("status") and (shape.numbers == "cycle" or shape.has("score"))
        has_costs = shape.numbers == "cycle" and shape.surely_has("usd")
        return shape if has_split or has_total or has_verdicts or has_costs else None

    def layout_without_header(self, line: str, number: int) -> Layout | None:
        if (number <= _BARE_ROW_WITHIN or self.is_expected) and len(line) < 200:
            for separator in SEPARATORS:
                cells = split(line.strip().rstrip(separator), separator)
                counted = [count(cell) is not None for cell in cells if cell.strip() != "undefined"]
                if len(cells) == len(_BARE_KEYS) and counted:
                    if all(counted):
                        return layout_of(separator, shape_of(_BARE_KEYS))
                    self._is_under_unknown_header |= not any(counted) and not self.is_expected
        return None

    def row_test(self, layout: Layout) -> Callable[[list[str]], bool]:
        index = next((layout.index_of[field] for field in _COUNTS if field in layout.index_of), 0)
        if index == 0:
            return lambda cells: cells[0].isdigit()
        return lambda cells: cells[index].isdigit() and bool(cells[0]) and not _SUM.match(cells[0])

    def is_note(self, cells: list[str], layout: Layout) -> bool:
        index_of = layout.index_of
        if "status" in index_of and cells[index_of["status"]].strip():
            written = cells[index_of["status"]]
            if status_word(written) in STATUSES or count(cells[index_of.get("n", 0)]) is not None:
                return False
        counts = [cells[index_of[field]] for field in _COUNTS if field in index_of]
        has_numbers = any(count(cell) is not None or cell.strip() == "undefined" for cell in counts)
        is_dated = "time" in index_of and cells[index_of["time"]][:1].isdigit()
        is_scored = "score" in index_of and cells[index_of["score"]].strip()[:1].isdigit()
        return not (has_numbers or is_dated or is_scored) or any(map(_SUM.match, cells))

    def add_rows(self, columns: Columns, rows: int, layout: Layout) -> None:
        if self.tentative:
            self._add_bare_rows(columns, rows)
            return
        shape = layout.shape
        if not self.trace.rows:
            self._main_agent = columns["agent"][0] if "agent" in columns else None
            self.become(self._kind_of(shape, columns))
        if shape.is_export and self.kind.unit == "step" and not shape.has("aside"):
            mark_subagents(columns, self._main_agent)
        self.trace.extend(rows, **columns)

    def _kind_of(self, shape: Shape, first: Columns) -> Kind:
        starts_with_verdict = first["status"][0] == "error" and shape.surely_has("status") and not shape.numbers
        if shape.is_export:  # whose steps have errors too, but no labels
            starts_with_verdict = starts_with_verdict and bool(first["label"][0])
        unit = "cycle" if starts_with_verdict else shape.likely_unit
        has_verdicts = starts_with_verdict or (shape.numbers == "cycle" and shape.has("status"))
        return self.kind._replace(unit=unit, verdicts=has_verdicts)

    def _add_bare_rows(self, columns: Columns, rows: int) -> None:
        """Three numbers a line may be any table. It is one of steps once its first column counts up."""
        if self._first_row:
            columns = {field: [*self._first_row[field], *column] for field, column in columns.items()}
            rows, self._first_row = rows + 1, None
        numbers = [self.trace.n.last_before(self.trace.rows), *columns["n"]]
        rises = [None not in (a, b) and b == a + 1 for a, b in pairwise(numbers)]
        if self._is_under_unknown_header:
            if rows == 1:
                self._first_row = columns
                return
            self._is_refused |= not rises[1] or columns["n"][0] >= _FIRST_STEP_BELOW
        if not self._is_refused:
            self.tentative = not any(rises)
            self.trace.extend(rows, **columns)

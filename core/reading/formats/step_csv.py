"""The step CSV: `step,inputTokens,outputTokens`."""

import re

from ...model.trace import Kind
from ...model.values import count, is_nothing
from .table import SEPARATORS, Layout, TableFormat, split

_FIELD_OF = {
    **dict.fromkeys(("step", "stepnumber", "steps", "n", "passo"), "n"),
    **dict.fromkeys(("inputtokens", "input", "prompttokens", "tokensin", "tokensentrada", "entrada"), "input"),
    **dict.fromkeys(("outputtokens", "output", "completiontokens", "tokensout", "tokenssaida", "saida"), "output"),
}
_CYCLE_KEYS = {"ciclo", "cycle", "iteration"}
_SUM = re.compile(r"\W*(grand |sub)?(total|sum|soma|average|mean|m[ée]dia|合计|总计)", re.IGNORECASE)
_BARE_ROW_WITHIN = 6  # lines


class StepCsv(TableFormat):
    kind = Kind("csv", "step")

    @classmethod
    def header_fields(cls, keys: list[str]) -> dict[str, int] | None:
        index_of = {_FIELD_OF[key]: index for index, key in reversed(list(enumerate(keys))) if key in _FIELD_OF}
        # Bare "input,output" heads many a table of prompts; it takes a step column or the word tokens to be ours.
        ours = "n" in index_of or any("tokens" in key for key in keys)
        of_cycles = not _CYCLE_KEYS.isdisjoint(keys) or {"status", "reason"} <= set(keys)
        return index_of if ours and not of_cycles and {"input", "output"} <= index_of.keys() else None

    @classmethod
    def layout_without_header(cls, line: str, number: int) -> Layout | None:
        if number <= _BARE_ROW_WITHIN and len(line) < 200:
            for separator in SEPARATORS:
                cells = split(line.strip().rstrip(separator), separator)
                counted = [count(cell) is not None for cell in cells if cell.strip() != "undefined"]
                if len(cells) == 3 and counted and all(counted):
                    return Layout(separator, 3, {"n": 0, "input": 1, "output": 2})
        return None

    def is_row(self, cells: list[str], layout: Layout) -> bool:
        return cells[layout.index_of.get("n", layout.index_of["input"])].isdigit()

    def is_note(self, cells: list[str], layout: Layout) -> bool:
        ours = [cells[index] for index in layout.index_of.values()]
        has_numbers = any(count(cell) is not None or cell.strip() == "undefined" for cell in ours)
        return not has_numbers or any(_SUM.match(cell) for cell in cells if not is_nothing(cell))

    def read_rows(self, cells: dict[str, tuple[str, ...]], lines: list[int], layout: Layout) -> None:
        self.trace.extend(len(lines), **self.checked_counts(lines, **cells))

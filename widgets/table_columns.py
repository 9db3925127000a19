"""Which columns a trace has, which of them fit, and what each cell says.

Any field with a title gets a column. Those that are named here also have a place, a colour or a form of their own.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ..core.analysis.measures import DOLLARS
from ..core.analysis.pace import spike_level
from ..core.analysis.series import column_of, costs
from ..core.analysis.summary import Summary
from ..core.model import fields
from ..core.model.columns import Numbers
from ..core.model.fields import DISCARD, ERROR, FIELDS, KEEP, OTHER, RUNNING
from ..core.model.settings import alarm_level
from ..core.text import figures, phrases
from ..core.text.figures import UNKNOWN, short
from ..core.text.i18n import later, tr
from .cells import dollar_cells, model_name, score_cells
from .drawing.grid import Column, figures_column, fitting, laid_out, widest
from .drawing.lines import Line, Span
from .table_bar import bar_column
from .table_words import reasons_column, words_column

SYMBOLS: dict[int, Span] = {
    fields.OK: (" ", "muted"),
    KEEP: ("✔", "good"),
    DISCARD: ("·", "muted"),
    ERROR: ("✖", "bad"),
    OTHER: ("?", "warn"),
    RUNNING: ("▸", "in"),
}
SORT_TITLES = {"tokens": later("tokens"), "status": later("status")}

# From left to right. Other fields go between the two.
_FIGURES = ("n", "status", "time", "score", "usd", "tokens", "input", "output", "costly", "rise", "bar", "seconds")
_WORDS = ("words", "reason")
_IN_THE_WORDS = ("label", "tools", "agent")
# What a narrow table shows first.
_TOKENS_FIRST = ("tokens", "input", "score", "words", "output", "costly")
_CYCLES_NEED = ("score", "words", "time", "more words")
_CYCLES_THEN = ("tokens", "input", "output", "costly", "steps", "bar", "reason", "seconds", "model")
_STEPS_NEED = ("tokens", "input", "words", "time", "rise", "output", "more words", "bar", "model", "seconds")
_SHORT_OF_TOKENS = fields.OUTPUT_IS_FLOOR | fields.INPUT_IS_FLOOR
_SHORT_OF_DOLLARS = _SHORT_OF_TOKENS | fields.USD_IS_FLOOR


def sort_title(column: str) -> str:
    return tr(SORT_TITLES.get(column) or FIELDS[column].title or column)


def _with_room_for_arrow(column: Column, sorted_by: str | None) -> Column:
    is_sorted = sorted_by is not None and column.sort == sorted_by
    return column._replace(width=max(column.width, widest([column.title]) + 1)) if is_sorted else column


class Cells:
    """Of the rows in view."""

    def __init__(self, summary: Summary, positions: Sequence[int], has_numbers: bool) -> None:
        self._has_numbers = has_numbers
        self._summary, self._trace, self._positions = summary, summary.trace, positions
        self._dollar_ceiling = DOLLARS.ceiling(summary.settings, summary.trace.unit)
        self._costs = costs(summary)
        spike = None if self._dollar_ceiling else spike_level(summary)
        self._costly_from = alarm_level(summary.ceiling) if summary.ceiling else spike
        self._makers: dict[str, Callable[[], Column | None]] = {
            "n": self._number,
            "status": self._status,
            "usd": self._cost,
            "tokens": self._total,
            "input": self._input,
            "output": self._output,
            "costly": self._costly,
            "rise": self._rise,
            "bar": lambda: bar_column(summary, positions),
            "score": self._score,
            "model": self._model,
        }

    def columns(self, width: int, gap: int, sorted_by: str | None) -> list[Column]:
        others = [name for name, field in FIELDS.items() if field.title and name not in _IN_THE_WORDS]
        order = [*_FIGURES, *(name for name in others if name not in _FIGURES + _WORDS), *_WORDS]
        needed = ["n", "status", "usd"]
        if sorted_by in order:
            needed.append(sorted_by)
        if self._summary.rows_are_steps:
            needed += _STEPS_NEED
        else:
            needed += _TOKENS_FIRST if self._summary.totals.usd is None or self._summary.ceiling else ()
            needed += [
                *_CYCLES_NEED,
                *(["bar"] if self._summary.ceiling or self._dollar_ceiling else []),
                *_CYCLES_THEN,
            ]
        needed = list(dict.fromkeys([*needed, *others]))
        reasons = reasons_column(self._summary, self._positions)
        columns = self._fitting(needed, order, sorted_by, width, gap, reasons)
        if reasons and not any(column.name == "reason" for column in columns):
            columns = self._fitting(needed, order, sorted_by, width, gap, None)
        return [self._grown(column) for column in columns]

    def _fitting(
        self, needed: list[str], order: list[str], sorted_by: str | None, width: int, gap: int, reasons: Column | None
    ) -> list[Column]:
        words = words_column(self._summary, self._positions, is_beside_reasons=reasons is not None)
        made = {"words": words, "more words": words and words._replace(width=2 * words.width), "reason": reasons}
        columns = (made[name] if name in made else self._made(name) for name in needed)
        return fitting((_with_room_for_arrow(each, sorted_by) for each in columns if each), order, width, gap)

    def _made(self, name: str) -> Column | None:
        return self._makers[name]() if name in self._makers else self._field(name)

    def _grown(self, column: Column) -> Column:
        """A bar is drawn for the width that it got."""
        grown = bar_column(self._summary, self._positions, column.width) if column.name == "bar" else None
        return grown or column

    def folded(self, columns: Sequence[Column], gap: int, index: int, count: int) -> Line:
        """One line for a run of identical errors, which ends with this row."""
        kept = [column for column in columns if column.name in ("n", "status", "time")]
        reason = self._trace.reason[self._positions[index]] or phrases.status("error")
        start = laid_out(kept, [column.cells[index] for column in kept], gap)
        return [*start, (f"{' ' * gap}×{phrases.tally(count)} ", "bad bold"), (reason, "bad")]

    def starts_run(self, position: int) -> bool:
        """Where each row is a session of its own, the mark would say nothing."""
        return bool(self._trace.starts_run[position]) and not self._trace.last_step

    def _each(self, cell: Callable[[int], Span]) -> list[Span]:
        return list(map(cell, self._positions))

    def _named(self, name: str, cells: list[Span], at_least: int = 0) -> Column:
        field = FIELDS[name]
        return figures_column(name, field.heading, cells, at_least, name if field.sorts else None)

    def _field(self, name: str) -> Column | None:
        values, field = column_of(self._summary, name), FIELDS[name]
        if not values:
            return None
        is_number = isinstance(values, Numbers)

        def cell(value: Any) -> Span:
            return (UNKNOWN if is_number else "") if value is None else field.cell(value), "muted"

        column = self._named(name, [cell(values[position]) for position in self._positions], 5)
        return (
            column if is_number else column._replace(width=min(column.width, 12), grows_to=column.width, is_text=True)
        )

    def _tokens(self, position: int) -> int:
        return self._trace.tokens(position, position + 1)[0]

    def _is_costly(self, position: int) -> bool:
        if self._dollar_ceiling and (self._costs[position] or 0) > DOLLARS.alarm_level(self._dollar_ceiling):
            return True
        return self._is_large(position)

    def _is_large(self, position: int) -> bool:
        return self._costly_from is not None and self._tokens(position) > self._costly_from

    def _number(self) -> Column | None:
        if not self._has_numbers:
            return None
        trace, rows = self._trace, self._summary.rows
        cells = self._each(lambda at: (str(trace.number(at)), "title" if self.starts_run(at) else "muted"))
        return self._named("n", cells, max(2, len(str(rows))))

    def _status(self) -> Column | None:
        trace = self._trace
        if self._summary.rows_are_steps and not self._summary.totals.errors and not trace.other_status:
            return None
        cells = self._each(
            lambda at: ("✔?", "good") if trace.flags[at] & fields.KEEP_IS_GUESS else SYMBOLS[trace.status[at]]
        )
        return figures_column("status", "", cells, 1, "status")._replace(is_text=True)

    def _cost(self) -> Column | None:
        summary = self._summary
        if summary.totals.usd is None:
            return None
        values = self._costs
        texts = dollar_cells([values[at] for at in self._positions], summary.totals.usd / max(1, summary.rows))
        cells: list[Span] = []
        for position, text in zip(self._positions, texts, strict=True):
            role = "warn bold" if self._is_costly(position) else "bold" if values[position] else "muted"
            cells.append((phrases.at_least(text, bool(self._trace.flags[position] & _SHORT_OF_DOLLARS)), role))
        title = ("~" if summary.totals.with_estimated_usd else "") + FIELDS["usd"].heading
        return figures_column("usd", title, cells, 6, "usd")

    def _count(self, tokens: int | None, is_floor: bool, role: str) -> Span:
        return phrases.at_least(short(tokens), is_floor), role if tokens else "muted"

    def _total(self) -> Column | None:
        """For rows that do not say which tokens went in and which came out."""
        trace = self._trace
        if not trace.unsplit:
            return None

        def cell(at: int) -> Span:
            tokens = self._tokens(at) if trace.has_tokens(at, at + 1)[0] else None
            return self._count(tokens, False, "warn bold" if self._is_large(at) else "in")

        return figures_column("tokens", tr("tokens"), self._each(cell), 5, "tokens")

    def _has_split(self) -> bool:
        trace = self._trace
        return bool(trace.input or trace.output or not (trace.score or trace.unsplit or trace.usd))

    def _input(self) -> Column | None:
        def cell(at: int) -> Span:
            is_floor = bool(self._trace.flags[at] & fields.INPUT_IS_FLOOR)
            return self._count(self._trace.input[at], is_floor, "warn bold" if self._is_large(at) else "in")

        return self._named("input", self._each(cell), 5) if self._has_split() else None

    def _output(self) -> Column | None:
        trace = self._trace
        cells = self._each(lambda at: self._count(trace.output[at], bool(trace.flags[at] & _SHORT_OF_TOKENS), "out"))
        return self._named("output", cells, 6 if self._summary.totals.floors else 5) if self._has_split() else None

    def _costly(self) -> Column | None:
        """The colour alone would not show on every terminal."""
        if (self._costly_from is None and not self._dollar_ceiling) or self._summary.rows_are_steps:
            return None
        return Column("costly", "", self._each(lambda at: ("▲" if self._is_costly(at) else "", "warn")), 1)

    def _rise(self) -> Column | None:
        annotations = self._summary.annotations

        def cell(at: int) -> Span:
            if (rise := annotations.rise(at)) is None:
                return "", ""
            return ("▼" + short(-rise), "warn") if annotations.drops[at] else (figures.signed(rise), "muted")

        return figures_column("rise", tr("rise"), self._each(cell), 6) if self._summary.rows_are_steps else None

    def _score(self) -> Column | None:
        trace = self._trace
        if not trace.score:
            return None
        texts = score_cells([trace.score[at] for at in self._positions])
        roles = ["good bold" if trace.status[at] == KEEP else "" for at in self._positions]
        return self._named("score", list(zip(texts, roles, strict=True)), 5)

    def _model(self) -> Column | None:
        if len(self._trace.model.distinct) <= 2:  # no name, and one: it would say the same on every row
            return None
        cells = self._each(lambda at: (model_name(self._trace.model[at] or "", 18), "muted"))
        return self._named("model", cells)._replace(is_text=True)

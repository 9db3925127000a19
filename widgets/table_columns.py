"""Which columns a trace has, which fit, and what each cell says."""

from collections.abc import Callable
from typing import NamedTuple

from rich.cells import cell_len

from ..core.analysis.fold import Summary
from ..core.analysis.pace import spike_level
from ..core.model.fields import DISCARD, ERROR, KEEP, OK, OTHER, OUTPUT_IS_FLOOR, RUNNING
from ..core.model.settings import alarm_level
from ..core.wording import figures, phrases
from ..core.wording.figures import short
from ..core.wording.i18n import tr
from .drawing.lines import Line, Span, bar, left, right

SYMBOLS: dict[int, Span] = {
    OK: (" ", "muted"),
    KEEP: ("✔", "good"),
    DISCARD: ("·", "muted"),
    ERROR: ("✖", "bad"),
    OTHER: ("?", "warn"),
    RUNNING: ("▸", "in"),
}


class Column(NamedTuple):
    title: str
    width: int
    cell: Callable[[int], Span]
    sort: str | None = None
    needs: int = 0  # the table's width from which it shows
    text: bool = False


class Cells:
    def __init__(self, summary: Summary) -> None:
        self._summary, self._trace, self._marks = summary, summary.trace, summary.annotations
        self._dear = alarm_level(self._marks.ceiling) if self._marks.ceiling else spike_level(summary)
        self._full_bar = self._marks.ceiling or summary.totals.peak_input or 1
        self._bar_width = 0

    def columns(self, width: int) -> list[Column]:
        trace, steps, last = self._trace, self._marks.steps, self._summary.rows - 1
        digits = max(2, len(str(trace.number(last))), len(str(last + 1)))
        counted = bool(trace.input or trace.output or not trace.score)
        words = self._words_column()
        wanted = [
            Column("#", digits, self._number, "n"),
            Column("", 1, self._status, "status"),
            counted and Column(tr("in"), 5, self._input, "input"),
            counted
            and Column(tr("out"), 6 if self._summary.totals.floors or trace.adjustments else 5, self._output, "output"),
            counted and not steps and Column("", 1, self._flag, "tokens"),
            steps and Column(tr("rise"), 6, self._rise, needs=30),
            bool(trace.score) and Column(tr("score"), 8, self._score, "score", needs=64 * counted),
            counted
            and Column(
                self._bar_title(), 10 if width < 84 else 13, self._bar, "tokens", needs=70 if words else 34, text=True
            ),
            bool(trace.seconds) and Column(tr("time"), 6, self._seconds, "seconds", needs=56),
            self._summary.totals.usd is not None and Column("$", 8, self._usd, needs=80),
            bool(trace.model) and Column(tr("model"), 18, self._model, "model", needs=84, text=True),
            bool(trace.label and trace.reason and not trace.score)
            and Column(tr("label"), min(self._label_width(), width // 4), self._label, "label", needs=62, text=True),
            words,
        ]
        columns = [
            each._replace(width=max(each.width, cell_len(each.title) + 1) if each.title else each.width)
            for each in wanted
            if isinstance(each, Column) and each.needs <= width
        ]
        if columns[-1].text:
            columns[-1] = columns[-1]._replace(width=max(1, width - sum(each.width + 1 for each in columns[:-1])))
        self._bar_width = next((each.width for each in columns if each.cell == self._bar), 0)
        return columns

    def _words_column(self) -> Column | None:
        trace = self._trace
        if trace.tools or trace.agent:
            return Column(tr("tools"), 0, self._words, "tools", text=True)
        if trace.label and (trace.score or not trace.reason):
            return Column(tr("label"), 0, self._label_in_colour, "label", text=True)
        has_words = trace.reason or trace.other_status
        return Column(tr("reason"), 0, self._words, "reason", text=True) if has_words else None

    def _label_width(self) -> int:
        recent = self._trace.label.values(max(0, self._summary.rows - 50), self._summary.rows)
        return max(12, 1 + max((len(label) for label in recent if label), default=0))

    def _bar_title(self) -> str:
        return tr("ceiling") if self._marks.ceiling else tr("context") if self._marks.steps else ""

    def _tokens(self, position: int) -> int:
        return (self._trace.input[position] or 0) + (self._trace.output[position] or 0)

    def _is_dear(self, position: int) -> bool:
        return self._dear is not None and self._tokens(position) > self._dear

    def _number(self, position: int) -> Span:
        return str(self._trace.number(position)), "title" if self._trace.starts_run[position] else "muted"

    def _status(self, position: int) -> Span:
        return SYMBOLS[self._trace.status[position]]

    def _input(self, position: int) -> Span:
        tokens = self._trace.input[position]
        return short(tokens), "warn bold" if self._is_dear(position) else "in" if tokens else "muted"

    def _output(self, position: int) -> Span:
        tokens, is_floor = self._trace.output[position], bool(self._trace.flags[position] & OUTPUT_IS_FLOOR)
        return phrases.at_least(short(tokens), is_floor), "out" if tokens else "muted"

    def _flag(self, position: int) -> Span:
        return "▲" if self._is_dear(position) else "", "warn"

    def _rise(self, position: int) -> Span:
        rise = self._marks.rise(position)
        if rise is None:
            return "", ""
        return ("▼" + short(-rise), "warn") if self._marks.drops[position] else (figures.signed(rise), "muted")

    def _score(self, position: int) -> Span:
        return figures.score(self._trace.score[position]), "good" if self._trace.status[position] == KEEP else "in"

    def _bar(self, position: int) -> Span:
        size = self._tokens(position) if self._marks.ceiling else self._trace.input[position] or 0
        share, labelled = size / self._full_bar, bool(self._marks.ceiling)
        label = f"{min(999, 100 * size // self._full_bar):>3}% " if labelled and size else ""
        role = "in" if not self._is_dear(position) else "bad" if labelled and share >= 1 else "warn"
        return label + bar(share, self._bar_width - 5 * labelled), role

    def _seconds(self, position: int) -> Span:
        seconds = self._trace.seconds[position]
        return figures.UNKNOWN if seconds is None else figures.duration(seconds), "muted"

    def _usd(self, position: int) -> Span:
        return phrases.row_usd(self._summary, position) or figures.UNKNOWN, "muted"

    def _model(self, position: int) -> Span:
        return self._trace.model[position] or "", "muted"

    def _label(self, position: int) -> Span:
        return self._trace.label[position] or "", ""

    def _label_in_colour(self, position: int) -> Span:
        return self._words(position, instead=self._trace.label[position])

    def _words(self, position: int, instead: str | None = None) -> Span:
        trace = self._trace
        code = trace.status[position]
        words = instead or trace.reason[position] or phrases.activity(trace, position) or trace.label[position] or ""
        if code == OTHER:
            words = trace.status_word(position) + (phrases.DOT + words if words else "")
        return words, {KEEP: "good", ERROR: "bad", OTHER: "warn"}.get(code, "muted")


def laid_out(columns: list[Column], cells: list[Span]) -> Line:
    return [
        ((left if column.text else right)(text, column.width) + " ", role)
        for column, (text, role) in zip(columns, cells, strict=True)
    ]

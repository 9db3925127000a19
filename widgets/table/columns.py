"""Which columns a table has, which of them fit, and what each cell says.

Any field with a title gets a column. Those that are named here also have a place, a colour or a form of their own.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from ...core.findings.circles import is_repeated
from ...core.findings.growth import is_drop_at, rise_at
from ...core.findings.measures import DOLLARS, TOKENS
from ...core.findings.pace import spike_level
from ...core.findings.totals import dollars, totals
from ...core.findings.windows import window, windows_of
from ...core.model.fields import FIELDS
from ...core.model.loop import Loop, run_starts
from ...core.model.records import ERROR, KEEP, OK, Cycle, Row, Step, spent_on
from ...core.model.settings import Settings
from ...core.report import phrases
from ...core.text import figures, words
from ...core.text.figures import UNKNOWN, at_least, short
from ...core.text.i18n import tr
from ...core.text.spans import Line, Span, listed_within, width_of
from ..cells import dollar_cells, model_name, score_cells, status_sign
from ..drawing.grid import Column, figures_column, fitting, laid_out, widest
from ..drawing.lines import meter
from .listing import fields_of, usual_fields
from .wording import reasons_column, words_column

# From left to right. Other fields go between the two.
_FIGURES = ("n", "status", "time", "score", "usd", "tokens", "input", "output", "costly", "rise", "bar", "seconds")
_WORDS = ("words", "reason", "changes")
# These are part of another column, or of the row's own page.
_NO_COLUMN = ("label", "tools", "agent", "commits", "files", "added", "removed", "session", "branch", "peak_input")

# What a narrow table takes first.
_TOKENS_FIRST = ("tokens", "input", "score", "words", "output", "costly")
_CYCLES_FIRST = ("score", "words", "time", "more words")
_CYCLES_THEN = ("costly", "reason", "tokens", "input", "output", "changes", "steps", "bar", "seconds", "model")
_STEPS_FIRST = ("tokens", "input", "words", "time", "rise", "output", "more words", "bar", "model", "seconds")

_SHORTEST_BAR, _LONGEST_BAR = 12, 60  # columns, with the percentage
_LONGEST_NAME = 18


class Columns:
    """Of the rows in view."""

    def __init__(self, loop: Loop, settings: Settings, positions: Sequence[int], is_preview: bool) -> None:
        self._loop = loop
        self._settings = settings
        self._positions = positions
        self._rows = [loop.rows[position] for position in positions]
        self._is_preview = is_preview
        self._fields = usual_fields(loop) | fields_of(self._rows)
        self._dollar_ceiling = DOLLARS.ceiling(settings, loop.unit)
        self._token_ceiling = TOKENS.ceiling(settings, loop.unit)
        self._large_from = None  # tokens
        if self._token_ceiling:
            self._large_from = TOKENS.alarm_level(self._token_ceiling)
        elif not self._dollar_ceiling:
            self._large_from = spike_level(loop, settings)

    def fitting(self, width: int, gap: int, sorted_by: str | None) -> list[Column]:
        others = [name for name, field in FIELDS.items() if field.title and name not in _NO_COLUMN + _FIGURES + _WORDS]
        order = [*_FIGURES, *others, *_WORDS]
        by_need = dict.fromkeys([*self._by_need(sorted_by if sorted_by in order else "n"), *others])
        made = {name: self._made(name) for name in by_need if name not in ("words", "more words", "reason")}

        def fitted_with(reasons: Column | None) -> list[Column]:
            said = words_column(self._loop, self._positions, self._fields, is_beside_reasons=reasons is not None)
            wider = said and said._replace(width=min(2 * said.width, max(said.width, said.grows_to)))
            columns = made | {"words": said, "more words": wider, "reason": reasons}
            wanted = [_with_room_for_arrow(column, sorted_by) for name in by_need if (column := columns.get(name))]
            return fitting(wanted, order, width, gap)

        reasons = reasons_column(self._loop, self._positions, self._fields)
        columns = fitted_with(reasons)
        if reasons and all(column.name != "reason" for column in columns):
            columns = fitted_with(None)
        # A bar is drawn again for the width that it got.
        return [(self._bar(each.width) or each) if each.name == "bar" else each for each in columns]

    def folded(self, columns: Sequence[Column], gap: int, index: int, positions: range, width: int) -> Line:
        """One line for a run of errors or repeats, which ends with the row in view at `index`."""
        kept = [column for column in columns if column.name in ("n", "status", "time")]
        line = laid_out(kept, [column.cells[index] for column in kept], gap)
        last, count = self._rows[index], figures.tally(len(positions))
        if last.status == ERROR:
            return [*line, Span(f"{' ' * gap}×{count} ", "bad bold"), Span(last.reason or words.status(ERROR), "bad")]
        rows = self._loop.rows[positions.start : positions.stop]
        tools = " ".join(dict.fromkeys(tool for row in rows for tool in row.tools))
        spent = spent_on(rows)
        cost = DOLLARS.marked(spent) if spent.usd else TOKENS.marked(spent)
        room = width - width_of(line) - gap
        said = listed_within([tr("{tools} repeated ×{count}", tools=tools, count=count), cost], room)
        return [*line, Span(" " * gap + said, "warn")]

    def starts_run(self, position: int) -> bool:
        """Where each cycle is a session of its own, the mark would say nothing."""
        row = self._loop.rows[position]
        if isinstance(row, Cycle) and (row.turn or row.steps):
            return False
        starts = run_starts(self._loop)
        index = bisect_left(starts, position)
        return starts[index : index + 1] == [position]

    def _by_need(self, sorted_by: str) -> list[str]:
        names = ["n", "status", "usd", sorted_by]
        if self._loop.unit == "step":
            return [*names, *_STEPS_FIRST]
        if totals(self._loop).usd is None or self._token_ceiling:
            names += _TOKENS_FIRST
        names += _CYCLES_FIRST
        if self._token_ceiling or self._dollar_ceiling:
            names.append("bar")
        return [*names, *_CYCLES_THEN]

    def _made(self, name: str) -> Column | None:
        # Kept on `self`, these would tie it in a cycle, and each old loop would stay until the next collection.
        makers: dict[str, Callable[[], Column | None]] = {
            "n": self._number,
            "status": self._status,
            "usd": self._cost,
            "tokens": self._total,
            "input": self._input,
            "output": self._output,
            "costly": self._costly,
            "rise": self._rise,
            "bar": self._bar,
            "score": self._score,
            "model": self._model,
            "changes": self._changes,
        }
        return makers[name]() if name in makers else self._plain(name)

    def _of_field(self, name: str, cells: list[Span], at_least: int = 0) -> Column:
        field = FIELDS[name]
        return figures_column(name, field.heading, cells, at_least, sort=name if field.sorts else None)

    def _plain(self, name: str) -> Column | None:
        if name not in self._fields:
            return None
        field = FIELDS[name]
        values = [field.value(row) for row in self._rows]
        is_text = any(isinstance(value, str) for value in values)
        unknown = "" if is_text else UNKNOWN
        cells = [Span(unknown if value is None else field.cell(value), "muted") for value in values]
        column = self._of_field(name, cells, at_least=5)
        if is_text:
            return column._replace(width=min(column.width, 12), grows_to=column.width, is_text=True)
        return column

    # Which row it is, and how it ended

    def _number(self) -> Column | None:
        if self._is_preview and "n" not in self._fields:
            return None
        cells = [Span(str(self._loop.number(position)), "muted") for position in self._positions]
        return self._of_field("n", cells, at_least=max(2, len(str(len(self._loop.rows)))))

    def _status(self) -> Column | None:
        cells = [_sign(row) for row in self._rows]
        if self._loop.unit == "step" and not totals(self._loop).errors and not any(cell.text.strip() for cell in cells):
            return None
        return figures_column("status", "", cells, at_least=1, sort="status")._replace(is_text=True)

    def _score(self) -> Column | None:
        if "score" not in self._fields:
            return None
        texts = score_cells([row.score for row in self._rows])
        roles = ["good bold" if row.status == KEEP else "" for row in self._rows]
        return self._of_field("score", list(map(Span, texts, roles)), at_least=5)

    def _model(self) -> Column | None:
        """Only where it would not say the same on every row."""
        if len({row.model for row in self._rows} - {None}) < 2:
            return None
        cells = [Span(model_name(row.model or "", _LONGEST_NAME), "muted") for row in self._rows]
        return self._of_field("model", cells)._replace(is_text=True)

    def _changes(self) -> Column | None:
        cells = [Span(phrases.changes(row) or "" if isinstance(row, Cycle) else "", "muted") for row in self._rows]
        if not any(cell.text for cell in cells):
            return None
        return figures_column("changes", tr("changed"), cells)._replace(is_text=True)

    # What it cost

    def _is_large(self, row: Row) -> bool:
        return self._large_from is not None and (row.usage.tokens or 0) > self._large_from

    def _is_costly(self, row: Row) -> bool:
        if self._dollar_ceiling and (row.usage.usd or 0) > DOLLARS.alarm_level(self._dollar_ceiling):
            return True
        return self._is_large(row)

    def _cost(self) -> Column | None:
        total = totals(self._loop)
        if total.usd is None:
            return None
        costs = [dollars(self._loop)[position] for position in self._positions]
        texts = dollar_cells(costs, usual=total.usd / max(1, total.rows))
        cells: list[Span] = []
        for row, cost, text in zip(self._rows, costs, texts, strict=True):
            role = "bold" if cost else "muted"
            cells.append(Span(at_least(text, row.usage.usd_is_floor), "warn bold" if self._is_costly(row) else role))
        title = figures.marked(FIELDS["usd"].heading, is_estimate=total.usage.usd_is_estimate)
        return figures_column("usd", title, cells, at_least=6, sort="usd")

    def _total(self) -> Column | None:
        """For rows that do not say which tokens went in and which came out."""
        if "unsplit" not in self._fields:
            return None
        cells = [_count(row.usage.tokens, False, "warn bold" if self._is_large(row) else "") for row in self._rows]
        return figures_column("tokens", tr("tokens"), cells, at_least=5, sort="tokens")

    def _has_split(self) -> bool:
        """A table with no figure at all shows that its tokens are unknown."""
        return bool(self._fields & {"input", "output"}) or not self._fields & {"score", "unsplit", "usd"}

    def _input(self) -> Column | None:
        if not self._has_split():
            return None
        roles = ["warn bold" if self._is_large(row) else "in" for row in self._rows]
        usages = [row.usage for row in self._rows]
        cells = [_count(usage.input, usage.input_is_floor, role) for usage, role in zip(usages, roles, strict=True)]
        return self._of_field("input", cells, at_least=5)

    def _output(self) -> Column | None:
        if not self._has_split():
            return None
        cells = [_count(row.usage.output, row.usage.is_floor, "out") for row in self._rows]
        return self._of_field("output", cells, at_least=5)

    def _costly(self) -> Column | None:
        """The colour alone would not show on every terminal."""
        if self._loop.unit == "step" or (self._large_from is None and not self._dollar_ceiling):
            return None
        return Column("costly", "", [Span("▲" if self._is_costly(row) else "", "warn") for row in self._rows], width=1)

    def _rise(self) -> Column | None:
        steps = self._loop.steps

        def cell(position: int) -> Span:
            rise = rise_at(steps, position)
            if rise is None:
                return Span("")
            if is_drop_at(steps, position):
                return Span("▼" + short(-rise), "warn")
            return Span(figures.signed(rise), "muted")

        if self._loop.unit != "step":
            return None
        return figures_column("rise", tr("rise"), list(map(cell, self._positions)), at_least=6)

    # How much of a limit it took

    def _bar(self, width: int = _SHORTEST_BAR) -> Column | None:
        """Of the ceiling or, with none, of the window. It grows only where there are no words to take the room."""
        role = "muted"
        if self._dollar_ceiling:
            title, sort = tr("of ceiling"), "usd"
            shares = [(row.usage.usd or 0) / self._dollar_ceiling for row in self._rows]
        elif self._token_ceiling:
            title, sort = tr("of ceiling"), "tokens"
            shares = [(row.usage.tokens or 0) / self._token_ceiling for row in self._rows]
        elif self._loop.steps and window(self._loop, self._settings):
            title, sort = (tr("context"), "input") if self._loop.unit == "step" else (tr("peak context"), "peak_input")
            shares, role = [self._share_of_window(row) for row in self._rows], "in"
        else:
            return None
        grows_to = 0 if self._fields & {"label", "reason", "tools"} else _LONGEST_BAR
        cells = [_bar_cell(share, width, role) for share in shares]
        return Column("bar", title, cells, width, is_text=True, grows_to=grows_to, sort=sort)

    def _share_of_window(self, row: Row) -> float:
        """Of a step's context, or of the largest in a cycle."""
        step = max(row.steps, key=lambda step: step.context_size, default=None) if isinstance(row, Cycle) else row
        if not isinstance(step, Step):
            return 0
        size = windows_of(self._loop, self._settings).of(step.model, step.provider)
        return step.context_size / size.tokens if size else 0


def _sign(row: Row) -> Span:
    if isinstance(row, Cycle) and row.keep_is_guess:
        return Span("✔?", "good")
    if isinstance(row, Step) and row.status == OK and is_repeated(row):
        return Span("↺", "warn")
    return status_sign(row.status)


def _count(tokens: int | None, is_floor: bool, role: str) -> Span:
    return Span(at_least(short(tokens), is_floor), role if tokens else "muted")


def _bar_cell(share: float, width: int, calm_role: str) -> Span:
    if not share:
        return Span("")
    role = "warn" if share > 0.8 else calm_role
    percent = figures.percent(min(share, 9.99)).rjust(4)
    return Span(f"{percent} {meter(share, width - len(percent) - 1)}", "bad" if share >= 1 else role)


def _with_room_for_arrow(column: Column, sorted_by: str | None) -> Column:
    if sorted_by is None or column.sort != sorted_by:
        return column
    return column._replace(width=max(column.width, widest([column.title]) + 1))

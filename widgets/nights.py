"""Night against night: a bar each for the cost of a keep, and a table."""

from collections.abc import Callable, Sequence

from textual.geometry import Size

from ..core.findings.history import History, Night
from ..core.model.usage import Usage
from ..core.text import figures
from ..core.text.i18n import tr
from ..core.text.spans import Line, Span, fitted, spread
from .cells import dollar_cells, model_name
from .drawing.axes import labelled_evenly
from .drawing.content import AxisMark, ChartContent, Plot
from .drawing.grid import Column, figures_column, fitting, laid_out
from .drawing.lines import banded, highlighted, scrolled_to
from .pane import ListPane

_CHANGE = Span("◇", "warn")
_ORDER = ("night", "hours", "cycles", "keeps", "errors", "input", "output", "spent", "each", "model", "prompt")
_BY_NEED = ("night", "each", "keeps", "spent", "cycles", "model", "prompt", "errors", "hours", "input", "output")
_AIRY_FROM = 60  # columns


def night_name(night: Night) -> str:
    return f"{figures.weekday(night.started)} {figures.day(night.started)}"


def _is_in_dollars(nights: Sequence[Night]) -> bool:
    return any(night.usage.usd for night in nights)


def _has_keeps(nights: Sequence[Night]) -> bool:
    return any(night.keeps for night in nights)


def nights_chart(history: History, selected: int) -> ChartContent:
    """Where nothing was kept, or judged, the bars are of whole nights."""
    nights = history.nights
    in_dollars = _is_in_dollars(nights)
    if _has_keeps(nights):
        title = tr("Cost per keep") if in_dollars else tr("Tokens per keep")
        values = [night.usd_per_keep if in_dollars else night.tokens_per_keep for night in nights]
    else:
        title = tr("Cost per night") if in_dollars else tr("Tokens per night")
        values = [night.usage.usd if in_dollars else night.usage.tokens for night in nights]
    changes = [slot for slot, night in enumerate(nights) if night.changed]
    fruitless = [slot for slot, night in enumerate(nights) if night.keeps == 0]
    return ChartContent(
        title,
        length=len(nights),
        ticks=labelled_evenly(len(nights), lambda slot: figures.day(nights[slot].started)),
        plots=[Plot("bars", values, "spent")],
        unit="dollars" if in_dollars else "tokens",
        verdicts=["accent" if slot == selected else "spent" for slot in range(len(nights))],
        marks=[
            AxisMark(changes, Span("┊", _CHANGE.role), tr("new model or prompt"), is_divider=True),
            AxisMark(fruitless, Span("✖", "bad"), tr("no keep")),
        ],
    )


class NightTable(ListPane):
    def draw(self, nights: Sequence[Night], selected: int, size: Size) -> None:
        gap = 2 if size.width >= _AIRY_FROM else 1
        made = {column.name: column for column in _columns(nights)}
        columns = fitting((made[name] for name in _BY_NEED if name in made), _ORDER, size.width - 1, gap)

        lines: list[Line] = []
        indices: list[int | None] = []
        for index, night in enumerate(nights):
            if night.changed:
                lines.append(_change_line(night, size.width))
                indices.append(None)
            cells = laid_out(columns, [column.cells[index] for column in columns], gap)
            lines.append(highlighted(cells, size.width) if index == selected else [Span(" "), *cells])
            indices.append(index)

        room = max(1, size.height - 1)
        self._top = scrolled_to(indices.index(selected), self._top, room, len(lines))
        in_view = slice(self._top, self._top + room)
        self._indices = [None, *indices[in_view]]
        titles = [Span(" "), *laid_out(columns, [Span(column.title, "muted") for column in columns], gap)]
        self.show([fitted(line, size.width) for line in [banded(titles, size.width), *lines[in_view]]])


def _change_line(night: Night, width: int) -> Line:
    if "model" not in night.changed:
        said = tr("new prompt")
    elif "prompt" in night.changed:
        said = tr("new prompt, and now {model}", model=night.model)
    else:
        said = tr("now {model}", model=night.model)
    return spread([Span(" "), _CHANGE, Span(f" {said} ", _CHANGE.role)], [], width, Span("┈", "faint"))


def _columns(nights: Sequence[Night]) -> list[Column]:
    def column(name: str, title: str, cell: Callable[[Night], str], role: str = "") -> Column:
        return figures_column(name, title, [Span(cell(night), role) for night in nights])

    def words(name: str, title: str, cell: Callable[[Night], str], role: str = "muted") -> Column:
        return column(name, title, cell, role)._replace(is_text=True)

    columns = [
        words("night", tr("night"), night_name, role=""),
        words("hours", "", lambda night: f"{figures.clock(night.started)}–{figures.clock(night.ended)}"),
        column("cycles", tr("cycles"), lambda night: figures.tally(night.cycles)),
        column("input", tr("in"), lambda night: _tokens(night.usage, night.usage.input), "in"),
        column("output", tr("out"), lambda night: _tokens(night.usage, night.usage.output), "out"),
        _spent(nights, "spent", lambda night: (night.usage.usd, night.usage.tokens)),
    ]
    if any(night.keeps is not None for night in nights):
        columns.append(column("keeps", tr("keeps"), lambda night: figures.short(night.keeps), "good"))
    if _has_keeps(nights):
        columns.append(_spent(nights, "each", lambda night: (night.usd_per_keep, night.tokens_per_keep)))
    if any(night.errors for night in nights):
        columns.append(column("errors", tr("errors"), lambda night: str(night.errors or ""), "bad"))
    if any(night.model for night in nights):
        columns.append(words("model", tr("model"), lambda night: model_name(night.model or "", 18)))
    if any(night.prompt for night in nights):
        columns.append(words("prompt", tr("prompt"), lambda night: night.prompt or ""))
    return columns


def _tokens(usage: Usage, count: float | None) -> str:
    return figures.at_least(figures.short(count), usage.is_floor)


def _spent(nights: Sequence[Night], name: str, amount: Callable[[Night], tuple[float | None, float | None]]) -> Column:
    """`amount` gives dollars and tokens. The tokens stand in where no night has a price."""
    if _is_in_dollars(nights):
        title = tr("cost")
        written = dollar_cells([amount(night)[0] for night in nights])
        texts = [figures.at_least(text, night.usage.usd_is_floor) for text, night in zip(written, nights, strict=True)]
        estimate = "~" if any(night.usage.usd_is_estimate for night in nights) else ""
    else:
        title, estimate = tr("tokens"), ""
        texts = [_tokens(night.usage, amount(night)[1]) for night in nights]
    if name == "each":
        return figures_column(name, estimate + tr("per keep"), [Span(text, "bold") for text in texts])
    return figures_column(name, estimate + title, [Span(text) for text in texts])

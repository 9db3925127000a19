"""The page of the selected row: why its cycle cost what it did, and the row's exact figures."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from textual.message_pump import MessagePump

from ..core.findings.measures import TOKENS
from ..core.model.fields import FIELDS
from ..core.model.loop import Loop, cycle_of_steps
from ..core.model.records import OK, RUNNING, Cycle, Row
from ..core.model.settings import Settings
from ..core.report import phrases
from ..core.report.recap.cycle import cycle_lines, session_lines
from ..core.text import figures, words
from ..core.text.i18n import tr
from ..core.text.spans import Line, listed, text_of
from .background import Background
from .charts.contents import steps_of_cycle
from .drawing.chart import Chart
from .drawing.content import Look
from .drawing.lines import heading, labelled, side_by_side
from .sheets import exact_count

_MOST_AT_ONCE = 10_000  # rows
_TWO_COLUMNS_FROM = 62
_LEAST_CHART, _TALLEST_CHART = 8, 20  # rows
# The fields that the page says in words of its own. Any other field with a title is listed by that title.
_SAID = (
    *("n", "time", "usd", "input", "output", "score", "tools", "agent", "label", "reason", "steps"),
    *("commits", "files", "added", "removed", "session", "branch"),
)

Pairs = list[tuple[str, str]]


class RowPage(NamedTuple):
    title: str
    main: list[Line]
    more: Sequence[Line] = ()
    cycle: Cycle | None = None

    def in_a_pane(self, room: int) -> list[Line]:
        has_room_for_a_gap = len(self.main) + len(self.more) < room
        return [*self.main, [], *self.more] if has_room_for_a_gap else [*self.main, *self.more]

    def whole(self, width: int, room: int, look: Look) -> list[Line]:
        """The chart of a cycle's steps takes the room that the words leave."""
        content = steps_of_cycle(self.cycle) if self.cycle and len(self.cycle.steps) <= _MOST_AT_ONCE else None
        if content is None:
            return [*self.main, [], *self.more]
        words_and_gaps = len(self.main) + len(self.more) + 2
        height = min(_TALLEST_CHART, max(_LEAST_CHART, room - words_and_gaps))
        return [*self.main, [], *Chart(content, width, height, look).lines(), [], *self.more]


NO_PAGE = RowPage("", [])


class RowPages:
    """In a large loop, a page is made away from the keys."""

    def __init__(self, screen: MessagePump, on_ready: Callable[[], None]) -> None:
        self._background = Background[RowPage](screen, on_ready)
        self._subject: tuple[Loop, Settings, int, int] | None = None

    def latest(self, loop: Loop, settings: Settings, position: int, width: int) -> RowPage:
        """Until that of this row is ready, it is the one before, which has its own title."""
        subject = loop, settings, position, width
        if len(loop.cycles) + len(loop.steps) <= _MOST_AT_ONCE:
            return row_page(*subject)
        if subject != self._subject:
            self._subject = subject
        return self._background.latest(self._subject, partial(row_page, *subject)) or NO_PAGE


def session_of(row: Row) -> str | None:
    """The id by which the agent can resume it."""
    return FIELDS["session"].value(row)


def cycle_position(loop: Loop, position: int) -> int | None:
    """Of the cycle that a row is, or is in."""
    if loop.unit == "cycle":
        return position
    found = cycle_of_steps(loop)[position]
    return found if found >= 0 else None


def row_page(loop: Loop, settings: Settings, position: int, width: int) -> RowPage:
    row = loop.rows[position]
    exact = _figures(row, TOKENS.ceiling(settings, loop.unit))
    if isinstance(row, Cycle):
        title, *why = cycle_lines(loop, position, width)
        return RowPage(text_of(title), why + session_lines(row, width), _in_columns(exact, width), row)

    title = listed(phrases.row(loop, position), phrases.row_usd(row))
    said = _step_words(row)  # too long for half the width
    lines = labelled(exact + said, width) if said else _in_columns(exact, width)
    cycle = cycle_position(loop, position)
    if cycle is not None:
        of_cycle, *why = cycle_lines(loop, cycle, width)
        lines += [[], heading(text_of(of_cycle), width), *why, *session_lines(loop.cycles[cycle], width)]
    return RowPage(title, lines)


def _in_columns(pairs: Pairs, width: int) -> list[Line]:
    if width < _TWO_COLUMNS_FROM:
        return labelled(pairs, width)
    half, first_width = (len(pairs) + 1) // 2, width // 2 + 1
    first, second = labelled(pairs[:half], first_width - 2), labelled(pairs[half:], width - first_width)
    return side_by_side(first, second, first_width)


def _figures(row: Row, ceiling: float) -> Pairs:
    usage = row.usage
    pairs: Pairs = []
    if usage.unsplit is not None:
        pairs.append((tr("tokens"), exact_count(usage.unsplit)))
    if usage.input is not None or usage.output is not None:
        cached = tr("{percent} cached", percent=figures.percent(usage.cached_share)) if usage.cached_share else None
        pairs.append((tr("input"), listed(exact_count(usage.input, usage.input_is_floor), cached)))
        pairs.append((tr("output"), exact_count(usage.output, usage.is_floor)))
    if ceiling and usage.tokens:
        share = figures.percent(usage.tokens / ceiling)
        pairs.append((tr("ceiling"), tr("{percent} of {window}", percent=share, window=figures.brief(ceiling))))
    if row.score is not None:
        pairs.append((row.score_name or tr("score"), figures.score(row.score)))
    if row.time is not None and row.status != RUNNING:
        pairs.append((tr("ended"), time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(row.time))))
    for name, field in FIELDS.items():
        is_said = name in _SAID or (name == "seconds" and isinstance(row, Cycle))
        if field.title and not is_said and (value := field.value(row)) is not None:
            pairs.append((field.heading, field.cell(value)))
    return pairs


def _step_words(row: Row) -> Pairs:
    said = {
        tr("status"): None if row.status == OK else words.status(row.status),
        tr("tools"): phrases.activity(row),
        tr("label"): row.title,
        tr("reason"): row.reason,
    }
    return [(name, text) for name, text in said.items() if text]

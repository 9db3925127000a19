"""The page of the selected row: why its cycle cost what it did, and the row's exact figures."""

import time
from typing import NamedTuple

from ..core.findings.measures import TOKENS
from ..core.model.fields import FIELDS
from ..core.model.loop import Loop, cycle_of_steps
from ..core.model.records import OK, Cycle, Row
from ..core.model.settings import Settings
from ..core.report import phrases
from ..core.report.recap.cycle import cycle_lines
from ..core.text import figures, words
from ..core.text.i18n import tr
from ..core.text.spans import Line, listed, text_of
from .drawing.lines import heading, labelled, side_by_side
from .sheets import exact_count

_TWO_COLUMNS_FROM = 62
# The fields that the page says in words of its own. Any other field with a title is listed by that title.
_SAID = {"n", "time", "usd", "input", "output", "score", "tools", "agent", "label", "reason", "steps"}
_SAID |= {"commits", "files", "added", "removed", "session", "branch"}

Pairs = list[tuple[str, str]]


class RowPage(NamedTuple):
    title: str
    lines: list[Line]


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
    details = _in_columns(_figures(row, TOKENS.ceiling(settings, loop.unit)), width)
    whose = labelled(_whose(row), width)
    if isinstance(row, Cycle):
        title, *why = cycle_lines(loop, position, width)
        return RowPage(text_of(title), _spaced(why + whose, details))

    lines = details + labelled(_step_words(row), width)
    cycle = cycle_position(loop, position)
    if cycle is not None:
        title, *why = cycle_lines(loop, cycle, width)
        lines += [[], heading(text_of(title), width), *why]
    return RowPage(listed(phrases.row(loop, position), phrases.row_usd(row)), lines + whose)


def _spaced(above: list[Line], below: list[Line]) -> list[Line]:
    return [*above, [], *below] if above and below else above + below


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
    if row.time is not None:
        pairs.append((tr("ended"), time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(row.time))))
    for name, field in FIELDS.items():
        if field.title and name not in _SAID and (value := field.value(row)) is not None:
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


def _whose(row: Row) -> Pairs:
    said = {tr("branch"): FIELDS["branch"].value(row), tr("session"): session_of(row)}
    if isinstance(row, Cycle) and row.keep_is_guess:
        said[tr("keep")] = tr("a guess: other cycles were open at the commit")
    return [(name, text) for name, text in said.items() if text]

"""What all charts of a loop's rows have: their verdicts, their ticks, and the way from a slot to its row."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ...core.findings.totals import has_verdicts, statuses
from ...core.model.loop import Loop
from ...core.text.i18n import tr
from ..cells import BAR_ROLES
from ..drawing import axes
from ..drawing.content import ChartContent, Series


class Charted(NamedTuple):
    content: ChartContent
    positions: Sequence[int]  # of the row in each slot, in order


def content_of_rows(title: str, loop: Loop, positions: Sequence[int]) -> ChartContent:
    all_statuses = statuses(loop)
    verdicts = [BAR_ROLES.get(all_statuses[position], "warn") for position in positions]
    names = {"good": tr("keep"), "spent": tr("discard"), "bad": tr("error"), "ink": tr("running")}
    if not has_verdicts(loop):
        del names["spent"]
    ticks = ticks_of_rows(loop, positions, len(positions))
    return ChartContent(title, len(positions), ticks, verdicts=verdicts, verdict_names=names)


def ticks_of_rows(loop: Loop, positions: Sequence[int], length: int) -> axes.Ticker:
    """Clock times where the rows came at an even pace. Otherwise their numbers, which go on past the last."""

    def number(slot: int) -> int:
        within = min(slot, len(positions) - 1)
        return loop.number(positions[within]) + slot - within

    numbers = axes.numbered(length, number)
    rows = loop.rows
    moments = [moment for position in positions if (moment := rows[position].time) is not None]
    if len(moments) == len(positions) and moments[-1] - moments[0] >= 1:
        return axes.clock_times(moments, otherwise=numbers)
    return numbers


def added_up(values: Series) -> list[float]:
    return list(accumulate(value or 0 for value in values))

"""What a chart shows, whatever its size.

A chart has a slot for each row, and a series is a list with a value, or None, for each slot from the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ...core.text.spans import Span
from .axes import Ticker

Series = Sequence[float | None]


class Look(NamedTuple):
    """What the terminal can show, and what has been loaded so far."""

    in_braille: bool = True
    is_colourless: bool = False
    has_strokes: bool = True  # they need plotext, which the first frame does not wait for


class Plot(NamedTuple):
    """Bars are coloured by their slots' verdicts, and so are the dots of keeps, where the content has those."""

    shape: Literal["bars", "area", "line", "dots"]
    values: Series
    role: str
    name: str | None = None
    has_own_axis: bool = False


class Guide(NamedTuple):
    value: float
    name: str
    role: str


class AxisMark(NamedTuple):
    """A sign on the axis, under some slots."""

    slots: Sequence[int]
    sign: Span
    name: str
    is_divider: bool = False  # a line of the sign runs up the gap before each slot, where there is one


@dataclass
class ChartContent:
    title: str
    length: int  # slots
    ticks: Ticker
    plots: list[Plot] = field(default_factory=list[Plot])
    guides: list[Guide] = field(default_factory=list[Guide])
    unit: Literal["tokens", "dollars", "score"] = "tokens"
    verdicts: Sequence[str] = ()  # each slot's role: "good" for a keep, "bad" for an error, "ink" while it runs
    verdict_names: dict[str, str] = field(default_factory=dict[str, str])  # by role, for the legend
    marks: list[AxisMark] = field(default_factory=list[AxisMark])
    limits: tuple[float, float] | None = None  # a value beyond them is marked at the edge, and stretches no axis
    note: str = ""
    is_curve: bool = True  # False where slots are separate things, so that an area is a column for each

    @property
    def has_bars(self) -> bool:
        return any(plot.shape == "bars" for plot in self.plots)

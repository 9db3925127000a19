"""Where the parts of a loop's screen go, at any size.

Narrow            Wide and low              Wide and tall
┌────────┐        ┌───────┬────────┐        ┌─────────────────┐
│ alerts │        │       │ alerts │        │ alerts          │
│ chart  │        │ table │ chart  │        │ charts          │
│ table  │        └───────┴────────┘        │ table │ cycle   │
└────────┘                                  │       │ recap   │
                                            └───────┴─────────┘
"""

from typing import NamedTuple

from textual.geometry import Region, Size

from ...widgets.pane import left_width

STRIP_BELOW = 12  # rows
FRAMED_FROM = 100  # columns
TALL_FROM = 32  # rows
LEAST_CHART = 6  # rows, with its legend and axis

_TWO_CHARTS_FROM = Size(120, 36)
_THREE_CHARTS_FROM = Size(156, 36)
# Rows of each part
_PANEL = 3
_USUAL_CHART = 9
_TALLEST_CHART = 18
_LEAST_TABLE = 5
_USUAL_TABLE = 7
_CYCLE = 13
_CYCLE_WITHOUT_STEPS = 8
_LEAST_RECAP = 7
_BORDER = 2
_NOWHERE = Region()


class Arrangement(NamedTuple):
    notices: Region
    charts: list[Region]
    table: Region
    cycle: Region = _NOWHERE
    recap: Region = _NOWHERE


class Layout(NamedTuple):
    screen: Size
    body: Region  # between the headline and the footer
    has_steps: bool  # which make the page of a cycle longer

    @property
    def is_framed(self) -> bool:
        return self.screen.width >= FRAMED_FROM

    @property
    def most_charts(self) -> int:
        if _covers(self.screen, _THREE_CHARTS_FROM):
            return 3
        return 2 if _covers(self.screen, _TWO_CHARTS_FROM) else 1

    def room_for_notices(self) -> Size:
        """What leaves the chart and the table their usual room, and at least one panel."""
        body = self.body
        if is_roomy(self.screen):
            return Size(body.width, max(_PANEL + 1, body.height // 7))
        if self.is_framed:
            height = max(_PANEL, min(body.height // 3, body.height - _USUAL_CHART - _BORDER))
            return Size(body.width - self._table_width, height)
        spare = max(_PANEL, body.height - _USUAL_CHART - _LEAST_TABLE)
        return Size(body.width, max(1, min(spare, body.height * 2 // 5, body.height - _LEAST_TABLE)))

    def arrange(self, notices: int, table: int, charts: int) -> Arrangement:
        """Given how many lines the notices have and the table could fill, and how many charts there are."""
        if is_roomy(self.screen):
            return self._in_a_grid(notices, table + _BORDER, charts)
        if self.is_framed:
            left, right = self.body.split_vertical(self._table_width)
            above, below = right.split_horizontal(notices)
            return Arrangement(above, [below][:charts], left)
        return self._stacked(notices, table, charts)

    @property
    def _table_width(self) -> int:
        return left_width(self.body.width)

    def _stacked(self, notices: int, table: int, charts: int) -> Arrangement:
        above, rest = self.body.split_horizontal(notices)
        unused_by_table = rest.height - max(table, _USUAL_TABLE)
        height = max(_USUAL_CHART, rest.height * 11 // 20, unused_by_table)
        height = min(height, _TALLEST_CHART, rest.height - _LEAST_TABLE)
        if not charts or height < LEAST_CHART:
            return Arrangement(above, [], rest)
        chart, below = rest.split_horizontal(height)
        return Arrangement(above, [chart], below)

    def _in_a_grid(self, notices: int, table: int, charts: int) -> Arrangement:
        above, rest = self.body.split_horizontal(notices)
        chart_height = min(_TALLEST_CHART, max(_USUAL_CHART + _BORDER, rest.height * 3 // 7))
        chart_row, rest = rest.split_horizontal(chart_height if charts else 0)
        chart_regions = _columns(chart_row, charts)
        left, right = rest.split_vertical(self._table_width)
        if left.height - table >= _LEAST_RECAP:
            table_region, recap = left.split_horizontal(max(table, min(_CYCLE - 3, left.height - _LEAST_RECAP)))
            return Arrangement(above, chart_regions, table_region, right, recap)
        cycle_height = _CYCLE if self.has_steps else _CYCLE_WITHOUT_STEPS
        if right.height >= cycle_height + _LEAST_RECAP:
            cycle, recap = right.split_horizontal(cycle_height)
            return Arrangement(above, chart_regions, left, cycle, recap)
        return Arrangement(above, chart_regions, left, right)


def is_roomy(screen: Size) -> bool:
    return _covers(screen, Size(FRAMED_FROM, TALL_FROM))


def _covers(size: Size, least: Size) -> bool:
    return size.width >= least.width and size.height >= least.height


def _columns(region: Region, count: int) -> list[Region]:
    """Two are in line with the table and its neighbour below them."""
    if count == 2:
        return list(region.split_vertical(left_width(region.width)))
    columns: list[Region] = []
    for remaining in range(count, 0, -1):
        column, region = region.split_vertical(region.width // remaining)
        columns.append(column)
    return columns

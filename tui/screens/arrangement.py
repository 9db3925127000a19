"""Where the parts of a trace's screen go, at any size."""

from typing import NamedTuple

from textual.geometry import Region

STRIP_BELOW = 12  # rows
SIDE_BY_SIDE_FROM = 100  # columns
LEAST_CURVE = 6  # rows
_LEAST_TABLE, _LEAST_WITH_DETAILS = 5, 18
_NOWHERE = Region()


class Arrangement(NamedTuple):
    notices: Region
    curve: Region
    table: Region
    details: Region = _NOWHERE
    aside: Region = _NOWHERE


def _right_column(body: Region) -> Region:
    table = min(110, body.width * 11 // 20)
    return Region(body.x + table + 2, body.y, body.width - table - 2, body.height)


def room_for_notices(body: Region) -> tuple[int, int]:
    """Their width, and the most rows they may take."""
    if body.width >= SIDE_BY_SIDE_FROM:
        return _right_column(body).width, max(1, body.height * 2 // 5)
    return body.width, max(1, min(body.height * 2 // 5, body.height - _LEAST_TABLE))


def arrange(body: Region, notice_rows: int, table_rows: int, detail_rows: int) -> Arrangement:
    """`table_rows` and `detail_rows` are how many lines those parts could fill."""
    if body.width < SIDE_BY_SIDE_FROM:
        notices, rest = body.split_horizontal(notice_rows)
        curve = min(18, max(rest.height * 11 // 20, rest.height - max(table_rows, 7)), rest.height - _LEAST_TABLE)
        return Arrangement(notices, *rest.split_horizontal(curve if curve >= LEAST_CURVE else 0))
    column = _right_column(body)
    notices, rest = column.split_horizontal(notice_rows)
    curve, aside = rest.split_horizontal(rest.height if rest.height < 20 else min(26, max(12, rest.height - 17)))
    left = Region(body.x, body.y, column.x - body.x - 2, body.height)
    table, details = left.split_horizontal(min(table_rows, left.height - min(detail_rows, left.height // 3)))
    if left.height < _LEAST_WITH_DETAILS:
        table, details = left, _NOWHERE
    return Arrangement(notices, curve, table, details, aside)

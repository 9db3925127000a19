"""Where the parts of a trace's screen go, at any size."""

from typing import NamedTuple

from textual.geometry import Region

STRIP_BELOW = 12  # rows
SIDE_BY_SIDE_FROM = 100  # columns
LEAST_CURVE = 6  # rows
_A_PANEL, _LEAST_TABLE, _LEAST_WITH_DETAILS = 3, 5, 18
_USUAL_TABLE = 7
_LEAST_WITH_ASIDE, _LEAST_WITH_TWO_CURVES = 26, 36  # rows of the body
_NOWHERE = Region()


class Needs(NamedTuple):
    """How many lines each part could fill."""

    notices: int
    table: int
    details: int
    has_second_curve: bool = False


class Arrangement(NamedTuple):
    notices: Region
    curve: Region
    table: Region
    details: Region = _NOWHERE
    second_curve: Region = _NOWHERE
    aside: Region = _NOWHERE


def _right_column(body: Region) -> Region:
    table = left_width(body)
    return Region(body.x + table + 2, body.y, body.width - table - 2, body.height)


def left_width(body: Region) -> int:
    return min(110, body.width * 11 // 20)


def _has_aside(body: Region) -> bool:
    return body.width >= SIDE_BY_SIDE_FROM and body.height >= _LEAST_WITH_ASIDE


def room_for_notices(body: Region, table_rows: int) -> tuple[int, int, int]:
    """Their width, the most rows they may take, and how many leave the table its usual room and a curve."""
    if body.width >= SIDE_BY_SIDE_FROM:
        room = max(1, body.height // (4 if _has_aside(body) else 3))
        return _right_column(body).width, room, room
    beside_a_curve = max(_A_PANEL, body.height - _LEAST_TABLE - LEAST_CURVE - 1)
    room = max(1, min(body.height * 2 // 5, body.height - _LEAST_TABLE, beside_a_curve))
    return body.width, room, min(room, body.height - min(table_rows, _USUAL_TABLE) - LEAST_CURVE)


def arrange(body: Region, needs: Needs, has_curve: bool) -> Arrangement:
    if body.width < SIDE_BY_SIDE_FROM:
        notices, rest = body.split_horizontal(needs.notices)
        curve = min(
            18,
            max(rest.height * 11 // 20, LEAST_CURVE + 1, rest.height - max(needs.table, _USUAL_TABLE)),
            rest.height - _LEAST_TABLE,
        )
        return Arrangement(notices, *rest.split_horizontal(curve if has_curve and curve >= LEAST_CURVE else 0))
    column = _right_column(body)
    left = Region(body.x, body.y, left_width(body), body.height)
    table, details = left.split_horizontal(min(needs.table, left.height - min(needs.details, left.height // 3)))
    if left.height < _LEAST_WITH_DETAILS:
        table, details = left, _NOWHERE
    notices, rest = column.split_horizontal(needs.notices + 1 if needs.notices else 0)
    if not _has_aside(body):
        return Arrangement(notices, rest, table, details)
    if needs.has_second_curve and body.height >= _LEAST_WITH_TWO_CURVES:
        curves, aside = rest.split_horizontal(rest.height - rest.height * 3 // 8)
        first, second = curves.split_horizontal(curves.height // 2)
        first = first.shrink((0, 0, 1, 0))
        return Arrangement(notices, first, table, details, second, aside)
    curve, aside = rest.split_horizontal(min(26, max(10, rest.height - 18)))
    return Arrangement(notices, curve, table, details, aside=aside)

"""Which rows the table lists, in what order, and which is selected."""

import random

import pytest
from helpers import cycle, cycles, random_cycles, read

from looptop.core.assemble.builder import assemble
from looptop.core.model.settings import Settings
from looptop.widgets.table.listing import Sort, listing_of
from looptop.widgets.table.view import TableView


def loop_of(data):
    return assemble(read(data), Settings())


@pytest.mark.parametrize("column", [None, "input", "reason", "status"])
@pytest.mark.parametrize(("query", "descending"), [("", True), ("http 4", False), ("AÇÃO", True), ("keep", False)])
def test_a_listing_is_the_naive_one(column, query, descending):
    rows = loop_of(b"".join(random_cycles(random.Random(1), 300))).rows
    wanted = [p for p, row in enumerate(rows) if query == row.status or query.lower() in (row.reason or "").lower()]
    if column:
        rank = ["error", "timeout", "discard", "ok", "keep"].index
        last = -1 if descending else 10**9
        key = {
            "status": lambda row: rank(row.status),
            "reason": lambda row: row.reason.lower() if row.reason else "" if descending else "~",
            "input": lambda row: last if row.usage.input is None else row.usage.input,
        }[column]
        wanted.sort(key=lambda position: key(rows[position]), reverse=descending)
    assert list(listing_of(rows, query, column and Sort(column, descending)).positions) == wanted


def test_a_revised_row_moves_in_the_sort():
    view = TableView(loop_of(cycles([1, 2]) + cycle(3, 5)))
    view.sort_by("tokens")
    view.load(loop_of(cycles([1, 2]) + cycle(3, 9000)))
    assert [view.position_at(place) for place in range(3)] == [2, 0, 1]


def test_a_cursor_beyond_a_shorter_loop_follows_the_newest_row_again():
    view = TableView(loop_of(cycles(range(1, 9))))
    view.move(-1)
    view.load(loop_of(cycles([1, 2])))
    assert (view.cursor, view.position) == (None, 1)


@pytest.mark.parametrize(("errors", "lines"), [(5, 7), (6, 3)])
def test_six_equal_errors_are_one_line(errors, lines):
    view = TableView(loop_of(cycle(1) + cycles(range(2, 2 + errors), status="erro") + cycle(99)))
    assert len(view.in_view(20)) == lines

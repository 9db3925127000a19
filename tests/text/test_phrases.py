"""Figures and the words around them."""

import re

import pytest
from made import NOON, drawn, loop_of, step

from looptop.core.live.snapshot import snapshot_of
from looptop.core.model.records import Cycle
from looptop.core.model.settings import Settings
from looptop.core.model.usage import Usage
from looptop.core.report import phrases
from looptop.core.text import figures


@pytest.mark.parametrize(
    ("amounts", "written"),
    [
        ([0.91, 1.4, 0.034], ["$0.91", "$1.40", "$0.03"]),
        ([0.031, 0.012, 1.5], ["$0.031", "$0.012", "$1.500"]),
        ([0.002, 0.0031, 0], ["$0.0020", "$0.0031", "$0.0000"]),
        ([1200, 3, 0.001], ["$1,200.00", "$3.00", "<$0.01"]),
    ],
)
def test_dollars_in_a_column_have_one_form(amounts, written):
    assert list(map(figures.dollar_column([*amounts, None]), amounts)) == written


@pytest.mark.parametrize(
    ("usage", "narrow", "roomy"),
    [
        (Usage(), None, None),
        (Usage(usd=2), "$2.00", "$2.00"),
        (Usage(usd=2, usd_is_estimate=True), "~$2.00", "$2.00 estimated"),
        (Usage(usd=2, usd_is_floor=True), "≥$2.00", "at least $2.00"),
        (Usage(usd=2, usd_is_estimate=True, usd_is_floor=True), "≥$2.00 est.", "at least $2.00 estimated"),
    ],
)
def test_a_total_says_if_it_is_short_or_an_estimate(usage, narrow, roomy):
    assert [phrases.total_dollars(usage, each) for each in (False, True)] == [narrow, roomy]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (drawn(".."), None),
        (drawn("k.."), "200 tokens since last keep"),
        ([*drawn("k."), Cycle(status="discard")], "≥100 tokens since last keep"),
        (
            [Cycle(usage=Usage(5, 0, usd=1), status="keep"), Cycle(usage=Usage(5, 0, usd=2.1), status="running")],
            "$2.10 since last keep",
        ),
        ([Cycle(status="keep"), Cycle(status="discard")], "1 cycle since last keep"),
    ],
)
def test_since_the_last_keep(rows, said):
    assert phrases.since_keep(loop_of(rows)) == said


def test_a_guessed_window_has_one_form():
    loop = loop_of([step(170_000)])
    alert = snapshot_of("", loop, Settings()).worst
    assert phrases.window_use(loop, Settings()) == "85% of ~200k"
    assert "85% of ~200k" in alert.title(loop)


@pytest.mark.parametrize(
    ("hours", "form"), [(3, r"\d\d:\d\d"), (-30, r"\w{3} \d\d:\d\d"), (160, r"2027-01-2\d \d\d:\d\d")]
)
def test_a_moment_has_as_much_of_its_date_as_it_takes(hours, form):
    assert re.fullmatch(form, figures.moment(NOON + 3600 * hours, NOON))

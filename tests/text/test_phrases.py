"""Figures and the words around them."""

import re

import pytest
from made_traces import NOON, STEPS, drawn, step, summed, traced

from looptop.core.analysis.cost import Cost
from looptop.core.model.fields import Row
from looptop.core.text import figures, phrases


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
    ("cost", "narrow", "roomy"),
    [
        (Cost(), None, None),
        (Cost(reported_usd=2, with_reported_usd=1), "$2.00", "$2.00"),
        (Cost(estimated_usd=2, with_estimated_usd=1), "~$2.00", "$2.00 estimated"),
        (Cost(reported_usd=2, with_reported_usd=1, usd_floors=1), "≥$2.00", "at least $2.00"),
        (Cost(estimated_usd=2, with_estimated_usd=1, usd_floors=1), "≥$2.00 est.", "at least $2.00 estimated"),
    ],
)
def test_a_total_says_if_it_is_short_or_an_estimate(cost, narrow, roomy):
    assert [phrases.total_dollars(cost, each) for each in (False, True)] == [narrow, roomy]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (drawn(".."), None),
        (drawn("k.."), "since keep 200"),
        ([*drawn("k."), Row(status="discard")], "since keep ≥100"),
        ([step(5, status="keep", usd=1.0), step(5, status="running", usd=2.1)], "$2.10 since"),
        ([Row(status="keep"), Row(status="discard")], "1 since keep"),
    ],
)
def test_since_the_last_keep(rows, said):
    assert phrases.since_keep(summed(traced(rows))) == said


def test_a_guessed_window_has_one_form():
    summary = summed(traced([step(170_000)], STEPS))
    (alert,) = summary.alerts()
    assert (phrases.window_use(summary), phrases.title(summary, alert)) == ("85% of 200k?", "context at 85% of 200k?")


@pytest.mark.parametrize(
    ("hours", "form"), [(3, r"\d\d:\d\d"), (-30, r"\w{3} \d\d:\d\d"), (160, r"2027-01-2\d \d\d:\d\d")]
)
def test_a_moment_has_as_much_of_its_date_as_it_takes(hours, form):
    assert re.fullmatch(form, figures.moment(NOON + 3600 * hours, NOON))

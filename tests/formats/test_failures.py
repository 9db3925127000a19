"""What a client's error message says of a spent quota."""

from datetime import datetime

import pytest

from looptop.core.formats.failures import ending_of, is_plan_limit, reset_time
from looptop.core.model.sessions import Ending


def at(written):
    return datetime.fromisoformat(written).timestamp()


SATURDAY = at("2027-01-02T01:00:12Z")


@pytest.mark.parametrize(
    "message",
    [
        "You've hit your session limit · resets 2:30pm (Asia/Tokyo)",
        "You’ve hit your usage limit.",
        "5-hour limit reached",
        "You're out of extra usage · resets 9pm",
        "You're out of usage credits",
    ],
)
def test_a_plan_that_is_spent(message):
    assert (is_plan_limit(message), ending_of(message)) == (True, Ending.OUT_OF_QUOTA)


@pytest.mark.parametrize(
    ("message", "ending"),
    [
        ("You have reached your rate limit", Ending.STOPPED),
        ("Server is temporarily limiting requests (not your usage limit)", Ending.STOPPED),
        ("Your credit balance is too low", Ending.STOPPED),
        ("You exceeded your current quota", Ending.OUT_OF_QUOTA),
    ],
)
def test_other_refusals_are_not_a_plans_limit(message, ending):
    assert (is_plan_limit(message), ending_of(message)) == (False, ending)


@pytest.mark.parametrize(
    ("words", "resets"),
    [
        ("resets 2:30pm (Asia/Tokyo)", "2027-01-02T05:30Z"),
        ("resets 9am (Asia/Tokyo)", "2027-01-03T00:00Z"),
        ("resets 12am (UTC)", "2027-01-03T00:00Z"),
        ("resets 1am (UTC)", "2027-01-02T01:00Z"),
        ("will reset at 23:00 (America/Sao_Paulo)", "2027-01-02T02:00Z"),
        ("resets Jan 5, 12pm (Europe/Lisbon)", "2027-01-05T12:00Z"),
        ("resets Jul 5 at 12pm (Europe/Lisbon)", "2027-07-05T11:00Z"),
        ("resets Mon 9am (UTC)", "2027-01-04T09:00Z"),
        ("Try again in ~42 min", "2027-01-02T01:42:12Z"),
        ("Try again in 2 hours and 30 minutes.", "2027-01-02T03:30:12Z"),
        ("will reset after 1d3h2m1s", "2027-01-03T04:02:13Z"),
        ("Claude AI usage limit reached|1798858800", "2027-01-02T03:00Z"),
    ],
)
def test_a_reset_in_words(words, resets):
    assert reset_time(words, SATURDAY) == at(resets)


@pytest.mark.parametrize(
    "words",
    ["resets 9pm", "resets 9pm (Mars/Olympus)", "resets 9pm (/etc)", "resets 25:00 (UTC)", "resets Feb 30, 9am (UTC)"],
)
def test_a_reset_without_a_real_zone_or_time_is_unknown(words):
    assert reset_time(words, SATURDAY) is None


@pytest.mark.parametrize("words", ["resets in 1 month", "try again in 1 week 2 days"])
def test_a_wait_in_an_unknown_unit_is_unknown(words):
    assert reset_time(words, SATURDAY) is None

import random
import time

import pytest
from msgspec.structs import replace

from looptop.core.findings.history import history_of
from looptop.core.model.loop import Kind, Loop
from looptop.core.model.records import Cycle
from looptop.core.model.sessions import Session, Turn
from looptop.core.model.usage import Usage

HOUR, DAY = 3600, 86_400
EVENING = 1_800_000_000 + 14 * HOUR  # 22:00 in UTC


def night(day, picture, prompt=1, model="small", usd=1.0, pause=60):
    """A cycle a letter: k is a keep, . a discard and x an error."""
    cycles = []
    for index, letter in enumerate(picture):
        started = EVENING + day * DAY + index * pause
        turn = Turn(Session("s"), (started, index), started, started + 30, prompt_hash=prompt, is_unattended=True)
        status = {"k": "keep", ".": "discard", "x": "error"}[letter]
        cycles.append(Cycle(usage=Usage(100, 10, usd=usd), status=status, time=started + 30, model=model, turn=turn))
    return cycles


def history(*nights):
    cycles = tuple(cycle for each in nights for cycle in each)
    return history_of(Loop(Kind("made", "cycle", verdicts=True), cycles=cycles, has_verdicts=True))


def test_a_night_has_its_figures_and_its_costliest_model():
    (first, second) = history(night(0, "k.x") + night(0.1, "k", model="big", usd=5), night(1, "..")).nights
    assert (first.n, first.cycles, first.keeps, first.errors, first.usd_per_keep) == (1, 4, 2, 1, 4)
    assert (first.started, first.model, first.usage.input) == (EVENING, "big", 400)
    assert (second.usd_per_keep, len(second.loop.cycles), second.loop.since) == (None, 2, EVENING + DAY)


def test_the_letter_follows_the_commonest_prompt():
    nights = [night(day, "kkk", prompt) + night(day + 0.1, "k", 9) for day, prompt in enumerate((5, 5, 6, 5))]
    found = history(*nights).nights
    assert [each.prompt for each in found] == ["A", "A", "B", "A"]
    assert [each.changed for each in found] == [(), (), ("prompt",), ("prompt",)]
    assert history(*(night(day, "k", day) for day in range(28))).nights[-1].prompt == "AB"


def test_a_queue_of_tasks_has_no_prompt_to_change():
    nights = [[night(day + task / 100, "k", 10 * day + task)[0] for task in range(4)] for day in range(2)]
    found = history(*nights)
    assert ([each.prompt for each in found.nights], found.change) == ([None, None], None)


def test_a_night_of_over_a_day_is_split_at_local_noon(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "BRT3")
        time.tzset()
        long, short = (history(night(0, "k" * hours, pause=HOUR)) for hours in (50, 24))
    time.tzset()
    assert ([each.cycles for each in long.nights], len(long.latest.cycles)) == ([17, 24, 9], 50)
    assert [each.cycles for each in short.nights] == [24]


def test_before_reaches_back_to_the_change_before_and_short_nights_are_left_out():
    change = history(
        night(0, "kkkk", prompt=1),
        night(1, "k...", prompt=2),
        night(2, "kk", prompt=7, model="big"),
        night(3, "k..", prompt=2),
        night(4, "kkk", prompt=3, model="big", usd=2),
        night(5, "..", prompt=8),
    ).change
    assert (change.what, change.n) == (("model", "prompt"), 5)
    assert (change.before.cycles, change.before.keeps, change.before.usd_per_keep) == (7, 2, 3.5)
    assert (change.after.cycles, change.after.keeps, change.after.usd_per_keep) == (3, 3, 2)


@pytest.mark.parametrize(
    ("before", "after", "usd_after", "is_clear"),
    [
        ("k..." * 8, "kkk." * 8, 1, True),
        ("k...", "kkk.", 1, False),
        ("k." * 16, "k." * 16, 0.2, True),
        ("." * 16, "." * 16, 0.2, False),
        ("k..." * 900, "k.." * 900, 1, True),
    ],
)
def test_a_difference_is_clear_only_if_shuffles_seldom_reach_it(before, after, usd_after, is_clear):
    found = history(night(0, before, pause=1), night(1, after, prompt=2, usd=usd_after, pause=1))
    assert found.change.is_clear is is_clear


def test_with_no_price_keeps_are_set_against_tokens():
    assert history(night(0, "k..." * 8, usd=None), night(1, "kkk." * 8, prompt=2, usd=None)).change.is_clear


def test_chance_is_seldom_called_clear():
    rng = random.Random(1)

    def is_clear():
        sides = [night(day, rng.choices("k.", k=15), prompt=day) for day in range(2)]
        return history(
            *([replace(c, usage=Usage(1, 1, usd=rng.random())) for c in each] for each in sides)
        ).change.is_clear

    assert sum(is_clear() for _ in range(40)) <= 5

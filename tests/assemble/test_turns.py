"""Cycles from an agent's sessions, and a client's own totals."""

import pytest
from made import NOON, STEPS, loop_of, recorded, step

from looptop.core.assemble.cuts import first_rows
from looptop.core.formats.drafts import Origin
from looptop.core.model.records import Step, spent_on
from looptop.core.model.sessions import Ending
from looptop.core.model.settings import OwnPrice
from looptop.core.model.usage import ClientTotal, Share, Usage

MILLION = 10**6
ORIGINS = {"p": Origin.PROMPT, "c": Origin.CLIENT, "h": Origin.HOOK}


@pytest.fixture
def recorder():
    return recorded(kind=STEPS)


def work(speaker, at, tokens=100, origin=Origin.PROMPT, **fields):
    speaker.prompted(NOON + at, "go on", origin)
    draft = speaker.step(step(tokens, time=NOON + at + 1, **fields))
    speaker.finished(NOON + at + 2)
    return draft


@pytest.mark.parametrize(
    ("headless", "origins", "expected"),
    [
        (True, "phh", "uuu"),
        (False, "pp", "mm"),
        (False, "phhphh", "mm"),
        (False, "pphhhp", "muuuum"),
        (False, "ppccpc", "muuumu"),
        (None, "p", "u"),
        (None, "pp", "??"),
        (None, "ppc", "?uu"),
    ],
)
def test_whose_each_cycle_is(recorder, headless, origins, expected):
    """p is a prompt, c the client's own turn and h a hook's feedback; u is unattended and m is mine."""
    speaker = recorder.speaker("s")
    speaker.describe(headless=headless)
    for index, letter in enumerate(origins):
        work(speaker, 10 * index, origin=ORIGINS[letter])
    loop = loop_of(recorder)
    assert "".join("m" if each.is_mine else "?" if each.is_attended else "u" for each in loop.cycles) == expected
    assert spent_on(loop.cycles).input == 100 * len(origins)


def test_a_headless_session_that_a_person_resumes_stays_the_nights(recorder):
    speaker = recorder.speaker("s")
    for index, headless in enumerate((True, False)):
        speaker.describe(headless=headless)
        work(speaker, 10 * index)
    assert [cycle.is_mine for cycle in loop_of(recorder).cycles] == [False, True]


def test_cycles_and_steps_are_in_the_order_of_their_times_however_they_were_read(recorder):
    long, short = recorder.speaker("long"), recorder.speaker("short")
    work(short, 10, 2)
    work(long, 0, 1)
    long.step(step(3, time=NOON + 30))
    loop = loop_of(recorder)
    assert [cycle.usage.input for cycle in loop.cycles] == [4, 2]
    assert [each.usage.input for each in loop.steps] == [1, 2, 3]


def test_a_late_subagent_is_billed_to_its_own_turn(recorder):
    work(recorder.speaker("s"), 0, 1)
    work(recorder.speaker("s"), 100, 10)
    recorder.speaker("s", "helper").step(step(1000, time=NOON + 50))
    assert [cycle.usage.input for cycle in loop_of(recorder).cycles] == [1001, 10]


@pytest.mark.parametrize(("usage", "inputs"), [(Usage(7, 0), [7, 5]), (Usage(), [5])])
def test_a_failure_that_is_retried_keeps_its_row_only_if_it_was_billed(recorder, usage, inputs):
    speaker = recorder.speaker("s")
    speaker.failed(Step(usage=usage, time=NOON), "overloaded")
    speaker.step(step(5, time=NOON + 1))
    assert [(each.usage.input, each.status) for each in loop_of(recorder).steps] == [(each, "ok") for each in inputs]


@pytest.mark.parametrize(
    ("state", "has_ended", "expected"),
    [
        ("waiting", True, (None, "")),
        ("working", True, (None, None)),
        ("idle", False, (Ending.FINISHED, None)),
        ("gone", False, (Ending.CUT_OFF, None)),
        ("gone", True, (Ending.FINISHED, None)),
    ],
)
def test_a_client_knows_more_of_its_last_turn_than_its_log(recorder, state, has_ended, expected):
    speaker = recorder.speaker("s")
    work(speaker, 0)
    if not has_ended:
        speaker.step(step(5, time=NOON + 9))
    speaker.describe(client_state=state)
    turn = loop_of(recorder).latest_turn
    assert (turn.ending, turn.asks_for) == expected


def test_finished_replies_with_no_counts_make_the_totals_a_floor(recorder):
    work(recorder.speaker("s"), 0, None)
    loop = loop_of(recorder)
    assert (loop.cycles[0].usage.is_floor, "newer" in loop.doubts[0]) == (True, True)


def test_repeats_are_equal_calls_with_equal_results_in_one_turn(recorder):
    speaker = recorder.speaker("s")
    results = ["1 failed in 0.5s at 10:04:07", "1 failed in 12.25s at 9:30:00", "a.py:10:12", "a.py:10:13"]
    for prompt in range(2):
        speaker.prompted(NOON + prompt)
        for result in results:
            speaker.tool_called("c", "Bash", None, speaker.step(step(5)), arguments={"command": "pytest"})
            speaker.tool_answered("c", None, failed=True, result=result)
    for cycle in loop_of(recorder).cycles:
        assert [call.is_repeat for call in cycle.calls] == [False, True, False, False]


def with_total(recorder, total):
    speaker = recorder.speaker("s")
    steps = [work(speaker, 0, MILLION, model="house"), work(speaker, 10, 3 * MILLION, model="other")]
    steps[0].revise_usage(output_is_floor=True)
    return speaker.client_total(total, steps)


TOLD = Share("house", Usage(2 * MILLION, 0, usd=50)), Share("other", Usage(3 * MILLION, 0, usd=4))


def test_a_clients_total_replaces_its_steps_sum_and_their_floors(recorder):
    with_total(recorder, ClientTotal(TOLD, 54))
    loop = loop_of(recorder)
    assert spent_on(loop.cycles) == spent_on(loop.steps) == Usage(5 * MILLION, 0, usd=54)
    assert [each.usage.usd for each in loop.steps] == [25, 4]
    assert loop.steps[1].remainder == (Share("house", Usage(MILLION, 0, usd=25)),)


def test_before_a_total_has_come_its_steps_are_estimates_and_floors(recorder):
    speaker = recorder.speaker("s")
    steps = [speaker.step(step(10, time=NOON + at)) for at in range(2)]
    steps[0].revise_usage(output_is_floor=True)
    speaker.client_total(ClientTotal((Share(None, Usage(20, 9)),), 3), steps)
    so_far = spent_on(first_rows(loop_of(recorder), 1).cycles)
    assert (so_far.input, so_far.is_floor, so_far.usd_is_estimate) == (10, True, True)


def test_an_own_price_replaces_its_models_part_of_a_total(recorder):
    with_total(recorder, ClientTotal(TOLD, 54))
    spent = spent_on(loop_of(recorder, own_prices=(OwnPrice("house", 1, 2),)).cycles)
    assert (spent.usd, spent.usd_is_estimate) == (pytest.approx(2 + 4), True)


def test_a_total_under_another_models_name_is_still_the_whole(recorder):
    with_total(recorder, ClientTotal((Share("gateway", Usage(4 * MILLION, 0)),), 8))
    assert [cycle.usage.usd for cycle in loop_of(recorder).cycles] == pytest.approx([2, 6])


def test_a_step_that_is_read_after_its_total_adds_nothing(recorder):
    total = with_total(recorder, ClientTotal(TOLD, 54))
    total.hold(recorder.speaker("s", "helper").step(step(MILLION, time=NOON + 2, model="house")))
    loop = loop_of(recorder)
    assert [(cycle.usage.input, cycle.usage.usd) for cycle in loop.cycles] == [(2 * MILLION, 50), (3 * MILLION, 4)]

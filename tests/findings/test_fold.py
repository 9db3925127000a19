"""Keeping up with a trace that grows and is revised, and what its rows come to."""

import random

import pytest
from made_traces import CYCLES, NOON, STEPS, add, drawn, listed, step, summed, traced

from looptop.core.analysis import checkpoints
from looptop.core.analysis.annotations import SMALLEST_WINDOWS
from looptop.core.analysis.fold import Analysis, analyse
from looptop.core.analysis.prices_listed import listed_window
from looptop.core.analysis.totals import total_of
from looptop.core.model.fields import ASIDE, INPUT_IS_FLOOR, OUTPUT_IS_FLOOR, Row
from looptop.core.model.settings import OwnPrice, Settings
from looptop.core.model.shares import Adjustment, Share

MODEL = "claude-sonnet-4-5"  # $3 a million input tokens


@pytest.fixture(autouse=True)
def many_checkpoints(monkeypatch):
    monkeypatch.setattr(checkpoints, "CHECKPOINT_EVERY", 5)


def everything(summary):
    rows = range(summary.rows)
    return {
        "rows": [summary.trace.row(position) for position in rows],
        "dollars": summary.dollars(0, summary.rows),
        "totals": vars(summary.totals) | {"since_keep": vars(summary.totals.since_keep)},
        "growth": (
            summary.growth,
            summary.window,
            [summary.annotations.rise(p) for p in rows if summary.rows_are_steps],
        ),
        "breakdown": summary.breakdown[:3],
        "score": summary.score,
        "alerts": (summary.alerts(NOON), list(summary.episodes()), list(summary.reported_alerts(NOON))),
    }


def random_row(rng, kind):
    row = Row(input=rng.choice([None, 100, 850, 900, 1300]), output=rng.choice([None, 0, 10, 10]))
    # Dollars that are exact in binary, so that the order of a sum does not matter.
    row.usd, row.model = rng.choice([None, 0.25, 1.0]), rng.choice([None, "a", "b"])
    row.status, row.reason = rng.choice(["error", "error", "ok"]), rng.choice("xxxy")
    if kind is STEPS:
        row.conversation, row.flags = rng.choice([None, "one", "two"]), rng.choice([0, 0, 0, ASIDE, OUTPUT_IS_FLOOR])
        row.tools = rng.choice([None, ("Read",), ("Read", "Bash")])
    else:
        row.status, row.score = rng.choice(["keep", "discard", "error", "error", "running"]), rng.randrange(50)
    return row


def random_change(rng, trace):
    dice, position = rng.random(), rng.randrange(trace.rows or 1)
    if dice < 0.55 or not trace.rows:
        add(trace, *(random_row(rng, trace.kind) for _ in range(rng.randint(1, 4))))
    elif dice < 0.8:
        trace.replace(position, random_row(rng, trace.kind))
        trace.save()
    elif dice < 0.87:
        trace.set_window(rng.choice(["a", "b"]), rng.choice([1000, 1100, 5000]))
    elif dice < 0.95:
        settles = tuple(range(max(0, position - 2), position + 1))
        trace.adjust(Adjustment(position, (Share("a", 7, 1),), rng.choice([None, 2.0]), settles))
    elif not trace.adjustments:
        trace.rewind(position)


@pytest.mark.parametrize("seed", range(40))
def test_keeping_up_is_starting_afresh_and_changes_no_old_summary(seed):
    rng = random.Random(seed)
    trace = traced(kind=STEPS if seed % 2 else CYCLES)
    settings = Settings(ceiling=1100, ceiling_usd=1, no_keep=3, same_errors=2, budget=9000, list_prices=False)
    analysis, unopened = Analysis(trace, settings), []
    for _ in range(30):
        random_change(rng, trace)
        analysis.update()
        afresh = everything(analyse(trace, settings).summary)
        # A summary works a figure out when first asked, so some are not asked until the end.
        if rng.random() < 0.3:
            unopened.append((analysis.summary, afresh))
        else:
            assert everything(analysis.summary) == afresh
    for summary, then in unopened:
        assert everything(summary) == then


def test_a_checkpoint_after_a_revised_row_is_dropped():
    analysis = analyse(trace := traced(drawn("k" * 12)), Settings())
    assert analysis.summary.totals.tokens == 1200
    trace.edit(2).input = 1100
    trace.save()
    assert analysis.update() == 2
    assert (analysis.summary.totals.tokens, analysis.at(11).totals.tokens) == (2200, 2100)


def test_rows_are_judged_again_when_their_window_is_learned():
    analysis = analyse(trace := traced([step(900)] * 7 + [step(100)], STEPS), Settings())
    assert listed(analysis.summary) == []
    trace.set_window(None, 1000)
    analysis.update()
    assert listed(analysis.summary) == [("context", 0, 6, False)]


def test_a_row_with_reported_dollars_gets_no_estimate_on_top():
    totals = summed(traced([step(100_000, model=MODEL, usd=5.0), step(100_000, model=MODEL)], STEPS)).totals
    assert (totals.reported_usd, totals.estimated_usd, totals.usd) == (5, pytest.approx(0.3), 5.3)


def test_reported_dollars_replace_the_estimates_of_the_rows_that_they_settle():
    trace = traced([step(100_000, model=MODEL), step(50_000, model=MODEL, agent="helper", flags=ASIDE)], STEPS)
    trace.adjust(Adjustment(1, (), 0.9, settles=(0, 1)))
    analysis = analyse(trace, Settings())
    totals, agents = analysis.summary.totals, analysis.summary.breakdown.agents
    assert (totals.usd, totals.usd_is_estimate, totals.usd_is_floor) == (0.9, False, False)
    assert {name: each.usd for name, each in agents.items()} == {None: 0.6, "helper": 0.3}
    assert analysis.at(1).totals.usd == 0.3


def test_the_breakdown_gives_each_models_dollars_and_none_for_one_with_no_price():
    rows = [step(10**6, model="small"), step(1000, model="large"), step(10**6, model="small"), step(5, model="local")]
    prices = (OwnPrice("small", 1, 1), OwnPrice("large", 9000, 1))
    summary = summed(traced(rows, STEPS), own_prices=prices)
    assert {name: each.usd for name, each in summary.breakdown.models.items()} == {
        "small": 2,
        "large": 9,
        "local": None,
    }
    assert (summary.unpriced_models, summary.totals.usd, summary.totals.usd_is_floor) == (["local"], 11, True)


@pytest.mark.parametrize(
    ("kind", "row", "is_floor"),
    [
        (STEPS, Row(input=5, output=0), False),
        (STEPS, Row(), True),
        (STEPS, Row(input=5), True),
        (STEPS, Row(unsplit=5), False),
        (STEPS, Row(input=5, output=1, flags=OUTPUT_IS_FLOOR), True),
        (STEPS, Row(status="error"), False),
        (STEPS, Row(status="error", input=5), True),
        (STEPS, Row(status="error", flags=INPUT_IS_FLOOR), True),
        (CYCLES, Row(status="error"), True),
        (CYCLES, Row(steps=3), True),
    ],
)
def test_which_rows_leave_the_total_short(kind, row, is_floor):
    assert summed(traced([step(10), row], kind)).totals.tokens_are_floor is is_floor


@pytest.mark.parametrize(("row", "is_floor"), [(Row(), False), (Row(flags=INPUT_IS_FLOOR), True)])
def test_no_counts_at_all_are_unknown(row, is_floor):
    totals = summed(traced([row])).totals
    assert (totals.tokens, totals.usd, totals.tokens_are_floor) == (None, None, is_floor)


@pytest.mark.parametrize("kind", [CYCLES, STEPS])
def test_a_row_that_used_no_tokens_is_free(kind):
    outage = step(0, status="error", model="local")
    summary = summed(traced([step(5, usd=1.0), outage], kind))
    assert (summary.dollars(0, 2), summary.totals.usd_is_floor, summary.unpriced_models) == ([1, 0], False, [])
    unpriced = summed(traced([step(5), outage], kind))
    assert (unpriced.dollars(0, 2), unpriced.totals.usd) == ([None, None], None)


def test_a_cycle_that_counts_its_own_steps_keeps_its_input_as_its_peak():
    assert summed(traced([step(900, steps=3), step(5000, steps=9, peak_input=700)])).totals.peak_input == 900


def test_which_rows_are_free():
    rows = [
        step(5),
        step(0),
        step(2**16),
        step(1),
        step(2**24),
        step(0),
        step(0),
        Row(input=0, output=1),
        Row(),
        step(0),
    ]
    ledger = summed(traced(rows)).annotations.ledger
    assert list(ledger.is_free(0, 10)) == [0, 1, 0, 0, 0, 1, 1, 0, 0, 1]


def test_a_running_cycle_counts_in_the_totals_and_in_no_streak():
    totals = summed(traced(drawn("k..>"))).totals
    assert (totals.rows, totals.tokens, totals.tokens_since_keep, totals.longest_without_keep) == (4, 400, 300, 2)


def test_the_total_of_several_loops():
    priced, unpriced = summed(traced([step(10, usd=2.0, status="keep")])), summed(traced(drawn("k.x")))
    total = total_of([priced, unpriced, summed(traced())])
    assert (total.rows, total.keeps, total.errors, total.tokens, total.tokens_per_keep) == (4, 2, 1, 310, 155)
    assert (total.usd, total.usd_is_floor, total.is_floor) == (2, True, False)
    assert not total_of([priced, summed(traced())]).usd_is_floor
    assert total_of([priced], has_lost_one=True).is_floor


def test_no_listed_window_is_smaller_than_its_family_is_taken_to_be():
    from genai_prices.data import providers

    models = {model.id for provider in providers for model in provider.models}
    for family, smallest in SMALLEST_WINDOWS.items():
        windows = [window for model in models if model.startswith(family) and (window := listed_window(model, None))]
        assert min(windows) >= smallest

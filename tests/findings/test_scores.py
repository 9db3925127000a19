"""The best score, its direction, and the plateau."""

import pytest
from made_traces import listed, step, summed, traced

from looptop.core.analysis.scores import direction_of
from looptop.core.text import phrases


def keeps(*scores, **fields):
    return [step(100, status="keep", score=score, **fields) for score in scores]


def discards(count, tokens=100, **fields):
    return [step(tokens, status="discard", score=-50, **fields) for _ in range(count)]


@pytest.mark.parametrize(
    ("name", "better"),
    [
        ("val_bpb", "lower"),
        ("valLoss", "lower"),
        ("total_µs", "lower"),
        ("p95 latency (ms)", "lower"),
        ("Accuracy", "higher"),
        ("acurácia", "higher"),
        ("pass@1", "higher"),
        ("tokens_per_sec", "higher"),
        ("errors/s", "lower"),
        ("score", None),
        ("metric", None),
        ("glossary", None),
        (None, None),
    ],
)
def test_what_a_metrics_name_says(name, better):
    assert direction_of(name) == better


@pytest.mark.parametrize(
    ("rows", "better", "first", "best", "gain"),
    [
        (keeps(0.6, 0.8, 0.7, 0.75) + discards(1), "higher", 0.6, 0.8, 0.2),
        (keeps(9, 7, 8, 6.5, 6.4), "lower", 9, 6.4, 2.6),
        (keeps(1, 2, 3, score_name="loss"), "lower", 1, 1, 0),
        (keeps(1, 2, 3, score_name="loss", better="higher"), "higher", 1, 3, 2),
        (keeps(0.7, base=0.5) + keeps(0.8, base=0.7), "higher", 0.5, 0.8, 0.3),
        (keeps(5), None, 5, 5, 0),
        (discards(2), None, None, None, None),
        (keeps(1, n=1) + keeps(9, n=2) + keeps(2, n=1) + keeps(3, n=2), "higher", 1, 9, 8),
        (keeps(1, 9, segment=0) + keeps(2, 3, segment=1), "higher", 2, 3, 1),
        (keeps(1, 9, score_name="accuracy") + keeps(4, 3, score_name="loss"), "lower", 4, 3, 1),
    ],
)
def test_the_best_is_the_furthest_keep(rows, better, first, best, gain):
    score = summed(traced(rows)).score
    assert (score.better, score.first, score.best, score.gain) == (better, first, best, gain)


def test_gains_the_payoff_and_the_best_at_each_row():
    summary = summed(traced(discards(1) + keeps(0, 5, 4, 9) + discards(1) + keeps(10)))
    assert (summary.score.gains(), summary.score.payoff) == ([(2, 5), (4, 4), (6, 1)], 4)
    assert [summary.score.best_before(stop) for stop in range(1, 8)] == [None, 0, 5, 5, 9, 9, 10]


def test_the_score_is_written_from_baseline_to_best_in_one_form():
    assert phrases.score(summed(traced(keeps(0.612, 0.78)))) == "score 0.612 → 0.780"
    assert phrases.score(summed(traced(keeps(0.612, score_name="f1")))) == "f1 0.612"
    assert phrases.score(summed(traced(discards(3)))) is None


def priced(rows, usd):
    for row in rows:
        row.usd = usd
    return rows


def uncounted(rows):
    for row in rows:
        row.input = row.output = None
    return rows


@pytest.mark.parametrize(
    ("rows", "half"),
    [
        (keeps(0, 100) + discards(38), (20, 39)),
        (keeps(0, 100) + discards(37), None),
        (keeps(0, 96) + discards(37) + keeps(100), (20, 39)),
        (keeps(0, 95) + discards(37) + keeps(100), None),
        (keeps(0) + discards(18) + keeps(100) + discards(20), (20, 39)),
        (keeps(0) + discards(19) + keeps(100) + discards(19), None),
        (keeps(0) + discards(60), None),
        (keeps(0, 100) + discards(50) + discards(5, tokens=5000), None),
        (priced(keeps(0, 100), 10.0) + priced(discards(20), 1.0), (2, 21)),
        (uncounted(keeps(0, 100) + discards(38)), (20, 39)),
        (keeps(0, 100, segment=0) + discards(60) + keeps(0, 100, segment=1) + discards(10), None),
    ],
)
def test_plateau(rows, half):
    assert listed(summed(traced(rows), no_keep=0)) == ([("plateau", *half, True)] if half else [])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (keeps(0, 100) + discards(38), "20 cycles bought nothing"),
        (priced(keeps(0, 98) + discards(37) + keeps(100), 0.5), "$10.00 bought 2% of the gain"),
    ],
)
def test_a_plateau_says_what_the_latest_half_bought(rows, words):
    summary = summed(traced(rows), no_keep=0)
    assert phrases.message(summary, summary.alerts()[0]) == f"plateau · cycles 21–40: {words}"

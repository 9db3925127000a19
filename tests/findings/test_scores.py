"""The best score, its direction, the plateau, and luck."""

import random

import pytest
from made import loop_of
from made_agents import listed, messages
from msgspec.structs import replace

from looptop.core.findings.scores import direction_of, luck, score
from looptop.core.model.records import Cycle
from looptop.core.model.usage import Usage
from looptop.core.report import phrases


def keeps(*scores, **fields):
    return [Cycle(usage=Usage(100, 0), status="keep", score=each, **fields) for each in scores]


def discards(count, tokens=100, **fields):
    return [Cycle(usage=Usage(tokens, 0), status="discard", score=-50, **fields) for _ in range(count)]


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
    found = score(loop_of(rows))
    assert (found.better, found.first, found.best, found.gain) == (better, first, best, gain)


def test_gains_the_payoff_and_the_best_at_each_row():
    found = score(loop_of(discards(1) + keeps(0, 5, 4, 9) + discards(1) + keeps(10)))
    assert (found.gains(), found.payoff) == ([(2, 5), (4, 4), (6, 1)], 4)
    assert [found.best_before(stop) for stop in range(1, 8)] == [None, 0, 5, 5, 9, 9, 10]


def test_the_score_is_written_from_baseline_to_best_in_one_form():
    assert phrases.score(loop_of(keeps(0.612, 0.78))) == "score 0.612 → 0.780"
    assert phrases.score(loop_of(keeps(0.612, score_name="f1"))) == "f1 0.612"
    assert phrases.score(loop_of(discards(3))) is None


def priced(rows, usd):
    return [replace(row, usage=replace(row.usage, usd=usd)) for row in rows]


def uncounted(rows):
    return [replace(row, usage=Usage()) for row in rows]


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
    assert listed(loop_of(rows), no_keep=0) == ([("plateau", *half, True)] if half else [])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (keeps(0, 100) + discards(38), "20 cycles bought nothing"),
        (keeps(0, 100) + discards(37) + keeps(None), "20 cycles brought no better score"),
        (priced(keeps(0, 98) + discards(37) + keeps(100), 0.5), "$10.00 bought 2% of the gain"),
    ],
)
def test_a_plateau_says_what_the_latest_half_bought(rows, words):
    assert messages(loop_of(rows), no_keep=0) == [f"plateau · cycles 21–40: {words}"]


def experiments(count, climb, seed=4):
    """Noisy scores, of which each new best is kept."""
    rng, rows, best = random.Random(seed), [], None
    for n in range(count):
        value = 1 - climb * n + rng.gauss(0, 0.003)
        is_kept = best is None or value < best
        best = value if is_kept else best
        rows.append(Cycle(score=value, score_name="val_bpb", status="keep" if is_kept else "discard"))
    return rows


def test_noise_could_be_luck_and_a_climb_could_not():
    noise, climb = luck(loop_of(experiments(80, 0))), luck(loop_of(experiments(80, 0.0005)))
    assert (noise.could_be_luck, climb.could_be_luck) == (True, False)
    assert 0.002 < noise.scatter < 0.004


def test_most_noisy_nights_are_called_luck_and_no_steady_climb_is():
    noisy = [found for seed in range(60) if (found := luck(loop_of(experiments(60, 0, seed))))]
    assert sum(found.could_be_luck for found in noisy) > 0.75 * len(noisy)
    assert not any(luck(loop_of(experiments(60, 0.001, seed))).could_be_luck for seed in range(60))


def zigzag(*kept):
    """20 scores in all, whose scatter is 2.1: chance gives a gain of 7.77, and 4.8 keeps."""
    noise = [Cycle(status="discard", score=(0, 2, 2, 0)[n % 4]) for n in range(20 - len(kept))]
    return keeps(*kept) + noise


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (zigzag(0, 7.7), (2.1, True)),
        (zigzag(0, 7.8), (2.1, False)),
        (zigzag(0, 2, 4, 4, 6), (2.1, True)),
        (zigzag(0, 2, 4, 4, 6, 6), (2.1, False)),
        (zigzag(0, 5)[:19], None),
        (zigzag(0), None),
    ],
)
def test_luck_takes_a_small_gain_few_keeps_and_twenty_scores(rows, expected):
    assert luck(loop_of(rows)) == expected

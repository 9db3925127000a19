"""The score: which way is better, where it began, which keeps moved it, and whether that could be luck."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from ..model.loop import Loop, once_per_loop
from ..model.records import KEEP, Better, Row
from .blocks import blocks, once_per_block

PAYOFF = 0.9  # of the gain
DIGITS = 12  # a difference of two scores is rounded to these, so that 0.8 - 0.6 is 0.2
_FEWEST_FOR_LUCK = 20  # scores

_WORDS = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])")
_A_RATE = re.compile(r"(?:per[ _-]?|/)s(?:ec(?:ond)?)?$", re.IGNORECASE)
_TELLING_WORDS: dict[Better, str] = {
    "lower": "loss bpb bpc nll perplexity ppl error errors failures mse rmse mae wer cer fid latency time runtime "
    "duration seconds secs ms us ns cost size bytes kb mb memory regret",
    "higher": "accuracy acc acuracia f1 auc auroc precision recall reward bleu rouge psnr ssim iou ndcg mrr elo sharpe "
    "pass passed passing success win coverage throughput speedup fps qps rps",
}


class Score(NamedTuple):
    """Of the latest metric and segment."""

    name: str | None
    better: Better | None
    first: float | None  # the baseline
    start: int  # the first row of this metric and segment
    records: tuple[int, ...]  # the keeps that were the best so far
    values: tuple[float, ...]  # their scores
    keeps_after_baseline: int

    @property
    def best(self) -> float | None:
        return self.values[-1] if self.values else None

    @property
    def gain(self) -> float | None:
        return None if self.best is None else self.gain_of(self.best)

    def gain_of(self, score: float | None) -> float:
        """How much better than the baseline a score is; 0 if it is not."""
        if score is None or self.first is None:
            return 0
        change = round(score - self.first, DIGITS)
        return max(0, -change if self.better == "lower" else change)

    def best_before(self, stop: int) -> float | None:
        count = bisect_left(self.records, stop)
        return self.values[count - 1] if count else None

    def gains(self) -> list[tuple[int, float]]:
        """Each keep that beat the best before it, and by how much."""
        found: list[tuple[int, float]] = []
        before = 0
        for position, value in zip(self.records, self.values, strict=True):
            gain = self.gain_of(value)
            if gain > before:
                found.append((position, round(gain - before, DIGITS)))
            before = gain
        return found

    @property
    def payoff(self) -> int | None:
        """The first keep that reached 90% of the gain."""
        if not self.gain:
            return None
        most_of_it = round(PAYOFF * self.gain, DIGITS)
        return self.records[bisect_left(self.values, most_of_it, key=self.gain_of)]


class Luck(NamedTuple):
    scatter: float  # how far one score strays by chance
    could_be_luck: bool


@once_per_loop
def score(loop: Loop) -> Score | None:
    rows = loop.rows
    scored = [block.start + place for block in blocks(loop) for place in _places_of_scores(block)]
    if not scored:
        return None
    start, name = _latest_metric(rows, scored)
    keeps = {
        position: value
        for position in scored[bisect_left(scored, start) :]
        if rows[position].status == KEEP and (value := rows[position].score) is not None
    }
    values = list(keeps.values())

    up_to_first_keep = rows[start : next(iter(keeps), len(rows)) + 1]
    stated_baseline = next((row.base for row in up_to_first_keep if row.base is not None), None)
    way = values if stated_baseline is None else [stated_baseline, *values]
    stated_direction: Better | None = next((row.better for row in reversed(rows[start:]) if row.better), None)
    better = stated_direction or direction_of(name) or _way_of_most_keeps(way)
    records = _records(keeps, better)
    return Score(
        name=name,
        better=better,
        first=way[0] if way else None,
        start=start,
        records=tuple(records),
        values=tuple(records.values()),
        keeps_after_baseline=max(0, len(way) - 1),
    )


@once_per_block
def _places_of_scores(rows: Sequence[Row]) -> list[int]:
    return [place for place, row in enumerate(rows) if row.score is not None]


def best_score(loop: Loop) -> float | None:
    found = score(loop)
    return found.best if found else None


@once_per_loop
def luck(loop: Loop) -> Luck | None:
    """The best of many noisy scores always looks like a gain. This tells whether the gain is any more than that."""
    found = score(loop)
    if found is None or not found.gain:
        return None
    scores = [row.score for row in loop.rows[found.start :] if row.score is not None]
    count = len(scores)
    if count < _FEWEST_FOR_LUCK:
        return None
    # Differences between neighbours leave out a steady climb, and medians leave out the broken runs.
    differences = [later - earlier for earlier, later in pairwise(scores)]
    usual = median(differences)
    scatter = round(1.05 * median(abs(each - usual) for each in differences), DIGITS)
    gain_by_chance = (3.7 + 0.37 * math.log(count / _FEWEST_FOR_LUCK)) * scatter
    keeps_by_chance = 1.6 * math.log(count)
    return Luck(scatter, could_be_luck=found.gain < gain_by_chance and found.keeps_after_baseline <= keeps_by_chance)


def direction_of(name: str | None) -> Better | None:
    """Which way is better for a metric of this name, if the name tells."""
    if not name:
        return None
    if _A_RATE.search(name) and not re.search("error|cost|fail", name, re.IGNORECASE):
        return "higher"
    words = {word.lower() for word in _WORDS.findall(_unaccented(name))}
    told: list[Better] = [better for better, telling in _TELLING_WORDS.items() if words & set(telling.split())]
    return told[0] if len(told) == 1 else None


def _unaccented(name: str) -> str:
    """Micro becomes u, as in `us`."""
    return unicodedata.normalize("NFKD", name).replace("μ", "u").encode("ascii", "ignore").decode()


def _latest_metric(rows: Sequence[Row], scored: list[int]) -> tuple[int, str | None]:
    """Where the latest metric and segment began, and its name. A row that names neither goes on with the last."""
    start = 0
    name = rows[scored[0]].score_name
    segment = rows[scored[0]].segment or 0
    for position in scored:
        row = rows[position]
        if row.score_name and row.score_name != name:
            if name is not None:
                start = position
            name = row.score_name
        if row.segment is not None and row.segment != segment:
            start, segment = position, row.segment
    return start, name


def _way_of_most_keeps(way: list[float]) -> Better | None:
    """With as many steps up as down, where they have led."""
    lean = sum((later > earlier) - (later < earlier) for earlier, later in pairwise(way))
    if way and not lean:
        lean = way[-1] - way[0]
    if not lean:
        return None
    return "higher" if lean > 0 else "lower"


def _records(keeps: dict[int, float], better: Better | None) -> dict[int, float]:
    sign = -1 if better == "lower" else 1
    records: dict[int, float] = {}
    best = -math.inf
    for position, value in keeps.items():
        if sign * value > best:
            best = sign * value
            records[position] = value
    return records

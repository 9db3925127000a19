"""The score: which way is better, where it began, and which keeps moved it."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from itertools import compress, pairwise
from operator import gt, lt
from typing import NamedTuple

from ..model.columns import both
from ..model.fields import Better
from ..model.trace import IS_KEEP, Trace

PAYOFF = 0.9  # of the gain
_DIGITS = 12  # a difference of two scores is rounded to these, so that 0.8 - 0.6 is 0.2

_WORDS = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])")
_A_RATE = re.compile(r"(?:per[ _-]?|/)s(?:ec(?:ond)?)?$", re.IGNORECASE)
_TELLING_WORDS: dict[Better, str] = {
    "lower": "loss bpb bpc nll perplexity ppl error errors failures mse rmse mae wer cer fid latency time runtime "
    "duration seconds secs ms us ns cost size bytes kb mb memory regret",
    "higher": "accuracy acc acuracia f1 auc auroc precision recall reward bleu rouge psnr ssim iou ndcg mrr elo sharpe "
    "pass passed passing success win coverage throughput speedup fps qps rps",
}


def direction_of(name: str | None) -> Better | None:
    """Which way is better for a metric of this name, if the name tells."""
    if name and _A_RATE.search(name) and not re.search("error|cost|fail", name, re.IGNORECASE):
        return "higher"
    words = {word.lower() for word in _WORDS.findall(_unaccented(name or ""))}
    told: list[Better] = [better for better, telling in _TELLING_WORDS.items() if words & set(telling.split())]
    return told[0] if len(told) == 1 else None


def _unaccented(name: str) -> str:
    """Micro becomes u, as in `us`."""
    return unicodedata.normalize("NFKD", name).replace("μ", "u").encode("ascii", "ignore").decode()


class Score(NamedTuple):
    """Of the latest metric and segment."""

    name: str | None
    better: Better | None
    first: float | None  # the baseline
    start: int  # the first row of this metric and segment
    records: tuple[int, ...]  # the keeps that were the best so far
    values: tuple[float, ...]  # their scores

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
        return max(0, round(self.first - score if self.better == "lower" else score - self.first, _DIGITS))

    def best_before(self, stop: int) -> float | None:
        count = bisect_left(self.records, stop)
        return self.values[count - 1] if count else None

    def gains(self) -> list[tuple[int, float]]:
        """Each keep that beat the best before it, and by how much."""
        steps = pairwise([0, *map(self.gain_of, self.values)])
        pairs = zip(self.records, steps, strict=True)
        return [(position, round(now - before, _DIGITS)) for position, (before, now) in pairs if now > before]

    @property
    def payoff(self) -> int | None:
        """The first keep that reached 90% of the gain."""
        if not self.gain:
            return None
        return self.records[bisect_left(self.values, round(PAYOFF * self.gain, _DIGITS), key=self.gain_of)]


class _Records(NamedTuple):
    positions: tuple[int, ...] = ()
    values: tuple[float, ...] = ()

    def extended(self, positions: list[int], scores: list[float], beats: Callable[[float, float], bool]) -> "_Records":
        best, found = self.values[-1] if self.values else None, dict[int, float]()
        for position, score in zip(positions, scores, strict=True):
            if best is None or beats(score, best):
                best = found[position] = score
        return _Records((*self.positions, *found), (*self.values, *found.values())) if found else self


class Scores(NamedTuple):
    """The fold behind `Score`. It follows both directions, since a later keep can change which is better."""

    start: int = 0
    has_any: bool = False
    name: str | None = None
    segment: int | None = None
    stated: Better | None = None
    baseline: float | None = None
    latest: float | None = None  # the latest keep's score, or else the baseline
    rises_less_falls: int = 0
    highs: _Records = _Records()
    lows: _Records = _Records()

    def score(self) -> Score | None:
        if not self.has_any:
            return None
        better = self.stated or direction_of(self.name) or self._way_of_most_keeps()
        records = self.lows if better == "lower" else self.highs
        return Score(self.name, better, self.baseline, self.start, records.positions, records.values)

    def _way_of_most_keeps(self) -> Better | None:
        # As many each way: then where they have led.
        lean = self.rises_less_falls or (self.latest or 0) - (self.baseline or 0)
        return None if not lean else "higher" if lean > 0 else "lower"

    def extended(self, trace: Trace, start: int, stop: int) -> "Scores":
        has_score = trace.score.known(start, stop)
        scores = self._in_latest_series(trace, start, stop, has_score)
        start, has_score = max(start, scores.start), has_score[max(0, scores.start - start) :]
        is_scored_keep = both(has_score, trace.status[start:stop].translate(IS_KEEP))
        keeps = list(compress(range(start, stop), is_scored_keep))
        values = list(compress(trace.score.span(start, stop), is_scored_keep))
        baseline = scores.baseline
        if baseline is None:
            bases = trace.base.values(start, keeps[0] + 1 if keeps else stop) if trace.base else []
            baseline = next((each for each in (*bases, *values[:1]) if each is not None), None)
        latest = baseline if scores.latest is None else scores.latest
        before = [] if latest is None else [latest, *values]
        stated = [each for each in trace.better.values(start, stop) if each] if trace.better else []
        return scores._replace(
            has_any=scores.has_any or 1 in has_score,
            stated=stated[-1] if stated else scores.stated,
            baseline=baseline,
            latest=values[-1] if values else latest,
            rises_less_falls=scores.rises_less_falls + sum(map(gt, values, before)) - sum(map(lt, values, before)),
            highs=scores.highs.extended(keeps, values, gt),
            lows=scores.lows.extended(keeps, values, lt),
        )

    def _in_latest_series(self, trace: Trace, start: int, stop: int, has_score: bytearray) -> "Scores":
        """A fresh start, if one of these rows has a score of another metric or segment."""
        names = set(map(trace.score_name.distinct.__getitem__, set(trace.score_name.codes(start, stop))))
        segments = set(trace.segment.values(start, stop)) if trace.segment else {None}
        if names <= {None, self.name} and segments <= {None, self.segment}:
            return self
        scores = self
        for position in compress(range(start, stop), has_score):
            name, segment = trace.score_name[position] or scores.name, trace.segment[position]
            segment = scores.segment if segment is None else segment
            if (name, segment) != (scores.name, scores.segment):
                is_another = scores.name not in (None, name) or (scores.segment or 0) != (segment or 0)
                is_first = not scores.has_any and has_score.find(1) == position - start
                scores = Scores(position) if is_another and not is_first else scores
                scores = scores._replace(name=name, segment=segment)
        return scores

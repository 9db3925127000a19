"""What the keys of people's own JSON lines, and the headers of their tables, mean. The names are in `FIELDS`.

A key is a name if it has the name's letters, or its words in any order with only filler words besides.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from ..model.fields import CYCLE_NAMES, FIELDS, STEP_NAMES, Given
from ..model.records import DISCARD, ERROR, KEEP, OK, RUNNING, Unit
from ..model.values import amount, plain_key, real, text, typed_moment, yes_or_no

STATUSES = (OK, KEEP, DISCARD, ERROR, RUNNING)
_STATUS_OF_WORD = {
    **{status: status for status in STATUSES},
    "": OK,
    **dict.fromkeys(("kept", "accept", "accepted"), KEEP),
    **dict.fromkeys(("discarded", "reject", "rejected", "revert", "reverted", "checks_failed"), DISCARD),
    **dict.fromkeys(("erro", "errored", "crash", "crashed", "fail", "failed", "failure"), ERROR),
}

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+[a-z]?")
_SAME_AS = {"token": "tokens", "tok": "tokens", "toks": "tokens"}
# fmt: off
_FILLER = {"est", "estimate", "estimated", "approx", "num", "number", "no", "count", "used", "usage", "total", "llm",
           "api", "git", "new", "utc"}
_METRICS = {"score", "metric", "loss", "accuracy", "acc", "bpb", "perplexity", "ppl", "reward", "fitness", "auc",
            "precision", "recall", "bleu", "rouge", "mse", "rmse", "mae", "wer"}
_OF_A_RATE = {"error", "pass", "success", "win", "hit"}
_OF_THE_BASE = {"old", "prev", "previous", "base", "baseline", "before"}
_OF_NO_ROW = {"best", "delta", "diff", "change", "gain", "improvement", "threshold", "target", "min", "max", "unit",
              "std", "weight", "scale", "type", "reason", "id"}
# fmt: on
_DURATIONS_WITH_A_UNIT = ("time", "latency")  # `time_s` is one, and `time` is not
_RANK_OF_VARIANTS, _RANK_OF_METRICS = 1000, 2000


class Meaning(NamedTuple):
    field: str  # one of `FIELDS`, or "started"
    read: Callable[[Any], Any]
    key: str = ""  # as the file has it
    name: str = ""  # the name that the key is a spelling of
    rank: int = 0  # of two keys for one field, the lower wins
    is_loose: bool = False  # the name often means something else
    is_exact: bool = True  # the key has just the name's letters

    @property
    def numbers(self) -> Unit | None:
        """What a key for `n` counts, if it says."""
        if self.name in _listed(STEP_NAMES):
            return "step"
        return "cycle" if self.name in _listed(CYCLE_NAMES) else None


@lru_cache(maxsize=4096)
def meaning_of(key: str) -> Meaning | None:
    names = _names()
    words = _words_in(key)
    meaning = names.by_letters.get(plain_key(key)) or names.by_words.get(words - _FILLER)
    meaning = meaning or _with_a_unit(words - _FILLER) or _as_a_metric(key, words)
    if meaning is None:
        return None
    if meaning.field in ("time", "started") and "utc" in words:
        meaning = meaning._replace(read=_moment_in_utc)
    return meaning._replace(key=key)


def score_under(key: str) -> Meaning:
    """For a column that is taken for the score, whatever its name."""
    return Meaning("score", real, key=key, is_loose=True, is_exact=False)


# Statuses


def status_word(written: Any) -> str:
    """One of our own words or, for any other, the word as written."""
    if type(written) is str and written in _STATUS_OF_WORD:
        return _STATUS_OF_WORD[written]
    return _status_of_unusual(text(written).strip()[:200])


@lru_cache(maxsize=256)
def _status_of_unusual(word: str) -> str:
    plain = unicodedata.normalize("NFKC", word).rstrip(".!") or word
    return _STATUS_OF_WORD.get(plain.strip().lower(), word)


def known_status(written: Any) -> str:
    """For a key that may as well hold an agent's answer, which is not to be shown."""
    if type(written) is not str or len(written) >= 40:
        return OK
    word = status_word(written)
    return word if word in STATUSES else OK


# The names


class _NamesOfFields(NamedTuple):
    by_letters: dict[str, Meaning]
    by_words: dict[frozenset[str], Meaning]


def _ways_to_give_fields() -> Iterator[tuple[str, Given]]:
    for field in FIELDS.values():
        if field.given:
            yield field.name, field.given
    # What follows is not kept as it is written.
    yield "status", Given(status_word, "status")
    yield "status", Given(_answer(KEEP, DISCARD, OK), "kept, keep, accepted, is kept")
    yield "status", Given(_answer(DISCARD, KEEP, OK), "discarded, reverted")
    yield "status", Given(known_status, loose_names="verdict, decision, outcome, result")
    yield "status", Given(_answer(OK, ERROR, OK), loose_names="success, ok")
    yield "status", Given(_answer(ERROR, OK, OK), loose_names="is error, failed, crashed")
    yield "better", Given(_answer("higher", "lower"), "higher is better, greater is better, maximize")
    yield "better", Given(_answer("lower", "higher"), "lower is better, minimize")
    yield "started", Given(typed_moment, loose_names="started at, start time, started, start")


def _answer(if_yes: str, if_no: str, otherwise: str | None = None) -> Callable[[Any], str | None]:
    meant = {True: if_yes, False: if_no, None: otherwise}
    return lambda cell: meant[yes_or_no(cell)]


@cache
def _names() -> _NamesOfFields:
    by_letters: dict[str, Meaning] = {}
    by_words: dict[frozenset[str], Meaning] = {}
    for field, given in _ways_to_give_fields():
        sure_names = _listed(given.names)
        for name in sure_names + _listed(given.loose_names):
            meaning = Meaning(field, given.read, name=name, rank=len(by_letters), is_loose=name not in sure_names)
            by_letters[name.replace(" ", "")] = meaning
            variant = meaning._replace(rank=meaning.rank + _RANK_OF_VARIANTS, is_exact=False)
            by_words.setdefault(frozenset(name.split()) - _FILLER, variant)
    return _NamesOfFields(by_letters, by_words)


def _listed(names: str) -> list[str]:
    return names.split(", ") if names else []


def _words_in(key: str) -> frozenset[str]:
    without_accents = unicodedata.normalize("NFKD", key[:60]).encode("ascii", "ignore").decode()
    words: list[str] = [word.lower() for word in _WORD.findall(without_accents.replace("$", " usd "))]
    return frozenset(_SAME_AS.get(word, word) for word in words)


def _moment_in_utc(cell: Any) -> float | None:
    if type(cell) is str:
        cell = re.sub(r"(:\d\d:\d\d(\.\d+)?)$", r"\1Z", cell)
    return typed_moment(cell)


def _with_a_unit(words: frozenset[str]) -> Meaning | None:
    """`duration_ms`, `wall_s`, `cost_cents`."""
    for field, given in _ways_to_give_fields():
        for unit in words & given.units.keys():
            rest = words - {unit}
            if len(rest) == 1 and rest.issubset(_DURATIONS_WITH_A_UNIT):
                rest = frozenset({"duration"})
            meaning = _names().by_words.get(rest)
            if meaning and meaning.field == field:
                return meaning._replace(read=partial(_scaled, given.read, given.units[unit]), is_loose=False)
    return None


def _scaled(read: Callable[[Any], float | None], scale: float, cell: Any) -> float | None:
    number = amount(cell)
    if number is None or scale == 1:
        return read(cell)  # a cell with a unit of its own is in that unit
    return amount(round(number * scale, 9))


def _as_a_metric(key: str, words: frozenset[str]) -> Meaning | None:
    """`val_loss`, `test_accuracy`, `error_rate`. `old_loss` is the base."""
    is_a_rate = "rate" in words and words & _OF_A_RATE
    is_f1 = re.search(r"(?i)(^|[\W_])f1($|[\W_])", key)
    if not (words & _METRICS or is_a_rate or is_f1) or words & _OF_NO_ROW:
        return None
    field = "base" if words & _OF_THE_BASE else "score"
    rank = _RANK_OF_METRICS + 1 if "train" in words else _RANK_OF_METRICS  # a held-out score says more
    return Meaning(field, real, rank=rank, is_loose=True, is_exact=False)

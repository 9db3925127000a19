"""What the keys of people's own JSON lines, and the headers of their tables, mean. The names are in `FIELDS`.

A key is a name if it has the name's letters, or its words in any order with only filler words besides.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ..model.fields import CYCLE_NAMES, EXPORTED_FLAGS, FIELDS, STEP_NAMES, Input, ReadColumn, by_distinct_value
from ..model.trace import STATUSES, Unit, status_of
from ..model.values import name, plain_key, text

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+[a-z]?")
_FILLER = frozenset("est estimate estimated approx num number no count used usage total llm api git new utc".split())  # noqa: SIM905
_SAME_AS = {"token": "tokens", "tok": "tokens", "toks": "tokens"}
_NEED_A_UNIT = ("time", "latency")  # for a duration
_METRICS = frozenset(
    "score metric loss accuracy acc bpb perplexity ppl reward fitness auc precision recall".split()  # noqa: SIM905
) | {"bleu", "rouge", "mse", "rmse", "mae", "wer"}
_OF_THE_BASE = frozenset({"old", "prev", "previous", "base", "baseline", "before"})
_OF_NO_ROW = frozenset(
    "best delta diff change gain improvement threshold target min max unit std weight scale type reason id".split()  # noqa: SIM905
)

_SYNONYMS = {
    word: status
    for status, words in {
        "keep": "kept accept accepted",
        "discard": "discarded reject rejected revert reverted checks_failed",
        "error": "errored crashed failure",
    }.items()
    for word in words.split()
}
_YES_OR_NO = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}


class Meaning(NamedTuple):
    field: str  # one of `FIELDS` or `EXPORTED_FLAGS`, or "status" or "started"
    read: ReadColumn
    rank: int  # of two keys for one field, the lower wins
    name: str = ""  # the name that it is a spelling of
    is_loose: bool = False
    is_exact: bool = True
    scale: float = 1

    @property
    def numbers(self) -> Unit | None:
        """What a key for `n` counts, if it says."""
        return "step" if self.name in _listed(STEP_NAMES) else "cycle" if self.name in _listed(CYCLE_NAMES) else None


def status_word(written: Any) -> str:
    return _status_word(text(written)[:400])


@lru_cache(maxsize=256)
def _status_word(written: str) -> str:
    word = status_of(written)
    plain = status_of(unicodedata.normalize("NFKC", word).rstrip(".!") or word)
    return _SYNONYMS.get(plain.lower(), plain if plain in STATUSES else word)


def known_status(written: Any) -> str:
    """For a key that may as well hold an agent's answer, which is not to be shown."""
    word = status_word(written) if type(written) is str and len(written) < 40 else "ok"
    return word if word in STATUSES else "ok"


def yes_or_no(written: Any) -> bool | None:
    return written if type(written) is bool else _YES_OR_NO.get(text(written).strip().lower())


def _answer(if_yes: Any, if_no: Any, otherwise: Any = None) -> ReadColumn:
    meant = {True: if_yes, False: if_no, None: otherwise}
    return by_distinct_value(lambda cell: meant[yes_or_no(cell)])


def _inputs() -> Iterator[tuple[str, Input]]:
    yield from ((field.name, field.given) for field in FIELDS.values() if field.given)
    # What follows is not stored as it is written.
    yield "status", Input(by_distinct_value(status_word), "status")
    yield "status", Input(_answer("keep", "discard", "ok"), "kept, keep, accepted, is kept")
    yield "status", Input(_answer("discard", "keep", "ok"), "discarded, reverted")
    yield "status", Input(by_distinct_value(known_status), "", "verdict, decision, outcome, result")
    yield "status", Input(_answer("ok", "error", "ok"), "", "success, ok")
    yield "status", Input(_answer("error", "ok", "ok"), "", "is error, failed, crashed")
    yield "better", Input(_answer("higher", "lower"), "higher is better, greater is better, maximize")
    yield "better", Input(_answer("lower", "higher"), "lower is better, minimize")
    yield "started", Input(given("time").read, "", "started at, start time, started, start")
    yield from ((flag, Input(_answer(True, False), flag.replace("_", " "))) for flag in EXPORTED_FLAGS)


def given(field: str) -> Input:
    found = FIELDS[field].given
    assert found
    return found


def _listed(names: str) -> list[str]:
    return names.split(", ") if names else []


def _words(key: str) -> frozenset[str]:
    plain = unicodedata.normalize("NFKD", key[:60]).encode("ascii", "ignore").decode().replace("$", " usd ")
    return frozenset(_SAME_AS.get(word, word) for word in map(str.lower, _WORD.findall(plain)))


@lru_cache(maxsize=1)
def _tables() -> tuple[dict[str, Meaning], dict[frozenset[str], Meaning]]:
    """Every name by its letters, and by its words."""
    by_letters: dict[str, Meaning] = {}
    by_words: dict[frozenset[str], Meaning] = {}
    for field, each in _inputs():
        sure = _listed(each.names)
        for written in sure + _listed(each.loose_names):
            meaning = Meaning(field, each.read, len(by_letters), written, written not in sure)
            by_letters[written.replace(" ", "")] = meaning
            variant = meaning._replace(rank=meaning.rank + 1000, is_exact=False)
            by_words.setdefault(frozenset(written.split()) - _FILLER, variant)
    for word in _NEED_A_UNIT:
        by_words[frozenset((word, "unit"))] = by_words[frozenset(("duration",))]
    return by_letters, by_words


@lru_cache(maxsize=4096)
def meaning_of(key: str) -> Meaning | None:
    by_letters, by_words = _tables()
    words = _words(key)
    meaning = by_letters.get(plain_key(key)) or by_words.get(words - _FILLER)
    if meaning and meaning.field in ("time", "started") and "utc" in words:
        return meaning._replace(read=partial(_in_utc, meaning.read))
    return meaning or _with_a_unit(words - _FILLER) or _as_a_metric(key, words)


def _in_utc(read: ReadColumn, cells: Sequence[Any]) -> Sequence[Any]:
    return read([re.sub(r"(:\d\d:\d\d(\.\d+)?)$", r"\1Z", cell) if type(cell) is str else cell for cell in cells])


def _with_a_unit(words: frozenset[str]) -> Meaning | None:
    """`duration_ms`, `wall_s`, `cost_cents`."""
    _, by_words = _tables()
    for field in ("seconds", "usd"):
        for unit in words & given(field).units.keys():
            rest = words - {unit}
            meaning = by_words.get(rest | {"unit"}) or by_words.get(rest)
            if meaning and meaning.field == field:
                return meaning._replace(scale=given(field).units[unit], is_loose=False)
    return None


def _as_a_metric(key: str, words: frozenset[str]) -> Meaning | None:
    """`val_loss`, `test_accuracy`, `error_rate`; `old_loss` is the base."""
    is_rate = "rate" in words and not words.isdisjoint(("error", "pass", "success", "win", "hit"))
    if not (is_rate or words & _METRICS or re.search(r"(?i)(^|[\W_])f1($|[\W_])", key)):
        return None
    if not words.isdisjoint(_OF_NO_ROW):
        return None
    field = "score" if words.isdisjoint(_OF_THE_BASE) else "base"
    rank = 2001 if "train" in words else 2000
    return Meaning(field, given(field).read, rank, name(key.strip()) or "", is_loose=True, is_exact=False)

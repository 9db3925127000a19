"""Prompts, arguments and results are never kept. These hashes tell when one comes again, and stay in memory."""

import re
from typing import Any

import orjson

# What differs between two runs of one command, and says nothing of how it went. It opens with a plain digit, and
# turns most numbers down at their next character, since that lets `re` skip through a long text.
_CHANGING = re.compile(
    rb"""
    [0-9] (?<![0-9.][0-9]) (?=[0-9]*+(?:[-:.,x]|\ ?(?:[hmnsu]|\xc2\xb5)))
    (?:
        (?<=0)x[0-9a-fA-F]{6,}                                  # a memory address
      | \d{3}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.,]*                   # a date with its time
      | (?<!\w:\d)\d?:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?\b(?!:\S) # a clock time, but not `a.py:10:12` or `10:12:text`
      | (?:\d{0,3}[hm]\ ?\d){0,2}\d{0,8}(?:[.,]\d{1,9})?\ ?     # a duration
        (?:[mnu]?s|\xc2\xb5s|secs?|seconds?|milliseconds?|mins?|minutes?|hours?)\b
    )
    """,
    re.VERBOSE,
)
# As `"duration_ms": 12`, whose unit is in its name. Each pattern opens with plain letters, for the same reason.
_TIMED_FIELDS = [
    re.compile(rb"(%b\w*\\?\"?:? ?)[\d.]+" % ending)
    for ending in (rb"uration", rb"URATION", rb"lapsed", rb"LAPSED", rb"all(?<=[Ww]all)[_ ]?[Tt]ime")
]
_DIGITS = re.compile(r"\d+")


def hash_of_call(tool: str, arguments: Any) -> int:
    return hash((tool, _as_bytes(arguments)))


def _hash_without_times(result: bytes) -> int:
    steady = _CHANGING.sub(b"", result)
    for timed_field in _TIMED_FIELDS:
        steady = timed_field.sub(rb"\1", steady)
    return hash(steady)


def hash_of_prompt(prompt: str) -> int:
    """Digits aside, since many a loop numbers its prompts."""
    return hash(_DIGITS.sub("", prompt))


class Repeats:
    """The tool calls of one conversation in one cycle."""

    def __init__(self) -> None:
        self._results: dict[int, set[int]] = {}  # by call
        self._known: dict[int, int] = {}  # by the hash of the exact bytes

    def note(self, call_hash: int | None, result: Any, failed: bool) -> tuple[int | None, bool]:
        """The result's hash, and whether this call has had that result before.

        Most calls are made once and succeed, and their results are not worth hashing.
        """
        if call_hash is None or result is None:
            return None, False
        was_made_before = call_hash in self._results
        earlier_results = self._results.setdefault(call_hash, set())
        if not (failed or was_made_before):
            return None, False
        result_hash = self._hash_of(_as_bytes(result))
        is_repeat = result_hash in earlier_results
        earlier_results.add(result_hash)
        return result_hash, is_repeat

    def _hash_of(self, result: bytes) -> int:
        """A result that comes again byte for byte is not searched for times again."""
        exact = hash(result)
        if exact not in self._known:
            self._known[exact] = _hash_without_times(result)
        return self._known[exact]


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="replace")
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # nested deeper than orjson writes
        return str(id(value)).encode()

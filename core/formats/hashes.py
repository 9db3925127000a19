"""Prompts, arguments and results are never kept. These hashes tell when one comes again, and stay in memory."""

import re
from typing import Any

import orjson

# What differs between two runs of one command, and says nothing of how it went.
_CHANGING = re.compile(
    rb"""
    (?=\d)(?<![\d.])(?:
        0x[0-9a-f]{6,}                                  # a memory address
      | \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.,]*           # a date with its time
      | (?<!\w:)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\b      # a clock time, but not the line and column of `a.py:10:12`
      | (?:\d{1,4}[hm]\ ?){0,2}\d{1,9}(?:[.,]\d{1,9})?  # a duration
        \ ?(?:[mnu]?s|secs?|seconds?|milliseconds?|mins?|minutes?)\b
    )
    """,
    re.VERBOSE,
)
_TIMED_FIELD = re.compile(rb"(?i)((?:duration|elapsed|wall[_ ]?time)\w*\\?\"?:? ?)[\d.]+")
_DIGITS = re.compile(r"\d+")


def hash_of_call(tool: str, arguments: Any) -> int:
    return hash((tool, _as_bytes(arguments)))


def hash_of_result(result: Any) -> int:
    steady = _CHANGING.sub(b"", _as_bytes(result))
    return hash(_TIMED_FIELD.sub(rb"\1", steady))


def hash_of_prompt(prompt: str) -> int:
    """Digits aside, since many a loop numbers its prompts."""
    return hash(_DIGITS.sub("", prompt))


class Repeats:
    """The tool calls of one conversation in one cycle."""

    def __init__(self) -> None:
        self._results: dict[int, set[int]] = {}  # by call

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
        result_hash = hash_of_result(result)
        is_repeat = result_hash in earlier_results
        earlier_results.add(result_hash)
        return result_hash, is_repeat


def _as_bytes(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="replace")
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # nested deeper than orjson writes
        return str(id(value)).encode()

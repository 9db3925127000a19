"""A filter and a sort, as an array of positions that is kept up as rows arrive.

This is numpy's only job, and the module is imported at the first filter or sort.
"""

from __future__ import annotations

from itertools import repeat
from operator import contains
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..model.columns import Names, Numbers, Texts
from ..model.fields import DISCARD, ERROR, FIELDS, KEEP, OK, OTHER, RUNNING
from ..model.trace import STATUSES, Trace
from ..text import phrases
from .series import column_of, costs_depend_on
from .summary import Summary

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SORTED_BYTES = 24  # of a text
_STATUS_RANK = np.argsort([ERROR, OTHER, DISCARD, OK, KEEP, RUNNING])
_STATUS_ALIASES = {"erro": "error", "errors": "error", "keeps": "keep"}


class Selection:
    def __init__(self, query: str, column: str | None, descending: bool) -> None:
        self._query, self._column, self._descending = query.strip().lower(), column, descending
        self._positions: NDArray[np.int32] = np.empty(0, np.int32)
        self._keys: NDArray[Any] | None = None
        self._made_from: object = None
        self._rows = self._version = 0

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> int:
        return int(self._positions[index])

    def nearest(self, position: int) -> int:
        """The index of a row or, if it is filtered out, of the one closest to it."""
        return int(np.abs(self._positions - position).argmin()) if len(self) else 0

    def update(self, summary: Summary) -> None:
        """Takes any summary. Of a later one of the same trace, it looks only at the rows that are new or revised."""
        trace, rows = summary.trace, summary.rows
        made_from = trace.identity, trace.kind, self._column == "usd" and costs_depend_on(summary)
        is_continued = made_from == self._made_from and trace.version >= self._version
        start = trace.revised_from(self._version, min(self._rows, rows)) if is_continued else 0
        if start < self._rows:
            kept = self._positions < start
            self._positions, self._keys = self._positions[kept], None if self._keys is None else self._keys[kept]
        self._made_from, self._rows, self._version = made_from, rows, trace.version
        if start == rows:
            return
        wanted = self._matches(trace, start, rows) if self._query else slice(None)
        positions = np.arange(start, rows, dtype=np.int32)[wanted]
        if self._column is None:
            self._positions = np.concatenate([self._positions, positions])
            return
        keys = self._sort_keys(summary, self._column, start, rows)[wanted]
        order = _stable_order(keys)
        if self._keys is None or not start:
            self._positions, self._keys = positions[order], keys[order]
        else:
            places = np.searchsorted(self._keys, keys[order], side="right")
            self._positions = np.insert(self._positions, places, positions[order])
            self._keys = np.insert(self._keys, places, keys[order])

    def _matches(self, trace: Trace, start: int, stop: int) -> NDArray[np.bool_]:
        """A status's name selects just that status; anything else is looked for in the row's text."""
        query = _STATUS_ALIASES.get(self._query, self._query)
        statuses = np.array(trace.status[start:stop], np.uint8)
        for word, code in STATUSES.items():
            if query in (word, phrases.status(word)):
                return statuses == code
        found = (statuses == OTHER) & _names_containing(trace.other_status, query, start, stop)
        for name, field in FIELDS.items():
            if field.title and (column := trace.columns[name]):
                if isinstance(column, Names):
                    found |= _names_containing(cast("Names[Any]", column), query, start, stop)
                elif isinstance(column, Texts):
                    found |= _texts_containing(column, query, start, stop)
        return found

    def _sort_keys(self, summary: Summary, column: str, start: int, stop: int) -> NDArray[Any]:
        trace, sign = summary.trace, -1 if self._descending else 1
        if column == "status":
            return (sign * _STATUS_RANK).astype(np.int8)[np.array(trace.status[start:stop], np.uint8)]
        if column == "n":
            return sign * np.arange(start, stop)
        if column == "tokens":
            known = np.array(bytearray(trace.has_tokens(start, stop)), bool)
            sizes = sum(np.array(each.span(start, stop), float) for each in (trace.input, trace.output, trace.unsplit))
            return np.where(known, sign * sizes, np.inf)
        values = cast("Numbers | Texts | Names[Any]", column_of(summary, column))
        if isinstance(values, Numbers):
            numbers = sign * np.array(values.span(start, stop), float)
            return np.where(np.array(values.known(start, stop), bool), numbers, np.inf)
        if isinstance(values, Names):
            codes = np.array(values.codes(start, stop))
            keys = np.array([_words(name).encode() for name in values.distinct], f"S{_SORTED_BYTES}")[codes]
        else:
            pages = values.pages(start, stop)
            keys = np.concatenate([np.array(page.lower().split(b"\n"), f"S{_SORTED_BYTES}") for page in pages])
        return _inverted(keys) if self._descending else keys


def _inverted(texts: NDArray[Any]) -> NDArray[Any]:
    """Texts that sort the other way round. Reversing the order instead would also reverse the rows that tie."""
    return (~texts.view(np.uint8)).view(texts.dtype)


def _stable_order(keys: NDArray[Any]) -> NDArray[np.intp]:
    if keys.dtype.kind != "S" or len(keys) < 2:
        return np.argsort(keys, kind="stable")
    # Text sorts far quicker as big-endian numbers, and the parts that every row shares can be left out.
    parts = keys.view(">u8").reshape(len(keys), -1).T.astype(np.uint64)
    return np.lexsort([part for part in parts[::-1] if part.min() != part.max()] or parts[:1])


def _words(name: str | tuple[str, ...] | None) -> str:
    return (" ".join(name) if isinstance(name, tuple) else name or "").lower()


def _names_containing(names: Names[Any], query: str, start: int, stop: int) -> NDArray[np.bool_]:
    codes = np.array(names.codes(start, stop))
    return np.array([query in _words(name) for name in names.distinct])[codes]


def _texts_containing(texts: Texts, query: str, start: int, stop: int) -> NDArray[np.bool_]:
    found = bytearray()
    for page in texts.pages(start, stop):
        # Lowering bytes is many times quicker, and enough for a query in ASCII.
        lowered = page.lower().decode() if query.isascii() else page.decode().lower()
        found += (
            bytes(map(contains, lowered.split("\n"), repeat(query)))
            if query in lowered
            else bytes(page.count(b"\n") + 1)
        )
    return np.array(found, bool)

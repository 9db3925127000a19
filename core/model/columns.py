"""Compact columns. One that nothing was written to takes no room, and reads as unknown.

A `view` shares its column's storage, which may then only be added to; `unshare` comes before any other write.
"""

import math
import sys
from array import array
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Generic, Self, TypeVar

from .values import encoded_lines

Value = TypeVar("Value", bound=Hashable)


def put(data: bytearray, start: int, values: bytes | bytearray) -> None:
    data[start : start + len(values)] = values


def counts_up(numbers: Sequence[Any]) -> bool:
    """Whether this is an array whose every number is one more than the last."""
    if not isinstance(numbers, array) or numbers.typecode != "I":
        return False
    ones = array("I", [1]) * (len(numbers) - 1)
    return _as_one_number(numbers[1:]) - _as_one_number(numbers[:-1]) == _as_one_number(ones)


def one_where(*codes: int) -> bytes:
    """A table for `bytes.translate` that turns these codes into 1 and all others into 0."""
    return bytes(code in codes for code in range(256))


def one_where_flagged(bits: int) -> bytes:
    """The same, for flags that have any of these bits."""
    return bytes(bool(flags & bits) for flags in range(256))


def both(a: bytes | bytearray, b: bytes | bytearray) -> bytes:
    """Of two columns of 0s and 1s, where both have a 1."""
    return (_as_one_number(a) & _as_one_number(b)).to_bytes(len(a), sys.byteorder)


def either(a: bytes | bytearray, b: bytes | bytearray) -> bytes:
    """Of two columns of 0s and 1s, where at least one has a 1."""
    return (_as_one_number(a) | _as_one_number(b)).to_bytes(len(a), sys.byteorder)


def _as_one_number(column: "bytes | bytearray | array[int]") -> int:
    """One operation on it acts on every cell, many times faster than a loop over the cells."""
    return int.from_bytes(column, sys.byteorder)


def _overwrite(data: "array[Any]", start: int, values: "array[Any]") -> None:
    if len(data) < start:
        data.frombytes(bytes(data.itemsize * (start - len(data))))
    data[start : start + len(values)] = values


def _padded(data: "array[Any]", start: int, stop: int) -> "array[Any]":
    part = data[start:stop]
    part.frombytes(bytes(part.itemsize * (stop - start - len(part))))
    return part


class Column:
    is_used = False

    def __bool__(self) -> bool:
        return self.is_used

    def __getitem__(self, position: int) -> Any:
        raise NotImplementedError

    def values(self, start: int, stop: int) -> list[Any]:
        raise NotImplementedError

    def write(self, start: int, values: Sequence[Any]) -> None:
        raise NotImplementedError

    def unshare(self) -> None:
        """Leaves the storage to the views, and goes on with a copy."""
        raise NotImplementedError

    def view(self) -> Self:
        view = object.__new__(type(self))
        vars(view).update(vars(self))
        return view


class Numbers(Column):
    """Unknown values are stored as 0, so that a span can be summed as it is; `known` tells them apart."""

    def __init__(self, wide_type: str = "q") -> None:
        self._wide_type = wide_type
        self._data: array[Any] = array("I")
        self._known = bytearray()

    def unshare(self) -> None:
        self._data, self._known = self._data[:], self._known[:]

    def __getitem__(self, position: int) -> Any:
        return self._data[position] if position < len(self._known) and self._known[position] else None

    def write(self, start: int, values: Sequence[Any]) -> None:
        if isinstance(values, array) or None not in values:
            known = b"\1" * len(values)
        else:
            known = bytes([value is not None for value in values])
            values = [value or 0 for value in values]
        try:
            packed = array(self._data.typecode, values)
        except (OverflowError, TypeError):
            self._data = array(self._wide_type, self._data)
            packed = array(self._wide_type, values)
        _overwrite(self._data, start, packed)
        self._known += bytes(max(0, start - len(self._known)))
        put(self._known, start, known)
        self.is_used = True

    def span(self, start: int, stop: int) -> "array[Any]":
        return _padded(self._data, start, stop)

    def known(self, start: int, stop: int) -> bytearray:
        return self._known[start:stop].ljust(stop - start, b"\0")

    def values(self, start: int, stop: int) -> list[Any]:
        known = self.known(start, stop)
        numbers = self.span(start, stop).tolist()
        return [value if sure else None for value, sure in zip(numbers, known, strict=True)] if 0 in known else numbers

    def total(self, start: int, stop: int) -> Any:
        return (math.fsum if self._data.typecode == "d" else sum)(self._data[start:stop])

    def last_before(self, stop: int) -> Any:
        position = self._known.rfind(1, 0, stop)
        return None if position < 0 else self._data[position]


class Names(Column, Generic[Value]):
    """Values that repeat, each kept once."""

    def __init__(self) -> None:
        self.distinct: list[Value | None] = [None]
        self._code_of: dict[Value | None, int] = {None: 0}
        self._codes = array("I")

    def unshare(self) -> None:
        self._codes = self._codes[:]

    def __getitem__(self, position: int) -> Value | None:
        return self.distinct[self._codes[position]] if position < len(self._codes) else None

    def write(self, start: int, values: Sequence[Value | None]) -> None:
        for value in dict.fromkeys(values):
            if value not in self._code_of:
                self._code_of[value] = len(self.distinct)
                self.distinct.append(value)
        _overwrite(self._codes, start, array("I", map(self._code_of.__getitem__, values)))
        self.is_used = True

    def codes(self, start: int, stop: int) -> "array[int]":
        return _padded(self._codes, start, stop)

    def values(self, start: int, stop: int) -> list[Value | None]:
        return list(map(self.distinct.__getitem__, self.codes(start, stop)))


class Texts(Column):
    """Lines of text, cleaned as they come in. Each page is one UTF-8 string: a million labels as objects take 90 MB."""

    PAGE = 512

    def __init__(self) -> None:
        self._pages: list[bytes] = []
        self._opened: tuple[bytes, list[bytes]] = (b"", [b""])

    def unshare(self) -> None:
        self._pages = self._pages[:]

    def __getitem__(self, position: int) -> str | None:
        number, offset = divmod(position, self.PAGE)
        page, opened = self._page(number), self._opened
        if opened[0] is not page:
            opened = self._opened = (page, page.split(b"\n"))
        return opened[1][offset].decode() or None if offset < len(opened[1]) else None

    def write(self, start: int, values: Sequence[Any]) -> None:
        self._pages += [b""] * (start // self.PAGE - len(self._pages))
        for number, offset, size in self._parts(start, start + len(values)):
            done = number * self.PAGE + offset - start
            page = encoded_lines(values[done : done + size])
            stored = self._page(number)
            if size < self.PAGE and (stored or offset):
                is_at_end = stored.count(b"\n") + 1 == offset
                before = [stored] if is_at_end else self._padded(number)
                page = b"\n".join([*before[:offset], page, *before[offset + size :]])
            self._pages[number : number + 1] = [page]
        self.is_used = True

    def values(self, start: int, stop: int) -> list[str | None]:
        return [line or None for page in self.pages(start, stop) for line in page.decode().split("\n")]

    def pages(self, start: int, stop: int) -> list[bytes]:
        """The span as a few UTF-8 strings, with a newline between one row and the next."""
        return [
            page
            if (page := self._page(number)).count(b"\n") + 1 == size and not offset
            else b"\n".join(self._padded(number)[offset : offset + size])
            for number, offset, size in self._parts(start, stop)
        ]

    def _parts(self, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """For each page that a span touches: its number, and where and how long the span is in it."""
        while start < stop:
            number, offset = divmod(start, self.PAGE)
            size = min(self.PAGE - offset, stop - start)
            yield number, offset, size
            start += size

    def _page(self, number: int) -> bytes:
        return self._pages[number] if number < len(self._pages) else b""

    def _padded(self, number: int) -> list[bytes]:
        lines = self._page(number).split(b"\n")
        return lines + [b""] * (self.PAGE - len(lines))

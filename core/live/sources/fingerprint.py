"""Remembers the bytes read from a file, at a checksum a block, to tell later whether it still begins with them."""

from collections.abc import Iterable
from typing import Protocol
from zlib import crc32

from .base import BLOCK
from .disk import OpenFile


class Readable(Protocol):
    def read(self, offset: int, size: int) -> bytes: ...


class Fingerprint:
    def __init__(self, data: bytes = b"") -> None:
        self.length = 0
        self._sums: list[int] = []
        if data:
            self.add(data)

    @property
    def blocks(self) -> range:
        return range(len(self._sums))

    @property
    def room(self) -> int:
        """How much can be added without crossing into another block."""
        return BLOCK - self.length % BLOCK

    def add(self, data: bytes) -> None:
        self._sums.append(crc32(data, self._sums.pop() if self.length % BLOCK else 0))
        self.length += len(data)

    def matches(self, file: Readable, blocks: Iterable[int]) -> bool:
        return all(
            crc32(file.read(block * BLOCK, min(BLOCK, self.length - block * BLOCK))) == self._sums[block]
            for block in blocks
        )

    def begins(self, file: OpenFile) -> bool:
        return file.size >= self.length and self.matches(file, self.blocks)

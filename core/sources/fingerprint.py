"""Remembers the bytes read from a file, at a checksum a block, to tell later whether it still begins with them."""

import os
from collections.abc import Iterable
from zlib import crc32

from .base import BLOCK


class Fingerprint:
    def __init__(self) -> None:
        self.length = 0
        self._sums: list[int] = []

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

    def matches(self, fd: int, blocks: Iterable[int]) -> bool:
        return all(
            crc32(os.pread(fd, min(BLOCK, self.length - block * BLOCK), block * BLOCK)) == self._sums[block]
            for block in blocks
        )

    def begins(self, fd: int) -> bool:
        return os.fstat(fd).st_size >= self.length and self.matches(fd, self.blocks)

"""A place in one file, whatever that file is renamed to, and the means to tell that it was rewritten."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from .files import BLOCK, OpenFile, Stamp
from .siblings import opened, siblings

_AUDITED_AT_ONCE = 4  # blocks


class Fingerprint:
    """Remembers the bytes read from a file, as a checksum for each block, to tell later whether it still has them."""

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
        """`data` must fit in `room`."""
        if self.length % BLOCK == 0:
            self._sums.append(crc32(data))
        else:
            self._sums[-1] = crc32(data, self._sums[-1])
        self.length += len(data)

    def matches(self, read: Callable[[int, int], bytes], blocks: Iterable[int]) -> bool:
        """Whether these blocks are as they were. `read` takes an offset and a size."""
        for block in blocks:
            offset = block * BLOCK
            size = min(BLOCK, self.length - offset)
            if crc32(read(offset, size)) != self._sums[block]:
                return False
        return True

    def begins(self, file: OpenFile) -> bool:
        """Whether the file begins with all that was read."""
        return file.size >= self.length and self.matches(file.read, self.blocks)


class Cursor:
    """It reads on for as long as the file holds what was read before. The file need not stay open in between."""

    def __init__(self, trace_path: Path, file: OpenFile, seen: Fingerprint) -> None:
        self.seen = seen
        self.stamp = file.stamp  # as of the last read
        self.is_overwritten = False
        self.was_shortened = False
        self.is_lost = False  # it was closed, and then went where it cannot be found
        self.is_archived = False  # its bytes are known to lie in a compressed sibling
        self._trace_path = trace_path
        self._last_path = file.path
        self._file: OpenFile | None = file
        self._has_read = False
        self._blocks_to_audit = 0
        self._blocks_audited = 0

    @property
    def is_spent(self) -> bool:
        """Whether it will never read again."""
        return self.is_overwritten or self.is_lost

    @property
    def progress(self) -> float | None:
        """The share of the file that has been read, while more than a block is left."""
        if self.stamp.size - self.seen.length <= BLOCK:
            return None
        return self.seen.length / self.stamp.size

    def has_all_of(self, stamp: Stamp) -> bool:
        """Whether a file with this stamp is ours, with nothing left to read or check."""
        if self.is_spent or self._blocks_to_audit or not self._has_read:
            return False
        return stamp == self.stamp and self.seen.length == stamp.size

    def read_on(self) -> bytes:
        file = self._open()
        if file is None:
            return b""
        data = b""
        if file.size > self.seen.length:
            data = file.read(self.seen.length, self.seen.room)
        # Checked after reading, so that new bytes are never taken from a file that was rewritten in between.
        if not self.seen.matches(file.read, self._blocks_to_check(file.stamp, has_grown=bool(data))):
            self.is_overwritten = True
            self.was_shortened = file.size < self.seen.length
            return b""
        self.stamp = file.stamp
        self._has_read = True
        if data:
            self.seen.add(data)
        return data

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _open(self) -> OpenFile | None:
        if self.is_spent:
            return None
        if self._file:
            self._file.refresh()
        else:
            self._file = self._find()
            self.is_lost = self._file is None
        return self._file

    def _find(self) -> OpenFile | None:
        """Our file, where it last was or else under a sibling's name."""
        inode = self.stamp.inode
        with suppress(FileNotFoundError, NotADirectoryError):
            file = OpenFile(self._last_path)
            if file.stamp.inode == inode:
                return file
        renamed = [each for each in siblings(self._trace_path) if each.stamp.inode == inode]
        for file in opened(renamed):
            if file.stamp.inode == inode:  # it may have been renamed once more since the listing
                self._last_path = file.path
                return file
        return None

    def _blocks_to_check(self, stamp: Stamp, has_grown: bool) -> Sequence[int]:
        blocks = self.seen.blocks
        was_written = stamp != self.stamp or not self._has_read
        if was_written:
            self._blocks_to_audit = len(blocks)
            # Nearly always this is an appended row, which must not cost a reading of the whole file.
            if has_grown and len(blocks) > 2:
                return [blocks[0], blocks[-1]]
            return blocks
        if not has_grown:
            return self._next_in_audit()
        is_near_the_end = self.progress is None
        return blocks[-1:] if is_near_the_end else []

    def _next_in_audit(self) -> list[int]:
        """An edit in the middle, or within one tick of the clock, shows nowhere else. So we look when there is time."""
        count = min(self._blocks_to_audit, _AUDITED_AT_ONCE)
        turns = range(self._blocks_audited, self._blocks_audited + count)
        self._blocks_audited += count
        self._blocks_to_audit -= count
        return [turn % len(self.seen.blocks) for turn in turns]

"""The one way to a file's bytes."""

import errno
import os
import stat
from pathlib import Path
from typing import NamedTuple, Self

from ..text.i18n import tr
from .base import BLOCK

Inode = tuple[int, int]


class Stamp(NamedTuple):
    """It stays the same through a rename, and changes with a write."""

    inode: Inode
    size: int
    modified_ns: int


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp((status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns)


class OpenFile:
    """A regular file. Anything else is an OSError."""

    _fd = -1

    def __init__(self, path: str | Path) -> None:
        # Even opening a named pipe would wake its writer, to find the reader gone.
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode):
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
        if not stat.S_ISREG(mode):
            raise OSError(errno.EINVAL, tr("not a regular file"))
        self.path = path
        self._fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self.status = os.fstat(self._fd)  # as of the opening, or the last `refresh`

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    @property
    def size(self) -> int:
        return self.status.st_size

    @property
    def stamp(self) -> Stamp:
        return stamp_of(self.status)

    def refresh(self) -> None:
        self.status = os.fstat(self._fd)

    def read(self, offset: int = 0, size: int = BLOCK) -> bytes:
        return os.pread(self._fd, size, offset)

    def close(self) -> None:
        fd, self._fd = self._fd, -1
        if fd >= 0:
            os.close(fd)


def read_at(path: str | Path, offset: int = 0, size: int = BLOCK) -> bytes:
    with OpenFile(path) as file:
        return file.read(offset, size)

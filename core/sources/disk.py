"""The one way to a file's bytes. No file stays open between reads: there can be more traces than descriptors."""

import errno
import os
import stat
from pathlib import Path
from typing import Self

from ..wording.i18n import tr
from .base import BLOCK

Inode = tuple[int, int]


def inode_of(status: os.stat_result) -> Inode:
    return status.st_dev, status.st_ino


class OpenFile:
    """A regular file, to be closed soon. Anything else is an OSError."""

    def __init__(self, path: str | Path) -> None:
        # Even opening a named pipe would wake its writer, to find the reader gone.
        _require_regular(os.stat(path))
        self.path = path
        self._fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self.status = os.fstat(self._fd)  # as it was opened

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        os.close(self._fd)

    def read(self, offset: int = 0, size: int = BLOCK) -> bytes:
        return os.pread(self._fd, size, offset)


def read_at(path: str | Path, offset: int = 0, size: int = BLOCK) -> bytes:
    with OpenFile(path) as file:
        return file.read(offset, size)


def _require_regular(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise OSError(
            errno.EINVAL, os.strerror(errno.EISDIR) if stat.S_ISDIR(status.st_mode) else tr("not a regular file")
        )

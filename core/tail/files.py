"""The one way to a file's bytes. It opens only regular files, so a named pipe in a file's place cannot hang us."""

import errno
import os
import stat
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from ..text.i18n import later, tr

BLOCK = 256 << 10  # bytes that are read at once

Inode = tuple[int, int]  # a device, and a file's number on it

# The system's own words for these, which it would give in English only.
_USUAL_CAUSES = {
    errno.ENOENT: later("No such file or directory"),
    errno.EACCES: later("Permission denied"),
    errno.EISDIR: later("Is a directory"),
    errno.ENOTDIR: later("Not a directory"),
    errno.ELOOP: later("Too many levels of symbolic links"),
}


class Stamp(NamedTuple):
    """It stays the same through a rename, and changes with a write."""

    inode: Inode
    size: int
    modified_ns: int


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp((status.st_dev, status.st_ino), status.st_size, status.st_mtime_ns)


def cause_of(error: OSError) -> str:
    """Why something could not be read, for the user."""
    if error.errno in _USUAL_CAUSES:
        return tr(_USUAL_CAUSES[error.errno])
    return error.strerror or type(error).__name__


def existing_folder(path: Path) -> Path:
    """The nearest, from `path` upwards."""
    for folder in (path, *path.parents):
        if os.path.isdir(folder):
            return folder
    return path


def require_regular(path: str | Path, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, tr("not a regular file"), os.fspath(path))


def _open_descriptor(path: str | Path) -> int:
    # Asked first, because merely opening a named pipe would wake its writer, to find the reader gone.
    require_regular(path, os.stat(path))
    return os.open(path, os.O_RDONLY | os.O_NONBLOCK)


def open_regular(path: str | Path) -> BinaryIO:
    """Like `open(path, "rb")`, but anything other than a regular file is an OSError."""
    return open(_open_descriptor(path), "rb")


class OpenFile:
    """A regular file that is read by offset. It closes when it is let go."""

    _fd = -1

    def __init__(self, path: str | Path) -> None:
        self.path = path
        self._fd = _open_descriptor(path)
        self.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def refresh(self) -> None:
        """Brings `stamp`, `size` and `modified` up to date."""
        status = os.fstat(self._fd)
        self.stamp = stamp_of(status)
        self.size = status.st_size
        self.modified = status.st_mtime

    def read(self, offset: int = 0, size: int = BLOCK) -> bytes:
        return os.pread(self._fd, size, offset)

    def close(self) -> None:
        fd, self._fd = self._fd, -1
        if fd >= 0:
            os.close(fd)


def read_at(path: str | Path, offset: int = 0, size: int = BLOCK) -> bytes:
    with OpenFile(path) as file:
        return file.read(offset, size)

"""Reads an SQLite database that another program writes, without holding that up or changing anything on disk.

A plain read-only connection creates the write-ahead log (`-wal`) and its index (`-shm`) where they are missing. While
it is open, its locks also keep a writer that closes from removing them. So:

- With no log, or the empty one of a writer that is about to close, the main file is all there is. It is opened as
  `immutable`, which takes no lock and makes no file.
- With a log, it is opened with `readonly_shm`, for one read only, and its lock on the main file is dropped at once.

Without that lock the main file can change under a read. Such a read is thrown away and made again.
"""

import errno
import os
import sqlite3
import threading
import time
from bisect import bisect
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from ...model.values import text
from ...text.i18n import tr

Result = TypeVar("Result")

_SHARED_BYTES = 510, 0x40000002  # the length and the start of the range that SQLite's readers lock
_PAUSES = (0.002, 0.01, 0.03, 0.06, 0.15)  # seconds between attempts: enough for a writer to start or to stop
# opencode closes within 40 ms of its last write, and a read just then would make it leave its files behind.
_QUIET, _LONGEST_DELAY = 0.15, 1
# A commit shows a moment after the log's time changes, and a second one may leave that time as it was.
_LOOK_AGAIN = (_QUIET, 1, 3)


class _Stamp(NamedTuple):
    inode: int
    size: int
    modified: float


def _stamp(path: str) -> _Stamp | None:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return _Stamp(status.st_ino, status.st_size, status.st_mtime)


class Version(NamedTuple):
    """While it stays the same, the database does."""

    inode: int
    stamps: tuple[_Stamp | None, ...]
    age: int


class _BusyError(Exception):
    pass


class Database:
    """Get one from `database_at`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._main, self._log, self._index, self._journal = (f"{path}{end}" for end in ("", "-wal", "-shm", "-journal"))
        self._mutex = threading.Lock()
        self._is_failing = False
        self._version: Version | None = None
        self._delayed_since: float | None = None

    def version(self) -> Version | None:
        """None if there is no database. It stays as it was during a short burst of writes."""
        main, log = _stamp(self._main), _stamp(self._log)
        if main is None:
            return None
        age = time.time() - max(main.modified, log.modified if log else 0)
        version = Version(main.inode, (main, log), bisect(_LOOK_AGAIN, age))
        if log and 0 <= age < _QUIET and self._version not in (None, version):
            self._delayed_since = self._delayed_since or time.monotonic()
            if time.monotonic() - self._delayed_since < _LONGEST_DELAY:
                return self._version
        self._version, self._delayed_since = version, None
        return version

    def read(self, query: Callable[[sqlite3.Connection], Result]) -> Result:
        """`query` sees one state of the database, and may be run more than once. An `OSError` is for the user."""
        with self._mutex:
            pauses = [] if self._is_failing else list(_PAUSES)
            while True:
                try:
                    result, self._is_failing = self._attempt(query), False
                except (_BusyError, sqlite3.Error, OSError) as error:
                    if not (pauses and _is_busy(error)):
                        self._is_failing = True
                        raise OSError(errno.EIO, self._explain(error)) from error
                    time.sleep(pauses.pop(0))
                else:
                    return result

    def _attempt(self, query: Callable[[sqlite3.Connection], Result]) -> Result:
        before = self._footing()
        try:
            files = self._files_with_log()
            if not files and any(stamp and stamp.size for stamp in (_stamp(self._log), _stamp(self._journal))):
                raise _BusyError
            with closing(self._connect("readonly_shm=1" if files else "immutable=1")) as connection:
                if files:
                    self._open_log(connection, files)
                connection.execute("BEGIN")
                result = query(connection)
        except (sqlite3.Error, FileNotFoundError) as error:
            if self._footing() != before:
                raise _BusyError from error
            raise
        if self._footing() != before:
            raise _BusyError
        return result

    def _footing(self) -> object:
        return _stamp(self._main), self._files_with_log()

    def _files_with_log(self) -> tuple[int, ...] | None:
        """The inodes of the main file, the log and its index, if all are there and the log is not empty."""
        main, log, index = map(_stamp, (self._main, self._log, self._index))
        return (main.inode, log.inode, index.inode) if main and log and log.size and index else None

    def _open_log(self, connection: sqlite3.Connection, files: tuple[int, ...]) -> None:
        """The lock on the index must stay: without it, a writer that starts may empty that file while it is mapped."""
        import fcntl

        # Closing any descriptor of a file drops all of the process's locks on it, SQLite's too.
        with open(self._main, "rb") as main:
            # SQLite would make the log anew if a writer removed it just now. It cannot while this is held.
            fcntl.lockf(main, fcntl.LOCK_SH | fcntl.LOCK_NB, *_SHARED_BYTES)
            if self._files_with_log() != files:
                raise _BusyError
            connection.execute("PRAGMA schema_version").fetchall()

    def _connect(self, option: str) -> sqlite3.Connection:
        address = f"{self.path.as_uri()}?mode=ro&{option}"
        connection = sqlite3.connect(address, uri=True, timeout=0, isolation_level=None)
        connection.text_factory = os.fsdecode
        return connection

    def _explain(self, error: Exception) -> str:
        file = text(self._main)
        if _is_busy(error):
            return tr("opencode's database is busy ({file})", file=file)
        if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return tr("opencode's database is damaged ({file})", file=file)
        if _code(error) == sqlite3.SQLITE_ERROR:
            return tr("opencode's database has an unknown shape: {why} ({file})", why=text(str(error)), file=file)
        why = error.strerror if isinstance(error, OSError) else str(error)
        return tr("cannot read opencode's database: {why} ({file})", why=text(why), file=file)


def _code(error: Exception) -> int:
    """SQLite's primary result code."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_busy(error: Exception) -> bool:
    """A log's index that a writer has yet to set up counts as read-only."""
    busy = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_READONLY)
    return isinstance(error, _BusyError | BlockingIOError) or _code(error) in busy


@cache
def database_at(real_path: Path) -> Database:
    """One for the whole process, since its connections to a file share their locks and the log's index."""
    return Database(real_path)

"""Reads an SQLite database that another program writes, without holding that up or changing anything on disk.

A plain read-only connection creates the write-ahead log (`-wal`) and its index (`-shm`) where they are missing. While
it is open, its locks also keep a writer that closes from removing them. So:

- With no log, or the empty one of a writer that is about to close, the main file is all there is. It is opened as
  `immutable`, which takes no lock and makes no file.
- With a log, it is opened with `readonly_shm`, for one read only, and its lock on the main file is dropped at once.

Without that lock the main file can change under a read. Such a read is thrown away and made again.
"""

import errno
import fcntl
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
from ...tail.files import Inode, Stamp, cause_of, open_regular, require_regular, stamp_of
from ...text.i18n import tr

Result = TypeVar("Result")

# The bytes of the main file that SQLite's readers lock.
_SHARED_START = 0x40000002
_SHARED_LENGTH = 510

_PAUSES = (0.002, 0.01, 0.03, 0.06, 0.15)  # seconds between attempts: enough for a writer to start or to stop

# opencode closes within 40 ms of its last write, and a read just then would make it leave its files behind.
# So we wait for it to be quiet, though not for long.
_QUIET = 0.15
_LONGEST_WAIT = 1

# A commit shows a moment after the log's time changes, and a second one may leave that time as it was.
# So we look again when the last write is this many seconds old.
_LOOK_AGAIN = (_QUIET, 1, 3)


class Version(NamedTuple):
    """While it stays the same, the database does."""

    main: Stamp
    log: Stamp | None
    looks: int = 0  # how many of the times to look again have passed

    @property
    def modified(self) -> float:
        return max(self.main.modified_ns, self.log.modified_ns if self.log else 0) / 1e9


class _BusyError(Exception):
    """A writer was starting, stopping or changing the main file."""


class Database:
    """Get one from `database_at`. An `OSError` from it has a whole sentence for the user as its `strerror`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._main = str(path)
        self._log = f"{path}-wal"
        self._index = f"{path}-shm"
        self._journal = f"{path}-journal"
        self._mutex = threading.Lock()
        self._is_failing = False
        self._version: Version | None = None
        self._waiting_since: float | None = None

    def version(self) -> Version | None:
        """None if there is no database. It stays as it was during a short burst of writes."""
        try:
            main, log = _stamp(self._main), _stamp(self._log)
        except OSError as error:
            raise self._explained(error) from error
        if main is None:
            return None
        age = time.time() - Version(main, log).modified
        version = Version(main, log, looks=bisect(_LOOK_AGAIN, age))
        is_being_written = log is not None and 0 <= age < _QUIET
        if is_being_written and self._version not in (None, version):
            self._waiting_since = self._waiting_since or time.monotonic()
            if time.monotonic() - self._waiting_since < _LONGEST_WAIT:
                return self._version
        self._version = version
        self._waiting_since = None
        return version

    def read(self, query: Callable[[sqlite3.Connection], Result]) -> Result:
        """`query` sees one state of the database, and may be run more than once."""
        with self._mutex:
            pauses = [] if self._is_failing else list(_PAUSES)
            while True:
                try:
                    result = self._attempt(query)
                except (_BusyError, sqlite3.Error, OSError, UnicodeError) as error:
                    if not pauses or not _is_busy(error):
                        self._is_failing = True
                        raise self._explained(error) from error
                    time.sleep(pauses.pop(0))
                else:
                    self._is_failing = False
                    return result

    def _attempt(self, query: Callable[[sqlite3.Connection], Result]) -> Result:
        before = self._state_of_files()
        try:
            with closing(self._connect()) as connection:
                connection.execute("BEGIN")
                result = query(connection)
        except (sqlite3.Error, FileNotFoundError, UnicodeError) as error:
            if self._state_of_files() != before:
                raise _BusyError from error
            raise
        if self._state_of_files() != before:
            raise _BusyError
        return result

    def _state_of_files(self) -> object:
        return _stamp(self._main), self._files_with_log()

    def _files_with_log(self) -> tuple[Inode, ...] | None:
        """The main file, the log and its index, if all are there and the log is not empty."""
        main, log, index = map(_stamp, (self._main, self._log, self._index))
        if main and log and log.size and index:
            return main.inode, log.inode, index.inode
        return None

    def _connect(self) -> sqlite3.Connection:
        files = self._files_with_log()
        has_changes_aside = any(stamp and stamp.size for stamp in map(_stamp, (self._log, self._journal)))
        if has_changes_aside and not files:
            raise _BusyError
        if not os.access(self._main, os.R_OK):
            open_regular(self._main).close()  # for its error, which names the cause where SQLite's does not
        address = f"{self.path.as_uri()}?mode=ro&{'readonly_shm' if files else 'immutable'}=1"
        connection = sqlite3.connect(address, uri=True, timeout=0, isolation_level=None)
        connection.text_factory = os.fsdecode
        try:
            if files:
                self._open_log(connection, files)
        except BaseException:
            connection.close()
            raise
        return connection

    def _open_log(self, connection: sqlite3.Connection, files: tuple[Inode, ...]) -> None:
        """The lock on the index must stay: without it, a writer that starts may empty that file while it is mapped."""
        # Closing any descriptor of a file drops all of the process's locks on it, SQLite's too.
        with open_regular(self._main) as main:
            # SQLite would make the log anew if a writer removed it just now. No writer can while this is held.
            fcntl.lockf(main, fcntl.LOCK_SH | fcntl.LOCK_NB, _SHARED_LENGTH, _SHARED_START)
            if self._files_with_log() != files:
                raise _BusyError
            connection.execute("PRAGMA schema_version").fetchall()

    def _explained(self, error: Exception) -> OSError:
        return OSError(errno.EIO, self._words_for(error))

    def _words_for(self, error: Exception) -> str:
        file = text(self._main)
        if _is_busy(error):
            return tr("opencode's database is busy ({file})", file=file)
        if is_damage(error):
            return tr("opencode's database is damaged ({file})", file=file)
        if _code(error) == sqlite3.SQLITE_ERROR:
            return tr(
                "opencode's database has an unknown shape, and may be newer than looptop knows: {why} ({file})",
                why=text(str(error)),
                file=file,
            )
        if isinstance(error, OSError):
            file = text(error.filename) or file
        why = cause_of(error) if isinstance(error, OSError) else str(error)
        return tr("cannot read opencode's database: {why} ({file})", why=text(why), file=file)


@cache
def database_at(real_path: Path) -> Database:
    """One for the whole process, since its connections to a file share their locks and the log's index."""
    return Database(real_path)


def is_damage(error: Exception) -> bool:
    """Bytes that are not UTF-8 raise an error of Python's own, where they are in an id or in SQLite's complaint."""
    return isinstance(error, UnicodeError) or _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _is_busy(error: Exception) -> bool:
    """A log's index that a writer has yet to set up counts as read-only."""
    busy = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_READONLY)
    return isinstance(error, _BusyError | BlockingIOError) or _code(error) in busy


def _code(error: Exception) -> int:
    """SQLite's primary result code."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _stamp(path: str) -> Stamp | None:
    """SQLite would wait for ever on a named pipe, so anything but a regular file is an error."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    require_regular(path, status)
    return stamp_of(status)

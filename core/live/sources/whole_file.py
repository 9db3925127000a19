"""A file read once, from start to end, for `report`, `replay` and `compare`."""

from pathlib import Path

from ..model.values import text
from .base import ByteSource
from .companions import Companions
from .disk import OpenFile


class WholeFile(ByteSource):
    def __init__(self, path: Path, format_name: str | None = None) -> None:
        """A file that cannot be opened is an OSError."""
        super().__init__(text(path.name), format_name)
        self.path = self.place = path
        with OpenFile(path) as file:
            self.modified = file.status.st_mtime
        self._file: OpenFile | None = None  # open from the first read to the last, so that a rotation cannot mix two
        self._offset = 0
        self._companions = Companions(path, self.trace)

    def pump(self) -> bool:
        self._file = self._file or OpenFile(self.path)
        if data := self._file.read(self._offset):
            self._offset += len(data)
            self._companions.feed(data, self.reader)
        return bool(data) or self._companions.pump()

    def finish(self) -> None:
        self._companions.finish()
        super().finish()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

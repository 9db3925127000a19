"""A file read once, from start to end, for `report`, `replay` and `compare`."""

import os
from pathlib import Path

from ..agents.claude.subagents import Subagents
from ..model.values import text
from .base import BLOCK, ByteSource
from .logs import Logs
from .succession import open_regular


class WholeFile(ByteSource):
    def __init__(self, path: Path, format_name: str | None = None) -> None:
        super().__init__(text(path.name), format_name)
        self._file = open_regular(path)
        self.modified = os.fstat(self._file.fileno()).st_mtime
        self._subagents = Logs(self.trace, "claude")
        self._subagents.add(Subagents().of([path]) if format_name in (None, "claude") else ())

    def pump(self) -> bool:
        if data := self._file.read(BLOCK):
            self._subagents.interleave(data, self.reader)
        return bool(data) or self._subagents.pump()

    def finish(self) -> None:
        self._subagents.finish()
        super().finish()

    def close(self) -> None:
        self._file.close()

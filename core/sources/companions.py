"""The files of a transcript's subagents, read into its trace in step with it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..agents.file_agent import FileAgent
from ..agents.registry import AGENTS
from ..model.trace import Trace
from ..reading.reader import Reader
from .logs import Logs
from .rescan import Rescan

FindCompanions = Callable[[Path], list[Path]]

_KEEPERS = [agent for agent in AGENTS.values() if issubclass(agent, FileAgent)]
_STORED_FORMATS = {agent.stored_format for agent in _KEEPERS}


def companions_by_any_agent(path: Path) -> list[Path]:
    return [found for agent in _KEEPERS for found in agent({}).companions(path)]


class Companions:
    """They are in the transcript's format, so they are looked for once that is known to be a stored session's."""

    def __init__(self, path: Path, trace: Trace, find: FindCompanions | None = None) -> None:
        self._trace = trace
        self._search = Rescan(partial(find or companions_by_any_agent, path))
        self._logs: Logs | None = None

    def __bool__(self) -> bool:
        return bool(self._logs)

    def feed(self, data: bytes, reader: Reader) -> None:
        """Feeds the transcript's own reader."""
        if self._logs is None and not self._trace.rows and b'"timestamp"' in data:
            # Which format it is must be known before the first rows go in, or they would come before the others'.
            data = self._feed_until_known(data, reader)
        self._look()
        if self._logs:
            self._logs.interleave(data, reader)
        else:
            reader.feed(data)

    def pump(self) -> bool:
        self._look()
        return self._logs.pump() if self._logs else False

    def finish(self) -> None:
        if self._logs:
            self._logs.finish()

    def folders(self) -> set[Path]:
        return self._logs.folders() if self._logs else set()

    def _feed_until_known(self, data: bytes, reader: Reader) -> bytes:
        """Returns what is left."""
        start = 0
        while not self._trace.kind and (stop := data.find(b"\n", start) + 1):
            reader.feed(data[start:stop])
            start = stop
        return data[start:]

    def _look(self) -> None:
        kind = self._trace.kind
        if kind and kind.name in _STORED_FORMATS and (found := self._search()):
            self._logs = self._logs or Logs(self._trace, kind.name)
            self._logs.add(found)

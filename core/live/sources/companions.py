"""The files of a transcript's subagents, read into its trace in step with it."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..model.trace import Kind, Trace
from ..reading.reader import Reader
from .rescan import Rescan

if TYPE_CHECKING:
    from ..agents.file_agent import FileAgent
    from .logs import Logs

_KNOWN_WITHIN = 50  # lines


def keeper_of(kind: Kind) -> "FileAgent | None":
    """The agent that stores its sessions in this format."""
    from ..agents.file_agent import FileAgent
    from ..agents.registry import AGENTS

    keepers = (agent for agent in AGENTS.values() if issubclass(agent, FileAgent) and agent.stored_format == kind.name)
    return next((agent({}) for agent in keepers), None)


class Companions:
    """They are in the transcript's format, so they are looked for once that is known to be a stored session's."""

    def __init__(self, path: Path, trace: Trace) -> None:
        self._path, self._trace = path, trace
        self._may_have_any = path.suffix == ".jsonl"
        self._kind: Kind | None = None
        self._search: Rescan[list[Path]] | None = None
        self._logs: Logs | None = None

    def __bool__(self) -> bool:
        return self._logs is not None

    @property
    def are_looked_for(self) -> bool:
        return self._search is not None

    def feed(self, data: bytes, reader: Reader) -> None:
        """Feeds the transcript's own reader."""
        # The first lines go in one by one, or a block's rows would all come before those of its subagents.
        while self._may_have_any and not self._trace.kind and reader.lines < _KNOWN_WITHIN and b"\n" in data:
            before, stop = reader.lines, data.index(b"\n") + 1
            reader.feed(data[:stop])
            data = data[stop:]
            if reader.lines == before:
                break  # a value over several lines, which no transcript has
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

    def _look(self) -> None:
        kind = self._trace.kind
        if not kind or kind.unit != "step" or not self._may_have_any:
            return
        if kind != self._kind:
            keeper = keeper_of(kind)
            self._kind = kind
            self._search = Rescan(partial(keeper.companions, self._path)) if keeper else None
        if self._search and (found := self._search()):
            from .logs import Logs

            self._logs = self._logs or Logs(self._trace, kind.name)
            self._logs.add(found)

"""From the paths and flags of a call to its loops."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...core.agents.registry import AGENTS
from ...core.analysis.fold import analyse
from ...core.live.loop import Reading, Unreadable, read_once
from ...core.live.opening import Opened, Request, WrongRequest, open_request
from ...core.live.snapshot import Snapshot, snapshot_of
from ...core.model.trace import Trace
from ...core.sources.base import Source, State
from ...core.sources.names import give_names
from ...core.text.i18n import tr
from .choices import EVERY_AGENT, choose
from .options import Refusal
from .settings import SettingsFiles

if TYPE_CHECKING:
    from ...core.live.monitor import Monitor
    from ...core.sources.pipe import PipeSource

STDIN = "-"


class Call:
    """What a command is given beside its arguments, and what is left to see to if it is refused."""

    def __init__(self, files: SettingsFiles, takes_stdin: bool) -> None:
        self.files = files
        self.takes_stdin = takes_stdin  # whether a pipe there is a loop that counts on being read
        self.pipes: list[PipeSource] = []


class Inputs:
    def __init__(self, call: Call, given: Mapping[str, Any]) -> None:
        self.choices = choose(given, call.files)
        self._call = call

    def monitor(self, paths: Sequence[str], list_prices: bool) -> "Monitor":
        from ...core.live.monitor import Monitor

        opened = self._open(paths, follows=True)
        return Monitor(opened.sources, self.choices.settings._replace(list_prices=list_prices), opened.finders)

    def load_all(self, paths: Sequence[str]) -> tuple[list[Snapshot], bool]:
        """The loops, and whether they are an overview. In a search, one that is broken does not hide the others."""
        opened = self._open(paths, follows=False)
        is_search = opened.is_overview and (not paths or any(map(os.path.isdir, paths)))
        snapshots = [
            self._read_if_possible(each) if is_search else self._read(each).snapshot for each in opened.sources
        ]
        return snapshots, opened.is_overview

    def load_one(self, path: str | None) -> Reading:
        return self._read(self._only_source(path))

    def load_pair(self, a: str, b: str) -> list[Reading]:
        self.choices = self.choices.for_other_traces()
        sources = [self._only_source(path) for path in (a, b)]
        give_names(sources)
        return [self._read(source) for source in sources]

    def _read(self, source: Source) -> Reading:
        try:
            return read_once(source, self.choices.settings)
        except Unreadable as error:
            raise Refusal(f"{source.name}: {error}") from None

    def _read_if_possible(self, source: Source) -> Snapshot:
        try:
            return read_once(source, self.choices.settings).snapshot
        except Unreadable as error:
            nothing = snapshot_of(source.name, analyse(Trace(), self.choices.settings).summary)
            return nothing._replace(state=State.UNREADABLE, problem=str(error))

    def _only_source(self, path: str | None) -> Source:
        """A folder will do if it holds one loop."""
        sources = self._open([path] if path else [], follows=False).sources
        if len(sources) != 1:
            why = tr("this command takes one loop, and there are {count}", count=len(sources))
            raise Refusal(f"{path or '--' + EVERY_AGENT}: {why}")
        return sources[0]

    def _open(self, paths: Sequence[str], follows: bool) -> Opened:
        choices = self.choices
        paths = list(dict.fromkeys(paths))
        if not paths and not choices.agent:
            paths = [choices.default_path]
            if not follows and not os.path.lexists(paths[0]):
                why = tr("No such file; name a trace, or read your agents' own logs with --agents")
                raise Refusal(f"{paths[0]}: {why}")
        if len(paths) > 1 or STDIN in paths or any(map(os.path.isdir, paths)):
            choices = choices.for_other_traces()
        agent = choices.agent
        if paths and agent == EVERY_AGENT and agent not in choices.flags:
            agent = None
        try:
            request = Request(
                given=tuple(self._file_or_pipe(path, follows) for path in paths),
                agents=tuple(AGENTS) if agent == EVERY_AGENT else (agent,) if agent else (),
                everywhere=agent == EVERY_AGENT,
                scores=choices.scores if paths or "scores" in choices.flags else None,
                course_folder=choices.course_folder,
                format_name=choices.format_name,
            )
            return open_request(request, choices.settings, follows)
        except OSError as error:
            raise Refusal(f"{error.filename or ', '.join(paths) or agent}: {error.strerror}") from None
        except WrongRequest as error:
            raise Refusal(str(error)) from None

    def _file_or_pipe(self, path: str, follows: bool) -> Path | Source:
        if path != STDIN and not Path(path).is_fifo():
            return Path(path)
        from ..terminal.pipes import open_pipe, open_stdin

        format_name = self.choices.format_name
        pipe = open_stdin(format_name) if path == STDIN else open_pipe(path, format_name, follows)
        self._call.pipes.append(pipe)
        return pipe

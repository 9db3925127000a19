"""From the paths and flags of a call to its loops."""

import os
import stat
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...core.agents.registry import AGENTS
from ...core.analysis.fold import Analysis, analyse
from ...core.live.loop import Snapshot, Unreadable, last_seen, read_whole, snapshot_of
from ...core.live.opening import Opened, Request, WrongRequest, open_request
from ...core.model.settings import Settings
from ...core.model.trace import Trace
from ...core.sources.base import Source, State
from ...core.sources.names import give_names
from ...core.wording.i18n import tr
from .choices import EVERY_AGENT, Choices
from .options import Refusal
from .settings import SettingsFiles

if TYPE_CHECKING:
    from ...core.live.monitor import Monitor

STDIN = "-"


@dataclass
class Call:
    """What outlives a command, if it is refused."""

    files: SettingsFiles
    takes_stdin: bool  # whether a pipe there is a loop that counts on being read


class Loaded(NamedTuple):
    analysis: Analysis
    snapshot: Snapshot


def stdin_has_data() -> bool:
    """Whether standard input is a pipe or a file, as opposed to a terminal or nothing."""
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode)
    except OSError:
        return False


def _given(path: str, choices: Choices, follows: bool) -> Path | Source:
    if path != STDIN and not Path(path).is_fifo():
        return Path(path)
    from ...core.sources.pipe import PipeSource

    if path == STDIN:
        if os.isatty(0):
            raise Refusal(tr("- reads a pipe, but standard input is a terminal"))
        # A copy, since a screen needs descriptor 0 for the keyboard.
        return PipeSource(os.dup(0), "stdin", choices.format_name)
    if path.startswith("/dev/"):
        return PipeSource(os.open(path, os.O_RDONLY | os.O_NONBLOCK), Path(path).name, choices.format_name)
    if not follows:
        why = tr("a named pipe has no known end; watch it, use --follow, or give it on standard input with -")
        raise Refusal(f"{path}: {why}")
    return PipeSource(os.open(path, os.O_RDONLY | os.O_NONBLOCK), Path(path).name, choices.format_name, named=True)


def _open(paths: Sequence[str], choices: Choices, follows: bool) -> Opened:
    paths, agent, scores = list(dict.fromkeys(paths)), choices.agent, choices.scores
    if not paths and not agent:
        paths = [choices.default_path]
    # What comes from a settings file steps back from paths that it cannot go with.
    is_one_trace = len(paths) == 1 and not os.path.isdir(paths[0])
    if paths and agent not in choices.flags and (agent == EVERY_AGENT or not is_one_trace):
        agent = None
    if "scores" not in choices.flags and not is_one_trace:
        scores = None
    try:
        request = Request(
            given=tuple(_given(path, choices, follows) for path in paths),
            agents=tuple(AGENTS) if agent == EVERY_AGENT else (agent,) if agent else (),
            everywhere=agent == EVERY_AGENT,
            scores=scores,
            course_folder=choices.course_folder,
            format_name=choices.format_name,
        )
        return open_request(request, choices.settings, follows)
    except OSError as error:
        raise Refusal(f"{error.filename or ', '.join(paths) or agent}: {error.strerror}") from None
    except WrongRequest as error:
        raise Refusal(str(error)) from None


def open_monitor(paths: Sequence[str], choices: Choices, settings: Settings) -> "Monitor":
    from ...core.live.monitor import Monitor

    opened = _open(paths, choices, follows=True)
    return Monitor(opened.sources, settings, opened.finders)


def _read(source: Source, settings: Settings) -> Loaded:
    analysis = read_whole(source, settings)
    return Loaded(analysis, last_seen(source, analysis.summary, time.time()))


def _read_or_refuse(source: Source, settings: Settings) -> Loaded:
    try:
        return _read(source, settings)
    except Unreadable as error:
        raise Refusal(f"{source.name}: {error}") from None


def _read_or_mark(source: Source, settings: Settings) -> Loaded:
    try:
        return _read(source, settings)
    except Unreadable as error:
        nothing = analyse(Trace(), settings)
        snapshot = snapshot_of(source.name, nothing.summary)
        return Loaded(nothing, snapshot._replace(state=State.UNREADABLE, problem=str(error)))


def load_all(paths: Sequence[str], choices: Choices) -> tuple[list[Loaded], bool]:
    """The loops, and whether they are an overview. In a search, one that is broken does not hide the others."""
    opened = _open(paths, choices, follows=False)
    is_search = opened.is_overview and (not paths or any(map(os.path.isdir, paths)))
    read = _read_or_mark if is_search else _read_or_refuse
    return [read(source, choices.settings) for source in opened.sources], opened.is_overview


def _only_source(path: str | None, choices: Choices) -> Source:
    """A folder will do if it holds one loop."""
    sources = _open([path] if path else [], choices, follows=False).sources
    if len(sources) != 1:
        why = tr("this command takes one loop, and there are {count}", count=len(sources))
        raise Refusal(f"{path or '--' + EVERY_AGENT}: {why}")
    return sources[0]


def load_one(path: str | None, choices: Choices) -> Loaded:
    return _read_or_refuse(_only_source(path, choices), choices.settings)


def load_pair(a: str, b: str, choices: Choices) -> list[Snapshot]:
    choices = choices.for_other_traces()
    sources = [_only_source(path, choices) for path in (a, b)]
    give_names(sources)
    return [_read_or_refuse(source, choices.settings).snapshot for source in sources]

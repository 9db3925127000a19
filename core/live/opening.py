"""From the paths and flags of a call to the sources of its loops. What a call does not need is not imported."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ..agents.registry import AGENTS
from ..model.settings import Settings
from ..model.values import text
from ..reading.registry import SCORE_TABLE
from ..sources.base import Source
from ..sources.names import give_names
from ..sources.whole_file import WholeFile
from ..text.i18n import tr

if TYPE_CHECKING:
    from ..agents.night import Night

_COURSE_SCORES = "results.tsv"


class WrongRequest(Exception):
    """The message is for the user."""


class Request(NamedTuple):
    given: tuple[Path | Source, ...]  # files and folders, and pipes that are open already; empty with an agent alone
    agents: tuple[str, ...] = ()  # one agent's flag, or with `everywhere` all of them
    everywhere: bool = False  # --agents
    scores: Path | None = None
    course_folder: Path | None = None  # loop.conf's SISTEMA
    format_name: str | None = None
    folder: Path = Path()  # the current one
    environ: Mapping[str, str] = os.environ


class Finder(Protocol):
    """Finds loops for an overview, at the start and as they appear. It paces itself."""

    def look(self) -> list[Source] | None:
        """All its loops, each as the same object every time; None if they are those of the last look."""
        ...


class Opened(NamedTuple):
    sources: list[Source]
    finders: list[Finder]
    is_overview: bool


def open_request(request: Request, settings: Settings, follows: bool) -> Opened:
    """Without `follows`, the sources are for reading once, the finders have already looked, and none is returned."""
    given = list(dict.fromkeys(request.given))
    folders = [each for each in given if isinstance(each, Path) and os.path.isdir(each)]
    is_overview = request.everywhere or bool(folders) or len(given) > 1
    _refuse_mixtures(request, is_overview)
    opened: dict[str | Source, Source] = {}

    def open_trace(each: Path | Source) -> Source:
        """A trace that is named twice, or named and also found in a folder, is one loop."""
        place = os.path.abspath(each) if isinstance(each, Path) else each
        if place not in opened:
            opened[place] = _open_trace(request, settings, follows, is_overview, each)
        return opened[place]

    loop_of: dict[Path | Source, Source] = {}
    finders: list[Finder] = []
    if is_overview:
        from .discovery import AgentLoops, FolderLoops, named_loops

        paths = [each for each in given if isinstance(each, Path)]
        loop_of.update(named_loops(paths, request.format_name, request.environ, open_trace).items())
        finders += (FolderLoops(each, request.format_name, request.environ, open_trace, follows) for each in folders)
        finders += (AgentLoops(AGENTS[flag](request.environ), settings.since) for flag in AGENTS if request.everywhere)
    sources = list(dict.fromkeys(loop_of.get(each) or open_trace(each) for each in given if each not in folders))
    if not given and not is_overview:
        sources.append(_night(request, settings))
    if not follows:
        sources += (source for finder in finders for source in finder.look() or ())
        sources, finders = list(dict.fromkeys(sources)), []
    give_names(sources)
    return Opened(sources, finders, is_overview)


def _refuse_mixtures(request: Request, is_overview: bool) -> None:
    if request.everywhere and request.given:
        raise WrongRequest(tr("--agents finds the logs by itself, so it takes no path"))
    if request.agents and is_overview and not request.everywhere:
        raise WrongRequest(tr("--{agent} goes with one trace at most, and no folder", agent=request.agents[0]))
    if request.scores and (is_overview or not request.given):
        raise WrongRequest(tr("--scores goes with one trace of cycles"))


def _night(request: Request, settings: Settings) -> "Night":
    from ..agents.night import Night

    agent = AGENTS[request.agents[0]](request.environ)
    return Night(agent, Path(os.path.realpath(request.folder)), settings.since)


def _open_trace(request: Request, settings: Settings, follows: bool, is_overview: bool, given: Path | Source) -> Source:
    own = _open_file(given, request.format_name, follows) if isinstance(given, Path) else given
    night = _night(request, settings) if request.agents else None
    if request.scores:
        tables = [request.scores]
    else:
        tables = _course_scores(request, own.place, awaits=follows and not is_overview) if own.place else []
    if not night and not tables:
        return own
    from ..derived.joined_source import JoinedSource

    is_a_table = request.scores and request.scores.suffix.lower() in (".tsv", ".csv")
    scores = [_open_file(table, SCORE_TABLE if is_a_table else None, follows) for table in tables]
    return JoinedSource(own, night, scores, is_asked_for=request.scores is not None)


def _course_scores(request: Request, trace: Path, awaits: bool) -> list[Path]:
    """Where the course's loop writes its scores. A watch may begin before it has."""
    if trace.suffix != ".jsonl":
        return []
    tables = (folder / _COURSE_SCORES for folder in (trace.parent, request.course_folder) if folder)
    return [table for table in dict.fromkeys(tables) if awaits or (os.path.isfile(table) and os.access(table, os.R_OK))]


def _open_file(path: Path, format_name: str | None, follows: bool) -> Source:
    if follows:
        from ..sources.file import FileSource

        return FileSource(path, format_name)
    try:
        return WholeFile(path, format_name)
    except OSError as error:
        raise WrongRequest(f"{text(str(path))}: {error.strerror}") from None

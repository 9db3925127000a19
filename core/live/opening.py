"""From the paths and flags of a call to the sources of its loops. What a call does not need is not imported."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..agents.registry import AGENTS
from ..formats.registry import SCORE_TABLE
from ..model.settings import Settings
from ..model.values import text
from ..tail.files import OpenFile, cause_of
from ..text.i18n import tr
from .sources.base import Source
from .sources.file import FileSource, WholeFile
from .sources.names import give_names

if TYPE_CHECKING:
    from .monitor import Finder

DEFAULT_TRACE = "rastros.jsonl"
COURSE_SCORES = "results.tsv"


class WrongRequest(Exception):
    """The message is for the user."""


class Request(NamedTuple):
    given: tuple[Path | Source, ...] = ()  # files and folders, and pipes that are open already
    agent: str | None = None  # its flag
    everywhere: bool = False  # --agents
    scores: Path | None = None
    course_folder: Path | None = None  # loop.conf's SISTEMA
    format_name: str | None = None
    folder: Path = Path()  # the current one
    environ: Mapping[str, str] = os.environ

    @property
    def here(self) -> Path:
        try:
            return Path(os.path.realpath(self.folder))
        except FileNotFoundError:
            if self.everywhere:
                return Path(os.sep)
            raise WrongRequest(tr("the current folder has been removed; change to one that is there")) from None


class Loops(NamedTuple):
    """What there is to read."""

    sources: list[Source]
    finders: "list[Finder]"
    is_overview: bool


def open_request(request: Request, settings: Settings, follows: bool) -> Loops:
    """Without `follows`, the sources are for reading once, the finders have already looked, and none is returned."""
    given = list(dict.fromkeys(request.given))
    folders = [each for each in given if isinstance(each, Path) and os.path.isdir(each)]
    is_overview = request.everywhere or bool(folders) or len(given) > 1
    _refuse_mixtures(request, is_overview)
    if request.everywhere:
        loops = _open_every_agent(request, settings, follows)
    elif is_overview:
        loops = _open_several(given, folders, _Traces(request, settings, follows, is_overview))
    elif given:
        loops = Loops([_Traces(request, settings, follows, is_overview).open(given[0])], [], is_overview=False)
    elif request.agent:
        loops = _open_agent(request.agent, request, settings)
    else:
        loops = Loops([], [], is_overview=True)
    if not follows:
        found = [source for finder in loops.finders for source in finder.look() or ()]
        loops = Loops(list(dict.fromkeys(loops.sources + found)), [], loops.is_overview)
    give_names(loops.sources)
    return loops


def _refuse_mixtures(request: Request, is_overview: bool) -> None:
    if request.everywhere and request.given:
        raise WrongRequest(tr("--agents finds the logs by itself, so it takes no path"))
    if request.agent and is_overview:
        raise WrongRequest(tr("--{agent} goes with one trace at most, and no folder", agent=request.agent))
    if request.scores and (is_overview or not request.given):
        raise WrongRequest(tr("--scores goes with one trace of cycles"))


def _open_agent(flag: str, request: Request, settings: Settings) -> Loops:
    from .night import nights_in_or_beside

    nights = nights_in_or_beside(AGENTS[flag](request.environ), request.here, settings)
    return Loops([*nights], [], is_overview=any(night.place != request.here for night in nights))


def _open_every_agent(request: Request, settings: Settings, follows: bool) -> Loops:
    from .everywhere import finders_of_every_agent

    return Loops([], [*finders_of_every_agent(request.environ, request.here, settings, follows)], is_overview=True)


def _open_several(given: list[Path | Source], folders: list[Path], traces: "_Traces") -> Loops:
    from .discovery import FolderLoops, named_loops

    format_name, environ = traces.request.format_name, traces.request.environ
    named = [each for each in given if each not in folders]
    paths = [each for each in named if isinstance(each, Path)]
    grouped: Mapping[Path | Source, Source] = {**named_loops(paths, format_name, environ, traces.open)}
    sources = [grouped.get(each) or traces.open(each) for each in named]
    return Loops(
        sources=list(dict.fromkeys(sources)),
        finders=[FolderLoops(folder, format_name, environ, traces.open, traces.follows) for folder in folders],
        is_overview=True,
    )


class _Traces:
    """Opens traces with what is joined to them. One that is named twice, or also found in a folder, is one loop."""

    def __init__(self, request: Request, settings: Settings, follows: bool, is_overview: bool) -> None:
        self.request = request
        self.follows = follows
        self._settings = settings
        self._is_overview = is_overview
        self._opened: dict[str | Source, Source] = {}

    def open(self, given: Path | Source) -> Source:
        key = os.path.abspath(given) if isinstance(given, Path) else given
        if key not in self._opened:
            own = self._open_file(given, self.request.format_name) if isinstance(given, Path) else given
            self._opened[key] = self._joined(own)
        return self._opened[key]

    def _joined(self, own: Source) -> Source:
        request = self.request
        tables = self._score_tables(own.place)
        if own.place and not self._is_overview and not request.scores:
            own.notes = self._hint_about_scores(own.place)
        if not request.agent and not tables:
            return own
        from .sources.joined import JoinedSource

        steps = None
        if request.agent:
            from .agent_work import JoinedSteps

            steps = JoinedSteps.in_folder(AGENTS[request.agent](request.environ), request.here, self._settings)
        joined = JoinedSource(own, steps, tables, is_asked_for=request.scores is not None)
        joined.notes = own.notes
        return joined

    def _score_tables(self, trace: Path | None) -> list[Source]:
        asked_for = self.request.scores
        if asked_for:
            is_a_table = asked_for.suffix.lower() in (".tsv", ".csv")
            return [self._open_file(asked_for, SCORE_TABLE if is_a_table else None)]
        # A watch may begin before the course's loop has written its scores.
        awaits = self.follows and not self._is_overview
        tables = self._course_tables(trace) if trace else []
        return [self._open_file(table, None) for table in tables if awaits or _is_readable(table)]

    def _course_tables(self, trace: Path) -> list[Path]:
        """Where the course's loop writes its scores."""
        if trace.suffix != ".jsonl":
            return []
        folders = dict.fromkeys(filter(None, (trace.parent, self.request.course_folder)))
        return [folder / COURSE_SCORES for folder in folders]

    def _hint_about_scores(self, trace: Path) -> tuple[str, ...]:
        """The course's loop can write its scores in a subfolder, which only its loop.conf names."""
        usual = self._course_tables(trace)
        if not usual or any(map(_is_readable, usual)):
            return ()
        with suppress(OSError):
            for table in sorted(trace.parent.glob(f"*/{COURSE_SCORES}")):
                if _begin_alike(trace, table):
                    return (tr("its scores seem to be in {file}; add --scores {file}", file=text(str(table))),)
        return ()

    def _open_file(self, path: Path, format_name: str | None) -> Source:
        if self.follows:
            return FileSource(path, format_name)
        try:
            return WholeFile(path, format_name)
        except OSError as error:
            raise WrongRequest(f"{text(str(path))}: {cause_of(error)}") from None


def _is_readable(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.R_OK)


def _begin_alike(trace: Path, table: Path) -> bool:
    """Whether their first cycles have the same number and verdict."""
    from .sources.sniffing import sniff

    firsts: list[tuple[object, object]] = []
    for path in (trace, table):
        with OpenFile(path) as file:
            found = sniff(file, None).trace
        if found is None or found.kind.unit != "cycle" or not found.first_row:
            return False
        number, _label, status = found.first_row
        firsts.append((number, status))
    return firsts[0] == firsts[1]

"""From the paths and flags of a call to the sources of its loops."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from ..model.settings import Settings
from ..sources.base import Source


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

    def folders(self) -> set[Path]:
        """Where a change is a reason to look."""
        ...


class Opened(NamedTuple):
    sources: list[Source]
    finders: list[Finder]
    is_overview: bool


def open_request(request: Request, settings: Settings, follows: bool) -> Opened:
    """Without `follows`, the sources are for reading once, the finders have already looked, and none is returned."""
    raise NotImplementedError

"""From the paths and flags of a call to sources."""

import os
import stat
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.agents.night import ClaudeSource, CodexSource
from ...core.analysis.fold import Analysis
from ...core.live.loop import Snapshot, Unreadable, last_seen, read_whole
from ...core.live.monitor import Monitor
from ...core.model.values import text
from ...core.sources.base import Source
from ...core.sources.file import FileSource
from ...core.sources.folder import TraceFinder, short_names
from ...core.sources.pipe import PipeSource, pass_through
from ...core.sources.whole_file import WholeFile
from ...core.wording.i18n import tr
from .options import Options, Refusal
from .settings import default_path

STDIN = "-"


def stdin_has_data() -> bool:
    """Whether standard input is a pipe or a file, as opposed to a terminal or nothing."""
    try:
        return not stat.S_ISCHR(os.fstat(0).st_mode)
    except OSError:
        return False


class Loaded(NamedTuple):
    analysis: Analysis
    snapshot: Snapshot


def open_source(
    path: str | None, options: Options, of_file: Callable[[Path, str | None], Source] = FileSource
) -> Source:
    if options.agent:
        if path:
            raise Refusal(tr("--{agent} finds the log by itself, so it takes no path", agent=options.agent))
        return (ClaudeSource if options.agent == "claude" else CodexSource)(Path.cwd(), os.environ)
    path = path or default_path(os.environ)
    try:
        if path == STDIN:
            if os.isatty(0):
                raise Refusal(tr("- reads a pipe, but standard input is a terminal"))
            # A copy, since the screen needs descriptor 0 for the keyboard.
            return PipeSource(os.dup(0), "stdin", options.format_name)
        if Path(path).is_fifo():
            fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            return PipeSource(fd, text(Path(path).name), options.format_name, named=not path.startswith("/dev/"))
        return of_file(Path(path), options.format_name)
    except OSError as error:
        raise Refusal(f"{text(path)}: {error.strerror}") from None


def load(path: str | None, options: Options) -> Loaded:
    source = open_source(path, options, WholeFile)
    try:
        analysis = read_whole(source, options.settings)
    except Unreadable as error:
        if isinstance(source, PipeSource):
            pass_through([source], None)
        raise Refusal(f"{text(path) or source.name}: {error}") from None
    return Loaded(analysis, last_seen(source, analysis.summary, time.time()))


def traces_in(paths: Sequence[str], options: Options) -> dict[str, str]:
    """Paths by short name, with each folder replaced by the traces in it."""
    found: list[Path] = []
    for path in map(Path, paths):
        found += TraceFinder(path, options.format_name).find() if os.path.isdir(path) else [path]
    return dict(zip(short_names(found), map(str, found), strict=True))


def open_monitor(paths: Sequence[str], options: Options) -> Monitor:
    paths = list(dict.fromkeys(paths))
    folders = [path for path in paths if os.path.isdir(path) and not options.agent]
    sources = [open_source(path, options) for path in paths or [None] if path not in folders]
    return Monitor(sources, options.settings, [TraceFinder(Path(folder), options.format_name) for folder in folders])

"""From the paths and flags of a call to its loops."""

import os
import sys
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...core.live.opening import DEFAULT_TRACE, Loops, Request, WrongRequest, open_request
from ...core.live.reading import Unreadable, read_once
from ...core.live.snapshot import Snapshot, snapshot_of
from ...core.live.sources.base import Source, SourceState
from ...core.live.sources.names import give_names
from ...core.model.loop import Loop
from ...core.tail.files import cause_of
from ...core.text.i18n import tr
from ..terminal.stdin import stdin_is_pipe
from .choices import Choices, choose
from .options import EVERY_AGENT, Refusal
from .output import hang_up
from .settings import SettingsFiles

if TYPE_CHECKING:
    from ...core.live.monitor import Monitor
    from ...core.live.nothing_typed import FolderGuess, Found
    from ...core.live.sources.pipe import PipeSource

STDIN = "-"


class Invocation:
    """What a command is given beside its arguments, and what is left to see to if it is refused."""

    def __init__(self, files: SettingsFiles, takes_stdin: bool) -> None:
        self.files = files
        self.takes_stdin = takes_stdin  # whether a pipe there is a loop that counts on being read
        self.pipes: list[PipeSource] = []

    def outlast_producers(self, is_watch: bool) -> None:
        """Leaving would kill a loop that pipes into us."""
        if not self.pipes and not (self.takes_stdin and stdin_is_pipe()):
            return
        from ..terminal.pipes import pass_stdin_through, stay_for_producers

        if not is_watch:
            hang_up(sys.stdout)  # a report may feed a notifier, which must not get the loop's own output
        begun = [pipe for pipe in self.pipes if pipe.has_producer]
        if begun:
            stay_for_producers(begun, None)
        elif self.takes_stdin:
            pass_stdin_through()


class Inputs:
    def __init__(self, call: Invocation, given: Mapping[str, Any]) -> None:
        self.choices = choose(given, call.files)
        self.what_was_found: str | None = None  # with nothing typed, for the user
        self.has_guessed = False  # it is neither the default trace nor one that a setting names
        self._call = call

    def monitor(
        self, paths: Sequence[str], list_prices: bool, on_found: Callable[[], None] = lambda: None
    ) -> "Monitor":
        """`on_found` is called when a watch with nothing typed has found something else to read."""
        from ...core.live.monitor import Monitor

        # A watch shows one night. Its history is a screen of its own.
        if self.choices.settings.by == "night":
            self.choices = self.choices._replace(settings=self.choices.settings._replace(by=None))
        settings = self.choices.settings._replace(list_prices=list_prices)
        if not self._must_guess(paths):
            loops = self._open(paths, follows=True)
            return Monitor(loops.sources, settings, loops.finders, is_overview=loops.is_overview)
        guess = self._guess(follows=True)
        loops = self._found_by(guess) or guess.waiting()

        def successor() -> Loops | None:
            better = guess.find_better()
            if better is None:
                return None
            self._note_found(better)
            on_found()
            return better.loops

        return Monitor(loops.sources, settings, is_overview=loops.is_overview, successor=successor)

    def load_all(self, paths: Sequence[str]) -> tuple[list[Snapshot], bool]:
        """The loops, and whether they are an overview. In a search, one that is broken does not hide the others."""
        loops = self._open_once(paths)
        is_search = loops.is_overview and (not paths or any(map(os.path.isdir, paths)))
        if is_search and not loops.sources:
            self._refuse_an_agents_folder(paths)
        read = self._read_if_possible if is_search else self._read
        return [read(source) for source in loops.sources], loops.is_overview

    def load_one(self, paths: Sequence[str]) -> Snapshot:
        return self._read(self._only_source(paths))

    def load_pair(self, a: str, b: str) -> tuple[Snapshot, Snapshot]:
        self.choices = self.choices.for_other_traces()
        first, second = self._only_source([a]), self._only_source([b])
        give_names([first, second])
        return self._read(first), self._read(second)

    def _refuse_an_agents_folder(self, paths: Sequence[str]) -> None:
        """A folder stands for the traces in it. Finding none must not pass for a quiet night of its agent."""
        from ...core.live.nothing_typed import FolderGuess

        for path in paths:
            if FolderGuess(Request(folder=Path(path)), self.choices.settings, follows=False).agents_work():
                why = tr("it holds no trace; for its agent's work, run looptop there with no path")
                raise Refusal(f"{path}: {why}")

    def _read(self, source: Source) -> Snapshot:
        try:
            return read_once(source, self.choices.settings)
        except Unreadable as error:
            raise Refusal(f"{source.name}: {error}") from None

    def _read_if_possible(self, source: Source) -> Snapshot:
        try:
            return read_once(source, self.choices.settings)
        except Unreadable as error:
            nothing = snapshot_of(source.name, Loop(), self.choices.settings, time.time())
            return replace(nothing, source_state=SourceState.UNREADABLE, problem=str(error))

    def _only_source(self, paths: Sequence[str]) -> Source:
        """A folder will do if it holds one loop."""
        sources = self._open_once(paths).sources
        if len(sources) == 1:
            return sources[0]
        why = tr("this command takes one loop, and there are {count}", count=len(sources))
        names = ", ".join(paths) or self.what_was_found or f"--{self.choices.agent}"
        raise Refusal(f"{names}: {why}")

    # With nothing typed

    def _must_guess(self, paths: Sequence[str]) -> bool:
        """Whether it takes a guess. The course's trace takes none, and --format and --scores speak of a trace."""
        choices = self.choices
        if paths or choices.agent or choices.default_path or choices.flags & {"format", "scores"}:
            return False
        return not os.path.lexists(DEFAULT_TRACE)

    def _guess(self, follows: bool) -> "FolderGuess":
        from ...core.live.nothing_typed import FolderGuess

        request = _request(self.choices, given=(), scores=self.choices.scores)
        return FolderGuess(request, self.choices.settings, follows)

    def _found_by(self, guess: "FolderGuess") -> Loops | None:
        with _refusing(DEFAULT_TRACE):
            found = guess.find()
        if found is None:
            return None
        self._note_found(found)
        return found.loops

    def _note_found(self, found: "Found") -> None:
        self.what_was_found = found.what
        self.has_guessed = True

    # Opening

    def _open_once(self, paths: Sequence[str]) -> Loops:
        if not self._must_guess(paths):
            return self._open(paths, follows=False)
        guess = self._guess(follows=False)
        loops = self._found_by(guess)
        if loops is None:
            raise Refusal(guess.why_none())
        return loops

    def _open(self, paths: Sequence[str], follows: bool) -> Loops:
        choices = self.choices
        paths = list(dict.fromkeys(paths))
        if not paths and not choices.agent:
            self.what_was_found = choices.default_path or DEFAULT_TRACE
            paths = [self.what_was_found]
        if len(paths) > 1 or STDIN in paths or any(map(os.path.isdir, paths)):
            choices = choices.for_other_traces()
        if paths and choices.agent == EVERY_AGENT and EVERY_AGENT not in choices.flags:
            choices = choices._replace(agent=None)
        scores = choices.scores if paths or "scores" in choices.flags else None
        with _refusing(", ".join(paths) or f"--{choices.agent}"):
            given = tuple(self._file_or_pipe(path, follows) for path in paths)
            return open_request(_request(choices, given, scores), choices.settings, follows)

    def _file_or_pipe(self, path: str, follows: bool) -> Path | Source:
        if path != STDIN and not Path(path).is_fifo():
            return Path(path)
        from ..terminal.pipes import open_pipe, open_stdin

        format_name = self.choices.format_name
        pipe = open_stdin(format_name) if path == STDIN else open_pipe(path, format_name, follows)
        self._call.pipes.append(pipe)
        return pipe


def _request(choices: Choices, given: tuple[Path | Source, ...], scores: Path | None) -> Request:
    is_everywhere = choices.agent == EVERY_AGENT
    return Request(
        given=given,
        agent=None if is_everywhere else choices.agent,
        everywhere=is_everywhere,
        scores=scores,
        course_folder=choices.course_folder,
        format_name=choices.format_name,
    )


@contextmanager
def _refusing(subject: str) -> Generator[None]:
    """Turns what goes wrong in opening into one sentence."""
    try:
        yield
    except OSError as error:
        raise Refusal(f"{error.filename or subject}: {cause_of(error)}") from None
    except WrongRequest as error:
        raise Refusal(str(error)) from None

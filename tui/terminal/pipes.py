"""Opens pipes, and leaves them without harm to a loop that writes into one."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...core.live.sources.pipe import IgnoredPipe, NamedPipe, PipeSource, pass_through
from ...core.tail.pipes import is_named_pipe
from ...core.text.i18n import tr
from ..cli.options import Refusal
from ..cli.output import say
from .stdin import stdin_is_pipe


def open_stdin(format_name: str | None) -> PipeSource:
    if os.isatty(0):
        raise Refusal(tr("- reads a pipe, but standard input is a terminal"))
    # A copy, since a screen needs descriptor 0 for the keyboard.
    return PipeSource(os.dup(0), "stdin", format_name)


def open_pipe(path: str, format_name: str | None, follows: bool) -> PipeSource:
    if not is_named_pipe(path):
        return PipeSource(os.open(path, os.O_RDONLY | os.O_NONBLOCK), Path(path).name, format_name)
    if not follows:
        why = tr("a named pipe has no known end; watch it, use --follow, or give it on standard input with -")
        raise Refusal(f"{path}: {why}")
    return NamedPipe(Path(path), format_name)


def with_stdin(pipes: Sequence[PipeSource]) -> list[PipeSource]:
    """These pipes and, if it is a pipe that none of them reads, standard input, which is drained from now on."""
    if stdin_is_pipe() and not any(_reads_stdin(pipe) for pipe in pipes):
        return [*pipes, IgnoredPipe(os.dup(0))]
    return list(pipes)


def _reads_stdin(pipe: PipeSource) -> bool:
    try:
        return os.path.samestat(os.stat(pipe.path if isinstance(pipe, NamedPipe) else pipe.fd), os.fstat(0))
    except OSError:
        return False


def pass_stdin_through() -> None:
    """For a watch that was refused. A script, which has no terminal, is not kept waiting."""
    if stdin_is_pipe() and os.isatty(2):
        say(_staying())
        pass_through([PipeSource(0, "stdin")], 1)


def stay_for_producers(pipes: Sequence[PipeSource], fd: int | None) -> None:
    """Passes the pipes on to `fd`, or to nowhere, for as long as anything may write to them, and says so."""
    running = [pipe for pipe in pipes if pipe.has_producer]
    if any(not pipe.named for pipe in running):
        say(_staying())
    for pipe in running:
        if pipe.named:
            say(tr("still draining {name}, so that its writer is not blocked; Ctrl+C stops", name=pipe.name))
    pass_through(pipes, fd)


def _staying() -> str:
    return tr("staying to pass the loop's output through until it ends")

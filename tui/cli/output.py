"""Printing, to a reader that may have gone or a disk that may be full; and the exit codes."""

import os
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import TextIO

import click

from ...core.model.values import text
from ...core.text.i18n import tr

ALL_WELL = 0
ALERT = 1
REFUSED = 2  # a wrong call, or something that could not be read or checked


def say(message: str) -> None:
    """One line on standard error."""
    try:
        click.echo(f"looptop: {text(message)}", err=True)
    except OSError:
        hang_up(sys.stderr)


def is_terminal() -> bool:
    return bool(sys.stdout) and sys.stdout.isatty()


def has_a_listener() -> bool:
    """Whether a person reads standard error."""
    return bool(sys.stderr) and sys.stderr.isatty()


def hang_up(stream: TextIO | None) -> None:
    """Ends the stream for its reader. What is still buffered then goes nowhere, and does not fail at exit."""
    if not stream:
        return
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def printing() -> Generator[TextIO]:
    """A reader that leaves early, as `head` does, is no error and does not change the exit code."""
    if not sys.stdout:
        raise click.ClickException(tr("standard output is closed"))
    try:
        yield sys.stdout
        sys.stdout.flush()
    except BrokenPipeError:
        hang_up(sys.stdout)
    except OSError as error:
        hang_up(sys.stdout)
        raise click.ClickException(tr("cannot write the output: {why}", why=error.strerror)) from None

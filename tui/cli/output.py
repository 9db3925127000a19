"""Printing, to a reader that may have gone or a disk that may be full."""

import os
import sys
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import TextIO

import click

from ...core.model.values import text
from ...core.text.i18n import tr


def say(message: str) -> None:
    """One line on standard error."""
    try:
        click.echo(f"looptop: {text(message)}", err=True)
    except OSError:
        hang_up(sys.stderr)


def is_terminal() -> bool:
    return bool(sys.stdout) and sys.stdout.isatty()


def hang_up(stream: TextIO | None) -> None:
    """Ends the stream for its reader. What is still buffered then goes nowhere, and does not fail at exit."""
    if stream:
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
    except OSError as error:
        hang_up(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise click.ClickException(tr("cannot write the output: {why}", why=error.strerror)) from None

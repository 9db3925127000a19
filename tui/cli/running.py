"""One call: its language, its exit code, and what a refusal must leave in order."""

import os
import sys
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import click

from ...core.text import i18n
from ...core.text.i18n import tr
from .output import hang_up, say
from .settings import SettingsFiles

if TYPE_CHECKING:
    from .inputs import Call

_INTERRUPTED = 130


def _language(args: Sequence[str], files: SettingsFiles) -> str:
    words = [part for word in args for part in (word.split("=", 1) if word.startswith("--lang=") else [word])]
    flags = [value for flag, value in pairwise(words) if flag == "--lang"]
    asked = (*flags[-1:], *(file.table.get("lang") for file in files))
    return next((str(each) for each in asked if each in i18n.LANGUAGES), i18n.preferred(os.environ))


def run(args: Sequence[str]) -> int:
    files = SettingsFiles.read(os.environ)
    i18n.use(_language(args, files))
    if sys.platform == "win32":
        say(tr("on Windows, looptop needs WSL (the Windows Subsystem for Linux)"))
        return 2
    # Only now, since these need POSIX.
    from .inputs import Call
    from .parser import Watch

    watch = Watch()
    is_watch = watch.command_in(args) is None
    call = Call(files, takes_stdin=is_watch or "-" in args)
    try:
        try:
            return watch.main(args, "looptop", standalone_mode=False, help_option_names=["-h", "--help"], obj=call)
        except click.ClickException as error:
            say(error.format_message())
            _outlast_producers(call, is_watch)
            return 2
    except (click.Abort, KeyboardInterrupt):
        return _INTERRUPTED


def _outlast_producers(call: "Call", is_watch: bool) -> None:
    """Leaving would kill a loop that pipes into us."""
    if not call.takes_stdin and not call.pipes:
        return
    from ..terminal.pipes import pass_stdin_through, stay_for_producers

    if not is_watch:
        hang_up(sys.stdout)  # a report may feed a notifier, which must not get the loop's own output
    if begun := [pipe for pipe in call.pipes if pipe.has_producer]:
        stay_for_producers(begun, None)
    elif call.takes_stdin:
        pass_stdin_through()

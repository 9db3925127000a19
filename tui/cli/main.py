"""The entry point. It settles a call's language and its exit code, and leaves no loop to die with a refusal."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from itertools import pairwise

import click

from ...core.text import i18n, words
from ...core.text.i18n import tr
from .. import garbage
from .output import REFUSED, say
from .settings import SettingsFiles

_INTERRUPTED = 130


def main() -> None:
    garbage.collect_seldom()
    stdout: object = sys.stdout
    if isinstance(stdout, io.TextIOWrapper):
        stdout.reconfigure(encoding="utf-8", errors="replace")
    code = run(sys.argv[1:])
    gc.freeze()  # spares the last collection, on the way out
    sys.exit(code)


def run(args: Sequence[str]) -> int:
    files = SettingsFiles.read(os.environ)
    # Help is translated as it is built, so the language is needed before the arguments are parsed.
    i18n.use(_language(args, files))
    if sys.platform == "win32":
        say(tr("on Windows, looptop needs WSL (the Windows Subsystem for Linux)"))
        return REFUSED
    try:
        return _run_command(args, files)
    except (click.Abort, KeyboardInterrupt):
        return _INTERRUPTED


def _language(args: Sequence[str], files: SettingsFiles) -> str:
    flag = None
    for before, word in pairwise(["", *args]):
        if before == "--lang":
            flag = word
        elif word.startswith("--lang="):
            flag = word.removeprefix("--lang=")
    for asked in (flag, files.folder.table.get("lang"), files.user.table.get("lang")):
        if asked in i18n.LANGUAGES:
            return str(asked)
    return i18n.preferred(os.environ)


def _run_command(args: Sequence[str], files: SettingsFiles) -> int:
    # These need POSIX, so they come after the check for Windows.
    from .inputs import STDIN, Invocation
    from .parser import RootCommand

    root = RootCommand()
    is_watch = root.command_in(args) is None
    call = Invocation(files, takes_stdin=is_watch or STDIN in args)
    try:
        return root.main(args, "looptop", standalone_mode=False, help_option_names=["-h", "--help"], obj=call)
    except click.Abort:
        raise
    except click.ClickException as refusal:
        say(refusal.format_message())
    except Exception as error:
        # Python would exit 1, which a script takes for an alert.
        if sys.flags.dev_mode:
            sys.excepthook(type(error), error, error.__traceback__)
        say(words.own_fault(error))
    call.outlast_producers(is_watch)
    return REFUSED

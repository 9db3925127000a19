"""The command line: its words, its help and its completion."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from ...core.model.values import real, text
from ...core.wording import i18n
from ...core.wording.i18n import later, tr
from . import commands
from .options import Parsed, language_option, option, screen_options, switch, trace_options

# Click has no catalogue of its own, and looks these up in ours.
_CLICK_SAYS = (
    later("Usage:"),
    later("Options"),
    later("Commands"),
    later("Show this message and exit."),
    later("Invalid value for {param_hint}: {message}"),
    later("No such option {name!r}."),
)


def _speed(written: str) -> float:
    speed = real(written.lower().rstrip("x×"))
    if speed is None or not 0.01 <= speed <= 10_000:
        raise ValueError(tr("{value} is not a speed; write 0.5, 2 or 10", value=repr(written)))
    return speed


def _path(name: str, **settings: Any) -> click.Argument:
    return click.Argument([name], type=click.Path(readable=False), required=False, **settings)


def _examples(*calls: str) -> str:
    return "\b\n" + tr("Examples:") + "".join(f"\n  {call}" for call in calls)


def _show_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        click.echo(f"looptop {version('looptop')}")
        context.exit()


def _named_commands() -> list[click.Command]:
    return [
        click.Command(
            "replay",
            callback=commands.replay,
            help=tr("Play a finished trace."),
            epilog=_examples("looptop replay rastros.jsonl --speed 4 --ceiling 50k"),
            params=[
                _path("path"),
                option("--speed", type=Parsed("X", _speed), default=1, help=tr("Times the trace's own pace.")),
                switch("--paused", help=tr("Start paused, on the first row.")),
                *trace_options(),
                *screen_options(),
            ],
        ),
        click.Command(
            "report",
            callback=commands.report,
            short_help=tr("Print rows, totals and alerts."),
            help=tr("Print rows, totals and alerts. Exits 0 with no alert, 1 with any, 2 on a wrong call or file."),
            epilog=_examples("looptop report rastros.jsonl --ceiling 50k", "looptop report --claude --line"),
            params=[
                _path("path"),
                switch("--json", help=tr("Print JSON.")),
                switch("--csv", help=tr("Print the rows as CSV.")),
                switch("--line", help=tr("Print one line for a status bar.")),
                switch("--follow", help=tr("Keep running, and print each alert as a JSON line.")),
                *trace_options(),
            ],
        ),
        click.Command(
            "compare",
            callback=commands.compare,
            short_help=tr("Show before and after."),
            help=tr("Show before and after: two traces, or the last two runs of one."),
            epilog=_examples("looptop compare before.log after.log", "looptop compare steps.log --json"),
            params=[
                _path("a"),
                _path("b"),
                switch("--json", help=tr("Print JSON.")),
                *trace_options(),
                *screen_options(),
            ],
        ),
        click.Command(
            "demo",
            callback=commands.demo,
            short_help=tr("Try looptop on made-up data."),
            help=tr("Try looptop on made-up data: a rehearsal of six cycles, or a lesson on how context grows."),
            epilog=_examples("looptop demo", "looptop demo context"),
            params=[
                click.Argument(["which"], type=click.Choice(["rehearsal", "context"]), default="rehearsal"),
                language_option(),
                *screen_options(),
            ],
        ),
    ]


class Watch(click.Command):
    """The command with no name. It lists and completes the others, which `main` runs when they are named."""

    def __init__(self) -> None:
        version = {"is_flag": True, "is_eager": True, "expose_value": False, "callback": _show_version}
        super().__init__(
            "looptop",
            callback=commands.watch,
            help=tr(
                "top for agent loops. Watches a trace live. - is standard input, and several paths or a folder "
                "give an overview."
            ),
            epilog=_examples(
                "looptop rastros.jsonl --ceiling 50k", "agent 2>&1 | looptop", "looptop --claude", "looptop demo"
            ),
            params=[
                _path("paths", nargs=-1, metavar="[PATH]...", shell_complete=self._complete),
                *trace_options(),
                *screen_options(),
                option("--version", help=tr("Show the version and exit."), **version),
            ],
        )
        self.others = click.Group(commands=_named_commands())

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        self.others.format_commands(ctx, formatter)
        super().format_options(ctx, formatter)

    def make_context(self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any) -> click.Context:
        takes_value = {name for each in self.params if not getattr(each, "is_flag", False) for name in each.opts}
        for index, word in enumerate(args):
            is_value = index > 0 and args[index - 1] in takes_value and args[index - 1].startswith("-")
            if not is_value and (command := self.others.commands.get(word)):
                return command.make_context(f"{info_name} {word}", args[:index] + args[index + 1 :], parent, **extra)
            if word == "--" or not (is_value or word.startswith("--")):
                break
        return super().make_context(info_name, args, parent, **extra)

    def invoke(self, ctx: click.Context) -> Any:
        code = click.Command.invoke(ctx.command, ctx)
        sys.stdout.flush()  # here, where Click ends quietly if the reader has gone
        return code

    def _complete(self, context: click.Context, _: click.Parameter, begun: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        names = [name for name in self.others.commands if begun and name.startswith(begun)]
        if names and not context.params.get("paths") and not any(Path().glob(f"{begun}*")):
            return [CompletionItem(name) for name in names]
        return [CompletionItem(begun, type="file")]


def _language(args: Sequence[str]) -> str:
    words = [part for word in args for part in (word.split("=", 1) if word.startswith("--lang=") else [word])]
    asked = [value for flag, value in pairwise(words) if flag == "--lang"]
    return asked[-1] if asked and asked[-1] in i18n.LANGUAGES else i18n.preferred(os.environ)


def run(args: Sequence[str]) -> int:
    i18n.use(_language(args))
    try:
        return Watch().main(args, "looptop", standalone_mode=False, help_option_names=["-h", "--help"])
    except click.ClickException as error:
        click.echo(f"looptop: {text(error.format_message())}", err=True)
        return 2
    except click.Abort:
        return 128 + signal.SIGINT


def main() -> None:
    # Start-up and loading make many objects and no cycles worth looking for.
    gc.set_threshold(50_000, 20, 20)
    stdout: Any = sys.stdout
    stdout.reconfigure(encoding="utf-8", errors="replace")
    code = run(sys.argv[1:])
    gc.freeze()  # spares the last collection, on the way out
    sys.exit(code)

"""The command line. Textual is imported only once a screen is sure to open."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from ..core import compare as comparing
from ..core import i18n
from ..core.i18n import later, tr
from ..core.loop import Unreadable
from ..core.values import real, text
from . import inputs, report_data, report_text
from .options import Options, Parsed, Refusal, language_option, option, screen_options, switch, trace_options

# Click has no catalogue of its own, and looks these up in ours.
_CLICK_SAYS = (
    later("Usage:"),
    later("Options"),
    later("Commands"),
    later("Show this message and exit."),
    later("Invalid value for {param_hint}: {message}"),
    later("No such option {name!r}."),
)


def watch(paths: tuple[str, ...], **given: Any) -> int:
    options = Options.of(given)
    if not paths and not options.agent and inputs.stdin_has_data():
        paths = (inputs.STDIN,)
    if sys.stdout.isatty():
        from . import launch

        return launch.watch(inputs.open_monitor(paths, options), options.appearance)
    if len(paths) > 1 or (paths and os.path.isdir(paths[0])):
        loops = [
            inputs.load(path, options).snapshot._replace(name=name)
            for name, path in inputs.traces_in(paths, options).items()
        ]
        report_text.write_overview(loops, sys.stdout)
        return int(any(loop.summary.has_alerts for loop in loops))
    return report(paths[0] if paths else None, **given)


def report(path: str | None, **given: Any) -> int:
    options = Options.of(given)
    forms = [form for form in ("json", "csv", "line", "follow") if given.get(form)]
    if len(forms) > 1:
        raise Refusal(tr("choose one of {options}", options=", ".join(f"--{form}" for form in forms)))
    if "follow" in forms:
        from .follow import follow

        return follow(inputs.open_monitor([path] if path else [], options), sys.stdout)
    snapshot = inputs.load(path, options).snapshot
    if "line" in forms:
        print(report_text.status_line(snapshot))
    else:
        writers = {"json": report_data.write_json, "csv": report_data.write_csv}
        (writers[forms[0]] if forms else report_text.write_report)(snapshot.summary, sys.stdout)
    return int(snapshot.summary.has_alerts)


def replay(path: str | None, speed: float, paused: bool, **given: Any) -> int:
    options = Options.of(given)
    analysis, snapshot = inputs.load(path, options)
    _need_terminal("replay")
    from . import launch

    return launch.replay(snapshot.name, analysis, speed, paused, options.appearance)


def compare(a: str | None, b: str | None, json: bool, **given: Any) -> int:
    options = Options.of(given)
    before = inputs.load(a, options).snapshot
    try:
        if a is None or b is None:
            comparison = comparing.last_two_runs(before.summary, before.name)
        else:
            names = tuple(inputs.traces_in([a, b], options))
            comparison = comparing.two_traces(
                before.summary, inputs.load(b, options).snapshot.summary, (names[0], names[-1])
            )
    except Unreadable as error:
        raise Refusal(str(error)) from None
    if json or not sys.stdout.isatty():
        (report_data.write_comparison if json else report_text.write_comparison)(comparison, sys.stdout)
        return 0
    from . import launch

    return launch.compare(comparison, options.appearance)


def demo(which: str, **given: Any) -> int:
    _need_terminal("demo")
    from . import launch

    return (launch.lesson if which == "context" else launch.rehearsal)(Options.of(given).appearance)


def _need_terminal(command: str) -> None:
    if not sys.stdout.isatty():
        raise Refusal(tr("{command} needs a terminal; `looptop report` prints text", command=command))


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


def _commands() -> list[click.Command]:
    return [
        click.Command(
            "replay",
            callback=replay,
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
            callback=report,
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
            callback=compare,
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
            callback=demo,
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
            callback=watch,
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
        self.others = click.Group(commands=_commands())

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
    sys.exit(run(sys.argv[1:]))

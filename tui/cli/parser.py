"""The commands: their words, their help and their completion."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from ...core.agents.registry import AGENTS
from ...core.report.gate import parse_gate
from ...core.text.i18n import later, later_plural, tr
from . import commands
from .options import EVERY_AGENT, Parsed, Refusal, language_option, option, screen_options, switch, trace_options
from .output import printing
from .values import parse_cycle, parse_rise, parse_speed

# Click has no catalogue of its own, and looks these up in ours.
_CLICK_SAYS = (
    later("Usage:"),
    later("Options"),
    later("Commands"),
    later("Show this message and exit."),
    later("Invalid value for {param_hint}: {message}"),
    later("No such option {name!r}."),
    later("Option {name!r} does not take a value."),
    later_plural("Option {name!r} requires an argument.", "Option {name!r} requires {nargs} arguments."),
    later_plural("{value!r} is not {choice}.", "{value!r} is not one of {choices}."),
    later_plural("Did you mean {possibility}?", "(Did you mean one of: {possibilities}?)"),
    later_plural("Got unexpected extra argument ({args})", "Got unexpected extra arguments ({args})"),
)
_AN_AGENT = f"--{min(AGENTS)}"
_DEMOS = ("rehearsal", "night", "context", "samples")
_KEEP_LINES = "\b"  # Click does not wrap a paragraph that starts with this


class _WideHelp(click.HelpFormatter):
    """Wraps help by its width on screen. Click counts characters, and a Chinese one takes two columns."""

    def write_text(self, text: str) -> None:
        super().write_text(_wrapped(text, self.width - self.current_indent))

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        rows = list(rows)
        widest_term = min(max(len(term) for term, _ in rows), col_max)
        room = max(10, self.width - self.current_indent - widest_term - col_spacing)
        super().write_dl([(term, _wrapped(text, room)) for term, text in rows], col_max, col_spacing)


def _wrapped(text: str, width: int) -> str:
    if text.isascii():
        return text
    from ...core.text.spans import wrap_text

    paragraphs: list[str] = []
    for paragraph in text.split("\n\n"):
        if _KEEP_LINES not in paragraph:
            paragraph = "\n".join([_KEEP_LINES, *wrap_text(paragraph, width)])
        paragraphs.append(paragraph)
    return "\n\n".join(paragraphs)


class _WideContext(click.Context):
    formatter_class = _WideHelp


class _Command(click.Command):
    context_class = _WideContext


def _path(name: str, **settings: Any) -> click.Argument:
    return click.Argument([name], type=click.Path(readable=False), required=False, **settings)


def _examples(*calls: str) -> str:
    return "\n".join([_KEEP_LINES, tr("Examples:"), *(f"  {call}" for call in calls)])


def _with_terms(help: str) -> str:
    terms = tr(
        "A trace is a loop's log, and its rows are cycles or steps. A cycle is one attempt of the loop, such as one "
        "prompt's work. A keep is a cycle whose change was kept, such as a commit that still stands. A step is one "
        "call to the model; a cycle often has many."
    )
    night = tr("A night is what an agent did by itself in one folder, back to a pause of over 8 hours.")
    return f"{help}\n\n{terms} {night}"


def _replay() -> click.Command:
    return _Command(
        "replay",
        callback=commands.replay,
        short_help=tr("Play a finished trace."),
        help=_with_terms(tr("Play a finished trace.")),
        epilog=_examples("looptop replay rastros.jsonl --speed 4 --ceiling 50k"),
        params=[
            _path("path"),
            option(
                "--speed",
                type=Parsed("X", parse_speed),
                default=1,
                help=tr("How fast to play; 2 is twice the trace's own pace."),
            ),
            switch("--paused", help=tr("Start paused, on the first row.")),
            *trace_options(),
            *screen_options(),
        ],
    )


def _report() -> click.Command:
    return _Command(
        "report",
        callback=commands.report,
        short_help=tr("Print rows, totals and alerts."),
        help=_with_terms(
            tr(
                "Print rows, totals and alerts. Exits 0 with no alert and 1 with any. Exits 2 on a wrong call, "
                "a log that cannot be read, or a limit in dollars with no price."
            )
        ),
        epilog=_examples(
            "looptop report --summary",
            f"looptop report {_AN_AGENT} --by night",
            "looptop report rastros.jsonl --ceiling 50k",
            "looptop report --agents --line",
        ),
        params=[
            _path("paths", nargs=-1, metavar="[PATH]..."),
            switch("--summary", help=tr("Print the recap: what it cost, and what it bought.")),
            switch("--markdown", help=tr("Print the recap as Markdown.")),
            switch("--json", help=tr("Print JSON.")),
            switch("--csv", help=tr("Print the rows as CSV.")),
            switch("--line", help=tr("Print one line for a status bar.")),
            switch("--follow", help=tr("Keep running, and print each alert as a JSON line.")),
            option(
                "--fail-on",
                type=Parsed("WHAT", parse_gate),
                help=tr("Which alerts exit 1: any (the default), active, critical, never, or kinds with commas."),
            ),
            option("--cycle", type=Parsed("N", parse_cycle), help=tr("Report on the steps of this cycle alone.")),
            *trace_options(),
        ],
    )


def _compare() -> click.Command:
    return _Command(
        "compare",
        callback=commands.compare,
        short_help=tr("Show before and after."),
        help=_with_terms(tr("Show before and after: two traces, or the last two nights or runs of one.")),
        epilog=_examples(f"looptop compare {_AN_AGENT}", "looptop compare before.log after.log --max-rise 10%"),
        params=[
            _path("a"),
            _path("b"),
            switch("--json", help=tr("Print JSON.")),
            switch("--markdown", help=tr("Print Markdown.")),
            option(
                "--max-rise",
                type=Parsed("N%", parse_rise),
                help=tr("Print, and exit 1 if tokens, dollars or the cost per keep rose by more."),
            ),
            *trace_options(),
            *screen_options(),
        ],
    )


def _demo() -> click.Command:
    return _Command(
        "demo",
        callback=commands.demo,
        short_help=tr("Try looptop on made-up data."),
        help=_with_terms(
            tr(
                "Try looptop on made-up data: six cycles (rehearsal), a whole night of an agent (night), or a lesson "
                "on how context grows (context). samples prints the folder of the sample traces."
            )
        ),
        epilog=_examples("looptop demo", "looptop demo night", "looptop demo context"),
        params=[
            click.Argument(["which"], type=click.Choice(_DEMOS), default=_DEMOS[0], metavar="[NAME]"),
            language_option(),
            *screen_options(),
        ],
    )


_COMMANDS = {"replay": _replay, "report": _report, "compare": _compare, "demo": _demo}


def _show_version(context: click.Context, _: click.Parameter, is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        click.echo(f"looptop {version('looptop')}")
        context.exit()


def _complete_path_or_command(context: click.Context, _: click.Parameter, begun: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    is_first_word = bool(begun) and not context.params.get("paths")
    names = [name for name in _COMMANDS if name.startswith(begun)]
    if is_first_word and names and not any(Path().glob(f"{begun}*")):
        return [CompletionItem(name) for name in names]
    return [CompletionItem(begun, type="file")]


class RootCommand(_Command):
    """The command with no name, which watches. It also lists the others, and runs one that is named."""

    def __init__(self) -> None:
        version = option(
            "--version",
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=_show_version,
            help=tr("Show the version and exit."),
        )
        super().__init__(
            "looptop",
            callback=commands.watch,
            help=_with_terms(
                tr(
                    "top for agent loops: what they cost, what they bought, and whether they need you. With no path, "
                    "it finds this folder's loop by itself. It also watches a trace or a pipe, and several paths or "
                    "a folder give an overview."
                )
            ),
            epilog=_examples("looptop", "looptop rastros.jsonl --ceiling 50k", "agent 2>&1 | looptop", "looptop demo"),
            params=[
                _path("paths", nargs=-1, metavar="[PATH]...", shell_complete=_complete_path_or_command),
                *trace_options(),
                *screen_options(),
                version,
            ],
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        click.Group(commands=[make() for make in _COMMANDS.values()]).format_commands(ctx, formatter)
        super().format_options(ctx, formatter)

    def command_in(self, args: Sequence[str]) -> int | None:
        """The index of the word that names a command. Options may come before it."""
        with_values = [each for each in self.params if isinstance(each, click.Option) and not each.is_flag]
        takes_a_value = {name for each in with_values for name in each.opts}
        for index, word in enumerate(args):
            if index > 0 and args[index - 1] in takes_a_value:
                continue
            if word in _COMMANDS:
                return index
            if word == "--" or not word.startswith("--"):
                break
        return None

    def make_context(self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any) -> click.Context:
        index = self.command_in(args)
        with printing():  # --help and --version print from here
            if index is not None:
                name = args[index]
                others = args[:index] + args[index + 1 :]
                context = _COMMANDS[name]().make_context(f"{info_name} {name}", list(others), parent, **extra)
                _refuse_an_agent_as_a_path(context, args)
                return context
            _refuse_a_mistyped_command(args)
            try:
                context = super().make_context(info_name, list(args), parent, **extra)
            except click.NoSuchOption as error:
                _refuse_an_option_of_a_command(error.option_name, args)
                raise
            _refuse_an_agent_as_a_path(context, args)
            return context
        # The reader of the help has gone.
        raise click.exceptions.Exit

    def invoke(self, ctx: click.Context) -> Any:
        """The context may be another command's."""
        return click.Command.invoke(ctx.command, ctx)


def _refuse_a_mistyped_command(args: Sequence[str]) -> None:
    """A watch would wait for a file of that name."""
    if not args or not args[0].isalpha() or os.path.lexists(args[0]):
        return
    from difflib import get_close_matches

    close = get_close_matches(args[0], [*_COMMANDS, "--help"], n=1, cutoff=0.75)
    if close:
        raise _no_such_word(args[0], meant=close[0])


def _refuse_an_agent_as_a_path(context: click.Context, args: Sequence[str]) -> None:
    """As in `looptop AGENT`, where the dashes were left out."""
    paths = [*context.params.get("paths", ()), *(context.params.get(name) for name in ("path", "a", "b"))]
    for path in filter(None, paths):
        flag = path.lower()
        if (flag in AGENTS or flag == EVERY_AGENT) and not os.path.lexists(path):
            raise _no_such_word(path, meant=_as_typed([f"--{flag}" if word == path else word for word in args]))


def _no_such_word(word: str, meant: str) -> Refusal:
    return Refusal(tr("{word} is no command or file; did you mean looptop {meant}?", word=word, meant=meant))


def _refuse_an_option_of_a_command(flag: str, args: Sequence[str]) -> None:
    """As in `looptop --summary`, where the command was left out."""
    for name in ("report", "replay", "compare"):
        if any(flag in each.opts for each in _COMMANDS[name]().params):
            why = tr(
                "{option} is an option of {command}; did you mean looptop {meant}?",
                option=flag,
                command=name,
                meant=_as_typed([name, *args]),
            )
            raise Refusal(why)


def _as_typed(words: Sequence[str]) -> str:
    import shlex

    return shlex.join(words)

"""The options that several commands share. Those of a watch are also the keys of the settings files."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

from ...core.agents.registry import AGENTS, FORMATS
from ...core.model.settings import parse_count, parse_duration
from ...core.text.i18n import LANGUAGES, tr
from .values import parse_limit, parse_seen_as, parse_since, parse_until

EVERY_AGENT = "agents"  # the switch beside the agents' own


class Refusal(click.ClickException):
    """A wrong call or an unreadable file: one sentence, and exit code 2."""


class Parsed(click.ParamType[Any]):
    """A value that one of our own parsers reads."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


class _DescribedLate(click.Option):
    """Its help names agents or formats, which are slow to load, so it is worded only for --help."""

    def __init__(self, name: str, describe: Callable[[], str], **settings: Any) -> None:
        super().__init__([name], **settings)
        self._describe = describe

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = self._describe()
        return super().get_help_record(ctx)


class _FormatName(click.ParamType[str]):
    """A choice among the formats, which are loaded only if the option is given."""

    name = "NAME"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return click.Choice(_format_names()).convert(value, param, ctx)

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
        return click.Choice(_format_names()).shell_complete(ctx, param, incomplete)


def _format_names() -> list[str]:
    return list(FORMATS)


def option(*names: str, help: str, **settings: Any) -> click.Option:
    return click.Option(list(names), help=help, **settings)


def switch(*names: str, help: str) -> click.Option:
    return option(*names, is_flag=True, help=help)


def trace_options() -> list[click.Option]:
    return [*_what_to_read(), *_which_rows(), *_limits(), language_option()]


def _what_to_read() -> list[click.Option]:
    def describe_agent(flag: str) -> str:
        return tr("Read {agent}'s latest night in this folder.", agent=AGENTS[flag].title)

    def describe_format() -> str:
        return tr("The trace's format, if it is not recognised: {names}.", names=", ".join(_format_names()))

    return [
        *(_DescribedLate(f"--{flag}", partial(describe_agent, flag), is_flag=True) for flag in sorted(AGENTS)),
        switch(f"--{EVERY_AGENT}", help=tr("Read every agent's loops on this machine.")),
        option(
            "--seen-as",
            type=Parsed("PATH", parse_seen_as),
            help=tr("What the agent's logs call this folder, if it runs in a container."),
        ),
        option(
            "--scores",
            type=click.Path(readable=False),
            metavar="FILE",
            help=tr("A table with the score and the commit of each cycle."),
        ),
        _DescribedLate("--format", describe_format, type=_FormatName()),
    ]


def _which_rows() -> list[click.Option]:
    return [
        switch("--mine", help=tr("Your own sessions, in place of the loop's night.")),
        option(
            "--since",
            type=Parsed("WHEN", parse_since),
            help=tr("Where to start: 8h, 22:00, 2027-01-01, last (the newest session) or all."),
        ),
        option("--until", type=Parsed("WHEN", parse_until), help=tr("Where to end: 8h, 07:00 or 2027-01-02.")),
        option(
            "--by",
            type=click.Choice(["cycle", "step", "night"]),
            help=tr("What each row stands for. night shows the last 14 days."),
        ),
        option(
            "--notes",
            metavar="GLOB",
            multiple=True,
            help=tr("Files that are the loop's notes, not work. May repeat; '' means none."),
        ),
    ]


def _limits() -> list[click.Option]:
    count = Parsed("N", parse_count)
    limit = Parsed("N", parse_limit)
    return [
        option("--ceiling", "--teto", type=limit, help=tr("What a row may use; alerts over 80%. Like 50k or 2usd.")),
        option(
            "--budget", type=limit, help=tr("What a night or a whole trace may use; alerts over 80%. Like 5M or 50usd.")
        ),
        option("--no-keep", "--sem-keep", type=count, help=tr("Alert after N cycles with no keep. Default: 5.")),
        option("--same-errors", "--erros-iguais", type=count, help=tr("Alert after N identical errors. Default: 3.")),
        option("--window", type=count, help=tr("Context size. Default: the trace's, the model's, or 200k.")),
        option("--quiet-after", type=Parsed("TIME", parse_duration), help=tr("Alert after this long with no row.")),
    ]


def language_option() -> click.Option:
    # `main` has acted on it already, so no command needs its value.
    languages = click.Choice(LANGUAGES)
    return option("--lang", type=languages, expose_value=False, help=tr("Language. Default: the locale's."))


def screen_options() -> list[click.Option]:
    return [
        option("--theme", metavar="NAME", help=tr("dark, light, or any of Textual's themes.")),
        switch("--no-braille", help=tr("Draw curves with blocks, for fonts without braille.")),
        switch("--quiet", help=tr("No bell and no desktop notification.")),
    ]

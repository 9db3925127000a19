"""The options that several commands share, and what they come to."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import click

from ...core.model.settings import Settings, parse_count, parse_duration
from ...core.model.values import text
from ...core.reading.registry import FORMATS
from ...core.wording.i18n import LANGUAGES, tr
from .settings import Appearance, cycle_ceiling


class Refusal(click.ClickException):
    """A wrong call or an unreadable file: one sentence, and exit code 2."""


class Parsed(click.ParamType[Any]):
    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


def option(*names: str, help: str, **settings: Any) -> click.Option:
    return click.Option(list(names), help=help, **settings)


def switch(*names: str, help: str) -> click.Option:
    return option(*names, is_flag=True, help=help)


def language_option() -> click.Option:
    # `main` has already acted on it: help must be translated before it is built.
    return option(
        "--lang", type=click.Choice(LANGUAGES), expose_value=False, help=tr("Language. Default: the locale's.")
    )


def trace_options() -> list[click.Parameter]:
    count = Parsed("N", parse_count)
    return [
        option("--ceiling", "--teto", type=count, help=tr("Tokens a row may use; alerts over 80%. Like 50000 or 50k.")),
        option("--no-keep", "--sem-keep", type=count, help=tr("Alert after N cycles with no keep. Default: 5.")),
        option("--same-errors", "--erros-iguais", type=count, help=tr("Alert after N identical errors. Default: 3.")),
        option("--window", type=count, help=tr("Context size. Default: the trace's, the model's, or 200k.")),
        option("--budget", type=count, help=tr("Tokens in all; alerts over 80%.")),
        option("--quiet-after", type=Parsed("TIME", parse_duration), help=tr("Alert after this long with no row.")),
        option(
            "--format",
            "format_name",
            type=click.Choice(list(FORMATS)),
            metavar="NAME",
            help=tr("Skip recognition: {names}.", names=", ".join(FORMATS)),
        ),
        switch("--claude", help=tr("Read Claude Code's newest log for this folder.")),
        switch("--codex", help=tr("Read Codex's newest log for this folder.")),
        language_option(),
    ]


def screen_options() -> list[click.Parameter]:
    return [
        option("--theme", metavar="NAME", envvar="TEXTUAL_THEME", help=tr("dark, light, or any of Textual's themes.")),
        switch("--no-braille", help=tr("Draw curves with blocks, for fonts without braille.")),
        switch("--quiet", help=tr("No bell and no desktop notification.")),
    ]


class Options(NamedTuple):
    settings: Settings
    appearance: Appearance
    format_name: str | None
    agent: str | None

    @classmethod
    def of(cls, given: dict[str, Any]) -> "Options":
        if given.get("claude") and given.get("codex"):
            raise Refusal(tr("choose one of {options}", options="--claude, --codex"))
        settings = Settings(**{key: given[key] for key in Settings._fields if given.get(key) is not None})
        if "ceiling" in given and settings.ceiling is None:
            try:
                settings = settings._replace(ceiling=cycle_ceiling(os.environ), ceiling_is_for_cycles=True)
            except ValueError as error:
                raise Refusal(f"TETO_TOKENS: {text(str(error))}") from None
        appearance = Appearance(given.get("theme"), not given.get("no_braille"), bool(given.get("quiet")))
        agent = next((each for each in ("claude", "codex") if given.get(each)), None)
        return cls(settings, appearance, given.get("format_name"), agent)

"""What the flags, the environment and the settings files come to. Each is a layer, and the first to say wins."""

import os
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, cast

import click

from ...core.agents.registry import AGENTS
from ...core.model.settings import OwnPrice, Settings, parse_count
from ...core.text.i18n import tr
from .options import Refusal, screen_options, trace_options
from .settings import LOOP_CONF, Appearance, SettingsFile, SettingsFiles, filled_in, loop_conf
from .values import Limit, parse_limit

Layer = dict[str, Any]  # parsed values, by the names that Click gives the options

EVERY_AGENT = "agents"
_DEFAULT_TRACE = "rastros.jsonl"
_VARIABLES = ("RASTRO", "TETO_TOKENS", "TEXTUAL_THEME")
_PLAIN_SETTINGS = ("no_keep", "same_errors", "window", "quiet_after", "by", "since")
_PRICE_KEYS = ("input", "output", "cache-read", "cache-write", "window")
_HIGHEST_PRICE = 10**9


class Choices(NamedTuple):
    settings: Settings
    appearance: Appearance
    agent: str | None  # an agent's flag, or EVERY_AGENT
    default_path: str
    format_name: str | None
    scores: Path | None
    course_folder: Path | None
    flags: frozenset[str]  # the options that were given on the command line

    def for_other_traces(self) -> "Choices":
        """Without the agent and the scores of a settings file, which belong to the folder's own loop."""
        return self._replace(
            agent=self.agent if self.agent in self.flags else None,
            scores=self.scores if "scores" in self.flags else None,
        )


def choose(given: Mapping[str, Any], files: SettingsFiles) -> Choices:
    flags = {name: value for name, value in given.items() if value is not None and value is not False}
    environ, conf = filled_in({name: os.environ.get(name, "") for name in _VARIABLES}), loop_conf()
    # A wrong TETO_TOKENS stands in nobody's way if it would not be used.
    needs_ceiling = "ceiling" in given and "ceiling" not in flags
    environment = _variables(environ, "", needs_ceiling)
    if "TEXTUAL_THEME" in environ:
        environment["theme"] = environ["TEXTUAL_THEME"]
    folder, user = _file_layer(files.folder), _file_layer(files.user)
    needs_ceiling = needs_ceiling and "ceiling" not in environment | folder
    layers = [flags, environment, folder, _variables(conf, f"{LOOP_CONF}: ", needs_ceiling), user]
    chosen = ChainMap(*layers)
    ceiling, budget = chosen.get("ceiling", Limit()), chosen.get("budget", Limit())
    settings = Settings(
        ceiling=ceiling.tokens,
        ceiling_usd=ceiling.usd,
        ceiling_is_for_cycles="ceiling" not in flags,
        budget=budget.tokens,
        budget_usd=budget.usd,
        own_prices=(*folder.get("prices", ()), *user.get("prices", ())),
        **{name: chosen[name] for name in _PLAIN_SETTINGS if name in chosen},
    )
    of_theme = next((layer for layer in layers if "theme" in layer), None)
    theme_origin = next(
        (f"{file.name}: theme: " for file, its in zip(files, (folder, user), strict=True) if its is of_theme), ""
    )
    return Choices(
        settings,
        Appearance(chosen.get("theme"), not chosen.get("no_braille"), bool(chosen.get("quiet")), theme_origin),
        agent=_agent(layers),
        default_path=chosen.get("trace", _DEFAULT_TRACE),
        format_name=chosen.get("format"),
        scores=Path(os.path.expanduser(chosen["scores"])) if "scores" in chosen else None,
        course_folder=Path(conf["SISTEMA"]) if "SISTEMA" in conf else None,
        flags=frozenset(flags),
    )


def _agent(layers: list[Layer]) -> str | None:
    """The agents' switches and `RASTRO` are one choice, of what to read."""
    turned_off: set[str] = set()
    for layer in layers:
        named = [flag for flag in _agents_named(layer) if flag not in turned_off]
        if len(named) > 1:
            raise Refusal(tr("choose one of {options}", options=", ".join(f"--{flag}" for flag in named)))
        if named or "trace" in layer:
            return named[0] if named else None
        turned_off.update(layer)
    return None


def _agents_named(layer: Layer) -> list[str]:
    return [flag for flag in (*AGENTS, EVERY_AGENT) if layer.get(flag)]


def _variables(variables: Mapping[str, str], where: str, needs_ceiling: bool) -> Layer:
    layer: Layer = {"trace": variables["RASTRO"]} if "RASTRO" in variables else {}
    if needs_ceiling and "TETO_TOKENS" in variables:
        try:
            layer["ceiling"] = parse_limit(variables["TETO_TOKENS"])
        except ValueError as error:
            raise Refusal(f"{where}TETO_TOKENS: {error}") from None
    return layer


def _file_layer(file: SettingsFile) -> Layer:
    if file.problem:
        raise Refusal(f"{file.name}: {file.problem}")
    if not file.table:
        return {}
    options = {name.removeprefix("--"): each for each in (*trace_options(), *screen_options()) for name in each.opts}
    layer: Layer = {}
    for key, value in file.table.items():
        try:
            if key == "prices":
                layer[key] = [_own_price(pattern, table) for pattern, table in _table(value).items()]
            elif key in options:
                layer[options[key].name or key] = _option_value(options[key], value)
            else:
                raise ValueError(_no_such_key(key, [*options, "prices"]))
        except (ValueError, click.BadParameter) as error:
            raise Refusal(f"{file.name}: {key}: {error}") from None
    if len(named := _agents_named(layer)) > 1:
        raise Refusal(f"{file.name}: " + tr("choose one of {options}", options=", ".join(named)))
    return layer


def _option_value(option: click.Option, value: Any) -> Any:
    if option.is_flag:
        if not isinstance(value, bool):
            raise ValueError(tr("write true or false, with no quotes"))
        return value
    if isinstance(value, bool | list | dict):
        raise ValueError(tr("write one value, as on the command line"))
    return option.type.convert(str(value), None, None)


def _no_such_key(key: str, known: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(key, known, n=1)
    return tr("no such key; did you mean {key}?", key=close[0]) if close else tr("no such key")


def _table(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(tr('write a table for each model, such as [prices."qwen3-*"]'))
    return cast(dict[str, Any], value)


def _own_price(pattern: str, written: Any) -> OwnPrice:
    values: dict[str, Any] = {}
    for key, value in _table(written).items():
        try:
            values[key.replace("-", "_")] = _price_value(key, value)
        except ValueError as error:
            raise ValueError(f'"{pattern}".{key}: {error}') from None
    if values.keys() != {"window"} and not values.keys() >= {"input", "output"}:
        raise ValueError(f'"{pattern}": ' + tr("give both input and output, or only window"))
    return OwnPrice(pattern, **values)


def _price_value(key: str, value: Any) -> float:
    if isinstance(value, dict):
        raise ValueError(tr('put a name that has a dot in quotes, as in [prices."gpt-4.1"]'))
    if key not in _PRICE_KEYS:
        raise ValueError(_no_such_key(key, list(_PRICE_KEYS)))
    if key == "window":
        return parse_count(str(value))
    if type(value) not in (int, float) or not 0 <= value <= _HIGHEST_PRICE:
        raise ValueError(tr("{value} is not a price; write dollars a million tokens, such as 0.4", value=repr(value)))
    return float(value)
